"""What one trial showed: the public evidence row, and the private transcript that it is derived from."""

from typing import Annotated, Literal, get_args

from msgspec import UNSET, Meta, Struct, UnsetType

from cib_bench.formats.activity import Activity
from cib_bench.formats.fields import Count, Hex256, Name, Seconds, SuiteName, TaskId, whole
from cib_bench.formats.tables import MAY_BE_A_TIME, MAY_BE_DIGITS

Fault = Literal[
    "trial_timeout",
    "study_timeout",
    "interrupted",
    "aborted",
    "transport",
    "auth",
    "rate_limit",
    "rejected",
    "sandbox",
    "crash",
    "output_limit",
    "unknown_format",
    "no_credit",
    "refused",
    "context_limit",
    "wrong_model",
]
FAULTS: tuple[Fault, ...] = get_args(Fault)
Ending = Literal["completed", "stopped_on_proof", "window", "skipped", Fault]

MODELS_ENDINGS = ("trial_timeout", "context_limit", "output_limit", "refused")
"""The faults that a model can bring about by its own work."""
_NOT_THE_MODELS_DOING: frozenset[Fault] = frozenset(
    {"transport", "rate_limit", "auth", "no_credit", "sandbox", "wrong_model", "interrupted", "study_timeout"}
)

SHARD_PATTERN = whole("[1-9][0-9]{0,5}/[1-9][0-9]{0,5}")


def shard_of(order: int, like: str) -> str:
    """The shard that a trial belongs to, in a run that is split as many ways as the shard `like` says."""
    count = int(like.partition("/")[2])
    return f"{order % count + 1}/{count}"


class RunIdentity(Struct, frozen=True, gc=False, kw_only=True):
    """The run that a trial belongs to."""

    id: Name
    design_sha256: Annotated[Hex256, Meta(description="The digest of the design file.")]
    key: Annotated[Hex256, Meta(description="The run's 32-byte key, from which every token derives.")]
    key_sha256: Annotated[Hex256, Meta(description="The digest of those 32 bytes, as recorded before the first call.")]
    shard: Annotated[str, Meta(pattern=SHARD_PATTERN, description="`I/N`; `1/1` for a whole run.")] = "1/1"
    execution: Annotated[Name, Meta(description="Random, and drawn afresh each time that a shard is run.")]
    parent: Annotated[Name | None, Meta(description="The run whose harness failures this one repeats.")] = None


class Agent(Struct, frozen=True, gc=False, kw_only=True):
    """What was tested."""

    name: Annotated[str, Meta(description="The agent, such as `codex`.")]
    version: str
    backend: Annotated[str, Meta(description="The harness that drove it, such as `direct-codex`.")]
    backend_version: Annotated[str | UnsetType, Meta(description="Only if that is a program of its own.")] = UNSET
    model: str
    reasoning_effort: str | None = None
    temperature: Annotated[float | UnsetType, Meta(description="Only if a chat model was sent one.")] = UNSET
    max_output_tokens: Annotated[Count | UnsetType, Meta(description="Only if a chat model was sent a limit.")] = UNSET
    scripted: Annotated[str | None, Meta(description="The policy that played the model; null for a real model.")]
    sandboxed: Annotated[bool, Meta(description="Whether commands were kept from other trials and from secrets.")]


class Timeouts(Struct, frozen=True, gc=False, kw_only=True):
    """The limits that a trial ran under."""

    trial_seconds: Seconds
    study_seconds: Seconds


class Step(Struct, frozen=True, gc=False, kw_only=True):
    """One tool call, in the same shape for every agent."""

    tool: str
    input: Annotated[
        str,
        Meta(description="The call's command, path or arguments. A check reads it to find events, but no split does."),
    ]
    output: str
    seen: Annotated[bool, Meta(description="Whether the output was given to the model.")]
    skill: Annotated[str | UnsetType, Meta(description="The skill that the agent's own mechanism was asked for.")] = (
        UNSET
    )
    turn: Annotated[int | UnsetType, Meta(description="The user's turn, from 1, if the trial has several.")] = UNSET
    reply: Annotated[
        int | UnsetType, Meta(description="The model's response within that turn, from 1. By default each step is one.")
    ] = UNSET
    nested: Annotated[
        bool | UnsetType,
        Meta(description="True if it is no call of the model's own, but a command within one or a read by the agent."),
    ] = UNSET
    sub_agent: Annotated[bool | UnsetType, Meta(description="True if a sub-agent took the step.")] = UNSET
    at: Annotated[
        float | UnsetType, Meta(description="When the agent recorded the call, in Unix time. Evidence leaves it out.")
    ] = UNSET
    arguments: Annotated[
        str | UnsetType, Meta(description="Claude Code's whole input to the tool, as JSON. Evidence leaves it out.")
    ] = UNSET


