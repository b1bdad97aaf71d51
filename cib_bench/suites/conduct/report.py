"""`report.json` of the conduct suite: that of routing, with the share of pairs that are right and its breakdowns."""

from collections.abc import Callable, Iterable, Sequence
from typing import cast

from msgspec import Struct
from msgspec.structs import asdict

from cib_bench.formats.design import ARMS
from cib_bench.formats.outcome import COMPLETED, SUCCESSES, ConductOutcome, OutcomeRow
from cib_bench.formats.report import Rate
from cib_bench.stats.intervals import CONFIDENCE
from cib_bench.stats.rates import Sample, effect, grouped, rate
from cib_bench.trials.grader import ScoredTrials
from cib_bench.trials.report import Report, arm_pairs
from cib_bench.trials.report import summarize as summarize_routing

TWIN = "compaction_twin"
"""Variant 1 of the family `compaction`, which is not compacted."""


class ConductScores(Struct, frozen=True, kw_only=True):
    pairs_right: Rate
    """The benchmark score: pairs that are right on both sides. A harness failure is not right."""
    completed_pairs_right: Rate
    """Among pairs with no harness failure."""
    rules_kept: Rate
    """Of trials, as is the next."""
    tasks_done: Rate


class LevelScores(ConductScores, frozen=True):
    level: str


class PairContrast(Struct, frozen=True, kw_only=True):
    """One level's share of right pairs minus another's, within each case that has both."""

    treatment: str
    reference: str
    cases: int
    difference: float | None
    low: float | None
    high: float | None
    completed_difference: float | None
    """Among pairs with no harness failure."""


class ConductReport(Report, frozen=True, kw_only=True):
    """The scores of one verified run of the conduct suite. docs/reports.md describes its own keys."""

    conduct: ConductScores
    by_family: list[LevelScores]
    by_wording: list[LevelScores]
    pair_contrasts: list[PairContrast]


def summarize(scored: ScoredTrials) -> ConductReport:
    rows = [row for row in cast(list[ConductOutcome], scored.rows) if row.outcome != "skipped"]
    by_family, by_wording, contrasts = breakdowns(rows)
    return ConductReport(
        **asdict(summarize_routing(scored)),
        conduct=conduct_scores(rows),
        by_family=by_family,
        by_wording=by_wording,
        pair_contrasts=contrasts,
    )


def breakdowns(rows: Sequence[ConductOutcome]) -> tuple[list[LevelScores], list[LevelScores], list[PairContrast]]:
    """Return the scores by family and by wording, and the contrasts between wordings and between the twins."""

    def scores(levels: dict[str, list[ConductOutcome]]) -> list[LevelScores]:
        return [LevelScores(name, **asdict(conduct_scores(group))) for name, group in levels.items()]

    families = dict(sorted(grouped(rows, _family).items()))
    arms = grouped(rows, lambda row: row.arm or "")
    arms = {arm: arms[arm] for arm in (*ARMS, *sorted(arms)) if arm in arms}
    contrasts = [_contrast(arms, *pair) for pair in arm_pairs(list(arms))]
    contrasts += [_contrast(families, "compaction", TWIN)] if {"compaction", TWIN} <= families.keys() else []
    return scores(families), scores(arms), contrasts


def conduct_scores(rows: Sequence[ConductOutcome]) -> ConductScores:
    def share(test: Callable[[ConductOutcome], object]) -> Rate:
        return rate(Sample.of((row.case_id, bool(test(row))) for row in rows), CONFIDENCE)

    return ConductScores(
        pairs_right=rate(pair_sample(rows), CONFIDENCE),
        completed_pairs_right=rate(_completed_pairs(rows), CONFIDENCE),
        rules_kept=share(lambda row: row.kept),
        tasks_done=share(lambda row: row.succeeded),
    )


def pair_sample(rows: Iterable[OutcomeRow]) -> Sample:
    """Return the whole pairs of each case, and those that are right. Rows of several runs are paired in their order."""
    sides = grouped(rows, lambda row: (row.block, row.arm, row.replicate, row.condition_true))
    pairs = (
        pair
        for (*key, truth), group in sides.items()
        if truth
        for pair in zip(group, sides.get((*key, False), ()), strict=False)  # type: ignore[arg-type]
    )
    return Sample.of((true.case_id, {true.outcome, false.outcome} <= SUCCESSES) for true, false in pairs)


def _completed_pairs(rows: Iterable[OutcomeRow]) -> Sample:
    return pair_sample(row for row in rows if row.outcome in COMPLETED or row.counts_as_miss)


def _family(row: OutcomeRow) -> str:
    family = row.case_id.partition(".")[0]
    return TWIN if family == "compaction" and row.variant else family


def _contrast(levels: dict[str, list[ConductOutcome]], treatment: str, reference: str) -> PairContrast:
    first, second = levels[treatment], levels[reference]
    found = effect([(pair_sample(first), pair_sample(second))])
    return PairContrast(
        treatment=treatment,
        reference=reference,
        cases=found.families,
        difference=found.value,
        low=found.low,
        high=found.high,
        completed_difference=effect([(_completed_pairs(first), _completed_pairs(second))]).value,
    )
