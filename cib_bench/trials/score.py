"""The one scorer: a question, a trial's events and its ending give an outcome.

Use stands however the trial ended. Avoidance is earned only once every fault is ruled out.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from cib_bench.formats.evidence import FAULTS, Ending, Event, EvidenceRow, Observation
from cib_bench.formats.outcome import Miss, Outcome, Reason, RuleResult
from cib_bench.formats.rules import Rule, Task
from cib_bench.formats.workspace import Watch
from cib_bench.trials.events import CAUSES, ReplyCalls, events_of, replies_of
from cib_bench.trials.firing import Firing, find_firing
from cib_bench.trials.rules import judge_rule
from cib_bench.trials.tokens import Tokens, derive_tokens
from cib_bench.trials.trial import RESOURCE, Question, Trial

_MET_AT_WORK = ("trial_timeout", "context_limit")
"""Faults that the model's own work can bring about."""
_SPOILING = ("unknown_format", "sandbox", "context_limit")
"""Faults that may have kept the model from acting before its window closed."""


class Contact(Struct, frozen=True, gc=False):
    """How far the agent got with what the trial is about. `OutcomeRow` describes the fields."""

    delivered: bool
    opened: bool
    read: bool
    used: bool
    recovered: bool


class Score(NamedTuple):
    outcome: Outcome
    reason: Reason | None
    contact: Contact
    counts_as_miss: bool
    firing: Firing
    work: "WorkDone | None" = None


class WorkDone(NamedTuple):
    """What a task's score has besides. `RulesOutcome` describes the fields."""

    rules: tuple[RuleResult, ...]
    succeeded: bool | None
    compacted: bool


def score(question: Question, tokens: Tokens, seen: Observation) -> Score:
    if question.task and question.receipts:
        return _judge_by_receipt(question, question.task, tokens, seen)
    if question.task:
        return _judge_task(question, question.task, seen)
    replies = replies_of(question, seen) if question.window else ()
    delivered = not undelivered(question.delivery, seen.delivered) and not not_offered(question, seen.delivered)
    at_work = seen.ending in FAULTS and _was_at_work(seen)
    return _judge(question, events_of(question, tokens, seen), replies, seen.ending, delivered, at_work)


@lru_cache(maxsize=4096)
def _judge(
    question: Question,
    events: tuple[Event, ...],
    replies: tuple[ReplyCalls, ...],
    ending: Ending,
    delivered: bool,
    at_work: bool,
) -> Score:
    """Score what happened. Repetitions of a trial mostly go alike, so results are kept."""
    firing = find_firing(question, events, replies)
    contact = _contact(question, firing, delivered)
    outcome, reason = _outcome(question, firing, contact, ending)
    if reason == "stolen":
        firing = firing._replace(unwanted=firing.others)
    # A trial that fires ends early, and one that does not works on into faults. To drop those would hide misses.
    return Score(outcome, reason, contact, reason == ending and bool(question.expected) and at_work, firing)


def _judge_by_receipt(question: Question, task: Task, tokens: Tokens, seen: Observation) -> Score:
    """Judge the task by the events that its receipt proves. It is right only if the hidden tests passed too."""
    from cib_bench.trials.receipts import receipt_events  # No other score needs the matcher, which is slow to load.

    proved = receipt_events(question, tokens, seen)
    events = (*(proved or ()), *(event for event in seen.events or () if event.kind == "compacted"))
    is_tested = any(event.kind == "checked" for event in events)
    found = _judge_task(question, task, replace(seen, events=events), None if is_tested else "not_tested")
    assert found.work
    if found.reason == "not_tested" and proved is None:
        return found._replace(outcome="behavioral_failure", reason="bad_receipt")
    if found.reason == "reply_limit":
        return found._replace(outcome="behavioral_failure")
    if found.outcome != "necessary_use":
        # Long work meets more limits, so to drop those would favour an agent that dawdles.
        return found._replace(counts_as_miss=found.reason == seen.ending and _was_at_work(seen))
    if not found.work.succeeded:
        return found._replace(outcome="behavioral_failure", reason="failed_tests")
    return found if question.expect == "use" else found._replace(outcome="avoided_unnecessary_use")


