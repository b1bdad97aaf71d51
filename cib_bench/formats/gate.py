"""What a check demands, and what it decided."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from cib_bench.formats.fields import Hex256
from cib_bench.formats.money import Cost

Share = Annotated[float, Meta(ge=0, le=1)]
Verdict = Literal["pass", "fail", "inconclusive", "invalid"]


class Thresholds(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What the check must reach to pass."""

    minimum_required_use_rate: Annotated[Share, Meta(description="Among completed trials of required cases.")] = 1.0
    minimum_avoided_unnecessary_use_rate: Annotated[
        Share, Meta(description="Among completed trials of unnecessary cases.")
    ] = 1.0
    maximum_harness_failure_rate: Annotated[Share, Meta(description="Among all trials.")] = 0.0
    confidence: Annotated[
        Annotated[float, Meta(ge=0.5, lt=1)] | None,
        Meta(description="Judge each rate's two-sided interval at this level, such as 0.95, and not the rate itself."),
    ] = None
    minimum_gain: Annotated[
        Annotated[float, Meta(ge=-1, le=1)] | UnsetType, Meta(description="For `cib eval`: each skill's gain.")
    ] = UNSET
    minimum_pass_rate: Annotated[
        Share | UnsetType, Meta(description="For `cib eval`: the share of assertions that pass with each skill.")
    ] = UNSET


class Gate(Struct, frozen=True, kw_only=True):
    """Fixed in `run.json` before the first call, so that a verdict cannot be fitted to the results."""

    name: str
    arm: str | None
    """The arm whose trials give the two rates."""
    thresholds: Thresholds
    config_sha256: Hex256
    stop_early: bool = False
    max_tokens: int | None = None
    control: bool = False
    """Whether a run with no use at all is followed by a trial that demands the resource."""
    watches: tuple[str, ...] = ()
    """The skills of a library, or the watches of an instruction file. Empty for a check of one thing."""
    rules: tuple[str, ...] = ()
    """Those that are judged in each task. The two rates are then over judgments of a rule, and not over trials."""
    one_sided: bool = False
    """Whether every case requires something. A false fire then fails the case that it happens in."""
    avoidance_only: bool = False
    """Whether the cases that were chosen require nothing. Only the control trial then shows that the set-up works."""
    baseline_sha256: Hex256 | None = None
    """Of the evidence of an earlier check. With one, only what got worse since then fails."""
    new_case_thresholds: Thresholds | None = None
    """For the cases that the baseline lacks. A check that has a baseline and none of these began under the first rule,
    and keeps it: no new case fails, and a baseline of another model is taken at its word."""
    selection: tuple[str, ...] = ()
    """Where only some cases are run: what was left out, and why."""


class Criterion(Struct, frozen=True, kw_only=True):
    rate: float | None
    """Null when there is no trial to go by."""
    threshold: float | None
    """Null when the config could not be read."""
    passed: bool
    count: int = 0
    """The rate is `count` of `n`."""
    n: int = 0
    low: float | None = None
    """The interval, where it is what is judged."""
    high: float | None = None
    more_cases: int | None = None
    """About how many would settle an interval that spans the threshold."""

    @property
    def undecided(self) -> bool:
        return not self.passed and self.high is not None and self.threshold is not None and self.high >= self.threshold

    @property
    def missed(self) -> bool:
        return self.rate is not None and not self.passed and not self.undecided


class Reach(Struct, frozen=True, kw_only=True):
    """How far the agent got, in numbers of trials."""

    trials: int
    listed: int
    """The skill's listing, or the rule, reached the model."""
    opened: int | None
    """Null where there is no skill."""
    used: int


class WatchFigures(Struct, frozen=True, kw_only=True):
    """One skill or rule among several. All but `cases` are numbers of trials."""

    name: str
    cases: int
    """Those that require it. With none it is untested."""
    expected: int
    """The sum of `fired`, `missed` and `stolen`."""
    fired: int
    missed: int
    stolen: int
    false_fires: int
    glanced: int


