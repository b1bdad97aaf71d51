"""`report.json`. It holds nothing private, and an unknown value is null, never zero."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from cib_bench.formats.design import Layer, Placement
from cib_bench.formats.gate import Decision
from cib_bench.formats.outcome import OutcomeRow
from cib_bench.formats.report import Estimate, FailureCount, Integrity, Rate, RunSummary, UsageTotals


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

    @property
    def suite(self) -> str:
        return "routing"

    @property
    def measured(self) -> str:
        return "real_model" if self.run.scripted is None else "no_model"
