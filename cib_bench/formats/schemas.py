"""JSON Schemas, generated from the same definitions that the readers check against."""

from typing import Any

import msgspec


def json_schema(record: type) -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(record)}
