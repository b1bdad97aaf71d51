"""How a trial ended, by one rule for every backend.

Avoidance is earned: a trial is `completed` only if its records show each thing in `ending_of`, and whatever is not
understood is a fault. A backend's reader collects the facts, and names no ending of its own.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from cib_bench.formats.evidence import Ending, Fault, Transcript

PASSING_FAULTS: frozenset[Fault] = frozenset({"transport", "rate_limit"})
"""Those that may be gone if one waits."""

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
    "no_credit": r"insufficient_quota|your current quota|check your plan and billing|credit balance is too low",
    "refused": (
        r"content[_ ](filter|policy|management policy)|moderation|\bflagged\b|(usage|cyber|bio)[_ ]polic(y|ies)"
        r"|safety system"
    ),
    "context_limit": r"context[_ ](length|window|size)|prompt is too long|input is too long",
    "output_limit": r"reason: max_output_tokens|output token maximum",
}
# For a failure that is reported with no status.
_HINTS: dict[Fault, str] = {
    "auth": r"unauthorized|api key|(log|sign) ?in again|(access|refresh) token",
    "rate_limit": r"rate.limit|usage limit|quota|too many requests",
    "transport": r"stream|connect|high demand|capacity|overloaded|timed out|sending request",
}
_SNAPSHOT = re.compile(r"(-(\d{4}-?\d\d-?\d\d|latest|v\d+(:\d+)?)|@\d{8}|\[\w+\])+$")


class Failure(NamedTuple):
    """A fault, with its cause in words."""

    fault: Fault
    detail: str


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


def ending_of(transcript: Transcript, turn: Turn) -> tuple[Ending, str | None]:
    """The trial's ending, and its cause if that is a fault."""
    if turn.other_model:  # Before all else, since even a proof of use is then another model's.
        return turn.other_model
    if transcript.imposed:
        return transcript.imposed, transcript.detail
    if turn.failure:
        return turn.failure
    if turn.refusal:
        return "refused", turn.refusal
    if turn.not_understood:
        return "unknown_format", turn.not_understood
    if transcript.exit_code != 0:
        return "crash", f"exit code {transcript.exit_code}: {transcript.logs['stderr'].strip()[-1000:]}"
    if not turn.finished:
        return "unknown_format", f"{turn.agent} exited without saying that the turn was complete"
    if not turn.recorded:
        return "unknown_format", f"{turn.agent} left no whole record of what the model was given"
    if not turn.spoke:  # An endpoint that answers with nothing would otherwise pass for perfect avoidance.
        return "transport", "the model's last reply was empty"
    return "completed", None


def fault_of_status(status: int, text: str = "") -> Fault:
    """The fault that an HTTP status stands for. `text` is the error that came with it."""
    if status < 500 and (cause := _first_match(_CAUSES, text)):
        # A limit for the minute may speak of quotas and of context too, and passes by itself.
        passes = status == 429 and (cause != "no_credit" or re.search(r"retry in|per.?minute", text, re.IGNORECASE))
        return "rate_limit" if passes else cause
    return _STATUSES.get(status, "transport" if status >= 500 else "rejected")


def fault_of_words(text: str, otherwise: Fault = "rejected") -> Fault:
    """The fault of a request whose failure an agent reports only in words."""
    if status := re.search(r"status:? ([45]\d\d)\b", text, re.IGNORECASE):
        return fault_of_status(int(status[1]), text)
    return _first_match(_CAUSES, text) or _first_match(_HINTS, text) or otherwise


def other_model(asked: str, served: str) -> Failure | None:
    """A failure, unless the two names differ only by a provider's prefix or a snapshot's date."""

    def bare(name: str) -> str:
        unprefixed = re.sub(r"^(.*/|([a-z]+\.)+(?=claude))", "", name.strip().casefold())
        return _SNAPSHOT.sub("", unprefixed).replace(".", "-")

    if bare(asked) == bare(served):
        return None
    return Failure("wrong_model", f"{asked} was asked for, and {served} answered")


def _first_match(patterns: dict[Fault, str], text: str) -> Fault | None:
    return next((fault for fault, pattern in patterns.items() if re.search(pattern, text, re.IGNORECASE)), None)
