"""Rates and differences of rates, from the counts of each case."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import repeat
from math import fsum
from typing import NamedTuple, TypeVar

from cib_bench.formats.report import Estimate, Rate
from cib_bench.stats.intervals import CONFIDENCE, Cluster, Interval, clustered, difference, equivalent_trials, paired

K = TypeVar("K")
T = TypeVar("T")


class Sample(NamedTuple):
    """Trials and successes in each case. Skipped trials are left out."""

    trials: Counter[str]
    successes: Counter[str]

    @staticmethod
    def of(results: Iterable[tuple[str, bool]]) -> "Sample":
        """Count results, each given after its case."""
        return Sample.weighted((case, 1, int(is_right)) for case, is_right in results)

    @staticmethod
    def weighted(scores: Iterable[tuple[str, float, float]]) -> "Sample":
        """Add up scores, each given after its case and its weight. The sums stand for trials, and need not be whole."""
        sample = Sample(Counter(), Counter())
        for case, weight, score in scores:
            sample.trials[case] += weight  # type: ignore[assignment]
            sample.successes[case] += weight * score  # type: ignore[assignment]
        return sample


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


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


Stratum = tuple[Sample, Sample]
"""The treatment's trials and the reference's, where nothing else sets them apart: in one placement, say."""


class Effect(NamedTuple):
    """One side's rate minus the other's. What cannot be estimated is None."""

    families: int
    paired: bool
    value: float | None = None
    low: float | None = None
    high: float | None = None


def effect(
    strata: Sequence[Stratum], confidence: float = CONFIDENCE, weights: Mapping[str, int] | None = None
) -> Effect:
    """Paired by family. Only sides that share no family at all are compared as independent samples.

    With no `weights`, every family weighs the same.
    """
    if differences := family_differences(strata):
        shares = [weights[family] for family in differences] if weights else None
        return _effect(paired(list(differences.values()), confidence, weights=shares), [len(differences)])
    both = [stratum for stratum in strata if all(side.trials for side in stratum)]
    if not both:
        return Effect(0, paired=True)
    sides = [_merged(samples) for samples in zip(*both, strict=True)]
    treatment, reference = (_weighted(side, confidence, weights) for side in sides)
    return _effect(difference(treatment, reference), [len(side.trials) for side in sides])


def score_effect(strata: Sequence[Stratum]) -> Effect:
    """The difference of two scores on the same cases. Strata count equally, and a family by its share of them."""
    weights: defaultdict[str, float] = defaultdict(float)
    gains: defaultdict[str, float] = defaultdict(float)
    for stratum in strata:
        trials, total = stratum[0].trials, stratum[0].trials.total()
        for family, change in family_differences([stratum]).items():
            weights[family] += trials[family] / total
            gains[family] += trials[family] / total * change
    changes = [round(gains[family] / weight, 14) for family, weight in weights.items()]
    return _effect(paired(changes, weights=list(weights.values())), [len(changes)])


def family_differences(strata: Sequence[Stratum]) -> dict[str, float]:
    """Each family's difference of rates, averaged over the strata in which it has trials on both sides."""
    found: defaultdict[str, list[float]] = defaultdict(list)
    for treatment, reference in strata:
        for family, n in treatment.trials.items():
            if m := reference.trials.get(family):
                found[family].append((treatment.successes[family] * m - reference.successes[family] * n) / (n * m))
    # Rounded, so that a family whose differences cancel is not taken to have gained or lost.
    return {family: round(fsum(values) / len(values), 14) for family, values in found.items()}


def _effect(interval: Interval, families: list[int]) -> Effect:
    """`families` has one count if the sides are paired, and otherwise one for each side."""
    # One family shows nothing of how families differ.
    ends = interval[1:] if min(families) > 1 else (None, None)
    return Effect(sum(families), len(families) == 1, interval.value, *ends)


def _merged(samples: Sequence[Sample]) -> Sample:
    trials, successes = samples[0]
    for sample in samples[1:]:
        trials, successes = trials + sample.trials, successes + sample.successes
    return Sample(trials, successes)


def _weighted(sample: Sample, confidence: float, weights: Mapping[str, int] | None) -> Interval:
    if weights:
        clusters = [Cluster(weights[family], sample.successes[family] / n) for family, n in sample.trials.items()]
        return clustered(clusters, sample.trials.total(), confidence)
    clusters = [Cluster(1, sample.successes[family] / n) for family, n in sample.trials.items()]
    return clustered(clusters, equivalent_trials(list(sample.trials.values())), confidence)
