"""Reads the rollout of one thread of Codex's, which has what the model was given."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

import msgspec
import orjson
from msgspec.structs import replace

from cib_bench.agents.cut_prompts import COMPACTED
from cib_bench.agents.endings import (
    Failure,
    fault_of_words,
)
from cib_bench.agents.reader import UnknownFormatError, epoch_seconds
from cib_bench.formats.evidence import Step, Usage
from cib_bench.models.responses import texts

_PLAIN_RESPONSE_ITEMS = {
    "additional_tools",
    "agent_message",
    "compaction",
    "configuration_update",
    "context_compaction",
    "ghost_snapshot",
}

# At the start of a line, which inside a JSON string follows an escape or the opening quote.
DEAD_SANDBOX = re.compile(r'(?:^|\\n|"output":"|status: \d+: )((?:bwrap: |bubblewrap is unavailable)[^\n\\]*)', re.M)
# Codex tells the model a status only for a tool server that is not ready.
_SERVER_NOT_READY = re.compile(
    r'<environment_context>[^"]*<environment id="trial">[^"]*?<status>(\w+)</status>(?:[^<"]*<error>([^<]*))?'
)
_HEAD_CHARS = 200
"""The two records give a command different ids, and may cut its output. The start of that output pairs them."""


@dataclass
class EndedCommand:
    line: str
    output: str
    was_shown: bool = False

    @cached_property
    def escaped(self) -> str:
        """The output as the model sees it when JavaScript prints the command's whole result."""
        return orjson.dumps(self.output).decode()[1:-1]


@dataclass
class Rollout:
    is_sub_agent: bool = False
    model: str = ""
    """The one that Codex asked for."""
    delivered: list[str] = field(default_factory=list)
    calls: list[Step] = field(default_factory=list)
    closing: list[str] = field(default_factory=list)
    """What the model has said since its last tool call."""
    usage: Usage | None = None
    first_request: list[str] = field(default_factory=list)
    """The texts that were sent before the first reply."""
    counts: dict[int, int] = field(default_factory=dict)
    """The tokens that the server read for each request, by the session's total after it. Codex repeats a count."""
    last_call_at: str = ""
    last_items: list[str] = field(default_factory=list)
    """The kinds of item, `reasoning` or `message`, that the model has sent since its last tool call."""
    reasoning_tokens: int = 0
    """Of the last reply."""
    command_places: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    """By the start of a command's output: how many calls there were, each time that such a command ended."""
    successes: list[str] = field(default_factory=list)
    sandbox_complaints: list[str] = field(default_factory=list)
    server_fault: str | None = None
    commands: list[EndedCommand] = field(default_factory=list)
    """A sub-agent's, which the stream leaves out."""
    reply_starts: list[float] = field(default_factory=list)
    """The time of each reply that made a call, or that was a sub-agent's last."""
    compactions: list[float] = field(default_factory=list)
    ended_by: Failure | None = None
    """The failed request that ended the latest turn."""
    _unanswered: set[int] = field(default_factory=set)
    """Where in `calls` those of the latest reply are that have no result yet."""
    _inherited: int = 0
    """The number of a forked sub-agent's first own record. Those before it are copies of its parent's."""
    _latest: dict[str | None, int] = field(default_factory=dict)
    """Where in `calls` each call id was last used. Some servers give every call the same id."""
    _reply: int = 1
    """Codex holds back the results of calls until their reply is whole, so the first result ends a reply."""

    @property
    def finished_replies(self) -> int:
        return len(self.reply_starts) - bool(self._unanswered)

    def take(self, record: dict[str, Any]) -> None:
        payload = record.get("payload", {})
        if self._inherited and record["ordinal"] < self._inherited:
            return
        if record["type"] == "session_meta":
            self.first_request.append((payload.get("base_instructions") or {}).get("text", ""))
            self._inherited = payload.get("subagent_history_start_ordinal") or 0
        elif record["type"] == "turn_context":
            self.model = as_text(payload.get("model", ""))
        elif record["type"] == "compacted":
            self._take_compaction(record["timestamp"])
        elif record["type"] == "event_msg" and payload.get("type") == "task_complete" and self.is_sub_agent:
            self._take_sub_agents_end(payload, record["timestamp"])
        elif record["type"] == "event_msg" and payload.get("type") == "token_count":
            info = payload.get("info") or {}
            self._take_counts(info.get("total_token_usage"), info.get("last_token_usage") or {})
        elif record["type"] == "event_msg" and payload.get("type") == "item_completed":
            self._take_ended(payload["item"])
        elif record["type"] == "token_usage_record":  # It comes sooner, which matters in a trial that is cut short.
            self._take_counts(payload.get("thread_token_usage"), payload.get("usage") or {})
        elif record["type"] == "response_item":
            self._take_item(payload, record["timestamp"])

    def _take_compaction(self, timestamp: str) -> None:
        """Forget the summary, which was recorded as the model's latest words."""
        self.compactions.append(epoch_seconds(timestamp))
        self.counts[-max(self.counts, default=0)] = COMPACTED
        self.last_call_at = timestamp
        self.closing.clear()
        self.last_items.clear()

    def _take_sub_agents_end(self, end: dict[str, Any], timestamp: str) -> None:
        error = end.get("error")
        self.ended_by = failure_of(as_text(error["message"])) if error else None
        if not error:
            self.reply_starts.append(epoch_seconds(timestamp))
            self._reply = len(self.reply_starts) + 1

    def _take_counts(self, of_thread: dict[str, Any] | None, of_request: dict[str, Any]) -> None:
        total, last = usage_of(of_thread), usage_of(of_request)
        self.usage = total or self.usage
        if total and last and total.input_tokens not in self.counts:
            apart = last.cached_input_tokens if last.cached_input_tokens > last.input_tokens else 0
            self.counts[total.input_tokens] = last.input_tokens + apart
            self.reasoning_tokens = of_request.get("reasoning_output_tokens", 0)

    def _take_ended(self, item: dict[str, Any]) -> None:
        if item["type"] == "CommandExecution":
            output = as_text(item.get("aggregated_output") or "")
            self.command_places[output[:_HEAD_CHARS]].append(len(self.calls))
            self.successes += [output] if item.get("exit_code") == 0 else []
            self.commands += [EndedCommand(shlex.join(item["command"]), output)] if self.is_sub_agent else []

    def _take_item(self, item: dict[str, Any], timestamp: str) -> None:
        kind = as_text(item["type"])
        if kind == "message" and item["role"] == "assistant":
            self.closing += filter(str.strip, texts(item["content"]))
            self.last_items.append(kind)
        elif kind == "reasoning":
            self.last_items.append(kind)
        elif kind == "message":
            for text in texts(item["content"]):
                self._take_given(item["role"], text)
        elif kind.endswith("_call"):
            tool, given, at = as_text(item.get("name", kind)), _readable_input(item), epoch_seconds(timestamp)
            if len(self.reply_starts) < self._reply:
                self.reply_starts.append(at)
                self._unanswered.clear()
            self._unanswered.add(len(self.calls))
            self._latest[item.get("call_id")] = len(self.calls)
            self.calls.append(Step(tool=tool, input=given, output="", seen=False, reply=self._reply, at=at))
            self.last_call_at = timestamp
            self.closing.clear()
            self.last_items.clear()
        elif kind.endswith("_output") and item.get("call_id") is None and None not in self._latest:
            pass  # Codex's own note to the model, such as a goal's objective. It answers no call.
        elif kind.endswith("_output"):
            self._take_output(self._latest[item.get("call_id")], "\n".join(texts(item.get("output", ""))))
        elif kind not in _PLAIN_RESPONSE_ITEMS:
            raise UnknownFormatError(f"rollout item {kind!r}")

    def _take_given(self, role: str, text: str) -> None:
        if not self.calls and not self.last_items:
            self.first_request.append(text)
        if _is_instruction(role, text):
            self.delivered.append(text)
        elif status := _SERVER_NOT_READY.match(text):
            self.server_fault = self.server_fault or f"Codex's tool server is not ready: {status[2] or status[1]}"

    def _take_output(self, index: int, output: str) -> None:
        call = self.calls[index]
        self.calls[index] = replace(call, output=call.output + output, seen=True)
        self._unanswered.discard(index)
        if call.reply == self._reply:
            self._reply += 1
        self.sandbox_complaints += DEAD_SANDBOX.findall(output)[:1]
        self.closing.clear()
        self.last_items.clear()


