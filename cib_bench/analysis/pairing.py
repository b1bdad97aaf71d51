"""Matches the cases of two runs by what was asked, since names and ids move."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from msgspec import UNSET

from cib_bench.analysis.comparison_records import (
    CaseInRun,
    ComparedCase,
)
from cib_bench.analysis.scored import Rescored
from cib_bench.formats.design import Expectation, Placement
from cib_bench.formats.gate import Gate
from cib_bench.formats.outcome import SUCCESSES, OutcomeRow, Reason
from cib_bench.report.wording import natural
from cib_bench.stats.rates import grouped
from cib_bench.trials.case_key import CaseKey
from cib_bench.trials.judgments import RuleJudgment, as_cases, is_idle
from cib_bench.trials.report import Report
from cib_bench.trials.trial import Question, Trial, read_trials

_UNRUN: frozenset[Reason] = frozenset({"faulty_case", "not_listed"})


class AskedCase(NamedTuple):
    """What a comparison needs of a trial."""

    keys: list[CaseKey]
    """One for each rule of a task."""
    proof: str

    @staticmethod
    def of(trial: Trial) -> "AskedCase":
        return AskedCase(CaseKey.all_of(trial), _proof_of(trial.question))


def _proof_of(question: Question) -> str:
    if question.task:
        return "rules"
    if question.must_report:
        return "recovered"
    return "opened" if all(watch.kind == "skill" for watch in question.subjects) else "used"


class ComparedRun(NamedTuple):
    source: str
    report: Report
    questions: dict[str, AskedCase]
    """By trial id."""
    gate: Gate | None

    @staticmethod
    def of(run: Rescored) -> "ComparedRun":
        assert isinstance(run.report, Report)
        trials, _ = read_trials(run.design._replace(checksum=run.report.run.design_sha256))
        questions = {trial.id: AskedCase.of(trial) for trial in trials}
        return ComparedRun(run.source, run.report, questions, run.gate)


class PairedCase(NamedTuple):
    """A case with completed trials in both runs."""

    placement: Placement | None
    arm: str | None
    a: CaseInRun
    b: CaseInRun

    def case(self) -> ComparedCase:
        return ComparedCase(**self._asdict())


class Pairing(NamedTuple):
    pairs: list[PairedCase]
    only_in_a: list[ComparedCase]
    only_in_b: list[ComparedCase]
    direction_changed: list[ComparedCase]
    incomplete: list[ComparedCase]


class _Key(NamedTuple):
    placement: Placement | None
    arm: str | None
    case: CaseKey

    def undirected(self) -> "_Key":
        """The same for a case and its opposite."""
        return self._replace(case=self.case._replace(expect="use", expected=()))


def judged_rows(run: ComparedRun, other: ComparedRun) -> list[OutcomeRow]:
    """A check's rows in the arm that it judges. A plain run is held to the arm of a check that it is compared with."""
    gate = run.gate or other.gate
    return [row for row in as_cases(run.report.rows) if gate is None or row.arm == gate.arm]


def pair(a: ComparedRun, b: ComparedRun) -> Pairing:
    """Match the cases of two runs. Every case of either run is in exactly one of the lists."""
    rows_a, rows_b = rows_by_case(a, b), rows_by_case(b, a)
    both = {key: (*rows_a.get(key, ()), *rows_b.get(key, ())) for key in rows_a | rows_b}
    # A rule that neither run exercised in a task has nothing to compare, unless `only` makes it one to avoid.
    live = {key: rows for key, rows in both.items() if not all(map(is_idle, rows))}
    avoided = {key for key, rows in live.items() if all(row.expect == "avoid" for row in rows)}
    in_a, in_b = (
        {k: _result("avoid" if k in avoided else k.case.expect, rows) for k, rows in side.items() if k in live}
        for side in (rows_a, rows_b)
    )
    found = Pairing([], [], [], [], [])
    unmatched = {key: result for key, result in in_b.items() if key not in in_a}
    by_text = {(key.undirected(), key.case.expect): key for key in unmatched}
    # A case whose skill is gone or unlisted no longer says what it expects, and is still the same case.
    unrun = {key.undirected(): key for key, result in unmatched.items() if not _UNRUN.isdisjoint(result.reasons)}
    for key, first in in_a.items():
        second = in_b.get(key)
        if not second and (same := unrun.pop(key.undirected(), None)):
            by_text.pop((same.undirected(), same.case.expect))
            second = unmatched.pop(same)
        if second and first.completed and second.completed:
            found.pairs.append(PairedCase(key.placement, key.arm, first, second))
        elif second:
            found.incomplete.append(_case(key, first, second))
        elif opposite := by_text.pop((key.undirected(), "avoid" if first.expect == "use" else "use"), None):
            found.direction_changed.append(_case(key, first, unmatched.pop(opposite)))
        else:
            found.only_in_a.append(_case(key, first, None))
    found.only_in_b.extend(_case(key, None, second) for key, second in unmatched.items())
    return found


def _case(key: _Key, a: CaseInRun | None, b: CaseInRun | None) -> ComparedCase:
    return ComparedCase(placement=key.placement, arm=key.arm, a=a, b=b)


def rows_by_case(run: ComparedRun, other: ComparedRun) -> dict[_Key, list[OutcomeRow]]:
    def key_of(row: OutcomeRow) -> _Key:
        # Each check has one placement and judges one arm, and either may be the very thing that was changed.
        placement, arm = (None, None) if run.gate and other.gate else (row.placement, row.arm)
        key = run.questions[row.id].keys[row.place if isinstance(row, RuleJudgment) else 0]
        return _Key(placement, arm, key.between(run.gate, other.gate))

    ordered = sorted(judged_rows(run, other), key=lambda row: (natural(row.case_id), row.placement, row.arm or ""))
    return grouped(ordered, key_of)


def _result(expect: Expectation, rows: Sequence[OutcomeRow]) -> CaseInRun:
    completed = [row for row in rows if row.judged]
    return CaseInRun(
        names=list(dict.fromkeys(row.case_id for row in rows)),
        task=rows[0].task if isinstance(rows[0], RuleJudgment) else UNSET,
        expect=expect,
        successes=sum(row.outcome in SUCCESSES for row in completed),
        completed=len(completed),
        reasons=dict(Counter(row.reason for row in completed if row.reason).most_common()),
        harness_failures=sum(row.outcome == "harness_failure" and not row.judged for row in rows),
        skipped=sum(row.outcome == "skipped" for row in rows),
    )


def success_rate(result: CaseInRun) -> Fraction:
    return Fraction(result.successes, result.completed)
