"""Reads the lines that Codex is asked to log on stderr, for what neither of its records holds."""

import re
from typing import NamedTuple

from cib_bench.formats.evidence import Transcript

FILTER = (
    "error,codex_core::responses_retry=warn,codex_api::sse::responses=debug,"
    "codex_core::stream_events_utils[{item_type}]=debug"
)

_ITEM = re.compile(r'^(\d{4}-\S+Z) +DEBUG .*stream_events_utils: Output item item_type="(\w+)".*\n?', re.MULTILINE)
_DROPPED = re.compile(r"^(\d{4}-\S+Z) +DEBUG .*failed to parse ResponseItem from output_item\.done", re.MULTILINE)
_MILLISECONDS = len("2000-01-01T00:00:00.000")
_RETRY = "responses_retry: "
_NO_WEBSOCKET = "responses_websocket: failed to connect"
_RATE_LIMITED_RETRY = re.compile(r"responses_retry: .*(status: |status_code=)429")


class ReplyLog(NamedTuple):
    """What Codex logged of a reply's items."""

    kinds: list[str]
    """Of the items other than calls. Each is logged when it begins to stream, and again when it is whole."""
    dropped: int
    """Items that Codex could not parse, such as a refusal or a malformed call. It does not say of what kind."""


def reply_log(stderr: str, after: str | None = None) -> ReplyLog:
    """What was logged later than `after`, which is a time as the rollout gives it, in milliseconds."""

    def is_later(time: str) -> bool:
        return after is None or time[:_MILLISECONDS] > after[:_MILLISECONDS]

    kinds = [kind for time, kind in _ITEM.findall(stderr) if is_later(time)]
    return ReplyLog(kinds, sum(map(is_later, _DROPPED.findall(stderr))))


def replied_since_retry(stderr: str) -> bool:
    """Whether a reply began after the last failed request."""
    _, retried, since = stderr.rpartition(_RETRY)
    return bool(retried and _ITEM.search(since))


def is_trying_websocket(stderr: str) -> bool:
    """Whether the last request that Codex made again was the opening of a WebSocket."""
    before, retried, _ = stderr.rpartition(_RETRY)
    return bool(retried) and _NO_WEBSOCKET in before.rpartition(_RETRY)[2]


def without_items(stderr: str) -> str:
    """The log without its routine lines, which would push a crash's cause out of view."""
    return _ITEM.sub("", stderr)


def rate_limit_wait(transcript: Transcript) -> float | None:
    """Codex obeys Retry-After in its own retries and logs each delay, which is the only trace of the header."""
    retries = [line for line in transcript.logs.get("stderr", "").split("\n") if _RATE_LIMITED_RETRY.search(line)]
    if not retries:
        return None
    delay = re.search(r"(?: in |delay=)([\d.]+)(m?)s\b", retries[-1])
    return float(delay[1]) / (1000 if delay[2] else 1) if delay else 0
