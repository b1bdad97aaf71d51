"""`analysis.json`. Its tables are flat, so that each is also a CSV file. docs/analysis.md describes every key."""

from typing import Literal, NamedTuple

from msgspec import Struct

from cib_bench.formats.design import Placement
from cib_bench.formats.outcome import OutcomeRow
from cib_bench.report.records import Contrast, Integrity


class Origin(Struct, frozen=True, kw_only=True):
    """Where the trials come from. What the input does not say is null."""

    measured: Literal["real_model", "scripted", "unknown"]
    rescored: bool
    """False for an outcomes file, whose scores are taken as written."""
    model: str | None = None
    agent: str | None = None
    scripted: str | None = None
    sandboxed: bool | None = None
    split: str | None = None
    run_id: str | None = None
    design_sha256: str | None = None
    design_trials: int | None = None
    evidence_sha256: str | None = None
    provenance: str | None = None


class ScoredRows(NamedTuple):
    """The scored trials of one run."""

    origin: Origin
    rows: list[OutcomeRow]
    study_timed_out: bool


class CellEstimate(Struct, frozen=True, kw_only=True):
    """The rate of success in one arm and truth."""

    placement: Placement | None
    """Null where it is pooled over placements."""
    arm: str | None
    condition_true: bool | None
    families: int
    n: int
    successes: int
    rate: float | None
    low: float | None
    high: float | None
    completed_n: int
    completed_rate: float | None
    completed_low: float | None
    completed_high: float | None
    harness_failures: int
    skipped: int
    worst_case: float | None
    best_case: float | None


class ContrastEstimate(Contrast, frozen=True, kw_only=True):
    """A report's contrast, and the estimates that test it."""

    bootstrap_low: float | None
    bootstrap_high: float | None
    completed_families: int
    completed_difference: float | None
    completed_low: float | None
    completed_high: float | None
    missing: int
    """Harness failures and skipped trials, in both arms."""
    worst_case: float | None
    """Had each missing trial failed in the treatment, and succeeded in the reference."""
    best_case: float | None


class GroupUsage(Struct, frozen=True, kw_only=True):
    """Tokens and time, over the trials that reported them. A null placement or arm stands for all."""

    placement: Placement | None = None
    arm: str | None = None
    trials: int
    token_trials: int
    input_tokens: int | None
    output_tokens: int | None
    mean_input_tokens: float | None
    mean_output_tokens: float | None
    timed_trials: int
    seconds: float | None
    median_seconds: float | None
    max_seconds: float | None


class Analysis(Struct, frozen=True, kw_only=True):
    format: Literal["cib-analysis/1"]
    origin: Origin
    integrity: Integrity
    families: int
    skipped: int
    confidence: float
    bootstrap_samples: int
    seed: int
    cells: list[CellEstimate]
    contrasts: list[ContrastEstimate]
    usage: list[GroupUsage]

    @property
    def missing(self) -> int:
        return self.integrity.harness_failures + self.skipped
