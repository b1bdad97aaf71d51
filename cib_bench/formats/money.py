"""What tokens cost. An unknown cost is null, never zero."""

from collections.abc import Iterable
from math import fsum
from typing import Annotated

from msgspec import Meta, Struct

from cib_bench.formats.evidence import TokenCounts

Dollars = Annotated[float, Meta(ge=0, le=1e6)]


class Price(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """US dollars for a million tokens."""

    input: Dollars
    output: Dollars
    cached_input: Annotated[Dollars | None, Meta(description="Read from the cache; by default as `input`.")] = None
    cache_write: Annotated[Dollars | None, Meta(description="Put in the cache; by default as `input`.")] = None

    def of(self, usage: TokenCounts) -> float:
        read, written = usage.cached_input_tokens, usage.cache_write_tokens or 0
        parts = (
            max(0, usage.input_tokens - read - written) * self.input,
            read * (self.input if self.cached_input is None else self.cached_input),
            written * (self.input if self.cache_write is None else self.cache_write),
            usage.output_tokens * self.output,
        )
        return round(fsum(parts) / 1e6, 8)


class Cost(Struct, frozen=True, kw_only=True):
    """The sum over the trials whose cost is known."""

    trials: int
    usd: float | None

    @staticmethod
    def of(costs: Iterable[object]) -> "Cost":
        """Whatever is not a number is unknown."""
        known = [cost for cost in costs if isinstance(cost, int | float)]
        return Cost(trials=len(known), usd=fsum(known) if known else None)
