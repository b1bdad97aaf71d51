"""Reads a Chat Completions reply. Whatever is not the model's whole answer is a harness failure, not a wrong one.

Ollama cuts a long prompt and answers 200, which shows only in the token counts. There is no tokenizer here, so the
count is held against a bound that honest tokenizers stay well above.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from msgspec import UNSET, Struct, UnsetType

from cib_bench.agents.endings import fault_of_status, fault_of_words
from cib_bench.formats import limits
from cib_bench.formats.evidence import Ending, Observation, Transcript, Usage
from cib_bench.formats.fields import Count
from cib_bench.formats.tasks import Message

# Tokenizers split text into about these pieces before they merge, so each is a token at least, however often it recurs.
_PIECE = re.compile(r"[^\w\n]?[^\W\d_]+|\d{1,3}|[^\s\w]+")
_SHORTEST_CUT_PROMPT = 1024
"""In pieces. No server's context is too small for less."""
_SMALLEST_WINDOW = 256

_FINISHED = {"stop", "stop_sequence", "eos", "eos_token", "end_turn", "complete", "tool_calls", "function_call"}
_FILTERED = {
    *("content_filter", "content_filtered", "guardrail_intervened", "refusal", "sensitive"),
    *("safety", "recitation", "blocklist", "prohibited_content", "spii"),
}
_TOKENS_OF_A_BLANK = 32
"""An empty text that took more tokens than this was not empty when the model wrote it."""

