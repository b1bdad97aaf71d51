"""Seeded coverage of the intervals. benchmarks/intervals.py prints the tables of the docs from it."""

import random
from collections import Counter
from fractions import Fraction
from functools import cache

from cib_bench.authoring.holdout import held_out
from cib_bench.check.regression import CaseRates, Group, judge_flips, judge_new, with_rates_before
from cib_bench.formats.gate import Thresholds
from cib_bench.project.library import CheckCase
from cib_bench.stats.rates import Sample, effect, mean_of_both, rate
from cib_bench.suites.skills.splits import published

RATES = (0.5, 0.8, 0.9, 0.95, 0.99)
SHAPES = {
    "12 x 18 (`core`)": [18] * 12,
    "12 x 3": [3] * 12,
    "12 x 1": [1] * 12,
    "5 x 20": [20] * 5,
    "60 x 5": [5] * 60,
    "12 of 1 to 60": [1, 1, 2, 2, 3, 4, 6, 8, 12, 20, 30, 60],
}
CORRELATIONS = (0, 0.05, 0.2, 0.5, 1)


def case_rate(rng, truth, correlation):
    """Beta-distributed about `truth`. At a correlation of 1, a case always succeeds or always fails."""
    if correlation == 0 or truth == 1:
        return truth
    if correlation == 1:
        return float(rng.random() < truth)
    scale = 1 / correlation - 1
    return rng.betavariate(truth * scale, (1 - truth) * scale)


def sample(rng, sizes, chances):
    successes = [sum(rng.random() < chance for _ in range(size)) for size, chance in zip(sizes, chances, strict=True)]
    return Sample(Counter(dict(enumerate(sizes))), Counter(dict(enumerate(successes))))


def one_rate(rng, sizes, truth, correlation):
    return rate(sample(rng, sizes, [case_rate(rng, truth, correlation) for _ in sizes]), 0.95)


def both_rates(rng, sizes, truth, correlation):
    """A family is as hard in one direction as in the other, which is the worst case for their mean."""
    chances = [case_rate(rng, truth, correlation) for _ in sizes]
    return mean_of_both(sample(rng, sizes, chances), sample(rng, sizes, chances), 0.95)


def two_arms(rng, sizes, treatment, reference, correlation, alike=False):
    return effect([two_samples(rng, sizes, treatment, reference, correlation, alike)])


def compared_on_skills(rng, split, better, worse, correlation, alike):
    """The difference that `cib compare` gives as `right`, and each agent's own score."""
    samples = two_samples(rng, cluster_sizes(split), better, worse, correlation, alike)
    return effect([samples]), *(rate(each, 0.95) for each in samples)


@cache
def cluster_sizes(split):
    return list(Counter(row.case_id for row in published(split).rows).values())


def two_samples(rng, sizes, treatment, reference, correlation, alike):
    """If `alike`, a family is hard in both arms: the treatment fails a fixed part as often as the reference."""
    chances = [[case_rate(rng, arm, correlation) for _ in sizes] for arm in (treatment, reference)]
    if alike:
        part = (1 - treatment) / (1 - reference)
        chances[0] = [1 - part * (1 - chance) for chance in chances[1]]
    return tuple(sample(rng, sizes, arm) for arm in chances)


def found(draw, runs):
    """The share of intervals that lie wholly above zero."""
    return coverage(draw, 0, runs)[1]


def coverage(draw, truth, runs):
    """The shares of intervals that hold the truth, and that lie wholly above it."""
    rng = random.Random(1)
    intervals = [draw(rng) for _ in range(runs)]
    return sum(i.low <= truth <= i.high for i in intervals) / runs, sum(i.low > truth for i in intervals) / runs


def noisy_agent(rng, chances, trials):
    """Runs cases that are right by these chances, and adds each round's size to `trials`."""

    def run(names, times):
        trials.append(len(names) * times)
        return Counter({name: sum(rng.random() < chances[name] for _ in range(times)) for name in names})

    return run


def gate_against_baseline(rng, correlation, *, dropped=0, other_model=False):
    """100 cases at 90%, six to a skill, of which the first `dropped` fall to 20%. Whether it fails, and its repeats.

    With `other_model` the baseline's results are of no use, and today's model is right in only 20% of the last skill.
    """
    old = {str(number): 0.9 if number < dropped else case_rate(rng, 0.9, correlation) for number in range(100)}
    old |= {str(number): 0.2 for number in range(96, 100) if other_model}
    new = old | {str(number): 0.2 for number in range(dropped)}
    trials = []
    repeat, replay = noisy_agent(rng, new, trials), noisy_agent(rng, old, trials)

    def case(name):
        now, before = (Fraction(rng.random() < chances[name]) for chances in (new, old))
        return CaseRates(name, Group("use", (str(int(name) // 6),)), now, None if other_model else before)

    flips = judge_flips(with_rates_before(list(map(case, old)), replay), repeat, replay)
    return any(flip.regressed and (not dropped or int(flip.case) < dropped) for flip in flips), sum(trials)


def new_skill_fails(rng, chance):
    """Whether six new cases, each right by this chance, miss the default thresholds."""
    chances = dict.fromkeys("abcdef", chance)
    cases = [CaseRates(name, Group("use"), Fraction(rng.random() < chance)) for name in chances]
    return any(case.failed for case in judge_new(cases, [], Thresholds(), noisy_agent(rng, chances, [])))


def gain_of_an_idle_rewrite(rng, cases=20, truth=0.75, rounds=1):
    """The gain on the held-out cases. With several `rounds` the best of them is reported, which ours never does."""
    asked = [CheckCase(str(number), (str(rng.random()),), ("skill",), None) for number in range(cases)]
    chances = [case_rate(rng, truth, 0.2) for _ in held_out(asked, 0)]
    old, *rewrites = (sample(rng, [1] * len(chances), chances) for _ in range(1 + rounds))
    return max((effect([(new, old)]) for new in rewrites), key=lambda found: found.value)
