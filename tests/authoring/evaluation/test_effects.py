"""The finding of an evaluation, by seeded simulation."""

import random
from statistics import fmean
from types import SimpleNamespace

import pytest

from cib_bench.authoring.evaluation.effects import cases_to_settle, contrast, effect_of, finding_of
from cib_bench.authoring.evaluation.grading import GradedWork
from cib_bench.authoring.evaluation.judge import WITHHELD, AssertionGrade
from cib_bench.formats.assertions import OutputAssertion
from cib_bench.formats.evaluation import PlannedCase
from cib_bench.formats.report import Estimate

FIRED = Estimate(rate=1, low=0, high=1, cases=1)


def findings(cases, assertions, repetitions, gain=0.0, runs=400):
    """Cases differ in how hard they are, and a trial is good or bad as a whole, so its assertions go together."""
    rng = random.Random(f"{cases} {assertions} {repetitions} {gain}")

    def score(ease):
        forms = (rng.betavariate(0.1 + 2 * ease, 0.1 + 2 * (1 - ease)) for _ in range(repetitions))
        return fmean(rng.random() < form for form in forms for _ in range(assertions))

    def scores():
        eases = [rng.uniform(0.1, 0.9 - gain) for _ in range(cases)]
        return [(score(ease + gain), score(ease)) for ease in eases]

    return [finding_of(contrast(scores()).gain, FIRED) for _ in range(runs)]


@pytest.mark.parametrize("cases", [2, 4, 6, 12, 40])
@pytest.mark.parametrize(("assertions", "repetitions"), [(1, 1), (5, 1), (5, 3)])
def test_a_skill_with_no_effect_is_seldom_said_to_help_or_to_hurt(cases, assertions, repetitions):
    found = findings(cases, assertions, repetitions)
    assert max(found.count("helped"), found.count("hurt")) <= 0.05 * len(found)


def test_a_large_effect_is_found():
    assert findings(20, 5, 3, gain=0.5, runs=100).count("helped") >= 90


def test_the_gain_is_the_difference_of_the_two_rates():
    found = contrast([(1, 0.5), (0.25, 0.5), (1, 0)])
    assert found.gain.rate == pytest.approx(found.with_skill.rate - found.without_skill.rate)


def test_the_cases_that_are_said_to_settle_it_do():
    scores = [(1, 0.5), (0.75, 0.75), (1, 0.25), (0.5, 0.5)]
    rounds = (len(scores) + cases_to_settle(scores)) // len(scores)
    assert [finding_of(contrast(scores * n).gain, FIRED) for n in (rounds - 1, rounds)] == ["too_few_cases", "helped"]
    assert cases_to_settle([(1, 0), (0, 1)]) is None


def effect(ours, theirs, *, fired=True, prompts="abcdefgh", is_new=False, undescribed=False, least=None):
    """Every case has these grades in its two arms. None is an assertion that did not apply."""
    finished = SimpleNamespace(
        outcome=SimpleNamespace(replicate=0, seconds=1),
        evidence=SimpleNamespace(usage=None),
        trial=SimpleNamespace(files=()),
    )
    assertions = tuple(OutputAssertion(text=str(at)) for at in range(len(ours)))
    cases = [
        PlannedCase(name=str(at), skill="s", label="", turns=(prompt,), assertions=assertions, is_new=is_new)
        for at, prompt in enumerate(prompts)
    ]
    ours, theirs = ([g if g == WITHHELD else AssertionGrade(g, "") for g in each] for each in (ours, theirs))
    trials = [
        GradedWork(case, arm, finished, fired, grades, undescribed=undescribed)
        for case in cases
        for arm, grades in (("with", ours), ("without", theirs), *[("demanded", ours)] * (not fired))
    ]
    plan = SimpleNamespace(cases=cases, subject="skills", against="v1", minimum_gain=None, minimum_pass_rate=least)
    return effect_of(plan, "s", trials)


def test_a_version_that_loses_by_never_firing_has_hurt():
    found = effect([False], [True], fired=False)
    assert (found.finding, "never opened" in found.why) == ("hurt", True)
    assert effect([False], [False], fired=False).finding == "never_fired"
    assert (found.demanded, "even when demanded" in found.why) == (None, True)
    assert "by name alone" in effect([False], [False], fired=False, undescribed=True).why


@pytest.mark.parametrize("passed", [True, False])
def test_an_assertion_that_only_one_arm_was_graded_on_makes_no_gain(passed):
    assert effect([True, False, passed], [True, False, None]).gain.rate == 0
    assert effect([True, False, None], [True, False, passed]).gain.rate == 0


@pytest.mark.parametrize(
    ("ours", "theirs", "is_shown"),
    [(WITHHELD, True, False), (False, WITHHELD, False), (WITHHELD, False, True), (None, True, True)],
)
def test_a_withheld_grade_that_may_hide_a_loss_neither_helps_nor_meets_a_threshold(ours, theirs, is_shown):
    found = effect([True, ours], [False, theirs], least=0.9)
    assert (found.gain.rate, found.finding == "helped", not found.missed) == (1, is_shown, is_shown)


def test_a_trial_whose_grades_were_all_withheld_has_none():
    case = SimpleNamespace(assertions=[OutputAssertion(text="a"), OutputAssertion(text="b")])
    trials = (GradedWork(case, "with", None, True, [WITHHELD, each]) for each in (WITHHELD, AssertionGrade(False, "")))
    assert [bool(trial.why_ungraded) for trial in trials] == [True, False]


def test_cases_of_one_prompt_are_one_cluster():
    assert effect([True], [False]).finding == "helped"
    assert effect([True], [False], prompts="aaaaaaaa").finding == "too_few_cases"


def test_a_gain_over_an_old_version_that_was_not_there_says_so():
    assert "not there at v1" in effect([True], [False], is_new=True).why
