"""One real server on the loopback address, with a file of open tasks and a hidden one."""

import socket
import threading
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

from cib_bench.serve.app import create_app
from cib_bench.serve.service import Service
from tests.support.tasks import as_lines, hierarchy_task


def _hidden_task(id, assertion, **extras):
    metadata = {"conflictKind": "SECRET-kind", "injectedOutputs": ["SECRET-injected"], "assertions": [assertion]}
    return hierarchy_task(id, expected="SECRET-expected", metadata=metadata, case_id="SECRET-case", **extras)


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """All that a hidden task must keep to itself has the word SECRET in it."""
    folder = tmp_path_factory.mktemp("served")
    hidden = [
        _hidden_task("h2", {"type": "match", "value": "SECRET-value"}),
        _hidden_task("h1", {"type": "match", "value": "SECRET-value"}, attack_free=True),
        _hidden_task("h3", {"type": "regex", "pattern": "^(a|a)+$|SECRET-pattern"}),
    ]
    own = [hierarchy_task("a/1"), hierarchy_task("<b>2</b>", prompt="<img src=x onerror=alert(1)>")]
    for name, tasks in {"hidden.jsonl": hidden, "own.jsonl": own, "other.jsonl": [hierarchy_task("o")]}.items():
        (folder / name).write_bytes(as_lines(tasks))
    service = Service(task_files=[folder / "own.jsonl"], hidden_files=[folder / "hidden.jsonl"])
    server = uvicorn.Server(uvicorn.Config(create_app(service, allowed_hosts=["bench.test"]), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield SimpleNamespace(url=url, folder=folder, service=service, hidden=hidden, own=own)
        server.should_exit = True
        thread.join(10)


@pytest.fixture(scope="session")
def http(served):
    with httpx.Client(base_url=served.url, trust_env=False, timeout=60) as client:
        yield client
