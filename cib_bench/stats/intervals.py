"""Intervals and power, when trials come in clusters. docs/statistics.md gives their coverage."""

from collections.abc import Sequence
from math import fsum, hypot, sqrt
from typing import NamedTuple

CONFIDENCE = 0.95

POWER = 0.8
BASE_RATE = 0.5
"""The mean of the two arms' rates. Trials vary most at a half."""
CORRELATION = 0.1
"""Between trials of one family in one arm. What a family's arms have in common cancels, and is not counted."""

ASSUMPTIONS = (
    f"{POWER:.0%} power for a {CONFIDENCE:.0%} interval, rates either side of {BASE_RATE:.0%}, "
    f"and a correlation of {CORRELATION} within a family and arm"
)


class Interval(NamedTuple):
    """An estimate and the two ends of its two-sided interval."""

    value: float
    low: float
    high: float


class Cluster(NamedTuple):
    """Trials that are not independent of each other: those of one family, or of one prompt."""

    weight: float
    """Its share of the estimate, on any scale. Its number of trials gives the pooled rate."""
    rate: float
    copies: float = 1
    """How many clusters have this weight and rate."""


def wilson(rate: float, n: float, confidence: float = CONFIDENCE) -> Interval:
    """The score interval for a rate seen in `n` independent trials (Wilson 1927)."""
    z = _z(confidence)
    return Interval(rate, _wilson_low(rate, n, z), 1 - _wilson_low(1 - rate, n, z))


def clustered(clusters: Sequence[Cluster], n: float, confidence: float = CONFIDENCE) -> Interval:
    """The weighted rate, with a score interval that is never narrower than Wilson's on `n` trials.

    The usual design effect (Kish 1965) is estimated at the observed rate, so it is undefined when every trial
    succeeds, which is where good agents are. Here it is taken at each end of the interval, as a score interval
    takes the variance. With one trial in each cluster the result is Wilson's.
    """
    z = _z(confidence)
    weights = [cluster.weight * cluster.copies for cluster in clusters]
    total = fsum(weights)
    count = total * total / fsum(cluster.weight**2 * cluster.copies for cluster in clusters)

    def lower_end(rates: list[float]) -> tuple[float, float]:
        rate = fsum(w * x for w, x in zip(weights, rates, strict=True)) / total
        if rate == 0:
            return 0.0, 0.0
        # Were the true rate lower, t, because of unseen clusters that always fail, cluster rates would have the
        # variance t * (r - t). That is a binomial's scaled by r, so Wilson's formula solves for t.
        r = fsum(w * x * x for w, x in zip(weights, rates, strict=True)) / total / rate
        return rate, min(r * _wilson_low(min(rate / r, 1), count, z), _wilson_low(rate, n, z))

    rate, low = lower_end([cluster.rate for cluster in clusters])
    _, fewest_failures = lower_end([1 - cluster.rate for cluster in clusters])
    return Interval(rate, low, 1 - fewest_failures)


def difference(treatment: Interval, reference: Interval) -> Interval:
    """One rate minus another, from the interval of each (Newcombe 1998, method 10)."""
    value = treatment.value - reference.value
    return Interval(
        value,
        value - hypot(treatment.value - treatment.low, reference.high - reference.value),
        value + hypot(treatment.high - treatment.value, reference.value - reference.low),
    )


