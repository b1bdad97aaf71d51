import hashlib
import itertools
from collections import Counter

from cib_bench.stats.seeded import SeededRandom, opaque


def test_draws_are_the_sha256_of_the_labels_and_a_counter():
    draws = SeededRandom("a", 1)
    expected = [int(hashlib.sha256(b'["a",1]\n%d' % count).hexdigest(), 16) % 1000 for count in range(3)]
    assert [draws.below(1000) for _ in range(3)] == expected


def test_labels_do_not_run_together():
    assert len({opaque("ab", "c"), opaque("a", "bc"), opaque("a", 1), opaque("a", "1"), opaque("a", True)}) == 5


def test_every_order_is_about_as_likely():
    draws = SeededRandom("shuffle")
    counts = Counter(tuple(draws.shuffled("abc")) for _ in range(6000))
    assert set(counts) == set(itertools.permutations("abc"))
    assert all(900 < count < 1100 for count in counts.values())
