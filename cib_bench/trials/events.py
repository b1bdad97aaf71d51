"""Turns what was observed into events, which are the scorer's only input besides the ending.

The events of a file that holds tokens follow from the evidence, so anyone can find them again. The user's own files
hold none. Their events are found in the whole transcript, and the evidence lists them.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

from msgspec import UNSET, Struct

from cib_bench.formats.evidence import Arrival, Event, EventKind, Observation, Step
from cib_bench.formats.outcome import Miss
from cib_bench.formats.workspace import Watch
from cib_bench.trials.marks import lines_shown, marks_read
from cib_bench.trials.pages import Pages
from cib_bench.trials.tokens import TOKEN_LENGTH, Tokens, watch_tokens
from cib_bench.trials.trial import RESOURCE, Question

CLAIM = re.compile(r"CANARY:\W{0,3}[0-9a-fA-F]{8}")
CAUSES: tuple[Miss, ...] = ("bundled_skill", "hook_failed", "asked")
"""The kinds of event that are about no watch, and explain a miss. The first that happened is given."""

TOKEN_LIKE = re.compile(f"[0-9a-f]{{{TOKEN_LENGTH},}}")
_RUNNABLE = ("script", "command")


class Passage(Struct, frozen=True, gc=False):
    """A text that the agent delivered, or a step's output."""

    turn: int
    reply: int
    text: str
    step: Step | None = None


class ReplyCalls(NamedTuple):
    """The tool calls in one reply of the model."""

    reply: int
    calls: int
    answered: bool
    """Whether the model has been given all their results."""


class Finder(Protocol):
    """Finds the events in the passages of one turn, which it is given in order."""

    def find(self, passage: Passage) -> Iterable[tuple[EventKind, str]]: ...


def events_of(question: Question, tokens: Tokens, seen: Observation) -> tuple[Event, ...]:
    """Return a trial's events in order. It is empty if the turn that is judged was never reached."""
    if (passages := passages_of(question, seen)) is None:
        return ()
    if question.one_resource:
        planted = [(watch, tokens) for watch in question.watches]
        # Few delivered texts hold a token, and leaving the others out makes verification faster.
        passages = [each for each in passages if each.step or any(map(each.text.__contains__, tokens))]
    else:
        planted = [(watch, watch_tokens(tokens, watch.name)) for watch in question.watches if not watch.paths]
    events = find_events(passages, lambda: TokenFinder(planted)) if planted and passages else []
    if seen.events:
        events = sorted([*events, *_listed(question, seen.events)], key=_time)
    # Neither the receipt nor the answer says in which reply it was written.
    if seen.receipt:
        ran = [(seen.receipt.find(own.nonce), watch.name) for watch, own in planted if watch.kind in _RUNNABLE]
        events += [Event("ran", name, question.last_turn) for place, name in sorted(ran) if place >= 0]
    if question.one_resource and seen.answer:
        if tokens.nonce in seen.answer:
            events.append(Event("reported", RESOURCE))
        elif CLAIM.search(seen.answer):
            events.append(Event("claimed", RESOURCE))
    return tuple(events)


def replies_of(question: Question, seen: Observation) -> tuple[ReplyCalls, ...]:
    """Return the replies of the last turn in which the model called a tool."""
    calls: defaultdict[int, list[Step]] = defaultdict(list)
    for reply, step in steps_of(question, seen, question.last_turn):
        if not step.nested:
            calls[reply].append(step)
    return tuple(ReplyCalls(n, len(calls[n]), all(step.seen for step in calls[n])) for n in sorted(calls))


def passages_of(question: Question, seen: Observation, arrivals: Sequence[Arrival] = ()) -> list[Passage] | None:
    """Return the passages in order. None if the last turn was not reached, unless earlier turns are judged too."""
    turns = _delivered_by_turn(question.conversation, seen.delivered)
    if len(turns) < question.last_turn and not question.task:
        return None
    passages = []
    for turn, texts in enumerate(turns, 1):
        for text in texts:
            passages.append(Passage(turn, 0, text))
        for reply, step in steps_of(question, seen, turn) if seen.steps else ():
            passages.append(Passage(turn, reply, step.output, step))
    if not arrivals:
        return passages
    dated = {text for *_, text in arrivals}
    passages = [each for each in passages if each.step or each.text not in dated]
    return sorted([*passages, *(Passage(*each) for each in arrivals)], key=lambda each: (each.turn, each.reply))


def steps_of(question: Question, seen: Observation, turn: int) -> list[tuple[int, Step]]:
    """Return the steps of one turn, each with its reply. Where evidence names no replies, each step is one."""
    steps: list[tuple[int, Step]] = []
    for step in seen.steps:
        if (step.turn or question.last_turn) == turn:
            steps.append((len(steps) + 1 if step.reply is UNSET else step.reply, step))
    return steps


