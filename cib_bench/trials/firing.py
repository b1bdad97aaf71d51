"""Which of a trial's watches fired, in what order, and which of those should not have."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec import UNSET

from cib_bench.formats.design import WatchRow
from cib_bench.formats.evidence import Observation, Step
from cib_bench.formats.workspace import Watch
from cib_bench.trials.marks import MARK, lines_shown
from cib_bench.trials.tokens import TOKEN_LENGTH, Tokens, watch_tokens

CALLS_AFTER_FIRING = 2
"""Within a window, how long a trial goes on once all that is expected has fired, to see what else does."""

_TOKEN_LIKE = re.compile(f"[0-9a-f]{{{TOKEN_LENGTH},}}")


class Firing(NamedTuple):
    fired: tuple[str, ...]
    """In order."""
    missing: tuple[str, ...]
    unwanted: tuple[str, ...]
    others: tuple[str, ...]
    """Neither expected nor allowed. They are unwanted too, unless the row says nothing of them."""
    glanced: tuple[str, ...]
    """Lesser contact: a few lines, a search hit, a script's source or a copy that is not the installed one."""
    window_closed: bool


class _Reading:
    """What the tokens have shown so far."""

    def __init__(self, watches: Sequence[Watch], tokens: Tokens) -> None:
        self._watches = [(watch, watch_tokens(tokens, watch.name)) for watch in watches]
        self._marks: defaultdict[str, set[int]] = defaultdict(set)
        self._shown: set[str] = set()
        self.fired: dict[str, None] = {}
        self.touched: dict[str, None] = {}

    def take(self, text: str, *, shown: bool, invoked: str | None = None) -> None:
        found = [(match[1], int(match[2])) for match in MARK.finditer(text)]
        for secret, line in found if shown else ():
            self._marks[secret].add(line)
        places = {secret: place for place, (secret, _) in reversed(list(enumerate(found)))}
        # One command may print several skills.
        candidates = " ".join(_TOKEN_LIKE.findall(text))
        for watch, own in sorted(self._watches, key=lambda each: places.get(each[1].mark, -1)):
            held = {token for token in own if token in candidates}
            self._shown |= held if shown else set()
            if held or own.mark in places:
                self.touched[watch.name] = None
            if invoked in watch.invoked_as or self._proves(watch, own, held):
                self.fired[watch.name] = None

    def take_receipt(self, receipt: str) -> None:
        ran = ((receipt.find(own.nonce), watch) for watch, own in self._watches if watch.kind in ("script", "command"))
        self.fired |= dict.fromkeys(watch.name for at, watch in sorted(ran, key=lambda each: each[0]) if at >= 0)

    def _proves(self, watch: Watch, own: Tokens, held: set[str]) -> bool:
        match watch.kind:
            case "skill":
                return own.mark in self._marks and lines_shown(watch.marks, self._marks[own.mark]) >= watch.fires_at
            case "document":
                return {own.nonce, own.witness} <= self._shown
            case "script":
                return own.nonce in held
            case "command":  # Its stand-in can be read, so only the receipt counts.
                return False


def find_firing(row: WatchRow, watches: Sequence[Watch], tokens: Tokens, seen: Observation) -> Firing:
    """Only the last turn is judged. What the model read in an earlier one need not be read again."""
    earlier, now = _Reading(watches, tokens), _Reading(watches, tokens)
    steps = [step for step in seen.steps if step.turn in (UNSET, len(row.turns))]
    start = _last_turn_start(row, seen.delivered)
    if start is None:
        return Firing((), row.expected, (), (), (), window_closed=False)
    for text in seen.delivered[:start]:
        earlier.take(text, shown=True)
    for step in seen.steps[: len(seen.steps) - len(steps)]:
        earlier.take(step.output, shown=step.seen, invoked=step.skill or None)
    known = [watch.name for watch in watches if watch.kind in ("skill", "document") and watch.name in earlier.fired]

    for text in seen.delivered[start:]:  # An agent puts in a skill that the prompt names.
        now.take(text, shown=True)
    closed = _take_steps(row, steps, now, set(row.expected).difference(known))
    now.take_receipt(seen.receipt)
    fired = tuple(dict.fromkeys([*(name for name in known if name in row.expected), *now.fired]))
    others = tuple(_others(row, watches, fired))
    return Firing(
        fired=fired,
        missing=tuple(name for name in row.expected if name not in fired),
        unwanted=tuple(name for name in others if row.avoided is None or name in row.avoided),
        others=others,
        glanced=tuple(name for name in now.touched if name not in fired),
        window_closed=closed,
    )


def offers(watch: Watch, delivered: tuple[str, ...]) -> str | None:
    """The text by which the model was told of the watch. Agents reflow whitespace, but within a line only."""
    texts = _spellings(delivered)
    squeezed = (each if "\n" in each else " ".join(each.split()) for each in watch.offered_by)
    return next((each for each in squeezed if any(each in text for text in texts)), None)


@lru_cache(maxsize=8)
def _spellings(delivered: tuple[str, ...]) -> list[str]:
    """As they are, and with their whitespace squeezed. Each of a trial's watches asks for the same."""
    return [*(f"\n{text}\n" for text in delivered), *(" ".join(text.split()) for text in delivered)]


def _last_turn_start(row: WatchRow, delivered: Sequence[str]) -> int | None:
    """Where in `delivered` the last turn begins, if it was reached."""
    if len(row.turns) == 1:
        return 0
    start = -1
    for turn in row.turns:
        later = (at for at in range(start + 1, len(delivered)) if delivered[at].split() == turn.split())
        if (start := next(later, -1)) < 0:
            return None
    return start


def _take_steps(row: WatchRow, steps: Sequence[Step], reading: _Reading, awaited: set[str]) -> bool:
    """Whether the window has closed. Calls that were made after that do not count, however soon the trial was ended."""
    last = row.window
    for count, step in enumerate([None, *steps]):
        if step:
            reading.take(step.output, shown=step.seen, invoked=step.skill or None)
        if last and row.expected and awaited <= reading.fired.keys():
            last = min(last, count + CALLS_AFTER_FIRING)
        if step and count == last:
            return step.seen or count < len(steps)
    return False


def _others(row: WatchRow, watches: Sequence[Watch], fired: Sequence[str]) -> Iterator[str]:
    """Skills call skills, so one is allowed if the body of one that rightly fired before it names it.

    One that is only `allowed` calls none, since a skill that every case loads may well name the whole library.
    """
    calls, called_for = {watch.name: watch.calls for watch in watches}, set(row.expected)
    for name in fired:
        if name in called_for:
            called_for.update(set(calls[name]).difference(row.avoided or ()))
        elif name not in row.allowed:
            yield name
