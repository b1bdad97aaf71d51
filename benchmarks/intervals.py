"""Seeded coverage and power of the intervals: the tables of docs/statistics.md.

Run from the repository's root: python -m benchmarks.intervals [rates] [contrasts] [power]
"""

import sys
from functools import cache, lru_cache, partial

import numpy as np

from cib_bench.analysis.estimates import bootstrap
from cib_bench.stats.intervals import BASE_RATE, CORRELATION, detectable_difference, paired
from tests.support.simulation import CORRELATIONS, RATES, SHAPES, both_rates, coverage, one_rate

RUNS = 4000
ARMS = ((0.5, 0.5), (0.7, 0.5), (0.9, 0.5), (0.9, 0.1), (0.98, 0.9), (1, 0.95), (1, 0.8))
DESIGNS = ((12, 1), (12, 6), (3, 6), (40, 6))
"""Families, and trials in each family and arm."""
SETTINGS = ((0, False), (0.2, False), (0.5, False), (1, False), (0.5, True), (1, True))
"""The correlation, and whether a family is hard in both arms alike."""


def rates():
    for estimate in (one_rate, both_rates):
        print(f"\n{estimate.__name__}: lowest coverage over {RATES}, and most often too high, at {CORRELATIONS}")
        for name, sizes in SHAPES.items():
            grid = [
                [coverage(partial(estimate, sizes=sizes, truth=p, correlation=c), p, RUNS) for p in RATES]
                for c in CORRELATIONS
            ]
            lowest = [min(covered for covered, _ in line) for line in grid]
            print_row(name, *lowest, max(above for line in grid for _, above in line))


def contrasts():
    print(f"\nLowest coverage over {SETTINGS}, for {DESIGNS}; then the bootstrap's on one placement of core")
    for first, second in ARMS:
        truth = round(first - second, 12)
        lowest = [
            min(covering(map(interval, runs(*design, first, second, *setting)), truth) for setting in SETTINGS)
            for design in DESIGNS
        ]
        print_row(f"{first} and {second}", *lowest, covering(map(resampled, runs(12, 1, first, second, 0)), truth))


def power():
    def found(*setting):
        return sum(low > 0 for low, _ in map(interval, runs(*setting, CORRELATION))) / RUNS

    print("\nThe detectable difference, and how often it is found")
    for families, n in ((5, 6), (12, 1), (12, 6), (12, 30), (40, 6)):
        half = detectable_difference(families, n) / 2
        print_row(f"{families} x {n} | {200 * half:.0f}", found(families, n, BASE_RATE + half, BASE_RATE - half))
    print("\nHow often a planted difference is found in one placement of core, and pooled")
    for first, second in ARMS:
        print_row(f"{first} and {second}", found(12, 1, first, second), found(12, 6, first, second))


def runs(families, trials, first, second, correlation, alike=False):
    """Each run's differences by family. This is the tests' `two_arms`, drawn for all runs at once."""
    rng, shape = np.random.default_rng(1), (RUNS, families)

    def chances(truth):
        if correlation == 0 or truth == 1:
            return np.full(shape, truth)
        if correlation == 1:
            return rng.binomial(1, truth, shape)
        return rng.beta(truth * (1 / correlation - 1), (1 - truth) * (1 / correlation - 1), shape)

    reference = chances(second)
    treatment = 1 - (1 - first) / (1 - second) * (1 - reference) if alike else chances(first)
    return map(tuple, (np.sort(rng.binomial(trials, treatment) - rng.binomial(trials, reference)) / trials).tolist())


@lru_cache(maxsize=100_000)
def interval(differences):
    return paired(differences)[1:]


@cache
def resampled(differences):
    return bootstrap(differences, 10_000, 0)


def covering(intervals, truth):
    """An interval that is withheld for having no width counts as a miss."""
    return sum(low is not None and low <= truth <= high for low, high in intervals) / RUNS


def print_row(name, *shares):
    print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    tables = {"rates": rates, "contrasts": contrasts, "power": power}
    for name in sys.argv[1:] or tables:
        tables[name]()
