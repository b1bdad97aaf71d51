"""Reads a Chat Completions reply. Whatever is not the model's whole answer is a harness failure, not a wrong one."""

import re
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from cib_bench.formats.evidence import Ending, Fault, Observation, Usage
from cib_bench.formats.fields import Count
from cib_bench.formats.transcript import Transcript

_FINISHED = {"stop", "stop_sequence", "eos", "eos_token", "end_turn", "complete", "tool_calls", "function_call"}
_INLINE_REASONING = re.compile(r"\A\s*<think>.*?</think>\s*", re.DOTALL)


class _Message(Struct):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    tool_calls: list[Any] | None = None


class _Choice(Struct):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _Usage(Struct):
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    cost: float | None = None


class _Reply(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


def observe(transcript: Transcript) -> Observation:
    """The logs are `status`, `body` and perhaps `retry_after`."""
    ending, detail, answer, usage = _read(transcript)
    return Observation(
        session=None, ending=ending, detail=detail, delivered=(), steps=(), receipt="", answer=answer, usage=usage
    )


def rate_limit_wait(transcript: Transcript) -> float | None:
    wait = transcript.logs.get("retry_after")
    return None if wait is None else float(wait)


def reply_body(text: str) -> str:
    """An answer from something other than an endpoint, in an endpoint's words."""
    return msgspec.json.encode({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}).decode()


def _read(transcript: Transcript) -> tuple[Ending, str | None, str | None, Usage | None]:
    if transcript.imposed:
        return transcript.imposed, transcript.detail, None, None
    status, body = int(transcript.logs["status"]), transcript.logs["body"]
    if status >= 300:
        return _fault(status), f"HTTP {status}: {body[:500]}", None, None
    try:
        reply = msgspec.json.decode(body, type=_Reply)
    except msgspec.ValidationError as error:
        return "unknown_format", f"the reply is not a chat completion: {error}", None, None
    except (msgspec.DecodeError, RecursionError):
        return "transport", f"the reply is cut short, or is not JSON: {body[:200]}", None, None

    choice, usage = (reply.choices or [_Choice()])[0], _usage(reply.usage)
    message = choice.message or _Message()
    text = _text(message)
    if problem := reply.error or choice.error or choice.finish_reason == "error":
        code = problem.get("code") if isinstance(problem, dict) else None
        fault = _fault(int(str(code))) if str(code).isdecimal() else "transport"
        return fault, f"the reply holds an error: {str(problem)[:500]}", None, usage
    if choice.finish_reason == "length":
        return "output_limit", "the reply reached the endpoint's token limit", text, usage
    if choice.finish_reason == "content_filter":
        return "rejected", "the endpoint's content filter withheld the reply", text, usage
    # Some servers give no reason at all, and then only a text shows that the model spoke.
    if (choice.finish_reason or ("stop" if text or message.tool_calls else "")).lower() not in _FINISHED:
        return "transport", f"the reply did not finish (finish_reason: {choice.finish_reason})", text, usage
    # A model that calls a tool in place of answering has given its answer, and it is blank.
    if text is None and not message.tool_calls:
        return "transport", "the reply has no content", None, usage
    return "completed", None, _INLINE_REASONING.sub("", text or ""), usage


def _text(message: _Message) -> str | None:
    if isinstance(message.content, list):
        return "".join(str(part.get("text", "")) for part in message.content if part.get("type") == "text")
    return message.refusal or message.content


def _usage(counts: _Usage | None) -> Usage | None:
    if counts is None or counts.prompt_tokens is None or counts.completion_tokens is None:
        return None
    cost = counts.cost if counts.cost is not None and counts.cost >= 0 else UNSET
    return Usage(input_tokens=counts.prompt_tokens, output_tokens=counts.completion_tokens, cost_usd=cost)


def _fault(status: int) -> Fault:
    if status in (401, 402, 403):
        return "auth"
    if status == 429:
        return "rate_limit"
    return "transport" if status == 408 or status >= 500 else "rejected"
