"""Every HTTP reply, with the headers that keep a browser from taking it for more than it is."""

from collections.abc import Mapping

import msgspec
from starlette.responses import Response

from cib_bench.serve.errors import ServiceError
from cib_bench.serve.operations import STATUS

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


def reply(content: bytes | str, media_type: str) -> Response:
    return Response(content, media_type=media_type, headers=_HEADERS)


def json_reply(record: object) -> Response:
    return reply(msgspec.json.encode(record), JSON)


def error_reply(error: ServiceError, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(error.reply()), STATUS[error.code], {**_HEADERS, **(headers or {})}, JSON)
