"""The scripted model's HTTP server. It speaks the Responses protocol and the Messages protocol."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import orjson

from cib_bench.models import messages, responses
from cib_bench.models.conversation import (
    Action,
    Answer,
    Conversation,
    CutStream,
    Edited,
    Hang,
    HttpError,
    Policy,
    Rerouted,
)


def _plain_summary(conversation: Conversation) -> Action:
    return Answer("<summary>A scripted summary of the work so far.</summary>")


def choose_action(request: dict[str, Any], policy: Policy, summarise: Policy = _plain_summary) -> Action:
    """Return the reply to a request of either protocol."""
    protocol = messages if "messages" in request else responses
    conversation = protocol.read_request(request)
    if conversation.wants_summary:
        return summarise(conversation)
    wait = responses.pending_wait(request) if protocol is responses else None
    return wait or policy(conversation)


@contextmanager
def serve(policy: Policy, *, api_key: str | None = None, summarise: Policy = _plain_summary) -> Iterator[str]:
    """Play the model on a free loopback port, and yield its base URL. With `api_key`, other callers get 401.

    `summarise` takes the place of `policy` when the agent asks for a summary of its context.
    """
    with _ModelServer(policy, api_key, summarise) as server:
        thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/v1"
        finally:
            server.closing.set()
            server.shutdown()


class _ModelServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, policy: Policy, api_key: str | None, summarise: Policy = _plain_summary) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.policy, self.summarise = policy, summarise
        self.api_key = api_key
        self.closing = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    server: _ModelServer
    protocol_version = "HTTP/1.1"

    def handle(self) -> None:
        # An agent that is ended in the middle of a request is no fault of the server's.
        with suppress(ConnectionError, orjson.JSONDecodeError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_GET(self) -> None:
        # This status tells a client that tries WebSockets first to use HTTP.
        self._refuse(HttpError(HTTPStatus.UPGRADE_REQUIRED if "Upgrade" in self.headers else HTTPStatus.NOT_FOUND))

    def do_POST(self) -> None:
        request = orjson.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        path, key = self.path.partition("?")[0], self.headers.get("X-Api-Key") or self.headers.get("Authorization")
        if self.server.api_key and key not in (self.server.api_key, f"Bearer {self.server.api_key}"):
            self._refuse(HttpError(HTTPStatus.UNAUTHORIZED, f"wrong key: {key}"))
            return
        if "messages" in request and path != "/v1/messages":
            self._refuse(HttpError(HTTPStatus.NOT_FOUND))
            return
        protocol = messages if "messages" in request else responses
        action = choose_action(request, self.server.policy, self.server.summarise)
        if isinstance(action, HttpError):
            self._refuse(action)
        elif isinstance(action, Hang):
            self.server.closing.wait()
        elif isinstance(action, CutStream):
            self._send(HTTPStatus.OK, "text/event-stream", b'data: {"type":"response.output_item.do', {})
        elif isinstance(action, Rerouted):
            self._stream(
                protocol.reply({**request, "model": action.model}, action.reply), {"openai-model": action.model}
            )
        elif isinstance(action, Edited):
            self._stream(action.edit(protocol.reply(request, action.reply)), {})
        else:
            self._stream(protocol.reply(request, action), {})

    def _stream(self, events: Sequence[dict[str, Any] | float], headers: dict[str, str]) -> None:
        parts = [_frame(event) if isinstance(event, dict) else event for event in events]
        length = sum(len(part) for part in parts if isinstance(part, bytes))
        self._send_headers(HTTPStatus.OK, "text/event-stream", length, headers)
        unsent = b""
        for part in parts:
            if isinstance(part, bytes):
                unsent += part
                continue
            self.wfile.write(unsent)
            unsent = b""
            self.server.closing.wait(part)
        self.wfile.write(unsent)

    def _refuse(self, error: HttpError) -> None:
        named = {"code": error.code, "type": error.code} if error.code else {}
        body = orjson.dumps({"error": {"message": error.message, **named}})
        headers = {} if error.retry_after is None else {"Retry-After": str(error.retry_after)}
        self._send(error.status, "application/json", body, headers | dict(error.headers))

    def _send(self, status: int, content_type: str, body: bytes, headers: dict[str, str]) -> None:
        self._send_headers(status, content_type, len(body), headers)
        self.wfile.write(body)

    def _send_headers(self, status: int, content_type: str, length: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(length))
        self.end_headers()


def _frame(event: dict[str, Any]) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (event["type"].encode(), orjson.dumps(event))
