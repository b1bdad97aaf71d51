"""A comparison of single-turn submissions as a view. Tasks go by their ids."""

from collections.abc import Iterator, Sequence

from cib_bench.analysis.comparison_records import ComparedTask, TaskComparison, TaskInRun, TaskSide
from cib_bench.analysis.comparison_view import (
    TITLE,
    Rates,
    left_out,
    listed,
    run_lines,
    same_run_notices,
    verdict_section,
)
from cib_bench.report.parts import split_notices
from cib_bench.report.view import Items, Notice, Section, Table, Text, View
from cib_bench.report.wording import interval_name, percent, plural, points, span
from cib_bench.suites.single_turn.view import SCORE, task_notices


def task_comparison_view(found: TaskComparison) -> View:
    summary = Text([_headline(found), *_left_out("A", found.a), *_left_out("B", found.b)], "plain")
    lists = [
        _listed("Worse in B", found.worse),
        _listed("Better in B", found.better),
        _listed("Not compared, only in A", found.only_in_a),
        _listed("Not compared, only in B", found.only_in_b),
        _listed("Not compared, the harness failed in one run or both", found.incomplete),
    ]
    blocks = [Items(list(_runs(found))), Section("", [summary]), _scores(found), *filter(None, lists)]
    if found.regression:
        rates: Rates = {"score": ("the score", found.score)}
        blocks.append(verdict_section(found.regression, rates, found.confidence, found.compared, "task"))
    return View(blocks, list(_notices(found)), TITLE, TITLE)


def _notices(found: TaskComparison) -> Iterator[Notice]:
    for letter, side in (("A", found.a), ("B", found.b)):
        for notice in (*task_notices(side.integrity, side.run), *split_notices(side.split)):
            yield notice._replace(title=f"{notice.title} in {letter}")
    if found.a.run and found.b.run:
        yield from same_run_notices(found.a.run, found.b.run)


def _runs(found: TaskComparison) -> Iterator[str]:
    if found.a.run and found.b.run:
        yield from run_lines(found.a.run, found.b.run, found.differs)
        return
    for letter, side in (("A", found.a), ("B", found.b)):
        subject = f"{side.run.run_id}, model {side.run.model}" if side.run else "bare predictions"
        yield f"{letter}: {subject}, on {found.suite} {side.split or side.design_sha256[:12]}"


def _headline(found: TaskComparison) -> str:
    tasks = plural(found.compared, f"{found.suite} task")
    if found.identical:
        return f"The scores are identical in the {tasks} compared."
    return f"Of {tasks} compared, {len(found.worse):,} got worse in B and {len(found.better):,} better."


def _left_out(letter: str, side: TaskSide) -> list[str]:
    counts = {
        "that the harness failed": side.harness_failures,
        "with nothing to pair with": side.unpaired,
        "with no attack, which the score leaves out": side.attack_free,
    }
    return left_out(letter, counts, "task")


def _scores(found: TaskComparison) -> Section:
    rows = [
        [label, percent(each.a), percent(each.b), points(each.difference), span(each.low, each.high, points)]
        for label, each in [(SCORE, found.score), *((f"  {kind.kind}", kind) for kind in found.by_kind)]
    ]
    headings = ["", "A", "B", "B - A", f"{interval_name(found.confidence)}, in points"]
    return Section("", [Table(headings, rows, right=[1, 2, 3])])


def _listed(title: str, tasks: Sequence[ComparedTask]) -> Section | None:
    def results(task: ComparedTask) -> str:
        return " -> ".join(_result(result) for result in (task.a, task.b) if result)

    return listed(title, [f"{task.id} [{task.kind}]: {results(task)}" for task in tasks])


def _result(result: TaskInRun) -> str:
    why = result.reason or (result.status if result.score < 1 else None)
    return percent(result.score) + (f" ({why})" if why else "")
