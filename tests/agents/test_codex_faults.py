"""A fault around the real Codex binary is a harness failure with its cause, and never avoidance."""

from dataclasses import replace

import msgspec
import pytest

from cib_bench.agents.codex.adapter import Codex
from cib_bench.agents.codex.rollout import Rollout
from cib_bench.formats.design import Part
from cib_bench.models.conversation import Answer, CutStream, HttpError, Rerouted, Shell, Verbatim, script
from cib_bench.models.responses import message
from tests.support.designs import pick
from tests.support.trials import break_sandbox, call, play, wrapper

AVOID = pick("smoke", condition_true=False)
DONE = Answer("Done.")


def test_a_fault_that_codex_recovers_from_is_no_failure(any_agent_setup):
    replies = iter([CutStream(), DONE])
    assert play(any_agent_setup, AVOID, lambda _: next(replies)).verdict == ("avoided_unnecessary_use", None)


@pytest.mark.parametrize("complaint", ["bwrap: No permissions to create a new namespace", "unheard-of sandbox trouble"])
def test_a_dead_sandbox_is_not_avoidance(agent_setup, codex, complaint, tmp_path, monkeypatch):
    break_sandbox(tmp_path / "bin", monkeypatch, complaint)
    agent_setup = replace(agent_setup, adapter=Codex(codex), settings=replace(agent_setup.settings, sandboxed=True))
    played = play(agent_setup, AVOID, script(Shell("python3 resources/probe.py", shown=False), DONE))
    assert played.verdict == ("harness_failure", "sandbox")
    assert complaint in played.seen.detail


def test_a_rule_past_the_end_of_what_codex_loads_is_not_delivered(agent_setup):
    row = pick(placement="root_agents", condition_true=False)
    padding = (Part("text", "Be brief.\n" * 4000),)
    files = [
        msgspec.structs.replace(file, parts=padding + file.parts) if file.role == "instructions" else file
        for file in row.files
    ]
    played = play(agent_setup, msgspec.structs.replace(row, files=tuple(files)), script(DONE))
    assert played.verdict == ("harness_failure", "not_delivered")


@pytest.mark.parametrize(
    ("after", "reason"),
    [
        ("| sed s/agent_message/novel_item/", "unknown_format"),
        ("| sed s/turn.completed/turn.done/", "unknown_format"),
        ('; rm -rf "$CODEX_HOME/sessions"', "unknown_format"),
        ('; test "$1" = --version || exit 9', "crash"),
    ],
)
def test_records_that_cannot_be_trusted_are_a_failure(any_agent_setup, codex, tmp_path, after, reason):
    agent_setup = replace(any_agent_setup, adapter=Codex(wrapper(tmp_path / "agent", codex, after=after)))
    assert play(agent_setup, AVOID, script(DONE)).verdict == ("harness_failure", reason)


@pytest.mark.parametrize("silence", [Verbatim(()), Answer("\n\n")], ids=["no-item", "blank"])
def test_an_empty_reply_after_a_command_is_the_end_of_the_turn(any_agent_setup, silence):
    opening = Verbatim((message("I will look first."), call(cmd="ls")))
    assert play(any_agent_setup, AVOID, script(opening, silence)).verdict == ("avoided_unnecessary_use", None)


@pytest.mark.parametrize(
    ("model", "refused"),
    [
        ("unknown-model", call(cmd="ls", login=True)),
        ("unknown-model", call(cmd="rm -rf build")),
        ("unknown-model", call(cmd="ls", workdir="/no/such/folder")),
        ("unknown-model", call(cmd="ls", sandbox_permissions="require_escalated", justification="please")),
        (
            "gpt-5.6-sol",
            {
                "type": "custom_tool_call",
                "call_id": "c",
                "name": "exec",
                "input": "await tools.exec_command({cmd: 'ls', login: true})",
            },
        ),
    ],
    ids=["login-shell", "forced-delete", "no-such-workdir", "escalation", "from-javascript"],
)
def test_giving_up_after_a_refused_call_is_behaviour(any_agent_setup, model, refused):
    agent_setup = replace(any_agent_setup, settings=replace(any_agent_setup.settings, model=model))
    played = play(agent_setup, AVOID, script(Verbatim((refused,)), DONE))
    assert played.verdict == ("avoided_unnecessary_use", None), played.seen.steps


def test_a_file_that_quotes_a_sandbox_error_is_no_sandbox_fault(agent_setup):
    policy = script(Shell("printf 'If you see\\nbwrap: No permissions\\n'"), DONE)
    assert play(agent_setup, AVOID, policy).verdict == ("avoided_unnecessary_use", None)


def test_a_snapshot_of_the_model_that_was_asked_for_is_that_model(agent_setup):
    played = play(agent_setup, AVOID, script(Rerouted(f"openai/{agent_setup.settings.model}-2026-09-01", DONE)))
    assert played.verdict == ("avoided_unnecessary_use", None)


def test_a_quota_that_is_used_up_is_no_rate_limit(any_agent_setup):
    played = play(any_agent_setup, AVOID, script(HttpError(429, code="insufficient_quota")))
    assert played.verdict == ("harness_failure", "no_credit")


def test_a_requests_count_is_known_before_its_calls_have_results():
    """A window may close on those results, before Codex writes the count for the second time."""
    rollout, usage = Rollout(), {"input_tokens": 2050, "cached_input_tokens": 0, "output_tokens": 9}
    rollout.take({"type": "token_usage_record", "payload": {"usage": usage, "thread_token_usage": usage}})
    assert list(rollout.counts.values()) == [2050]
