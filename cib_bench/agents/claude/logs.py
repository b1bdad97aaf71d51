"""Reads Claude Code's two records of a trial.

The event stream says how the turn ended. The session has what the model was given, which the stream leaves out.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import msgspec
import orjson
from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from cib_bench.agents.cut_prompts import cut_conversation
from cib_bench.agents.endings import (
    ENDED_EARLY,
    Failure,
    Retry,
    Turn,
    ending_of,
    fault_of_status,
    fault_of_words,
    other_model,
    with_beginning,
)
from cib_bench.agents.lost_calls import is_asking
from cib_bench.agents.model_names import different_claudes
from cib_bench.agents.reader import LogReader, Reading, UnknownFormatError, epoch_seconds
from cib_bench.formats.evidence import Event, Fault, ModelUsage, Observation, Step, Transcript, Usage
from cib_bench.models.messages import SKILL_BODY, blocks, entries, text_of

SESSION, FORK = "session", "fork-"
"""The names of its logs."""

_PLAIN_EVENTS = {"user", "tool_progress", "tool_use_summary", "rate_limit_event", "keep_alive"}
_PLAIN_BLOCKS = {"thinking", "redacted_thinking", "image", "document"}
_INSTRUCTIONS = {"instructions", "nested_memory", "skill_listing"}
_FROM_HOOKS = {"hook_success", "hook_additional_context"}
_MODEL_COUNTS = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens", "outputTokens")
_CHOSEN_ENDS = {"end_turn", "stop_sequence", "stop"}
_NO_MODEL = "<synthetic>"

# Any other error of the Skill tool's is a failure to load a skill that the model did choose.
_NOT_INVOKED = re.compile(
    r"<tool_use_error>(?:Unknown skill|Invalid skill format|InputValidationError|Error: No such tool"
    r"|.*? (?:cannot be used with Skill tool|is disabled for model invocation|is not a prompt-based skill))"
)

_DEAD_SANDBOX = re.compile(
    r"^(?:Error: )?((?:bwrap: |apply-seccomp: |sandbox-exec: |sandbox required but unavailable"
    r"|sandbox (?:is required but )?failed to initialize).*)",
    re.MULTILINE | re.IGNORECASE,
)

# A hook blocks on purpose by exiting with 2. Python and the shells exit so too when they cannot run its script.
_BROKEN_HOOK = re.compile(r"\]: .*(?:can.t open file|cannot open|syntax error)", re.IGNORECASE)
_BLOCKED_CALL = re.compile(r"(?:Error: )?PreToolUse:\S+ hook error: ")


class _MessageCounts(msgspec.Struct):
    model: str
    input_tokens: int = 0
    cache_creation_input_tokens: int | None = 0
    cache_read_input_tokens: int | None = 0
    output_tokens: int = 0

    @property
    def read(self) -> int:
        """The Messages API counts cached tokens apart from the input."""
        return self.input_tokens + (self.cache_creation_input_tokens or 0) + (self.cache_read_input_tokens or 0)


@dataclass
class _RecordedReply:
    """One response of the model. Claude Code records it once for each block, and runs each call as it arrives."""

    id: str
    began: float
    counts: _MessageCounts
    is_whole: bool = False


@dataclass
class _ClaudeStream:
    session: str | None = None
    model: str = ""
    result: dict[str, Any] | None = None
    usage: Usage | None = None
    calls: int = 0
    rate_limit_wait: float | None = None
    retry: Retry | None = None
    counts: dict[str, _MessageCounts] = field(default_factory=dict)
    """By message id. The session is written later, so it may lack a reply that came just as the trial was ended."""
    thought: bool = False

    def take(self, event: dict[str, Any]) -> None:
        kind = event["type"]
        if kind == "system":  # Notices, of which there are dozens. None stands for a tool call.
            if event["subtype"] == "init":
                self.session = msgspec.convert(event["session_id"], str)
                self.model = msgspec.convert(event.get("model", ""), str)
            elif event["subtype"] == "api_retry":
                self._take_retry(event)
            elif event["subtype"] == "thinking_tokens":  # The only sign of a reply until its first block is whole.
                self.retry, self.thought = None, True
        elif kind == "assistant":
            self.retry = None
            self.calls += sum(block["type"] == "tool_use" for block in event["message"]["content"])
            if event["message"]["model"] != _NO_MODEL:
                self.counts[event["message"]["id"]] = _counts_of(event["message"])
        elif kind == "result":
            totals = event["modelUsage"].items()
            counts = [_MessageCounts(model, *(each[key] for key in _MODEL_COUNTS)) for model, each in totals]
            self.usage = _total(counts)
            self.result = event
        elif kind not in _PLAIN_EVENTS:
            raise UnknownFormatError(f"event {kind!r}")

    def _take_retry(self, event: dict[str, Any]) -> None:
        status = event["error_status"]
        if status is None:
            failure = Failure("transport", "the endpoint could not be reached, or its reply was cut short")
        else:
            failure = Failure(fault_of_status(status), f"HTTP {status}: {event.get('error')}")
        self.retry = Retry(failure, str(event))
        if status == 429:
            self.rate_limit_wait = event["retry_delay_ms"] / 1000


@dataclass
class _Session:
    typed: str = ""
    """The prompt, before Claude Code did anything with it."""
    delivered: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    """Their replies are numbered within this session."""
    calls: int = 0
    closing: list[str] = field(default_factory=list)
    """What the model has said since its last tool call."""
    models: list[str] = field(default_factory=list)
    """Who replied, until a skill was loaded. A skill may name a model of its own."""
    sandbox_fault: str | None = None
    failed_hooks: list[tuple[float, str]] = field(default_factory=list)
    """The time of each failure, and its name."""
    replies: dict[str, _RecordedReply] = field(default_factory=dict)
    """By request."""
    began: float | None = None
    first_request: list[str] = field(default_factory=list)
    """The texts that were sent before the first reply."""
    failed_request: Failure | None = None
    """The last one, if no reply has come since. The stream has only its status."""
    _latest: dict[str, int] = field(default_factory=dict)
    """Where in `steps` each call id was last used. Some servers give every call the same id."""
    _asked: dict[str, str | UnsetType] = field(default_factory=dict)
    """The skill that each call named."""
    _listed: set[str] = field(default_factory=set)
    _skill_loaded: bool = False

    @property
    def streaming(self) -> _RecordedReply | None:
        """The latest reply, unless it is known to be whole."""
        latest = next(reversed(self.replies.values()), None)
        return latest if latest and not latest.is_whole else None

    def take(self, record: dict[str, Any]) -> None:
        """Read a record. The many other kinds are bookkeeping, and `_turn` makes sure that no call hides among them."""
        if record["type"] == "api-request-shape" and not self.replies:
            self.first_request += _standing_texts(record.get("shape") or {}, self.first_request)
        elif record["type"] == "api-request" and self.streaming:
            self.streaming.is_whole = True
        elif record["type"] == "system" and record.get("subtype") == "api_error":
            self.failed_request = _failed_request(record.get("error"))
        elif record["type"] == "attachment":
            self._take_attachment(record)
        elif record["type"] == "queue-operation":
            self.typed = self.typed or record.get("content", "")
        elif record["type"] == "user":
            self.began = self.began or epoch_seconds(record["timestamp"])
            for block in blocks(record["message"]["content"]):
                self._take_given(block, record)
        elif record["type"] == "assistant" and record["message"]["model"] != _NO_MODEL:
            self._take_reply(record)

    def _take_reply(self, record: dict[str, Any]) -> None:
        message, at = record["message"], epoch_seconds(record["timestamp"])
        counts = _counts_of(message)
        reply = self.replies.setdefault(
            record.get("requestRef") or message["id"], _RecordedReply(message["id"], at, counts)
        )
        reply.counts, reply.is_whole = counts, bool(message.get("stop_reason"))
        self.failed_request = None
        for block in message["content"]:
            self._take_said(block, at)
        self.models += [] if self._skill_loaded else [message["model"]]

    def _take_attachment(self, record: dict[str, Any]) -> None:
        attachment = record["attachment"]
        given = "\n".join(text_of(part["content"]) for part in record.get("rendered", ()))
        self.first_request += [] if self.replies else [given]
        if attachment["type"] == "skill_listing":
            self._listed.update(name for name, _ in entries(given))
        if attachment["type"] == "file":  # Named with `@` in a prompt or a skill, and read for the model.
            name, reply = attachment["filename"], len(self.replies)
            self.steps.append(Step(tool="Read", input=name, output=given, seen=True, reply=reply, nested=True))
        elif attachment["type"] in _INSTRUCTIONS or (attachment["type"] in _FROM_HOOKS and given):
            self.delivered.append(given)
        elif cause := _hook_failure(attachment):
            self.failed_hooks.append((epoch_seconds(record["timestamp"]), f"{attachment['hookEvent']}: {cause}"))

    def _take_error(self, output: str, record: dict[str, Any]) -> None:
        self.sandbox_fault = self.sandbox_fault or _sandbox_complaint(output)
        if _BLOCKED_CALL.match(output) and _BROKEN_HOOK.search(output):
            self.failed_hooks.append((epoch_seconds(record["timestamp"]), "PreToolUse: its script could not run"))

    def _take_given(self, block: dict[str, Any], record: dict[str, Any]) -> None:
        self._skill_loaded |= block["type"] == "text" and bool(SKILL_BODY.match(block["text"]))
        if block["type"] == "tool_result":
            self._add_output(block["tool_use_id"], output := text_of(block.get("content", "")))
            if block.get("is_error"):
                self._take_error(output, record)
            self._settle_skill(block["tool_use_id"], invoked=not _NOT_INVOKED.match(output))
        elif block["type"] == "text" and record.get("sourceToolUseID") in self._latest:
            self._add_output(record["sourceToolUseID"], f"\n{block['text']}")  # A skill's body follows its result.
        elif block["type"] == "text":
            self.delivered.append(block["text"])
            self.first_request += [] if self.replies else [block["text"]]
        elif block["type"] not in _PLAIN_BLOCKS:
            raise UnknownFormatError(f"block {block['type']!r}")

    def _take_said(self, block: dict[str, Any], at: float) -> None:
        if block["type"] == "tool_use":
            self._latest[block["id"]] = len(self.steps)
            given, reply = _readable(block["input"]), len(self.replies)
            self.steps.append(Step(tool=block["name"], input=given, output="", seen=False, reply=reply, at=at))
            self._asked[block["id"]] = _skill(block)
            # A trial may be ended before the answer, and a skill that is not listed may then have been refused.
            self._settle_skill(block["id"], invoked=self._asked[block["id"]] in self._listed)
            self.calls += 1
            self.closing.clear()
        elif block["type"] == "text":
            self.closing += filter(str.strip, [block["text"]])
        elif block["type"] not in _PLAIN_BLOCKS:
            raise UnknownFormatError(f"block {block['type']!r}")

    def _settle_skill(self, call: str, *, invoked: bool) -> None:
        index = self._latest[call]
        self.steps[index] = replace(self.steps[index], skill=self._asked[call] if invoked else UNSET)

    def _add_output(self, call: str, output: str) -> None:
        step = self.steps[self._latest[call]]
        self.steps[self._latest[call]] = replace(step, output=step.output + output, seen=True)
        self.closing.clear()


class ClaudeReader(LogReader):
    skill_start = "Base directory for this skill: "

    def __init__(self, planned_turns: int = 1, earlier: Sequence[tuple[Self, Reading]] = ()) -> None:
        super().__init__(planned_turns, earlier)
        self._stream, self._main = _ClaudeStream(), _Session()
        self._forks: dict[str, _Session] = {}

    def _take(self, log: str, line: str) -> None:
        if log == "stdout":
            self._stream.take(orjson.loads(line))
        elif log == SESSION:
            self._main.take(orjson.loads(line))
        elif log.startswith(FORK):
            self._forks.setdefault(log, _Session()).take(orjson.loads(line))

    def _sessions(self) -> list[_Session]:
        """Return the main session, and then its forks in the order in which they began."""
        forks = sorted(self._forks.items(), key=lambda named: (named[1].began or 0, named[0]))
        return [self._main, *(fork for _, fork in forks)]

    def read_turn(self, transcript: Transcript) -> Reading:
        stream, main, sessions = self._stream, self._main, self._sessions()
        starts = sorted(reply.began for each in sessions for reply in each.replies.values())
        delivered, steps = self._in_order(sessions, starts)
        calls = [step for step in steps if not step.nested]
        ending, detail = ending_of(transcript, _turn(stream, sessions, calls, self._first_not_understood()))
        has_finished = stream.result and transcript.exit_code is not None  # Until it exits, the session may lag.
        if not has_finished and transcript.imposed not in ENDED_EARLY:
            steps = _left_open(steps, sessions, starts)
        bodies = [index for index, text in enumerate(delivered) if SKILL_BODY.match(text)]
        if main.typed.startswith("/") and bodies:
            # Such a prompt is delivered as the skill that it names. It goes first, since a turn begins at its prompt.
            delivered.insert(bodies[0], main.typed)
        failed_hooks = sorted(failure for each in sessions for failure in each.failed_hooks)
        first_failures = {name: at for at, name in reversed(failed_hooks)}
        events = [Event("hook_failed", name, reply=bisect_right(starts, at)) for name, at in first_failures.items()]
        events += [Event("asked", reply=call.reply or 0) for call in calls if is_asking(call)]
        # A forked skill that the prompt names is the only one to speak.
        answer = next((each.closing for each in sessions if each.replies), [])
        seen = Observation(
            session=stream.session,
            ending=ending,
            detail=detail,
            delivered=tuple(dict.fromkeys(delivered)),
            steps=tuple(steps),
            receipt=transcript.receipt,
            answer="\n\n".join(answer) or None,
            usage=stream.usage or _total(self._counts()),
            events=tuple(sorted(events, key=lambda event: (event.reply, event.name))) or UNSET,
        )
        at_start = None if main.replies else _sandbox_complaint(transcript.logs.get("stderr", ""))
        return Reading(
            with_beginning(seen, replied=stream.thought or bool(starts)),
            served_models=tuple(main.models),
            rate_limit_wait=stream.rate_limit_wait,
            retry=stream.retry,
            sandbox_fault=next((each.sandbox_fault for each in sessions if each.sandbox_fault), at_start),
        )

    def _over_turns(self, turns: Sequence[Self]) -> tuple[Usage | None, str | None]:
        # A result has the totals of the whole session.
        usage = self._stream.usage or _total([counts for turn in turns for counts in turn._counts()])
        return usage, _cut([turn._main for turn in turns])

    def _counts(self) -> list[_MessageCounts]:
        replies = [reply for each in self._sessions() for reply in each.replies.values()]
        recorded = {reply.id for reply in replies}
        only_streamed = [counts for message, counts in self._stream.counts.items() if message not in recorded]
        return [*(reply.counts for reply in replies), *only_streamed]

    def _in_order(self, sessions: Sequence[_Session], starts: Sequence[float]) -> tuple[list[str], list[Step]]:
        """Return the delivered texts and the steps of all sessions, with replies numbered by their `starts`.

        A delivered text has no reply, so the body of a forked skill that the model called, which is
        that fork's prompt, becomes a step.
        """
        delivered: list[str] = []
        steps: list[Step] = []
        for session in sessions:
            opening = 0 if session is self._main else bisect_right(starts, session.began or 0)
            numbers = [opening, *(bisect_right(starts, reply.began) for reply in session.replies.values())]
            for text in session.delivered:
                if opening and SKILL_BODY.match(text):
                    steps.append(Step(tool="prompt", input="", output=text, seen=True, reply=opening, nested=True))
                else:
                    delivered.append(text)
            steps += [replace(step, reply=numbers[step.reply or 0]) for step in session.steps]
        return delivered, sorted(steps, key=lambda step: step.reply or 0)


def _left_open(steps: list[Step], sessions: Sequence[_Session], starts: Sequence[float]) -> list[Step]:
    """Return the steps so that no window closes on a reply that may still bring further calls.

    Its last call counts as unanswered, and the replies of a fork that it has already started count as part of it.
    """
    latest = (each.streaming for each in sessions if each.streaming and each.streaming.began == starts[-1])
    if not (streaming := sessions[0].streaming or next(latest, None)):
        return steps
    number = bisect_right(starts, streaming.began)
    steps = [replace(step, reply=min(step.reply or 0, number)) for step in steps]
    calls = [index for index, step in enumerate(steps) if step.reply == number and not step.nested]
    return [replace(step, seen=False) if index in calls[-1:] else step for index, step in enumerate(steps)]


def _cut(parts: Sequence[_Session]) -> str | None:
    """Return the advice to give if the server cut this conversation, whose parts are those of its turns."""
    counts = [reply.counts.read for part in parts for reply in part.replies.values()]
    return cut_conversation(parts[0].first_request, counts)


def _sandbox_complaint(output: str) -> str | None:
    return found[1] if (found := _DEAD_SANDBOX.search(output)) else None


def _hook_failure(attachment: dict[str, Any]) -> str | None:
    """Return the cause, if the attachment says that a hook failed. A hook's own words may hold local paths."""
    match attachment:
        case {"type": "hook_cancelled", "timedOut": True}:
            return "timed out"
        case {"type": "hook_non_blocking_error", "exitCode": 127}:
            return "command not found"
        case {"type": "hook_non_blocking_error", "exitCode": int(code)} if code:
            return f"exit code {code}"
        case {"type": "hook_non_blocking_error" | "hook_error_during_execution"}:
            return "its result could not be used"
        case {"type": "hook_blocking_error", "blockingError": error} if _BROKEN_HOOK.search(str(error)):
            return "its script could not run"
    return None