_Reading = tuple[Ending, str | None, str | None]
"""The ending, its detail and the answer."""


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
    return (
        f"the server cut the prompt to fit its context size: it read {counted:,} tokens, and the prompt has about "
        f"{pieces:,} or more. Raise the context size to {1 << (2 * pieces).bit_length()}: for Ollama, set "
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
    """Ollama first drops whole messages, oldest first, but no system message and not the last one."""
    longest = max(range(len(asked)), key=lambda number: len(asked[number].content))
    first_kept = min(longest + 1, len(asked) - 1)
    return [message for number, message in enumerate(asked) if message.role == "system" or number >= first_kept]


def _pieces(messages: Iterable[Message]) -> int:
    return sum(len(_PIECE.findall(message.content)) for message in messages)


class _Message(Struct):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    tool_calls: list[Any] | None = None
    reasoning: Any = None
    reasoning_content: Any = None
    reasoning_details: Any = None


class _Choice(Struct):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _ChatCounts(Struct):
    prompt_tokens: Count
    completion_tokens: Count


class _Reply(Struct):
    choices: list[_Choice] | None = None
    usage: Any = None
    """Servers differ most here, and no shape of it may cost the model its answer."""
    error: Any = None


def observe(transcript: Transcript, asked: Sequence[Message] = ()) -> Observation:
    """The logs are `status`, `body` and perhaps `retry_after`. The answer is the raw text, with any reasoning in it."""
    (ending, detail, answer), usage = _read(transcript, asked)
    return Observation(
        session=None, ending=ending, detail=detail, delivered=(), steps=(), receipt="", answer=answer, usage=usage
    )


def rate_limit_wait(transcript: Transcript) -> float | None:
    wait = transcript.logs.get("retry_after")
    return None if wait is None else float(wait)


def reply_body(text: str) -> str:
    """An answer from something other than an endpoint, in an endpoint's words."""
    return msgspec.json.encode({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}).decode()


def _read(transcript: Transcript, asked: Sequence[Message]) -> tuple[_Reading, Usage | None]:
    if transcript.imposed:
        return (transcript.imposed, transcript.detail, None), None
    status, body = int(transcript.logs["status"]), transcript.logs["body"]
    if status >= 300:
        return (fault_of_status(status, body), f"HTTP {status}: {body[:500]}", None), None
    if body == reply_body(""):  # A Python function has no tokens to show that it answered.
        return ("completed", None, ""), None
    try:
        reply = msgspec.json.decode(body, type=_Reply)
    except msgspec.ValidationError as error:
        return ("unknown_format", f"the reply is not a chat completion: {error}", None), None
    except (msgspec.DecodeError, RecursionError):
        return ("transport", f"the reply is cut short, or is not JSON: {body[:200]}", None), None
    counts = reply.usage if isinstance(reply.usage, dict) else {}
    return _reading(reply, counts, asked), _usage(counts)


def _reading(reply: _Reply, counts: Mapping[str, Any], asked: Sequence[Message]) -> _Reading:
    choice = (reply.choices or [_Choice()])[0]
    message = choice.message or _Message()
    text = _text(message)
    if problem := reply.error or choice.error or choice.finish_reason == "error":
        code = str(problem.get("code")) if isinstance(problem, dict) else ""
        return _fault_in_a_reply(code, str(problem)), f"the reply holds an error: {str(problem)[:500]}", None
    if text and len(text) > limits.REPLY_CHARS:
        return "output_limit", f"the reply is longer than {limits.REPLY_CHARS:,} characters", None
    if choice.finish_reason == "length":
        return "output_limit", "the reply reached the endpoint's token limit", text
    # Some servers give no reason at all, and then only a text shows that the model spoke.
    finish = (choice.finish_reason or ("stop" if text or message.tool_calls else "")).lower()
    if finish.partition(":")[0] in _FILTERED:
        return "refused", "the endpoint's content filter withheld the reply", text
    if finish not in _FINISHED:
        return "transport", f"the reply did not finish (finish_reason: {choice.finish_reason})", text
    if text is None and not message.tool_calls:
        return "transport", "the reply has no content", None
    if cut := cut_prompt(asked, counts):
        return "context_limit", cut, None

    # Only these are answers. A model that calls a tool in place of answering has given its answer, and it is blank.
    if (text or "").strip() or message.tool_calls or _chose_silence(message, counts):
        return "completed", None, text or ""
    if _has_reasoning(message, counts):
        return "transport", "the reply has reasoning but no content; check the server's reasoning parser", None
    return "transport", "the reply has no content", None


def _fault_in_a_reply(code: str, text: str) -> Ending:
    """An error that comes with 200 and names no status is an outage, unless its words say more."""
    if code.isdecimal() and len(code) < 10:
        return fault_of_status(int(code), text)
    named = fault_of_words(text)
    return named if named in ("refused", "context_limit", "no_credit") else "transport"


def _text(message: _Message) -> str | None:
    if isinstance(message.content, list):
        return "".join(str(part.get("text", "")) for part in message.content if part.get("type") == "text")
    return message.refusal or message.content


def _chose_silence(message: _Message, counts: Mapping[str, Any]) -> bool:
    """The model ran and ended its turn at once, so that nothing it wrote can have been lost."""
    written = counts.get("completion_tokens")
    return isinstance(written, int) and 0 < written <= _TOKENS_OF_A_BLANK and not _has_reasoning(message, counts)


def _has_reasoning(message: _Message, counts: Mapping[str, Any]) -> bool:
    details = counts.get("completion_tokens_details")
    counted = isinstance(details, dict) and details.get("reasoning_tokens")
    in_parts = isinstance(message.content, list) and any(part.get("type") != "text" for part in message.content)
    return bool(message.reasoning or message.reasoning_content or message.reasoning_details or counted or in_parts)


def _usage(counts: Mapping[str, Any]) -> Usage | None:
    try:
        tokens = msgspec.convert(counts, _ChatCounts)
    except msgspec.ValidationError:
        return None
    cost = _cost(counts.get("cost"))
    return Usage(input_tokens=tokens.prompt_tokens, output_tokens=tokens.completion_tokens, cost_usd=cost)


def _cost(cost: object) -> float | UnsetType:
    """OpenRouter gives a number, and Perplexity an object with a total. Anything else is unknown."""
    if isinstance(cost, dict):
        if str(cost.get("currency", "usd")).lower() != "usd":
            return UNSET
        cost = next((cost[key] for key in ("total_cost", "total", "usd") if key in cost), None)
    try:
        usd = msgspec.convert(cost, float)
    except msgspec.ValidationError:
        return UNSET
    return usd if 0 <= usd < math.inf else UNSET
