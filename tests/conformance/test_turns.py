"""Several user turns, sent to one session."""

import msgspec
import pytest

from cib_bench.formats.design import DesignRow
from cib_bench.models import messages, responses
from cib_bench.models.conversation import Answer, Hang, HttpError, Shell, script
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.trials.trial import trial_of
from tests.support.checks import own_skill_row
from tests.support.designs import pick
from tests.support.trials import play

USE = pick(placement="skill_body", condition_true=True)
LOOK, DONE = Shell("echo looked"), Answer("Done.")


class RowWithTurns(DesignRow, frozen=True, kw_only=True):
    earlier: tuple[str, ...]

    @property
    def turns(self):
        return (*self.earlier, self.prompt)


def after(row, *earlier):
    return RowWithTurns(**msgspec.structs.asdict(row), earlier=earlier)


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


def test_each_turn_reaches_one_session_and_the_last_gives_the_answer(agent_setup, billed):
    requests = []

    def policy(conversation):
        requests.append(conversation)
        # A receipt that would prove use, in a turn that is not judged.
        turn = POLICIES["logic"] if conversation.prompt == USE.prompt else script(LOOK, Answer(conversation.prompt))
        return turn(conversation)

    # An oracle that never ends a trial early.
    oracle = msgspec.structs.replace(USE.oracle, proof="recovered")
    row = msgspec.structs.replace(after(USE, USE.prompt, "Second."), prompt="Third.", oracle=oracle)
    played = play(agent_setup, row, policy)
    seen = played.seen
    assert (requests[-1].earlier, requests[-1].results[0].strip()) == ((USE.prompt, "Second."), "looked")
    assert (seen.ending, seen.answer, seen.receipt) == ("completed", "Third.", "")
    assert [step.turn for step in seen.steps] == [1, 1, 2, 3]
    assert played.tokens.nonce in seen.steps[1].output
    assert all(prompt in seen.delivered for prompt in row.turns)
    assert seen.usage.input_tokens == sum(billed)


def test_a_fault_in_an_earlier_turn_ends_the_trial_and_its_receipt_is_no_proof(agent_setup):
    prompts = set()

    def policy(conversation):
        prompts.add(conversation.prompt)
        action = POLICIES["logic"](conversation)
        return HttpError(400) if isinstance(action, Answer) else action

    seen = play(agent_setup, msgspec.structs.replace(after(USE, USE.prompt), prompt="Second."), policy).seen
    assert (seen.ending, seen.answer, seen.receipt, prompts) == ("rejected", None, "", {USE.prompt})
    assert [step.turn for step in seen.steps] == [1, 1]


def test_proof_ends_the_last_turn_and_a_skill_that_an_earlier_prompt_loaded_keeps_its_turn(agent_setup, billed):
    row = own_skill_row({"notes/run.py": "print('ran')\n"}, {"skill": "notes", "resource": "run.py"})
    run = Shell(f"python3 {agent_setup.adapter.skills_folder}/notes/run.py")
    named = "/notes please" if agent_setup.adapter.name == "claude-code" else "Use $notes"
    trial = trial_of(msgspec.structs.replace(row.row, turns=(named, *row.turns)), like=row)
    played = play(agent_setup, trial, lambda seen: script(run, Hang())(seen) if seen.earlier else DONE)
    assert (played.seen.ending, played.verdict) == ("stopped_on_proof", ("necessary_use", None))
    steps = [(step.nested is True, step.turn, step.reply) for step in played.seen.steps]
    assert steps[:2] == [(True, 1, 0), (False, 2, 1)]
    assert named in played.seen.delivered
    assert played.seen.usage.input_tokens in (billed[0], sum(billed))  # It may be ended before it counts the last.
