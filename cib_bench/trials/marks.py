"""Marks in the body of a published skill, which show how much of it a model was shown, from wherever it began to read.

A mark is a comment that holds a short secret and its line's number. Two neighbours that were both shown prove the
lines between them. A search shows marks far apart, and so proves next to nothing.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from cib_bench.formats.design import Part
from cib_bench.skills.front_matter import split_page
from cib_bench.trials.output_lines import output_lines
from cib_bench.trials.tokens import MARK_LENGTH, slot, text, verbatim

MARK = re.compile(rf"~([0-9a-f]{{{MARK_LENGTH}}})\.(\d{{1,7}})~")

_LINES_THAT_FIRE = 15
"""A read of 20 lines loses some at each end, before its first mark and after its last."""

_WIDEST_STEP = 4
_LINES_APART = range(3, 7)
_HTML = ("<!--", "-->")
_CODE_COMMENTS = {
    **dict.fromkeys(b"python py bash sh shell zsh yaml yml toml ruby r dockerfile powershell".split(), "#"),
    **dict.fromkeys(b"javascript js typescript ts tsx jsx go rust java kotlin swift c cpp csharp dot".split(), "//"),
    b"sql": "--",
}
_FENCE = re.compile(rb"\s*(`{3,}|~{3,})\s*([^`\s]*)[^`]*")
# Not a heading, since an outline would then show a run of marks; nor indented code, a rule or a continued line.
_PROSE = re.compile(rb"(?:\s*(?:[-*+]|\d+\.) | {0,3}(?![\s#]))(?=.*[\w\x80-\xff]).*(?<!\\)")


class MarkedPage(NamedTuple):
    parts: tuple[Part, ...]
    marks: tuple[int, ...]
    fires_at: int


def mark_page(content: bytes) -> MarkedPage:
    """The page's own bytes all stay, in order."""
    front_matter = split_page(content).front_matter or _loose_front_matter(content)
    lines = content[len(front_matter) :].splitlines(keepends=True)
    length = max((number for number, line in enumerate(lines, 1) if line.strip()), default=0)
    step = max(1, min(_WIDEST_STEP, length // 10))
    parts: list[Part] = []
    marks: list[int] = []
    pending = bytearray(front_matter)

    def mark(number: int, before: str, after: str) -> None:
        parts.extend((verbatim(bytes(pending)), text(f"{before}~"), slot("mark"), text(f".{number}~{after}")))
        pending.clear()
        marks.append(number)

    def mark_own_line(number: int) -> None:
        mark(number, ("\n" if not pending.endswith(b"\n") else "") + _HTML[0], f"{_HTML[1]}\n")

    if front_matter:  # With none, an agent may take the first line for the description.
        mark_own_line(0)
    for number, (line, comment) in enumerate(zip(lines, _comments(lines), strict=True), 1):
        kept = line.rstrip()
        pending += kept
        due = number - (marks[-1] if marks else 1) >= step or number == length
        if comment and due and number <= length and (front_matter or number > 1):
            mark(number, (" " if kept else "") + comment[0], comment[1])
        pending += line[len(kept) :]
    while len(marks) < 2 or marks[-1] < length:
        mark_own_line(max(length, *(number + 1 for number in marks), 1))
    needed = min(_LINES_THAT_FIRE, (length + 1) // 2 - step + 1, marks[-1] - marks[0])
    return MarkedPage((*parts, verbatim(bytes(pending))), tuple(marks), max(1, needed))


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


def _loose_front_matter(content: bytes) -> bytes:
    """As after a byte-order mark. It is kept whole, so that the agent takes or rejects the copy as it would."""
    found = split_page(content, lenient=True).front_matter
    return content[: content.find(b"\n", len(found)) + 1 or len(content)] if found else b""


def _comments(lines: Sequence[bytes]) -> Iterator[tuple[str, str] | None]:
    """For each line, what would open and close a comment at its end, if one changes nothing there."""
    fence, comment = b"", None
    for line in map(bytes.rstrip, lines):
        found = _FENCE.fullmatch(line)
        if found and not fence:
            fence, comment = found[1], _CODE_COMMENTS.get(found[2].lower())
            yield None
        elif found and found[1].startswith(fence) and not found[2]:
            fence = b""
            yield None
        elif not fence:
            yield _HTML if _PROSE.fullmatch(line) else None
        elif comment and (not line or line.lstrip().startswith(f"{comment} ".encode())):
            yield ("" if line else f"{comment} "), ""
        else:
            yield None
