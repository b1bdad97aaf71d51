"""A suite is one module and one line of a table. This one lives only here, and goes through the whole pipeline."""

import json
from pathlib import Path

import msgspec
import pytest
from starlette.testclient import TestClient

import cib_bench
from cib_bench.cli import main, script_main
from cib_bench.formats.tasks import Message
from cib_bench.report.view import Text
from cib_bench.serve.app import create_app
from cib_bench.serve.service import Service
from cib_bench.suites import SUITES, all_suites
from cib_bench.suites.single_turn.suite import Grade, SingleTurnSuite, TaskPrompt


class Sum(msgspec.Struct, frozen=True):
    id: str
    suite: str
    prompt: str
    total: int


class Sums(SingleTurnSuite):
    name = "sums"
    origin = "Made up."
    record = Sum

    def recognizes(self, fields):
        return "total" in fields

    def splits(self):
        return {"core": lambda: [Sum(f"sum-{n}", self.name, f"{n} + {n}", 2 * n) for n in range(4)]}

    def question(self, task):
        return TaskPrompt(task.id, "addition", None, task.id, False, (Message(role="user", content=task.prompt),))

    def grade_answer(self, task, answer):
        return Grade(score=float(answer.response == str(task.total)), parsed=True)

    def metric(self, kind):
        return "exact_match"

    def sample_reply(self, task, *, right):
        return str(task.total if right else -1)

    def view(self, report):
        return super().view(report).plus(Text(["Only sums were asked."]))


SUITE = Sums()


@pytest.fixture
def build(monkeypatch):
    """Builds a release that holds this suite alone."""
    for suite in all_suites():
        monkeypatch.setattr(suite, "splits", dict)
    monkeypatch.setitem(SUITES, "sums", __name__)
    Path("release").mkdir()
    Path("release/checksums.json").write_text('{"format": "cib-release/1", "version": "1.0.0", "files": {}}', "utf-8")

    def build(*arguments):
        monkeypatch.setattr("sys.argv", ["build_release.py", "--output-dir", "release", *arguments])
        return script_main("build_release")

    return build


def test_it_is_released_run_verified_reported_and_served(build, capfd):
    assert build() == 0
    assert Path("release/schemas/sums.schema.json").is_file()

    def doubles(messages):
        return str(2 * int(messages[0]["content"][0]) % 6)  # Wrong for 3.

    result = cib_bench.run("core", suite="sums", release="release", respond=doubles, output_dir="run")
    assert (result.report.suite, result.report.score.rate) == ("sums", 0.75)
    assert cib_bench.verify("run/evidence.jsonl", design="release/data/sums/core.jsonl").score == result.report.score

    assert main(["report", "run"]) == 0
    pages = [Path("run/report", name).read_text("utf-8") for name in ("report.md", "report.html")]
    for text in (capfd.readouterr().out, *pages):
        assert "scored 75.0% on 4 sums tasks" in text
        assert "Only sums were asked." in text

    assert main(["list", "--suite", "sums", "--split", "core", "--release", "release"]) == 0
    assert main(["show", "sum-3", "--release", "release"]) == 0
    assert "A right answer\n  | 6" in capfd.readouterr().out

    assert (build("--source", "run/evidence.jsonl"), build("--check")) == (0, 0)
    assert "### sums: core" in Path("release/docs/results.md").read_text("utf-8")
    (outcomes,) = Path("release/data/outcomes/sums_core").iterdir()
    assert [json.loads(line)["score"] for line in outcomes.read_bytes().splitlines()] == [1, 1, 1, 0]

    client = TestClient(create_app(Service("release")), base_url="http://localhost")
    assert client.get("/v1/tasks?suite=sums").json()["total"] == 4
    assert (
        client.post("/v1/score?suite=sums", json={"taskId": "sum-1", "submission": {"answer": "2"}}).json()["score"]
        == 1
    )
    assert client.post("/v1/verify", content=Path("run/evidence.jsonl").read_bytes()).json()["score"]["rate"] == 0.75
    assert [row["suite"] for row in client.get("/v1/results").json()["results"]] == ["sums"]
    assert "sums" in client.get("/openapi.json").json()["components"]["schemas"]["Offer"]["properties"]["suite"]["enum"]
