"""`report.json` of an agent's run: its records, and how scored rows become them.

It holds nothing private, and an unknown value is null, never zero. `cib verify` imports this, so nothing heavy is."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import gcd
from typing import Any, Literal, NamedTuple

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict

from cib_bench.formats.design import GATED_PLACEMENTS, Layer, Placement
from cib_bench.formats.gate import Decision
from cib_bench.formats.money import Cost
from cib_bench.formats.outcome import COMPLETED, SUCCESSES, OutcomeRow
from cib_bench.formats.report import (
    Estimate,
    FailureCount,
    Integrity,
    Rate,
    RunSummary,
    UsageTotals,
    run_summary,
    usage_totals,
)
from cib_bench.stats.intervals import CONFIDENCE, wilson
from cib_bench.stats.rates import Sample, Stratum, effect, mean_of_both, rate
from cib_bench.trials.grader import ScoredTrials
from cib_bench.trials.tally import Kind, Tally

STANDARD_PAIRS = (("iff", "if"), ("if_else_not", "if"), ("iff", "if_else_not"))
"""Treatment and reference."""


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
    """One arm's rate minus another's, over assigned trials. A family weighs as its trials do, as in a rate."""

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
    cost: Cost = Cost(trials=0, usd=None)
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
        return self.rows[0].suite

    @property
    def measured(self) -> str:
        return "real_model" if self.run.scripted is None else "no_model"


def scores(tally: Tally, confidence: float) -> Scores:
    completed = tally.where(lambda kind: kind.outcome in COMPLETED)
    gated = all(kind.placement in GATED_PLACEMENTS for kind in tally.kinds)
    harness_failures = tally.count(_harness_failed)
    assigned = rates(tally, confidence)
    return Scores(
        assigned=assigned,
        completed=rates(completed, confidence) if harness_failures else assigned,
        opened=rates(completed.where(lambda kind: kind.opened), confidence) if gated else None,
        harness_failures=harness_failures,
    )


def rates(tally: Tally, confidence: float) -> Rates:
    use = tally.where(lambda kind: kind.expect == "use").sample()
    avoid = tally.where(lambda kind: kind.expect == "avoid").sample()
    return Rates(
        required_use=rate(use, confidence),
        avoided_unnecessary_use=rate(avoid, confidence),
        mean=mean_of_both(use, avoid, confidence),
    )


class ArmComparison(NamedTuple):
    """The trials behind one contrast."""

    placement: Placement | None
    condition_true: bool
    treatment: str
    reference: str
    tallies: list[tuple[Tally, Tally]]
    """The treatment's and the reference's, for each placement."""

    def strata(
        self, treatment: Callable[[Tally], Sample] = Tally.sample, reference: Callable[[Tally], Sample] = Tally.sample
    ) -> list[Stratum]:
        """The arguments say how each arm's trials are counted. By default it is as assigned."""
        return [(treatment(first), reference(second)) for first, second in self.tallies]

    @property
    def weights(self) -> Counter[str]:
        """Each family's trials, in their lowest terms."""
        trials = sum((arm.per_case() for pair in self.tallies for arm in pair), Counter[str]())
        common = gcd(*trials.values())
        return Counter({family: count // common for family, count in trials.items()})

    def contrast(self, confidence: float) -> Contrast:
        found = effect(self.strata(), confidence, self.weights)
        return Contrast(
            placement=self.placement,
            condition_true=self.condition_true,
            treatment=self.treatment,
            reference=self.reference,
            families=found.families,
            paired=found.paired,
            risk_difference=found.value,
            low=found.low,
            high=found.high,
        )


def comparisons(tally: Tally) -> list[ArmComparison]:
    """Each pair of arms at each truth: first pooled, where several placements have both arms, then by placement."""
    # A control has no condition, and so is no wording of one.
    worded = tally.where(lambda kind: kind.arm is not None and kind.condition_true is not None)
    pairs = arm_pairs([levels["arm"] for levels, _ in worded.groups("arm")])

    def within(levels: dict[str, object], group: Tally) -> Iterator[ArmComparison]:
        places = [place.by(lambda kind: kind.arm) for _, place in group.groups("placement")]
        kind = next(iter(group.kinds))
        placement = kind.placement if "placement" in levels else None
        for treatment, reference in pairs:
            tallies = [(arms[treatment], arms[reference]) for arms in places if treatment in arms and reference in arms]
            if len(tallies) > (0 if placement else 1):
                yield ArmComparison(placement, bool(kind.condition_true), treatment, reference, tallies)

    groups = worded.groups("condition_true") + worded.groups("placement", "condition_true")
    return [comparison for levels, group in groups for comparison in within(levels, group)]


def arm_pairs(arms: Sequence[str]) -> list[tuple[str, str]]:
    """The standard pairs, then each other wording against the first arm. In a report's order that is `if`, if any."""
    standard = [pair for pair in STANDARD_PAIRS if set(pair) <= set(arms)]
    return standard + [(arm, arms[0]) for arm in arms[1:] if {arm, arms[0]} not in map(set, standard)]


def summarize(scored: ScoredTrials) -> Report:
    tally = Tally.of(scored.rows)
    contrasts = [comparison.contrast(CONFIDENCE) for comparison in comparisons(tally)]

    def by(*factors: str, among: Tally = tally) -> Iterator[dict[str, Any]]:
        return (levels | asdict(scores(group, CONFIDENCE)) for levels, group in among.groups(*factors))

    return Report(
        format="cib-report/1",
        run=run_summary(scored, len(scored.rows)),
        integrity=integrity(tally, timed_out(scored.rows)),
        confidence=CONFIDENCE,
        overall=scores(tally, CONFIDENCE),
        failures=_failures(tally),
        counts=_counts(tally, scored.called_tools),
        tokens=usage_totals(scored.rows),
        cost=Cost.of(row.cost_usd for row in scored.rows),
        backend_disagreements=scored.backend_disagreements,
        by_placement=[PlacementScores(**group) for group in by("placement")],
        by_arm=[ArmScores(**group) for group in by("arm")],
        by_placement_and_arm=[PlacementArmScores(**group) for group in by("placement", "arm")],
        by_layer=[LayerScores(**group) for group in by("layer")],
        by_terms=[TermsScores(**group) for group in by("terms", among=tally.where(lambda k: k.terms is not None))],
        cells=list(_cells(tally)),
        contrasts=[contrast for contrast in contrasts if contrast.placement],
        pooled_contrasts=[contrast for contrast in contrasts if not contrast.placement],
        rows=scored.rows,
    )


def _cells(tally: Tally) -> Iterator[Cell]:
    for levels, group in tally.groups("placement", "arm", "condition_true"):
        pooled = rate(group.sample(), CONFIDENCE)
        plain = None if pooled.rate is None else wilson(pooled.rate, pooled.n)
        yield Cell(
            **levels,
            n=pooled.n,
            successes=pooled.successes,
            rate=pooled.rate,
            low=pooled.low,
            high=pooled.high,
            wilson_low=plain.low if plain else None,
            wilson_high=plain.high if plain else None,
            harness_failures=group.count(_harness_failed),
        )


def _harness_failed(kind: Kind) -> bool:
    return kind.outcome == "harness_failure"


def _failures(tally: Tally) -> list[FailureCount]:
    failed = tally.where(lambda kind: kind.reason is not None)
    failures = [FailureCount(**levels, count=group.count()) for levels, group in failed.groups("outcome", "reason")]
    return sorted(failures, key=lambda failure: (failure.outcome, -failure.count))


def timed_out(rows: Iterable[OutcomeRow]) -> bool:
    """Whether the run as a whole reached its time limit."""
    return any(row.reason == "study_timeout" for row in rows)


def integrity(tally: Tally, study_timed_out: bool) -> Integrity:
    """`study_timed_out` is given apart, since the tally may be of only some of the run's trials."""
    reasons: set[str | None] = {kind.reason for kind in tally.kinds if _harness_failed(kind)}
    reasons |= {None for kind in tally.kinds if kind.outcome in COMPLETED}
    return Integrity.of(
        reasons | {"study_timeout"} if study_timed_out else reasons,
        rows=tally.count(),
        successes=tally.count(lambda kind: kind.outcome in SUCCESSES),
        failures=tally.count(lambda kind: kind.outcome == "behavioral_failure"),
        harness_failures=tally.count(_harness_failed),
    )


def _counts(tally: Tally, called_tools: int | None) -> Counts:
    assigned = tally.where(lambda kind: kind.outcome != "skipped")
    return Counts(
        assigned=assigned.count(),
        completed=assigned.count(lambda kind: kind.outcome in COMPLETED),
        skipped=tally.count() - assigned.count(),
        repeated=assigned.count(lambda kind: kind.attempts > 1),
        model_labelled=assigned.count(lambda kind: kind.label_source == "model_labelled"),
        delivered=assigned.count(lambda kind: kind.delivered),
        opened=assigned.count(lambda kind: kind.opened),
        read=assigned.count(lambda kind: kind.read),
        used=assigned.count(lambda kind: kind.used),
        recovered=assigned.count(lambda kind: kind.recovered),
        called_tools=called_tools,
    )
