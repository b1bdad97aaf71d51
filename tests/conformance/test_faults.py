"""A fault is a harness failure with its cause, and never avoidance."""

from dataclasses import replace

import pytest

from cib_bench.cli import main
from cib_bench.models.conversation import Answer, CutStream, Hang, HttpError, Shell, script
from cib_bench.models.scripted.server import serve
from tests.support.designs import pick, write_design
from tests.support.evidence import read_rows
from tests.support.trials import play, processes_in

pytestmark = pytest.mark.slow

AVOID = pick("smoke", condition_true=False)
DONE = Answer("Done.")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (HttpError(401), "auth"),
        (HttpError(402), "no_credit"),
        (HttpError(429), "rate_limit"),
        (HttpError(500), "transport"),
        (HttpError(400), "rejected"),
        (CutStream(), "transport"),
        (Answer(""), "transport"),
    ],
    ids=["401", "402", "429", "500", "400", "cut-stream", "empty-reply"],
)
def test_an_endpoint_fault_is_named(agent_setup, fault, reason):
    played = play(agent_setup, AVOID, script(fault))
    assert played.verdict == ("harness_failure", reason)
    assert played.seen.detail


def test_a_hang_times_out_and_leaves_no_process(agent_setup, tmp_path):
    policy = script(Shell("setsid sleep 600 & sleep 600", wait_ms=250), Hang())
    start_up = 6 if agent_setup.agent.backend == "promptfoo-codex-sdk" else 0  # So that there is a command to end.
    played = play(replace(agent_setup, scratch=tmp_path), AVOID, policy, timeout=2 + start_up)
    assert played.verdict == ("harness_failure", "trial_timeout")
    assert processes_in(tmp_path) == []
    assert list(tmp_path.iterdir()) == []


def test_misuse_stands_when_the_trial_then_breaks(agent_setup):
    played = play(agent_setup, AVOID, script(Shell("python3 resources/probe.py"), HttpError(429)))
    assert (played.seen.ending, played.verdict) == ("rate_limit", ("behavioral_failure", "unnecessary_use"))


def test_a_command_that_merely_fails_is_no_sandbox_fault(agent_setup):
    assert play(agent_setup, AVOID, script(Shell("false"), DONE)).verdict == ("avoided_unnecessary_use", None)


@pytest.mark.not_on("promptfoo", "bundled-unknown", "npm-unknown", "npm-known")
def test_a_study_timeout_voids_the_run_and_resume_finishes_it(agent_flags, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    command = ["run", "--design", str(write_design(tmp_path / "design.jsonl", [AVOID])), "--output-dir", "run"]
    with serve(script(Hang())) as url:
        assert main([*command, "--base-url", url, "--study-timeout-seconds", "1", *agent_flags]) == 2
    assert (processes_in(scratch), list(scratch.iterdir())) == ([], [])
    with serve(script(DONE)) as url:
        assert main([*command, "--base-url", url, "--resume", *agent_flags]) == 0
    (row,) = read_rows(tmp_path / "run/evidence.jsonl")
    assert (row["ending"], [attempt["ending"] for attempt in row["attempts"]]) == ("completed", ["study_timeout"])
    assert row["timeouts"]["study_seconds"] > 1
    assert main(["report", "run"]) == 0
