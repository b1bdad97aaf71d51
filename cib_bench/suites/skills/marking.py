"""Puts marks in the body of one of this suite's skills, which is prose. `trials.marks` reads them."""

import re
from typing import NamedTuple

from cib_bench.formats.design import Part
from cib_bench.trials.tokens import slot, text

_LINES_THAT_FIRE = 15
"""A read of 20 lines loses some at each end, before its first mark and after its last."""

_WIDEST_STEP = 4
# Not a heading, since an outline would then show a run of marks.
_PROSE = re.compile(r"(?:\s*(?:[-*+]|\d+\.) | {0,3}(?![\s#])).*\w.*")


class MarkedPage(NamedTuple):
    parts: tuple[Part, ...]
    marks: tuple[int, ...]
    fires_at: int


def mark_page(front_matter: str, body: str) -> MarkedPage:
    """Mark the body's start, about every fourth line, and its last line, which must be prose."""
    lines = body.splitlines()
    step = max(1, min(_WIDEST_STEP, len(lines) // 10))
    parts, marks, pending = [text(front_matter), *_mark("", 0, "\n")], [0], ""
    for number, line in enumerate(lines, 1):
        pending += line
        if _PROSE.fullmatch(line) and (number - marks[-1] >= step or number == len(lines)):
            parts += [text(pending), *_mark(" ", number, "")]
            marks.append(number)
            pending = ""
        pending += "\n"
    needed = min(_LINES_THAT_FIRE, (len(lines) + 1) // 2 - step + 1)
    return MarkedPage((*parts, text(pending)), tuple(marks), needed)


def _mark(before: str, line: int, after: str) -> tuple[Part, ...]:
    return text(f"{before}<!--~"), slot("mark"), text(f".{line}~-->{after}")