def _turn(stream: _ClaudeStream, sessions: list[_Session], calls: list[Step], not_understood: str | None) -> Turn:
    result, main = stream.result or {}, sessions[0]
    speakers = [each for each in sessions if each.replies]
    failure = None
    if result.get("is_error"):
        detail = str(result.get("result") or result.get("errors"))
        failure = Failure(_fault(result, detail), detail)
    elif result.get("num_turns") == 0 and not speakers and not not_understood:
        failure = Failure("rejected", f"Claude Code did not pass the prompt to the model: {result.get('result')}")
    elif not result and main.failed_request and main.failed_request.fault == "context_limit":
        failure = main.failed_request
    # A gateway may give a model any name, so only another Claude is known to be another model.
    others = (other_model(stream.model, served) for served in main.models if different_claudes(stream.model, served))
    return Turn(
        agent="Claude Code",
        other_model=next(filter(None, others), None),
        failure=failure,
        not_understood=not_understood,
        finished=result.get("subtype") == "success",
        recorded=bool(main.delivered) and stream.calls <= sum(each.calls for each in sessions),
        spoke=bool(speakers) and all(each.calls or each.closing for each in speakers),
        calls=calls,
        closing=[text for each in speakers for text in each.closing],
        cut_prompt=next(filter(None, (_cut([each]) for each in speakers)), None),
        # A forked skill that the prompt names has no stop reason in the result.
        unfinished=_unfinished(result) if main.replies else None,
    )


