"""Two scored runs in, a comparison out. Cases are matched by what was asked, since names and ids move."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import asdict, replace

from cib_bench.analysis.comparison_records import (
    DIRECTIONS,
    CaseInRun,
    CellDifferences,
    ComparedCase,
    Difference,
    Differences,
    Direction,
    JudgedRate,
    Regression,
    RegressionRule,
    RunComparison,
    Side,
)
from cib_bench.analysis.scored import Rescored
from cib_bench.formats.design import PLACEMENTS, Expectation, Placement
from cib_bench.formats.errors import InputError
from cib_bench.formats.gate import Gate
from cib_bench.formats.outcome import SUCCESSES, OutcomeRow, Reason
from cib_bench.formats.report import Integrity
from cib_bench.report.wording import natural, plural
from cib_bench.stats.intervals import CONFIDENCE, difference, paired
from cib_bench.stats.rates import Sample, Stratum, effect, family_differences, grouped, score_effect
from cib_bench.suites.conduct.report import pair_sample
from cib_bench.trials.case_key import CaseKey
from cib_bench.trials.judgments import RuleJudgment, as_cases, is_idle
from cib_bench.trials.report import Report
from cib_bench.trials.trial import Trial, read_trials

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
_UNRUN: frozenset[Reason] = frozenset({"faulty_case", "not_listed"})


class AskedCase(NamedTuple):
    """What a comparison needs of a trial."""

    keys: list[CaseKey]
    """One for each rule of a task."""
    proof: str

    @staticmethod
    def of(trial: Trial) -> "AskedCase":
        is_opening = all(watch.kind == "skill" for watch in trial.question.subjects)
        proof = "recovered" if trial.question.must_report else "opened" if is_opening else "used"
        return AskedCase(CaseKey.all_of(trial), "rules" if trial.question.task else proof)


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


_Measure = Callable[[Sequence[PairedCase]], Differences]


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
    """Every case of either run is in exactly one of the lists."""
    rows_a, rows_b = _rows_by_case(a, b), _rows_by_case(b, a)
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


def _rows_by_case(run: ComparedRun, other: ComparedRun) -> dict[_Key, list[OutcomeRow]]:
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
        worse=[each.case() for each in unlike if _rate(each.b) < _rate(each.a)],
        better=[each.case() for each in unlike if _rate(each.b) > _rate(each.a)],
        failed_differently=[each.case() for each in unlike if _rate(each.b) == _rate(each.a)],
        only_in_a=pairing.only_in_a,
        only_in_b=pairing.only_in_b,
        direction_changed=pairing.direction_changed,
        incomplete=pairing.incomplete,
    )


def require_valid(integrity: Integrity, source: str) -> None:
    if not integrity.passed:
        raise InputError(f"a void run cannot be compared. {integrity.why_void}, so this is not a valid result.", source)


def differences(pairs: Sequence[PairedCase]) -> Differences:
    family = _families(pairs)
    strata = [[_stratum(each, family(each)) for each in direction] for direction in _by_direction(pairs)]
    required, avoided = map(_difference, strata)
    mean = _mean(required, avoided, *map(family_differences, strata))
    return Differences(required_use=required, avoided_unnecessary_use=avoided, mean=mean)


def differences_by_case(pairs: Sequence[PairedCase]) -> Differences:
    """For the skills suite, where a family may have two cases of one direction, and the report counts both."""
    required, avoided = map(share_right, directions := _by_direction(pairs))
    if [required.families, avoided.families] == list(map(len, directions)):
        return differences(pairs)  # The same rates, and their mean can have a narrower interval.
    families = len(set(map(_families(pairs), pairs))) if all(directions) else 0
    mean = _halfway(required, avoided, families)
    return Differences(required_use=required, avoided_unnecessary_use=avoided, mean=mean)


def _by_direction(pairs: Sequence[PairedCase]) -> list[list[PairedCase]]:
    return [[each for each in pairs if each.a.expect == expect] for expect in DIRECTIONS.values()]


def share_right(pairs: Sequence[PairedCase]) -> Difference:
    """A rate of the skills suite. As in its report, every case weighs the same, and so a family by its size."""
    if not pairs:
        return Difference(families=0)
    family = _families(pairs)
    b = Sample.weighted((family(each), 1, float(_rate(each.b))) for each in pairs)
    a = Sample.weighted((family(each), 1, float(_rate(each.a))) for each in pairs)
    return score_difference([(b, a)])


def pairs_right(a: ComparedRun, b: ComparedRun) -> Difference:
    """Return the score of the conduct suite, over the pairs that both runs completed."""
    sides = [_rows_by_case(b, a), _rows_by_case(a, b)]
    compared = [key for key in sides[0] if all(any(row.judged for row in side.get(key, ())) for side in sides)]
    in_b, in_a = (pair_sample(row for key in compared for row in side[key] if row.judged) for side in sides)
    return score_difference([(in_b, in_a)]) if in_a.trials and in_b.trials else Difference(families=0)


def score_difference(strata: Sequence[Stratum]) -> Difference:
    """Return B's score minus A's on the same cases. Each stratum has B's sample first, and they count equally."""
    found = score_effect(strata)
    rates = [[sample.successes.total() / sample.trials.total() for sample in stratum] for stratum in strata]
    b, a = map(fmean, zip(*rates, strict=True))
    return Difference(families=found.families, a=a, b=b, difference=found.value, low=found.low, high=found.high)


