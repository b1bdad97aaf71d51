from functools import partial

import pytest

from cib_bench.stats.intervals import BASE_RATE, CORRELATION, POWER, detectable_difference, paired
from tests.support.simulation import found, two_arms


@pytest.mark.parametrize(("families", "trials"), [(5, 6), (12, 1), (12, 6), (40, 3)])
def test_the_detectable_difference_is_found_in_four_runs_of_five(families, trials):
    half = detectable_difference(families, trials) / 2
    arms = {"treatment": BASE_RATE + half, "reference": BASE_RATE - half}
    draw = partial(two_arms, sizes=[trials] * families, correlation=CORRELATION, **arms)
    assert found(draw, 800) == pytest.approx(POWER, abs=0.06)


def test_nothing_can_be_found_where_even_the_largest_difference_would_not_be():
    for families in range(1, 7):
        assert (detectable_difference(families, 100) is None) == (paired([1] * families).low <= 0)
    assert detectable_difference(0, 1) is detectable_difference(12, 0) is None


def test_more_families_help_more_than_more_replicates():
    assert detectable_difference(72, 6) < detectable_difference(12, 36) < detectable_difference(12, 6)
