"""JSON Schemas, generated from the same definitions that the readers check against."""

from typing import Any

import msgspec

Schema = dict[str, Any]


def json_schema(record: type) -> Schema:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(record)}


def all_keys(root: Schema) -> set[str]:
    return {key for record in root["$defs"].values() for key in record.get("properties", ())}


def alternatives(schema: Schema, root: Schema) -> dict[str, Schema]:
    """What a value may be, by JSON type, with references followed. `msgspec` allows a union one member of each."""
    if "$ref" in schema:
        return alternatives(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "anyOf" in schema:
        return {kind: each for member in schema["anyOf"] for kind, each in alternatives(member, root).items()}
    return {schema.get("type", "string"): schema}  # Our enums, which have no type, are all of strings.
