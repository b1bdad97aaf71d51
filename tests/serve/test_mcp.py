"""`cib mcp` through the SDK's real client, over stdio. One server is as it comes, and one allows paid runs."""

import json
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

import cib_bench
from cib_bench.cli import main
from tests.serve.skills import write_skills_design
from tests.support.chat import KEY, endpoint, reply
from tests.support.designs import ROOT
from tests.support.tasks import as_lines, hierarchy_task, predictions

SECRET = "vermilion"
SMALL = 8000
"""Characters in a result that asks for no table."""


class Server:
    def __init__(self, portal, client, folder):
        self.portal, self.client, self.folder = portal, client, folder

    def call(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def refusal(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert result.is_error
        return result.content[0].text


@contextmanager
def started(folder, url, *flags):
    hidden = {"conflictKind": "user_vs_document", "assertions": [{"type": "match", "value": SECRET}]}
    (folder / "hidden.jsonl").write_bytes(as_lines(hierarchy_task(id, expected=SECRET, metadata=hidden) for id in "hi"))
    (folder / "own.jsonl").write_bytes(as_lines(map(hierarchy_task, "abc")))
    (folder / "trial.jsonl").write_bytes((ROOT / "data/routing/smoke.jsonl").read_bytes().splitlines(True)[0])
    write_skills_design(folder / "skill.jsonl", 1)
    files = ["--tasks", "own.jsonl", "trial.jsonl", "skill.jsonl", "--hidden", "hidden.jsonl", "--output-dir", "runs"]
    command = ["-m", "cib_bench", "mcp", *files, "--base-url", url, "--api-key-env", "KEY", *flags]
    environment = {"HOME": str(folder), "KEY": KEY, "PYTHONPATH": str(ROOT)}
    client = Client(StdioServerParameters(command=sys.executable, args=command, cwd=folder, env=environment))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Server(portal, client, folder)


class Model:
    def __init__(self):
        self.reply, self.may_answer = reply("blue"), threading.Event()
        self.may_answer.set()

    def __call__(self, _):
        self.may_answer.wait(30)
        return self.reply


@pytest.fixture(scope="module")
def remote():
    model = Model()
    with endpoint(model) as (model.url, model.requests):
        yield model


@pytest.fixture
def model(remote):
    remote.reply = reply("blue")
    remote.requests.clear()
    yield remote
    remote.may_answer.set()


@pytest.fixture(scope="module")
def free(tmp_path_factory, remote, codex):
    with started(tmp_path_factory.mktemp("free"), remote.url, "--agent-bin", str(codex), "--no-sandbox") as server:
        yield server


@pytest.fixture(scope="module")
def paid(tmp_path_factory, remote):
    with started(tmp_path_factory.mktemp("paid"), remote.url, "--allow-paid-runs", "--jobs", "1") as server:
        yield server


def text_of(**responses):
    return as_lines(predictions(**responses)).decode()


def test_six_tools_are_described_and_only_running_writes(free):
    tools = free.portal.call(free.client.list_tools).tools
    reading = {"list_tasks", "get_task", "score_answer", "verify_submission", "get_provenance"}
    assert {tool.name for tool in tools if tool.description} == {*reading, "run_benchmark"}
    assert {tool.name for tool in tools if tool.annotations.read_only_hint} == reading


def test_provenance_lists_what_is_served(free):
    told = free.call("get_provenance")
    assert {source["name"] for source in told["provenance"]} == {
        "routing",
        "skills",
        "conduct",
        "hierarchy",
        "lifecycle",
    }
    assert [offer["tasks"] for offer in told["splits"] if offer["hidden"]] == ["hidden.jsonl"]
    assert told["paid_runs_allowed"] is False


@pytest.mark.parametrize("suite", ["routing", "hierarchy", "lifecycle"])
def test_a_page_is_small_and_its_tasks_can_be_fetched(free, suite):
    page = free.call("list_tasks", suite=suite)
    assert (len(page["tasks"]), page["next_offset"]) == (25, 25)
    assert len(json.dumps(page)) < SMALL
    last = free.call("list_tasks", suite=suite, offset=page["total"] - 1)
    assert last["next_offset"] is None
    task = free.call("get_task", taskId=last["tasks"][0]["id"], suite=suite)["task"]
    assert len(task["prompt"]) == last["tasks"][0]["prompt_characters"]


def test_conduct_is_listed_and_a_task_has_its_repository(free):
    listed = free.call("list_tasks", suite="conduct", split="smoke")["tasks"][0]
    found = free.call("get_task", taskId=listed["id"], suite="conduct", split="smoke")
    assert len(found["task"]["turns"][-1]) == listed["prompt_characters"]
    assert "project/README.md" in found["workspace"]["files"]


def test_a_skills_task_has_its_library_and_gives_each_file_on_request(free):
    page = free.call("list_tasks", suite="skills")
    assert len(json.dumps(page)) < SMALL
    task = {"taskId": page["tasks"][0]["id"], "suite": "skills"}
    told = free.call("get_task", **task)
    assert len(json.dumps(told)) < SMALL
    (name,) = told["task"]["expected"]
    (description,) = next(watch["offered_by"] for watch in told["workspace"]["watches"] if watch["name"] == name)
    assert {f"skills/{name}/SKILL.md", "project/README.md"} <= set(told["workspace"]["files"])
    assert description in free.call("get_task", **task, file=f"skills/{name}/SKILL.md")["file"]["parts"][0]["value"]
    assert "has no file 'none'" in free.refusal("get_task", **task, file="none")


def test_a_context_is_sent_once_in_either_form(free):
    id = free.call("list_tasks")["tasks"][0]["id"]
    for form in ("prompt", "messages"):
        assert free.call("get_task", taskId=id, form=form)["task"].keys() & {"prompt", "messages"} == {form}


@pytest.mark.parametrize(("suite", "field"), [("hierarchy", "expected"), ("lifecycle", "answer")])
def test_only_the_right_answer_scores(free, suite, field):
    task = {"taskId": free.call("list_tasks", suite=suite)["tasks"][0]["id"], "suite": suite}
    answers = (free.call("get_task", **task)["task"][field], "")
    assert [free.call("score_answer", **task, submission={"answer": each})["score"] for each in answers] == [1, 0]


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("get_task", {"taskId": "nope"}, "no task with the id 'nope'"),
        ("get_task", {"taskId": "a", "tasksPath": "own.jsonl", "file": "x"}, "has no workspace"),
        ("score_answer", {"taskId": "a", "suite": "skills", "submission": {"answer": ""}}, "evidence.jsonl"),
        ("list_tasks", {"split": "nope"}, "unknown split"),
        ("list_tasks", {"limit": 5000}, "limit"),
        ("list_tasks", {"tasksPath": "other.jsonl"}, "not served"),
        ("score_answer", {"taskId": "a", "tasksPath": "own.jsonl", "submission": {}}, "needs an `answer`"),
        ("verify_submission", {"submission": text_of(a="", z=""), "tasksPath": "own.jsonl"}, "line 2, id z"),
        ("verify_submission", {"submission": text_of(a="", b="", c=""), "table": "run"}, "unknown table"),
        ("run_benchmark", {"model": "mock", "suite": "routing"}, "scripted:logic"),
        ("run_benchmark", {"model": "scripted:nope", "suite": "routing"}, "unknown policy"),
    ],
)
def test_a_bad_call_is_a_tool_error_with_its_cause(free, tool, arguments, cause):
    assert cause in free.refusal(tool, **arguments)


