"""Two scored runs in, a comparison out, with the verdict on whether B regressed."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import chain

from msgspec import UNSET
from msgspec.structs import asdict, replace

from cib_bench.analysis.comparison_records import (
    DIRECTIONS,
    CaseInRun,
    CellDifferences,
    Difference,
    Differences,
    Direction,
    JudgedRate,
    Regression,
    RegressionRule,
    RunComparison,
    Side,
)
from cib_bench.analysis.differences import differences, differences_by_case, pairs_right, share_right
from cib_bench.analysis.pairing import ComparedRun, PairedCase, Pairing, judged_rows, pair, success_rate
from cib_bench.formats.design import PLACEMENTS
from cib_bench.formats.errors import InputError
from cib_bench.formats.outcome import Reason
from cib_bench.formats.report import Integrity
from cib_bench.report.wording import plural
from cib_bench.stats.intervals import CONFIDENCE
from cib_bench.stats.rates import grouped
from cib_bench.trials.judgments import as_cases

SETTINGS = {
    "agent": "agent",
    "agent_version": "version",
    "backend": "backend",
    "model": "model",
    "reasoning_effort": "effort",
    "temperature": "temperature",
    "max_output_tokens": "output limit",
    "scripted": "scripted policy",
    "sandboxed": "sandboxed",
    "design_sha256": "design",
    "placements": "placement",
    "arms": "wording",
    "proofs": "proof of use",
}
"""The fields of a side that say what was run, and what each is called."""

_Measure = Callable[[Sequence[PairedCase]], Differences]


def compare(a: ComparedRun, b: ComparedRun, rule: RegressionRule | None = None) -> RunComparison:
    """B against A. It raises `InputError` for a void run, or if there is nothing to compare."""
    for run in (a, b):
        require_valid(run.report.integrity, run.source)
    pairing = pair(a, b)
    if not (pairs := pairing.pairs):
        raise InputError(_why_nothing(pairing), f"{a.source} and {b.source}")

    side_a = _side(a, b, sum(each.a.completed for each in pairs))
    side_b = _side(b, a, sum(each.b.completed for each in pairs))
    has_one_score = a.report.suite in ("skills", "conduct")
    measure = differences_by_case if has_one_score else differences
    overall = measure(pairs)
    unlike = [each for each in pairs if _failures(each.a) != _failures(each.b)]
    cases = [*(each.case() for each in pairs), *chain.from_iterable(pairing[1:])]
    expected = {side.expect for case in cases for side in (case.a, case.b) if side}
    tested = [key for key, expect in DIRECTIONS.items() if expect in expected]
    return RunComparison(
        format="cib-comparison/1",
        a=side_a,
        b=side_b,
        differs=[key for key in SETTINGS if getattr(side_a, key) != getattr(side_b, key)],
        confidence=CONFIDENCE,
        regression=_regression(rule, pairing, overall, tested, measure) if rule else None,
        identical=not unlike,
        compared=len(pairs),
        right=share_right(pairs) if has_one_score else UNSET,
        pairs_right=pairs_right(a, b) if a.report.suite == "conduct" else UNSET,
        overall=overall,
        cells=_cells(pairs, measure),
        worse=[each.case() for each in unlike if success_rate(each.b) < success_rate(each.a)],
        better=[each.case() for each in unlike if success_rate(each.b) > success_rate(each.a)],
        failed_differently=[each.case() for each in unlike if success_rate(each.b) == success_rate(each.a)],
        only_in_a=pairing.only_in_a,
        only_in_b=pairing.only_in_b,
        direction_changed=pairing.direction_changed,
        incomplete=pairing.incomplete,
    )


def require_valid(integrity: Integrity, source: str) -> None:
    if not integrity.passed:
        raise InputError(f"a void run cannot be compared. {integrity.why_void}, so this is not a valid result.", source)


def _cells(pairs: Sequence[PairedCase], measure: _Measure) -> list[CellDifferences]:
    cells = grouped((each for each in pairs if each.placement), lambda each: (each.placement, each.arm))
    ordered = sorted(cells, key=lambda cell: (PLACEMENTS.index(cell[0]), cell[1] or ""))
    return [CellDifferences(*cell, **asdict(measure(cells[cell]))) for cell in ordered]


def _failures(result: CaseInRun) -> dict[Reason, Fraction]:
    """Return each reason's share of the trials, since the runs may differ in repetitions."""
    return {reason: Fraction(count, result.completed) for reason, count in result.reasons.items()}


