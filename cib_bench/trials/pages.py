"""Tells from their own text which skills and documents a model was shown.

A page is opened once the model has been shown about 20 lines of its body, or half of a shorter body, in runs of
consecutive lines. It does not matter by which path or program, and line numbers may stand before the lines. Scattered
search hits are lesser contact, and a diff is none.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from cib_bench.trials.output_lines import output_lines

LINES_THAT_OPEN = 18
"""A read of 20 lines may begin and end with a blank one."""

_SHORTEST_RUN = 8
"""A search with three lines of context shows seven."""

_ANCHOR_CHARS = 8
_COMPARED_CHARS = 60
_TELLING_CHARS = 200
_MOST_REPEATS = 50
_SHARE_OF_A_COPY = 0.8
_BLANK = re.compile(r"\s*(?:(?:\S+[:-])?\d+[:|\u2192-]?|\S+\.\w+[:-])?\s*\$?")
_SEARCH_LABEL = re.compile(r"(?:(?:\d|\.\w+)[:-]\s*|: )\Z")
"""A line's number or file. Or a skill's name in an agent's list, where its description may repeat its body."""


class PageText(NamedTuple):
    watch: str | None
    """None for another file, which is here only so that what it shares with a page is not credited to that page."""
    path: str
    lines: Sequence[str]
    """Without the space around them."""
    body: int
    """The first line after the front matter."""

    @staticmethod
    def forms(watch: str | None, path: str, front_matter: str, body: str) -> list["PageText"]:
        """Return the page, and a second form of it if it quotes a diff or JSON, which an output would lose."""
        head = front_matter.strip().split("\n") if front_matter.strip() else []
        bodies = dict.fromkeys((tuple(body.rstrip().split("\n")), tuple(output_lines(body.rstrip()))))
        return [PageText(watch, path, [line.strip() for line in (*head, *lines)], len(head)) for lines in bodies]

    def is_opened_by(self, shown: Set[int]) -> bool:
        """Whether these lines, which are given by their index, are enough."""
        first = next((at for at in range(self.body, len(self.lines)) if self.lines[at]), 0)
        length = len(self.lines) - first
        needed = min(LINES_THAT_OPEN, max((length + 1) // 2, min(length, 2)))
        runs = [list(run) for is_shown, run in groupby(range(first, len(self.lines)), shown.__contains__) if is_shown]
        if sum(len(run) for run in runs if len(run) >= min(needed, _SHORTEST_RUN)) >= needed:
            return True
        # A filter may have dropped the blank lines.
        written = [at for at in range(first, len(self.lines)) if self.lines[at]]
        longest = max((len(list(run)) for is_shown, run in groupby(written, shown.__contains__) if is_shown), default=0)
        return longest >= min(LINES_THAT_OPEN, max(1, len(written)))


class LineRun(NamedTuple):
    """Consecutive lines of a page in one output."""

    page: int
    start: int
    end: int
    """These two are lines of the output, and the last is included."""
    lines: tuple[int, ...]
    """Those of the page."""
    is_a_search: bool


class Pages:
    """An index of pages by their lines."""

    def __init__(self, pages: Iterable[PageText], others: Iterable[PageText] = ()) -> None:
        """`others` are the project's other files. Those that quote a page compete with it for the lines they share."""
        self.pages: list[PageText] = []
        self._anchors: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        self._anchor_lengths: set[int] = set()
        self._one_liners: list[int] = []
        """The pages that are one long line, such as minified JSON. An output may cut it, so its start tells it."""
        for page in pages:
            self._add(page)
        for page in [page for page in others if self._quotes_a_page(page)]:
            self._add(page)
        self.runs_in = lru_cache(maxsize=512)(self._runs_in)

    def _add(self, page: PageText) -> None:
        """Index the lines that are long enough to tell a page by. One that has none is told by its longest."""
        repeats, shortest = Counter(page.lines), min(_ANCHOR_CHARS, max(map(len, page.lines), default=0)) or 1
        self._anchor_lengths.add(shortest)
        for at, line in enumerate(page.lines):
            if len(line) >= shortest and repeats[line] <= _MOST_REPEATS:
                self._anchors[line[-_ANCHOR_CHARS:]].append((len(self.pages), at))
        if len(page.lines) == 1 and len(page.lines[0]) > _TELLING_CHARS:
            self._one_liners.append(len(self.pages))
        self.pages.append(page)

    def _quotes_a_page(self, other: PageText) -> bool:
        """Whether a file shares lines with a page. One that is little else is a copy of that page, and does not."""
        written = [line for line in other.lines[other.body :] if len(line) >= _ANCHOR_CHARS]
        shared = Counter(page for line in written for page in {page for page, _ in self._holders(line)})
        return bool(shared) and max(shared.values()) < _SHARE_OF_A_COPY * len(written)

    def _holders(self, shown: str) -> Iterator[tuple[int, int]]:
        """Yield each page and line that an output's line shows."""
        yield from ((page, 0) for page in self._one_liners if self.pages[page].lines[0][:_TELLING_CHARS] in shown)
        for length in self._anchor_lengths:
            for page, at in self._anchors.get(shown[-length:], ()):
                line = self.pages[page].lines[at]
                before = shown[: -len(line)]
                # A line as short as `1.2` ends many others, so only a label may stand before it.
                is_apart = not before[-1:].isalnum() and (len(line) >= _ANCHOR_CHARS or _BLANK.fullmatch(before))
                if shown.endswith(line) and is_apart:
                    yield page, at

    def _runs_in(self, text: str, asked_for: str) -> list[LineRun]:
        """Return the runs in an output. `asked_for` is the call that gave it, and only settles a tie between pages."""
        output = [line.rstrip() for line in output_lines(text)]
        runs: list[LineRun] = []
        aligned: set[tuple[int, int, int]] = set()
        for place, line in enumerate(output):
            for page, at in self._holders(line):
                if (page, place, at) not in aligned:
                    lines = self.pages[page].lines
                    pairs = [*_follow(output, place, lines, at, -1)][::-1] + [*_follow(output, place, lines, at, 1)][1:]
                    aligned.update((page, *pair) for pair in pairs)
                    shown = tuple(at for _, at in pairs)
                    written = [place for place, at in pairs if lines[at]]
                    runs.append(LineRun(page, written[0], written[-1], shown, _is_a_search(output, lines, pairs)))
        return [run for alike in _longest(runs) for run in self._credited(alike, asked_for)]

    def _credited(self, alike: list[LineRun], asked_for: str) -> Iterable[LineRun]:
        """Choose among runs on the same lines of an output: those of the only watch, or else of the one named."""
        by_page = {run.page: run for run in reversed(alike)}
        if len({self.pages[page].watch for page in by_page}) > 1:
            by_page = {page: run for page, run in by_page.items() if _is_named(self.pages[page].path, asked_for)}
        return by_page.values()


def _follow(output: Sequence[str], place: int, lines: Sequence[str], at: int, step: int) -> Iterator[tuple[int, int]]:
    """Yield the lines of an output and of a page that go on together, in one direction."""
    while 0 <= place < len(output) and 0 <= at < len(lines):
        if not lines[at] and not _BLANK.fullmatch(output[place]):
            at += step  # The output leaves this blank line out.
            continue
        if lines[at][:_COMPARED_CHARS] not in output[place]:  # A tool may cut a long line.
            return
        yield place, at
        place, at = place + step, at + step


def _is_a_search(output: Sequence[str], lines: Sequence[str], pairs: Sequence[tuple[int, int]]) -> bool:
    """Whether these are some lines under a search's labels. A search that shows a page on end is a way to read it."""
    if len(pairs) >= LINES_THAT_OPEN or sum(bool(lines[at]) for _, at in pairs) == sum(map(bool, lines)):
        return False
    labels = (output[place].rpartition(lines[at][:_COMPARED_CHARS])[0] for place, at in pairs if lines[at])
    return all(map(_SEARCH_LABEL.search, labels))


def _longest(runs: Iterable[LineRun]) -> Iterator[list[LineRun]]:
    """Group the runs by the lines of the output that they cover, and leave out those that lie within a longer one.

    So lines that pages share go to the page whose own lines adjoin them.
    """
    reach = -1
    for (_, end), alike in groupby(sorted(runs, key=lambda run: (run.start, -run.end)), lambda r: (r.start, r.end)):
        if end > reach:
            reach = end
            yield list(alike)


def _is_named(path: str, asked_for: str) -> bool:
    """A skill's page is named by its folder, and any other file by its own name."""
    *folders, name = path.split("/")
    word = folders[-1] if name == "SKILL.md" else name
    return re.search(rf"(?<![\w.-]){re.escape(word)}(?![\w-])", asked_for) is not None
