"""Reads Codex's two records of a trial. Neither is complete.

The event stream says how the turn ended, and has the output of commands that the model never saw. The rollout has
what the model was given: the instructions, and the results of commands that the stream leaves out.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import msgspec
import orjson

from cib_bench.agents.endings import Failure, Turn, ending_of, fault_of_words, other_model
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
_PLAIN_RESPONSE_ITEMS = {"reasoning", "additional_tools", "compaction", "context_compaction", "ghost_snapshot"}

# At the start of a line, which inside a JSON string follows an escape or the opening quote.
_DEAD_SANDBOX = re.compile(r'(?:^|\\n|"output":"|status: \d+: )((?:bwrap: |bubblewrap is unavailable)[^\n\\]*)', re.M)

_RETRY = re.compile(r"Reconnecting\.\.\. \d+/\d+ \((.*)\)", re.DOTALL)
_REROUTED = re.compile(r"model rerouted: (.+?) -> (.+?)(?: \(\w+\))?")
# Codex drops a message whose content is a refusal, and this line of its debug log is the only trace.
_DROPPED_ITEM = "failed to parse ResponseItem from output_item.done"
_RATE_LIMITED_RETRY = re.compile(r"responses_retry: .*(status: |status_code=)429")


class _UnknownFormatError(Exception):
    pass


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
            self.retries += map(_failure, _RETRY.findall(event.get("message", "")))
        elif kind in ("item.started", "item.updated", "item.completed"):
            self._take_item(event["item"], finished=kind == "item.completed")
        elif kind != "turn.started":
            raise _UnknownFormatError(f"event {kind!r}")

    def _take_item(self, item: dict[str, Any], *, finished: bool) -> None:
        if item["type"] not in _KNOWN_ITEMS:
            raise _UnknownFormatError(f"item {item['type']!r}")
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
    _latest: dict[str | None, int] = field(default_factory=dict)
    """Where in `calls` each call id was last used. Some servers give every call the same id."""

    def take(self, record: dict[str, Any]) -> None:
        if record["type"] == "event_msg" and record["payload"].get("type") == "token_count":
            self.usage = _usage((record["payload"].get("info") or {}).get("total_token_usage")) or self.usage
        elif record["type"] == "token_usage_record":  # It comes sooner, which matters in a trial that is cut short.
            self.usage = _usage(record["payload"].get("thread_token_usage")) or self.usage
        elif record["type"] == "response_item":
            self._take_item(record["payload"])

    def _take_item(self, item: dict[str, Any]) -> None:
        kind = _text(item["type"])
        if kind == "message" and item["role"] == "assistant":
            self.closing += filter(str.strip, texts(item["content"]))
        elif kind == "message":
            self.delivered += [text for text in texts(item["content"]) if _is_instruction(item["role"], text)]
        elif kind.endswith("_call"):
            self._latest[item.get("call_id")] = len(self.calls)
            self.calls.append(
                Step(tool=_text(item.get("name", kind)), input=_readable_input(item), output="", seen=False)
            )
            self.closing.clear()
        elif kind.endswith("_output") and item.get("call_id") is None and None not in self._latest:
            pass  # Codex's own note to the model, such as a goal's objective. It answers no call.
        elif kind.endswith("_output"):
            index = self._latest[item.get("call_id")]
            output = self.calls[index].output + "\n".join(texts(item.get("output", "")))
            self.calls[index] = msgspec.structs.replace(self.calls[index], output=output, seen=True)
            self.closing.clear()
        elif kind not in _PLAIN_RESPONSE_ITEMS:
            raise _UnknownFormatError(f"rollout item {kind!r}")


def read_logs(logs: dict[str, str]) -> tuple[CodexStream, Rollout, str | None]:
    """Both records, and the first thing in them that was not understood. The rest is still read."""
    stream, rollout = CodexStream(), Rollout()
    unknown: list[str] = []
    for name, reader in (("stdout", stream), ("rollout", rollout)):
        # What follows the last LF is empty, or a line torn when the agent was ended.
        for number, line in enumerate(logs.get(name, "").split("\n")[:-1], 1):
            try:
                if line.strip():
                    reader.take(orjson.loads(line))
            except (_UnknownFormatError, ValueError, LookupError, TypeError, AttributeError) as error:
                unknown.append(f"{name} line {number} is not understood: {error}")
    return stream, rollout, next(iter(unknown), None)


def observe(transcript: Transcript) -> Observation:
    stream, rollout, unknown = read_logs(transcript.logs)
    steps = list(rollout.calls)
    shown = "\n".join(step.output for step in steps)
    steps += [command for command in stream.commands if command.output not in shown]
    ending, detail = ending_of(transcript, _turn(stream, rollout, transcript.logs.get("stderr", ""), unknown))
    return Observation(
        session=stream.session,
        ending=ending,
        detail=detail,
        delivered=tuple(rollout.delivered),
        steps=tuple(steps),
        receipt=transcript.receipt,
        answer="\n\n".join(rollout.closing) or None,
        usage=stream.usage or rollout.usage,
    )


def retrying(stdout: str) -> Failure | None:
    """The failed request that Codex is about to make again, if that is the last thing in its stream."""
    last_line = stdout.rpartition("\n")[0].rpartition("\n")[2]
    return next(iter(read_logs({"stdout": f"{last_line}\n"})[0].retries), None)


def rate_limit_wait(transcript: Transcript) -> float | None:
    """Codex obeys Retry-After in its own retries and logs each delay, which is the only trace of the header."""
    retries = [line for line in transcript.logs.get("stderr", "").split("\n") if _RATE_LIMITED_RETRY.search(line)]
    if not retries:
        return None
    delay = re.search(r"(?: in |delay=)([\d.]+)(m?)s\b", retries[-1])
    return float(delay[1]) / (1000 if delay[2] else 1) if delay else 0


def sandbox_complaint(output: str) -> str | None:
    return match[1] if (match := _DEAD_SANDBOX.search(output)) else None


def _turn(stream: CodexStream, rollout: Rollout, stderr: str, not_understood: str | None) -> Turn:
    refusal = next((retry.detail for retry in stream.retries if retry.fault == "refused"), None)
    if not rollout.closing and _DROPPED_ITEM in stderr:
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
    )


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
        raise _UnknownFormatError(f"expected text, found {type(value).__name__}")
    return value


def _usage(counts: object) -> Usage | None:
    usage = msgspec.convert(counts, Usage) if counts else None
    # Codex writes zeros where the endpoint reported nothing.
    return usage if usage and usage.input_tokens else None
