"""JSON Schemas, generated from the same definitions that the readers check against."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from cib_bench.formats.fields import SUITE_KINDS

Schema = dict[str, Any]


def schema_components(
    records: Sequence[type], prefix: str, suites: Mapping[str, str]
) -> tuple[list[Schema], dict[str, Schema]]:
    """Return a schema for each record, and the definitions that they refer to.

    `suites` has the kind of each suite, by name.
    """
    schemas, definitions = msgspec.json.schema_components(records, ref_template=prefix + "{name}")

    def with_suites(node: Any) -> Any:
        if isinstance(node, list):
            return [with_suites(each) for each in node]
        if not isinstance(node, dict):
            return node
        if SUITE_KINDS in node:
            rest = {key: value for key, value in node.items() if key not in ("type", SUITE_KINDS)}
            return {"enum": sorted(name for name, kind in suites.items() if kind in node[SUITE_KINDS]), **rest}
        return {key: with_suites(value) for key, value in node.items()}

    return with_suites(list(schemas)), with_suites(definitions)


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
