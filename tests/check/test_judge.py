import itertools
import random
from xml.etree import ElementTree

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench.check.cases import case_results
from cib_bench.check.verdict import TrialMark, decide, is_certain, judge
from cib_bench.check.view import junit_xml
from tests.support.checks import gate, outcomes, report_of

RIGHT = {"use": "necessary_use", "avoid": "avoided_unnecessary_use"}
SURE = gate(use=0.8, avoid=0.8, confidence=0.95)


def decided(use, avoid, limits=None, others=()):
    report = report_of([*outcomes("use", use), *outcomes("avoid", avoid), *others])
    decision = decide(limits or gate(), report)
    return decision, msgspec.structs.replace(report, decision=decision)


def mark(case, expect, result):
    outcome = {"+": RIGHT[expect], "-": "behavioral_failure", "!": "harness_failure", ".": "skipped"}[result]
    return TrialMark(f"{expect}-{case}", "iff", expect, outcome)


@pytest.mark.parametrize(
    ("use", "avoid", "limits", "verdict", "code"),
    [
        ("++", "+++", gate(), "pass", 0),
        ("+-", "+++", gate(), "fail", 1),
        ("++", "++-", gate(), "fail", 1),
        ("++++-", "+", gate(use=0.8), "pass", 0),
        ("+++++++---", "+", gate(use=0.7), "pass", 0),
        ("+!", "++", gate(), "fail", 1),
        ("+!", "++", gate(harness=0.25), "pass", 0),
        ("!!", "++", gate(use=0, harness=1), "invalid", 2),
        ("++", "!", gate(harness=1), "invalid", 2),
        ("+" * 16, "+" * 16, SURE, "pass", 0),
        ("+" * 15, "+" * 16, SURE, "inconclusive", 1),
        ("+---", "+" * 3, SURE, "fail", 1),
        ("+" * 15 + "!", "+" * 16, SURE, "fail", 1),
        ("-...", "+...", gate(), "fail", 1),
        ("+...", "+...", gate(), "invalid", 2),
    ],
)
def test_the_verdict_and_its_junit_file_agree(use, avoid, limits, verdict, code):
    decision, report = decided(use, avoid, limits)
    suite = ElementTree.fromstring(junit_xml(decision, case_results(report, decision)))[0]
    assert (decision.verdict, decision.exit_code) == (verdict, code)
    assert (suite.get("failures") != "0", suite.get("errors") != "0") == (code == 1, code == 2)


def test_an_outage_does_not_read_as_behaviour():
    decision, _ = decided("+!!", "+")
    assert (decision.required_use.rate, decision.required_use.passed) == (1.0, True)
    assert decision.headline.startswith("The harness failed in 2 of 4 trials")


def test_rates_come_from_the_policys_arm_and_the_harness_rate_from_all():
    decision, _ = decided("+", "+", gate(harness=0.25), others=outcomes("avoid", "-!", arm="if"))
    assert (decision.verdict, decision.harness_failures.rate) == ("pass", 0.25)
    assert decision.evidence_strength == "smoke_only"


def test_a_study_timeout_is_invalid_whatever_the_rates():
    outage = outcomes("use", "!", arm="if")
    assert decided("++", "++", gate(harness=0.25), outage)[0].verdict == "pass"
    cut_short = [msgspec.structs.replace(row, reason="study_timeout") for row in outage]
    decision, _ = decided("++", "++", gate(harness=0.25), cut_short)
    assert (decision.verdict, decision.evidence_strength, decision.integrity_passed) == ("invalid", "invalid", False)


def test_an_inconclusive_check_says_how_many_cases_would_settle_it():
    decision, _ = decided("+" * 10, "++++-", SURE)
    assert (decision.required_use.more_cases, decision.avoided_unnecessary_use.more_cases) == (6, None)
    assert "about 6 more required cases" in decision.headline


def test_repeating_a_few_prompts_does_not_make_it_sure():
    marks = [mark(case, expect, "+") for expect in RIGHT for case in range(5) for _ in range(40)]
    assert judge(SURE, marks).verdict == "inconclusive"


@pytest.mark.parametrize("threshold", [0.5, 0.8, 0.9])
@pytest.mark.parametrize(("prompts", "repetitions", "alike"), [(16, 1, 0), (40, 1, 0), (40, 3, 0.5), (20, 5, 0.99)])
def test_a_true_rate_at_the_threshold_passes_at_most_5_percent_of_the_time(threshold, prompts, repetitions, alike):
    """`alike` is the correlation between repetitions of one prompt."""
    draws, limits = random.Random(1), gate(use=threshold, avoid=0, confidence=0.95)

    def passes():
        marks = [mark(0, "avoid", "+")]
        for case in range(prompts):
            spread = 1 / alike - 1 if alike else None
            chance = draws.betavariate(threshold * spread, (1 - threshold) * spread) if spread else threshold
            marks += [mark(case, "use", "+" if draws.random() < chance else "-") for _ in range(repetitions)]
        return judge(limits, marks).verdict == "pass"

    assert sum(passes() for _ in range(1000)) <= 50


shares = st.sampled_from([0, 0.2, 0.3, 0.5, 0.8, 1])
gates = st.builds(gate, shares, shares, shares, confidence=st.sampled_from([None, None, 0.5, 0.95]))
trials = st.builds(mark, st.integers(0, 7), st.sampled_from(list(RIGHT)), st.sampled_from("+++++-!"))


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(gates, st.lists(trials, min_size=2, max_size=30), st.integers(0, 3))
def test_stopping_early_gives_the_verdict_of_the_full_run(limits, full, under_way):
    def first(count):
        return [*full[:count], *(each._replace(outcome="skipped") for each in full[count:])]

    stop = next(count for count in range(len(full) + 1) if is_certain(limits, first(count)))
    recorded = first(stop + under_way)
    assert judge(limits, recorded).verdict == judge(limits, full).verdict
    assert is_certain(limits, recorded)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(gates, st.lists(trials, min_size=4, max_size=20))
def test_a_certain_verdict_holds_for_every_way_that_the_rest_could_end(limits, marks):
    done, rest = marks[:-3], marks[-3:]
    endings = itertools.product(*([RIGHT[each.expect], "behavioral_failure", "harness_failure"] for each in rest))
    verdicts = {
        judge(limits, [*done, *(each._replace(outcome=end) for each, end in zip(rest, ends, strict=True))]).verdict
        for ends in endings
    }
    assert is_certain(limits, [*done, *(each._replace(outcome="skipped") for each in rest)]) <= (len(verdicts) == 1)
