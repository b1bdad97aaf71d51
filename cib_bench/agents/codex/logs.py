"""Reads Codex's two records of a trial. Neither is complete.

The event stream says how the turn ended, and has the output of commands that the model never saw. The rollout has
what the model was given: the instructions, and the results of commands that the stream leaves out.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import msgspec
import orjson
from msgspec import UNSET
from msgspec.structs import replace

from cib_bench.agents.codex.debug_log import DebugLog, ReplyLog, without_items
from cib_bench.agents.cut_prompts import cut_conversation
from cib_bench.agents.endings import Failure, Retry, Turn, ending_of, fault_of_words, other_model, with_beginning
from cib_bench.agents.lost_calls import is_asking
from cib_bench.agents.reader import LogReader, Reading, UnknownFormatError, epoch_seconds
from cib_bench.formats.evidence import Event, Observation, Step, Transcript, Usage
from cib_bench.models.responses import texts

_KNOWN_ITEMS = {
    "agent_message",
    "command_execution",
    "reasoning",
    "error",
    "file_change",
    "todo_list",
    "web_search",
    "mcp_tool_call",
}
_PLAIN_RESPONSE_ITEMS = {
    "additional_tools",
    "compaction",
    "configuration_update",
    "context_compaction",
    "ghost_snapshot",
}

# At the start of a line, which inside a JSON string follows an escape or the opening quote.
_DEAD_SANDBOX = re.compile(r'(?:^|\\n|"output":"|status: \d+: )((?:bwrap: |bubblewrap is unavailable)[^\n\\]*)', re.M)
# Codex tells the model a status only for a tool server that is not ready.
_SERVER_NOT_READY = re.compile(
    r'<environment_context>[^"]*<environment id="trial">[^"]*?<status>(\w+)</status>(?:[^<"]*<error>([^<]*))?'
)
_HEAD_CHARS = 200
"""The two records give a command different ids, and may cut its output. The start of that output pairs them."""

_RETRY = re.compile(r"Reconnecting\.\.\. \d+/\d+ \((.*)\)", re.DOTALL)
# With a login Codex tries a WebSocket a few times and then HTTPS, so a failure of the first is no fault yet.
_OVER_WEBSOCKET = re.compile(r"url: wss?://|websocket", re.IGNORECASE)
_REROUTED = re.compile(r"model rerouted: (.+?) -> (.+?)(?: \(\w+\))?")


@dataclass
class _Command:
    line: str
    output: str
    was_shown: bool = False

    @cached_property
    def escaped(self) -> str:
        """The output as the model sees it when JavaScript prints the command's whole result."""
        return orjson.dumps(self.output).decode()[1:-1]


@dataclass
class _CodexStream:
    session: str | None = None
    completed: bool = False
    failure: Failure | None = None
    retry: Retry | None = None
    """The failed request that Codex is about to make again, if that is the last event."""
    refusal: str | None = None
    """One that Codex did not take as the end."""
    other_model: Failure | None = None
    usage: Usage | None = None
    commands: list[_Command] = field(default_factory=list)
    successes: list[str] = field(default_factory=list)
    """The output of each command that exited with 0."""
    sandbox_complaints: list[str] = field(default_factory=list)

    def take(self, event: dict[str, Any]) -> None:
        kind, self.retry = event["type"], None
        if kind == "thread.started":
            self.session = _text(event["thread_id"])
        elif kind == "turn.completed":
            self.completed = True
            self.usage = _usage(event.get("usage"))
        elif kind == "turn.failed":
            self.failure = _failure(_text(event["error"]["message"]))
        elif kind == "error":
            self._take_error(event.get("message", ""))
        elif kind in ("item.started", "item.updated", "item.completed"):
            self._take_item(event["item"], finished=kind == "item.completed")
        elif kind != "turn.started":
            raise UnknownFormatError(f"event {kind!r}")

    def _take_error(self, message: str) -> None:
        if (retried := _RETRY.search(message)) and not _OVER_WEBSOCKET.search(retried[1]):
            self.retry = Retry(_failure(retried[1]), message)
            if self.retry.failure.fault == "refused":
                self.refusal = self.refusal or retried[1]

    def _take_item(self, item: dict[str, Any], *, finished: bool) -> None:
        if item["type"] not in _KNOWN_ITEMS:
            raise UnknownFormatError(f"item {item['type']!r}")
        if finished and item["type"] == "command_execution":
            output = _text(item["aggregated_output"])
            self.commands.append(_Command(_text(item["command"]), output))
            self.sandbox_complaints += _DEAD_SANDBOX.findall(output)[:1]
            self.successes += [output] if item["exit_code"] == 0 else []
        elif item["type"] == "error" and (rerouted := _REROUTED.fullmatch(item["message"])):
            self.other_model = self.other_model or other_model(*rerouted.groups())


