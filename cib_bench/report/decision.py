"""A check's decision in words, for every rendering. Cases appear only by their public names."""

from collections import Counter
from typing import NamedTuple

from cib_bench.formats.design import Expectation
from cib_bench.formats.gate import Criterion, Decision
from cib_bench.formats.outcome import REASONS, SUCCESSES, OutcomeRow
from cib_bench.report.wording import interval_name, natural, percent, plural
from cib_bench.suites.routing.records import Report


class Line(NamedTuple):
    key: str
    label: str
    criterion: Criterion
    bound: str

    @property
    def fraction(self) -> str:
        return f"{self.criterion.count:,} of {self.criterion.n:,}"

    @property
    def demand(self) -> str:
        criterion = self.criterion
        interval = (
            ""
            if criterion.low is None
            else f", and the interval is {percent(criterion.low)} to {percent(criterion.high)}"
        )
        return f"{self.bound} {percent(criterion.threshold)}{interval}"

    @property
    def status(self) -> str:
        if self.criterion.rate is None:
            return "not measured"
        return "met" if self.criterion.passed else "undecided" if self.criterion.undecided else "missed"


class CaseResult(NamedTuple):
    """One case in the arm that is judged."""

    name: str
    expect: Expectation
    rows: list[OutcomeRow]

    @property
    def completed(self) -> int:
        return sum(row.judged for row in self.rows)

    @property
    def successes(self) -> int:
        return sum(row.outcome in SUCCESSES for row in self.rows)

    @property
    def status(self) -> str:
        if not self.completed:
            return "skipped" if all(row.outcome == "skipped" for row in self.rows) else "not measured"
        return "right" if self.successes == self.completed else "missed"

    @property
    def reach(self) -> tuple[int, int, int]:
        """The trials in which the skill was listed, opened and used."""
        rows = self.rows
        return sum(row.delivered for row in rows), sum(row.opened for row in rows), sum(row.used for row in rows)

    @property
    def reasons(self) -> str:
        counts = sorted(Counter(row.reason for row in self.rows if row.reason).items())
        return "; ".join(REASONS[reason] + (f" ({count} times)" if count > 1 else "") for reason, count in counts)


def lines(decision: Decision) -> list[Line]:
    return [
        Line("required_use", "Required use", decision.required_use, "at least"),
        Line("avoided_unnecessary_use", "Avoided unnecessary use", decision.avoided_unnecessary_use, "at least"),
        Line("harness_failures", "Harness failures", decision.harness_failures, "at most"),
    ]


def basis(decision: Decision) -> str:
    arm = f" in the {decision.arm!r} wording" if decision.arm else ""
    sentences = [f"The two rates are over completed trials{arm}."]
    if missed := decision.counted_as_misses:
        sentences.append(
            f"Required use also counts as missed {plural(missed, 'trial')} that ended in a limit or a refusal."
        )
    if decision.confidence:
        sentences.append(f"Their {interval_name(decision.confidence)}s are judged, clustered by case.")
    if decision.skipped:
        sentences.append(f"The check skipped {plural(decision.skipped, 'trial')}.")
    return " ".join(sentences)


def reach(decision: Decision) -> list[tuple[str, str]]:
    """Listed, opened and used apart, for each kind of case."""
    kinds = (("Required cases", decision.required_cases), ("Unnecessary cases", decision.unnecessary_cases))
    return [
        (label, f"listed {got.listed}, opened {got.opened}, used {got.used}, of {plural(got.trials, 'trial')}")
        for label, got in kinds
        if got and got.opened is not None
    ]


def cases(report: Report) -> list[CaseResult]:
    """Required cases first, each kind in natural order."""
    arm = report.decision.arm if report.decision else None
    found: dict[str, CaseResult] = {}
    for row in report.rows:
        if row.arm == arm:
            found.setdefault(row.case_id, CaseResult(row.case_id, row.expect, [])).rows.append(row)
    return sorted(found.values(), key=lambda case: (case.expect != "use", natural(case.name)))
