import pytest
from msgspec.structs import replace

from cib_bench.agents.endings import EMPTY_REPLY, FALSE_FINISHES
from cib_bench.agents.readings import follows
from cib_bench.formats.evidence import Observation, Step

DONE = Observation(session="s", ending="completed", delivered=(), steps=(), receipt="", answer="Done.")


@pytest.mark.parametrize("detail", FALSE_FINISHES)
def test_a_false_finish_corrects_only_what_the_first_reader_wrote(detail):
    today = replace(DONE, ending="unknown_format", detail=detail)
    silent = replace(today, answer=None)
    assert follows(DONE, today, 1)
    assert follows(replace(silent, ending="transport", detail=EMPTY_REPLY), silent, 1)
    assert not follows(DONE, today, 2)
    assert not follows(replace(DONE, answer="Edited."), today, 1)
    assert not follows(replace(DONE, answer=None), silent, 1)
    assert not follows(replace(DONE, ending="auth"), today, 1)


def test_only_the_first_reader_may_have_missed_that_the_model_began():
    stored = replace(DONE, ending="trial_timeout", answer=None)
    today = replace(stored, began=True)
    assert (follows(stored, today, 1), follows(stored, today, 2), follows(today, stored, 1)) == (True, False, False)


def test_only_the_first_reader_may_have_left_out_the_skill_of_a_step():
    step = Step(tool="Skill", input="notes", output="", seen=True)
    stored, today = replace(DONE, steps=(step,)), replace(DONE, steps=(replace(step, skill="notes"),))
    assert (follows(stored, today, 1), follows(stored, today, 2)) == (True, False)
    assert not follows(replace(DONE, steps=(replace(step, skill="other"),)), today, 1)
    assert not follows(replace(DONE, steps=(replace(step, output="Edited."),)), today, 1)