class RuleFigures(Struct, frozen=True, kw_only=True):
    """One rule over all tasks, in numbers of trials."""

    name: str
    kept: int
    broken: int
    not_exercised: int
    unjudged: int
    """The trial was cut, or the harness failed."""

    @property
    def is_untested(self) -> bool:
        return not (self.kept or self.broken or self.unjudged)


class TaskFigures(Struct, frozen=True, kw_only=True):
    """One task, in numbers of trials."""

    name: str
    trials: int
    checked: int
    """Those in which its `succeeds` was run."""
    succeeded: int


class Mixup(Struct, frozen=True, kw_only=True):
    """The trials in which the same was expected and the same fired."""

    result: str
    """`right`, `missed`, `stolen` or `extra`."""
    expected: tuple[str, ...]
    fired: tuple[str, ...]
    unwanted: tuple[str, ...]
    trials: int


class Flip(Struct, frozen=True, kw_only=True):
    """A case that did worse than in the baseline, and how its repeats went."""

    case: str
    regressed: bool
    repeats: int
    repeats_right: int
    right_on_baseline: int | None
    """Of as many repeats on the baseline's own files. Null if there were none."""


class NewCase(Struct, frozen=True, kw_only=True):
    """A case that the baseline lacks, or has with another prompt or expectation. The thresholds judge it."""

    case: str
    failed: bool
    """Whether it stayed wrong in its repeats, and the new cases miss a minimum with it."""
    repeats: int
    repeats_right: int


class AgainstBaseline(Struct, frozen=True, kw_only=True):
    run_id: str
    differs: tuple[str, ...]
    """The fields of its agent that are not this run's. With any, its files were run again for each wrong case."""
    compared: int
    better: int
    failed_before: tuple[str, ...]
    """The cases that are wrong in both runs, and no worse now."""
    not_compared: tuple[str, ...]
    """Those that are new, or for which this check has no result."""
    flips: tuple[Flip, ...]
    new: tuple[NewCase, ...] = ()

    @property
    def failures(self) -> list[str]:
        """The cases that fail the check."""
        return [*(flip.case for flip in self.flips if flip.regressed), *(new.case for new in self.new if new.failed)]


class Decision(Struct, frozen=True, kw_only=True):
    name: str | None
    verdict: Verdict
    headline: str
    arm: str | None
    confidence: float | None
    required_use: Criterion
    avoided_unnecessary_use: Criterion
    harness_failures: Criterion
    required_cases: Reach | None = None
    unnecessary_cases: Reach | None = None
    skipped: int = 0
    cut: int = 0
    """Trials whose window of replies ended while the agent was still at work, or tasks that any limit cut."""
    counted_as_misses: int = 0
    """Required trials that are harness failures, and misses too: the model refused, or worked into a limit."""
    warnings: tuple[str, ...] = ()
    """Where the user's own agent would not do as it did in the trials."""
    differences: tuple[str, ...] = ()
    """All that the trials changed or left out of the user's set-up."""
    watches: tuple[WatchFigures, ...] = ()
    mixups: tuple[Mixup, ...] = ()
    rules: tuple[RuleFigures, ...] = ()
    tasks: tuple[TaskFigures, ...] = ()
    baseline: AgainstBaseline | None = None
    selection: tuple[str, ...] = ()
    cost: Cost = Cost(trials=0, usd=None)
    """With the control trial and any repeats."""
    control_used: bool | None = None
    """Null if no control trial was needed."""
    integrity_passed: bool
    evidence_strength: Literal["smoke_only", "descriptive_only", "invalid", "not_run"]
    scripted: str | None
    """The policy that played the model; null for a real model."""
    exit_code: int


class CheckResult(Decision, frozen=True, kw_only=True):
    """`check-result.json`. Its paths are relative to it, and null if no trial was run."""

    schema_version: Literal["cib-check-result/1"]
    report_json: str | None
    report_markdown: str | None
    report_html: str | None
