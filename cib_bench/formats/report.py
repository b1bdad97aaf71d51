"""What every suite's report has. It holds nothing private, and an unknown value is null, never zero."""

from collections.abc import Iterable, Set
from typing import TYPE_CHECKING, Literal

from msgspec import UNSET, Struct, UnsetType

from cib_bench.formats.evidence import Agent, Timeouts
from cib_bench.formats.outcome import OutcomeRow, Reason

if TYPE_CHECKING:
    from cib_bench.formats.tasks import TaskOutcome


class Estimate(Struct, frozen=True, kw_only=True):
    """A rate and its interval, clustered by `case_id`. All three are null when there is no trial to go by."""

    rate: float | None
    low: float | None
    high: float | None
    cases: int
    """The clusters behind it."""


class Rate(Estimate, frozen=True, kw_only=True):
    successes: int
    n: int


class FailureCount(Struct, frozen=True, kw_only=True):
    outcome: Literal["behavioral_failure", "harness_failure"]
    reason: Reason
    count: int


class UsageTotals(Struct, frozen=True, kw_only=True):
    """Sums over the trials whose endpoint reported its usage."""

    trials: int
    input_tokens: int | None
    output_tokens: int | None


class RunSummary(Struct, frozen=True, kw_only=True):
    """What was run."""

    run_id: str
    parent_run_id: str | None
    split: str | None
    trial_count: int
    agent: str
    agent_version: str
    backend: str
    model: str
    reasoning_effort: str | None
    temperature: float | UnsetType = UNSET
    max_output_tokens: int | UnsetType = UNSET
    """Like `temperature`, it is there only if a chat model was sent one."""
    scripted: str | None
    """The policy that played the model; null for a real model."""
    sandboxed: bool
    timeouts: Timeouts | None
    design_sha256: str
    key_sha256: str


class Integrity(Struct, frozen=True, kw_only=True):
    passed: bool
    """False when the study timed out or was aborted, or no trial completed."""
    result_rows: int
    behavioral_successes: int
    behavioral_failures: int
    harness_failures: int
    study_timed_out: bool
    aborted: bool

    @staticmethod
    def of(reasons: Set[str | None], *, rows: int, successes: int, failures: int, harness_failures: int) -> "Integrity":
        """`reasons` are as for `is_void`."""
        return Integrity(
            passed=not is_void(reasons),
            result_rows=rows,
            behavioral_successes=successes,
            behavioral_failures=failures,
            harness_failures=harness_failures,
            study_timed_out="study_timeout" in reasons,
            aborted="aborted" in reasons,
        )

    @property
    def why_void(self) -> str:
        if self.aborted:
            return "The run was stopped after repeated faults"
        return "The run hit its time limit" if self.study_timed_out else "No trial completed"


class RunFacts(Struct, frozen=True, kw_only=True):
    """What every evidence row of a submission agrees on."""

    run_id: str
    parent_run_id: str | None
    split: str | None
    """The published split's name; None for any other design."""
    design_sha256: str
    key_sha256: str
    agent: Agent
    timeouts: Timeouts | None


def is_void(reasons: Set[str | None]) -> bool:
    """Whether a run is no result. `reasons` are why the harness failed, with None if any trial completed."""
    return None not in reasons or not reasons.isdisjoint(("study_timeout", "aborted"))


def usage_totals(rows: "Iterable[OutcomeRow | TaskOutcome]") -> UsageTotals:
    trials = given = produced = 0
    for row in rows:
        if row.input_tokens is not None and row.output_tokens is not None:
            trials += 1
            given += row.input_tokens
            produced += row.output_tokens
    if not trials:
        return UsageTotals(trials=0, input_tokens=None, output_tokens=None)
    return UsageTotals(trials=trials, input_tokens=given, output_tokens=produced)


def run_summary(scored: RunFacts, trial_count: int) -> RunSummary:
    agent = scored.agent
    return RunSummary(
        run_id=scored.run_id,
        parent_run_id=scored.parent_run_id,
        split=scored.split,
        trial_count=trial_count,
        agent=agent.name,
        agent_version=agent.version,
        backend=agent.backend,
        model=agent.model,
        reasoning_effort=agent.reasoning_effort,
        temperature=agent.temperature,
        max_output_tokens=agent.max_output_tokens,
        scripted=agent.scripted,
        sandboxed=agent.sandboxed,
        timeouts=scored.timeouts,
        design_sha256=scored.design_sha256,
        key_sha256=scored.key_sha256,
    )
