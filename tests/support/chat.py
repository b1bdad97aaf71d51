"""A loopback Chat Completions endpoint."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "dummy-key-0123456789"
USAGE = {"prompt_tokens": 10, "completion_tokens": 2, "cost": 0.25}


def reply(content="7", finish="stop", usage=USAGE, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish}
    return 200, json.dumps({"id": "same", "choices": [choice], "usage": usage}), {}


@contextmanager
def endpoint(answer):
    """`answer` gives the status, body and headers for the nth request."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(request | {"key": self.headers["Authorization"], "at": time.monotonic()})
            status, body, headers = answer(len(requests))
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", requests
        server.shutdown()
