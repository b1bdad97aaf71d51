"""One request to an OpenAI-compatible endpoint. Retries are the runner's, so that every attempt is on record."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import openai

from cib_bench.formats.tasks import Message

URLS = {"openrouter": "https://openrouter.ai/api/v1", "openai": "https://api.openai.com/v1"}
KEY_VARIABLES = {"openrouter": "OPENROUTER_API_KEY", "openai": "OPENAI_API_KEY"}


class ChatEndpoint:
    def __init__(self, provider: str, url: str, key: str | None, model: str, reasoning_effort: str | None) -> None:
        # The client insists on a key, and would otherwise take the user's own from the environment.
        self._client = openai.OpenAI(base_url=url, api_key=key or "none", max_retries=0)
        self._model = model
        self._more: dict[str, Any] = {"usage": {"include": True}} if provider == "openrouter" else {}
        if reasoning_effort and provider == "openrouter":
            self._more["reasoning"] = {"effort": reasoning_effort}
        elif reasoning_effort:
            self._more["reasoning_effort"] = reasoning_effort

    def ask(self, messages: Sequence[Message], timeout: float) -> dict[str, str]:
        """The logs that `replies.observe` reads. Raises `ConnectionError` or `TimeoutError` if no whole reply comes."""
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self._model, messages=list(_turns(messages)), extra_body=self._more, timeout=timeout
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

    def close(self) -> None:
        self._client.close()


def _turns(messages: Sequence[Message]) -> Iterator[Any]:
    for number, message in enumerate(messages):
        turn = {"role": message.role, "content": message.content}
        if message.role == "tool":
            # Endpoints take a tool's result only as the answer to a call. Some want an id of nine characters.
            call = {"id": f"call{number:05}", "type": "function", "function": {"name": "lookup", "arguments": "{}"}}
            yield {"role": "assistant", "content": None, "tool_calls": [call]}
            turn["tool_call_id"] = f"call{number:05}"
        yield turn


def _seconds(retry_after: str) -> float | None:
    """The header is a number of seconds, or a date."""
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None
