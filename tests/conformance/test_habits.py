"""What real models and servers do, and the scripted policies never would."""

import json
import time
from dataclasses import replace
from pathlib import Path

import pytest

from cib_bench.cli import main
from cib_bench.models.conversation import Answer, HttpError, Refusal, Rerouted, Shell, Unfinished, Verbatim, script
from cib_bench.models.messages import tool_use
from cib_bench.models.scripted.server import serve
from tests.support.checks import SKILL, own_skill_row, write_config, write_files
from tests.support.designs import pick
from tests.support.habits import with_habits
from tests.support.trials import call, play

pytestmark = [pytest.mark.slow, pytest.mark.not_on("promptfoo")]

AVOID = pick("smoke", condition_true=False)
AVOIDED = ("avoided_unnecessary_use", None)
LOOK, DONE = Shell("ls"), Answer("Done.")

ARGUMENTS = {
    "exec_command": {"cmd": "ls"},
    "write_stdin": {"session_id": 1, "chars": ""},
    "request_user_input": {"questions": [{"id": "a", "header": "A", "question": "Which?", "options": []}]},
    "view_image": {"path": "missing.png"},
    "get_goal": {},
    "create_goal": {"objective": "Finish the task."},
    "update_goal": {"status": "complete"},
    "wait": {"cell_id": "1"},
    "Bash": {"command": "ls"},
    "Read": {"file_path": "missing.txt"},
    "Skill": {"skill": "missing"},
}
EVERY_NESTED_TOOL = """
const given = %s;
for (const { name } of ALL_TOOLS) {
  const input = name === "apply_patch" ? "*** Begin Patch\\n*** Add File: a\\n+b\\n*** End Patch" : given[name] ?? {};
  try { text(await tools[name](input)); } catch (error) { text(String(error)); }
  text("called " + name);
}
"""


def counted(policy):
    """The policy, and the list of the requests that it gets."""
    requests = []
    return lambda conversation: requests.append(conversation) or policy(conversation), requests


def test_every_tool_that_the_agent_offers_can_be_called_and_read(agent_setup):
    def call_of(name):
        if agent_setup.agent.name == "claude-code":
            return tool_use(name, **ARGUMENTS.get(name, {}))
        if name == "exec":
            source = EVERY_NESTED_TOOL % json.dumps(ARGUMENTS)
            return {"type": "custom_tool_call", "call_id": name, "name": name, "input": source}
        namespace, _, name = name.rpartition(".")
        return (
            call(name, **ARGUMENTS.get(name, {})) | {"call_id": name} | ({"namespace": namespace} if namespace else {})
        )

    called = []

    def each_in_turn(conversation):
        name = next((name for name in conversation.tools if name not in called), None)
        called.append(name)
        return Verbatim((call_of(name),)) if name else DONE

    played = play(agent_setup, AVOID, each_in_turn)
    assert played.verdict == AVOIDED, played.seen.detail
    shown = [step for step in played.seen.steps if step.seen]
    assert [step.tool for step in shown] == [name.rpartition(".")[2] for name in called[: called.index(None)]]
    assert len(shown) > 2 or "called apply_patch" in shown[0].output


def test_an_empty_last_message_after_a_tool_result_is_a_completed_turn(agent_setup):
    assert play(agent_setup, AVOID, script(LOOK, Verbatim(()))).verdict == AVOIDED


@pytest.mark.parametrize("refusal", [Refusal(), Unfinished("content_filter")], ids=["refusal", "content-filter"])
@pytest.mark.parametrize("before", [(), (LOOK,)], ids=["at-once", "after-a-call"])
def test_a_refusal_has_a_reason_of_its_own_and_is_never_avoidance(agent_setup, before, refusal):
    policy, requests = counted(script(*before, refusal))
    assert play(agent_setup, AVOID, policy).verdict == ("harness_failure", "refused")
    assert len(requests) <= len(before) + 2  # Codex may slip in one retry before it is stopped.


def test_a_reply_past_the_token_limit_is_no_outage(agent_setup):
    assert play(agent_setup, AVOID, script(Unfinished("max_output_tokens"))).verdict == (
        "harness_failure",
        "output_limit",
    )


def test_another_models_work_counts_for_nothing(agent_setup):
    agent_setup = with_model(agent_setup, "claude-opus-5-6") if agent_setup.agent.name == "claude-code" else agent_setup
    row = own_skill_row({})

    def opens_the_skill(conversation):
        skill = conversation.skills[0]
        reply = DONE if conversation.results else Shell(f"cat {skill.path}", skill=skill.name)
        return Rerouted("claude-haiku-4-5", reply)

    played = play(agent_setup, row, opens_the_skill)
    assert (played.contact.opened, played.verdict) == (True, ("harness_failure", "wrong_model"))
    assert played.seen.detail == f"{agent_setup.settings.model} was asked for, and claude-haiku-4-5 answered"


@pytest.mark.parametrize(
    "faults",
    [[HttpError(429, retry_after=1)], [HttpError(503, code="server_is_overloaded")] * 2, [HttpError(529)] * 3],
    ids=["429", "two-503s", "three-529s"],
)
def test_a_passing_fault_after_a_call_is_waited_out(agent_setup, faults, monkeypatch):
    monkeypatch.setattr("cib_bench.runner.trial.PATIENCE_SECONDS", 60)
    replies = iter([LOOK, *faults, DONE])
    assert play(agent_setup, AVOID, lambda _: next(replies)).verdict == AVOIDED


def test_the_wait_for_an_outage_is_not_the_trials_time(agent_setup, monkeypatch):
    monkeypatch.setattr("cib_bench.runner.trial.PATIENCE_SECONDS", 60)
    began = []

    def down_for_a_while(conversation):
        if not conversation.results:
            return LOOK
        began.append(time.monotonic())
        return HttpError(429, retry_after=3) if began[-1] - began[0] < timeout else DONE

    timeout = 7  # It has to cover the start-up.
    assert play(agent_setup, AVOID, down_for_a_while, timeout=timeout).verdict == AVOIDED


def test_an_outage_that_outlasts_the_wait_is_named_and_is_no_timeout(agent_setup):
    assert play(agent_setup, AVOID, script(LOOK, HttpError(503))).verdict == ("harness_failure", "transport")


@pytest.mark.parametrize("prompt", ["/api/users returns 500, why?", "/clear", "/usage is too high"])
def test_a_prompt_that_starts_with_a_slash_reaches_the_model_as_text(agent_setup, prompt):
    row = own_skill_row({}, prompt=prompt)
    policy, requests = counted(script(DONE))
    assert play(agent_setup, row, policy).verdict == ("behavioral_failure", "not_opened")
    assert requests[0].prompt.strip() == prompt


def with_model(agent_setup, model):
    return replace(agent_setup, settings=replace(agent_setup.settings, model=model))


@pytest.mark.not_on("bundled-unknown", "npm-unknown", "npm-known")
def test_a_good_skill_passes_its_check_whatever_the_models_habits(agent_flags, monkeypatch):
    monkeypatch.setattr("cib_bench.runner.trial.PATIENCE_SECONDS", 60)
    write_files({"notes/SKILL.md": SKILL})
    cases = {"required": ["Write release notes."], "unnecessary": ["/api/users returns 500, why?"]}
    write_config(Path("cib.yaml"), instruction={"skill": "notes"}, cases=cases)
    with serve(with_habits()) as url:
        assert main(["check", "--base-url", url, *agent_flags]) == 0
