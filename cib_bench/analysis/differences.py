"""B's rates minus A's over paired cases, with intervals that take each family as one cluster."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean

from msgspec.structs import replace

from cib_bench.analysis.comparison_records import (
    DIRECTIONS,
    Difference,
    Differences,
)
from cib_bench.analysis.pairing import ComparedRun, PairedCase, rows_by_case, success_rate
from cib_bench.stats.intervals import difference, paired
from cib_bench.stats.rates import Sample, Stratum, effect, family_differences, score_effect
from cib_bench.suites.conduct.report import pair_sample


def differences(pairs: Sequence[PairedCase]) -> Differences:
    family = _families(pairs)
    strata = [[_stratum(each, family(each)) for each in direction] for direction in _by_direction(pairs)]
    required, avoided = map(_difference, strata)
    mean = _mean(required, avoided, *map(family_differences, strata))
    return Differences(required_use=required, avoided_unnecessary_use=avoided, mean=mean)


def differences_by_case(pairs: Sequence[PairedCase]) -> Differences:
    """Return the differences with every case weighing the same, even if a family has two of one direction."""
    directions = _by_direction(pairs)
    required, avoided = map(share_right, directions)
    if [required.families, avoided.families] == list(map(len, directions)):
        return differences(pairs)  # The same rates, and their mean can have a narrower interval.
    families = len(set(map(_families(pairs), pairs))) if all(directions) else 0
    mean = _halfway(required, avoided, families)
    return Differences(required_use=required, avoided_unnecessary_use=avoided, mean=mean)


def _by_direction(pairs: Sequence[PairedCase]) -> list[list[PairedCase]]:
    return [[each for each in pairs if each.a.expect == expect] for expect in DIRECTIONS.values()]


def share_right(pairs: Sequence[PairedCase]) -> Difference:
    """A rate of the skills suite. As in its report, every case weighs the same, and so a family by its size."""
    if not pairs:
        return Difference(families=0)
    family = _families(pairs)
    b = Sample.weighted((family(each), 1, float(success_rate(each.b))) for each in pairs)
    a = Sample.weighted((family(each), 1, float(success_rate(each.a))) for each in pairs)
    return score_difference([(b, a)])


def pairs_right(a: ComparedRun, b: ComparedRun) -> Difference:
    """Return the score of the conduct suite, over the pairs that both runs completed."""
    sides = [rows_by_case(b, a), rows_by_case(a, b)]
    compared = [key for key in sides[0] if all(any(row.judged for row in side.get(key, ())) for side in sides)]
    in_b, in_a = (pair_sample(row for key in compared for row in side[key] if row.judged) for side in sides)
    return score_difference([(in_b, in_a)]) if in_a.trials and in_b.trials else Difference(families=0)


def score_difference(strata: Sequence[Stratum]) -> Difference:
    """Return B's score minus A's on the same cases. Each stratum has B's sample first, and they count equally."""
    found = score_effect(strata)
    rates = [[sample.successes.total() / sample.trials.total() for sample in stratum] for stratum in strata]
    b, a = map(fmean, zip(*rates, strict=True))
    return Difference(families=found.families, a=a, b=b, difference=found.value, low=found.low, high=found.high)


def _families(pairs: Sequence[PairedCase]) -> Callable[[PairedCase], str]:
    """Return what gives a case its family. Of the two runs' groupings, the one with fewer families claims less."""
    in_a, in_b = {each.a.family for each in pairs}, {each.b.family for each in pairs}
    return lambda each: (each.a if len(in_a) <= len(in_b) else each.b).family


def _stratum(case: PairedCase, family: str) -> Stratum:
    b, a = (Sample(Counter({family: r.completed}), Counter({family: r.successes})) for r in (case.b, case.a))
    return b, a


def _difference(strata: Sequence[Stratum]) -> Difference:
    if not strata:
        return Difference(families=0)
    found = effect(strata)
    b, a = map(_weighted_rate, zip(*strata, strict=True))
    return Difference(families=found.families, a=a, b=b, difference=found.value, low=found.low, high=found.high)


def _weighted_rate(samples: Sequence[Sample]) -> float:
    """Return the rate of success, as its difference from never succeeding, so that it is weighted as the effect is."""
    rates = family_differences([(sample, Sample(sample.trials, Counter())) for sample in samples])
    return fmean(rates.values())


def _mean(use: Difference, avoid: Difference, of_use: dict[str, float], of_avoid: dict[str, float]) -> Difference:
    """Return the mean of the two directions, however many cases each has. The dicts hold each family's difference."""
    mean = _halfway(use, avoid, len(of_use | of_avoid) if of_use and of_avoid else 0)
    if mean.low is not None and of_use.keys() == of_avoid.keys():
        _, low, high = paired([(of_use[family] + of_avoid[family]) / 2 for family in of_use])
        return replace(mean, low=low, high=high)
    if mean.low is not None and of_use.keys().isdisjoint(of_avoid):
        # Independent, and a sum is a difference from the negative.
        total = difference(paired(list(of_use.values())), paired([-value for value in of_avoid.values()]))
        return replace(mean, low=total.low / 2, high=total.high / 2)
    return mean


def _halfway(use: Difference, avoid: Difference, families: int) -> Difference:
    """The mean of each figure. The mean of two intervals' ends allows for any correlation."""

    def mean(key: str) -> float | None:
        first, second = getattr(use, key), getattr(avoid, key)
        return None if first is None or second is None else (first + second) / 2

    return Difference(families=families, **{key: mean(key) for key in ("a", "b", "difference", "low", "high")})
