import pytest

from cib_bench.agents.cut_prompts import cut_conversation
from cib_bench.models.token_counts import rough_tokens

REQUEST = ["Follow these rules. " * 1500]


@pytest.mark.parametrize(
    ("counts", "cut"),
    [
        ([2050], True),
        ([4095, 4095], True),
        ([7000, 8100, 4098], True),
        ([7000, 8192, 8192], True),
        ([], False),
        ([0, 0], False),
        ([100, 100], False),
        ([7000, 60], False),
        ([8192, 8300], False),
        ([7000, 8194, 9000], False),
        ([7000, 190_000, 8192], False),
    ],
)
def test_only_a_count_that_stops_at_a_context_size_is_a_cut(counts, cut):
    assert bool(cut_conversation(REQUEST, counts)) == cut


def test_the_scripted_models_counts_never_look_cut():
    for length in range(0, 20_000, 4):
        assert not cut_conversation(REQUEST, [rough_tokens("a" * length)] * 2)
