"""A scored run as a decision: the gate's verdict, unless something voids it, and the reason in words."""

from collections.abc import Iterator

from msgspec.structs import replace

from cib_bench.check.judge import Judgement, TrialMark, cases_to_settle, is_certain, judge, sample
from cib_bench.formats.design import Expectation
from cib_bench.formats.gate import Criterion, Decision, Gate, Reach, Thresholds, Verdict
from cib_bench.formats.outcome import OutcomeRow
from cib_bench.report.records import Report
from cib_bench.report.wording import percent, plural

EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "inconclusive": 1, "invalid": 2}


def needs_control(gate: Gate, report: Report) -> bool:
    """With no use at all, a description that never fires and a resource that cannot be used look the same."""
    tried = any(row.expect == "use" and row.judged for row in report.rows)
    return gate.control and tried and report.integrity.passed and not report.counts.used


def decide(gate: Gate, report: Report, control: OutcomeRow | None = None, warnings: tuple[str, ...] = ()) -> Decision:
    marks = [TrialMark(row.case_id, row.arm, row.expect, row.outcome, bool(row.counts_as_miss)) for row in report.rows]
    judgement = _with_cases_to_settle(gate, marks, judge(gate, marks))
    verdict, headline = judgement.verdict, " ".join(_reasons(judgement, any(mark.counts_as_miss for mark in marks)))
    if not report.integrity.passed:
        verdict, headline = "invalid", f"{report.integrity.why_void}, so there is no verdict."
    elif report.counts.skipped and not is_certain(gate, marks):
        verdict, headline = "invalid", "The check was stopped by its token cap before the verdict was certain."
        headline += " Raise max_tokens, and --resume."
    elif control and not control.judged:
        verdict = "invalid"
        headline = f"No trial used the resource, and the control trial failed ({control.reason}). Try --resume."
    elif control and not control.used:
        verdict = "invalid"
        headline = "No trial used the resource, not even a control trial that demanded it: suspect the set-up."
    elif control:
        headline += " A control trial that demanded the resource used it, so the set-up works."

    judged = [row for row in report.rows if row.arm == gate.arm]
    smoke_only = len(judged) == 2
    return Decision(
        name=gate.name,
        verdict=verdict,
        headline=headline,
        arm=gate.arm,
        confidence=gate.thresholds.confidence,
        required_use=judgement.required_use,
        avoided_unnecessary_use=judgement.avoided_unnecessary_use,
        harness_failures=judgement.harness_failures,
        required_cases=_reach(judged, "use"),
        unnecessary_cases=_reach(judged, "avoid"),
        skipped=report.counts.skipped,
        counted_as_misses=sum(bool(row.counts_as_miss) for row in judged),
        warnings=warnings,
        control_used=control.used if control else None,
        integrity_passed=report.integrity.passed,
        evidence_strength="invalid" if verdict == "invalid" else "smoke_only" if smoke_only else "descriptive_only",
        scripted=report.run.scripted,
        exit_code=EXIT_CODES[verdict],
    )


def no_verdict(headline: str, gate: Gate | None, scripted: str | None) -> Decision:
    """For a check that left no evidence to judge. With no `gate`, its config could not be read."""
    limits = gate.thresholds if gate else Thresholds()

    def unmeasured(threshold: float) -> Criterion:
        return Criterion(rate=None, threshold=threshold if gate else None, passed=False)

    return Decision(
        name=gate.name if gate else None,
        verdict="invalid",
        headline=headline,
        arm=gate.arm if gate else None,
        confidence=limits.confidence,
        required_use=unmeasured(limits.minimum_required_use_rate),
        avoided_unnecessary_use=unmeasured(limits.minimum_avoided_unnecessary_use_rate),
        harness_failures=unmeasured(limits.maximum_harness_failure_rate),
        integrity_passed=False,
        evidence_strength="invalid",
        scripted=scripted,
        exit_code=EXIT_CODES["invalid"],
    )


def _with_cases_to_settle(gate: Gate, marks: list[TrialMark], judgement: Judgement) -> Judgement:
    confidence = gate.thresholds.confidence

    def advised(criterion: Criterion, expect: Expectation) -> Criterion:
        if not confidence or not criterion.undecided or criterion.threshold is None:
            return criterion
        return replace(
            criterion, more_cases=cases_to_settle(sample(gate, marks, expect), criterion.threshold, confidence)
        )

    return judgement._replace(
        required_use=advised(judgement.required_use, "use"),
        avoided_unnecessary_use=advised(judgement.avoided_unnecessary_use, "avoid"),
    )


def _reasons(judgement: Judgement, some_count_as_misses: bool) -> Iterator[str]:
    verdict, use, avoid, harness = judgement
    rates = (("Required use", "required", use), ("Avoided unnecessary use", "unnecessary", avoid))
    if verdict == "pass":
        yield "Every threshold was met."
    elif verdict == "invalid":
        kinds = " or ".join(kind for _, kind, criterion in rates if not criterion.n)
        yield f"No trial of any {kinds} case completed, so there is no verdict."
        return
    for label, kind, criterion in rates:
        found, minimum = f"{label} was {percent(criterion.rate)}", percent(criterion.threshold)
        if criterion.missed:
            yield f"{found}, below the minimum of {minimum}."
        elif verdict == "inconclusive" and criterion.undecided and criterion.more_cases:
            more = plural(criterion.more_cases, f"more {kind} case")
            yield f"{found}, but its interval spans {minimum}; about {more} like these would settle it."
        elif verdict == "inconclusive" and criterion.undecided:
            yield f"{found}, too close to {minimum} for more cases like these to settle it."
    if not harness.passed:
        blameless = "" if some_count_as_misses else "; that is no fault of the instruction"
        yield (
            f"The harness failed in {harness.count} of {plural(harness.n, 'trial')}, above the maximum of "
            f"{percent(harness.threshold)}{blameless}."
        )


def _reach(rows: list[OutcomeRow], expect: Expectation) -> Reach:
    run = [row for row in rows if row.expect == expect and row.outcome != "skipped"]
    in_skill = any(row.placement.startswith("skill") for row in rows)
    return Reach(
        trials=len(run),
        listed=sum(row.delivered for row in run),
        opened=sum(row.opened for row in run) if in_skill else None,
        used=sum(row.used for row in run),
    )
