"""JSON Schemas, generated from the same definitions that the readers check against."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from cib_bench.formats.fields import SUITE_KINDS

Schema = dict[str, Any]

PUBLISHED_NAMES = {
    "RunIdentity": "Run",
    "LifecycleOracle": "Oracle",
    "UsageTotals": "TokenTotals",
    "SubmittedAnswer": "Answer",
    "AnswerScore": "Score",
    "PublishedResult": "Result",
    "FailureCount": "Failure",
}
"""Clients generate code from the schemas, so a class that is renamed keeps its first name there."""

_WHERE_NAMES_CLASH = {
    "Oracle": "cib_bench.formats.design.Oracle",
    "LifecycleOracle": "cib_bench.formats.lifecycle.Oracle",
}
"""The published keys in a document that holds both. They only look like module paths, and never change."""


def schema_components(
    records: Sequence[type], prefix: str, suites: Mapping[str, str]
) -> tuple[list[Schema], dict[str, Schema]]:
    """A schema for each record, and the definitions that they refer to, under their published names.

    `suites` has the kind of each suite, by name.
    """
    schemas, definitions = msgspec.json.schema_components(records, ref_template="{name}")
    keys = PUBLISHED_NAMES | (_WHERE_NAMES_CLASH if _WHERE_NAMES_CLASH.keys() <= definitions.keys() else {})

    def published(node: Any) -> Any:
        if isinstance(node, list):
            return [published(each) for each in node]
        if not isinstance(node, dict):
            return node
        if SUITE_KINDS in node:
            rest = {key: value for key, value in node.items() if key not in ("type", SUITE_KINDS)}
            return {"enum": sorted(name for name, kind in suites.items() if kind in node[SUITE_KINDS]), **rest}
        reference = {"$ref": f"{prefix}{keys.get(node['$ref'], node['$ref'])}"} if "$ref" in node else {}
        return {key: published(value) for key, value in node.items()} | reference

    return published(list(schemas)), {
        keys.get(name, name): published(definition) | {"title": PUBLISHED_NAMES.get(name, name)}
        for name, definition in definitions.items()
    }


def json_schema(record: type, suites: Mapping[str, str] | None = None) -> Schema:
    (schema,), definitions = schema_components([record], "#/$defs/", suites or {})
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "$defs": definitions}


def alternatives(schema: Schema, root: Schema) -> dict[str, Schema]:
    """What a value may be, by JSON type, with references followed. `msgspec` allows a union one member of each."""
    if "$ref" in schema:
        return alternatives(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "anyOf" in schema:
        return {kind: each for member in schema["anyOf"] for kind, each in alternatives(member, root).items()}
    return {schema.get("type", "string"): schema}  # Our enums, which have no type, are all of strings.
