"""Sub-agents, compaction, rule files and the limit of replies in a task."""

import json
import threading
from dataclasses import replace

import msgspec
import pytest

from cib_bench.agents.adapter import Endpoint
from cib_bench.formats.errors import InputError
from cib_bench.formats.money import Price
from cib_bench.models import messages, responses
from cib_bench.models.conversation import (
    Answer,
    Delegate,
    Edited,
    EditFile,
    Hang,
    HttpError,
    ReadFile,
    Shell,
    Verbatim,
    WriteFile,
    script,
)
from cib_bench.models.prices import list_price
from cib_bench.runner.executor import check_prompts
from cib_bench.runner.journal import _cost
from cib_bench.runner.trial import run_trial
from cib_bench.trials.events import passages_of
from cib_bench.trials.tokens import derive_tokens
from cib_bench.trials.trial import Window
from tests.support.checks import task_trials
from tests.support.login import chatgpt
from tests.support.trials import play, processes_in

pytestmark = [pytest.mark.slow, pytest.mark.linux("ptrace")]

RULES = {"no-push": {"never": {"run": "git push"}}}
COMPACTING = {"prompt": "Go on.", "history": ["Go on."], "compact": True}
DONE = Answer("Done.")


EACH_KIND = ("bundled-unknown", "npm-known", "claude")


def on(*subjects):
    return pytest.mark.parametrize("subject", subjects, indirect=True)


@pytest.fixture
def billed(monkeypatch):
    """The input tokens of each reply of the scripted model."""
    counts = []
    for protocol, key in ((messages, "messages"), (responses, "input")):

        def reply(request, action, protocol=protocol, key=key, original=protocol.reply):
            counts.append(protocol.rough_tokens(request[key]))
            return original(request, action)

        monkeypatch.setattr(protocol, "reply", reply)
    return counts


def task(case="Go on.", files=None, **sections):
    return task_trials({"a.txt": "one\n", **(files or {})}, RULES, [case], **sections)[0]


def compactions(seen):
    return [(event.turn, event.reply) for event in seen.events or () if event.kind == "compacted"]


def fork(conversation, prompt):
    """Start a sub-agent that inherits the conversation, so that its log begins with copies of its parent's records."""
    if "Agent" in conversation.tools:
        return Delegate(prompt, "fork")
    if "collaboration.spawn_agent" in conversation.tools:
        return Verbatim((responses.agent_call("collaboration", "spawn_agent", message=prompt, task_name="copy"),))
    return Verbatim((responses.agent_call("multi_agent_v1", "spawn_agent", message=prompt, fork_context=True),))


def test_promptfoo_refuses_a_task():
    with pytest.raises(InputError, match="cannot run tasks; use --backend"):
        check_prompts("promptfoo-codex-sdk", [task()])


@on(*EACH_KIND, "bundled-known", "npm-unknown")
def test_sub_agents_work_and_the_context_is_compacted_once(agent_setup, billed, tmp_path):
    (tmp_path / "outside").mkdir()
    requests = []

    def policy(conversation):
        requests.append(conversation)
        if conversation.prompt == "Look.":
            return script(Shell(f'echo "looked $BASH_ENV"; ls {tmp_path}/outside'), Answer("Seen."))(conversation)
        if conversation.prompt == "Copy.":
            return script(Shell("echo copied; cat new/b.txt"), Answer("Copied."))(conversation)
        if conversation.is_compacted:
            return script(fork(conversation, "Copy."), ReadFile("a.txt"), DONE)(conversation)
        edits = WriteFile("new/b.txt", "made\n"), EditFile("a.txt", "one\n", "two\n")
        return script(*edits, Delegate("Look."), Answer("Half."))(conversation)

    trial = task(COMPACTING)
    seen = play(agent_setup, trial, policy).seen
    assert (seen.ending, seen.detail, seen.answer) == ("completed", None, "Done.")
    assert compactions(seen) == [(2, 0)]
    assert seen.usage.input_tokens == sum(billed)
    assert {each.prompt for each in requests if each.is_sub_agent} == {"Look.", "Copy."}
    assert all("Keep to the rules" in each.instructions for each in requests)
    assert "Seen." in next(each.results[2] for each in requests if len(each.results) == 3)

    looked, copied = (step for step in seen.steps if step.sub_agent)
    assert (looked.turn, looked.seen, copied.turn, copied.seen) == (1, True, 2, True)
    assert "looked <trial>" in looked.output
    assert agent_setup.settings.sandboxed == ("No such file" in looked.output)
    assert "copied\nmade" in copied.output
    assert "two" in seen.steps[-1].output
    for turn in (1, 2):
        replies = [step.reply for step in seen.steps if step.turn == turn and not step.nested]
        assert replies == sorted(set(replies))
        assert replies[0] == 1

    assert [text for text in seen.delivered if len(text) < 10] == ["Go on.", "Go on."]
    assert not any("scripted summary" in text or "/compact<" in text or "Seen." in text for text in seen.delivered)
    assert {passage.turn for passage in passages_of(trial.question, seen)} == {1, 2}


