"""What difference between two arms a design of a given size can find."""

from math import sqrt
from statistics import NormalDist

from cib_bench.report.statistics import CONFIDENCE

POWER = 0.8
BASE_RATE = 0.5
"""The mean of the two arms' rates. Trials vary most at a half."""
CORRELATION = 0.1
"""Between trials of one family in one arm. What a family's arms have in common cancels, and is not counted."""

ASSUMPTIONS = (
    f"{POWER:.0%} power for a {CONFIDENCE:.0%} interval, rates either side of {BASE_RATE:.0%}, "
    f"and a correlation of {CORRELATION} within a family and arm"
)


def detectable_difference(families: int, trials_per_family: int) -> float | None:
    """The smallest difference of rates, to a hundredth, whose interval excludes zero in 80% of runs.

    `trials_per_family` counts one arm of one contrast: the replicates, times the placements if they are pooled.
    None means that no difference can be found, as with fewer than four families.
    """
    normal = NormalDist()
    z = normal.inv_cdf((1 + CONFIDENCE) / 2)
    if families <= z * z or trials_per_family < 1:
        return None
    # `paired` excludes zero when the mean of the families' differences is above this many of their deviations.
    bar = z / sqrt(families - z * z)
    # The mean and the deviation both vary from run to run, and each is taken to be normal.
    needed = bar * sqrt(1 - 1.5 / families) + normal.inv_cdf(POWER) * sqrt((1 + bar * bar / 2) / families)
    # Whole trials make the mean move in steps, which costs a little power. A quarter step fits the simulation.
    step = 0.25 / (families * trials_per_family)
    differences = (points / 100 for points in range(1, 101))
    return next((d for d in differences if d - step >= needed * _deviation(d, trials_per_family)), None)


def _deviation(difference: float, trials: int) -> float:
    """Of one family's difference."""
    rates = (BASE_RATE + difference / 2, BASE_RATE - difference / 2)
    return sqrt(sum(rate * (1 - rate) for rate in rates) * (1 + (trials - 1) * CORRELATION) / trials)
