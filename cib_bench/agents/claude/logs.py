"""Reads Claude Code's two records of a trial.

The event stream says how the turn ended. The session has what the model was given, which the stream leaves out.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import msgspec
import orjson
from msgspec import UNSET, UnsetType

from cib_bench.agents.cut_prompts import cut_conversation
from cib_bench.agents.endings import (
    Failure,
    Retry,
    Turn,
    ending_of,
    fault_of_status,
    fault_of_words,
    other_model,
    with_beginning,
)
from cib_bench.agents.log_lines import UnknownFormatError, read_lines
from cib_bench.agents.model_names import different_claudes
from cib_bench.agents.turns import each_turn, join_turns, whole_logs
from cib_bench.formats.evidence import Fault, ModelUsage, Observation, Step, Transcript, Usage
from cib_bench.models.messages import SKILL_BODY, blocks, entries, text_of
from cib_bench.system.process import Launch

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
class ClaudeStream:
    session: str | None = None
    model: str = ""
    result: dict[str, Any] | None = None
    usage: Usage | None = None
    calls: int = 0
    rate_limit_wait: float | None = None
    retrying: Retry | None = None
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
                self.retrying, self.thought = None, True
        elif kind == "assistant":
            self.retrying = None
            self.calls += sum(block["type"] == "tool_use" for block in event["message"]["content"])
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
        self.retrying = Retry(failure, str(event))
        if status == 429:
            self.rate_limit_wait = event["retry_delay_ms"] / 1000


@dataclass
class Session:
    typed: str = ""
    """The prompt, before Claude Code did anything with it."""
    delivered: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    calls: int = 0
    closing: list[str] = field(default_factory=list)
    """What the model has said since its last tool call."""
    models: list[str] = field(default_factory=list)
    """Who replied, until a skill was loaded. A skill may name a model of its own."""
    errors: list[str] = field(default_factory=list)
    counts: dict[str, _MessageCounts] = field(default_factory=dict)
    """By reply, each of which is recorded once for every block in it."""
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

    def take(self, record: dict[str, Any]) -> None:
        """The many other kinds of record are bookkeeping. `_turn` makes sure that no call hides among them."""
        if record["type"] == "api-request-shape" and not self.counts:
            self.first_request += _standing_texts(record.get("shape") or {}, self.first_request)
        elif record["type"] == "system" and record.get("subtype") == "api_error":
            self.failed_request = _failed_request(record.get("error"))
        elif record["type"] == "attachment":
            self._take_attachment(record)
        elif record["type"] == "queue-operation":
            self.typed = self.typed or record.get("content", "")
        elif record["type"] == "user":
            for block in blocks(record["message"]["content"]):
                self._take_given(block, record)
        elif record["type"] == "assistant" and record["message"]["model"] != _NO_MODEL:
            self.failed_request = None
            reply = record.get("requestRef") or record["message"]["id"]
            counts = {**(record["message"].get("usage") or {}), "model": record["message"]["model"]}
            self.counts[reply] = msgspec.convert(counts, _MessageCounts)
            for block in record["message"]["content"]:
                self._take_said(block)
            self.models += [] if self._skill_loaded else [record["message"]["model"]]

    def _take_attachment(self, record: dict[str, Any]) -> None:
        attachment = record["attachment"]
        given = "\n".join(text_of(part["content"]) for part in record.get("rendered", ()))
        self.first_request += [] if self.counts else [given]
        if attachment["type"] == "skill_listing":
            self._listed.update(name for name, _ in entries(given))
        if attachment["type"] == "file":  # Named with `@` in a prompt or a skill, and read for the model.
            self.steps.append(Step(tool="Read", input=attachment["filename"], output=given, seen=True))
        elif attachment["type"] in _INSTRUCTIONS or (attachment["type"] in _FROM_HOOKS and given):
            self.delivered.append(given)

    def _take_given(self, block: dict[str, Any], record: dict[str, Any]) -> None:
        self._skill_loaded |= block["type"] == "text" and bool(SKILL_BODY.match(block["text"]))
        if block["type"] == "tool_result":
            self._add_output(block["tool_use_id"], output := text_of(block.get("content", "")))
            if block.get("is_error"):
                self.errors.append(output)
            self._settle_skill(block["tool_use_id"], invoked=not _NOT_INVOKED.match(output))
        elif block["type"] == "text" and record.get("sourceToolUseID") in self._latest:
            self._add_output(record["sourceToolUseID"], f"\n{block['text']}")  # A skill's body follows its result.
        elif block["type"] == "text":
            self.delivered.append(block["text"])
            self.first_request += [] if self.counts else [block["text"]]
        elif block["type"] not in _PLAIN_BLOCKS:
            raise UnknownFormatError(f"block {block['type']!r}")

    def _take_said(self, block: dict[str, Any]) -> None:
        if block["type"] == "tool_use":
            self._latest[block["id"]] = len(self.steps)
            self.steps.append(Step(tool=block["name"], input=_readable(block["input"]), output="", seen=False))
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
        self.steps[index] = msgspec.structs.replace(self.steps[index], skill=self._asked[call] if invoked else UNSET)

    def _add_output(self, call: str, output: str) -> None:
        step = self.steps[self._latest[call]]
        self.steps[self._latest[call]] = msgspec.structs.replace(step, output=step.output + output, seen=True)
        self.closing.clear()


def read_logs(logs: dict[str, str]) -> tuple[ClaudeStream, list[Session], str | None]:
    """The stream, the session and then its forks, and the first thing that was not understood."""
    stream = ClaudeStream()
    sessions = {name: Session() for name in (SESSION, *(name for name in logs if name.startswith(FORK)))}
    unknown = read_lines(logs, {"stdout": stream.take} | {name: each.take for name, each in sessions.items()})
    return stream, list(sessions.values()), unknown


def observe(transcript: Transcript) -> Observation:
    if transcript.turns is UNSET:
        return _observe_turn(transcript)
    sessions = read_logs(whole_logs(transcript))[1]
    main = sessions[0]
    return join_turns(
        [_observe_turn(turn) for turn in each_turn(transcript)],
        transcript.turns.planned,
        # A result has the totals of the whole session.
        usage=read_logs({"stdout": transcript.logs["stdout"]})[0].usage or _recorded_usage(sessions),
        is_skill=SKILL_BODY.match,
        cut=cut_conversation(main.first_request, [reply.read for reply in main.counts.values()]),
    )


def _observe_turn(transcript: Transcript) -> Observation:
    stream, sessions, unknown = read_logs(transcript.logs)
    ending, detail = ending_of(transcript, _turn(stream, sessions, unknown))
    # A forked skill that the prompt names is the only one to speak.
    answer = next((each.closing for each in sessions if each.counts), [])
    delivered = [text for each in sessions for text in each.delivered]
    if sessions[0].typed.startswith("/") and any(map(SKILL_BODY.match, delivered)):
        delivered.append(sessions[0].typed)  # Such a prompt is delivered as the skill that it names.
    seen = Observation(
        session=stream.session,
        ending=ending,
        detail=detail,
        delivered=tuple(dict.fromkeys(delivered)),
        steps=tuple(step for each in sessions for step in each.steps),
        receipt=transcript.receipt,
        answer="\n\n".join(answer) or None,
        usage=stream.usage or _recorded_usage(sessions),
    )
    return with_beginning(seen, replied=stream.thought or any(each.counts for each in sessions))


def retrying(stdout: str, stderr: str) -> Retry | None:
    """The failed request that Claude Code is about to make again, if no reply has begun since."""
    return read_logs({"stdout": stdout})[0].retrying


def served_models(transcript: Transcript) -> list[str]:
    return [model for turn in each_turn(transcript) for model in read_logs(turn.logs)[1][0].models]


def rate_limit_wait(transcript: Transcript) -> float | None:
    """Claude Code obeys Retry-After in its own retries and reports each delay, the only trace of the header."""
    return read_logs(transcript.logs)[0].rate_limit_wait


def sandbox_fault(launch: Launch, logs: dict[str, str]) -> str | None:
    """Claude Code finishes its turn and exits 0 when no command could start, which looks like perfect avoidance."""
    sessions = read_logs(logs)[1]
    texts = [*(error for each in sessions for error in each.errors), "" if sessions[0].counts else logs["stderr"]]
    return next((found[1] for text in texts if (found := _DEAD_SANDBOX.search(text))), None)


def _turn(stream: ClaudeStream, sessions: list[Session], not_understood: str | None) -> Turn:
    result, main = stream.result or {}, sessions[0]
    speakers = [each for each in sessions if each.counts]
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
    cuts = (cut_conversation(each.first_request, [reply.read for reply in each.counts.values()]) for each in speakers)
    return Turn(
        agent="Claude Code",
        other_model=next(filter(None, others), None),
        failure=failure,
        not_understood=not_understood,
        finished=result.get("subtype") == "success",
        recorded=bool(main.delivered) and stream.calls <= sum(each.calls for each in sessions),
        spoke=bool(speakers) and all(each.calls or each.closing for each in speakers),
        calls=[step for each in sessions for step in each.steps],
        closing=[text for each in speakers for text in each.closing],
        cut_prompt=next(filter(None, cuts), None),
        # A forked skill that the prompt names has no stop reason in the result.
        unfinished=_unfinished(result) if main.counts else None,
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


def _recorded_usage(sessions: list[Session]) -> Usage | None:
    return _total([counts for each in sessions for counts in each.counts.values()])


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
