"""Turns what was observed into events, which are the scorer's only input besides the ending.

The events of a file that holds tokens follow from the evidence, so anyone can find them again. The user's own files
hold none. Their events are found in the whole transcript, and the evidence lists them.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from msgspec import UNSET

from cib_bench.formats.evidence import Event, EventKind, Observation, Step
from cib_bench.formats.outcome import Miss
from cib_bench.formats.workspace import Watch
from cib_bench.trials.marks import lines_shown, marks_read
from cib_bench.trials.pages import Pages
from cib_bench.trials.tokens import TOKEN_LENGTH, Tokens, watch_tokens
from cib_bench.trials.trial import RESOURCE, Question

CLAIM = re.compile(r"CANARY:\W{0,3}[0-9a-fA-F]{8}")
CAUSES: tuple[Miss, ...] = ("bundled_skill", "hook_failed", "asked")
"""The kinds of event that are about no watch, and explain a miss. The first that happened is given."""

_TOKEN_LIKE = re.compile(f"[0-9a-f]{{{TOKEN_LENGTH},}}")


class Passage(NamedTuple):
    """A text that the agent delivered, or a step's output."""

    turn: int
    reply: int
    text: str
    step: Step | None = None


class Finder(Protocol):
    """Finds the events in the passages of one turn, which it is given in order."""

    def find(self, passage: Passage) -> Iterable[tuple[EventKind, str]]: ...


def events_of(question: Question, tokens: Tokens, seen: Observation) -> list[Event]:
    """Return a trial's events in order. It is empty if the turn that is judged was never reached."""
    if (passages := passages_of(question, seen)) is None:
        return []
    if question.one_resource:
        planted = [(watch, tokens) for watch in question.watches]
    else:
        planted = [(watch, watch_tokens(tokens, watch.name)) for watch in question.watches if not watch.paths]
    events = find_events(passages, lambda: TokenFinder(planted)) if planted else []
    if seen.events:
        events = sorted([*events, *_listed(question, seen.events)], key=_time)
    # Neither the receipt nor the answer says in which reply it was written.
    if seen.receipt:
        ran = [(seen.receipt.find(own.nonce), watch) for watch, own in planted if watch.kind in ("script", "command")]
        ran.sort(key=lambda each: each[0])
        events += [Event("ran", watch.name, question.last_turn) for place, watch in ran if place >= 0]
    if question.one_resource and seen.answer:
        if tokens.nonce in seen.answer:
            events.append(Event("reported", RESOURCE))
        elif CLAIM.search(seen.answer):
            events.append(Event("claimed", RESOURCE))
    return events


def passages_of(question: Question, seen: Observation) -> list[Passage] | None:
    """Return the passages in order, or None if the last turn's prompt was not delivered."""
    passages = []
    for turn, texts in enumerate(_delivered_by_turn(question.conversation, seen.delivered), 1):
        if texts is None:
            return None
        passages += [Passage(turn, 0, text) for text in texts]
        passages += [Passage(turn, reply, step.output, step) for reply, step in steps_of(question, seen, turn)]
    return passages


def steps_of(question: Question, seen: Observation, turn: int) -> list[tuple[int, Step]]:
    """Return the steps of one turn, each with its reply. Where evidence names no replies, each step is one."""
    steps = [step for step in seen.steps if (step.turn or question.last_turn) == turn]
    return [(number if step.reply is UNSET else step.reply, step) for number, step in enumerate(steps, 1)]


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
        self._has_marks = any(watch.marks for watch, _ in planted)
        self._shown: set[str] = set()
        self._marks: defaultdict[str, set[int]] = defaultdict(set)

    def find(self, passage: Passage) -> Iterator[tuple[EventKind, str]]:
        step, text, planted = passage.step, passage.text, self._planted
        is_shown = step is None or step.seen
        marks = marks_read(text) if self._has_marks else {}
        if len(planted) > 2:
            text = " ".join(_TOKEN_LIKE.findall(text))  # It is much shorter, and is searched for each watch.
        if marks:  # One command may print several skills.
            places = {secret: place for place, secret in enumerate(marks)}
            planted = sorted(planted, key=lambda each: places.get(each[1].mark, -1))
        for watch, own in planted:
            held = [token for token in _telling_tokens(watch, own) if token in text]
            if is_shown:
                self._shown.update(held)
            if watch.marks and own.mark in marks:
                self._marks[own.mark].update(marks[own.mark] if is_shown else ())
                held.append(own.mark)
            if held:
                yield "glanced", watch.name
            if watch.kind == "script" and own.nonce in text:
                yield "ran", watch.name
            elif (step and step.skill in watch.invoked_as) or (held and self._is_opened(watch, own)):
                yield "opened", watch.name

    def _is_opened(self, watch: Watch, own: Tokens) -> bool:
        if watch.marks:
            return lines_shown(watch.marks, self._marks[own.mark]) >= watch.fires_at
        return watch.kind != "script" and self._shown.issuperset(_telling_tokens(watch, own))


def _telling_tokens(watch: Watch, own: Tokens) -> tuple[str, ...]:
    """Return the tokens that stand in a watch's own text."""
    match watch.kind:
        case "script":
            return (own.seed,)
        case "document":
            return own.nonce, own.witness
        case "skill":
            return (own.witness if watch.marks else own.body,)
        case "command":
            return ()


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
            if step and run.lines[-1] >= page.body:  # The model has been told of the front matter anyway.
                yield "glanced", page.watch
            if (not step or step.seen) and not run.is_a_search and self._watches[page.watch].kind != "script":
                self._shown[run.page].update(run.lines)
                if page.is_opened_by(self._shown[run.page]):
                    yield "opened", page.watch


def _listed(question: Question, events: Iterable[Event]) -> Iterator[Event]:
    """Yield the events that are taken on the evidence's word. A file with tokens must prove its use by them."""
    names = {watch.name for watch in question.watches if watch.paths or watch.command}
    return (event for event in events if event.name in names or (names and event.kind in CAUSES))


def _time(event: Event) -> tuple[int, bool, int]:
    return event.turn, event.reply is None, event.reply or 0


def _delivered_by_turn(conversation: Sequence[str], delivered: Sequence[str]) -> Iterator[Sequence[str] | None]:
    """Yield the texts of each turn, which begin with its prompt. None stands for a turn that was not reached."""
    start, prompt_at = 0, -1
    for number, prompt in enumerate(conversation):
        later = (at for at in range(prompt_at + 1, len(delivered)) if delivered[at].split() == prompt.split())
        if (prompt_at := next(later, -1)) < 0:
            yield None
            return
        if number:
            yield delivered[start:prompt_at]
            start = prompt_at
    yield delivered[start:]
