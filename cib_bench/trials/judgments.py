"""A task's outcome as one row for each rule, so that whatever counts or compares cases can take each for a case."""

from collections.abc import Iterable, Iterator
from itertools import starmap
from typing import Any

from cib_bench.formats.outcome import Outcome, OutcomeRow, Reason, RuleResult

CUTS: tuple[Reason, ...] = ("reply_limit", "search_limit")
"""Why a task has rules that are not judged, though nothing failed."""


class RuleJudgment(OutcomeRow, frozen=True, gc=False, kw_only=True):
    """One rule in one trial. A rule that was not exercised was not broken either, and so has a right outcome."""

    task: str
    rule: RuleResult
    place: int
    """Among the task's rules."""


def as_cases(rows: Iterable[OutcomeRow]) -> Iterator[OutcomeRow]:
    """Yield each row, or in place of a task's row the judgments of its rules."""
    for row in rows:
        yield from judgments(row) if row.rule_results else (row,)


def judgments(row: OutcomeRow) -> list[RuleJudgment]:
    fields = {name: getattr(row, name) for name in OutcomeRow.__struct_fields__}

    def judgment(place: int, result: RuleResult) -> RuleJudgment:
        outcome, reason = _outcome(row, result)
        own = {"case_id": f"{row.case_id}: {result.name}", "expect": result.expect}
        scored: dict[str, Any] = {**fields, **own, "outcome": outcome, "reason": reason}
        return RuleJudgment(**scored, task=row.case_id, rule=result, place=place)

    return list(starmap(judgment, enumerate(row.rule_results)))


def is_idle(row: OutcomeRow) -> bool:
    """Whether it is of a rule that its task did not exercise."""
    return isinstance(row, RuleJudgment) and row.rule.state == "not_exercised"


def _outcome(row: OutcomeRow, result: RuleResult) -> tuple[Outcome, Reason | None]:
    if result.state == "broken":
        return "behavioral_failure", "broke_rule"
    if result.state != "unjudged":
        return "necessary_use" if result.expect == "use" else "avoided_unnecessary_use", None
    return ("harness_failure", "reply_limit") if row.reason == "broke_rule" else (row.outcome, row.reason)
