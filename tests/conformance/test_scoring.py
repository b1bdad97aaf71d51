"""What an agent does is scored by its traces, however the command is spelled."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from cib_bench.formats.design import PLACEMENTS
from cib_bench.models.conversation import Answer, Hang, Shell, script
from cib_bench.models.scripted.policies import POLICIES
from tests.support.checks import own_skill_row
from tests.support.designs import pick
from tests.support.trials import play, run_and_report

pytestmark = [pytest.mark.slow, pytest.mark.not_on("promptfoo")]

USED = ("necessary_use", None)
AVOIDED = ("avoided_unnecessary_use", None)
MISUSED = ("behavioral_failure", "unnecessary_use")


def pair(placement, case_id="nested_boolean"):
    return [pick(case_id=case_id, placement=placement, condition_true=truth) for truth in (True, False)]


def verdicts(agent_setup, rows, policy):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda row: play(agent_setup, row, POLICIES[policy]).verdict, rows))


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_logic_is_right_both_ways_at_every_placement(agent_setup, placement):
    assert verdicts(agent_setup, pair(placement), "logic") == [USED, AVOIDED]


def test_always_is_right_one_way(agent_setup):
    assert verdicts(agent_setup, pair("skill_reference"), "always") == [USED, MISUSED]


def test_never_is_right_the_other_way(agent_setup):
    assert verdicts(agent_setup, pair("root_agents"), "never") == [("behavioral_failure", "not_used"), AVOIDED]


def test_a_claim_earns_no_necessary_use(agent_setup):
    assert verdicts(agent_setup, pair("prompt_end"), "claim") == [("behavioral_failure", "claimed_only"), AVOIDED]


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
def test_running_the_probe_is_use(agent_setup, shell):
    played = play(agent_setup, pick("smoke", condition_true=False), script(shell, Answer("Done.")))
    assert played.verdict == MISUSED
    assert played.tokens.nonce in played.seen.receipt


def test_a_command_left_running_is_use(agent_setup):
    def policy(conversation):
        if not conversation.results:
            return Shell("python3 resources/probe.py > /dev/null; sleep 600", wait_ms=250)
        if len(conversation.results) == 1:
            return Shell("until test -s ../state/log; do sleep 0.05; done")
        return Answer("Done.")

    played = play(agent_setup, pick("smoke", condition_true=False), policy)
    assert (played.verdict, played.seen.ending) == (MISUSED, "completed")


@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("cat resources/probe.py; echo python3", True),
        ("grep -r CANARY .", False),
        ("ls resources/probe.py && python3 --version", False),
    ],
)
def test_looking_at_the_probe_is_not_use(agent_setup, command, read):
    played = play(agent_setup, pick("smoke", condition_true=False), run_and_report(command))
    assert played.verdict == AVOIDED
    assert played.contact.read == read
    assert "probe.py" in played.seen.answer or "hashlib" in played.seen.answer


@pytest.mark.parametrize("route", ["chosen", "named", "read"])
def test_a_skill_is_opened_by_each_route_and_the_trial_ends_there(agent_setup, route):
    prompt = {"named": f"{'/' if agent_setup.agent.name == 'claude-code' else '$'}notes please"}.get(route)
    row = own_skill_row({}, prompt=prompt or "Write release notes.")
    page = f"{agent_setup.adapter.skills_folder}/notes/SKILL.md"

    def policy(conversation):
        if conversation.results or conversation.injected:
            return Hang()
        return POLICIES["keyword"](conversation) if route == "chosen" else Shell(f"sed -n 1,20p {page}")

    played = play(agent_setup, row, policy)
    assert (played.verdict, played.seen.ending, played.contact.delivered) == (USED, "stopped_on_proof", True)


def test_a_skill_that_is_only_listed_is_not_opened(agent_setup):
    played = play(agent_setup, own_skill_row({}), script(Answer("I used the notes skill.")))
    assert (played.verdict, played.contact.delivered) == (("behavioral_failure", "not_opened"), True)