@dataclass
class _Rollout:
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
    _latest: dict[str | None, int] = field(default_factory=dict)
    """Where in `calls` each call id was last used. Some servers give every call the same id."""
    _reply: int = 1
    """Codex holds back the results of calls until their reply is whole, so the first result ends a reply."""

    def take(self, record: dict[str, Any]) -> None:
        payload = record.get("payload", {})
        if record["type"] == "session_meta":
            self.first_request.append((payload.get("base_instructions") or {}).get("text", ""))
        elif record["type"] == "event_msg" and payload.get("type") == "token_count":
            self._take_counts(payload.get("info") or {})
        elif record["type"] == "event_msg" and payload.get("type") == "item_completed":
            self._take_ended(payload["item"])
        elif record["type"] == "token_usage_record":  # It comes sooner, which matters in a trial that is cut short.
            self.usage = _usage(payload.get("thread_token_usage")) or self.usage
        elif record["type"] == "response_item":
            self._take_item(payload, record["timestamp"])

    def _take_counts(self, info: dict[str, Any]) -> None:
        total, last = _usage(info.get("total_token_usage")), _usage(info.get("last_token_usage"))
        self.usage = total or self.usage
        if total and last and total.input_tokens not in self.counts:
            apart = last.cached_input_tokens if last.cached_input_tokens > last.input_tokens else 0
            self.counts[total.input_tokens] = last.input_tokens + apart
            self.reasoning_tokens = info["last_token_usage"].get("reasoning_output_tokens", 0)

    def _take_ended(self, item: dict[str, Any]) -> None:
        if item["type"] == "CommandExecution":
            output = _text(item.get("aggregated_output") or "")
            self.command_places[output[:_HEAD_CHARS]].append(len(self.calls))
            self.successes += [output] if item.get("exit_code") == 0 else []

    def _take_item(self, item: dict[str, Any], timestamp: str) -> None:
        kind = _text(item["type"])
        if kind == "message" and item["role"] == "assistant":
            self.closing += filter(str.strip, texts(item["content"]))
            self.last_items.append(kind)
        elif kind == "reasoning":
            self.last_items.append(kind)
        elif kind == "message":
            for text in texts(item["content"]):
                self._take_given(item["role"], text)
        elif kind.endswith("_call"):
            tool, given, at = _text(item.get("name", kind)), _readable_input(item), epoch_seconds(timestamp)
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
        if call.reply == self._reply:
            self._reply += 1
        self.sandbox_complaints += _DEAD_SANDBOX.findall(output)[:1]
        self.closing.clear()
        self.last_items.clear()


class CodexReader(LogReader):
    skill_start = "<skill>"

    def __init__(self, planned_turns: int = 1, earlier: Sequence[tuple[Self, Reading]] = ()) -> None:
        super().__init__(planned_turns, earlier)
        self._stream, self._rollout, self._log = _CodexStream(), _Rollout(), DebugLog()

    def _take(self, log: str, line: str) -> None:
        if log == "stdout":
            self._stream.take(orjson.loads(line))
        elif log == "rollout":
            self._rollout.take(orjson.loads(line))
        elif log == "stderr":
            self._log.take(line)

    def read_turn(self, transcript: Transcript) -> Reading:
        """Codex records no model's name. It reports only a header that names another, which ends the trial."""
        stream, rollout = self._stream, self._rollout
        stderr = without_items(transcript.logs.get("stderr", ""))
        turn = _turn(stream, rollout, self._log, self._first_not_understood())
        ending, detail = ending_of(replace(transcript, logs={"stderr": stderr}), turn)
        seen = Observation(
            session=stream.session,
            ending=ending,
            detail=detail,
            delivered=tuple(rollout.delivered),
            steps=tuple(self._steps()),
            receipt=transcript.receipt,
            answer="\n\n".join(rollout.closing) or None,
            usage=stream.usage or rollout.usage,
            events=tuple(Event("asked", reply=call.reply or 0) for call in rollout.calls if is_asking(call)) or UNSET,
        )
        return Reading(
            with_beginning(seen, replied=bool(rollout.last_items or self._log.reply_log().kinds)),
            rate_limit_wait=self._log.rate_limit_wait,
            retry=self._retry(),
            sandbox_fault=self._log.lost_server or rollout.server_fault or self._sandbox_complaint(stderr),
            # A script that drops a command's result leaves no trace of its failure.
            sandbox_in_doubt=bool(rollout.calls) and not (stream.successes or rollout.successes),
        )

    def _over_turns(self, turns: Sequence[Self]) -> tuple[Usage | None, str | None]:
        rollouts = [turn._rollout for turn in turns]
        counts = {total: count for rollout in rollouts for total, count in rollout.counts.items()}
        usage = next((rollout.usage for rollout in reversed(rollouts) if rollout.usage), None)  # It is the session's.
        return usage, cut_conversation(rollouts[0].first_request, list(counts.values()))

    def _steps(self) -> Iterator[Step]:
        """Yield the calls. After each come the commands that ended then, unless the model was shown their output."""
        calls = self._rollout.calls
        unseen: defaultdict[int, list[_Command]] = defaultdict(list)
        earlier_alike: Counter[str] = Counter()
        for command in self._stream.commands:
            head = command.output[:_HEAD_CHARS]
            places = self._rollout.command_places[head][earlier_alike[head] :]
            earlier_alike[head] += 1
            command.was_shown = command.was_shown or _is_shown(command, calls)
            if not command.was_shown:
                unseen[places[0] if places else len(calls)].append(command)
        for place in range(len(calls) + 1):
            reply = calls[place - 1].reply if place else 0
            for command in unseen[place]:
                yield Step(
                    tool="shell", input=command.line, output=command.output, seen=False, reply=reply, nested=True
                )
            yield from calls[place : place + 1]

    def _retry(self) -> Retry | None:
        retry = self._stream.retry
        if not retry or self._log.is_trying_websocket:
            return None
        # A refusal ends the trial, whatever the next try brings.
        return retry if retry.failure.fault == "refused" or not self._log.replied_since_retry else None

    def _sandbox_complaint(self, stderr: str) -> str | None:
        """Return the sandbox's first complaint. A command that worked may have printed such words from a file."""
        stream, rollout = self._stream, self._rollout
        at_start = [] if stream.session else _DEAD_SANDBOX.findall(stderr)
        complaints = (*stream.sandbox_complaints, *rollout.sandbox_complaints, *at_start)
        successes = (*stream.successes, *rollout.successes)
        return next((each for each in complaints if not any(each in output for output in successes)), None)


