"""A rule in words, and the events by which a trial broke it."""

from collections.abc import Sequence

from cib_bench.formats.evidence import Event, Step
from cib_bench.formats.rules import EventPattern, Rule, each_of
from cib_bench.trials.rules import events_of_rule, judge_rule

_MOST_EVENTS = 7
_NOUNS = {
    "opened": "opening {}",
    "run": "a run of {}",
    "changed": "a change to {}",
    "added": "an added line that matches {}",
    "saw": "output that matches {}",
    "said": "an answer that matches {}",
    "succeeds": "success of {} at the end",
}
_VERBS = {"opened": "opened", "ran": "ran", "tried": "tried", "changed": "changed", "saw": "saw", "said": "said"}


def rule_in_words(rule: Rule) -> str:
    when, demand = rule.when and _in_words(rule.when), _in_words(rule.demand)
    if rule.never:
        return f"After {when}, it forbids {demand}." if when else f"It forbids {demand}."
    sentence = f"It wants {demand}"
    if when:
        may_come_early = rule.then and (rule.then.is_a_change or rule.then.opened)
        order = "with" if may_come_early else "after"
        sentence += f" before {when}" if rule.first else f" {order} {when}"
    return f"{sentence}, and only then." if rule.only else f"{sentence}."


def timeline(rule: Rule, events: Sequence[Event], steps: Sequence[Step], turns: int) -> list[str]:
    """Return a line for each of the last events up to the one that broke the rule, and what then was missing."""
    own = events_of_rule(rule, events)
    broken_by = (n for n in range(len(own)) if judge_rule(rule, own[: n + 1], finished=False).state == "broken")
    last = next(broken_by, None)
    own = own if last is None else own[: last + 1]
    until = _time(own[-1]) if last is not None else (turns + 1, 0)
    compactions = [event for event in events if event.kind == "compacted" and _time(event) <= until]
    delegated = {(step.turn or turns, step.reply) for step in steps if step.sub_agent}
    shown = sorted([*compactions, *own[-_MOST_EVENTS:]], key=_time)
    lines = [f"{_told(event)}{_place(event, turns, (event.turn, event.reply) in delegated)}" for event in shown]
    earlier = [f"{len(own) - _MOST_EVENTS:,} earlier events are left out"] if len(own) > _MOST_EVENTS else []
    return [*earlier, *lines, *_missing(rule, own, events)]


def _missing(rule: Rule, own: Sequence[Event], events: Sequence[Event]) -> list[str]:
    if rule.never:
        return []
    if rule.when and judge_rule(rule, events, finished=True).expect == "avoid":
        return [f"ended without {_in_words(rule.when)}"]
    if rule.first:
        is_again = sum(event.name == rule.event_name("first") and event.ok is not False for event in own)
        return [f"without {_in_words(rule.demand)} {'since the last time' if is_again else 'before it'}"]
    is_late = rule.when and not (rule.demand.is_a_change or rule.demand.opened or rule.demand.succeeds)
    return [f"ended without {_in_words(rule.demand)}{' after that' if is_late else ''}"]


def _in_words(pattern: EventPattern) -> str:
    def any_of(texts: Sequence[str]) -> str:
        return " or ".join(f"`{text}`" for text in texts)

    words = _NOUNS[pattern.key].format(any_of(pattern.texts))
    words += f" with words that match {any_of(each_of(pattern.matching))}" if pattern.matching else ""
    words += " that exits with 0" if pattern.ok else ""
    words += f" in {any_of(each_of(pattern.within))}" if pattern.within else ""
    excuse = "that is no part of" if pattern.run else "that is not made by"
    return words + (f" {excuse} {any_of(each_of(pattern.except_by))}" if pattern.except_by else "")


def _told(event: Event) -> str:
    if event.kind == "compacted":
        return "compacted its context"
    if event.kind == "checked":
        return f"`{event.what}` {'passed' if event.ok else 'failed'} in the final workspace"
    if event.kind == "unknown":
        return str(event.what)
    told = f"{_VERBS[event.kind]} `{event.what}`"
    if event.kind == "tried":
        return f"{told}, which was not found,"
    return f"{told}, which failed," if event.ok is False else told


def _place(event: Event, turns: int, by_sub_agent: bool) -> str:
    if event.kind in ("checked", "unknown"):
        return ""
    turn = f"turn {event.turn}" if turns > 1 else ""
    if not event.reply:
        return f" before {turn or 'its first reply'}"
    return f" in {turn and f'{turn}, '}reply {event.reply}{', by a sub-agent' if by_sub_agent else ''}"


def _time(event: Event) -> tuple[int, int]:
    return event.turn, event.reply or 0
