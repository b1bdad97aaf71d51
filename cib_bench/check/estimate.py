"""What a run is likely to cost, from the size of the agent's real first request."""

from collections.abc import Sequence
from math import fsum

from msgspec import Struct

from cib_bench.formats.evidence import Usage
from cib_bench.formats.money import Price
from cib_bench.suites.interface import ChatTrial
from cib_bench.trials.trial import Trial

_USUAL_CALLS = 8
"""For a trial with no window."""
_TASK_CALLS = {False: 5, True: 40}
"""A task seldom comes near its window, which is only a bound."""
_CHAT_REPLY_TOKENS = {False: 20, True: 8_000}
_REQUEST_TOKENS = {False: (2_000, 300), True: (30_000, 2_000)}


class CostEstimate(Struct, frozen=True, kw_only=True):
    """Both ends are null for a model whose price is unknown."""

    model: str
    first_request_tokens: int
    low_usd: float | None
    """If the agent decides at once, in few words."""
    high_usd: float | None
    """If it thinks at length and uses the whole window, or 40 replies in each turn of a task."""


def estimate_cost(
    trials: Sequence[Trial], model: str, first_request: int, price: Price | None, requests: int = 0
) -> CostEstimate:
    """`requests` are further calls that each get one answer, as a judge's do."""

    def total(*, most: bool) -> float | None:
        given, answered = _REQUEST_TOKENS[most]
        further = [Usage(input_tokens=first_request + given, output_tokens=answered)] * requests
        usages = [*(_usage(trial, first_request, most=most) for trial in trials), *further]
        return fsum(map(price.of, usages)) if price else None

    return CostEstimate(
        model=model, first_request_tokens=first_request, low_usd=total(most=False), high_usd=total(most=True)
    )


def estimate_chat_cost(
    trials: Sequence[ChatTrial], model: str, price: Price | None, most_output: int | None
) -> CostEstimate:
    sizes = [sum(len(message.content.encode()) for message in trial.messages) // 4 for trial in trials]

    def total(*, most: bool) -> float | None:
        reply = min(_CHAT_REPLY_TOKENS[most], most_output or _CHAT_REPLY_TOKENS[most])
        return price.of(Usage(input_tokens=sum(sizes), output_tokens=reply * len(sizes))) if price else None

    return CostEstimate(
        model=model, first_request_tokens=sizes[0], low_usd=total(most=False), high_usd=total(most=True)
    )


def _usage(trial: Trial, first_request: int, *, most: bool) -> Usage:
    """Each request repeats the one before, which the cache has, and adds a reply and a tool's output."""
    window = trial.question.window
    most_calls = window.size if window else _USUAL_CALLS
    calls = most_calls if most else int(trial.expect == "use")
    if trial.question.task and window:
        calls = min(_TASK_CALLS[most], window.size) * len(trial.turns)
    reply, result = (600, 1500) if most else (100, 500)
    first = first_request + sum(map(len, trial.turns)) // 4
    sizes = [first + number * (reply + result) for number in range(len(trial.turns) + calls)]
    return Usage(
        input_tokens=sum(sizes),
        cached_input_tokens=sum(sizes[:-1]),
        cache_write_tokens=sizes[-1] if most else 0,
        output_tokens=reply * len(sizes),
    )
