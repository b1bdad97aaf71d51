"""The records of a comparison. They hold no prompt or path. docs/statistics.md gives the method."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from cib_bench.formats.design import Expectation, Placement
from cib_bench.formats.outcome import Reason
from cib_bench.formats.report import Integrity, RunSummary

Direction = Literal["required_use", "avoided_unnecessary_use"]
DIRECTIONS: dict[Direction, Expectation] = {"required_use": "use", "avoided_unnecessary_use": "avoid"}
JudgedRate = Literal[Direction, "score"]
"""What can regress: an agent's two rates, or the score of a single-turn suite."""


class Side(RunSummary, frozen=True, kw_only=True):
    """One run, and what became of its trials. The five counts add up to `trial_count`."""

    integrity: Integrity
    check: str | None
    """The check's name; null for any other run."""
    arms: list[str | None]
    placements: list[Placement]
    proofs: list[str]
    """What counts as use. Like `arms` and `placements`, it is of the trials that are not in `other_arms`."""
    compared: int
    harness_failures: int
    skipped: int
    unpaired: int
    """Completed, but with nothing in the other run to compare with."""
    other_arms: int
    """In an arm that the check does not judge."""


class CaseInRun(Struct, frozen=True, kw_only=True):
    """One case in one run."""

    names: list[str]
    """More than one if the run has the same text under several."""
    expect: Expectation
    successes: int
    completed: int
    """With the harness failures that count as misses."""
    reasons: dict[Reason, int]
    """Why completed trials failed."""
    harness_failures: int = 0
    """Those that are not in `completed`."""
    skipped: int = 0
    task: str | UnsetType = UNSET
    """If the case is one rule in this task. A trial that did not exercise the rule is among the successes."""

    @property
    def family(self) -> str:
        """The cluster that it belongs to."""
        return self.task or self.names[0]


class ComparedCase(Struct, frozen=True, kw_only=True):
    """One text in one cell. Between two checks there are no cells, so `placement` and `arm` are null."""

    placement: Placement | None
    arm: str | None
    a: CaseInRun | None
    b: CaseInRun | None


class Difference(Struct, frozen=True, kw_only=True):
    """Two rates over the compared cases, and B's minus A's. What is unknown is null."""

    families: int
    a: float | None = None
    b: float | None = None
    difference: float | None = None
    low: float | None = None
    high: float | None = None


class Differences(Struct, frozen=True, kw_only=True):
    required_use: Difference
    avoided_unnecessary_use: Difference
    mean: Difference


class CellDifferences(Differences, frozen=True):
    placement: Placement | None
    arm: str | None


class RegressionRule(Struct, frozen=True, kw_only=True):
    """A rate has regressed if it fell by more than `tolerance`."""

    tolerance: float = 0.0
    by_interval: bool = False
    """The whole interval must show such a fall, and not just the estimate."""


class Regression(RegressionRule, frozen=True, kw_only=True):
    verdict: Literal["pass", "fail", "invalid"]
    regressed: list[JudgedRate]
    unjudged: list[JudgedRate]
    """Rates that a run tests, but for which the figure that the rule needs is unknown."""
    lost_cases: int
    """Cases that A completed, and of which B has only harness failures or skipped trials."""
    regressed_if_lost: list[JudgedRate]
    """Rates that have not regressed, but would have if B got its lost cases wrong."""


class RunComparison(Struct, frozen=True, kw_only=True):
    format: Literal["cib-comparison/1"]
    a: Side
    b: Side
    differs: list[str]
    """The keys of `a` and `b` that say what was run, and are not equal."""
    confidence: float
    regression: Regression | None
    """Null unless it was asked for."""
    identical: bool
    """No compared case is in `worse`, `better` or `failed_differently`."""
    compared: int
    right: Difference | UnsetType = UNSET
    """The share of trials that are right. Only for the skills and conduct suites."""
    pairs_right: Difference | UnsetType = UNSET
    """The score of the conduct suite, over the pairs of which both trials were compared."""
    overall: Differences
    cells: list[CellDifferences]
    worse: list[ComparedCase]
    better: list[ComparedCase]
    failed_differently: list[ComparedCase]
    """At the same rate, but for other reasons."""
    only_in_a: list[ComparedCase]
    only_in_b: list[ComparedCase]
    direction_changed: list[ComparedCase]
    incomplete: list[ComparedCase]
    """In both runs, but with no completed trial in one of them."""


class TaskSide(Struct, frozen=True, kw_only=True):
    """One single-turn submission, and what became of its tasks. The four counts add up to those of its design."""

    run: RunSummary | None
    """Null for bare predictions."""
    split: str | None
    design_sha256: str
    integrity: Integrity
    compared: int
    harness_failures: int
    """Those that the model had no part in."""
    unpaired: int
    attack_free: int


class TaskInRun(Struct, frozen=True, kw_only=True):
    score: float
    status: str | None
    reason: Reason | None
    """Why the harness failed."""


class ComparedTask(Struct, frozen=True, kw_only=True):
    id: str
    kind: str
    a: TaskInRun | None
    b: TaskInRun | None


class KindDifference(Difference, frozen=True):
    kind: str


class TaskComparison(Struct, frozen=True, kw_only=True):
    format: Literal["cib-task-comparison/1"]
    suite: str
    a: TaskSide
    b: TaskSide
    differs: list[str]
    confidence: float
    regression: Regression | None
    identical: bool
    """Every compared task has the same score in both."""
    compared: int
    score: Difference
    by_kind: list[KindDifference]
    worse: list[ComparedTask]
    better: list[ComparedTask]
    only_in_a: list[ComparedTask]
    only_in_b: list[ComparedTask]
    incomplete: list[ComparedTask]
