"""Rates of a tally, with intervals clustered by case."""

from collections import Counter
from collections.abc import Collection
from itertools import repeat
from typing import NamedTuple

from cib_bench.formats.design import GATED_PLACEMENTS
from cib_bench.formats.outcome import COMPLETED, SUCCESSES
from cib_bench.report.records import Estimate, Rate, Rates, Scores
from cib_bench.report.statistics import Cluster, clustered, equivalent_trials
from cib_bench.report.tally import Tally


class Sample(NamedTuple):
    """Trials and successes in each case. Skipped trials are left out."""

    trials: Counter[str]
    successes: Counter[str]

    @staticmethod
    def of(tally: Tally) -> "Sample":
        return Sample(
            tally.where(lambda kind: kind.outcome != "skipped").per_case(),
            tally.where(lambda kind: kind.outcome in SUCCESSES).per_case(),
        )


def scores(tally: Tally, confidence: float) -> Scores:
    completed = tally.where(lambda kind: kind.outcome in COMPLETED)
    gated = all(kind.placement in GATED_PLACEMENTS for kind in tally.kinds)
    harness_failures = tally.count(lambda kind: kind.outcome == "harness_failure")
    assigned = rates(tally, confidence)
    return Scores(
        assigned=assigned,
        completed=rates(completed, confidence) if harness_failures else assigned,
        opened=rates(completed.where(lambda kind: kind.opened), confidence) if gated else None,
        harness_failures=harness_failures,
    )


def rates(tally: Tally, confidence: float) -> Rates:
    use = Sample.of(tally.where(lambda kind: kind.expect == "use"))
    avoid = Sample.of(tally.where(lambda kind: kind.expect == "avoid"))
    return Rates(
        required_use=rate(use, confidence),
        avoided_unnecessary_use=rate(avoid, confidence),
        mean=mean_of_both(use, avoid, confidence),
    )


def rate(sample: Sample, confidence: float) -> Rate:
    n, successes = sample.trials.total(), sample.successes.total()
    if not n:
        return Rate(rate=None, low=None, high=None, cases=0, successes=0, n=0)
    clusters = [Cluster(size, hits / size, copies) for (size, hits), copies in _alike(sample.trials, *sample)]
    _, low, high = clustered(clusters, n, confidence)
    # Divided afresh, so that 4 of 5 meets a threshold of 0.8 whatever the clusters' rates rounded to.
    return Rate(rate=successes / n, low=low, high=high, cases=len(sample.trials), successes=successes, n=n)


def mean_of_both(use: Sample, avoid: Sample, confidence: float) -> Estimate:
    n_use, n_avoid = use.trials.total(), avoid.trials.total()
    if not n_use or not n_avoid:
        return Estimate(rate=None, low=None, high=None, cases=0)
    cases = use.trials.keys() | avoid.trials.keys()
    clusters = []
    for (use_size, use_hits, avoid_size, avoid_hits), copies in _alike(cases, *use, *avoid):
        # A trial weighs 1 / (trials in its direction). Both are scaled up to whole numbers, which do not round.
        weight = use_size * n_avoid + avoid_size * n_use
        clusters.append(Cluster(weight, (use_hits * n_avoid + avoid_hits * n_use) / weight, copies))
    _, low, high = clustered(clusters, equivalent_trials([n_use, n_avoid]), confidence)
    mean = (use.successes.total() * n_avoid + avoid.successes.total() * n_use) / (2 * n_use * n_avoid)
    return Estimate(rate=mean, low=low, high=high, cases=len(cases))


def _alike(cases: Collection[str], *counts: Counter[str]) -> list[tuple[tuple[int, ...], int]]:
    """Each distinct row of counts, and how many cases have it. However many cases there are, these are few."""
    return list(Counter(zip(*(map(count.get, cases, repeat(0)) for count in counts), strict=True)).items())
