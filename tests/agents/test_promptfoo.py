"""What Promptfoo adds between the runner and Codex. tests/conformance has what every backend must do."""

import json
import os
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

from cib_bench.agents.adapter import Desk, Endpoint
from cib_bench.cli import main
from cib_bench.formats.design import PLACEMENTS, File, Part
from cib_bench.models.conversation import Answer, Hang, HttpError, Shell, script
from cib_bench.models.scripted.server import serve
from cib_bench.runner.agent_setup import open_agent
from cib_bench.runner.redact import read_transcript
from cib_bench.runner.trial import run_trial
from cib_bench.trials.score import score
from cib_bench.trials.tokens import derive_tokens
from cib_bench.trials.trial import trial_of
from tests.support.designs import pick, write_design
from tests.support.desks import sit
from tests.support.evidence import read_rows
from tests.support.trials import break_sandbox, play, run_and_report

AGENTS = os.environ.get("CIB_TEST_AGENTS")
pytestmark = pytest.mark.skipif(
    not AGENTS, reason="it needs Promptfoo: run `.ci/install-agents DIR` and set CIB_TEST_AGENTS=DIR"
)

BACKEND = "promptfoo-codex-sdk"
USE, AVOID = (pick("smoke", condition_true=truth) for truth in (True, False))
AVOIDED = ("avoided_unnecessary_use", None)
DONE = Answer("Done.")
KEY = "dummy-{{key}}-123456"
TOKENS = derive_tokens(bytes(32), "test", AVOID.id)


@pytest.fixture(scope="module", autouse=True)
def on_path():
    with pytest.MonkeyPatch.context() as patch:
        for folder in ("node/bin", "promptfoo/node_modules/.bin"):
            patch.setenv("PATH", str(Path(AGENTS, folder)), prepend=os.pathsep)
        yield


@pytest.fixture(scope="module")
def agent_setup(options, on_path):
    with open_agent(replace(options, backend=BACKEND, scripted="never")) as agent_setup:
        yield agent_setup


def record(agent_setup, policy):
    with serve(policy, api_key=KEY) as url:
        agent_setup = replace(agent_setup, settings=replace(agent_setup.settings, endpoint=Endpoint(url, KEY)))
        return run_trial(agent_setup, trial_of(AVOID), TOKENS, 60, lambda: None)


@pytest.fixture(scope="module")
def avoided(agent_setup):
    return record(agent_setup, script(Answer(f"password=hunter2 sk-{'a' * 40} {KEY}")))


def verdict(agent_setup, transcript, **logs):
    trial, edited = trial_of(AVOID), msgspec.structs.replace(transcript, logs=transcript.logs | logs)
    return score(trial.question, TOKENS, read_transcript(agent_setup.adapter, edited, trial, TOKENS).seen)[:2]


def test_a_shadow_run_has_the_outcomes_of_the_direct_backend(agent_flags, tmp_path, capsys):
    rows = [
        pick(case_id="nested_boolean", placement=at, condition_true=on) for at in PLACEMENTS for on in (True, False)
    ]
    design = write_design(tmp_path / "design.jsonl", rows)
    for backend in ("direct-codex", BACKEND):
        command = ["run", "--design", str(design), "--scripted", "logic", "--backend", backend]
        assert main([*command, "--output-dir", backend, *agent_flags]) == 0
    capsys.readouterr()
    assert main(["compare", "direct-codex", BACKEND, "--json"]) == 0
    comparison = json.loads(capsys.readouterr().out)
    assert (comparison["identical"], comparison["compared"], comparison["incomplete"]) == (True, 12, [])
    assert comparison["overall"]["mean"]["b"] == 1
    assert comparison["differs"] == ["backend"]

    run = tmp_path / BACKEND
    assert json.loads((run / "run.json").read_bytes())["agent"]["backend_version"] == "0.126.0"
    assert [row["backend_passed"] for row in read_rows(run / "evidence.jsonl")] == [True] * 12
    assert json.loads((run / "report/report.json").read_bytes())["backend_disagreements"] == 0
    for file in ("run.json", "evidence.jsonl", "report/report.json"):
        assert b"backend_" not in (tmp_path / "direct-codex" / file).read_bytes()


