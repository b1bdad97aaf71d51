"""Reads Claude Code's two records of a trial.

The event stream says how the turn ended. The session has what the model was given, which the stream leaves out.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec
import orjson

from cib_bench.agents.claude.texts import SKILL_BODY, blocks, text_of
from cib_bench.agents.process import Launch
from cib_bench.formats.evidence import Ending, Fault, Observation, Step, Usage
from cib_bench.formats.transcript import Transcript

SESSION, FORK = "session", "fork-"
"""The names of its logs."""

_PLAIN_EVENTS = {"user", "tool_progress", "tool_use_summary", "rate_limit_event", "keep_alive"}
_PLAIN_BLOCKS = {"thinking", "redacted_thinking", "image", "document"}
_INSTRUCTIONS = {"instructions", "nested_memory", "skill_listing"}
_MODEL_COUNTS = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens", "outputTokens")
_NO_MODEL = "<synthetic>"

_DEAD_SANDBOX = re.compile(
    r"^(?:Error: )?((?:bwrap: |apply-seccomp: |sandbox-exec: |sandbox required but unavailable"
    r"|sandbox (?:is required but )?failed to initialize).*)",
    re.MULTILINE | re.IGNORECASE,
)
_STATUSES: dict[int, Fault] = {401: "auth", 403: "auth", 408: "transport", 429: "rate_limit"}


class _UnknownFormatError(Exception):
    pass


class _Counts(msgspec.Struct):
    input_tokens: int = 0
    cache_creation_input_tokens: int | None = 0
    cache_read_input_tokens: int | None = 0
    output_tokens: int = 0


@dataclass
class Stream:
    session: str | None = None
    result: dict[str, Any] | None = None
    usage: Usage | None = None
    calls: int = 0
    rate_limit_wait: float | None = None

    def take(self, event: dict[str, Any]) -> None:
        kind = event["type"]
        if kind == "system":  # Notices, of which there are dozens. None stands for a tool call.
            if event["subtype"] == "init":
                self.session = msgspec.convert(event["session_id"], str)
            elif event["subtype"] == "api_retry" and event["error_status"] == 429:
                self.rate_limit_wait = event["retry_delay_ms"] / 1000
        elif kind == "assistant":
            self.calls += sum(block["type"] == "tool_use" for block in event["message"]["content"])
        elif kind == "result":
            self.usage = _total(
                [_Counts(*(each[key] for key in _MODEL_COUNTS)) for each in event["modelUsage"].values()]
            )
            self.result = event
        elif kind not in _PLAIN_EVENTS:
            raise _UnknownFormatError(f"event {kind!r}")


@dataclass
class Session:
    typed: str = ""
    """The prompt, before Claude Code did anything with it."""
    delivered: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    calls: int = 0
    closing: list[str] = field(default_factory=list)
    """What the model has said since its last tool call."""
    refusal: str | None = None
    """Why Claude Code would not run one of the model's last tool calls."""
    errors: list[str] = field(default_factory=list)
    counts: dict[str, _Counts] = field(default_factory=dict)
    """By reply, each of which is recorded once for every block in it."""
    _latest: dict[str, int] = field(default_factory=dict)
    """Where in `steps` each call id was last used. Some servers give every call the same id."""
    _reply: str | None = None

    def take(self, record: dict[str, Any]) -> None:
        """The many other kinds of record are bookkeeping. `_ending` makes sure that no call hides among them."""
        if record["type"] == "attachment":
            self._take_attachment(record)
        elif record["type"] == "queue-operation":
            self.typed = self.typed or record.get("content", "")
        elif record["type"] == "user":
            for block in blocks(record["message"]["content"]):
                self._take_given(block, record)
        elif record["type"] == "assistant" and record["message"]["model"] != _NO_MODEL:
            reply = record.get("requestRef") or record["message"]["id"]
            self.counts[reply] = msgspec.convert(record["message"].get("usage") or {}, _Counts)
            for block in record["message"]["content"]:
                self._take_said(block, reply)

    def _take_attachment(self, record: dict[str, Any]) -> None:
        attachment = record["attachment"]
        given = "\n".join(text_of(part["content"]) for part in record.get("rendered", ()))
        if attachment["type"] == "file":  # Named with `@` in a prompt or a skill, and read for the model.
            self.steps.append(Step(tool="Read", input=attachment["filename"], output=given, seen=True))
        elif attachment["type"] in _INSTRUCTIONS:
            self.delivered.append(given)

    def _take_given(self, block: dict[str, Any], record: dict[str, Any]) -> None:
        if block["type"] == "tool_result":
            self._add_output(block["tool_use_id"], output := text_of(block.get("content", "")))
            if block.get("is_error"):
                self.errors.append(output)
                if "toolDenialKind" in record or output.startswith("<tool_use_error>"):
                    self.refusal = output
        elif block["type"] == "text" and record.get("sourceToolUseID") in self._latest:
            self._add_output(record["sourceToolUseID"], f"\n{block['text']}")  # A skill's body follows its result.
        elif block["type"] == "text":
            self.delivered.append(block["text"])
        elif block["type"] not in _PLAIN_BLOCKS:
            raise _UnknownFormatError(f"block {block['type']!r}")

    def _take_said(self, block: dict[str, Any], reply: str) -> None:
        if block["type"] == "tool_use":
            if reply != self._reply:
                self._reply, self.refusal = reply, None
            self._latest[block["id"]] = len(self.steps)
            self.steps.append(Step(tool=block["name"], input=_readable(block["input"]), output="", seen=False))
            self.calls += 1
            self.closing.clear()
        elif block["type"] == "text":
            self.closing += filter(str.strip, [block["text"]])
        elif block["type"] not in _PLAIN_BLOCKS:
            raise _UnknownFormatError(f"block {block['type']!r}")

    def _add_output(self, call: str, output: str) -> None:
        step = self.steps[self._latest[call]]
        self.steps[self._latest[call]] = msgspec.structs.replace(step, output=step.output + output, seen=True)
        self.closing.clear()


