"""Reads a Chat Completions reply. Whatever is not the model's whole answer is a harness failure, not a wrong one.

Null content, a reply that did not finish, and an empty text that came with reasoning or with an implausible count of
tokens are `transport`. A content filter is `refused`, and a token limit is `output_limit`. Any other empty text, the
model's own refusal and a tool call in place of an answer are graded as they are.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec import UNSET, Struct, UnsetType

from cib_bench.agents.cut_prompts import cut_prompt
from cib_bench.agents.endings import fault_of_status, fault_of_words
from cib_bench.agents.reader import Reading
from cib_bench.formats import limits
from cib_bench.formats.evidence import Ending, Observation, Transcript, Usage
from cib_bench.formats.fields import Count
from cib_bench.formats.tasks import Message

_FINISHED = {"stop", "stop_sequence", "eos", "eos_token", "end_turn", "complete", "tool_calls", "function_call"}
_AT_THE_LIMIT = {"length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"}
_FILTERED = {
    *("content_filter", "content_filtered", "guardrail_intervened", "refusal", "sensitive"),
    *("safety", "recitation", "blocklist", "prohibited_content", "spii"),
}
_TOKENS_OF_A_BLANK = 32
"""An empty text that took more tokens than this was not empty when the model wrote it."""

_Result = tuple[Ending, str | None, str | None]
"""The ending, its detail and the answer."""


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
    model: Any = None

    @property
    def counts(self) -> Mapping[str, Any]:
        return self.usage if isinstance(self.usage, dict) else {}


def read_transcript(transcript: Transcript, asked: Sequence[Message]) -> Reading:
    """Read the logs `status`, `body` and perhaps `retry_after`. The answer is the raw text, with any reasoning."""
    (ending, detail, answer), reply = _read(transcript, asked)
    seen = Observation(
        session=None,
        ending=ending,
        detail=detail,
        delivered=(),
        steps=(),
        receipt="",
        answer=answer,
        usage=_usage(reply.counts),
    )
    wait = transcript.logs.get("retry_after")
    served = [reply.model] if isinstance(reply.model, str) else []
    return Reading(seen, served_models=served, rate_limit_wait=None if wait is None else float(wait))


def reply_body(text: str) -> str:
    """An answer from something other than an endpoint, in an endpoint's words."""
    return msgspec.json.encode({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}).decode()


def _read(transcript: Transcript, asked: Sequence[Message]) -> tuple[_Result, _Reply]:
    if transcript.imposed:
        return (transcript.imposed, transcript.detail, None), _Reply()
    status, body = int(transcript.logs["status"]), transcript.logs["body"]
    if status >= 300:
        return (fault_of_status(status, body), f"HTTP {status}: {body[:500]}", None), _Reply()
    if body == reply_body(""):  # A Python function has no tokens to show that it answered.
        return ("completed", None, ""), _Reply()
    try:
        reply = msgspec.json.decode(body, type=_Reply)
    except msgspec.ValidationError as error:
        return ("unknown_format", f"the reply is not a chat completion: {error}", None), _Reply()
    except (msgspec.DecodeError, RecursionError):
        return ("transport", f"the reply is cut short, or is not JSON: {body[:200]}", None), _Reply()
    return _result_of(reply, asked), reply


def _result_of(reply: _Reply, asked: Sequence[Message]) -> _Result:
    choice, counts = (reply.choices or [_Choice()])[0], reply.counts
    message = choice.message or _Message()
    text = _text(message)
    if problem := reply.error or choice.error or choice.finish_reason == "error":
        code = str(problem.get("code")) if isinstance(problem, dict) else ""
        return _fault_in_a_reply(code, str(problem)), f"the reply holds an error: {str(problem)[:500]}", None
    if text and len(text) > limits.REPLY_CHARS:
        return "output_limit", f"the reply is longer than {limits.REPLY_CHARS:,} characters", None
    if (choice.finish_reason or "").lower() in _AT_THE_LIMIT:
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
