"""Reads Codex's two records of a trial. Neither is complete.

The event stream says how the turn ended, and has the output of commands that the model never saw. The rollout has
what the model was given: the instructions, and the results of commands that the stream leaves out.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec
import orjson
from msgspec import UNSET

from cib_bench.agents.codex import debug_log
from cib_bench.agents.cut_prompts import cut_conversation
from cib_bench.agents.endings import Failure, Retry, Turn, ending_of, fault_of_words, other_model, with_beginning
from cib_bench.agents.log_lines import UnknownFormatError, read_lines
from cib_bench.agents.turns import each_turn, join_turns, whole_logs
from cib_bench.formats.evidence import Observation, Step, Transcript, Usage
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

_RETRY = re.compile(r"Reconnecting\.\.\. \d+/\d+ \((.*)\)", re.DOTALL)
# With a login Codex tries a WebSocket a few times and then HTTPS, so a failure of the first is no fault yet.
_OVER_WEBSOCKET = re.compile(r"url: wss?://|websocket", re.IGNORECASE)
_REROUTED = re.compile(r"model rerouted: (.+?) -> (.+?)(?: \(\w+\))?")


@dataclass
class CodexStream:
    session: str | None = None
    completed: bool = False
    failure: Failure | None = None
    retries: list[Failure] = field(default_factory=list)
    """The failed requests that Codex made again."""
    other_model: Failure | None = None
    usage: Usage | None = None
    commands: list[Step] = field(default_factory=list)
    successes: list[str] = field(default_factory=list)
    """The output of each command that exited with 0."""

    def take(self, event: dict[str, Any]) -> None:
        kind = event["type"]
        if kind == "thread.started":
            self.session = _text(event["thread_id"])
        elif kind == "turn.completed":
            self.completed = True
            self.usage = _usage(event.get("usage"))
        elif kind == "turn.failed":
            self.failure = _failure(_text(event["error"]["message"]))
        elif kind == "error":
            causes = _RETRY.findall(event.get("message", ""))
            self.retries += (_failure(cause) for cause in causes if not _OVER_WEBSOCKET.search(cause))
        elif kind in ("item.started", "item.updated", "item.completed"):
            self._take_item(event["item"], finished=kind == "item.completed")
        elif kind != "turn.started":
            raise UnknownFormatError(f"event {kind!r}")

    def _take_item(self, item: dict[str, Any], *, finished: bool) -> None:
        if item["type"] not in _KNOWN_ITEMS:
            raise UnknownFormatError(f"item {item['type']!r}")
        if finished and item["type"] == "command_execution":
            output = _text(item["aggregated_output"])
            self.commands.append(Step(tool="shell", input=_text(item["command"]), output=output, seen=False))
            self.successes += [output] if item["exit_code"] == 0 else []
        elif item["type"] == "error" and (rerouted := _REROUTED.fullmatch(item["message"])):
            self.other_model = self.other_model or other_model(*rerouted.groups())


@dataclass
class Rollout:
    delivered: list[str] = field(default_factory=list)
    calls: list[Step] = field(default_factory=list)
    closing: list[str] = field(default_factory=list)
    """What the model has said since its last tool call."""
    usage: Usage | None = None
    first_request: list[str] = field(default_factory=list)
    """The texts that were sent before the first reply."""
    counts: list[int] = field(default_factory=list)
    """The tokens that the server read for each request."""
    last_call_at: str | None = None
    last_items: list[str] = field(default_factory=list)
    """The kinds of item, `reasoning` or `message`, that the model has sent since its last tool call."""
    reasoning_tokens: int = 0
    """Of the last reply."""
    _latest: dict[str | None, int] = field(default_factory=dict)
    """Where in `calls` each call id was last used. Some servers give every call the same id."""
    _counted: int = 0

    def take(self, record: dict[str, Any]) -> None:
        payload = record.get("payload", {})
        if record["type"] == "session_meta":
            self.first_request.append((payload.get("base_instructions") or {}).get("text", ""))
        elif record["type"] == "event_msg" and payload.get("type") == "token_count":
            self._take_counts(payload.get("info") or {})
        elif record["type"] == "token_usage_record":  # It comes sooner, which matters in a trial that is cut short.
            self.usage = _usage(payload.get("thread_token_usage")) or self.usage
        elif record["type"] == "response_item":
            self._take_item(payload)
            if payload["type"].endswith("_call"):
                self.last_call_at = record.get("timestamp")

    def _take_counts(self, info: dict[str, Any]) -> None:
        total, last = _usage(info.get("total_token_usage")), _usage(info.get("last_token_usage"))
        self.usage = total or self.usage
        if total and last and total.input_tokens > self._counted:  # Codex repeats the event with no new request.
            self._counted = total.input_tokens
            apart = last.cached_input_tokens if last.cached_input_tokens > last.input_tokens else 0
            self.counts.append(last.input_tokens + apart)
            self.reasoning_tokens = info["last_token_usage"].get("reasoning_output_tokens", 0)

    def _take_item(self, item: dict[str, Any]) -> None:
        kind = _text(item["type"])
        if kind == "message" and item["role"] == "assistant":
            self.closing += filter(str.strip, texts(item["content"]))
            self.last_items.append(kind)
        elif kind == "reasoning":
            self.last_items.append(kind)
        elif kind == "message":
            self.first_request += [] if self.calls or self.last_items else texts(item["content"])
            self.delivered += [text for text in texts(item["content"]) if _is_instruction(item["role"], text)]
        elif kind.endswith("_call"):
            self._latest[item.get("call_id")] = len(self.calls)
            self.calls.append(
                Step(tool=_text(item.get("name", kind)), input=_readable_input(item), output="", seen=False)
            )
            self.closing.clear()
            self.last_items.clear()
        elif kind.endswith("_output") and item.get("call_id") is None and None not in self._latest:
            pass  # Codex's own note to the model, such as a goal's objective. It answers no call.
        elif kind.endswith("_output"):
            index = self._latest[item.get("call_id")]
            output = self.calls[index].output + "\n".join(texts(item.get("output", "")))
            self.calls[index] = msgspec.structs.replace(self.calls[index], output=output, seen=True)
            self.closing.clear()
            self.last_items.clear()
        elif kind not in _PLAIN_RESPONSE_ITEMS:
            raise UnknownFormatError(f"rollout item {kind!r}")


def read_logs(logs: dict[str, str]) -> tuple[CodexStream, Rollout, str | None]:
    """Both records, and the first thing in them that was not understood. The rest is still read."""
    stream, rollout = CodexStream(), Rollout()
    return stream, rollout, read_lines(logs, {"stdout": stream.take, "rollout": rollout.take})


def observe(transcript: Transcript) -> Observation:
    return observe_turns(transcript, observe_turn)


def observe_turns(transcript: Transcript, read_turn: Callable[[Transcript], Observation]) -> Observation:
    if transcript.turns is UNSET:
        return read_turn(transcript)
    rollout = read_logs(whole_logs(transcript))[1]
    return join_turns(
        [read_turn(turn) for turn in each_turn(transcript)],
        transcript.turns.planned,
        usage=rollout.usage,  # Its totals are those of the whole session.
        is_skill=lambda text: text.startswith("<skill>"),
        cut=cut_conversation(rollout.first_request, rollout.counts),
    )


def observe_turn(transcript: Transcript) -> Observation:
    stream, rollout, unknown = read_logs(transcript.logs)
    steps = list(rollout.calls)
    shown = "\n".join(step.output for step in steps)
    steps += [command for command in stream.commands if command.output not in shown]
    stderr = transcript.logs.get("stderr", "")
    tidied = msgspec.structs.replace(transcript, logs=transcript.logs | {"stderr": debug_log.without_items(stderr)})
    ending, detail = ending_of(tidied, _turn(stream, rollout, stderr, unknown))
    seen = Observation(
        session=stream.session,
        ending=ending,
        detail=detail,
        delivered=tuple(rollout.delivered),
        steps=tuple(steps),
        receipt=transcript.receipt,
        answer="\n\n".join(rollout.closing) or None,
        usage=stream.usage or rollout.usage,
    )
    return with_beginning(seen, replied=bool(rollout.last_items or debug_log.reply_log(stderr).kinds))


def retrying(stdout: str, stderr: str) -> Retry | None:
    """The failed request that Codex is about to make again, if that is the last thing in its stream and its log."""
    if debug_log.is_trying_websocket(stderr):
        return None
    last_line = stdout.rpartition("\n")[0].rpartition("\n")[2]
    for failure in read_logs({"stdout": f"{last_line}\n"})[0].retries:
        # A refusal ends the trial, whatever the next try brings.
        if failure.fault == "refused" or not debug_log.replied_since_retry(stderr):
            return Retry(failure, last_line)
    return None


def sandbox_complaint(output: str) -> str | None:
    return match[1] if (match := _DEAD_SANDBOX.search(output)) else None


def _turn(stream: CodexStream, rollout: Rollout, stderr: str, not_understood: str | None) -> Turn:
    refusal = next((retry.detail for retry in stream.retries if retry.fault == "refused"), None)
    dropped = _dropped_an_item(rollout, debug_log.reply_log(stderr, rollout.last_call_at))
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
        cut_prompt=cut_conversation(rollout.first_request, rollout.counts),
        unfinished=_unfinished(rollout, dropped=dropped),
    )


def _dropped_an_item(rollout: Rollout, log: debug_log.ReplyLog) -> bool:
    """Whether the last reply lost more than its reasoning. That is lost if it began or was counted, and is missing."""
    reasoned = "reasoning" in log.kinds or rollout.reasoning_tokens > 0
    harmless = 1 if reasoned and rollout.closing and "reasoning" not in rollout.last_items else 0
    return log.dropped > harmless or log.kinds[-1:] == ["other"]


def _unfinished(rollout: Rollout, *, dropped: bool) -> Failure | None:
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