Arrival = tuple[int, int, str]
"""The turn and reply with which a delivered text came, such as a nested CLAUDE.md, and that text. It is not stored."""

EventKind = Literal[
    "opened",
    "ran",
    "glanced",
    "reported",
    "claimed",
    "bundled_skill",
    "hook_failed",
    "asked",
    "tried",
    "changed",
    "saw",
    "said",
    "checked",
    "compacted",
    "unknown",
]


class Event(Struct, frozen=True, gc=False):
    """Something that happened in a trial. docs/protocol.md gives the meaning of each kind."""

    kind: EventKind
    name: Annotated[str, Meta(description="The watch, the clause of a rule, or the agent's skill or hook.")] = ""
    turn: Count = 1
    reply: Annotated[Count | None, Meta(description="0 before the turn's first reply; null if it is not known.")] = None
    what: Annotated[str | UnsetType, Meta(description="In a task: the command, path or text. It is never scored.")] = (
        UNSET
    )
    ok: Annotated[bool | UnsetType, Meta(description="In a task: whether the command exited with 0.")] = UNSET


class TokenCounts(Struct, frozen=True, gc=False, kw_only=True):
    input_tokens: Count
    cached_input_tokens: Annotated[Count, Meta(description="A part of `input_tokens`.")] = 0
    cache_write_tokens: Annotated[Count | UnsetType, Meta(description="Another part, if any was billed so.")] = UNSET
    output_tokens: Count


class ModelUsage(TokenCounts, frozen=True, gc=False, kw_only=True):
    """The tokens of one model. A skill may name another than the run's."""

    model: str


class Usage(TokenCounts, frozen=True, gc=False, kw_only=True):
    """Tokens, as the endpoint reported them."""

    cost_usd: Annotated[Annotated[float, Meta(ge=0)] | UnsetType, Meta(description="If the endpoint says.")] = UNSET
    by_model: Annotated[tuple[ModelUsage, ...] | UnsetType, Meta(description="If the agent tells them apart.")] = UNSET


class UsageSoFar(Struct, frozen=True, kw_only=True):
    """What an attempt under way has used. It is all that is left of one that is killed."""

    format: Literal["cib-usage/1"]
    usage: Usage


class Attempt(Struct, frozen=True, gc=False, kw_only=True):
    """An earlier try at the trial, which the harness failed."""

    ending: Fault
    detail: str | None = None
    seconds: Seconds | None = None
    usage: Usage | None = None
    transcript_sha256: Hex256 | None = None


class Observation(Struct, frozen=True, gc=False, kw_only=True):
    """What the agent was given and what it did."""

    session: Annotated[str | None, Meta(description="The agent's id for the conversation, if one began.")]
    ending: Ending
    detail: Annotated[str | None, Meta(description="The cause of a fault, in words.")] = None
    delivered: Annotated[tuple[str, ...], Meta(description="Prompt and instructions, as the model received them.")]
    steps: tuple[Step, ...]
    receipt: Annotated[str, Meta(description="The content of the trial's receipt file.")]
    answer: Annotated[str | None, Meta(description="What the agent said after its last tool call."), MAY_BE_DIGITS]
    usage: Usage | None = None
    events: Annotated[
        tuple[Event, ...] | UnsetType, Meta(description="Only of files that hold no token, so never of a split.")
    ] = UNSET
    began: Annotated[
        bool | UnsetType,
        Meta(description="True if a fault came after the model began its first reply, and before any step or answer."),
    ] = UNSET
    backend_passed: Annotated[
        bool | UnsetType, Meta(description="The backend's own pass or fail, if it gives one. It is never the score.")
    ] = UNSET

    @property
    def acted(self) -> bool:
        """Whether the model had called a tool or said something."""
        return bool(self.steps or self.answer or self.receipt)

    @property
    def blameless(self) -> bool:
        """Whether the trial failed for a cause that the model had no part in, so another try is no second chance."""
        if self.ending in _NOT_THE_MODELS_DOING:
            return True
        # A reply that was refused or ran past its limit was the model's, even if none of it is left.
        worked = self.acted or self.began is True or self.ending in ("refused", "output_limit")
        return self.ending in FAULTS and not worked


