"""Reads Claude Code's event stream, which says how a turn ended."""

import re
from dataclasses import dataclass, field
from typing import Any

import msgspec

from cib_bench.agents.claude.counts import NO_MODEL, MessageCounts, counts_of, session_totals
from cib_bench.agents.endings import (
    Failure,
    Retry,
    fault_of_status,
    fault_of_words,
)
from cib_bench.agents.reader import UnknownFormatError

_PLAIN_EVENTS = {"user", "tool_progress", "tool_use_summary", "rate_limit_event", "keep_alive"}
_AGENT_TOOLS = {"Agent", "Task"}
"""The stream lists the tool for sub-agents under its older name."""


@dataclass
class ClaudeStream:
    session: str | None = None
    model: str = ""
    result: dict[str, Any] | None = None
    """That of the prompt, and never of a compaction before it."""
    totals: list[MessageCounts] = field(default_factory=list)
    """Those of the whole session, as of the latest result of either kind."""
    has_sub_agents: bool = False
    failed_compaction: Failure | None = None
    calls: int = 0
    rate_limit_wait: float | None = None
    retry: Retry | None = None
    counts: dict[str, MessageCounts] = field(default_factory=dict)
    """By message id. The session is written later, so it may lack a reply that came just as the trial was ended."""
    thought: bool = False

    def take(self, event: dict[str, Any]) -> None:
        kind = event["type"]
        if kind == "system":  # Notices, of which there are dozens. None stands for a tool call.
            if event["subtype"] == "init":
                self.session = msgspec.convert(event["session_id"], str)
                self.model = msgspec.convert(event.get("model", ""), str)
                self.has_sub_agents = not _AGENT_TOOLS.isdisjoint(event.get("tools", ()))
            elif event["subtype"] == "api_retry":
                self._take_retry(event)
            elif event["subtype"] == "thinking_tokens":  # The only sign of a reply until its first block is whole.
                self.retry, self.thought = None, True
        elif kind == "assistant":
            self.retry = None
            self.calls += sum(block["type"] == "tool_use" for block in event["message"]["content"])
            if event["message"]["model"] != NO_MODEL:
                self.counts[event["message"]["id"]] = counts_of(event["message"])
        elif kind == "result":
            self._take_result(event)
        elif kind not in _PLAIN_EVENTS:
            raise UnknownFormatError(f"event {kind!r}")

    def _take_result(self, event: dict[str, Any]) -> None:
        self.totals = session_totals(event)
        if event.get("local_command") != "compact":
            self.result = event
            return
        self.retry = None
        if complaint := event.get("result"):
            self.failed_compaction = failure_of_text(f"Claude Code did not compact its context: {complaint}")

    def _take_retry(self, event: dict[str, Any]) -> None:
        status = event["error_status"]
        if status is None:
            failure = Failure("transport", "the endpoint could not be reached, or its reply was cut short")
        else:
            failure = Failure(fault_of_status(status), f"HTTP {status}: {event.get('error')}")
        self.retry = Retry(failure, str(event))
        if status == 429:
            self.rate_limit_wait = event["retry_delay_ms"] / 1000


def failure_of_text(text: str) -> Failure:
    """Return the failure of a request that Claude Code reports only in words."""
    if status := re.search(r"API Error: ([45]\d\d)\b", text):
        return Failure(fault_of_status(int(status[1]), text), text)
    return Failure(fault_of_words(text), text)
