"""The scripted model's count of tokens, and the counts at which real servers cut a prompt."""

import orjson

_MARGIN = 4
_SMALLEST_CONTEXT = 1024


def is_a_usual_context_size(tokens: int) -> bool:
    """Within a few tokens of a power of two."""
    power = 1 << ((tokens + _MARGIN).bit_length() - 1)
    return power >= _SMALLEST_CONTEXT and abs(tokens - power) <= _MARGIN


def rough_tokens(content: object) -> int:
    """A quarter of the bytes, a usual rule of thumb. It steps over the counts that would pass for a cut prompt."""
    tokens = len(orjson.dumps(content)) // 4
    return tokens + 2 * _MARGIN + 1 if is_a_usual_context_size(tokens) else tokens