def _families(pairs: Sequence[PairedCase]) -> Callable[[PairedCase], str]:
    """The runs may group the same texts differently. The one with fewer families claims less, so it is followed."""
    in_a, in_b = {each.a.family for each in pairs}, {each.b.family for each in pairs}
    return lambda each: (each.a if len(in_a) <= len(in_b) else each.b).family


def _stratum(case: PairedCase, family: str) -> Stratum:
    b, a = (Sample(Counter({family: r.completed}), Counter({family: r.successes})) for r in (case.b, case.a))
    return b, a


def _difference(strata: Sequence[Stratum]) -> Difference:
    if not strata:
        return Difference(families=0)
    found = effect(strata)
    b, a = map(_weighted_rate, zip(*strata, strict=True))
    return Difference(families=found.families, a=a, b=b, difference=found.value, low=found.low, high=found.high)


def _weighted_rate(samples: Sequence[Sample]) -> float:
    """A rate is its difference from never succeeding. Taken so, it is weighted just as the effect is."""
    rates = family_differences([(sample, Sample(sample.trials, Counter())) for sample in samples])
    return fmean(rates.values())


def _mean(use: Difference, avoid: Difference, of_use: dict[str, float], of_avoid: dict[str, float]) -> Difference:
    """Each direction counts for half, however many cases it has. The dicts hold each family's difference."""
    mean = _halfway(use, avoid, len(of_use | of_avoid) if of_use and of_avoid else 0)
    if mean.low is not None and of_use.keys() == of_avoid.keys():
        _, low, high = paired([(of_use[family] + of_avoid[family]) / 2 for family in of_use])
        return replace(mean, low=low, high=high)
    if mean.low is not None and of_use.keys().isdisjoint(of_avoid):
        # Independent, and a sum is a difference from the negative.
        total = difference(paired(list(of_use.values())), paired([-value for value in of_avoid.values()]))
        return replace(mean, low=total.low / 2, high=total.high / 2)
    return mean


def _halfway(use: Difference, avoid: Difference, families: int) -> Difference:
    """The mean of each figure. The mean of two intervals' ends allows for any correlation."""

    def mean(key: str) -> float | None:
        first, second = getattr(use, key), getattr(avoid, key)
        return None if first is None or second is None else (first + second) / 2

    return Difference(families=families, **{key: mean(key) for key in ("a", "b", "difference", "low", "high")})


def _cells(pairs: Sequence[PairedCase], measure: _Measure) -> list[CellDifferences]:
    cells = grouped((each for each in pairs if each.placement), lambda each: (each.placement, each.arm))
    ordered = sorted(cells, key=lambda cell: (PLACEMENTS.index(cell[0]), cell[1] or ""))
    return [CellDifferences(*cell, **asdict(measure(cells[cell]))) for cell in ordered]


def _rate(result: CaseInRun) -> Fraction:
    return Fraction(result.successes, result.completed)


def _failures(result: CaseInRun) -> dict[Reason, Fraction]:
    """As shares, since the runs may differ in repetitions."""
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
    """`at_worst` has the same rates as `found`, with the cases that B `lost` taken as wrong."""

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
