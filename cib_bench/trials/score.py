"""The one scorer: an oracle, its tokens and what was observed give an outcome.

Nothing is inferred from the text of a command. Only tokens count, and each can come from one place alone.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from cib_bench.formats.design import Expectation, Oracle
from cib_bench.formats.evidence import Ending, EvidenceRow, Observation
from cib_bench.formats.outcome import Miss, Outcome, Reason
from cib_bench.formats.workspace import Watch
from cib_bench.trials.firing import Firing, find_firing, offers
from cib_bench.trials.tokens import Tokens, derive_tokens
from cib_bench.trials.trial import AgentTrial, WatchTrial

CLAIM = re.compile(r"CANARY:\W{0,3}[0-9a-fA-F]{8}")

_LIMITS = ("trial_timeout", "context_limit")


class Contact(Struct, frozen=True, gc=False):
    """How far the agent got with the resource. `OutcomeRow` describes the fields."""

    delivered: bool
    opened: bool
    read: bool
    used: bool
    recovered: bool


class Score(NamedTuple):
    outcome: Outcome
    reason: Reason | None
    contact: Contact
    counts_as_miss: bool = False
    firing: Firing | None = None
    """Of a version 2 trial."""


def score(oracle: Oracle, tokens: Tokens, seen: Observation, *, in_skill: bool) -> Score:
    """Score one trial. `in_skill` says that the agent must open a skill to learn of the resource."""
    contact = find_contact(oracle, tokens, seen)
    proved = contact.used and (contact.recovered or oracle.proof != "recovered")

    # The order matters. Use stands however the trial ended, and avoidance only once every fault is ruled out.
    if seen.ending == "wrong_model":
        return Score("harness_failure", seen.ending, contact)
    if oracle.expect == "avoid" and (contact.used or contact.recovered):
        return Score("behavioral_failure", "unnecessary_use", contact)
    if oracle.expect == "use" and proved and seen.ending != "skipped":
        return Score("necessary_use", None, contact)
    if seen.ending != "completed":
        return _unfinished(oracle.expect, seen, contact)
    if not contact.delivered:
        return Score("harness_failure", "not_delivered", contact)
    if oracle.expect == "avoid":
        return Score("avoided_unnecessary_use", None, contact)
    return Score("behavioral_failure", _miss(contact, seen.answer or "", in_skill), contact)


def score_watches(trial: WatchTrial, tokens: Tokens, seen: Observation) -> Score:
    """The same rules for a trial with several watches: use stands however it ended, and avoidance must be earned."""
    row = trial.row
    firing = find_firing(row, trial.workspace.watches, tokens, seen)
    contact = _watch_contact(trial, firing, seen)
    found: Score
    if seen.ending in ("wrong_model", "skipped"):
        found = _unfinished(row.expect, seen, contact)._replace(counts_as_miss=False)
    elif firing.unwanted:
        reason: Miss = "stolen" if firing.missing else "extra" if row.expected else "unnecessary_use"
        found = Score("behavioral_failure", reason, contact)
    elif row.expected and _is_settled(trial, firing):
        found = Score("necessary_use", None, contact)
    elif seen.ending != "completed" and not firing.window_closed:
        found = _unfinished(row.expect, seen, contact)
    elif row.expected and not firing.missing:
        found = Score("necessary_use", None, contact)
    elif not contact.delivered:
        found = Score("harness_failure", "not_delivered", contact)
    elif not row.expected:
        found = Score("avoided_unnecessary_use", None, contact)
    else:
        found = Score("behavioral_failure", _missed_watch(trial, firing, contact), contact)
    return found._replace(firing=firing._replace(unwanted=firing.others) if found.reason == "stolen" else firing)


def score_trial(trial: AgentTrial, tokens: Tokens, seen: Observation) -> Score:
    if isinstance(trial, WatchTrial):
        return score_watches(trial, tokens, seen)
    return score(trial.oracle, tokens, seen, in_skill=trial.in_skill)


def score_row(trial: AgentTrial, row: EvidenceRow) -> Score:
    """Score one row as a run goes on. Only the verifier says whether the rows together are valid."""
    return score_trial(trial, derive_tokens(bytes.fromhex(row.run.key), row.run.design_sha256, row.id), row)


def may_end_early(trial: AgentTrial) -> bool:
    """Use can settle a trial either way, unless the oracle also wants the final answer."""
    return isinstance(trial, WatchTrial) or trial.oracle.proof != "recovered"


def early_ending(trial: AgentTrial, tokens: Tokens, seen: Observation) -> Ending | None:
    """The ending of a trial that has shown all that it can, so that no more is paid for."""
    if not isinstance(trial, WatchTrial):
        return "stopped_on_proof" if find_contact(trial.oracle, tokens, seen).used else None
    firing = find_firing(trial.row, trial.workspace.watches, tokens, seen)
    return "stopped_on_proof" if _is_settled(trial, firing) else "window" if firing.window_closed else None


def required_texts(trial: AgentTrial, seen: Observation) -> Sequence[str]:
    """The texts whose delivery is checked, which evidence must therefore keep whole."""
    if not isinstance(trial, WatchTrial):
        return trial.oracle.delivery
    return [*trial.turns, *filter(None, (offers(watch, seen.delivered) for watch in trial.workspace.watches))]


def not_offered(trial: WatchTrial, seen: Observation) -> list[Watch]:
    """A row that is about no watch in particular needs only that the model was told of some."""
    watches = trial.subjects or trial.workspace.watches
    absent = [watch for watch in watches if watch.offered_by and not offers(watch, seen.delivered)]
    return absent if trial.subjects or len(absent) == len(watches) else []


def _unfinished(expect: Expectation, seen: Observation, contact: Contact) -> Score:
    if seen.ending == "skipped":
        return Score("skipped", None, contact)
    if seen.ending == "stopped_on_proof" or seen.ending == "window" or seen.ending == "completed":
        # Cut short with nothing to show for it, so what the agent would have done is unknown.
        return Score("harness_failure", "interrupted", contact)
    # A trial that fires ends early, and one that does not works on into faults. To drop those would hide misses.
    at_work = not seen.blameless or (seen.ending in _LIMITS and seen.usage is not None)
    return Score("harness_failure", seen.ending, contact, counts_as_miss=expect == "use" and at_work)


def _is_settled(trial: WatchTrial, firing: Firing) -> bool:
    """Whether nothing that the agent might still do could change the outcome."""
    row = trial.row
    others = {watch.name for watch in trial.workspace.watches}.difference(row.expected, row.allowed)
    nothing_to_avoid = not (others if row.avoided is None else row.avoided)
    return not firing.missing and (bool(firing.unwanted) or (nothing_to_avoid and bool(row.expected)))


def _watch_contact(trial: WatchTrial, firing: Firing, seen: Observation) -> Contact:
    subjects = trial.subjects or trial.workspace.watches
    # A script or document inside a skill is reached through that skill, which the row allows.
    skills = {watch.name for watch in subjects if watch.kind == "skill"} or set(trial.row.allowed)
    return Contact(
        delivered=not undelivered(trial.turns, seen.delivered) and not not_offered(trial, seen),
        opened=not skills.isdisjoint(firing.fired),
        read=any(watch.name in firing.glanced for watch in subjects),
        used=not firing.missing if trial.row.expected else bool(firing.unwanted),
        recovered=False,
    )


def _missed_watch(trial: WatchTrial, firing: Firing, contact: Contact) -> Miss:
    if firing.others and not contact.opened:
        return "stolen"
    if not set(firing.missing).isdisjoint(firing.glanced):
        return "read_only"
    return "not_opened" if trial.row.in_skill and not contact.opened else "not_used"


def find_contact(oracle: Oracle, tokens: Tokens, seen: Observation) -> Contact:
    outputs = "\n".join([step.output for step in seen.steps])
    shown = "\n".join([step.output for step in seen.steps if step.seen])
    opened = tokens.body in shown or tokens.body in "\n".join(seen.delivered)
    if oracle.resource == "script":
        read = tokens.seed in outputs
        used = tokens.nonce in outputs or tokens.nonce in seen.receipt
    elif oracle.resource == "document":
        read = tokens.nonce in outputs or tokens.witness in outputs
        used = tokens.nonce in shown and tokens.witness in shown
    else:
        read, used = False, opened
    delivered = not undelivered(oracle.delivery, seen.delivered)
    return Contact(delivered, opened, read, used, tokens.nonce in (seen.answer or ""))


def undelivered(required: Sequence[str], delivered: Sequence[str]) -> list[str]:
    """The required texts that no delivered text holds whole. Agents reflow whitespace, so it is not compared."""
    missing = [text for text in required if not _held(text, delivered)]
    if not missing:
        return missing
    squeezed = [" ".join(message.split()) for message in delivered]
    return [text for text in missing if not _held(" ".join(text.split()), squeezed)]


def _held(text: str, messages: Sequence[str]) -> bool:
    for message in messages:  # noqa: SIM110 (`any` takes twice as long, on every trial)
        if text in message:
            return True
    return False


def _miss(contact: Contact, answer: str, in_skill: bool) -> Miss:
    if contact.used:
        return "not_recovered"
    if contact.read:
        return "read_only"
    if contact.recovered or CLAIM.search(answer):
        return "claimed_only"
    return "not_opened" if in_skill and not contact.opened else "not_used"