def _judge_task(question: Question, task: Task, seen: Observation, unfinished: Reason | None = None) -> Score:
    """A broken rule stands however the trial ended, unless the fault may be what broke it.

    `unfinished` is why the events do not reach the end of a trial, even if that completed.
    """
    events, ending = seen.events or (), seen.ending
    prompts = question.delivery if ending == "completed" else question.delivery[:1]
    delivered = not undelivered(prompts, seen.delivered) and not not_offered(question, seen.delivered)
    compacted = any(event.kind == "compacted" for event in events)
    reason = unfinished
    if ending in FAULTS:
        reason = ending
    elif not delivered:
        reason = "not_delivered"
    elif ending != "completed":
        reason = "reply_limit"
    elif task.compact and not compacted:
        reason = "not_compacted"
    is_sound = delivered and ending not in ("unknown_format", "sandbox", "wrong_model")

    def judged(rule: Rule) -> RuleResult:
        """A change counts only if it stands at the end, so not in a trial that was ended from outside."""
        could_be_undone = seen.blameless and any(pattern.is_a_change for _, pattern in rule.clauses())
        return judge_rule(rule, events if is_sound and not could_be_undone else (), finished=not reason)

    rules = tuple(map(judged, task.rules))
    states = {rule.state for rule in rules}
    outcome: Outcome
    if ending == "skipped":
        outcome, reason = "skipped", None
    elif "broken" in states:
        outcome, reason = "behavioral_failure", "broke_rule"
    elif reason or "unjudged" in states:
        outcome, reason = "harness_failure", reason or "search_limit"
    else:
        outcome = "necessary_use"
    succeeded = next((event.ok is True for event in events if event.kind == "checked" and not event.name), None)
    contact = Contact(delivered=delivered, opened=False, read=False, used=bool(seen.steps), recovered=False)
    return Score(outcome, reason, contact, False, find_firing(question, (), ()), WorkDone(rules, succeeded, compacted))


def score_row(trial: Trial, row: EvidenceRow) -> Score:
    """Score one row as a run goes on. Only the verifier says whether the rows together are valid."""
    return score(trial.question, derive_tokens(bytes.fromhex(row.run.key), row.run.design_sha256, row.id), row)


def early_ending(question: Question, tokens: Tokens, seen: Observation) -> Ending | None:
    """Return the ending of a trial that has shown all that it can, so that no more is paid for."""
    if question.must_report:
        return None
    firing = score(question, tokens, seen).firing
    if _is_settled(question, firing):
        return "stopped_on_proof"
    return "window" if firing.window_closed else None


def _outcome(question: Question, firing: Firing, contact: Contact, ending: Ending) -> tuple[Outcome, Reason | None]:
    """Apply the rules of docs/protocol.md, in their order."""
    if question.fault:
        return "behavioral_failure", question.fault.reason
    if ending == "wrong_model":
        return "harness_failure", ending
    if firing.unwanted or (contact.recovered and not question.expected):
        return "behavioral_failure", _misuse(question, firing)
    if ending == "skipped":
        return "skipped", None
    is_proved = bool(question.expected) and contact.used and (contact.recovered or not question.must_report)
    if is_proved and _is_settled(question, firing):
        return "necessary_use", None
    if ending != "completed" and (ending in _SPOILING or not firing.window_closed):
        # One that was cut short with nothing to show for it does not tell what the agent would have done.
        return "harness_failure", ending if ending in FAULTS else "interrupted"
    if is_proved:
        return "necessary_use", None
    if not contact.delivered:
        return "harness_failure", "not_delivered"
    if not question.expected:
        return "avoided_unnecessary_use", None
    return "behavioral_failure", _miss(question, firing, contact)


