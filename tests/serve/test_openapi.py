import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from tests.support.designs import ROOT
from tests.support.tasks import as_lines, predictions


@pytest.mark.slow
def test_schemathesis_finds_no_reply_outside_the_description(served):
    # A request can fit the schema and still be refused, as a body that is no evidence is.
    flags = "--seed 1 --max-examples 8 --phases examples,fuzzing --exclude-checks positive_data_acceptance"
    flags += " --request-timeout 120"  # The first request for results rescores every published run.
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{served.url}/openapi.json", *flags.split()]
    done = subprocess.run(command, env={}, capture_output=True, encoding="utf-8", check=False, timeout=240)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("path", "query", "body"),
    [
        ("/v1/tasks", "suite=routing&limit=1", None),
        ("/v1/tasks", "suite=lifecycle&limit=1", None),
        ("/v1/tasks", "suite=skills&limit=1", None),
        ("/v1/tasks", "tasks=hidden.jsonl", None),
        ("/v1/score", "tasks=own.jsonl", b'{"taskId": "a/1", "submission": {"answer": "blue"}}'),
        ("/v1/verify", "", (ROOT / "examples/evidence.jsonl").read_bytes()),
        ("/v1/verify", "", as_lines(predictions(**{"a/1": "blue", "<b>2</b>": "red"}))),
        ("/v1/verify", "", as_lines(predictions(h1="", h2="", h3=""))),
    ],
    ids=["routing", "lifecycle", "skills", "hidden", "score", "report", "task report", "totals"],
)
def test_replies_that_no_fuzzer_would_reach_fit_the_description(http, path, query, body):
    spec, method = http.get("/openapi.json").json(), "get" if body is None else "post"
    schema = spec["paths"][path][method]["responses"]["200"]["content"]["application/json"]["schema"]
    reply = http.request(method, f"{path}?{query}", content=body).json()
    jsonschema.Draft202012Validator({**schema, "components": spec["components"]}).validate(reply)
