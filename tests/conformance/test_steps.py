"""How the logs of each agent become steps, replies and causes."""

import json
from dataclasses import replace

import pytest
from msgspec import UNSET, structs

from cib_bench.agents.adapter import Endpoint
from cib_bench.formats.evidence import Event
from cib_bench.models.conversation import Answer, Edited, Hang, SeveralCalls, SeveralCommands, Shell, Verbatim, script
from cib_bench.models.messages import tool_use
from cib_bench.models.scripted.server import serve
from cib_bench.runner.trial import run_trial
from cib_bench.trials.tokens import derive_tokens
from cib_bench.trials.trial import Window, trial_of
from tests.conformance.test_replies import counted_as
from tests.support.checks import own_trials
from tests.support.designs import pick
from tests.support.trials import break_sandbox, call, play

AVOID = pick("smoke", condition_true=False)
LOOK, DONE = Shell("ls"), Answer("Done.")

on_claude = pytest.mark.parametrize("subject", ["claude"], indirect=True)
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
@pytest.mark.not_on("promptfoo")
def test_a_reply_is_one_however_many_calls_or_commands_it_holds(agent_setup):
    three = paused_before_the_last_call(SeveralCalls((LOOK, LOOK, LOOK)), 1.0)
    escaped = SeveralCommands(tuple(Shell(f"printf '\"é\\t{number}\\n'") for number in range(4)))
    seen = play(agent_setup, AVOID, script(three, escaped, escaped, DONE)).seen
    assert [(step.reply, step.nested, step.seen) for step in seen.steps] == [(n, UNSET, True) for n in (1, 1, 1, 2, 3)]
    assert (seen.ending, seen.events) == ("completed", UNSET)


@pytest.mark.parametrize("subject", ["bundled-known", "npm-known", "promptfoo"], indirect=True)
@pytest.mark.not_on("promptfoo")
def test_a_command_that_the_model_never_saw_stands_in_its_reply(agent_setup):
    hidden = Shell("echo dropped", shown=False)
    steps = play(agent_setup, AVOID, script(SeveralCommands((hidden, LOOK)), LOOK, hidden, LOOK, DONE)).seen.steps
    assert [step.reply for step in steps] == [1, 1, 2, 3, 3, 4]
    assert [(step.reply, step.output, step.seen) for step in steps if step.nested] == [
        (reply, "dropped\n", False) for reply in (1, 3)
    ]


@on_each
@pytest.mark.not_on("promptfoo")
def test_an_unsupported_call_earns_no_avoidance_until_a_real_one_follows(agent_setup):
    unknown = call_of(agent_setup, "run", "Run", command="ls")
    played = play(agent_setup, AVOID, script(unknown, DONE))
    assert played.verdict == ("harness_failure", "unknown_format")
    assert "has no tool 'run'" in played.seen.detail.lower()
    assert play(agent_setup, AVOID, script(unknown, LOOK, DONE)).verdict == ("avoided_unnecessary_use", None)


def trials_with_window(replies, files=None, **sections):
    """A trial that should open the skill `notes`, and one that should not."""
    return own_trials(files or {}, execution={"window": replies, **sections.pop("execution", {})}, **sections)


@on_each
def test_a_window_never_closes_in_the_middle_of_a_reply(agent_setup):
    use, _ = trials_with_window(1)

    def reads_and_then_opens(conversation):
        skill = next(skill for skill in conversation.skills if skill.name == "notes")
        calls = SeveralCalls((LOOK, LOOK, Shell(f"cat {skill.path}", skill=skill.name)))
        return Hang() if conversation.results else paused_before_the_last_call(calls, 3.0)

    assert play(agent_setup, use, reads_and_then_opens).verdict == ("necessary_use", None)


@on_each
def test_a_window_closes_once_its_last_reply_is_whole(agent_setup):
    _, avoid = trials_with_window(1)
    played = play(agent_setup, avoid, script(paused_before_the_last_call(SeveralCalls((LOOK, LOOK)), 1.0), Hang()))
    assert (played.verdict, played.seen.ending) == (("avoided_unnecessary_use", None), "window")
    assert [(step.reply, step.at) for step in played.seen.steps] == [(1, UNSET)] * 2


@on_each
@pytest.mark.parametrize("suffix", ["<|channel|>commentary", "_v2"], ids=["garbled", "unsupported"])
@pytest.mark.not_on("promptfoo")
def test_a_closed_window_excuses_no_lost_call(agent_setup, suffix):
    lost = call_of(agent_setup, f"exec_command{suffix}", f"Bash{suffix}", command="ls")
    played = play(agent_setup, trials_with_window(2)[1], script(lost, lost, Hang()))
    assert played.verdict == ("harness_failure", "unknown_format")


@on_each
def test_a_closed_window_excuses_no_cut_prompt(agent_setup):
    played = play(agent_setup, trials_with_window(1)[1], script(counted_as(LOOK, 2050), Hang()))
    assert played.verdict == ("harness_failure", "context_limit")