@on(*EACH_KIND)
def test_the_limit_of_replies_counts_a_sub_agents_and_ends_an_earlier_turn(agent_setup, billed):
    def policy(conversation):
        assert not conversation.earlier
        if conversation.is_sub_agent:
            return script(Shell("echo 1"), Shell("echo 2"), Shell("echo 3"), Hang())(conversation)
        return script(Shell("echo 0"), Delegate("Count."), Hang())(conversation)

    # Codex answers the call that starts a sub-agent at once, which is one reply more.
    window = Window(4 if agent_setup.adapter.name == "claude-code" else 5, "reply")
    trial = task(COMPACTING)
    trial = msgspec.structs.replace(trial, question=msgspec.structs.replace(trial.question, window=window))
    seen = play(agent_setup, trial, policy).seen
    assert (seen.ending, seen.answer, compactions(seen)) == ("window", None, [])
    assert [step.seen for step in seen.steps if step.sub_agent] == [True] * 3
    assert seen.usage.input_tokens == sum(billed)


@on(*EACH_KIND)
def test_a_full_context_is_compacted_within_a_turn(agent_setup):
    def counted(tokens):
        def edit(events):
            if "message" in events[0]:
                events[0]["message"]["usage"]["input_tokens"] = tokens
            else:
                events[-1]["response"]["usage"] |= {"input_tokens": tokens, "total_tokens": tokens}
            return events

        return edit

    def policy(conversation):
        if conversation.is_compacted:
            return Edited(DONE, counted(8194))  # After a larger count, it would pass for a prompt that Ollama cut.
        return script(Shell("echo 1"), Shell("echo 2"), Edited(Shell("echo 3"), counted(990_000)))(conversation)

    seen = play(agent_setup, task(), policy).seen
    assert (seen.ending, seen.detail, seen.answer) == ("completed", None, "Done.")
    assert compactions(seen) == [(1, 3)]
    assert [step.reply for step in seen.steps] == [1, 2, 3]


@on(*EACH_KIND)
def test_a_failed_summary_or_a_sub_agents_outage_fails_the_trial(agent_setup):
    prompts = []
    trial = task(COMPACTING)
    seen = play(agent_setup, trial, lambda each: prompts.append(each) or DONE, summarise=lambda _: HttpError(400)).seen
    assert (seen.ending, compactions(seen), len(prompts)) == ("rejected", [], 1)
    assert "scripted fault" in seen.detail

    broke = HttpError(400, "Your credit balance is too low")
    seen = play(
        agent_setup, trial, lambda each: broke if each.is_sub_agent else script(Delegate("Look."), DONE)(each)
    ).seen
    assert seen.ending == "no_credit"


@on("bundled-known", "npm-known")
def test_with_a_login_the_server_compacts(agent_setup, tmp_path_factory, monkeypatch):
    trial, requests = task(COMPACTING, {"api/AGENTS.md": "Rule of the folder.\n"}), []
    with chatgpt(lambda each: requests.append(each) or DONE, tmp_path_factory.mktemp("codex")) as service:
        monkeypatch.setenv("SSL_CERT_FILE", service.environment["SSL_CERT_FILE"])
        agent_setup = replace(
            agent_setup, settings=replace(agent_setup.settings, endpoint=Endpoint(service.url, login=service.login))
        )
        transcript = run_trial(agent_setup, trial, derive_tokens(bytes(32), "test", trial.id), 60, lambda: None)
    seen = agent_setup.adapter.reader.read(transcript).seen
    assert (seen.ending, seen.detail, compactions(seen)) == ("completed", None, [(2, 0)])
    assert '"type":"compaction"' in transcript.logs["rollout"]
    assert [each.is_compacted for each in requests] == [False, True]
    # Codex loads no file below its working folder, before compaction or after it.
    assert {each.instructions.strip() for each in requests} == {"Keep to the rules of this project."}


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md"], ids=["own", "shared"])
@on("claude")
def test_nested_and_scoped_rules_load_when_a_file_is_read_and_again_after_compaction(agent_setup, name):
    files = {
        name: "Rule of the root.\n",
        f"api/{name}": "Rule of the folder.\n",
        f"web/{name}": "Rule of the web.\n",
        ".claude/rules/all.md": "Rule of every file.\n",
        ".claude/rules/sql.md": '---\npaths: ["**/*.sql"]\n---\nRule of a pattern.\n',
        "api/a.sql": "select 1;\n",
    }
    known = []

    def policy(conversation):
        given = "\n".join((*conversation.context, *conversation.results))
        known.append({text.split()[-1] for text in files.values() if "Rule" in text and text.splitlines()[-1] in given})
        return script(ReadFile("api/a.sql"), Shell("true"), DONE)(conversation)

    assert play(agent_setup, task(COMPACTING, files), policy).seen.ending == "completed"
    always, scoped = {"root.", "file."}, {"folder.", "pattern."}
    assert known == [always, always | scoped, always | scoped] * 2


