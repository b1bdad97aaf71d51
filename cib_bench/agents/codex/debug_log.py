"""Reads the lines that Codex is asked to log on stderr, for what neither of its records holds."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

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
_DELAY = re.compile(r"(?: in |delay=)([\d.]+)(m?)s\b")
_LOST_SERVER = re.compile(
    r"\S+ ERROR codex_core::tools::router: .*?"
    r"(exec-server transport \w+|No usable execution environment is available|environment `trial` is unavailable)"
)


class ReplyLog(NamedTuple):
    """What Codex logged of a reply's items."""

    kinds: list[str]
    """Of the items other than calls. Each is logged when it begins to stream, and again when it is whole."""
    dropped: int
    """Items that Codex could not parse, such as a refusal or a malformed call. It does not say of what kind."""


@dataclass
class DebugLog:
    replied_since_retry: bool = False
    """Whether a reply began after the last failed request."""
    is_trying_websocket: bool = False
    """Whether the last request that Codex made again was the opening of a WebSocket."""
    rate_limit_wait: float | None = None
    """Codex obeys Retry-After in its own retries and logs each delay, which is the only trace of the header."""
    lost_server: str | None = None
    _items: list[tuple[str, str]] = field(default_factory=list)
    """The time and kind of each."""
    _dropped_at: list[str] = field(default_factory=list)
    _retried: bool = False
    _websocket_failed: bool = False

    def take(self, line: str) -> None:
        if item := _ITEM.match(line):
            self._items.append((item[1], item[2]))
            self.replied_since_retry = self._retried
        elif dropped := _DROPPED.match(line):
            self._dropped_at.append(dropped[1])
        elif _RETRY in line:
            self._take_retry(line)
        elif _NO_WEBSOCKET in line:
            self._websocket_failed = True
        elif lost := _LOST_SERVER.match(line):
            self.lost_server = self.lost_server or f"Codex lost its tool server: {lost[1]}"

    def _take_retry(self, line: str) -> None:
        self._retried, self.replied_since_retry = True, False
        self.is_trying_websocket, self._websocket_failed = self._websocket_failed, False
        if _RATE_LIMITED_RETRY.search(line):
            self.rate_limit_wait = 0
            if delay := _DELAY.search(line):
                self.rate_limit_wait = float(delay[1]) / (1000 if delay[2] else 1)

    def reply_log(self, after: str = "") -> ReplyLog:
        """Return what was logged later than `after`, which is a time as the rollout gives it, in milliseconds."""

        def is_later(time: str) -> bool:
            return time[:_MILLISECONDS] > after[:_MILLISECONDS]

        return ReplyLog([kind for time, kind in self._items if is_later(time)], sum(map(is_later, self._dropped_at)))


def without_items(stderr: str) -> str:
    """Return the log without its routine lines, which would push a crash's cause out of view."""
    return _ITEM.sub("", stderr)
