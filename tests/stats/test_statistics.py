from collections import Counter
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cib_bench.stats.intervals import Cluster, clustered, difference, paired, wilson
from cib_bench.stats.rates import Sample, effect, score_effect
from tests.support.simulation import SHAPES, both_rates, coverage, one_rate

CORE = SHAPES["12 x 18 (`core`)"]


def pooled(*counts):
    """From each cluster's successes and trials."""
    return clustered([Cluster(n, successes / n) for successes, n in counts], sum(n for _, n in counts))


def test_wilson_matches_newcombes_example():
    assert wilson(81 / 263, 263)[1:] == pytest.approx((0.2553, 0.3662), abs=5e-5)


@pytest.mark.parametrize(
    ("a", "m", "b", "n", "expected"),
    [(56, 70, 48, 80, (0.0524, 0.3339)), (9, 10, 3, 10, (0.1705, 0.8090)), (5, 56, 0, 29, (-0.0381, 0.1926))],
)
def test_a_difference_of_single_trial_clusters_matches_newcombes_examples(a, m, b, n, expected):
    first, second = (pooled(*[(int(i < hits), 1) for i in range(size)]) for hits, size in ((a, m), (b, n)))
    assert difference(first, second)[1:] == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(("threshold", "streak"), [(0.8, 16), (0.9, 35), (0.95, 73)])
def test_a_streak_first_clears_a_threshold_where_published(threshold, streak):
    assert wilson(1, streak - 1).low < threshold < wilson(1, streak).low


def test_other_confidence_levels_use_their_own_quantile():
    assert wilson(1, 10, 0.99).low == pytest.approx(10 / (10 + 2.5758293**2))
    assert wilson(0.3, 10, 0.95) == pytest.approx(wilson(0.3, 10, 0.95 + 1e-12))
    with pytest.raises(ValueError, match="between 0 and 1"):
        wilson(1, 10, 95)


def test_repeating_five_prompts_claims_no_more_than_five_prompts():
    assert pooled(*[(20, 20)] * 5) == pytest.approx(wilson(1, 5))


def test_each_further_failure_lowers_the_lower_end():
    lows = [pooled((20 - failures, 20), *[(20, 20)] * 4).low for failures in range(21)]
    assert lows == sorted(set(lows), reverse=True)


@given(st.lists(st.integers(1, 50).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))), min_size=1))
def test_an_interval_holds_its_estimate_and_is_never_narrower_than_wilsons(counts):
    rate, low, high = pooled(*counts)
    plain = wilson(rate, sum(n for _, n in counts))
    assert 0 <= low <= rate <= high <= 1
    assert low <= plain.low + 1e-12 < plain.high - 1e-12 <= high


@pytest.mark.parametrize("estimate", [one_rate, both_rates])
@pytest.mark.parametrize(("truth", "correlation"), [(0.5, 0.5), (0.9, 0.2), (0.95, 1), (0.99, 0.05)])
def test_intervals_cover_the_truth_on_the_shape_of_core(estimate, truth, correlation):
    covered, too_high = coverage(partial(estimate, sizes=CORE, truth=truth, correlation=correlation), truth, 400)
    assert covered >= 0.93
    assert too_high <= 0.05


@pytest.mark.parametrize("shape", ["5 x 20", "12 of 1 to 60"])
@pytest.mark.parametrize("truth", [0.5, 0.8, 0.95])
def test_all_or_nothing_cases_seldom_give_a_lower_end_above_the_truth(shape, truth):
    assert coverage(partial(one_rate, sizes=SHAPES[shape], truth=truth, correlation=1), truth, 400)[1] <= 0.05


def test_paired_clusters_of_unequal_weight_count_as_fewer():
    differences = [1, 0, 0, -1, 0.5, 1]
    assert paired(differences, weights=[0.3] * 6) == pytest.approx(paired(differences))
    assert paired([*differences, -1], weights=[1] * 6 + [1e-12]) == pytest.approx(paired(differences))
    assert paired([1, 0], weights=[3, 1]).value == 0.75


def test_the_effect_on_a_score_weighs_each_family_as_the_score_does():
    sizes = Counter(large=8, small=1, other=1)
    better, worse = Sample(sizes, Counter(large=8)), Sample(sizes, Counter(small=1, other=1))
    assert score_effect([(better, worse)]).value == pytest.approx(0.8 - 0.2)
    unchanged = Sample(Counter(small=3), Counter(small=1))
    assert score_effect([(better, worse), (unchanged, unchanged)]).value == pytest.approx(0.3)
    even = [tuple(Sample(Counter(a=2, b=2, c=2), Counter(a=2, b=hits)) for hits in (2, 1))]
    assert score_effect(even) == pytest.approx(effect(even))