def test_a_submission_is_text_and_never_a_path(free):
    text = text_of(a="blue", b="red", c="blue")
    (file := free.folder / "answers.jsonl").write_text(text, encoding="utf-8")
    assert "line 1" in free.refusal("verify_submission", submission=str(file), tasksPath="own.jsonl")
    told = free.call("verify_submission", submission=text, table="rows", offset=1, limit=1)
    assert told["score"]["rate"] == pytest.approx(2 / 3)
    assert ([(row["id"], row["score"]) for row in told["rows"]], told["next_offset"]) == ([("b", 0)], 2)


def test_a_hidden_split_gives_only_questions_and_totals(paid, model):
    hidden = {"tasksPath": "hidden.jsonl"}
    submission = text_of(h=SECRET, i="red")
    totals = paid.call("verify_submission", submission=submission, **hidden)
    assert totals["score"]["rate"] == 0.5
    refusals = [
        paid.refusal("score_answer", taskId="h", submission={"answer": SECRET}, **hidden),
        paid.refusal("verify_submission", submission=submission, table="rows", **hidden),
        paid.refusal("run_benchmark", model="mock", **hidden),
        paid.refusal("run_benchmark", model="m", **hidden),
    ]
    assert all("hidden" in refusal for refusal in refusals)
    told = [totals, refusals, paid.call("list_tasks", **hidden), paid.call("get_task", taskId="h", **hidden)]
    assert SECRET not in json.dumps(told)
    assert not model.requests


