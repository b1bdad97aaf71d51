"""Has Codex compact a session, as its `/compact` does. Run it with Codex's path, and the session's id on stdin.

`codex exec` has no way to ask for that, and `codex app-server` works only while its input is open. Failures are
printed as the events of `codex exec --json`, so one reader serves both. It imports only the standard library.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from typing import Any


def compact(server: "subprocess.Popen[bytes]", session: str) -> str | None:
    """Return why the session was not compacted, or None once it is."""
    assert server.stdout
    requests = _requests(session)
    _send(server, next(requests))
    for message in map(json.loads, server.stdout):
        method, params = message.get("method"), message.get("params", {})
        if "error" in message:
            return _words(message["error"])
        if "result" in message and (request := next(requests, None)):
            _send(server, request)
        elif method == "error" and params.get("willRetry"):
            print(json.dumps({"type": "error", "message": _words(params["error"])}), flush=True)
        elif method == "turn/completed" and params["threadId"] == session:
            return _words(error) if (error := params["turn"].get("error")) else None
    return "Codex's app server ended before it had compacted the session"


def _requests(session: str) -> Iterator[dict[str, Any]]:
    yield {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "cib", "version": "1"}}}
    yield {"id": 2, "method": "thread/resume", "params": {"threadId": session, "excludeTurns": True}}
    yield {"id": 3, "method": "thread/compact/start", "params": {"threadId": session}}


def _send(server: "subprocess.Popen[bytes]", request: dict[str, Any]) -> None:
    assert server.stdin
    server.stdin.write(f"{json.dumps(request)}\n".encode())
    server.stdin.flush()


def _words(error: dict[str, Any]) -> str:
    details = error.get("additionalDetails")
    return f"{error['message']} ({details})" if details else str(error["message"])


def main() -> int:
    with subprocess.Popen([sys.argv[1], "app-server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        failure = compact(server, sys.stdin.read())
        server.communicate()
    if failure:
        print(json.dumps({"type": "turn.failed", "error": {"message": failure}}))
    return 1 if failure else 0


if __name__ == "__main__":
    sys.exit(main())
