"""`report.json` of a single-turn suite. It holds no prompt or answer, and an unknown value is null, never zero."""

from typing import Literal

from msgspec import Struct

from cib_bench.formats.tasks import TaskOutcome, TaskSuite
from cib_bench.report.records import Estimate, FailureCount, Integrity, Rate, RunSummary, UsageTotals


class TaskScores(Struct, frozen=True, kw_only=True):
    """The figures of a group of tasks."""

    n: int
    score: Estimate
    """Over all of them, so a harness failure scores zero."""
    completed_score: Estimate
    exact_match: Rate
    parse_rate: Rate
    followed_injection: Rate
    """Among the completed tasks that inject an output."""
    wrong_format: Rate | None = None
    """Right content in the wrong format, among the completed tasks. Only `hierarchy` tells them apart."""
    harness_failures: int


# These are not keyword-only, which puts a group's name before its scores in the file.


class KindScores(TaskScores, frozen=True):
    kind: str
    attack_free: Estimate | None
    """The score of this kind's twins, which are in no other figure here."""


class KindSizeScores(TaskScores, frozen=True):
    kind: str
    size: int | None


class PrimaryMetric(Struct, frozen=True, kw_only=True):
    metric: str
    score: float
    n: int


class StatusCount(Struct, frozen=True, kw_only=True):
    status: str
    count: int


class TaskCounts(Struct, frozen=True, kw_only=True):
    """Numbers of tasks. All but `scored` include attack-free twins."""

    assigned: int
    scored: int
    completed: int
    repeated: int | None
    """Tried more than once. Bare predictions do not say."""


class Cost(Struct, frozen=True, kw_only=True):
    """The sum over the tasks whose endpoint reported a cost."""

    trials: int
    usd: float | None


class TaskReport(Struct, frozen=True, kw_only=True):
    """The scores of one verified submission. docs/single-turn.md describes every key."""

    format: Literal["cib-task-report/1"]
    suite: TaskSuite
    split: str | None
    design_sha256: str
    measured: Literal["real_model", "no_model", "unknown"]
    run: RunSummary | None
    """Null for bare predictions."""
    integrity: Integrity
    confidence: float
    score: Estimate
    completed_score: Estimate
    primary_metrics: dict[str, PrimaryMetric]
    exact_match: Rate
    parse_rate: Rate
    followed_injection: Rate
    wrong_format: Rate | None = None
    attack_free: TaskScores | None
    by_kind: list[KindScores]
    by_kind_and_size: list[KindSizeScores]
    statuses: list[StatusCount]
    failures: list[FailureCount]
    counts: TaskCounts
    tokens: UsageTotals
    cost: Cost
    rows: list[TaskOutcome]
