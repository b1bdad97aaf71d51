"""What a design must satisfy to be published as a split."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from cib_bench.formats.design import DesignRow
from cib_bench.formats.errors import InputError
from cib_bench.suites.routing.resources import check_runnable
from cib_bench.suites.single_turn import Reply, SingleTurnSuite


def validate_split(name: str, rows: Sequence[DesignRow], *, crossed: bool) -> None:
    """A `crossed` split is balanced in each placement and arm. A chosen set of trials need only be so overall."""
    _require_unique(name, [row.id for row in rows])
    if {row.oracle.expect for row in rows} != {"use", "avoid"}:
        raise InputError("a split needs both trials that call for the resource and trials that do not", name)

    cells: dict[str, Counter[bool | None]] = {}
    for row in rows:
        check_runnable(row, name)
        if row.condition_true is not None and row.condition_true != (row.oracle.expect == "use"):
            raise InputError("`oracle.expect` contradicts `condition_true`", name, id=row.id)
        cell = f" at {row.placement} in the arm {row.arm!r}" if crossed else ""
        cells.setdefault(cell, Counter())[row.condition_true] += 1
    for cell, truths in cells.items():
        if truths[True] != truths[False]:
            raise InputError(f"not balanced{cell}: {truths[True]} true trials and {truths[False]} false", name)


def validate_tasks(name: str, suite: SingleTurnSuite[Any], tasks: Sequence[Any]) -> None:
    _require_unique(name, [task.id for task in tasks])
    for task in tasks:
        scores = [suite.grade(task, Reply(suite.sample_reply(task, right=right))).score for right in (True, False)]
        if scores != [1, 0]:
            raise InputError(f"a right and a wrong answer must score 1 and 0, not {scores}", name, id=task.id)


def _require_unique(name: str, ids: list[str]) -> None:
    for trial_id, count in Counter(ids).items():
        if count > 1:
            raise InputError("the split repeats this id", name, id=trial_id)