def _unfinished(result: dict[str, Any]) -> Failure | None:
    """Claude Code reports a success whatever the reason for which the last reply stopped."""
    reason = result.get("stop_reason")
    if str(reason) in _CHOSEN_ENDS:
        return None
    return Failure("unknown_format", f"its stop_reason is {reason or 'missing'}")


def _standing_texts(shape: dict[str, Any], known: list[str]) -> list[str]:
    """The system prompt and the tools' descriptions, without those that an earlier try has already given."""
    offered = [tool.get("description", "") for tool in shape.get("tools") or () if not tool.get("defer_loading")]
    return [text for text in (text_of(shape.get("system") or ""), *offered) if text not in known]


def _failed_request(error: object) -> Failure | None:
    if not isinstance(error, dict) or not isinstance(error.get("status"), int):
        return None
    detail = f"HTTP {str(error.get('formatted') or error.get('message'))[:500]}"
    return Failure(fault_of_status(error["status"], detail), detail)


def _fault(result: dict[str, Any], detail: str) -> Fault:
    """A failed request has the subtype `success` too."""
    if isinstance(status := result.get("api_error_status"), int):
        return fault_of_status(status, detail)
    if result.get("subtype") != "success":
        return "crash"
    if result.get("stop_reason") == "refusal":
        return "refused"
    return fault_of_words(detail, "transport" if result.get("terminal_reason") == "api_error" else "rejected")


