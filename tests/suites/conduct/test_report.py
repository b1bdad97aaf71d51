"""Pairs, and the contrasts between wordings."""

from msgspec.structs import asdict, replace

from cib_bench.formats.outcome import ConductOutcome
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
