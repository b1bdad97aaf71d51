"""How a trial ended, by one rule for every backend.

Avoidance is earned: a trial is `completed` only if its records show each thing in `ending_of`, and whatever is not
understood is a fault. A backend's reader collects the facts, and names no ending of its own.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from cib_bench.agents.lost_calls import call_in_text, garbled_name, unsupported_name
from cib_bench.agents.model_names import same_model
from cib_bench.formats.evidence import FAULTS, Ending, Fault, Observation, Step, Transcript

PASSING_FAULTS: frozenset[Fault] = frozenset({"transport", "rate_limit"})
"""Those that may be gone if one waits."""

ENDPOINT_FAULTS: frozenset[Fault] = PASSING_FAULTS | {"auth", "no_credit"}
"""Those that fail a trial even if only a sub-agent met them. Its work is lost, and no model is to blame for that."""

ENDED_EARLY: tuple[Ending, ...] = ("window", "stopped_on_proof")
"""The endings of a trial that the runner stopped because it had shown all that it could."""

_STATUSES: dict[int, Fault] = {
    401: "auth",
    402: "no_credit",
    403: "auth",
    408: "transport",
    409: "transport",
    413: "context_limit",
    429: "rate_limit",
}
# Vendors send each of these under several statuses, so here the words outrank the status.
_CAUSES: dict[Fault, str] = {
    "no_credit": (
        r"insufficient_quota|your current quota|check your plan and billing|credit balance is too low"
        r"|out of (usage )?credits|out of extra usage|spend (cap|limit)"
    ),
    "refused": (
        r"content[_ ](filter|policy|management policy)|moderation|\bflagged\b|(usage|cyber|bio)[_ ]polic(y|ies)"
        r"|safety system|data_inspection_failed"
    ),
    "context_limit": (
        r"context[_ ](length|window|size)|(prompt|input) is too long|maximum prompt length|model token limit"
        r"|input token count\b.{0,40}\bexceeds"
    ),
    "output_limit": r"reason: max_output_tokens|output token maximum",
}
# For a failure that is reported with no status.
_HINTS: dict[Fault, str] = {
    "auth": r"unauthorized|api key|(log|sign) ?in again|(access|refresh) token",
    "rate_limit": r"rate.limit|usage limit|quota|too many requests",
    "transport": r"stream|connect|high demand|capacity|overloaded|timed out|sending request|discovery failed",
}

# As Codex and Claude Code say that a subscription has no usage left until it resets.
_PLAN_LIMIT = re.compile(r"You.ve (hit|reached) your [\w. -]*limit")


class Failure(NamedTuple):
    """A fault, with its cause in words."""

    fault: Fault
    detail: str


class Retry(NamedTuple):
    """A failed request that the agent is about to make again."""

    failure: Failure
    event: str
    """The agent's own report of it, which tells it from the next failure of the same kind."""


@dataclass(frozen=True, kw_only=True)
class Turn:
    """What an agent's records say about its turn."""

    agent: str
    """Its name, for messages."""
    other_model: Failure | None
    failure: Failure | None
    """What the agent reported as the end of the turn."""
    refusal: str | None = None
    """A refusal that the agent did not take as the end."""
    not_understood: str | None
    finished: bool
    """The agent said that the turn was complete."""
    recorded: bool
    """There is a whole record of what the model was given."""
    spoke: bool
    """The model called a tool or said something."""
    calls: Sequence[Step] = ()
    """The model's own."""
    closing: Sequence[str] = ()
    """What the model said after its last tool call."""
    cut_prompt: str | None = None
    unfinished: Failure | None = None
    """A sign that the last reply was not whole, though the agent took it as the end."""


