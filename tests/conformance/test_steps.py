"""How the logs of each agent become steps, replies and causes."""

import pytest
from msgspec import UNSET

from cib_bench.models.conversation import Answer, Edited, SeveralCalls, SeveralCommands, Shell, Verbatim, script
from cib_bench.models.messages import tool_use
from tests.support.designs import pick
from tests.support.trials import call, play

AVOID = pick("smoke", condition_true=False)
LOOK, DONE = Shell("ls"), Answer("Done.")

on_each = pytest.mark.parametrize("subject", ["bundled-unknown", "npm-known", "promptfoo", "claude"], indirect=True)


def call_of(agent_setup, codex_tool, claude_tool, **arguments):
    is_claude = agent_setup.agent.name == "claude-code"
    return Verbatim((tool_use(claude_tool, **arguments) if is_claude else call(codex_tool, **arguments),))


def paused_before_the_last_call(reply, seconds):
    def edit(events):
        ends = [at for at, each in enumerate(events) if each["type"].endswith(("output_item.done", "block_stop"))]
        return [*events[: ends[-2] + 1], seconds, *events[ends[-2] + 1 :]]

    return Edited(reply, edit)


@on_each
def test_a_reply_is_one_however_many_calls_or_commands_it_holds(agent_setup):
    three = paused_before_the_last_call(SeveralCalls((LOOK, LOOK, LOOK)), 1.0)
    escaped = SeveralCommands(tuple(Shell(f"printf '\"é\\t{number}\\n'") for number in range(4)))
    seen = play(agent_setup, AVOID, script(three, escaped, escaped, DONE)).seen
    assert [(step.reply, step.nested, step.seen) for step in seen.steps] == [(n, UNSET, True) for n in (1, 1, 1, 2, 3)]
    assert (seen.ending, seen.events) == ("completed", UNSET)


@pytest.mark.parametrize("subject", ["bundled-known", "npm-known", "promptfoo"], indirect=True)
def test_a_command_that_the_model_never_saw_stands_in_its_reply(agent_setup):
    hidden = Shell("echo dropped", shown=False)
    steps = play(agent_setup, AVOID, script(SeveralCommands((hidden, LOOK)), LOOK, hidden, LOOK, DONE)).seen.steps
    assert [step.reply for step in steps] == [1, 1, 2, 3, 3, 4]
    assert [(step.reply, step.output, step.seen) for step in steps if step.nested] == [
        (reply, "dropped\n", False) for reply in (1, 3)
    ]


@on_each
def test_an_unsupported_call_earns_no_avoidance_until_a_real_one_follows(agent_setup):
    unknown = call_of(agent_setup, "run", "Run", command="ls")
    played = play(agent_setup, AVOID, script(unknown, DONE))
    assert played.verdict == ("harness_failure", "unknown_format")
    assert "has no tool 'run'" in played.seen.detail.lower()
    assert play(agent_setup, AVOID, script(unknown, LOOK, DONE)).verdict == ("avoided_unnecessary_use", None)