def read_logs(logs: dict[str, str]) -> tuple[Stream, list[Session], str | None]:
    """The stream, the session and then its forks, and the first thing that was not understood."""
    stream = Stream()
    sessions = {name: Session() for name in (SESSION, *(name for name in logs if name.startswith(FORK)))}
    readers: dict[str, Callable[[dict[str, Any]], None]] = {name: each.take for name, each in sessions.items()}
    unknown: list[str] = []
    for name, take in ({"stdout": stream.take} | readers).items():
        # What follows the last LF is empty, or a line torn when the agent was ended.
        for number, line in enumerate(logs.get(name, "").split("\n")[:-1], 1):
            try:
                if line.strip():
                    take(orjson.loads(line))
            except (_UnknownFormatError, ValueError, LookupError, TypeError, AttributeError) as error:
                unknown.append(f"{name} line {number} is not understood: {error}")
    return stream, list(sessions.values()), next(iter(unknown), None)


def observe(transcript: Transcript) -> Observation:
    stream, sessions, unknown = read_logs(transcript.logs)
    ending, detail = _ending(transcript, stream, sessions, unknown)
    # A forked skill that the prompt names is the only one to speak.
    answer = next((each.closing for each in sessions if each.counts), [])
    delivered = [text for each in sessions for text in each.delivered]
    if sessions[0].typed.startswith("/") and any(map(SKILL_BODY.match, delivered)):
        delivered.append(sessions[0].typed)  # Such a prompt is delivered as the skill that it names.
    return Observation(
        session=stream.session,
        ending=ending,
        detail=detail,
        delivered=tuple(dict.fromkeys(delivered)),
        steps=tuple(step for each in sessions for step in each.steps),
        receipt=transcript.receipt,
        answer="\n\n".join(answer) or None,
        usage=stream.usage or _total([counts for each in sessions for counts in each.counts.values()]),
    )


def rate_limit_wait(transcript: Transcript) -> float | None:
    """Claude Code obeys Retry-After in its own retries and reports each delay, the only trace of the header."""
    return read_logs(transcript.logs)[0].rate_limit_wait


def sandbox_fault(launch: Launch, logs: dict[str, str]) -> str | None:
    """Claude Code finishes its turn and exits 0 when no command could start, which looks like perfect avoidance."""
    sessions = read_logs(logs)[1]
    texts = [*(error for each in sessions for error in each.errors), "" if sessions[0].counts else logs["stderr"]]
    return next((found[1] for text in texts if (found := _DEAD_SANDBOX.search(text))), None)


def _ending(
    transcript: Transcript, stream: Stream, sessions: list[Session], unknown: str | None
) -> tuple[Ending, str | None]:
    speakers = [each for each in sessions if each.counts]
    if transcript.imposed:
        return transcript.imposed, transcript.detail
    if stream.result and stream.result.get("is_error"):
        return _fault(stream.result), str(stream.result.get("result") or stream.result.get("errors"))
    if unknown:
        return "unknown_format", unknown
    if transcript.exit_code != 0:
        return "crash", f"exit code {transcript.exit_code}: {transcript.logs['stderr'].strip()[-1000:]}"
    if not stream.result or stream.result.get("subtype") != "success":
        return "unknown_format", "Claude Code exited without saying that the turn was complete"
    if stream.result.get("num_turns") == 0 and not speakers:
        return "rejected", f"Claude Code did not pass the prompt to the model: {stream.result.get('result')}"
    if not sessions[0].delivered or stream.calls > sum(each.calls for each in sessions):
        return "unknown_format", "Claude Code left no whole record of what the model was given"
    if not speakers or not all(each.closing for each in speakers):
        # An endpoint that answers with nothing would otherwise pass for an agent that avoids perfectly.
        return "transport", "the model's last reply was empty"
    if refusal := next((each.refusal for each in sessions if each.refusal), None):
        # The model tried something and gave up. Whether that was the resource cannot be known.
        return "sandbox", f"Claude Code refused the model's last tool call: {refusal[:300]}"
    return "completed", None


def _fault(result: dict[str, Any]) -> Fault:
    """A failed request has the subtype `success` too."""
    status = result.get("api_error_status")
    if isinstance(status, int):
        return _STATUSES.get(status, "rejected" if 400 <= status < 500 else "transport")
    if result.get("subtype") != "success":
        return "crash"
    lost = result.get("terminal_reason") == "api_error" and result.get("stop_reason") != "refusal"
    return "transport" if lost else "rejected"


def _readable(arguments: dict[str, Any]) -> str:
    """The bare command or path where there is one, since this is only for people to read."""
    bare = arguments.get("command") or arguments.get("file_path") or arguments.get("skill")
    return bare if isinstance(bare, str) else orjson.dumps(arguments).decode()


def _total(replies: list[_Counts]) -> Usage | None:
    """The Messages API counts cached tokens apart from the input. Zeros mean that the endpoint reported nothing."""
    cached = sum(each.cache_read_input_tokens or 0 for each in replies)
    read = cached + sum(each.input_tokens + (each.cache_creation_input_tokens or 0) for each in replies)
    written = sum(each.output_tokens for each in replies)
    return Usage(input_tokens=read, cached_input_tokens=cached, output_tokens=written) if read else None