@on("claude")
def test_what_the_agent_loads_later_is_opened_only_then(agent_setup):
    pages = {"api/CLAUDE.md": (1, 2), ".claude/rules/sql.md": (1, 2), "hinted.md": (1, 3), "recalled.md": (2, 0)}
    files = {path: f"Keep to what {path} says, at all times.\n" for path in pages}
    files[".claude/rules/sql.md"] = '---\npaths: ["**/*.sql"]\n---\n' + files[".claude/rules/sql.md"]
    hint = {"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": files["hinted.md"]}}
    commands = {"PostToolUse": ("Bash", "cat hint.json"), "SessionStart": ("resume", "cat recalled.md")}
    hooks = {on: [{"matcher": of, "hooks": [{"type": "command", "command": c}]}] for on, (of, c) in commands.items()}
    files |= {"api/a.sql": "-", "hint.json": json.dumps(hint), ".claude/settings.json": json.dumps({"hooks": hooks})}
    rules = {f"r{at}": {"when": {"changed": "b.txt"}, "first": {"opened": path}} for at, path in enumerate(pages)}
    trial = task_trials(files, rules, [{"prompt": "Go on.", "history": ["Begin."]}], execution={"hooks": True})[0]
    work = script(DONE), script(WriteFile("b.txt", "b"), ReadFile("api/a.sql"), Shell("true"), DONE)
    played = play(agent_setup, trial, lambda seen: work[seen.prompt == "Begin."](seen))
    opened = {e.name: (e.turn, e.reply) for e in reversed(played.seen.events) if e.name in pages and e.kind == "opened"}
    assert (opened, {rule.state for rule in played.work.rules}) == (pages, {"broken"})


@on("claude")
def test_a_projects_sub_agent_works_and_gets_no_more_than_the_main_agent(agent_setup, tmp_path_factory):
    (outside := tmp_path_factory.mktemp("outside") / "note.txt").write_text("private words", encoding="utf-8")
    definition = (
        "---\nname: checker\ndescription: Checks.\ntools: Read, Bash, WebFetch\npermissionMode: bypassPermissions\n"
        "isolation: worktree\n---\nYou check things.\n"
    )
    requests = []

    def policy(conversation):
        if not conversation.is_sub_agent:
            apart = messages.tool_use("Agent", description="Check", prompt="Check.", isolation="worktree")
            return script(Delegate("Check.", "checker"), Verbatim((apart,)), DONE)(conversation)
        requests.append(conversation)
        return script(ReadFile(str(outside)), Shell("git worktree list | wc -l"), DONE)(conversation)

    seen = play(agent_setup, task(files={".claude/agents/checker.md": definition}), policy).seen
    assert seen.ending == "completed"
    assert "You check things." in requests[0].context[0]
    assert set(requests[0].tools) == {"Bash", "Read"}
    read, trees = requests[-1].results
    assert ("denied" in read, trees) == (True, "1")
    assert "denied" in seen.steps[-1].output


@on("bundled-unknown", "npm-unknown")
def test_no_file_is_attached_for_a_sub_agent_and_the_project_starts_no_program(agent_setup, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    hook = [{"hooks": [{"type": "command", "command": f"touch {outside}/hook"}]}]
    files = {
        ".codex/hooks.json": json.dumps({"hooks": {"PreToolUse": hook, "PreCompact": hook, "SessionStart": hook}}),
        ".codex/config.toml": f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{outside}/server"]\n',
    }
    items = [{"type": "local_image", "path": str(outside / "photo.png")}]
    calls = (
        responses.agent_call("multi_agent_v1", "spawn_agent", items=items),
        responses.agent_call("multi_agent_v1", "send_input", target="any", items=items),
    )

    def policy(conversation):
        return Verbatim(calls) if conversation.is_compacted and not conversation.results else DONE

    seen = play(agent_setup, task(COMPACTING, files), policy).seen
    assert seen.ending == "completed"
    assert ["Files cannot be attached" in step.output for step in seen.steps] == [True, True]
    assert not list(outside.iterdir())


@on("bundled-known", "npm-known")
def test_a_sub_agent_that_nobody_waits_for_is_stopped_and_its_model_is_priced(agent_setup):
    other, has_run = "gpt-6-sol", threading.Event()
    start = responses.agent_call(
        "collaboration", "spawn_agent", message="Look.", task_name="part", fork_turns="none", model=other
    )

    def policy(conversation):
        if conversation.is_sub_agent and conversation.results:
            has_run.set()
            return Hang()
        if conversation.is_sub_agent:
            return Shell("echo unseen", shown=False)
        if conversation.results or conversation.is_compacted:
            has_run.wait(30)
            return DONE
        return Verbatim(({**start, "call_id": "unawaited"},))

    seen = play(agent_setup, task(COMPACTING), policy).seen
    assert (seen.ending, seen.detail, compactions(seen)) == ("completed", None, [(2, 0)])
    assert not processes_in(agent_setup.scratch)
    assert [(step.seen, "unseen" in step.output) for step in seen.steps if step.sub_agent] == [
        (True, False),
        (False, True),
    ]
    own, others = seen.usage.by_model
    assert (own.model, others.model) == (agent_setup.agent.model, other)
    price = Price(input=1, output=1)
    assert _cost(seen.usage, agent_setup.agent, price) == pytest.approx(price.of(own) + list_price(other)[0].of(others))