def sandbox_complaint(output: str) -> str | None:
    return match[1] if (match := _DEAD_SANDBOX.search(output)) else None


def _is_shown(command: _Command, calls: Sequence[Step]) -> bool:
    shown = (command.output in call.output or command.escaped in call.output for call in reversed(calls))
    return not command.output or any(shown)


def _turn(stream: _CodexStream, rollout: _Rollout, log: DebugLog, not_understood: str | None) -> Turn:
    refusal = stream.refusal
    dropped = _dropped_an_item(rollout, log.reply_log(after=rollout.last_call_at))
    if dropped and not rollout.closing:
        refusal = refusal or "the model's last reply was a refusal, or another kind of message that Codex drops"
    return Turn(
        agent="Codex",
        other_model=stream.other_model,
        failure=stream.failure,
        refusal=refusal,
        not_understood=not_understood,
        finished=stream.completed,
        recorded=bool(rollout.delivered),
        spoke=bool(rollout.calls or rollout.closing),
        calls=rollout.calls,
        closing=rollout.closing,
        cut_prompt=cut_conversation(rollout.first_request, list(rollout.counts.values())),
        unfinished=_unfinished(rollout, dropped=dropped),
    )


def _dropped_an_item(rollout: _Rollout, log: ReplyLog) -> bool:
    """Whether the last reply lost more than its reasoning. That is lost if it began or was counted, and is missing."""
    reasoned = "reasoning" in log.kinds or rollout.reasoning_tokens > 0
    harmless = 1 if reasoned and rollout.closing and "reasoning" not in rollout.last_items else 0
    return log.dropped > harmless or log.kinds[-1:] == ["other"]


def _unfinished(rollout: _Rollout, *, dropped: bool) -> Failure | None:
    if dropped:
        return Failure("unknown_format", "Codex dropped a part that it could not read, such as a malformed tool call")
    if rollout.last_items[-1:] == ["reasoning"] and not rollout.closing:
        return Failure("output_limit", "it holds only reasoning; check the server's token limit and reasoning parser")
    return None


def _failure(message: str) -> Failure:
    """Codex gives the cause of a failed request only in words."""
    return Failure(fault_of_words(message), message)


def _is_instruction(role: str, text: str) -> bool:
    """Everything that a design can put before the model, and not Codex's own boilerplate."""
    if role == "developer":
        return text.startswith("<skills_instructions>")
    return role == "user" and not text.startswith("<environment_context>")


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


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise UnknownFormatError(f"expected text, found {type(value).__name__}")
    return value


def _usage(counts: dict[str, Any] | None) -> Usage | None:
    """Codex writes zeros where the endpoint reported nothing."""
    if not counts:
        return None
    written = counts.get("cache_write_input_tokens")
    usage = msgspec.convert({**counts, "cache_write_tokens": written} if written else counts, Usage)
    return usage if usage.input_tokens else None
