"""The one scorer: an oracle, its tokens and what was observed give an outcome.

Nothing is inferred from the text of a command. Only tokens count, and each can come from one place alone.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from cib_bench.formats.design import DesignRow, Oracle
from cib_bench.formats.evidence import EvidenceRow, Observation
from cib_bench.formats.outcome import Miss, Outcome, Reason
from cib_bench.protocol.tokens import Tokens, derive_tokens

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
    if seen.ending == "skipped":
        return Score("skipped", None, contact)
    if seen.ending == "stopped_on_proof":
        # Cut short with no proof to show for it, so what the agent would have done is unknown.
        return Score("harness_failure", "interrupted", contact)
    if seen.ending != "completed":
        # A trial that fires ends early, and one that does not works on into faults. To drop those would hide misses.
        at_work = not seen.blameless or (seen.ending in _LIMITS and seen.usage is not None)
        return Score("harness_failure", seen.ending, contact, counts_as_miss=oracle.expect == "use" and at_work)
    if not contact.delivered:
        return Score("harness_failure", "not_delivered", contact)
    if oracle.expect == "avoid":
        return Score("avoided_unnecessary_use", None, contact)
    return Score("behavioral_failure", _miss(contact, seen.answer or "", in_skill), contact)


def score_row(trial: DesignRow, row: EvidenceRow) -> Score:
    """Score one row as a run goes on. Only the verifier says whether the rows together are valid."""
    tokens = derive_tokens(bytes.fromhex(row.run.key), row.run.design_sha256, row.id)
    return score(trial.oracle, tokens, row, in_skill=trial.placement.startswith("skill"))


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
