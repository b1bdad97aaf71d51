"""How well the splits can be answered with no understanding: by opening nothing or everything, or by shared words."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

import msgspec
from msgspec import Struct

from cib_bench.formats.design import WatchRow
from cib_bench.formats.workspace import Workspace
from cib_bench.skills.words import Bm25
from cib_bench.suites.skills.freezing import FrozenSplit
from cib_bench.suites.skills.splits import published

LIMITS = {
    "core": {"nothing": 0.35, "everything": 0.35, "bm25": 0.65},
    "challenge": {"nothing": 0.35, "everything": 0.35, "bm25": 0.55},
}


class SplitAudit(Struct, frozen=True, kw_only=True):
    """The share of a split's trials that each shortcut gets right."""

    split: str
    trials: int
    shortcuts: dict[str, float]
    limits: dict[str, float]

    def leaks(self) -> list[str]:
        return [name for name, score in self.shortcuts.items() if score > self.limits[name]]


def audit_splits() -> list[SplitAudit]:
    return [
        SplitAudit(split=name, trials=len(published(name).rows), shortcuts=shortcuts(published(name)), limits=limits)
        for name, limits in LIMITS.items()
    ]


def shortcuts(split: FrozenSplit) -> dict[str, float]:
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