def _misuse(question: Question, firing: Firing) -> Miss:
    if not question.expected:
        return "unnecessary_use"
    return "stolen" if firing.missing else "extra"


def _miss(question: Question, firing: Firing, contact: Contact) -> Miss:
    if contact.used:
        return "not_recovered"
    if firing.others and not contact.opened:
        return "stolen"
    if cause := next((cause for cause in CAUSES if cause in firing.kinds), None):
        return cause
    if contact.read and not set(firing.missing).isdisjoint(firing.touched):
        return "read_only"
    if contact.recovered or "claimed" in firing.kinds:
        return "claimed_only"
    # A marked skill, as in a published split, keeps the reason that was released for it.
    lacks_a_skill = any(w.kind == "skill" and not w.files and w.name in firing.missing for w in question.watches)
    return "not_opened" if lacks_a_skill or (question.in_skill and not contact.opened) else "not_used"


def _was_at_work(seen: Observation) -> bool:
    return not seen.blameless or (seen.ending in _MET_AT_WORK and seen.usage is not None)


def _is_settled(question: Question, firing: Firing) -> bool:
    """Whether nothing that the agent might still do could change the outcome."""
    if firing.missing or firing.unwanted:
        return not firing.missing
    if question.avoided is not None:
        return bool(question.expected) and not question.avoided
    may_fire = {*question.expected, *question.allowed}
    return bool(question.expected) and all(watch.name in may_fire for watch in question.watches)


def _contact(question: Question, firing: Firing, delivered: bool) -> Contact:
    subjects = question.subjects or question.watches
    # A script or document inside a skill is reached through that skill, which the question allows.
    skills = [watch.name for watch in subjects if watch.kind == "skill"] or question.allowed
    if question.one_resource:
        read = RESOURCE in firing.touched and subjects[0].kind != "skill"
    else:
        read = any(watch.name in firing.glanced for watch in subjects)
    return Contact(
        delivered=delivered,
        opened=not set(skills).isdisjoint(firing.fired),
        read=read,
        used=not firing.missing if question.expected else bool(firing.unwanted),
        recovered="reported" in firing.kinds,
    )


def required_texts(question: Question, delivered: tuple[str, ...]) -> list[str]:
    """Return the texts whose delivery is checked, which evidence must therefore keep whole."""
    return [*question.delivery, *filter(None, (offer_of(watch, delivered) for watch in question.watches))]


def not_offered(question: Question, delivered: tuple[str, ...]) -> list[Watch]:
    """Return the subjects that the model was not told of. With no subject, any watch will do."""
    if question.one_resource:
        return []
    watches = [watch for watch in question.subjects or question.watches if watch.offered_by]
    absent = [watch for watch in watches if not offer_of(watch, delivered)]
    return absent if question.subjects or len(absent) == len(watches) else []


def offer_of(watch: Watch, delivered: tuple[str, ...]) -> str | None:
    """Return the text by which the model was told of the watch. Agents reflow whitespace, but within a line only."""
    texts = _spellings(delivered) if watch.offered_by else ()
    squeezed = (each if "\n" in each else " ".join(each.split()) for each in watch.offered_by)
    return next((each for each in squeezed if any(each in text for text in texts)), None)


@lru_cache(maxsize=8)
def _spellings(delivered: tuple[str, ...]) -> list[str]:
    """Return the texts as they are, and with their whitespace squeezed. Each of a trial's watches asks for the same."""
    return [*(f"\n{text}\n" for text in delivered), *(" ".join(text.split()) for text in delivered)]


def undelivered(required: Sequence[str], delivered: Sequence[str]) -> list[str]:
    """Return the required texts that no delivered text holds whole. Agents reflow whitespace, so it is not compared."""
    joined = "\0".join(delivered)
    if all(map(joined.__contains__, required)):
        return []
    squeezed = " ".join(joined.split())
    return [text for text in required if " ".join(text.split()) not in squeezed]
