"""`report.json`. It holds nothing private, and an unknown value is null, never zero."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from cib_bench.formats.design import Layer, Placement
from cib_bench.formats.evidence import Timeouts
from cib_bench.formats.gate import Decision
from cib_bench.formats.outcome import OutcomeRow, Reason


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


class Rates(Struct, frozen=True, kw_only=True):
    """Both directions and their mean. Neither stands alone, since an agent that cannot act avoids perfectly."""

    required_use: Rate
    avoided_unnecessary_use: Rate
    mean: Estimate


class Scores(Struct, frozen=True, kw_only=True):
    """The rates of a group of trials. Skipped trials count in none of them."""

    assigned: Rates
    """The benchmark score, in which a harness failure scores zero."""
    completed: Rates
    opened: Rates | None
    """Among completed trials that opened the skill; null unless the whole group has its rule inside a skill."""
    harness_failures: int


# These are not keyword-only, which puts a group's name before its scores in the file.


class PlacementScores(Scores, frozen=True):
    placement: Placement


class ArmScores(Scores, frozen=True):
    arm: str | None


class PlacementArmScores(Scores, frozen=True):
    placement: Placement
    arm: str | None


class LayerScores(Scores, frozen=True):
    layer: Layer


class TermsScores(Scores, frozen=True):
    terms: int


class Cell(Struct, frozen=True, kw_only=True):
    """The assigned trials of one placement, arm and truth."""

    placement: Placement
    arm: str | None
    condition_true: bool | None
    n: int
    successes: int
    rate: float | None
    low: float | None
    high: float | None
    wilson_low: float | None
    """Unlike `low` and `high`, these two treat the trials as independent."""
    wilson_high: float | None
    harness_failures: int


class Contrast(Struct, frozen=True, kw_only=True):
    """One arm's rate minus another's, over assigned trials, with families weighted equally."""

    placement: Placement | None
    """Null where it is pooled over placements."""
    condition_true: bool | None
    treatment: str
    reference: str
    families: int
    """Those with trials in both arms. Others count only if there is none, and the contrast is then not `paired`."""
    paired: bool = True
    risk_difference: float | None
    low: float | None
    high: float | None

    @property
    def excludes_zero(self) -> bool:
        return self.low is not None and self.high is not None and not self.low <= 0 <= self.high


class FailureCount(Struct, frozen=True, kw_only=True):
    outcome: Literal["behavioral_failure", "harness_failure"]
    reason: Reason
    count: int


class Counts(Struct, frozen=True, kw_only=True):
    """Numbers of trials."""

    assigned: int
    """All but the skipped."""
    completed: int
    skipped: int
    repeated: int
    """Tried more than once."""
    model_labelled: int
    delivered: int
    opened: int
    read: int
    used: int
    recovered: int
    called_tools: int | None = None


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

    @property
    def why_void(self) -> str:
        if self.aborted:
            return "The run was stopped after repeated faults"
        return "The run hit its time limit" if self.study_timed_out else "No trial completed"


class Report(Struct, frozen=True, kw_only=True):
    """The scores of one verified run. docs/reports.md describes every key."""

    format: Literal["cib-report/1"]
    decision: Decision | None = None
    """A check's verdict; null for any other run."""
    run: RunSummary
    integrity: Integrity
    confidence: float
    overall: Scores
    failures: list[FailureCount]
    counts: Counts
    tokens: UsageTotals
    backend_disagreements: int | UnsetType = UNSET
    """Completed trials in which the backend's own pass or fail is not the score. Left out if it gave none."""
    by_placement: list[PlacementScores]
    by_arm: list[ArmScores]
    by_placement_and_arm: list[PlacementArmScores]
    by_layer: list[LayerScores]
    by_terms: list[TermsScores]
    cells: list[Cell]
    contrasts: list[Contrast]
    pooled_contrasts: list[Contrast] = []
    rows: list[OutcomeRow]