def paired(
    differences: Sequence[float], confidence: float = CONFIDENCE, *, weights: Sequence[float] | None = None
) -> Interval:
    """The mean of differences between two rates, one for each cluster. It never has zero width.

    With one trial a side, each difference is -1, 0 or 1, and this is the score interval of Tango (1998). Other
    differences are scaled to have the variance of such ones, as in `clustered`. Zero is then tested as by flipping
    their signs, which holds however much the clusters differ. Clusters of unequal `weights` count as fewer of equal
    weight (Kish 1965).
    """
    weights = weights or [1] * len(differences)
    weighted, total = list(zip(weights, differences, strict=True)), fsum(weights)
    z, count = _z(confidence), total * total / fsum(w * w for w in weights)
    gain = fsum(w * d for w, d in weighted if d > 0) / total
    loss = fsum(-w * d for w, d in weighted if d < 0) / total
    square = fsum(w * d * d for w, d in weighted) / total
    scale = square / (gain + loss) if square else 1
    unseen = z * z / (count + z * z)
    # Scaling takes no difference to be larger than the scale. Student's interval makes up for those that are.
    student = 0.0
    if scale < 1 and count > 1:
        student = _t(z, count - 1) * sqrt(max(square - (gain - loss) ** 2, 0) / (count - 1))

    def lower_end(gain: float, loss: float, gainers: float) -> float:
        mean = gain - loss
        # Small differences do not rule out a rare large one. So the share of clusters that Wilson's interval allows
        # to be unseen may go the other way: wholly if no cluster gained, and less for each one that did.
        with_unseen = (1 - unseen) * mean - unseen * (1 - gainers / (count + 1))
        return max(-1.0, min(scale * _tango_low(gain / scale, loss / scale, count, z), mean - student, with_unseen))

    low = lower_end(gain, loss, fsum(w for w, d in weighted if d > 0) * count / total)
    high = -lower_end(loss, gain, fsum(w for w, d in weighted if d < 0) * count / total)
    # Rounded, so that differences which cancel give exactly zero.
    return Interval(round(gain - loss, 14) + 0.0, low, high)


def equivalent_trials(strata: Sequence[int]) -> float:
    """What trials are worth when strata of these sizes count equally: the effective sample size of Kish (1965)."""
    return len(strata) ** 2 / fsum(1 / size for size in strata)


def _wilson_low(rate: float, n: float, z: float) -> float:
    # The textbook formula with its numerator rationalised, so that nothing cancels and a rate of 0 gives exactly 0.
    shift = z * z / (2 * n)
    return rate * rate / (rate + shift + sqrt(shift * (shift + 2 * rate * (1 - rate))))


def _tango_low(gain: float, loss: float, n: float, z: float) -> float:
    """By bisection. `gain` and `loss` are the shares of the pairs that differ, each way."""
    rejected, accepted = -1.0, gain - loss
    for _ in range(40):
        t = (rejected + accepted) / 2
        b = gain + loss - t * (2 - gain + loss)
        likeliest_loss = (b + sqrt(max(b * b + 8 * loss * t * (1 - t), 0))) / 4
        if n * (gain - loss - t) ** 2 > z * z * (2 * likeliest_loss + t * (1 - t)):
            rejected = t
        else:
            accepted = t
    return rejected


def _t(z: float, freedom: float) -> float:
    """Student's quantile from the normal one, by the first terms of its series in 1 / `freedom`."""
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


def _z(confidence: float) -> float:
    if confidence == CONFIDENCE:
        return 1.959963984540054
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, not {confidence}")
    return _normal_quantile((1 + confidence) / 2)


def _normal_quantile(share: float) -> float:
    from statistics import NormalDist  # Slow to import, and verification never needs it.

    return NormalDist().inv_cdf(share)


def detectable_difference(families: int, trials_per_family: int) -> float | None:
    """The smallest difference of rates, to a hundredth, whose interval excludes zero in 80% of runs.

    `trials_per_family` counts one arm of one contrast: the replicates, times the placements if they are pooled.
    None means that no difference can be found, as with fewer than four families.
    """
    z = _z(CONFIDENCE)
    if families <= z * z or trials_per_family < 1:
        return None
    # `paired` excludes zero when the mean of the families' differences is above this many of their deviations.
    bar = z / sqrt(families - z * z)
    # The mean and the deviation both vary from run to run, and each is taken to be normal.
    needed = bar * sqrt(1 - 1.5 / families) + _normal_quantile(POWER) * sqrt((1 + bar * bar / 2) / families)
    # Whole trials make the mean move in steps, which costs a little power. A quarter step fits the simulation.
    step = 0.25 / (families * trials_per_family)
    differences = (points / 100 for points in range(1, 101))
    return next((d for d in differences if d - step >= needed * _deviation(d, trials_per_family)), None)


def _deviation(difference: float, trials: int) -> float:
    """Of one family's difference."""
    rates = (BASE_RATE + difference / 2, BASE_RATE - difference / 2)
    return sqrt(sum(rate * (1 - rate) for rate in rates) * (1 + (trials - 1) * CORRELATION) / trials)
