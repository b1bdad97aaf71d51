"""A check's public page says one thing, however its trials ended."""

import re

import pytest
from msgspec.structs import replace

from cib_bench.check.verdict import decide
from cib_bench.check.view import public_view
from cib_bench.formats.gate import AgainstBaseline, Flip
from cib_bench.report.console import render_console
from cib_bench.report.html import render_html
from cib_bench.report.markdown import render_markdown
from tests.report.test_render import Page
from tests.support.checks import gate, outcomes, report_of


def view_of(limits, rows):
    report = report_of(rows)
    return public_view(report, decide(limits, report))


@pytest.mark.parametrize("other_arm", ["", "+---"])
def test_the_breakdown_counts_trials_as_the_verdict_does(other_arm):
    rows = outcomes("use", "++t!") + outcomes("avoid", "+!") + outcomes("use", other_arm, arm="if")
    view = view_of(gate(harness=0.9), rows)
    text = Page(render_html(view)).text
    assert set(re.findall(r"\b\d/\d\b", text)) == {"2/3", "1/1", *["1/4"] * bool(other_arm)}
    assert "scores zero" not in text
    assert "left out of the two rates" in text


@pytest.mark.parametrize("render", [render_console, render_markdown, lambda view: Page(render_html(view)).text])
def test_a_rate_never_looks_like_the_threshold_that_it_did_not_meet(render):
    text = render(view_of(gate(use=0.667), outcomes("use", "++-") + outcomes("avoid", "+")))
    assert "was 66.67%, below the minimum of 66.70%" in text
    assert re.search(r"[Nn]eeds at least 66.70%|at least 66.70% \| not met", text)
    assert not re.search(r"[Mm]issed: at least", text)


def test_the_page_has_its_verdict_in_the_title_and_explains_its_words():
    view = view_of(gate(), outcomes("use", "+-") + outcomes("avoid", "+"))
    assert "<title>FAIL (scripted) · demo" in render_html(view)
    markdown = render_markdown(view)
    assert markdown.index("- Missed: use-2") < markdown.index("| Measure")
    assert all(f"| {word} | " in markdown for word in ("Arm", "Harness"))


def test_against_a_baseline_the_page_says_that_thresholds_do_not_decide_and_shows_the_repeats():
    report = report_of(outcomes("use", "+-") + outcomes("avoid", "+"))
    flip = Flip(case="use-2", regressed=False, repeats=4, repeats_right=3, right_on_baseline=None)
    found = AgainstBaseline(
        run_id="a", differs=(), compared=3, better=0, failed_before=(), not_compared=(), flips=(flip,)
    )
    markdown = render_markdown(public_view(report, replace(decide(gate(), report), verdict="pass", baseline=found)))
    assert "not on these rates" in markdown
    assert "| use-2 | not shown to be worse | 3 of 4 | not run |" in markdown


def test_a_report_says_which_cases_were_left_out():
    report = report_of(outcomes("use", "+") + outcomes("avoid", "+"))
    decision = decide(replace(gate(), selection=("Left out 3 cases.",)), report)
    assert "Left out 3 cases." in render_markdown(public_view(replace(report, decision=decision), decision))
