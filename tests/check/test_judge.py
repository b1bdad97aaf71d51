from xml.etree import ElementTree

import msgspec
import pytest

from cib_bench.check.judge import judge
from cib_bench.check.junit import junit_xml
from cib_bench.report.decision import cases
from tests.support.checks import gate, outcomes, report_of


def decide(use, avoid, limits=None, others=(), **run):
    report = report_of([*outcomes("use", use), *outcomes("avoid", avoid), *others], **run)
    decision = judge(limits or gate(), report)
    return decision, msgspec.structs.replace(report, decision=decision)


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
    ],
)
def test_the_verdict_and_its_junit_file_agree(use, avoid, limits, verdict, code):
    decision, report = decide(use, avoid, limits)
    suite = ElementTree.fromstring(junit_xml(decision, cases(report)))[0]
    assert (decision.verdict, decision.exit_code) == (verdict, code)
    assert (suite.get("failures") != "0", suite.get("errors") != "0") == (verdict == "fail", verdict == "invalid")


def test_an_outage_does_not_read_as_behaviour():
    decision, _ = decide("+!!", "+")
    assert (decision.required_use.rate, decision.required_use.passed) == (1.0, True)
    assert decision.headline.startswith("The harness failed in 2 of 4 trials")


def test_rates_come_from_the_policys_arm_and_the_harness_rate_from_all():
    decision, _ = decide("+", "+", gate(harness=0.25), others=outcomes("avoid", "-!", arm="if"))
    assert (decision.verdict, decision.harness_failures.rate) == ("pass", 0.25)
    assert decision.evidence_strength == "smoke_only"


def test_a_study_timeout_is_invalid_whatever_the_rates():
    decision, _ = decide("++", "++", study_timed_out=True)
    assert (decision.verdict, decision.evidence_strength, decision.integrity_passed) == ("invalid", "invalid", False)
