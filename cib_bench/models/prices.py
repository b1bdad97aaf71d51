"""List prices, from the tables that ship with `genai-prices`. Nothing is fetched."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import cache

from cib_bench.formats.money import Price

_SAMPLE = 1000
"""Tokens to price. They are few, since some models charge more for a very long request."""


@cache
def list_price(model: str) -> tuple[Price, str] | None:
    """The price with its source, or None for a model that the tables lack."""
    from genai_prices import Usage, __version__, calc_price  # Slow to import.

    def per_million(provider: str | None, **tokens: int) -> float:
        return float(calc_price(Usage(**tokens), model, provider_id=provider).total_price * 1_000_000 / _SAMPLE)

    # A name like `openai/gpt-5` is a gateway's.
    provider = "openrouter" if "/" in model else None
    with suppress(LookupError):
        price = Price(
            input=per_million(provider, input_tokens=_SAMPLE),
            output=per_million(provider, output_tokens=_SAMPLE),
            cached_input=per_million(provider, input_tokens=_SAMPLE, cache_read_tokens=_SAMPLE),
            cache_write=per_million(provider, input_tokens=_SAMPLE, cache_write_tokens=_SAMPLE),
        )
        if price.input or price.output:  # The tables also list models without their prices.
            return price, f"genai-prices {__version__}, {datetime.now(UTC):%Y-%m-%d}"
    return None