def _readable(arguments: dict[str, Any]) -> str:
    """The bare command or path where there is one, since this is only for people to read."""
    bare = arguments.get("command") or arguments.get("file_path") or arguments.get("skill")
    return bare if isinstance(bare, str) else orjson.dumps(arguments).decode()


def _skill(call: dict[str, Any]) -> str | UnsetType:
    name = call["input"].get("skill") if call["name"] == "Skill" else None
    return name.strip().removeprefix("/") if isinstance(name, str) else UNSET


def _counts_of(message: dict[str, Any]) -> _MessageCounts:
    return msgspec.convert({**(message.get("usage") or {}), "model": message["model"]}, _MessageCounts)


def _total(replies: list[_MessageCounts]) -> Usage | None:
    """Add up the replies, in all and for each model. None if the endpoint reported nothing."""
    models = dict.fromkeys(each.model for each in replies)
    parts = (ModelUsage(model=model, **_sums([each for each in replies if each.model == model])) for model in models)
    usage = Usage(**_sums(replies), by_model=tuple(parts))
    return usage if usage.input_tokens else None


def _sums(replies: list[_MessageCounts]) -> dict[str, Any]:
    return {
        "input_tokens": sum(each.read for each in replies),
        "cached_input_tokens": sum(each.cache_read_input_tokens or 0 for each in replies),
        "cache_write_tokens": sum(each.cache_creation_input_tokens or 0 for each in replies) or UNSET,
        "output_tokens": sum(each.output_tokens for each in replies),
    }
