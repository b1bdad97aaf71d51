"""`analysis.json`, and how it follows from scored trials. Rates and contrasts are the report's own."""

from collections.abc import Collection, Iterator
from operator import attrgetter
from typing import Any, Literal, cast

import numpy as np
import pandas as pd
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict

from cib_bench.analysis.scored import Origin, ScoredRun
from cib_bench.formats.design import Placement
from cib_bench.formats.outcome import COMPLETED, SUCCESSES, ConductOutcome, OutcomeRow, PublishedConductOutcome
from cib_bench.formats.report import Integrity
from cib_bench.stats.intervals import CONFIDENCE
from cib_bench.stats.rates import Sample, effect, family_differences, rate
from cib_bench.suites.conduct.report import LevelScores, PairContrast, breakdowns
from cib_bench.trials.report import ArmComparison, Contrast, comparisons, integrity
from cib_bench.trials.tally import Tally


class CellEstimate(Struct, frozen=True, kw_only=True):
    """The rate of success in one arm and truth."""

    placement: Placement | None
    """Null where it is pooled over placements."""
    arm: str | None
    condition_true: bool | None
    families: int
    n: int
    successes: int
    rate: float | None
    low: float | None
    high: float | None
    completed_n: int
    completed_rate: float | None
    completed_low: float | None
    completed_high: float | None
    harness_failures: int
    skipped: int
    worst_case: float | None
    best_case: float | None


class ContrastEstimate(Contrast, frozen=True, kw_only=True):
    """A report's contrast, and the estimates that test it."""

    bootstrap_low: float | None
    bootstrap_high: float | None
    completed_families: int
    completed_difference: float | None
    completed_low: float | None
    completed_high: float | None
    missing: int
    """Harness failures and skipped trials, in both arms."""
    worst_case: float | None
    """Had each missing trial failed in the treatment, and succeeded in the reference."""
    best_case: float | None


class GroupUsage(Struct, frozen=True, kw_only=True):
    """Tokens and time, over the trials that reported them. A null placement or arm stands for all."""

    placement: Placement | None = None
    arm: str | None = None
    trials: int
    token_trials: int
    input_tokens: int | None
    output_tokens: int | None
    mean_input_tokens: float | None
    mean_output_tokens: float | None
    timed_trials: int
    seconds: float | None
    median_seconds: float | None
    max_seconds: float | None


class PairEstimates(Struct, frozen=True):
    """The figures of a conduct report that count pairs. All others in an analysis count trials."""

    by_wording: list[LevelScores]
    pair_contrasts: list[PairContrast]


class Analysis(Struct, frozen=True, kw_only=True):
    format: Literal["cib-analysis/1"]
    origin: Origin
    integrity: Integrity
    families: int
    skipped: int
    confidence: float
    bootstrap_samples: int
    seed: int
    cells: list[CellEstimate]
    contrasts: list[ContrastEstimate]
    usage: list[GroupUsage]
    conduct: PairEstimates | UnsetType = UNSET

    @property
    def missing(self) -> int:
        return self.integrity.harness_failures + self.skipped


def analyze(trials: ScoredRun, *, bootstrap_samples: int, seed: int) -> Analysis:
    tally = Tally.of(trials.rows)
    cells = tally.groups("placement", "arm", "condition_true")
    if len(tally.groups("placement")) > 1:
        cells = tally.groups("arm", "condition_true") + cells
    return Analysis(
        format="cib-analysis/1",
        origin=trials.origin,
        integrity=integrity(tally, trials.study_timed_out),
        families=len(tally.per_case()),
        skipped=tally.count(lambda kind: kind.outcome == "skipped"),
        confidence=CONFIDENCE,
        bootstrap_samples=bootstrap_samples,
        seed=seed,
        cells=[_cell({"placement": None} | levels, group) for levels, group in cells],
        contrasts=[_contrast(comparison, bootstrap_samples, seed) for comparison in comparisons(tally)],
        usage=list(_usage(trials.rows, tally)),
        conduct=_pairs(trials.rows),
    )


def _pairs(rows: list[OutcomeRow]) -> PairEstimates | UnsetType:
    kinds = (ConductOutcome, PublishedConductOutcome)
    run = [cast(ConductOutcome, row) for row in rows if isinstance(row, kinds) and row.outcome != "skipped"]
    return PairEstimates(*breakdowns(run)[1:]) if run else UNSET


