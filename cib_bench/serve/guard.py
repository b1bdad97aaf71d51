"""Keeps other sites' pages, open in the user's browser, away from a server on the loopback address."""

from collections.abc import Iterable

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from cib_bench.serve.errors import ServiceError
from cib_bench.serve.replies import error_reply

LOOPBACK = ("localhost", "127.0.0.1", "::1")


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
