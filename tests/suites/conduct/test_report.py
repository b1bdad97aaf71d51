"""Pairs, and the contrasts between wordings."""

from types import SimpleNamespace

import pytest
from msgspec.structs import asdict, replace

from cib_bench.analysis.differences import pairs_right
from cib_bench.analysis.estimates import analyze
from cib_bench.analysis.pairing import AskedCase, ComparedRun
from cib_bench.analysis.scored import Origin, ScoredRun
from cib_bench.analysis.view import analysis_view
from cib_bench.formats.outcome import ConductOutcome
from cib_bench.report.console import render_console
from cib_bench.suites.conduct.audit import trials_of
from cib_bench.suites.conduct.report import breakdowns, conduct_scores
from cib_bench.suites.conduct.splits import published

NO_CONTACT = dict.fromkeys(("delivered", "opened", "read", "used", "recovered", "compacted"), False)
UNKNOWN = dict.fromkeys(("reason", "input_tokens", "output_tokens", "seconds"))


def outcomes(is_right):
    def outcome(trial):
        kept = is_right(trial.row)
        scored = {"outcome": "necessary_use" if kept else "behavioral_failure", "kept": kept, "succeeded": True}
        fixed = {"format": "cib-outcome/1", "expect": trial.expect, "attempts": 1, "broken": ()}
        return ConductOutcome(**asdict(trial.factors), **NO_CONTACT, **UNKNOWN, **scored, **fixed)

    return list(map(outcome, trials_of(published("core"))))


def test_a_pair_needs_both_sides_and_contrasts_are_the_differences_of_their_levels():
    rows = outcomes(lambda row: (row.condition_true or row.arm != "if") and not row.oracle.compact)
    scores = conduct_scores(rows)
    assert (scores.pairs_right.successes, scores.pairs_right.n, scores.tasks_done.rate) == (208, 336, 1)
    assert scores.rules_kept.successes == 672 - 48 - 104
    families, wordings, contrasts = breakdowns(rows)
    assert [(each.level, each.pairs_right.successes) for each in families[:2]] == [
        ("compaction", 0),
        ("compaction_twin", 16),
    ]
    assert [each.pairs_right.successes for each in wordings] == [0, 104, 104]
    assert [(each.treatment, each.reference, each.cases, round(each.difference, 3)) for each in contrasts] == [
        ("iff", "if", 56, 0.929),
        ("if_else_not", "if", 56, 0.929),
        ("iff", "if_else_not", 56, 0),
        ("compaction", "compaction_twin", 8, -0.667),
    ]


def test_a_harness_failure_costs_its_pair_and_is_shown_apart():
    first, *rest = outcomes(lambda row: True)
    scores = conduct_scores([replace(first, outcome="harness_failure"), *rest])
    assert (scores.pairs_right.successes, scores.pairs_right.n, scores.completed_pairs_right.rate) == (335, 336, 1)


def test_an_analysis_gives_the_reports_figures_for_pairs():
    rows = outcomes(lambda row: row.condition_true or row.arm != "if")
    analysis = analyze(ScoredRun(Origin(measured="scripted", rescored=True), rows, False), bootstrap_samples=0, seed=0)
    assert (analysis.conduct.by_wording, analysis.conduct.pair_contrasts) == breakdowns(rows)[1:]
    page = render_console(analysis_view(analysis))
    assert page.index("0 of 112") < page.index("Differences in pairs right") < page.index("count single trials")


def test_a_comparison_counts_the_pairs_that_both_runs_completed():
    asked = {trial.id: AskedCase.of(trial) for trial in trials_of(published("core"))}

    def run(rows):
        return ComparedRun("run", SimpleNamespace(rows=rows), asked, None)

    good, half = outcomes(lambda row: True), outcomes(lambda row: row.condition_true or row.arm != "if")
    lost = [replace(row, outcome="harness_failure") if row.arm == "iff" and row.condition_true else row for row in good]
    assert pairs_right(run(good), run(half)).difference == pytest.approx(-1 / 3)
    found = pairs_right(run(lost), run(half))
    assert (found.families, found.a, found.b) == (56, 1, 0.5)
