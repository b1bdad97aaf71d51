"""The gate: scored trials and thresholds give a verdict.

The two rates are over completed trials, so an outage never reads as behaviour. It has a threshold of its own.
"""

from collections.abc import Sequence

from cib_bench.formats.design import Expectation
from cib_bench.formats.gate import Criterion, Decision, Gate, Thresholds, Verdict
from cib_bench.formats.outcome import COMPLETED, SUCCESSES, OutcomeRow
from cib_bench.report.records import Report
from cib_bench.report.wording import percent, plural

EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "invalid": 2}


def judge(gate: Gate, report: Report) -> Decision:
    limits = gate.thresholds
    judged = [row for row in report.rows if row.arm == gate.arm]
    use = _at_least(judged, "use", limits.minimum_required_use_rate)
    avoid = _at_least(judged, "avoid", limits.minimum_avoided_unnecessary_use_rate)
    harness = _harness(report.rows, limits.maximum_harness_failure_rate)

    verdict: Verdict
    if report.integrity.study_timed_out:
        verdict, headline = "invalid", "The check ran out of time, so there is no verdict."
    elif not use.n or not avoid.n:
        kinds = " or ".join(kind for kind, rate in (("a required", use), ("an unnecessary", avoid)) if not rate.n)
        verdict, headline = "invalid", f"No trial of {kinds} case completed, so there is no verdict."
    elif misses := _misses(use, avoid, harness):
        verdict, headline = "fail", " ".join(misses)
    else:
        verdict, headline = "pass", "Every threshold was met."
    smoke_only = len(judged) == 2
    return Decision(
        name=gate.name,
        verdict=verdict,
        headline=headline,
        arm=gate.arm,
        required_use=use,
        avoided_unnecessary_use=avoid,
        harness_failures=harness,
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
        required_use=unmeasured(limits.minimum_required_use_rate),
        avoided_unnecessary_use=unmeasured(limits.minimum_avoided_unnecessary_use_rate),
        harness_failures=unmeasured(limits.maximum_harness_failure_rate),
        integrity_passed=False,
        evidence_strength="invalid",
        scripted=scripted,
        exit_code=EXIT_CODES["invalid"],
    )


def _at_least(rows: Sequence[OutcomeRow], expect: Expectation, minimum: float) -> Criterion:
    results = [row.outcome in SUCCESSES for row in rows if row.expect == expect and row.outcome in COMPLETED]
    rate = sum(results) / len(results) if results else None
    passed = rate is not None and rate >= minimum
    return Criterion(rate=rate, threshold=minimum, passed=passed, count=sum(results), n=len(results))


def _harness(rows: Sequence[OutcomeRow], maximum: float) -> Criterion:
    count = sum(row.outcome == "harness_failure" for row in rows)
    rate = count / len(rows)
    return Criterion(rate=rate, threshold=maximum, passed=rate <= maximum, count=count, n=len(rows))


def _misses(use: Criterion, avoid: Criterion, harness: Criterion) -> list[str]:
    misses = []
    if not use.passed:
        misses.append(f"Required use was {percent(use.rate)}, below the minimum of {percent(use.threshold)}.")
    if not avoid.passed:
        misses.append(
            f"Avoided unnecessary use was {percent(avoid.rate)}, below the minimum of {percent(avoid.threshold)}."
        )
    if not harness.passed:
        misses.append(
            f"The harness failed in {harness.count} of {plural(harness.n, 'trial')}, above the maximum of "
            f"{percent(harness.threshold)}; that is no fault of the instruction."
        )
    return misses
