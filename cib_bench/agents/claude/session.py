"""Reads the record of one conversation of Claude Code's, which has what the model was given."""

import re
from dataclasses import dataclass, field
from typing import Any

import orjson
from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from cib_bench.agents.claude.counts import NO_MODEL, MessageCounts, TokenTally, counts_of, session_totals
from cib_bench.agents.claude.stream import failure_of_text
from cib_bench.agents.endings import (
    Failure,
    fault_of_status,
)
from cib_bench.agents.reader import UnknownFormatError, epoch_seconds
from cib_bench.formats.evidence import Step
from cib_bench.models.messages import SKILL_BODY, blocks, entries, text_of

COMPACT = "/compact"

_PLAIN_BLOCKS = {"thinking", "redacted_thinking", "image", "document"}
_INSTRUCTIONS = {"instructions", "nested_memory", "skill_listing"}
_FROM_HOOKS = {"hook_success", "hook_additional_context"}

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


@dataclass
class RecordedReply:
    """One response of the model. Claude Code records it once for each block, and runs each call as it arrives."""

    id: str
    began: float
    counts: MessageCounts
    is_whole: bool = False
    follows_summary: bool = False
    answered: dict[str, bool] = field(default_factory=dict)
    """By the id of each of its calls."""


@dataclass
class Session:
    typed: str = ""
    """The prompt, before Claude Code did anything with it."""
    delivered: list[str] = field(default_factory=list)
    attached: dict[str, int] = field(default_factory=dict)
    """The delivered texts that Claude Code or a hook added, each with the number of replies before it first came."""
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
    replies: dict[str, RecordedReply] = field(default_factory=dict)
    """By request."""
    began: float | None = None
    first_request: list[str] = field(default_factory=list)
    """The texts that were sent before the first reply."""
    failed_request: Failure | None = None
    """The last one, if no reply has come since. The stream has only its status."""
    ended_by: Failure | None = None
    """The failed request that Claude Code gave up on, if no reply has come since."""
    prompts: set[str] = field(default_factory=set)
    """The delivered texts that came as the user's."""
    compactions: list[float] = field(default_factory=list)
    """The time of each."""
    spent: TokenTally = field(default_factory=TokenTally)
    """By its replies."""
    last_totals: list[MessageCounts] = field(default_factory=list)
    """Those of the whole session, which Claude Code records as it exits. Empty if a reply has come since."""
    _is_inheriting: bool = False
    """Whether the records are still a fork's copy of the reply that started it."""
    _is_summarised: bool = False
    _latest: dict[str, int] = field(default_factory=dict)
    """Where in `steps` each call id was last used. Some servers give every call the same id."""
    _asked: dict[str, str | UnsetType] = field(default_factory=dict)
    """The skill that each call named."""
    _listed: set[str] = field(default_factory=set)
    _skill_loaded: bool = False

    @property
    def streaming(self) -> RecordedReply | None:
        """The latest reply, unless it is known to be whole."""
        latest = next(reversed(self.replies.values()), None)
        return latest if latest and not latest.is_whole else None

    def finished_replies(self, *, is_sub_agent: bool) -> int:
        """Count the replies that are done with. The main agent's answer is not among them, since it ends the turn."""
        if not (latest := next(reversed(self.replies.values()), None)):
            return 0
        is_done = latest.is_whole and all(latest.answered.values()) and bool(latest.answered or is_sub_agent)
        return len(self.replies) - (not is_done)

    def take(self, record: dict[str, Any]) -> None:
        """Read a record. The many other kinds are bookkeeping, and the reader checks that no call hides among them."""
        if record["type"] == "fork-context-ref" or self._is_inheriting:
            self._is_inheriting = record["type"] != "user"
            self.began = self.began if self._is_inheriting else epoch_seconds(record["timestamp"])
        elif record["type"] == "cost-state" and self.compactions:
            self.last_totals = session_totals(record)
        elif record["type"] == "system" and record.get("subtype") == "compact_boundary":
            self.compactions.append(epoch_seconds(record["timestamp"]))
            self._is_summarised = True
        else:
            self._take_conversation(record)

    def _take_conversation(self, record: dict[str, Any]) -> None:
        if record["type"] == "api-request-shape" and not self.replies:
            self.first_request += _standing_texts(record.get("shape") or {}, self.first_request)
        elif record["type"] == "api-request" and self.streaming:
            self.streaming.is_whole = True
        elif record["type"] == "system" and record.get("subtype") == "api_error":
            self.failed_request = _failed_request(record.get("error"))
        elif record["type"] == "attachment":
            self._take_attachment(record)
        elif record["type"] == "queue-operation" and record.get("content") != COMPACT:
            self.typed = self.typed or record.get("content", "")
        elif record["type"] == "user" and not self._is_of_compaction(record):
            self.began = self.began or epoch_seconds(record["timestamp"])
            for block in blocks(record["message"]["content"]):
                self._take_given(block, record)
        elif record["type"] == "assistant" and record["message"]["model"] != NO_MODEL:
            self._take_reply(record)
        elif record["type"] == "assistant" and record.get("isApiErrorMessage"):
            self.ended_by = failure_of_text(text_of(record["message"]["content"]))

    def _is_of_compaction(self, record: dict[str, Any]) -> bool:
        """Whether a record in the user's name is a summary, or the command that asked for one before the prompt."""
        is_command = self.compactions and not self.typed and not record.get("agentId")
        return bool(record.get("isCompactSummary") or is_command)

    def _take_reply(self, record: dict[str, Any]) -> None:
        message, at = record["message"], epoch_seconds(record["timestamp"])
        counts = counts_of(message)
        request = record.get("requestRef") or message["id"]
        if reply := self.replies.get(request):
            self.spent.add(reply.counts, times=-1)
        else:
            reply = self.replies[request] = RecordedReply(message["id"], at, counts)
            reply.follows_summary, self._is_summarised = self._is_summarised, False
        self.spent.add(counts)
        reply.counts, reply.is_whole = counts, bool(message.get("stop_reason"))
        reply.answered |= {block["id"]: False for block in message["content"] if block["type"] == "tool_use"}
        self.failed_request, self.ended_by, self.last_totals = None, None, []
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
            self.attached.setdefault(given, len(self.replies))
        elif cause := _hook_failure(attachment):
            self.failed_hooks.append((epoch_seconds(record["timestamp"]), f"{attachment['hookEvent']}: {cause}"))

    def _take_error(self, output: str, record: dict[str, Any]) -> None:
        self.sandbox_fault = self.sandbox_fault or sandbox_complaint(output)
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
            self.prompts.add(block["text"])
            self.first_request += [] if self.replies else [block["text"]]
        elif block["type"] not in _PLAIN_BLOCKS:
            raise UnknownFormatError(f"block {block['type']!r}")

    def _take_said(self, block: dict[str, Any], at: float) -> None:
        if block["type"] == "tool_use":
            self._latest[block["id"]] = len(self.steps)
            given, reply = _readable(block["input"]), len(self.replies)
            step = Step(tool=block["name"], input=given, output="", seen=False, reply=reply, at=at)
            self.steps.append(replace(step, arguments=orjson.dumps(block["input"]).decode()))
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
        next(reversed(self.replies.values())).answered[call] = True
        self.closing.clear()


def sandbox_complaint(output: str) -> str | None:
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


def _standing_texts(shape: dict[str, Any], known: list[str]) -> list[str]:
    """The system prompt and the tools' descriptions, without those that an earlier try has already given."""
    offered = [tool.get("description", "") for tool in shape.get("tools") or () if not tool.get("defer_loading")]
    return [text for text in (text_of(shape.get("system") or ""), *offered) if text not in known]


def _failed_request(error: object) -> Failure | None:
    if not isinstance(error, dict) or not isinstance(error.get("status"), int):
        return None
    detail = f"HTTP {str(error.get('formatted') or error.get('message'))[:500]}"
    return Failure(fault_of_status(error["status"], detail), detail)


def _readable(arguments: dict[str, Any]) -> str:
    """Return the bare command or path where there is one, and else all the arguments."""
    bare = arguments.get("command") or arguments.get("file_path") or arguments.get("skill")
    return bare if isinstance(bare, str) else orjson.dumps(arguments).decode()


def _skill(call: dict[str, Any]) -> str | UnsetType:
    name = call["input"].get("skill") if call["name"] == "Skill" else None
    return name.strip().removeprefix("/") if isinstance(name, str) else UNSET
