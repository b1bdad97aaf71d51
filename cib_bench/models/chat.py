"""One request to an OpenAI-compatible endpoint. Retries are the runner's, so that every attempt is on record."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import openai

from cib_bench.formats.tasks import Message

URLS = {"openrouter": "https://openrouter.ai/api/v1", "openai": "https://api.openai.com/v1"}
KEY_VARIABLES = {"openrouter": "OPENROUTER_API_KEY", "openai": "OPENAI_API_KEY"}

_NO_SIGNATURE = "skip_thought_signature_validator"
"""What Google's documentation says to send as the thought signature of a call that Gemini did not make."""
_WANTS_SIGNATURE = re.compile(r"missing (?:a )?`?thought[_ ]?signature", re.IGNORECASE)
_REJECTS_SIGNATURE = re.compile(r"extra_content|reasoning_details")
_WANTS_NEW_LIMIT = re.compile(r"use \W?max_completion_tokens", re.IGNORECASE)


class ChatEndpoint:
    def __init__(
        self,
        provider: str,
        url: str,
        key: str | None,
        model: str,
        reasoning_effort: str | None,
        *,
        temperature: float | None = None,
        max_output_tokens: int | None = None,
    ) -> None:
        # The client insists on a key, and would otherwise take the user's own from the environment.
        self._client = openai.OpenAI(base_url=url, api_key=key or "none", max_retries=0)
        self._model = model
        self._through_openrouter = provider == "openrouter" or self._client.base_url.host == "openrouter.ai"
        # Strict servers reject a field that they do not know, so only Gemini is sent a signature.
        self._signs_calls = "gemini" in model.lower()
        self._more: dict[str, Any] = {"usage": {"include": True}} if provider == "openrouter" else {}
        if reasoning_effort and provider == "openrouter":
            self._more["reasoning"] = {"effort": reasoning_effort}
        elif reasoning_effort:
            self._more["reasoning_effort"] = reasoning_effort
        if temperature is not None:
            self._more["temperature"] = temperature
        self._limit = max_output_tokens
        # OpenAI's reasoning models reject the old name of the limit, and Ollama silently ignores the new one.
        self._limit_name = "max_completion_tokens" if self._client.base_url.host == "api.openai.com" else "max_tokens"

    def ask(self, messages: Sequence[Message], timeout: float) -> dict[str, str]:
        """The logs that `agents/chat.py` reads. Raises `ConnectionError` or `TimeoutError` if no whole reply comes."""
        signed = self._signs_calls
        logs = self._post(messages, timeout, signed=signed)
        # A gateway may give a model any name. Its complaint costs no tokens, and says which form it takes.
        complaint = _REJECTS_SIGNATURE if signed else _WANTS_SIGNATURE
        has_calls = any(message.role == "tool" for message in messages)
        if has_calls and logs["status"] in ("400", "422") and complaint.search(logs["body"]):
            self._signs_calls = not signed
            return self._post(messages, timeout, signed=not signed)
        return logs

    def close(self) -> None:
        self._client.close()

    def _post(self, messages: Sequence[Message], timeout: float, *, signed: bool) -> dict[str, str]:
        turns, name = list(self._turns(messages, signed=signed)), self._limit_name
        logs = self._send(turns, timeout, name)
        rejected = self._limit and name == "max_tokens" and logs["status"] in ("400", "422")
        if rejected and _WANTS_NEW_LIMIT.search(logs["body"]):
            self._limit_name = "max_completion_tokens"
            return self._send(turns, timeout, self._limit_name)
        return logs

    def _send(self, turns: list[Any], timeout: float, limit_name: str) -> dict[str, str]:
        more = self._more | ({limit_name: self._limit} if self._limit else {})
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self._model, messages=turns, extra_body=more, timeout=timeout
            ).http_response
        except openai.APIStatusError as error:
            response = error.response
        except openai.APITimeoutError:
            raise TimeoutError from None
        except openai.APIConnectionError as error:
            raise ConnectionError(str(error.__cause__ or error)) from None
        logs = {"status": str(response.status_code), "body": response.text}
        wait = _seconds(response.headers.get("retry-after", "")) if response.status_code == 429 else None
        return logs if wait is None else {**logs, "retry_after": str(wait)}

    def _turns(self, messages: Sequence[Message], *, signed: bool) -> Iterator[Any]:
        for number, message in enumerate(messages):
            turn = {"role": message.role, "content": message.content}
            if message.role == "tool":
                # Endpoints take a tool's result only as the answer to a call. Some want an id of nine characters.
                turn["tool_call_id"] = f"call{number:05}"
                yield self._call(turn["tool_call_id"], signed=signed)
            yield turn

    def _call(self, call_id: str, *, signed: bool) -> dict[str, Any]:
        call: dict[str, Any] = {"id": call_id, "type": "function", "function": {"name": "lookup", "arguments": "{}"}}
        turn: dict[str, Any] = {"role": "assistant", "content": None, "tool_calls": [call]}
        if signed:
            call["extra_content"] = {"google": {"thought_signature": _NO_SIGNATURE}}
        if signed and self._through_openrouter:
            detail = {"type": "reasoning.encrypted", "id": call_id, "format": "google-gemini-v1", "index": 0}
            turn["reasoning_details"] = [{**detail, "data": _NO_SIGNATURE}]
        return turn


def _seconds(retry_after: str) -> float | None:
    """The header is a number of seconds, or a date."""
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None
