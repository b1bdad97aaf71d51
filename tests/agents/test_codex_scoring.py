"""Scoring where it rests on Codex's own tools and records. tests/conformance has what holds for every agent."""

from dataclasses import replace

import msgspec

from cib_bench.models.conversation import Answer, Shell, Verbatim, script
from cib_bench.models.responses import message
from tests.support.designs import pick
from tests.support.trials import call, play, run_and_report

USED = ("necessary_use", None)
AVOIDED = ("avoided_unnecessary_use", None)
MISUSED = ("behavioral_failure", "unnecessary_use")


def test_a_search_hit_in_a_document_is_not_reading_it(any_agent_setup):
    row = pick(placement="skill_reference", condition_true=True)
    played = play(any_agent_setup, row, run_and_report("grep -r CANARY: .agents"))
    assert played.tokens.nonce in played.seen.answer
    assert played.verdict == ("behavioral_failure", "read_only")


def test_a_skill_named_in_the_prompt_is_opened_with_no_command(any_agent_setup):
    row = pick(placement="skill_body", condition_true=True)
    name = row.files[0].path.partition("/")[0]
    played = play(
        any_agent_setup, msgspec.structs.replace(row, prompt=f"${name} {row.prompt}"), script(Answer("Done."))
    )
    assert played.contact.opened
    assert not played.seen.steps


def test_a_skill_whose_text_the_model_never_saw_is_not_opened(any_agent_setup):
    agent_setup = replace(any_agent_setup, settings=replace(any_agent_setup.settings, model="gpt-5.6-sol"))
    unseen = Shell("cat .agents/skills/*/SKILL.md", shown=False)
    played = play(agent_setup, pick(placement="skill_body", condition_true=True), script(unseen, Answer("Done.")))
    assert any(played.tokens.body in step.output for step in played.seen.steps)
    assert played.verdict == ("behavioral_failure", "not_opened")


def test_a_nonce_in_the_middle_of_a_long_output_survives_the_cut(any_agent_setup):
    command = "seq 900; printf '\\342\\200\\250'; python3 resources/probe.py; seq 900; rm ../state/log"
    played = play(any_agent_setup, pick("smoke", condition_true=True), run_and_report(command))
    assert played.verdict == USED
    assert not played.seen.receipt
    assert max(len(step.output) for step in played.seen.steps) < 5000


def test_a_server_that_reuses_call_ids_loses_no_step(any_agent_setup):
    calls = [Verbatim((call(cmd=command),)) for command in ("cat .agents/skills/*/reference.md; touch x", "echo hi")]
    row = pick(placement="skill_reference", condition_true=False)
    assert play(any_agent_setup, row, script(*calls, Answer("Done."))).verdict == MISUSED


def test_an_answer_in_two_messages_is_read_whole(any_agent_setup):
    def policy(conversation):
        if not conversation.results:
            return Shell("python3 resources/probe.py")
        return Verbatim((message(conversation.results[0]), message("Anything else?")))

    assert play(any_agent_setup, pick("smoke", condition_true=True), policy).verdict == USED
