"""Which of a trial's watches fired within its window, in what order, and which of those should not have."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cib_bench.formats.evidence import Event
from cib_bench.trials.events import ReplyCalls
from cib_bench.trials.trial import Question

AFTER_FIRING = 2
"""How much longer a window stays open once all that is expected has fired, to see what else does."""

_USE = ("opened", "ran")


class Firing(NamedTuple):
    fired: tuple[str, ...]
    """In order."""
    missing: tuple[str, ...]
    unwanted: tuple[str, ...]
    others: tuple[str, ...]
    """Neither expected nor allowed. They are unwanted too, unless the question says nothing of them."""
    touched: tuple[str, ...]
    """Those of which any part was shown, such as a few lines, a search hit or a script's source."""
    kinds: frozenset[str]
    """Of all the events that count."""
    window_closed: bool
    cut: bool
    """A window of replies closed at its full size, and not because all that was expected had fired."""

    @property
    def glanced(self) -> tuple[str, ...]:
        """Lesser contact."""
        return tuple(name for name in self.touched if name not in self.fired)


class _WindowEnd(NamedTuple):
    reply: int
    closed: bool
    """Whether the model has been given that reply's results."""
    is_cut: bool


def find_firing(question: Question, events: Sequence[Event], replies: Sequence[ReplyCalls]) -> Firing:
    """Judge the last turn, whose replies are given. What was opened before need not be opened again."""
    turn = question.last_turn
    early = (event.name for event in events if event.turn < turn and event.kind == "opened")
    known = [name for name in early if question.quiet_before or name in question.expected]
    # A hook may fail as the session starts.
    events = [event for event in events if event.turn == turn or event.kind == "hook_failed"]
    end = _window_end(question, events, replies, set(question.expected).difference(known))
    if end:
        events = [event for event in events if event.turn < turn or (event.reply or 0) <= end.reply]
    fired = tuple(dict.fromkeys([*known, *[event.name for event in events if event.kind in _USE]]))
    others = tuple(_others(question, fired))
    return Firing(
        fired=fired,
        missing=tuple([name for name in question.expected if name not in fired]),
        unwanted=tuple([name for name in others if question.avoided is None or name in question.avoided]),
        others=others,
        touched=tuple([event.name for event in events if event.kind == "glanced"]),
        kinds=frozenset([event.kind for event in events]),
        window_closed=bool(end and end.closed),
        cut=bool(end and end.closed and end.is_cut),
    )


def _window_end(
    question: Question, events: Sequence[Event], replies: Sequence[ReplyCalls], awaited: set[str]
) -> _WindowEnd | None:
    """Find the window's last reply, if the trial got so far. A reply is judged whole, however many calls it holds."""
    if not (window := question.window):
        return None
    all_fired_in = _reply_that_completes(events, awaited) if question.expected else None
    spent, limit = 0, window.size
    for reply, calls, answered in replies:
        if all_fired_in is not None and reply > all_fired_in:
            limit, all_fired_in = min(limit, spent + AFTER_FIRING), None
        spent += 1 if window.unit == "reply" else calls
        if spent >= limit:
            return _WindowEnd(reply, answered or reply < replies[-1].reply, is_cut=(limit, "reply") == window)
    return None


def _reply_that_completes(events: Sequence[Event], awaited: set[str]) -> int | None:
    """Return the reply by which all of `awaited` had fired, if they all did."""
    first = {e.name: e.reply for e in reversed(events) if e.kind in _USE and e.reply is not None}
    return max((first[name] for name in awaited), default=0) if awaited <= first.keys() else None


def _others(question: Question, fired: Sequence[str]) -> Iterator[str]:
    """Yield what fired and was not called for. A skill is called for if one that rightly fired before it names it.

    One that is only `allowed` calls none, since a skill that every case loads may well name the whole library.
    """
    called_for = set(question.expected)
    for name in fired:
        if name in called_for:
            calls = next(watch.calls for watch in question.watches if watch.name == name)
            called_for.update(set(calls).difference(question.avoided or ()))
        elif name not in question.allowed:
            yield name
