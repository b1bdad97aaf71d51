"""How well the splits can be answered with no understanding: by opening nothing or everything, or by shared words."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

import msgspec
from msgspec import Struct

from cib_bench.formats.design import WatchRow
from cib_bench.formats.workspace import Workspace
from cib_bench.suites.skills.freezing import Split
from cib_bench.suites.skills.splits import published

LIMITS = {
    "core": {"nothing": 0.35, "everything": 0.35, "bm25": 0.65},
    "challenge": {"nothing": 0.35, "everything": 0.35, "bm25": 0.55},
}

_WORD = re.compile(r"[^\W_]+")
_K1, _B = 1.2, 0.75


class SplitAudit(Struct, frozen=True, kw_only=True):
    """The share of a split's trials that each shortcut gets right."""

    split: str
    trials: int
    shortcuts: dict[str, float]
    limits: dict[str, float]

    def leaks(self) -> list[str]:
        return [name for name, score in self.shortcuts.items() if score > self.limits[name]]


class Bm25:
    """Okapi BM25 (Robertson and Zaragoza 2009), with the usual constants and an IDF that is never negative."""

    def __init__(self, documents: Mapping[str, str]) -> None:
        self._counts = {name: Counter(_words(text)) for name, text in documents.items()}
        self._mean_length = sum(counts.total() for counts in self._counts.values()) / len(documents)
        holding = Counter(word for counts in self._counts.values() for word in counts)
        self._idf = {word: math.log(1 + (len(documents) - n + 0.5) / (n + 0.5)) for word, n in holding.items()}

    def ranking(self, query: str) -> list[tuple[float, str]]:
        """Each document's score and name, the best first."""
        words = sorted(set(_words(query)))
        return sorted(((self._score(words, counts), name) for name, counts in self._counts.items()), reverse=True)

    def _score(self, words: Sequence[str], counts: Counter[str]) -> float:
        damping = _K1 * (1 - _B + _B * counts.total() / self._mean_length)
        return sum(self._idf[w] * counts[w] * (_K1 + 1) / (counts[w] + damping) for w in words if w in counts)


def audit_splits() -> list[SplitAudit]:
    return [
        SplitAudit(split=name, trials=len(published(name).rows), shortcuts=shortcuts(published(name)), limits=limits)
        for name, limits in LIMITS.items()
    ]


def shortcuts(split: Split) -> dict[str, float]:
    """BM25 ranks names and descriptions by all the user's turns, and opens the best one, two or all above a bar."""
    rows, libraries = split.rows, {}
    for digest in {row.workspace for row in rows}:
        watches = msgspec.json.decode(split.attachments[f"{digest}.json"], type=Workspace).watches
        libraries[digest] = Bm25({watch.name: f"{watch.name} {watch.offered_by[0]}" for watch in watches})
    rankings = [libraries[row.workspace].ranking("\n".join(row.turns)) for row in rows]
    ranked = list(zip(rows, rankings, strict=True))
    right = {
        "nothing": sum(not row.expected for row in rows),
        "everything": sum(len(row.expected) == len(ranking) for row, ranking in ranked),
        "bm25": max(_at_best_threshold([(row, each[:most]) for row, each in ranked]) for most in (1, 2, None)),
    }
    return {name: count / len(rows) for name, count in right.items()}


def _at_best_threshold(ranked: Sequence[tuple[WatchRow, Sequence[tuple[float, str]]]]) -> int:
    """The most trials that one threshold gets right, when it is chosen with the labels in view."""
    changes: defaultdict[float, int] = defaultdict(int)
    for row, ranking in ranked:
        count = len(row.expected)
        if {name for _, name in ranking[:count]} == set(row.expected):
            # It is right from the next skill's score up to that of the last expected one.
            changes[ranking[count][0] if count < len(ranking) else -math.inf] += 1
            changes[ranking[count - 1][0] if count else math.inf] -= 1
    return max(accumulate(changes[threshold] for threshold in sorted(changes)), default=0)


def _words(text: str) -> Iterator[str]:
    """A plural counts as its singular."""
    return (word.removesuffix("s") for word in _WORD.findall(text.casefold()))
