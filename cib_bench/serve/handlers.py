"""A method for each operation: read the request, call the service off the event loop, and reply."""

import tempfile
from collections.abc import Callable, Mapping
from typing import BinaryIO, TypeVar, cast

import anyio
import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from cib_bench.formats import limits
from cib_bench.formats.canonical import json_document
from cib_bench.report.html import render_html
from cib_bench.serve.catalog import SUBMISSION_BYTES
from cib_bench.serve.operations import STATUS, Query, ResultsQuery, SplitQuery, TaskPageQuery, TasksQuery, VerifyQuery
from cib_bench.serve.records import ScoreRequest, ServiceError, Totals
from cib_bench.serve.service import Service
from cib_bench.suites import get_suite

JSON = "application/json"

_HEADERS = {
    # Inline styles are for the report, which the page shows in a frame that inherits this policy.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}

ANSWER_BYTES = limits.MIB
STALL_SECONDS = 30
"""The longest pause in a body."""
UPLOADS = 64
"""Submissions that are arriving, waiting or being verified. Each has a temporary file."""

# The work holds the interpreter's lock, so more threads would cost memory and slow `/health`, and gain nothing.
_VERIFYING_THREADS = 2
_OTHER_THREADS = 2

T = TypeVar("T")


def reply(content: bytes | str, media_type: str) -> Response:
    return Response(content, media_type=media_type, headers=_HEADERS)


def json_reply(record: object) -> Response:
    return reply(msgspec.json.encode(record), JSON)


def error_reply(error: ServiceError, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(error.reply()), STATUS[error.code], {**_HEADERS, **(headers or {})}, JSON)


class Handlers:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._verifying = anyio.CapacityLimiter(_VERIFYING_THREADS)
        self._other = anyio.CapacityLimiter(_OTHER_THREADS)
        self._uploads = 0

    async def health(self, request: Request, query: Query) -> Response:
        return json_reply(self._service.health())

    async def list_tasks(self, request: Request, query: TaskPageQuery) -> Response:
        return await self._aside(lambda: self._service.list_tasks(**msgspec.structs.asdict(query)))

    async def get_task(self, request: Request, query: TasksQuery) -> Response:
        task_id = request.path_params["id"]
        return await self._aside(lambda: self._service.get_task(task_id, query.suite, query.split, query.tasks))

    async def get_workspace(self, request: Request, query: Query) -> Response:
        return await self._aside(lambda: self._service.get_workspace(request.path_params["id"]))

    async def score_answer(self, request: Request, query: TasksQuery) -> Response:
        content = bytearray()
        await _receive(request, content.extend, ANSWER_BYTES)
        body = _score_request(content)
        suite, split = _either("suite", query.suite, body.suite), _either("split", query.split, body.split)
        tasks = _either("task file", query.tasks, body.tasks_path)
        return await self._aside(lambda: self._service.score_answer(body.task_id, body.submission, suite, split, tasks))

    async def verify_submission(self, request: Request, query: VerifyQuery) -> Response:
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise ServiceError("INVALID_REQUEST", "send the file as the body, as `curl --data-binary @FILE` does")
        if self._uploads >= UPLOADS:
            raise ServiceError("BUSY", f"{UPLOADS} submissions are waiting already; try again shortly")
        self._uploads += 1
        try:
            with tempfile.TemporaryFile() as file:
                await _receive(request, file.write, SUBMISSION_BYTES)
                file.seek(0)
                upload = cast(BinaryIO, file)
                return await anyio.to_thread.run_sync(self._verified, upload, query, limiter=self._verifying)
        finally:
            self._uploads -= 1

    async def results(self, request: Request, query: ResultsQuery) -> Response:
        return await self._aside(lambda: self._service.results(**msgspec.structs.asdict(query)))

    async def get_evidence(self, request: Request, query: Query) -> Response:
        digest = request.path_params["id"]
        content = await anyio.to_thread.run_sync(self._service.get_evidence, digest, limiter=self._other)
        return reply(content, "application/gzip")

    async def provenance(self, request: Request, query: SplitQuery) -> Response:
        return json_reply(self._service.provenance(query.suite))

    async def index_entry(self, request: Request, query: TasksQuery) -> Response:
        return json_reply(self._service.index_entry(query.suite, query.split, query.tasks))

    def _verified(self, upload: BinaryIO, query: VerifyQuery) -> Response:
        report = self._service.verify_submission(upload, query.suite, query.split, query.tasks)
        if query.format == "html" and not isinstance(report, Totals):
            return reply(render_html(get_suite(report.suite).view(report)), "text/html")
        return reply(json_document(report), JSON)

    async def _aside(self, work: Callable[[], object]) -> Response:
        return await anyio.to_thread.run_sync(lambda: json_reply(work()), limiter=self._other)


def read_query(request: Request, record: type[T]) -> T:
    given = request.query_params
    if len(given.multi_items()) > len(given):
        raise ServiceError("INVALID_REQUEST", "the query repeats a parameter")
    try:
        # Only numbers are converted loosely, or `suite=null` would pass for no suite.
        numbers = {key: given[key] for key in given.keys() & {"offset", "limit"}}
        return msgspec.convert({**given, **msgspec.convert(numbers, dict[str, int], strict=False)}, record)
    except msgspec.ValidationError as error:
        raise ServiceError("INVALID_REQUEST", f"in the query: {error}") from None


async def _receive(request: Request, write: Callable[[bytes], object], most_bytes: int) -> None:
    too_large = ServiceError("REQUEST_TOO_LARGE", f"the body is larger than {most_bytes / limits.MIB:g} MiB")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and float(declared) > most_bytes:
        raise too_large
    size = 0
    try:
        with anyio.fail_after(STALL_SECONDS) as timer:
            async for chunk in request.stream():
                if (size := size + len(chunk)) > most_bytes:
                    raise too_large
                write(chunk)
                timer.deadline = anyio.current_time() + STALL_SECONDS
    except (TimeoutError, ClientDisconnect):
        raise ServiceError("REQUEST_TIMEOUT", "the body stopped arriving") from None


def _score_request(content: bytearray) -> ScoreRequest:
    try:
        return msgspec.json.decode(content.decode("utf-8-sig"), type=ScoreRequest)
    except msgspec.ValidationError as error:
        raise ServiceError("INVALID_REQUEST", str(error)) from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ServiceError("INVALID_JSON", f"the body is not JSON in UTF-8: {error}") from None


def _either(what: str, in_query: str | None, in_body: str | None) -> str | None:
    if None not in (in_query, in_body) and in_query != in_body:
        raise ServiceError("INVALID_REQUEST", f"the query and the body differ in their {what}")
    return in_body if in_query is None else in_query
