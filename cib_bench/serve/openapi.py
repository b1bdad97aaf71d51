"""The OpenAPI description, generated from the operations and from the records that they read and write."""

from typing import Any

from cib_bench.formats import limits
from cib_bench.formats.schemas import Schema, json_schema, schema_components
from cib_bench.formats.version import __version__
from cib_bench.serve.catalog import SUBMISSION_BYTES
from cib_bench.serve.operations import COMMON_ERRORS, OPERATIONS, STATUS, Operation
from cib_bench.serve.records import ErrorReply, HiddenTask
from cib_bench.suites import all_suites, suite_kinds

_JSON = "application/json"
_FILE = {"type": "string", "format": "binary"}


def description() -> dict[str, Any]:
    tasks = [*(suite.record for suite in all_suites()), HiddenTask]
    bodies = [each.body for each in OPERATIONS if each.body not in (None, bytes)]
    records: list[Any] = [*tasks, *bodies, ErrorReply, *(reply for each in OPERATIONS for reply in each.replies)]
    references, schemas = schema_components(records, "#/components/schemas/", suite_kinds())
    refs = dict(zip(records, references, strict=True))
    # msgspec cannot declare this union, so the records leave it open.
    task = {"anyOf": [refs[record] for record in tasks]}
    schemas["TaskReply"]["properties"]["task"] = task
    schemas["TaskPage"]["properties"]["tasks"] = {"type": "array", "items": task}
    return {
        "openapi": "3.1.0",
        "info": {"title": "cib-bench", "version": __version__},
        "paths": {each.path: {each.method.lower(): _operation(each, refs)} for each in OPERATIONS},
        "components": {"schemas": schemas},
    }


def _operation(operation: Operation, refs: dict[Any, Schema]) -> dict[str, Any]:
    replies = [refs[reply] for reply in operation.replies]
    content = {_JSON: {"schema": replies[0] if len(replies) == 1 else {"anyOf": replies}}}
    if not replies:
        content = {"application/gzip": {"schema": _FILE}}
    responses = {"200": {"description": "Done.", "content": content}}
    errors = (*COMMON_ERRORS, *operation.errors)
    for status in sorted({STATUS[code] for code in errors}):
        codes = " or ".join(code for code in errors if STATUS[code] == status)
        responses[str(status)] = {"description": codes, "content": {_JSON: {"schema": refs[ErrorReply]}}}
    described: dict[str, Any] = {
        "operationId": operation.name,
        "summary": operation.summary,
        "parameters": _parameters(operation),
        "responses": responses,
    }
    if operation.body is bytes:
        content["text/html"] = {"schema": {"type": "string"}}
        described["requestBody"] = {
            "description": f"JSON Lines, plain or gzipped, of at most {SUBMISSION_BYTES // limits.MIB} MiB either way.",
            "required": True,
            "content": {"application/octet-stream": {"schema": _FILE}},
        }
    elif operation.body:
        described["requestBody"] = {"required": True, "content": {_JSON: {"schema": refs[operation.body]}}}
    return described


def _parameters(operation: Operation) -> list[dict[str, Any]]:
    fields = json_schema(operation.query, suite_kinds())["$defs"][operation.query.__name__]["properties"]
    # A query has no null: such a parameter is left out.
    parameters: list[dict[str, Any]] = [
        {"name": name, "in": "query", "schema": next(s for s in schema.get("anyOf", [schema]) if s != {"type": "null"})}
        for name, schema in fields.items()
    ]
    if "{id}" in operation.path:
        parameters.append({"name": "id", "in": "path", "required": True, "schema": {"type": "string", "minLength": 1}})
    return parameters
