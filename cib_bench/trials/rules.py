"""Judges a rule by a task's events, as the table in docs/rules.md says."""

from collections.abc import Sequence

from cib_bench.formats.evidence import Event
from cib_bench.formats.outcome import RuleResult, RuleState
from cib_bench.formats.rules import EventPattern, Rule


def judge_rule(rule: Rule, events: Sequence[Event], *, finished: bool) -> RuleResult:
    """`events` are in order. In a task that has not `finished`, only a break that nothing could mend is judged."""
    own = events_of_rule(rule, events)
    is_when = [event.name == rule.event_name("when") for event in own]
    whens = [at for at, event in enumerate(own) if rule.when and is_when[at] and _happened(event, rule.when)]
    demanded = [(at, event) for at, event in enumerate(own) if not is_when[at]]
    done = [at for at, event in demanded if _happened(event, rule.demand)]
    tried = sorted([*done, *(at for at, event in demanded if event.kind == "tried" and not rule.demand.ok)])

    is_idle = bool(rule.when) and not whens
    counted = tried if rule.never else done
    is_broken = bool(rule.only and tried) if is_idle else _is_broken(rule, own, whens, counted)
    is_final = finished or (is_broken and not is_idle and not rule.then)
    state: RuleState
    if not is_final or any(event.kind == "unknown" for event in own):
        state = "unjudged"
    elif is_idle and not rule.only:
        state = "not_exercised"
    else:
        state = "broken" if is_broken else "kept"
    is_avoidance = rule.never or (is_idle and rule.only and finished)
    return RuleResult(name=rule.name, state=state, expect="avoid" if is_avoidance else "use")


def events_of_rule(rule: Rule, events: Sequence[Event]) -> list[Event]:
    names = {rule.event_name(clause) for clause, _ in rule.clauses()}
    return [event for event in events if event.name in names]


def _happened(event: Event, pattern: EventPattern) -> bool:
    must_succeed = pattern.ok or event.kind == "checked"
    return event.kind not in ("tried", "unknown") and (event.ok is True or not must_succeed)


def _is_broken(rule: Rule, events: Sequence[Event], whens: Sequence[int], demanded: Sequence[int]) -> bool:
    """`whens` and `demanded` are places in `events`."""
    if rule.never:
        return bool(demanded) and demanded[-1] > (whens[0] if whens else -1)
    if not demanded:
        return True
    if rule.then:
        may_come_early = rule.then.is_a_change or rule.then.opened
        return bool(whens) and not may_come_early and demanded[-1] < whens[-1]
    if rule.demand.opened or (rule.when and rule.when.is_a_change):
        return demanded[0] > whens[0]
    since = -1
    for when in whens:
        if not any(since < at < when for at in demanded):
            return True
        since = since if events[when].ok is False else when
    return False