def steps_of_thread(rollout: Rollout, commands: Sequence[EndedCommand]) -> Iterator[Step]:
    """Yield a thread's calls. After each come the commands that ended then, unless the model was shown their output."""
    calls = rollout.calls
    unseen: defaultdict[int, list[EndedCommand]] = defaultdict(list)
    earlier_alike: Counter[str] = Counter()
    for command in commands:
        head = command.output[:_HEAD_CHARS]
        places, alike = rollout.command_places[head], earlier_alike[head]
        place = places[alike] if alike < len(places) else len(calls)
        earlier_alike[head] += 1
        command.was_shown = command.was_shown or _is_shown(command, calls, place)
        if not command.was_shown:
            unseen[place].append(command)
    for place in range(len(calls) + 1):
        reply = calls[place - 1].reply if place else 0
        for command in unseen[place]:
            yield Step(tool="shell", input=command.line, output=command.output, seen=False, reply=reply, nested=True)
        yield from calls[place : place + 1]


def _is_shown(command: EndedCommand, calls: Sequence[Step], place: int) -> bool:
    """Whether a call's result holds the output. It is most likely the last call before `place`, so that goes first."""
    likeliest_first = chain(calls[place - 1 : place + 1], reversed(calls))
    shown = (command.output in call.output or command.escaped in call.output for call in likeliest_first)
    return not command.output or any(shown)


def failure_of(message: str) -> Failure:
    """Return the failure that a message means. Codex gives the cause of a failed request only in words."""
    return Failure(fault_of_words(message), message)


def _is_instruction(role: str, text: str) -> bool:
    """Everything that a design can put before the model, and not Codex's own boilerplate."""
    if role == "developer":
        return text.startswith("<skills_instructions>")
    return role == "user" and not text.startswith(("<environment_context>", "<subagent_notification>"))


def _readable_input(call: dict[str, Any]) -> str:
    """The bare command where there is one, since this is only for people to read."""
    given = call.get("arguments") or call.get("input") or ""
    if not isinstance(given, str):
        return orjson.dumps(given).decode()
    try:
        arguments = orjson.loads(given)
        place = f"  # in {arguments['workdir']}" if arguments.get("workdir") else ""
        return f"{arguments['cmd']}{place}"
    except (ValueError, LookupError, AttributeError):
        return given


def as_text(value: object) -> str:
    if not isinstance(value, str):
        raise UnknownFormatError(f"expected text, found {type(value).__name__}")
    return value


def usage_of(counts: dict[str, Any] | None) -> Usage | None:
    """Return the token counts, or None if the endpoint reported none, for which Codex writes zeros."""
    if not counts:
        return None
    written = counts.get("cache_write_input_tokens")
    usage = msgspec.convert({**counts, "cache_write_tokens": written} if written else counts, Usage)
    return usage if usage.input_tokens else None
