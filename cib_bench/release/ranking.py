"""Pools published runs into rows, and ranks the rows with ties.

Every assigned trial of every run counts, and a harness failure scores zero, so no dropped trial improves a row.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from operator import attrgetter
from typing import Any, NamedTuple, get_args

from cib_bench.formats.outcome import Provenance
from cib_bench.formats.report import Estimate
from cib_bench.release.submissions import Submission
from cib_bench.stats.rates import Sample, grouped, score_effect
from cib_bench.suites import HEADLINE_SUITE, SUITES, get_suite

PROVENANCES: tuple[Provenance, ...] = get_args(Provenance)

_TESTED = attrgetter("agent", "model", "reasoning_effort", "scripted", "temperature", "max_output_tokens")


@dataclass(frozen=True, eq=False)
class PooledRuns:
    """A row of a table: the runs of one agent, model and effort."""

    runs: tuple[Submission, ...]

    @cached_property
    def outcomes(self) -> list[Any]:
        return [row for run in self.runs for row in run.report.rows]

    @cached_property
    def scores(self) -> dict[str, Estimate]:
        return get_suite(self.runs[0].suite).scores(self.outcomes)

    @property
    def score(self) -> Estimate:
        """The one that ranks."""
        return next(iter(self.scores.values()))

    @property
    def points(self) -> float:
        """The score's rate, rounded so that equal scores are equal however they were summed."""
        return round(self.score.rate or 0, 9)

    @cached_property
    def samples(self) -> dict[str, Sample]:
        return get_suite(self.runs[0].suite).samples(self.outcomes)

    def beats(self, other: "PooledRuns") -> bool:
        """Whether its score is higher, and the interval of their difference, paired by case, is above zero."""
        if self.points <= other.points:
            return False
        low = score_effect([(sample, other.samples[name]) for name, sample in self.samples.items()]).low
        return low is not None and low > 0


class Rank(NamedTuple):
    """The places that a row may have. They differ if it is tied with another row."""

    best: int
    worst: int


@dataclass(frozen=True)
class ResultsTable:
    """The results of one split and provenance, with the highest score first."""

    suite: str
    split: str
    provenance: Provenance
    ranked: list[PooledRuns]
    unranked: list[PooledRuns]
    """Runs without a sandbox, in which the agent could read the run's secrets."""

    @property
    def rows(self) -> list[PooledRuns]:
        return self.ranked + self.unranked

    def rank(self, row: PooledRuns) -> Rank | None:
        if row not in self.ranked:
            return None
        above = sum(loser is row for _, loser in self._wins)
        below = sum(winner is row for winner, _ in self._wins)
        return Rank(1 + above, len(self.ranked) - below)

    @cached_property
    def _wins(self) -> list[tuple[PooledRuns, PooledRuns]]:
        return [(higher, lower) for higher, lower in combinations(self.ranked, 2) if higher.beats(lower)]


def suite_order() -> list[str]:
    return sorted(SUITES, key=lambda suite: suite != HEADLINE_SUITE)


def results_tables(submissions: Iterable[Submission]) -> list[ResultsTable]:
    """In the order of the page, which does not depend on that of `submissions`."""
    ordered = sorted(submissions, key=lambda each: each.digest)
    tables = []
    for place, runs in grouped(ordered, lambda each: (each.suite, each.run.split or "", each.provenance)).items():
        ranked = _rows(each for each in runs if each.run.sandboxed)
        unranked = _rows(each for each in runs if not each.run.sandboxed)
        tables.append(ResultsTable(*place, ranked, unranked))
    suites = suite_order()
    return sorted(tables, key=lambda each: (suites.index(each.suite), each.split, PROVENANCES.index(each.provenance)))


def _rows(runs: Iterable[Submission]) -> list[PooledRuns]:
    pools = grouped(runs, lambda each: _TESTED(each.run))
    return sorted((PooledRuns(tuple(pool)) for pool in pools.values()), key=lambda row: -row.points)