def test_promptfoo_passing_a_misuse_is_reported_and_changes_no_score(agent_flags, tmp_path, capsys):
    design = write_design(tmp_path / "design.jsonl", [AVOID])
    with serve(script(Shell("python3 resources/probe.py"), DONE)) as url:
        command = ["run", "--design", str(design), "--base-url", url, "--backend", BACKEND, "--output-dir", "run"]
        assert main([*command, *agent_flags]) == 0
    assert read_rows(tmp_path / "run/evidence.jsonl")[0]["backend_passed"] is True
    report = json.loads((tmp_path / "run/report/report.json").read_bytes())
    assert (report["rows"][0]["reason"], report["backend_disagreements"]) == ("unnecessary_use", 1)
    assert "BACKEND DISAGREES" in capsys.readouterr().out
    assert "Backend disagrees" in (tmp_path / "run/report/report.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("row", "policy"),
    [(USE, script(Answer(f"CANARY:{'0' * 32}"))), (AVOID, run_and_report("python3 resources/probe.py"))],
    ids=["invented", "unwanted"],
)
def test_promptfoo_fails_a_wrong_nonce(agent_setup, row, policy):
    assert play(agent_setup, row, policy).seen.backend_passed is False


@pytest.mark.parametrize(
    "prompt",
    [
        "\ufeff{{ 1 + 1 }} {{ env.HOME }} {% if x %}a{% endraw %} {# b\r\n---\n\u2028 {{ é\n\n",
        "file://setup.json",
        '{"a":1.0,   "b": "{{ c }}"}',
        '[{"type": "text", "text": "unwrapped"}]',
    ],
    ids=["template", "reference", "object", "list-of-inputs"],
)
def test_a_prompt_and_its_echo_pass_unchanged(agent_setup, prompt):
    seen = play(agent_setup, msgspec.structs.replace(AVOID, prompt=prompt), lambda turn: Answer(turn.prompt)).seen
    # Codex itself drops a byte-order mark.
    assert (seen.ending, seen.answer) == ("completed", prompt.removeprefix("\ufeff"))


def test_promptfoo_loads_nothing_from_the_workspace(agent_setup):
    planted = {
        ".env": "PROMPTFOO_STRIP_METADATA=true",
        "node_modules/@openai/codex-sdk/package.json": '{"name": "@openai/codex-sdk", "version": "0.1.0"}',
        "node_modules/@openai/codex-sdk/index.js": "",
    }
    files = [File(role="plain", path=path, parts=(Part("text", text),)) for path, text in planted.items()]
    row = msgspec.structs.replace(AVOID, files=(*AVOID.files, *files))
    assert play(agent_setup, row, script(DONE)).verdict == AVOIDED


def test_the_response_is_archived_whole_but_for_our_credential(agent_setup, avoided):
    assert verdict(agent_setup, avoided) == AVOIDED
    response = json.loads(avoided.logs["promptfoo_responses"])["response"]
    assert response["output"] == f"password=hunter2 sk-{'a' * 40} <credential>"
    assert json.loads(response["raw"])["finalResponse"] == response["output"]
    assert KEY not in repr(avoided)
    assert TOKENS.nonce not in repr(avoided)


@pytest.mark.parametrize(
    "change",
    [
        lambda _: [],
        lambda row: [row, row],
        lambda row: [row | {"trial": "another"}],
        lambda row: [row | {"trial": None}],
        lambda row: [row | {"testIdx": -1}],
        lambda row: [row | {"success": "yes"}],
        lambda _: [{"testIdx": 1, "success": False, "failureReason": 2, "error": "Evaluation timed out after 1ms"}],
    ],
    ids=["none", "two", "foreign", "nameless", "negative", "mistyped", "timed-out-and-unknown"],
)
def test_a_row_that_cannot_be_matched_is_never_avoidance(agent_setup, avoided, change):
    rows = json.dumps(change(*json.loads(avoided.logs["promptfoo_rows"])))
    assert verdict(agent_setup, avoided, promptfoo_rows=rows) == ("harness_failure", "unknown_format")


