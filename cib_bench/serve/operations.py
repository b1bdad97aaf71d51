"""The HTTP API's contract. The router, the reading of queries and the OpenAPI description all come from it."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from cib_bench.formats.fields import SuiteName
from cib_bench.serve import records
from cib_bench.serve.records import Code
from cib_bench.suites import all_suites

STATUS: dict[Code, int] = {
    "INVALID_JSON": 400,
    "INVALID_REQUEST": 400,
    "TASKS_NOT_ALLOWED": 403,
    "HOST_NOT_ALLOWED": 403,
    "NOT_FOUND": 404,
    "METHOD_NOT_ALLOWED": 405,
    "REQUEST_TIMEOUT": 408,
    "REQUEST_TOO_LARGE": 413,
    "INVALID_SUBMISSION": 422,
    "INTERNAL_ERROR": 500,
    "BUSY": 503,
}

Offset = Annotated[int, Meta(ge=0, le=2**53)]
Limit = Annotated[int, Meta(ge=1, le=records.LARGEST_PAGE)]


class Query(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """An unknown parameter is refused, since a misspelt `split` would quietly give another split's tasks."""


class SplitQuery(Query, frozen=True, kw_only=True):
    suite: SuiteName | None = None
    split: Annotated[str, Meta(description="A published split.", examples=["core"])] | None = None


class TasksQuery(SplitQuery, frozen=True, kw_only=True):
    tasks: Annotated[str, Meta(description="An allowed task file's name or path, in place of `split`.")] | None = None


class TaskPageQuery(TasksQuery, frozen=True, kw_only=True):
    offset: Offset = 0
    limit: Limit = records.PAGE
    search: Annotated[str, Meta(description="A phrase of a task's id, summary or prompt, in any case.")] = ""


class ResultsQuery(SplitQuery, frozen=True, kw_only=True):
    offset: Offset = 0
    limit: Limit = records.PAGE


class VerifyQuery(TasksQuery, frozen=True, kw_only=True):
    format: Annotated[
        Literal["json", "html"], Meta(description="`html` gives report.html. Totals and errors are always JSON.")
    ] = "json"


class Operation(NamedTuple):
    name: str
    """Its `operationId`, and its method in `Handlers`."""
    method: Literal["GET", "POST"]
    path: str
    summary: str
    replies: tuple[type, ...]
    """Records, or none for a gzipped file."""
    query: type[Query] = Query
    errors: tuple[Code, ...] = ()
    """Beside `COMMON_ERRORS`."""
    body: type | None = None
    """A record, or `bytes` for a file."""


COMMON_ERRORS: tuple[Code, ...] = ("INVALID_REQUEST", "HOST_NOT_ALLOWED")
_CHOICE: tuple[Code, ...] = ("TASKS_NOT_ALLOWED", "NOT_FOUND")
_STORED: tuple[Code, ...] = ("NOT_FOUND", "INTERNAL_ERROR")
_BODY: tuple[Code, ...] = (*_CHOICE, "REQUEST_TIMEOUT", "REQUEST_TOO_LARGE", "INVALID_SUBMISSION")

OPERATIONS = (
    Operation("health", "GET", "/health", "Whether the server is up, and its release", (records.Health,)),
    Operation(
        "list_tasks",
        "GET",
        "/v1/tasks",
        "A page of tasks, by default of hierarchy core",
        (records.TaskPage,),
        TaskPageQuery,
        _CHOICE,
    ),
    Operation("get_task", "GET", "/v1/tasks/{id}", "One task", (records.TaskReply,), TasksQuery, _CHOICE),
    Operation(
        "get_workspace",
        "GET",
        "/v1/workspaces/{id}",
        "The skills and files that a task's `workspace` names",
        (records.WorkspaceReply,),
        errors=_STORED,
    ),
    Operation(
        "score_answer",
        "POST",
        "/v1/score",
        "Score one answer; not for routing, skills or a hidden split",
        (records.AnswerScore,),
        TasksQuery,
        (*_BODY, "INVALID_JSON"),
        records.ScoreRequest,
    ),
    Operation(
        "verify_submission",
        "POST",
        "/v1/verify",
        "Verify a whole evidence or predictions file, whose split is recognised unless it is given",
        (*dict.fromkeys(suite.report_record for suite in all_suites()), records.Totals),
        VerifyQuery,
        (*_BODY, "BUSY"),
        bytes,
    ),
    Operation(
        "results", "GET", "/v1/results", "Published results", (records.Results,), ResultsQuery, ("INTERNAL_ERROR",)
    ),
    Operation(
        "get_evidence", "GET", "/v1/evidence/{id}", "A result's evidence, by its `evidence_sha256`", (), errors=_STORED
    ),
    Operation(
        "provenance", "GET", "/v1/provenance", "Where the tasks come from", (records.ProvenanceReply,), SplitQuery
    ),
    Operation(
        "index_entry",
        "GET",
        "/v1/index-entry",
        "The benchmark, and all that is served",
        (records.IndexEntry,),
        TasksQuery,
        _CHOICE,
    ),
)