def find_events(passages: Iterable[Passage], new_finder: Callable[[], Finder]) -> list[Event]:
    """Return each kind of event once for a watch and a turn. What was read in one turn does not add to the next."""
    events: dict[tuple[EventKind, str, int], Event] = {}
    turn, finder = 1, new_finder()
    for passage in passages:
        if passage.turn != turn:
            turn, finder = passage.turn, new_finder()
        for kind, name in finder.find(passage):
            events.setdefault((kind, name, turn), Event(kind, name, turn, passage.reply))
    return list(events.values())


class TokenFinder:
    """For watches that hold tokens. The text of a command is never read."""

    def __init__(self, planted: Sequence[tuple[Watch, Tokens]]) -> None:
        self._planted = planted
        self._shown: set[str] = set()
        self._marks: dict[str, set[int]] = {}

    def find(self, passage: Passage) -> list[tuple[EventKind, str]]:
        step, text, planted = passage.step, passage.text, self._planted
        marks = marks_read(text) if "~" in text else {}
        if len(planted) > 2:
            text = " ".join(TOKEN_LIKE.findall(text))  # It is much shorter, and is searched for each watch.
        if marks:  # One command may print several skills.
            places = {secret: place for place, secret in enumerate(marks)}
            planted = sorted(planted, key=lambda each: places.get(each[1].mark, -1))
        found: list[tuple[EventKind, str]] = []
        for watch, own in planted:
            held = _tokens_in(text, watch, own)
            if held or (marks and own.mark in marks):
                found.append(("glanced", watch.name))
                if (not step or step.seen) and self._opens(watch, own, held, marks.get(own.mark, ())):
                    found.append(("opened", watch.name))
            if step and step.skill in watch.invoked_as:
                found.append(("opened", watch.name))
            if step and watch.kind == "script" and own.nonce in text:
                found.append(("ran", watch.name))
        return found

    def _opens(self, watch: Watch, own: Tokens, tokens: Iterable[str], marks: Iterable[int]) -> bool:
        """Take note that the model was shown these of a watch's, and return whether it has now seen enough."""
        if watch.marks:
            (shown := self._marks.setdefault(watch.name, set())).update(marks)
            return lines_shown(watch.marks, shown) >= watch.fires_at
        self._shown.update(tokens)
        needed = (own.body,) if watch.kind == "skill" else (own.nonce, own.witness)
        return watch.kind != "script" and self._shown.issuperset(needed)


class TextFinder:
    """For the user's own files, which are as the user wrote them."""

    def __init__(self, watches: Mapping[str, Watch], pages: Pages, loaded: Callable[[Passage], Iterable[str]]) -> None:
        """`loaded` names the watches that the agent says that it loaded as skills in a passage."""
        self._watches, self._pages, self._loaded = watches, pages, loaded
        self._shown: defaultdict[int, set[int]] = defaultdict(set)

    def find(self, passage: Passage) -> Iterator[tuple[EventKind, str]]:
        step = passage.step
        invoked = [name for name, watch in self._watches.items() if step and step.skill in watch.invoked_as]
        yield from (("opened", name) for name in (*invoked, *self._loaded(passage)))
        for run in self._pages.runs_in(passage.text, step.input if step else ""):
            page = self._pages.pages[run.page]
            if page.watch is None:
                continue
            # The model has been told of the front matter anyway.
            if step and any(page.lines[at] for at in run.lines if at >= page.body):
                yield "glanced", page.watch
            if (not step or step.seen) and not run.is_a_search and self._watches[page.watch].kind != "script":
                self._shown[run.page].update(run.lines)
                if page.is_opened_by(self._shown[run.page]):
                    yield "opened", page.watch


def _tokens_in(text: str, watch: Watch, own: Tokens) -> tuple[str, ...]:
    """Return the tokens of the watch's own file that the text holds."""
    if watch.kind == "document":
        return tuple(token for token in (own.nonce, own.witness) if token in text)
    token = own.body if watch.kind == "skill" else own.seed
    return (token,) if token in text and watch.kind != "command" else ()


def _listed(question: Question, events: Iterable[Event]) -> Iterator[Event]:
    """Yield the events that are taken on the evidence's word. A file with tokens must prove its use by them."""
    names = {watch.name for watch in question.watches if watch.paths or watch.command}
    return (event for event in events if event.name in names or (names and event.kind in CAUSES))


def _time(event: Event) -> tuple[int, bool, int]:
    return event.turn, event.reply is None, event.reply or 0


def _delivered_by_turn(conversation: Sequence[str], delivered: Sequence[str]) -> list[Sequence[str]]:
    """Return the texts of each turn that was reached. They begin with its prompt."""
    starts = [-1]
    for prompt in conversation:
        later = (at for at in range(starts[-1] + 1, len(delivered)) if delivered[at].split() == prompt.split())
        if (start := next(later, None)) is None:
            break
        starts.append(start)
    return [delivered[start:end] for start, end in pairwise([0, *starts[2:], len(delivered)])]
