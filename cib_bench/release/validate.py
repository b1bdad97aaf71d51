"""What a design must satisfy to be published as a split."""

from collections import Counter
from collections.abc import Sequence

from cib_bench.formats.design import DesignRow
from cib_bench.formats.errors import InputError
from cib_bench.suites.routing.resources import check_runnable


def validate_split(name: str, rows: Sequence[DesignRow], *, crossed: bool) -> None:
    """A `crossed` split is balanced in each placement and arm. A chosen set of trials need only be so overall."""
    for trial_id, count in Counter(row.id for row in rows).items():
        if count > 1:
            raise InputError("the split repeats this id", name, id=trial_id)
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
