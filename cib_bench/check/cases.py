"""A check's trials, gathered by case and by kind of result."""

from typing import Literal, NamedTuple, get_args

from cib_bench.formats.design import Expectation
from cib_bench.formats.gate import Decision
from cib_bench.formats.outcome import SUCCESSES, OutcomeRow
from cib_bench.report.wording import natural
from cib_bench.trials.failed_cases import what_went_wrong
from cib_bench.trials.judgments import as_cases, is_idle
from cib_bench.trials.report import Report

DRAFTED = "drafted-"
"""How the name of a case that `cib draft` wrote begins."""

Kind = Literal["broken", "stolen", "missed", "false fire", "harness failure", "right", "skipped"]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""In the order in which they are told."""


class CaseResult(NamedTuple):
    """One case in the arm that is judged, or one rule in one task."""

    name: str
    expect: Expectation
    rows: list[OutcomeRow]

    @property
    def judged(self) -> int:
        return sum(row.judged and not is_idle(row) for row in self.rows)

    @property
    def successes(self) -> int:
        return sum(row.outcome in SUCCESSES and not is_idle(row) for row in self.rows)

    @property
    def kind(self) -> Kind:
        """That of its worst trial."""
        return min(map(kind_of, self.rows), key=KINDS.index)

    @property
    def reasons(self) -> str:
        return what_went_wrong(self.rows)


def case_results(report: Report, decision: Decision) -> list[CaseResult]:
    """Required cases first, each kind in natural order."""
    found: dict[str, CaseResult] = {}
    for row in as_cases(report.rows):
        if row.arm == decision.arm:
            found.setdefault(row.case_id, CaseResult(row.case_id, row.expect, [])).rows.append(row)
    return sorted(found.values(), key=lambda case: (case.expect != "use", natural(case.name)))


def kind_of(row: OutcomeRow) -> Kind:
    if not row.judged:
        return "skipped" if row.outcome == "skipped" else "harness failure"
    match row.reason:
        case None:
            return "right"
        case "stolen":
            return row.reason
        case "extra" | "unnecessary_use":
            return "false fire"
        case "broke_rule":
            return "broken"
        case _:
            return "missed"


def drafted_in_words(report: Report) -> str:
    """Say how many cases a model wrote, if any, since nobody may have checked their labels."""
    names = {row.case_id for row in report.rows}
    count = sum(name.startswith(DRAFTED) for name in names)
    return f"Model-written cases: {count:,} of {len(names):,}." if count else ""
