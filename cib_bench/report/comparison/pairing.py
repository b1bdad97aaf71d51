"""Matches the cases of two runs by what was asked. Names and ids are no guide: they move when a case is inserted."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from cib_bench.formats.design import DesignRow, Expectation, Placement
from cib_bench.formats.gate import Gate
from cib_bench.formats.outcome import SUCCESSES, OutcomeRow
from cib_bench.report.comparison.records import CaseInRun, ComparedCase
from cib_bench.report.records import Report


class CaseText(NamedTuple):
    """What a comparison needs of a design row."""

    text: str
    """The case's own words, without the rule."""
    proof: str

    @staticmethod
    def of(row: DesignRow) -> "CaseText":
        # Our designs deliver the rule and then the case. One from elsewhere may list only its rule.
        *rule, text = row.oracle.delivery
        return CaseText((text if rule and text in row.prompt else row.prompt).strip(), row.oracle.proof)


class ScoredRun(NamedTuple):
    source: str
    report: Report
    questions: dict[str, CaseText]
    """By trial id."""
    gate: Gate | None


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
    text: str
    expect: Expectation

    def opposite(self) -> "_Key":
        return self._replace(expect="avoid" if self.expect == "use" else "use")


def judged_rows(run: ScoredRun, other: ScoredRun) -> list[OutcomeRow]:
    """A check's rows in the arm that it judges. A plain run is held to the arm of a check that it is compared with."""
    gate = run.gate or other.gate
    return [row for row in run.report.rows if gate is None or row.arm == gate.arm]


def pair(a: ScoredRun, b: ScoredRun) -> Pairing:
    """Every case of either run is in exactly one of the lists."""
    in_a, in_b = _results(a, b), _results(b, a)
    found = Pairing([], [], [], [], [])
    unmatched = {key: result for key, result in in_b.items() if key not in in_a}
    for key, first in in_a.items():
        second = in_b.get(key)
        if second and first.completed and second.completed:
            found.pairs.append(PairedCase(key.placement, key.arm, first, second))
        elif second:
            found.incomplete.append(_case(key, first, second))
        elif second := unmatched.pop(key.opposite(), None):
            found.direction_changed.append(_case(key, first, second))
        else:
            found.only_in_a.append(_case(key, first, None))
    found.only_in_b.extend(_case(key, None, second) for key, second in unmatched.items())
    return found


def _case(key: _Key, a: CaseInRun | None, b: CaseInRun | None) -> ComparedCase:
    return ComparedCase(placement=key.placement, arm=key.arm, a=a, b=b)


def _results(run: ScoredRun, other: ScoredRun) -> dict[_Key, CaseInRun]:
    trials: defaultdict[_Key, list[OutcomeRow]] = defaultdict(list)
    for row in sorted(judged_rows(run, other), key=lambda row: (_natural(row.case_id), row.placement, row.arm or "")):
        # Each check has one placement and judges one arm, and either may be the very thing that was changed.
        placement, arm = (None, None) if run.gate and other.gate else (row.placement, row.arm)
        trials[_Key(placement, arm, run.questions[row.id].text, row.expect)].append(row)
    return {key: _result(rows) for key, rows in trials.items()}


def _result(rows: Sequence[OutcomeRow]) -> CaseInRun:
    completed = [row for row in rows if row.judged]
    return CaseInRun(
        names=list(dict.fromkeys(row.case_id for row in rows)),
        expect=rows[0].expect,
        successes=sum(row.outcome in SUCCESSES for row in completed),
        completed=len(completed),
        reasons=dict(Counter(row.reason for row in completed if row.reason).most_common()),
    )


def _natural(name: str) -> tuple[str, int, str]:
    """Puts `required-2` before `required-10`."""
    return name.rstrip("0123456789"), len(name), name
