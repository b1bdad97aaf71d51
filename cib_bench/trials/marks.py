"""Marks in the body of a published skill, which show how much of it a model was shown, from wherever it began to read.

A mark is a comment that holds a short secret and its line's number. Two neighbours that were both shown prove the
lines between them. A search shows marks far apart, and so proves next to nothing.
"""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from cib_bench.trials.output_lines import output_lines
from cib_bench.trials.tokens import MARK_LENGTH

MARK = re.compile(rf"~([0-9a-f]{{{MARK_LENGTH}}})\.(\d{{1,7}})~")

_LINES_APART = range(3, 7)
"""Of two marks with none between them, in a page that is long enough to have unmarked lines."""


def marks_read(text: str) -> dict[str, list[int]]:
    """Return the lines of the marks in an output, by their secret. A diff shows none.

    A search for the marks puts side by side those that have other lines between them. It leaves its secret no lines.
    """
    found: dict[str, list[int]] = {}
    searched, above = set(), None
    for line in output_lines(text) if MARK.search(text) else ():
        marks = list(MARK.finditer(line))
        for mark in marks:
            found.setdefault(mark[1], []).append(int(mark[2]))
        # Evidence may keep nothing of a text but its marks.
        alone = marks[0] if len(marks) == 1 and marks[0][0] != line.strip() else None
        if alone and above and alone[1] == above[1] and int(alone[2]) - int(above[2]) in _LINES_APART:
            searched.add(alone[1])
        above = alone
    return {secret: [] if secret in searched else lines for secret, lines in found.items()}


def lines_shown(marks: Sequence[int], shown: Collection[int]) -> int:
    return sum(second - first for first, second in pairwise(marks) if first in shown and second in shown)
