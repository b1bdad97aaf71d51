"""Finds a prompt that the server cut.

Ollama cuts a long prompt and answers 200, which shows only in the token counts. There is no tokenizer here, so the
count is held against a bound that honest tokenizers stay well above.

The bound is the prompt's number of words, groups of digits and marks. The tokenizers of GPT-2, SmolLM2 and
XLM-RoBERTa give at least 1.09 times that number on every task of `challenge`.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from cib_bench.formats.tasks import Message
from cib_bench.models.token_counts import is_a_usual_context_size

# Tokenizers split text into about these pieces before they merge, so each is a token at least, however often it recurs.
_PIECE = re.compile(r"[^\w\n]?[^\W\d_]+|\d{1,3}|[^\s\w]+")
_SHORTEST_CUT_PROMPT = 1024
"""In pieces. No server's context is too small for less."""
_SMALLEST_WINDOW = 256


COMPACTED = 0
"""Stands among the counts of a conversation where the agent compacted it, so that the drop is not taken for a cut."""


def cut_prompt(asked: Sequence[Message], usage: Mapping[str, Any]) -> str | None:
    """What to tell the user, if the server counted far fewer tokens than the messages have."""
    counted = _tokens_read(usage)
    characters = sum(len(message.content) for message in asked)
    share, characters_a_token = _bounds(counted)
    if not 0 < counted < characters / characters_a_token:
        return None
    pieces = _pieces(asked)
    if pieces < _SHORTEST_CUT_PROMPT or counted >= share * pieces:
        return None
    if counted < min(_SMALLEST_WINDOW, _pieces(_never_dropped(asked))):
        return None  # No cut leaves so little. It is a placeholder, or leaves out a cache that it does not report.
    return _advice(counted, pieces)


def cut_conversation(first_request: Sequence[str], counts: Sequence[int]) -> str | None:
    """The same for an agent, from the texts that it is known to have sent first, and each request's count.

    Its logs give less of a request, and of a server's cache, than a reply does. So only a count that stops at a usual
    size of context is suspect.
    """
    if counts and is_a_usual_context_size(counts[0]):
        pieces = sum(len(_PIECE.findall(text)) for text in first_request)
        characters = sum(map(len, first_request))
        if counts[0] < min(0.9 * pieces, characters / 4.5):
            return _advice(counts[0], pieces)
    for earlier, later in pairwise(counts):
        # Each request holds the one before it, unless the agent has compacted the conversation.
        halved = later < earlier and (later - 2).bit_count() == 1
        if is_a_usual_context_size(later) and (later == earlier or halved):
            return _advice(later, earlier)
    return None


def _advice(counted: int, least: int) -> str:
    return (
        f"the server cut the prompt to fit its context size: it read {counted:,} tokens, and the prompt has about "
        f"{least:,} or more. Raise the context size to {1 << (2 * least).bit_length()}: for Ollama, set "
        "OLLAMA_CONTEXT_LENGTH where the server starts, or num_ctx in the Modelfile; for llama.cpp, pass --ctx-size"
    )


def _bounds(counted: int) -> tuple[float, float]:
    """The fewest tokens for a piece, and the most characters for a token, that an honest server is taken to count.

    A count that stops at a usual size of context is suspect in itself, so there a smaller gap is enough.
    """
    if not _is_a_context_size(counted):
        return 0.5, 8
    # Ollama keeps half of its context, and two tokens more.
    return (0.9, 1) if (counted - 2).bit_count() == 1 else (0.8, 4.5)


def _tokens_read(usage: Mapping[str, Any]) -> int:
    """Most servers count cached tokens in `prompt_tokens`, and some apart. In doubt they are added."""
    prompt = _count(usage.get("prompt_tokens"))
    details = usage.get("prompt_tokens_details")
    cached = max(_cached(usage), _cached(details) if isinstance(details, dict) else 0)
    if _is_a_context_size(prompt) and cached <= prompt:
        return prompt
    return max(prompt + cached, _count(usage.get("total_tokens")) - _count(usage.get("completion_tokens")))


def _cached(counts: Mapping[str, Any]) -> int:
    return sum(_count(value) for name, value in counts.items() if "cache" in name and "miss" not in name)


def _count(value: object) -> int:
    return value if isinstance(value, int) and value > 0 else 0


def _is_a_context_size(tokens: int) -> bool:
    """Within a few tokens of a multiple of 1,024."""
    return tokens > _SMALLEST_WINDOW and (tokens + 4) % 1024 <= 8


def _never_dropped(asked: Sequence[Message]) -> list[Message]:
    """Return the messages that must have been read.

    Ollama first drops whole messages, oldest first, but no system message and not the last one.
    """
    longest = max(range(len(asked)), key=lambda number: len(asked[number].content))
    first_kept = min(longest + 1, len(asked) - 1)
    return [message for number, message in enumerate(asked) if message.role == "system" or number >= first_kept]


def _pieces(messages: Iterable[Message]) -> int:
    return sum(len(_PIECE.findall(message.content)) for message in messages)