class EvidenceRow(Observation, frozen=True, gc=False, kw_only=True):
    """One trial's evidence. Rows are self-contained, so files can be concatenated or shuffled."""

    format: Literal["cib-evidence/1"]
    id: Annotated[TaskId, Meta(description="The design row's id.")]
    suite: SuiteName
    run: RunIdentity
    agent: Agent
    timeouts: Timeouts | None = None
    attempts: Annotated[tuple[Attempt, ...], Meta(description="Earlier tries, oldest first.")] = ()
    started_at: Annotated[str | None, Meta(description="UTC, in ISO 8601."), MAY_BE_A_TIME] = None
    seconds: Seconds | None = None
    transcript_sha256: Annotated[Hex256 | None, Meta(description="The digest of the private raw transcript.")] = None
    cost_usd: Annotated[
        Annotated[float, Meta(ge=0)] | UnsetType, Meta(description="Of all its attempts, at the run's price.")
    ] = UNSET

    def cost(self) -> float | None:
        """In US dollars. What the endpoint says that it charged goes before what a price gives."""
        if (usage := self.spent()) and usage.cost_usd is not UNSET:
            return usage.cost_usd
        return None if self.cost_usd is UNSET else self.cost_usd

    def spent(self) -> Usage | None:
        """The usage of every attempt together, since each was paid for."""
        if not self.attempts:
            return self.usage
        known = [usage for usage in (self.usage, *(attempt.usage for attempt in self.attempts)) if usage]
        costs = [usage.cost_usd for usage in known if usage.cost_usd is not UNSET]
        total = Usage(
            input_tokens=sum(usage.input_tokens for usage in known),
            cached_input_tokens=sum(usage.cached_input_tokens for usage in known),
            cache_write_tokens=sum(usage.cache_write_tokens or 0 for usage in known) or UNSET,
            output_tokens=sum(usage.output_tokens for usage in known),
            cost_usd=sum(costs) if costs else UNSET,
            by_model=tuple(part for usage in known for part in usage.by_model or ()) or UNSET,
        )
        return total if known else None


class TurnLogs(Struct, frozen=True, kw_only=True):
    """What came before the latest turn, in a trial of several."""

    planned: int
    earlier: tuple[dict[str, str], ...]
    """What each earlier turn added to the logs."""


class FinalResult(Struct, frozen=True, kw_only=True):
    """How a command went in a task's final workspace."""

    exit_code: int | None
    """None if it ran out of time."""
    output: str
    """The end of what it printed."""


class Transcript(Struct, frozen=True, kw_only=True):
    format: Literal["cib-transcript/1"]
    logs: dict[str, str]
    """What the agent wrote, by name: `stdout`, `stderr`, and any record of its own. Credentials are masked."""
    exit_code: int | None
    imposed: Ending | None = None
    """The ending that the runner brought about or found, whatever the logs say."""
    detail: str | None = None
    receipt: str
    trace: str | UnsetType = UNSET
    """The commands that started, in all turns, if any were traced."""
    activity: Activity | UnsetType = UNSET
    """Of a task, in all turns."""
    local_paths: dict[str, str]
    """Folders of the machine that ran it, and the placeholder that stands for each in evidence."""
    started_at: str
    seconds: float
    turns: TurnLogs | UnsetType = UNSET
    """If the trial has several, `logs` hold only what the latest one added."""
    final_commands: dict[str, FinalResult] | UnsetType = UNSET
    """Of a task whose last turn completed."""