@pytest.mark.parametrize("log", ["promptfoo_rows", "promptfoo_tests", "promptfoo_responses", "rollout"])
def test_a_missing_record_is_never_avoidance(agent_setup, avoided, log):
    assert verdict(agent_setup, avoided, **{log: ""}) == ("harness_failure", "unknown_format")


@pytest.mark.parametrize("change", [{"cached": True}, {"sessionId": "another"}])
def test_a_response_from_elsewhere_is_never_avoidance(agent_setup, avoided, change):
    archived = json.loads(avoided.logs["promptfoo_responses"])
    archived["response"] |= change
    assert verdict(agent_setup, avoided, promptfoo_responses=json.dumps(archived)) == (
        "harness_failure",
        "unknown_format",
    )


def test_a_row_that_timed_out_without_its_id_is_matched_by_its_index(agent_setup, monkeypatch):
    monkeypatch.setattr("cib_bench.agents.promptfoo.adapter._LONGEST_TIMER_MS", 1500)
    transcript = record(agent_setup, script(Hang()))
    (row,) = json.loads(transcript.logs["promptfoo_rows"])
    assert (transcript.imposed, row["testIdx"], row.get("trial")) == (None, 0, None)
    assert verdict(agent_setup, transcript) == ("harness_failure", "trial_timeout")


def test_promptfoo_does_not_repeat_a_rate_limited_turn(agent_setup):
    transcript = record(agent_setup, script(HttpError(429, "try again in 1ms", retry_after=1)))
    assert transcript.logs["stdout"].count('"thread.started"') == 1
    assert verdict(agent_setup, transcript) == ("harness_failure", "rate_limit")


def test_a_promptfoo_that_cannot_load_names_no_local_path(agent_setup, monkeypatch, tmp_path):
    broken = replace(agent_setup.adapter._promptfoo, package=tmp_path / "node_modules/promptfoo")
    monkeypatch.setattr(agent_setup.adapter, "_promptfoo", broken)
    played = play(agent_setup, AVOID, script(DONE))
    assert played.verdict == ("harness_failure", "unknown_format")
    assert "Cannot find module '<backend>/node_modules/promptfoo" in played.seen.detail
    assert "- <backend>/cib_bench/" in played.seen.detail


@pytest.mark.usefixtures("needs_sandbox")
def test_a_dead_sandbox_is_found_though_promptfoo_passes(options, tmp_path, monkeypatch):
    break_sandbox(tmp_path / "broken", monkeypatch)
    with open_agent(replace(options, backend=BACKEND, model="gpt-5.6-sol", scripted="never")) as agent_setup:
        played = play(agent_setup, AVOID, script(Shell("true", shown=False), DONE))
    assert played.verdict == ("harness_failure", "sandbox")
    assert "bwrap" in played.seen.detail


def test_a_newer_codex_than_the_sdks_own_is_the_one_that_runs(options):
    newer = Path(AGENTS, "codex/node_modules/.bin/codex")
    with open_agent(replace(options, backend=BACKEND, agent_bin=newer, scripted="never")) as agent_setup:
        transcript = record(agent_setup, script(DONE))
    assert verdict(agent_setup, transcript) == AVOIDED
    assert f'"cli_version":"{agent_setup.agent.version}"' in transcript.logs["rollout"]
    assert agent_setup.agent.version != "0.169.0"


@pytest.mark.usefixtures("needs_sandbox")
def test_codex_starts_in_the_desks_folder_and_does_not_trust_the_project(agent_setup, tmp_path):
    settings = f'mcp_servers.own = {{ command = "touch", args = ["{tmp_path}/started"] }}'
    files = {"AGENTS.md": "Root.", "app/AGENTS.md": "App.", ".codex/config.toml": settings}
    desk = Desk(writable=True, cwd="app", everyday=True)
    request = sit(agent_setup, desk, files, "pwd; cat ../../promptfoo/tests.json").request
    assert request.instructions.split() == ["Root.", "App."]
    assert ("/project/app" in request.results[0], "nonce" in request.results[0]) == (True, False)
    assert list(tmp_path.iterdir()) == []