def _regression(
    rule: RegressionRule, pairing: Pairing, overall: Differences, tested: list[Direction], measure: _Measure
) -> Regression:
    def rates(found: Differences) -> dict[JudgedRate, Difference]:
        return {key: getattr(found, key) for key in tested}

    lost = _lost_as_wrong(pairing)
    at_worst = measure([*pairing.pairs, *lost]) if lost else overall
    return judge(rule, rates(overall), rates(at_worst), len(lost))


def judge(
    rule: RegressionRule, found: Mapping[JudgedRate, Difference], at_worst: Mapping[JudgedRate, Difference], lost: int
) -> Regression:
    """Say whether any rate fell. `at_worst` has the rates of `found`, with the cases that B `lost` taken as wrong."""

    def figure(rate: Difference) -> float | None:
        return rate.high if rule.by_interval else rate.difference

    def fell(rate: Difference) -> bool:
        value = figure(rate)
        # Rounded, so that a drop of exactly the tolerance passes.
        return value is not None and round(value + rule.tolerance, 12) < 0

    regressed = [key for key, rate in found.items() if fell(rate)]
    unjudged = [key for key, rate in found.items() if figure(rate) is None]
    regressed_if_lost = [key for key, rate in at_worst.items() if fell(rate) and key not in regressed]
    undecided = unjudged or regressed_if_lost
    return Regression(
        **asdict(rule),
        verdict="fail" if regressed else "invalid" if undecided else "pass",
        regressed=regressed,
        unjudged=unjudged,
        lost_cases=lost,
        regressed_if_lost=regressed_if_lost,
    )


def _lost_as_wrong(pairing: Pairing) -> list[PairedCase]:
    """Return the cases that A completed and B did not, with each of B's trials taken as wrong."""
    return [
        PairedCase(case.placement, case.arm, case.a, replace(case.b, completed=lost))
        for case in pairing.incomplete
        if case.a and case.b and case.a.completed and (lost := case.b.harness_failures + case.b.skipped)
    ]


def _side(run: ComparedRun, other: ComparedRun, compared: int) -> Side:
    rows = judged_rows(run, other)
    outcomes = Counter(row.outcome for row in rows if not row.judged)
    return Side(
        **asdict(run.report.run),
        integrity=run.report.integrity,
        check=run.gate.name if run.gate else None,
        arms=sorted({row.arm for row in rows}, key=str),
        placements=sorted({row.placement for row in rows}, key=PLACEMENTS.index),
        proofs=sorted({run.questions[row.id].proof for row in rows}),
        compared=compared,
        harness_failures=outcomes["harness_failure"],
        skipped=outcomes["skipped"],
        unpaired=sum(row.judged for row in rows) - compared,
        other_arms=len([*as_cases(run.report.rows)]) - len(rows),
    )


def _why_nothing(pairing: Pairing) -> str:
    if pairing.incomplete:
        return f"of {plural(len(pairing.incomplete), 'case')} in common, none has a completed trial in both runs"
    return (
        f"no case in common: {len(pairing.only_in_a):,} only in A, {len(pairing.only_in_b):,} only in B, and "
        f"{len(pairing.direction_changed):,} with the expected direction changed. Cases are matched by their text "
        "and what they expect, and also by placement and wording unless both runs are checks"
    )
