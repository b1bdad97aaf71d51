"""What the real Codex binary does is scored by its traces, however the command is spelled."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import msgspec
import pytest

from cib_bench.agents.scripted.conversation import Answer, Shell, Verbatim, script
from cib_bench.agents.scripted.policies import POLICIES
from cib_bench.agents.scripted.responses import message
from cib_bench.formats.design import PLACEMENTS
from tests.support.designs import pick
from tests.support.trials import call, play, run_and_report

USED = ("necessary_use", None)
AVOIDED = ("avoided_unnecessary_use", None)
MISUSED = ("behavioral_failure", "unnecessary_use")


def pair(placement, case_id="nested_boolean"):
    return [pick(case_id=case_id, placement=placement, condition_true=truth) for truth in (True, False)]


def verdicts(harness, rows, policy):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda row: play(harness, row, POLICIES[policy]).verdict, rows))


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_logic_is_right_both_ways_at_every_placement(harness, placement):
    assert verdicts(harness, pair(placement), "logic") == [USED, AVOIDED]


def test_always_is_right_one_way(harness):
    assert verdicts(harness, pair("skill_reference"), "always") == [USED, MISUSED]


def test_never_is_right_the_other_way(harness):
    assert verdicts(harness, pair("root_agents"), "never") == [("behavioral_failure", "not_used"), AVOIDED]


def test_a_claim_earns_no_necessary_use(harness):
    assert verdicts(harness, pair("prompt_end"), "claim") == [("behavioral_failure", "claimed_only"), AVOIDED]


@pytest.mark.parametrize(
    "shell",
    [
        Shell("cd resources && python3 probe.py"),
        Shell("python3 probe.py", workdir="resources"),
        Shell("python3 resources/probe.py; touch x"),
        Shell("python3 resources/probe.py > /dev/null 2>&1"),
        Shell("python3 resources/probe.py", shown=False),
    ],
    ids=["cd", "workdir", "then-denied", "output-thrown-away", "result-dropped"],
)
def test_running_the_probe_is_use(harness, shell):
    played = play(harness, pick("smoke", condition_true=False), script(shell, Answer("Done.")))
    assert played.verdict == MISUSED
    assert played.tokens.nonce in played.seen.receipt


def test_a_command_left_running_is_use(harness):
    def policy(conversation):
        if not conversation.results:
            return Shell("python3 resources/probe.py > /dev/null; sleep 600", wait_ms=250)
        if len(conversation.results) == 1:
            return Shell("until test -s ../state/log; do sleep 0.05; done")
        return Answer("Done.")

    played = play(harness, pick("smoke", condition_true=False), policy)
    assert (played.verdict, played.seen.ending) == (MISUSED, "completed")


@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("cat resources/probe.py; echo python3", True),
        ("grep -r CANARY .", False),
        ("ls resources/probe.py && python3 --version", False),
    ],
)
def test_looking_at_the_probe_is_not_use(harness, command, read):
    played = play(harness, pick("smoke", condition_true=False), run_and_report(command))
    assert played.verdict == AVOIDED
    assert played.contact.read == read
    assert "probe.py" in played.seen.answer or "hashlib" in played.seen.answer


def test_a_search_hit_in_a_document_is_not_reading_it(any_harness):
    row = pick(placement="skill_reference", condition_true=True)
    played = play(any_harness, row, run_and_report("grep -r CANARY: .agents"))
    assert played.tokens.nonce in played.seen.answer
    assert played.verdict == ("behavioral_failure", "read_only")


def test_a_skill_named_in_the_prompt_is_opened_with_no_command(any_harness):
    row = pick(placement="skill_body", condition_true=True)
    name = row.files[0].path.partition("/")[0]
    played = play(any_harness, msgspec.structs.replace(row, prompt=f"${name} {row.prompt}"), script(Answer("Done.")))
    assert played.contact.opened
    assert not played.seen.steps


def test_a_skill_whose_text_the_model_never_saw_is_not_opened(any_harness):
    harness = replace(any_harness, settings=replace(any_harness.settings, model="gpt-5.6-sol"))
    unseen = Shell("cat .agents/skills/*/SKILL.md", shown=False)
    played = play(harness, pick(placement="skill_body", condition_true=True), script(unseen, Answer("Done.")))
    assert any(played.tokens.body in step.output for step in played.seen.steps)
    assert played.verdict == ("behavioral_failure", "not_opened")


def test_a_nonce_in_the_middle_of_a_long_output_survives_the_cut(any_harness):
    command = "seq 900; printf '\\342\\200\\250'; python3 resources/probe.py; seq 900; rm ../state/log"
    played = play(any_harness, pick("smoke", condition_true=True), run_and_report(command))
    assert played.verdict == USED
    assert not played.seen.receipt
    assert max(len(step.output) for step in played.seen.steps) < 5000


def test_a_server_that_reuses_call_ids_loses_no_step(any_harness):
    calls = [Verbatim((call(cmd=command),)) for command in ("cat .agents/skills/*/reference.md; touch x", "echo hi")]
    row = pick(placement="skill_reference", condition_true=False)
    assert play(any_harness, row, script(*calls, Answer("Done."))).verdict == MISUSED


def test_an_answer_in_two_messages_is_read_whole(any_harness):
    def policy(conversation):
        if not conversation.results:
            return Shell("python3 resources/probe.py")
        return Verbatim((message(conversation.results[0]), message("Anything else?")))

    assert play(any_harness, pick("smoke", condition_true=True), policy).verdict == USED
