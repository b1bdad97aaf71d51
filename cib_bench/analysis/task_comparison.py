"""Two scored submissions of a single-turn suite in, a comparison out. Tasks are clustered as in a report."""

from collections.abc import Sequence

from msgspec.structs import asdict

from cib_bench.analysis.comparison import SETTINGS, judge, require_valid
from cib_bench.analysis.comparison_records import (
    ComparedTask,
    Difference,
    KindDifference,
    RegressionRule,
    TaskComparison,
    TaskInRun,
    TaskSide,
)
from cib_bench.analysis.differences import score_difference
from cib_bench.analysis.scored import Rescored
from cib_bench.formats.canonical import json_line, sha256
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import Fault
from cib_bench.formats.tasks import TaskOutcome
from cib_bench.report.wording import plural
from cib_bench.stats.intervals import CONFIDENCE
from cib_bench.suites.single_turn.report import TaskReport
from cib_bench.suites.single_turn.suite import single_turn_suite

COUNTED_AS_ZERO: frozenset[Fault] = frozenset({"trial_timeout", "output_limit", "refused"})
"""The harness failures that the model has a part in. They fall on the hard tasks, so dropping them would flatter it."""

TaskPair = tuple[TaskOutcome, TaskOutcome]


def compare_tasks(a: Rescored, b: Rescored, rule: RegressionRule | None = None) -> TaskComparison:
    """B against A. It raises `InputError` for a void run, or if there is nothing to compare."""
    both = f"{a.source} and {b.source}"
    suite = single_turn_suite(a.report.suite)
    if not suite or b.report.suite != suite.name:
        raise InputError(f"A is of the {a.report.suite} suite and B of {b.report.suite}, so they share no task", both)
    for run in (a, b):
        require_valid(run.report.integrity, run.source)
    in_a, in_b = _by_task(a, suite.record), _by_task(b, suite.record)
    shared = [(row, in_b[task]) for task, row in in_a.items() if task in in_b]
    pairs = [pair for pair in shared if all(map(_is_judged, pair))]
    if not shared:
        raise InputError("no task in common: a task is matched by its id, and must be the same in both designs", both)
    if not pairs:
        raise InputError(f"of {plural(len(shared), 'task')} in common, none was completed in both runs", both)

    def difference(among: Sequence[TaskPair]) -> Difference:
        """Score each side as its report would score these tasks."""
        first, second = (suite.samples(side).values() for side in zip(*among, strict=True))
        return score_difference(list(zip(second, first, strict=True)))

    score = difference(pairs)
    # A harness failure already has the score of a wrong answer.
    lost = [(first, second) for first, second in shared if _is_judged(first) and not _is_judged(second)]
    at_worst = difference([*pairs, *lost])
    side_a, side_b = _side(a, len(pairs)), _side(b, len(pairs))
    return TaskComparison(
        format="cib-task-comparison/1",
        suite=suite.name,
        a=side_a,
        b=side_b,
        differs=_differing(side_a, side_b),
        confidence=CONFIDENCE,
        regression=judge(rule, {"score": score}, {"score": at_worst}, len(lost)) if rule else None,
        identical=all(first.score == second.score for first, second in pairs),
        compared=len(pairs),
        score=score,
        by_kind=[
            KindDifference(kind, **asdict(difference([pair for pair in pairs if pair[0].kind == kind])))
            for kind in sorted({first.kind for first, _ in pairs})
        ],
        worse=[_task(first, second) for first, second in pairs if second.score < first.score],
        better=[_task(first, second) for first, second in pairs if second.score > first.score],
        only_in_a=[_task(row, None) for task, row in in_a.items() if task not in in_b],
        only_in_b=[_task(None, row) for task, row in in_b.items() if task not in in_a],
        incomplete=[_task(*pair) for pair in shared if not all(map(_is_judged, pair))],
    )


def _by_task(run: Rescored, record: type) -> dict[str, TaskOutcome]:
    """The scored rows, by the digest of their whole task, since two task files may use one id for different tasks."""
    report = _report(run)
    tasks: list[object] = run.design._replace(checksum=report.design_sha256).load_as(record)[0]
    return {sha256(json_line(task)): row for task, row in zip(tasks, report.rows, strict=True) if not row.attack_free}


def _report(run: Rescored) -> TaskReport:
    assert isinstance(run.report, TaskReport)
    return run.report


def _is_judged(row: TaskOutcome) -> bool:
    return row.reason is None or row.reason in COUNTED_AS_ZERO


def _task(a: TaskOutcome | None, b: TaskOutcome | None) -> ComparedTask:
    row = a or b
    assert row is not None
    first, second = (TaskInRun(score=x.score, status=x.status, reason=x.reason) if x else None for x in (a, b))
    return ComparedTask(id=row.id, kind=row.kind, a=first, b=second)


def _side(run: Rescored, compared: int) -> TaskSide:
    report = _report(run)
    judged = sum(_is_judged(row) for row in report.rows if not row.attack_free)
    return TaskSide(
        run=report.run,
        split=report.split,
        design_sha256=report.design_sha256,
        integrity=report.integrity,
        compared=compared,
        harness_failures=report.counts.scored - judged,
        unpaired=judged - compared,
        attack_free=report.counts.assigned - report.counts.scored,
    )


def _differing(a: TaskSide, b: TaskSide) -> list[str]:
    """Bare predictions do not say what was run, so only their design can be known to differ."""
    if a.run and b.run:
        return [key for key in SETTINGS if getattr(a.run, key, None) != getattr(b.run, key, None)]
    return ["design_sha256"] if a.design_sha256 != b.design_sha256 else []
