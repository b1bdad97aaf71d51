"""Scored rows in, a report out. This is on the path of `cib verify`, so it imports nothing heavy."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict

from cib_bench.formats.outcome import COMPLETED, SUCCESSES, OutcomeRow
from cib_bench.report.contrasts import comparisons
from cib_bench.report.rates import Sample, rate, scores
from cib_bench.report.records import (
    ArmScores,
    Cell,
    Counts,
    FailureCount,
    Integrity,
    LayerScores,
    PlacementArmScores,
    PlacementScores,
    Report,
    RunSummary,
    TermsScores,
    UsageTotals,
)
from cib_bench.report.statistics import CONFIDENCE, wilson
from cib_bench.report.tally import Kind, Tally
from cib_bench.verifier.scored import RunFacts, ScoredTrials

if TYPE_CHECKING:
    from cib_bench.formats.tasks import TaskOutcome


def summarize(scored: ScoredTrials, confidence: float = CONFIDENCE) -> Report:
    tally = Tally.of(scored.rows)
    contrasts = [comparison.contrast(confidence) for comparison in comparisons(tally)]

    def by(*factors: str, among: Tally = tally) -> Iterator[dict[str, Any]]:
        return (levels | asdict(scores(group, confidence)) for levels, group in among.groups(*factors))

    return Report(
        format="cib-report/1",
        run=run_summary(scored, len(scored.rows)),
        integrity=integrity(tally, timed_out(scored.rows)),
        confidence=confidence,
        overall=scores(tally, confidence),
        failures=_failures(tally),
        counts=_counts(tally, scored.called_tools),
        tokens=usage_totals(scored.rows),
        backend_disagreements=scored.backend_disagreements,
        by_placement=[PlacementScores(**group) for group in by("placement")],
        by_arm=[ArmScores(**group) for group in by("arm")],
        by_placement_and_arm=[PlacementArmScores(**group) for group in by("placement", "arm")],
        by_layer=[LayerScores(**group) for group in by("layer")],
        by_terms=[TermsScores(**group) for group in by("terms", among=tally.where(lambda k: k.terms is not None))],
        cells=list(_cells(tally, confidence)),
        contrasts=[contrast for contrast in contrasts if contrast.placement],
        pooled_contrasts=[contrast for contrast in contrasts if not contrast.placement],
        rows=scored.rows,
    )


def _cells(tally: Tally, confidence: float) -> Iterator[Cell]:
    for levels, group in tally.groups("placement", "arm", "condition_true"):
        pooled = rate(Sample.of(group), confidence)
        plain = None if pooled.rate is None else wilson(pooled.rate, pooled.n, confidence)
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
    aborted = any(kind.reason == "aborted" for kind in tally.kinds)
    return Integrity(
        passed=not study_timed_out and not aborted and any(kind.outcome in COMPLETED for kind in tally.kinds),
        result_rows=tally.count(),
        behavioral_successes=tally.count(lambda kind: kind.outcome in SUCCESSES),
        behavioral_failures=tally.count(lambda kind: kind.outcome == "behavioral_failure"),
        harness_failures=tally.count(_harness_failed),
        study_timed_out=study_timed_out,
        aborted=aborted,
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
        scripted=agent.scripted,
        sandboxed=agent.sandboxed,
        timeouts=scored.timeouts,
        design_sha256=scored.design_sha256,
        key_sha256=scored.key_sha256,
    )
