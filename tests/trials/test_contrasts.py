from functools import partial
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cib_bench.stats.intervals import paired
from tests.support.runs import core, diagnostic, report, row, smoke
from tests.support.simulation import coverage, found, two_arms
from tests.support.views import as_html


def arm(name, successes, n, prefix="", **changes):
    """A trial in each of `n` families, of which the first succeed."""
    return [
        row("use", "pass" if i < successes else "miss", arm=name, case_id=f"{prefix}{i}", **changes) for i in range(n)
    ]


@pytest.mark.parametrize(
    ("a", "m", "b", "n", "expected"),
    [(56, 70, 48, 80, (0.0524, 0.3339)), (9, 10, 3, 10, (0.1705, 0.8090)), (5, 56, 0, 29, (-0.0381, 0.1926))],
)
def test_arms_that_share_no_family_give_newcombes_published_values(a, m, b, n, expected):
    (contrast,) = report(arm("iff", a, m, "a") + arm("if", b, n, "b")).contrasts
    assert (contrast.low, contrast.high) == pytest.approx(expected, abs=5e-5)
    assert not contrast.paired


def test_pairing_finds_six_flips_that_independent_samples_would_hide():
    (together,) = report(arm("iff", 36, 60) + arm("if", 30, 60)).contrasts
    (apart,) = report(arm("iff", 36, 60, "a") + arm("if", 30, 60, "b")).contrasts
    assert apart.low < 0 < together.low


def test_single_trials_exclude_zero_exactly_when_mcnemars_test_rejects():
    for gains, losses in product(range(13), repeat=2):
        interval = paired([1] * gains + [-1] * losses + [0] * (24 - gains - losses))
        assert (interval.low > 0) == (gains - losses > 1.96 * (gains + losses) ** 0.5)


def test_each_end_solves_tangos_equation_with_the_likelihood_maximised_by_search():
    gains, losses, n = 1, 7, 21
    for end in paired([1] * gains + [-1] * losses + [0] * (n - gains - losses))[1:]:
        chances = [i / 20_000 for i in range(20_000) if i / 20_000 > -end and 2 * i / 20_000 < 1 - end]
        q = max(chances, key=lambda q: (q + end) ** gains * q**losses * (1 - 2 * q - end) ** (n - gains - losses))
        assert abs(gains - losses - n * end) / (n * (2 * q + end * (1 - end))) ** 0.5 == pytest.approx(1.96, abs=1e-3)


@given(st.lists(st.integers(-6, 6).map(lambda sixths: sixths / 6), min_size=1))
def test_an_interval_has_width_holds_its_estimate_and_mirrors(differences):
    value, low, high = paired(differences)
    assert -1 <= low <= value <= high <= 1
    assert low < high
    assert paired([-d for d in differences]) == pytest.approx((-value, -high, -low))


@pytest.mark.parametrize("trials", [1, 6], ids=["one placement", "pooled"])
@pytest.mark.parametrize(("first", "second"), [(0.5, 0.5), (0.9, 0.5), (0.98, 0.9), (1, 0.95)])
@pytest.mark.parametrize(("correlation", "alike"), [(0.2, False), (0.5, True)])
def test_intervals_cover_the_truth_on_the_shape_of_core(trials, first, second, correlation, alike):
    draw = partial(
        two_arms, sizes=[trials] * 12, treatment=first, reference=second, correlation=correlation, alike=alike
    )
    assert coverage(draw, first - second, 500)[0] >= 0.93


def test_a_planted_effect_is_found_once_placements_are_pooled():
    draw = partial(two_arms, sizes=[6] * 12, treatment=0.9, reference=0.6, correlation=0.1)
    assert found(draw, 300) >= 0.8


def test_a_contrast_weighs_families_by_their_trials_and_uses_only_those_in_both_arms():
    rows = [row(arm="iff", case_id="a") for _ in range(9)]
    rows += [row("use", "miss", arm=arm, case_id=case) for arm, case in (("iff", "b"), ("if", "a"), ("if", "b"))]
    (contrast,) = report([*rows, row(arm="if", case_id="c")]).contrasts
    assert (contrast.treatment, contrast.reference, contrast.families) == ("iff", "if", 2)
    assert contrast.risk_difference == pytest.approx(10 / 12)


def test_pooling_does_not_take_an_easy_placement_for_a_good_arm():
    easy, hard = {"placement": "prompt_start"}, {"placement": "skill_body"}
    rows = (
        arm("iff", 5, 5, **easy) * 4 + arm("if", 5, 5, **easy) + arm("iff", 0, 5, **hard) + arm("if", 0, 5, **hard) * 4
    )
    (pooled,) = report(rows).pooled_contrasts
    assert (pooled.placement, pooled.families, pooled.risk_difference) == (None, 5, 0)


@pytest.mark.parametrize(
    ("arms", "pairs"),
    [
        (["polite", "iff", "if", None], [("iff", "if"), ("polite", "if")]),
        (["terse", "polite", "loud"], [("polite", "loud"), ("terse", "loud")]),
        (["polite", "if_else_not", "iff"], [("iff", "if_else_not"), ("polite", "iff")]),
    ],
)
def test_own_wordings_are_compared_with_if_or_else_with_the_first_arm(arms, pairs):
    assert [(c.treatment, c.reference) for c in report([row(arm=name) for name in arms]).contrasts] == pairs


def test_two_perfect_arms_do_not_give_a_zero_width_interval():
    (contrast,) = report(arm("if", 12, 12) + arm("iff", 12, 12)).contrasts
    assert (contrast.low, contrast.risk_difference, contrast.high) == pytest.approx((-0.2425, 0, 0.2425), abs=5e-5)


def test_too_little_data_is_not_estimable():
    assert {(c.risk_difference, c.low, c.high) for c in report(smoke()).contrasts} == {(0, None, None)}
    (contrast,) = report([row(arm="if"), row("use", "skipped", arm="iff")]).contrasts
    assert (contrast.families, contrast.risk_difference) == (0, None)
    assert report(diagnostic()).contrasts == report(diagnostic()).pooled_contrasts == []
    assert "not estimable" in as_html(report(smoke()))


def test_the_reports_forest_plot_draws_each_contrast_where_it_lies():
    result = report(core())
    plot = as_html(result).partition('class="plot forest"')[2]
    assert plot.count('class="range"') == 42
    for c in result.pooled_contrasts + result.contrasts:
        assert f'x1="{(c.low + 1) / 2:.2%}" x2="{(c.high + 1) / 2:.2%}"' in plot
