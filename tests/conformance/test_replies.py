"""Replies that an agent takes for the end of the turn and are not, and slow ones that look like none."""

from dataclasses import replace

import pytest

from cib_bench.models.conversation import Answer, Edited, HttpError, Rerouted, Shell, Verbatim, script
from cib_bench.models.responses import message
from cib_bench.trials.score import score
from tests.support.checks import own_skill_row
from tests.support.designs import pick
from tests.support.trials import call, play

AVOID = pick("smoke", condition_true=False)
LOOK, DONE = Shell("ls"), Answer("Done.")
REASONING = {"type": "reasoning", "id": "rs_1", "summary": []}
UNREADABLE_REASONING = {**REASONING, "summary": "not a list"}
REASONED = {"output_tokens_details": {"reasoning_tokens": 9}}
MALFORMED_CALL = call() | {"arguments": {"cmd": "ls"}}
PLAN = message("I will open the skill.")

CODEX = ["bundled-unknown", "npm-known", "promptfoo"]
on_codex = pytest.mark.parametrize("subject", CODEX, indirect=True)
on_claude = pytest.mark.parametrize("subject", ["claude"], indirect=True)
on_each = pytest.mark.parametrize("subject", [*CODEX, "claude"], indirect=True)


def thinking(reply, seconds):
    """The reply, after reasoning that streams for so long."""

    def edit(events):
        if events[0]["type"] != "message_start":
            done = {"type": "response.output_item.done", "item": REASONING}
            return [{**done, "type": "response.output_item.added"}, seconds, done, *events]
        start = {"type": "content_block_start", "content_block": {"type": "thinking", "thinking": "", "signature": ""}}
        delta = {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "Let me think. " * 30}}
        block = [start, *[delta, 0.25] * int(4 * seconds), {"type": "content_block_stop"}]
        first = [{**each, "index": 0} if isinstance(each, dict) else each for each in block]
        return [events[0], *first, *({**each, "index": 1} if "index" in each else each for each in events[1:])]

    return Edited(reply, edit)


def counted_as(reply, tokens, **more):
    def edit(events):
        (events[0].get("message") or events[-1]["response"])["usage"] |= {"input_tokens": tokens, **more}
        return events

    return Edited(reply, edit)


def stopped_for(reason, reply):
    return Edited(reply, lambda events: [*events[:-2], events[-2] | {"delta": {"stop_reason": reason}}, events[-1]])


def ending(agent_setup, *replies):
    seen = play(agent_setup, AVOID, script(*replies)).seen
    return f"{seen.ending}: {seen.detail}"


def is_a_miss_for_good(row, played):
    found = score(row.question, played.tokens, played.seen)
    return found.counts_as_miss and not played.seen.blameless


@on_each
def test_a_call_that_comes_as_text_is_no_avoidance(agent_setup):
    leak = Answer("I will look.\n<function=exec_command>\n<parameter=cmd>ls</parameter>\n</function>")
    assert ending(agent_setup, leak).startswith("unknown_format: the model could not use a tool")


@on_each
def test_a_prompt_that_the_server_cut_is_no_avoidance(agent_setup):
    assert ending(agent_setup, counted_as(DONE, 2050)).startswith("context_limit: the server cut the prompt")


@on_each
def test_a_timeout_in_the_first_reasoning_is_a_miss_even_after_a_failed_request(agent_setup):
    faults = iter([HttpError(429, retry_after=1)])
    timeout = 12 if agent_setup.settings.model == "gpt-5.6-sol" else 5  # It has to cover Node's start-up.
    row = own_skill_row({})
    played = play(agent_setup, row, lambda _: next(faults, thinking(DONE, 30)), timeout=timeout)
    assert (played.verdict, played.seen.began) == (("harness_failure", "trial_timeout"), True)
    assert is_a_miss_for_good(row, played)


@on_codex
@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        ([Verbatim((call("exec_command<|channel|>commentary", cmd="ls"),)), DONE], "unknown_format: the model could"),
        ([Verbatim((REASONING, PLAN, MALFORMED_CALL))], "unknown_format: the model's last reply did not finish"),
        (
            [counted_as(Verbatim((UNREADABLE_REASONING, PLAN)), 5000, **REASONED)],
            "completed",
        ),
        ([LOOK, Verbatim((REASONING,))], "output_limit: the model's last reply did not finish"),
        ([LOOK, Verbatim((REASONING, message("")))], "completed"),
    ],
    ids=["garbled-name", "dropped-call", "dropped-reasoning", "only-reasoning", "empty-message"],
)
def test_codex_finishes_only_on_a_whole_reply(agent_setup, replies, expected):
    assert ending(agent_setup, *replies).startswith(expected)


@on_claude
@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        ([stopped_for(None, DONE)], "unknown_format: the model's last reply did not finish"),
        ([LOOK, stopped_for("pause_turn", Verbatim(()))], "unknown_format: the model's last reply did not finish"),
        ([LOOK, HttpError(500, "Context size has been exceeded.")], "context_limit: HTTP 500 Context size"),
        ([counted_as(DONE, 2050, cache_read_input_tokens=4000)], "completed"),
        ([counted_as(LOOK, 8192), counted_as(DONE, 8192)], "context_limit: the server cut the prompt"),
    ],
    ids=["no-reason", "pause", "llama.cpp", "cached-apart", "cut-later"],
)
def test_claude_code_finishes_only_on_a_whole_reply(agent_setup, replies, expected):
    assert ending(agent_setup, *replies).startswith(expected)


@on_claude
def test_a_reply_that_thinks_after_an_outage_is_left_to_finish(agent_setup):
    faults = iter([HttpError(529)])
    assert play(agent_setup, AVOID, lambda _: next(faults, thinking(DONE, 3))).seen.ending == "completed"


@on_claude
def test_a_claude_under_its_snapshots_name_is_the_one_asked_for(agent_setup):
    agent_setup = replace(agent_setup, settings=replace(agent_setup.settings, model="anthropic/claude-sonnet-4.5"))
    assert ending(agent_setup, Rerouted("anthropic/claude-4.5-sonnet-20250929", DONE)).startswith("completed")


@on_each
def test_any_fault_of_the_models_after_it_began_is_a_miss(agent_setup):
    row = own_skill_row({})
    played = play(agent_setup, row, script(LOOK, HttpError(400, "a limit in words that nobody knows")))
    assert played.verdict == ("harness_failure", "rejected")
    assert is_a_miss_for_good(row, played)