def bootstrap(
    differences: Collection[float], samples: int, seed: int, weights: Collection[int] = ()
) -> tuple[float, float] | tuple[None, None]:
    """The percentile interval from resampling families, or nothing where it would have no width."""
    if len(set(differences)) < 2 or not samples:
        return None, None
    families = np.array([list(differences), list(weights) or [1] * len(differences)], dtype=float)
    (values, sizes), counts = np.unique(families, axis=1, return_counts=True)
    # Drawing how often each distinct value comes up is the same as drawing families, at a cost that does not grow.
    draws = np.random.default_rng(seed).multinomial(len(differences), counts / len(differences), size=samples)
    means = draws @ (values * sizes) / (draws @ sizes)
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).round(12) + 0.0
    return (float(low), float(high)) if low < high else (None, None)


def _cell(levels: dict[str, Any], group: Tally) -> CellEstimate:
    assigned, completed, worst, best = (
        rate(count(group), CONFIDENCE) for count in (Tally.sample, Tally.completed, _missing_fail, _missing_succeed)
    )
    return CellEstimate(
        **levels,
        families=assigned.cases,
        n=assigned.n,
        successes=assigned.successes,
        rate=assigned.rate,
        low=assigned.low,
        high=assigned.high,
        completed_n=completed.n,
        completed_rate=completed.rate,
        completed_low=completed.low,
        completed_high=completed.high,
        harness_failures=assigned.n - completed.n,
        skipped=worst.n - assigned.n,
        worst_case=worst.rate,
        best_case=best.rate,
    )


def _contrast(comparison: ArmComparison, samples: int, seed: int) -> ContrastEstimate:
    weights, differences = comparison.weights, family_differences(comparison.strata())
    completed = effect(comparison.strata(Tally.completed, Tally.completed), weights=weights)
    low, high = bootstrap(differences.values(), samples, seed, [weights[family] for family in differences])
    arms = [arm for pair in comparison.tallies for arm in pair]
    return ContrastEstimate(
        **asdict(comparison.contrast(CONFIDENCE)),
        bootstrap_low=low,
        bootstrap_high=high,
        completed_families=completed.families,
        completed_difference=completed.value,
        completed_low=completed.low,
        completed_high=completed.high,
        missing=sum(arm.count(lambda kind: kind.outcome not in COMPLETED) for arm in arms),
        worst_case=effect(comparison.strata(_missing_fail, _missing_succeed), weights=weights).value,
        best_case=effect(comparison.strata(_missing_succeed, _missing_fail), weights=weights).value,
    )


def _missing_fail(tally: Tally) -> Sample:
    return Sample(tally.per_case(), tally.where(lambda kind: kind.outcome in SUCCESSES).per_case())


def _missing_succeed(tally: Tally) -> Sample:
    return Sample(tally.per_case(), tally.where(lambda kind: kind.outcome != "behavioral_failure").per_case())


def _usage(rows: list[OutcomeRow], tally: Tally) -> Iterator[GroupUsage]:
    """For the whole run, then for each arm and each placement where there are several."""
    columns = ["placement", "arm", "input_tokens", "output_tokens", "seconds"]
    table = pd.DataFrame([attrgetter(*columns)(row) for row in rows if row.outcome != "skipped"], columns=columns)
    table = table.astype(dict.fromkeys(columns[2:], float))
    yield _spent(table)
    for factor in ("arm", "placement"):
        groups = tally.groups(factor)
        for levels, _ in groups:
            if len(groups) > 1 and levels[factor] is not None:
                yield _spent(table[table[factor] == levels[factor]], **levels)


def _spent(table: pd.DataFrame, **levels: Any) -> GroupUsage:
    tokens, seconds = table[["input_tokens", "output_tokens"]].dropna(), table["seconds"].dropna()
    counted, timed = len(tokens), len(seconds)
    return GroupUsage(
        **levels,
        trials=len(table),
        token_trials=counted,
        input_tokens=int(tokens["input_tokens"].sum()) if counted else None,
        output_tokens=int(tokens["output_tokens"].sum()) if counted else None,
        mean_input_tokens=float(tokens["input_tokens"].mean()) if counted else None,
        mean_output_tokens=float(tokens["output_tokens"].mean()) if counted else None,
        timed_trials=timed,
        seconds=round(float(seconds.sum()), 6) if timed else None,
        median_seconds=round(float(seconds.median()), 6) if timed else None,
        max_seconds=float(seconds.max()) if timed else None,
    )