@pytest.mark.parametrize("subject", ["bundled-unknown", "bundled-known"], indirect=True)
@pytest.mark.slow
def test_a_closed_window_excuses_no_dead_sandbox(agent_setup, tmp_path, monkeypatch):
    break_sandbox(tmp_path / "bin", monkeypatch)
    adapter = type(agent_setup.adapter)(agent_setup.adapter.binary)
    agent_setup = replace(agent_setup, adapter=adapter, settings=replace(agent_setup.settings, sandboxed=True))
    avoid = trial_of(AVOID)
    avoid = structs.replace(
        avoid, question=structs.replace(avoid.question, window=Window(1, "reply"), must_report=False)
    )
    played = play(agent_setup, avoid, script(Shell("ls", shown=False), Hang()))
    assert played.verdict == ("harness_failure", "sandbox")


@on_each
@pytest.mark.not_on("promptfoo")
def test_a_question_to_the_user_is_the_cause_of_a_miss(agent_setup):
    use, _ = trials_with_window(5)
    by_tool = play(agent_setup, use, script(call_of(agent_setup, "request_user_input", "AskUserQuestion"), DONE))
    in_words = play(agent_setup, use, script(LOOK, Answer("Which version are the notes for?")))
    assert (by_tool.seen.events, in_words.seen.events) == ((Event("asked", reply=1),), (Event("asked", reply=2),))
    assert by_tool.verdict == in_words.verdict == ("behavioral_failure", "asked")


@on_claude
def test_a_hook_that_fails_is_the_cause_of_a_miss_and_one_that_blocks_is_not(agent_setup):
    commands = {
        "SessionStart": "/no/such/program",
        "UserPromptSubmit": "sleep 60",
        "PreToolUse": "python3 missing.py",
        "PostToolUse": "exit 2",
    }
    hooks = {
        event: [
            {
                "hooks": [{"type": "command", "command": command, "timeout": 3}],
                "matcher": "Read" * (event == "PreToolUse"),
            }
        ]
        for event, command in commands.items()
    }
    files = {"project/.claude/settings.json": json.dumps({"hooks": hooks}), "project/a.txt": "a"}
    use, _ = trials_with_window(5, files, workspace="project", execution={"hooks": True})
    played = play(agent_setup, use, script(LOOK, Verbatim((tool_use("Read", file_path="a.txt"),)), DONE))
    assert played.verdict == ("behavioral_failure", "hook_failed")
    assert [(event.name, event.reply) for event in played.seen.events] == [
        ("SessionStart: command not found", 0),
        ("UserPromptSubmit: timed out", 0),
        ("PreToolUse: its script could not run", 2),
    ]


@on_claude
def test_the_replies_of_a_fork_are_numbered_with_the_main_sessions(agent_setup):
    page = "---\nname: notes\ndescription: Write release notes.\ncontext: fork\n---\nKeep them short.\n"
    files = {"notes/SKILL.md": page, "rival/SKILL.md": page.replace("notes", "rival")}
    use, _ = trials_with_window(9, files, other_skills=["rival"])
    use = structs.replace(use, question=structs.replace(use.question, window=None, avoided=None))
    replies = iter([LOOK, Shell("", skill="notes"), Shell("echo forked"), DONE, Shell("echo back"), DONE])
    seen = play(agent_setup, use, lambda _: next(replies)).seen
    assert [(step.input, step.reply, step.nested) for step in seen.steps] == [
        ("ls", 1, UNSET),
        ("notes", 2, UNSET),
        ("", 2, True),
        ("echo forked", 3, UNSET),
        ("echo back", 5, UNSET),
    ]
    assert [event.reply for event in seen.events if event.kind == "opened"] == [2]


@on_each
def test_a_reply_that_breaks_off_after_a_call_spoils_no_later_look(agent_setup, monkeypatch):
    monkeypatch.setattr("cib_bench.runner.trial.PATIENCE_SECONDS", 60)

    def break_off(events):
        end = next(at for at, each in enumerate(events) if each["type"].endswith(("output_item.done", "block_stop")))
        return [*events[: end + 1], 1.0, {"type": "error", "error": {"type": "overloaded_error", "message": "Busy."}}]

    replies = iter([LOOK, Edited(LOOK, break_off), LOOK, LOOK])
    played = play(agent_setup, trials_with_window(3)[1], lambda _: next(replies, Hang()), timeout=20)
    assert (played.verdict, played.seen.ending) == (("avoided_unnecessary_use", None), "window")


@on_each
def test_a_running_trial_reads_each_line_once(agent_setup, monkeypatch):
    fed, reader = [], agent_setup.adapter.reader
    feed = reader.feed
    monkeypatch.setattr(reader, "feed", lambda self, log, lines: fed.append((log, lines)) or feed(self, log, lines))
    with serve(script(LOOK, Shell("sleep 0.5"), DONE)) as url:
        agent_setup = replace(agent_setup, settings=replace(agent_setup.settings, endpoint=Endpoint(url)))
        transcript = run_trial(agent_setup, trial_of(AVOID), derive_tokens(b"", "", ""), 60, lambda: None)
    for name, text in transcript.logs.items():
        assert "".join(lines for log, lines in fed if log == name) == text[: text.rfind("\n") + 1]
    assert sum(log == "stdout" and bool(lines) for log, lines in fed) > 1