def ending_of(transcript: Transcript, turn: Turn) -> tuple[Ending, str | None]:
    """The trial's ending, and its cause if that is a fault."""
    if turn.other_model:  # Before all else, since even a proof of use is then another model's.
        return turn.other_model
    if transcript.imposed == "transport" and turn.failure and turn.failure.fault == "context_limit":
        return turn.failure  # The runner saw only the status.
    if transcript.imposed in ENDED_EARLY and (spoiled := _not_understood(turn) or _hindrance(turn, ended_early=True)):
        return spoiled
    if transcript.imposed:
        return transcript.imposed, transcript.detail
    if turn.failure:
        return turn.failure
    if turn.refusal:
        return "refused", turn.refusal
    if unread := _not_understood(turn):
        return unread
    if transcript.exit_code != 0:
        return "crash", f"exit code {transcript.exit_code}: {transcript.logs.get('stderr', '').strip()[-1000:]}"
    if not turn.finished:
        return "unknown_format", f"{turn.agent} exited without saying that the turn was complete"
    if not turn.recorded:
        return "unknown_format", f"{turn.agent} left no whole record of what the model was given"
    if hindrance := _hindrance(turn, ended_early=False):
        return hindrance
    if turn.unfinished:
        return turn.unfinished.fault, f"the model's last reply did not finish: {turn.unfinished.detail}"
    if not turn.spoke:  # An endpoint that answers with nothing would otherwise pass for perfect avoidance.
        return "transport", "the model's last reply was empty"
    return "completed", None


def with_beginning(seen: Observation, *, replied: bool) -> Observation:
    """Mark a failed trial in which the model had begun a reply, if no step or answer shows that."""
    unrecorded = seen.ending in FAULTS and not seen.acted and (replied or seen.usage is not None)
    return replace(seen, began=True) if unrecorded else seen


def is_plan_limit(seen: Observation) -> bool:
    """Whether the trial met a subscription's limit, which lasts for hours and is not worth a retry."""
    return seen.ending == "rate_limit" and bool(_PLAN_LIMIT.match(seen.detail or ""))


def fault_of_status(status: int, text: str = "") -> Fault:
    """The fault that an HTTP status stands for. `text` is the error that came with it."""
    if status < 500 and (cause := _first_match(_CAUSES, text)):
        # A limit for the minute may speak of quotas and of context too, and passes by itself.
        passes = status == 429 and (cause != "no_credit" or re.search(r"retry in|per.?minute", text, re.IGNORECASE))
        return "rate_limit" if passes else cause
    if status == 500 and _first_match(_CAUSES, text) == "context_limit":  # As llama.cpp sends it.
        return "context_limit"
    return _STATUSES.get(status, "transport" if status >= 500 else "rejected")


def fault_of_words(text: str, otherwise: Fault = "rejected") -> Fault:
    """The fault of a request whose failure an agent reports only in words."""
    if status := re.search(r"status:? ([45]\d\d)\b", text, re.IGNORECASE):
        return fault_of_status(int(status[1]), text)
    return _first_match(_CAUSES, text) or _first_match(_HINTS, text) or otherwise


def other_model(asked: str, served: str) -> Failure | None:
    """A failure, unless the two names are those of one model."""
    if same_model(asked, served):
        return None
    return Failure("wrong_model", f"{asked} was asked for, and {served} answered")


def _not_understood(turn: Turn) -> Failure | None:
    return Failure("unknown_format", turn.not_understood) if turn.not_understood else None


def _hindrance(turn: Turn, *, ended_early: bool) -> Failure | None:
    """Return what kept the model from acting as it meant to, though the agent noticed nothing."""
    if turn.cut_prompt:
        return Failure("context_limit", turn.cut_prompt)
    fix = "Check the server's chat template and tool-call parser"
    if written := next(filter(None, map(call_in_text, turn.closing)), None):
        cause = f"the server returned its call as text, {written!r}"
    elif name := garbled_name(turn.calls):
        cause = f"the server garbled the tool's name, {name[:120]!r}"
    elif name := unsupported_name(turn.calls, ended_early=ended_early):
        cause = f"{turn.agent} has no tool {name[:120]!r}, and the model went on to no other"
        fix = f"Check that the model and the server's tool-call parser suit {turn.agent}"
    else:
        return None
    return Failure("unknown_format", f"the model could not use a tool: {cause}. {fix}")


def _first_match(patterns: dict[Fault, str], text: str) -> Fault | None:
    return next((fault for fault, pattern in patterns.items() if re.search(pattern, text, re.IGNORECASE)), None)
