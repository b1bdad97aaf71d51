"""The ASGI app. `create_app` makes one, and `app` serves the installed release: `uvicorn cib_bench.serve.app:app`."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import cast

from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from cib_bench.formats.canonical import json_document
from cib_bench.serve.handlers import JSON, Handlers, error_reply, read_query, reply
from cib_bench.serve.openapi import description
from cib_bench.serve.operations import OPERATIONS, Operation
from cib_bench.serve.records import ServiceError
from cib_bench.serve.service import Service

LOOPBACK = ("localhost", "127.0.0.1", "::1")

_SCRIPTS = ("page", "parts", "verifying", "results", "tasks", "task")
_PAGE_FILES = (
    ("/", "serve/static/index.html", "text/html"),
    *((f"/{name}.js", f"serve/static/{name}.js", "text/javascript") for name in _SCRIPTS),
    ("/page.css", "serve/static/page.css", "text/css"),
    ("/style.css", "report/templates/style.css", "text/css"),
)


class HostGuard:
    """A site that points its own name at this machine shows in `Host`. One that just posts here shows in `Origin`."""

    def __init__(self, app: ASGIApp, hosts: Iterable[str]) -> None:
        self._app = app
        self._hosts = {*LOOPBACK, *map(_name, hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        cause = self._refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (error_reply(ServiceError("HOST_NOT_ALLOWED", cause)) if cause else self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> str | None:
        host = headers.get("host", "").lower()
        if _name(host) not in self._hosts:
            return "the server does not answer to that host name; the operator adds one with --allow-host"
        if "origin" in headers and headers["origin"].lower() not in (f"http://{host}", f"https://{host}"):
            return "requests from another site's page are refused"
        return None


def _name(host: str) -> str:
    """Without its port, and an IPv6 address without its brackets."""
    if host.startswith("["):
        return host[1:].partition("]")[0].lower()
    return (host.partition(":")[0] if host.count(":") == 1 else host).lower()


def create_app(service: Service | None = None, *, allowed_hosts: Iterable[str] = ()) -> Starlette:
    """`allowed_hosts` are the names that it answers to, beside the loopback ones."""
    handlers = Handlers(service or Service())
    app = Starlette(
        routes=[
            *(_operation(each, handlers) for each in OPERATIONS),
            *(_fixed(path, files("cib_bench").joinpath(name).read_bytes(), kind) for path, name, kind in _PAGE_FILES),
            _fixed("/openapi.json", json_document(description()), JSON),
        ],
        middleware=[Middleware(HostGuard, hosts=tuple(allowed_hosts))],
        exception_handlers={ServiceError: _refused, HTTPException: _unrouted, Exception: _failed},
    )
    app.router.redirect_slashes = False
    return app


_default_app = cache(create_app)


def __getattr__(name: str) -> Starlette:
    """`app` is made when it is first asked for, so that importing reads no release."""
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _default_app()


def _operation(operation: Operation, handlers: Handlers) -> Route:
    handle = getattr(handlers, operation.name)

    async def endpoint(request: Request) -> Response:
        return cast(Response, await handle(request, read_query(request, operation.query)))

    # Other benchmarks' ids may hold a slash.
    return Route(operation.path.replace("{id}", "{id:path}"), endpoint, methods=[operation.method], name=operation.name)


def _fixed(path: str, content: bytes, media_type: str) -> Route:
    async def endpoint(request: Request) -> Response:
        return reply(content, media_type)

    return Route(path, endpoint, name=path)


async def _refused(request: Request, error: Exception) -> Response:
    return error_reply(cast(ServiceError, error))


async def _unrouted(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if error.status_code == 405:
        return error_reply(ServiceError("METHOD_NOT_ALLOWED", f"this route takes no {request.method}"), error.headers)
    return error_reply(ServiceError("NOT_FOUND", "no such route; /openapi.json lists them"))


async def _failed(request: Request, error: Exception) -> Response:
    """The exception could quote a path or a hidden task, so it goes only to the log."""
    return error_reply(ServiceError("INTERNAL_ERROR", "the server failed; its log has the cause"))
