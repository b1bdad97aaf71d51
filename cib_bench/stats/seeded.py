"""Randomness drawn from SHA-256, so that a seed gives the same bytes on every Python, which `random` may not."""

import hashlib
import itertools
from collections.abc import Iterable, Sequence
from typing import TypeVar

from cib_bench.formats.canonical import json_line

T = TypeVar("T")
Label = str | int | None


def opaque(*labels: Label, length: int = 16) -> str:
    """Hex digits that depend on every label and show none of them."""
    return hashlib.sha256(json_line(labels)).hexdigest()[:length]


class SeededRandom:
    """A stream of random choices that its labels fix."""

    def __init__(self, *labels: Label) -> None:
        self._seed = json_line(labels)
        self._counter = itertools.count()

    def below(self, bound: int) -> int:
        digest = hashlib.sha256(b"%b%d" % (self._seed, next(self._counter))).digest()
        # With 256 bits, the bias of a remainder is far too small to matter.
        return int.from_bytes(digest, "big") % bound

    def choice(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def sample(self, options: Iterable[T], count: int) -> list[T]:
        """`count` different options in random order, by Fisher and Yates's shuffle."""
        items = list(options)
        for index in range(count):
            other = index + self.below(len(items) - index)
            items[index], items[other] = items[other], items[index]
        return items[:count]

    def shuffled(self, options: Sequence[T]) -> list[T]:
        return self.sample(options, len(options))


def fresh_names(draws: SeededRandom, prefix: str, count: int) -> list[str]:
    """All of one length, so that sorting them as text and by number agree."""
    return [f"{prefix}{number}" for number in draws.sample(range(100, 1000), count)]