@pytest.mark.parametrize(
    ("name", "tasks"), [("mock", "own.jsonl"), ("scripted:never", "trial.jsonl"), ("scripted:never", "skill.jsonl")]
)
def test_a_free_run_is_labelled_and_calls_no_endpoint(free, model, name, tasks):
    told = free.call("run_benchmark", model=name, tasksPath=tasks)
    assert (told["measured"], "no model" in told["notice"], model.requests) == ("no_model", True, [])
    assert len(json.dumps(told)) < SMALL
    folder = Path(told.pop("folder"))
    assert folder.parent == free.folder / "runs"
    assert free.call("verify_submission", submission=(folder / "evidence.jsonl").read_text("utf-8")) == told


@pytest.mark.parametrize("suite", ["routing", "hierarchy"])
def test_an_endpoint_and_a_key_are_not_consent_to_pay(free, model, suite):
    assert "--allow-paid-runs" in free.refusal("run_benchmark", model="m", suite=suite)
    assert not model.requests


def test_a_paid_run_uses_the_operators_endpoint_and_key(paid, model):
    told = paid.call("run_benchmark", model="vendor/m", tasksPath="own.jsonl")
    assert (told["measured"], told["score"]["rate"], told["cost"]["usd"]) == ("real_model", 1, 0.75)
    assert [(request["model"], request["key"]) for request in model.requests] == [("vendor/m", f"Bearer {KEY}")] * 3
    assert KEY not in json.dumps(told)
    assert cib_bench.verify(Path(told["folder"], "evidence.jsonl"), design=paid.folder / "own.jsonl").score.rate == 1


def test_a_client_sets_nothing_but_the_tasks_and_the_model(paid, model):
    for name, value in {"base_url": model.url, "output_dir": "elsewhere", "tasks": "own.jsonl"}.items():
        assert f"unknown argument {name!r}" in paid.refusal("run_benchmark", model="m", **{name: value})
    assert "not a model's name" in paid.refusal("run_benchmark", model="--help")
    assert not model.requests


def test_a_void_run_is_an_error_and_not_a_score_of_zero(paid, model):
    model.reply = 401, f"bad key {KEY}", {}
    text = paid.refusal("run_benchmark", model="m", tasksPath="own.jsonl")
    assert "not a result" in json.loads(text)["void"]
    assert KEY not in text


def test_one_run_goes_at_a_time_and_a_cancelled_one_stops_paying(paid, model):
    own = {"model": "m", "tasksPath": "own.jsonl"}
    model.may_answer.clear()
    run = paid.portal.start_task_soon(paid.client.call_tool, "run_benchmark", own)
    while not (model.requests or run.done()):
        time.sleep(0.01)
    assert "under way" in paid.refusal("run_benchmark", **own)
    run.cancel()
    for _ in range(2):  # Round trips, by which the cancellation has arrived.
        paid.call("get_provenance")
    model.may_answer.set()
    while "under way" in paid.refusal("run_benchmark", model="scripted:nope", suite="routing"):
        time.sleep(0.01)
    assert len(model.requests) == 1


def test_a_missing_sdk_gives_the_install_command(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert main(["mcp"]) == 2
    out, err = capsys.readouterr()
    assert (out, 'pip install ".[serve]"' in err) == ("", True)
