"""The tokens that Claude Code records, and their sums."""

from typing import Any

import msgspec
from msgspec import UNSET
from msgspec.structs import astuple

from cib_bench.formats.evidence import ModelUsage, Usage

_MODEL_COUNTS = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens", "outputTokens")
NO_MODEL = "<synthetic>"
"""The model of a message that Claude Code wrote itself."""


class MessageCounts(msgspec.Struct):
    model: str
    input_tokens: int = 0
    cache_creation_input_tokens: int | None = 0
    cache_read_input_tokens: int | None = 0
    output_tokens: int = 0

    @property
    def read(self) -> int:
        """The Messages API counts cached tokens apart from the input."""
        return self.input_tokens + (self.cache_creation_input_tokens or 0) + (self.cache_read_input_tokens or 0)


class TokenTally:
    """A running sum of counts for each model."""

    def __init__(self) -> None:
        self.by_model: dict[str, MessageCounts] = {}

    def add(self, counts: MessageCounts, times: int = 1) -> None:
        model, *so_far = astuple(self.by_model.get(counts.model) or MessageCounts(counts.model))
        sums = (old + times * (new or 0) for old, new in zip(so_far, astuple(counts)[1:], strict=True))
        self.by_model[model] = MessageCounts(model, *sums)


def session_totals(record: dict[str, Any]) -> list[MessageCounts]:
    """Return Claude Code's own totals for the whole session. Only these include the requests for a summary."""
    totals = record["modelUsage"].items()
    return [MessageCounts(model, *(each[key] for key in _MODEL_COUNTS)) for model, each in totals]


def counts_of(message: dict[str, Any]) -> MessageCounts:
    return msgspec.convert({**(message.get("usage") or {}), "model": message["model"]}, MessageCounts)


def total(replies: list[MessageCounts]) -> Usage | None:
    """Add up the replies, in all and for each model. None if the endpoint reported nothing."""
    models = dict.fromkeys(each.model for each in replies)
    parts = (ModelUsage(model=model, **_sums([each for each in replies if each.model == model])) for model in models)
    usage = Usage(**_sums(replies), by_model=tuple(parts))
    return usage if usage.input_tokens else None


def _sums(replies: list[MessageCounts]) -> dict[str, Any]:
    return {
        "input_tokens": sum(each.read for each in replies),
        "cached_input_tokens": sum(each.cache_read_input_tokens or 0 for each in replies),
        "cache_write_tokens": sum(each.cache_creation_input_tokens or 0 for each in replies) or UNSET,
        "output_tokens": sum(each.output_tokens for each in replies),
    }
