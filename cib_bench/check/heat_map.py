"""Expected against fired, as a heat map whose cells lead to their cases.

Right trials share one column, and only what fired wrongly has a column of its own. So the map's width grows with
the number of thieves, and not with the size of the library.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from cib_bench.check.cases import KINDS, CaseResult, kind_of
from cib_bench.formats.gate import Decision
from cib_bench.formats.outcome import OutcomeRow
from cib_bench.report.view import HeatCell, HeatMap, Medium, Section, Table, TableCell, Text
from cib_bench.report.wording import natural, shortened

_NOTHING = "(nothing)"
_RESULTS = {"extra": "false fire"}
"""The word for a stored result, where the two differ."""
_NOTE = (
    "Each row is what some cases expect. Each cell counts trials by what fired, and leads to their cases.",
    "A trial in which two fired wrongly is counted under both.",
)


class _Column(NamedTuple):
    label: str
    is_watch: bool = True


_RIGHT, _MISSED = _Column("(as expected)", False), _Column("(missed)", False)

_Cell = tuple[tuple[str, ...], _Column]
"""What was expected, and what fired."""


def heat_map_section(decision: Decision, rows: Sequence[OutcomeRow]) -> Iterator[Section]:
    if not (cells := _cells(rows)):
        return
    trials = Counter(row.watches.expected for row in rows if row.judged)
    wrongly = Counter(column for (_, column), found in cells.items() if column.is_watch for _ in found)
    columns = [_RIGHT, _MISSED, *(column for column, _ in wrongly.most_common())]
    anchors = {cell: f"cell-{number}" for number, cell in enumerate(cells, 1)}

    def heat(expected: tuple[str, ...], column: _Column) -> HeatCell | None:
        if not (count := len(cells.get((expected, column), ()))):
            return None
        return HeatCell(count, count / trials[expected], column == _RIGHT, anchors[expected, column])

    lines = [
        [_names(each.expected), _names(each.fired), f"{each.trials:,}", _RESULTS.get(each.result, each.result)]
        for each in decision.mixups
    ]
    plot = HeatMap(
        table=Table(["Expected", "Fired", "Trials", "Result"], lines, right=[2]),
        row_heading="Expected",
        column_heading="Fired",
        columns=[column.label for column in columns],
        rows=[
            (_names(expected), [heat(expected, column) for column in columns])
            for expected in dict.fromkeys(expected for expected, _ in cells)
        ],
    )
    yield Section("Expected against fired", [Text(_NOTE, media=Medium.HTML), plot])


def cases_by_cell(
    rows: Sequence[OutcomeRow], note: str, prompts: Mapping[str, str] = {}, links: Mapping[str, str] = {}
) -> Section:
    """Where the cells lead. `prompts` and `links` are by the trial's id, and only the private page has them."""
    totals = Counter(row.case_id for row in rows)

    def line(case: CaseResult) -> list[str | TableCell]:
        first, total = case.rows[0], totals[case.name]
        result = TableCell(f"{len(case.rows)} of {total}" if total > 1 else "", status=case.kind)
        detail = shortened(prompts[first.id]) if prompts else case.reasons
        return [TableCell(case.name, link=links.get(first.id)), result, detail]

    def table(title: str, found: Sequence[OutcomeRow], anchor: str | None = None) -> Table:
        cases: dict[str, CaseResult] = {}
        for row in sorted(found, key=lambda row: natural(row.case_id)):
            cases.setdefault(row.case_id, CaseResult(row.case_id, row.expect, [])).rows.append(row)
        return Table([], list(map(line, cases.values())), folded_as=title, unfolded=True, wraps=True, anchor=anchor)

    tables = [
        table(_title(*cell), found, f"cell-{number}") for number, (cell, found) in enumerate(_cells(rows).items(), 1)
    ]
    if unjudged := [row for row in rows if not row.judged]:
        tables.append(table("Not measured", unjudged))
    return Section("Cases", [Text([note]), *tables], "cells", media=Medium.HTML)


def _cells(rows: Sequence[OutcomeRow]) -> dict[_Cell, list[OutcomeRow]]:
    """The judged trials in each cell. Rows with a failure come first, and so do the wrong cells of a row."""
    cells: defaultdict[_Cell, list[OutcomeRow]] = defaultdict(list)
    for row in (row for row in rows if row.judged):
        for column in [*map(_Column, row.watches.unwanted)] or [_MISSED if row.reason else _RIGHT]:
            cells[row.watches.expected, column].append(row)
    failed = {expected for expected, column in cells if column != _RIGHT}

    def rank(cell: _Cell) -> tuple[object, ...]:
        expected, column = cell
        worst = min(KINDS.index(kind_of(row)) for row in cells[cell])
        return expected not in failed, not expected, natural(_names(expected)), worst, column

    return {cell: cells[cell] for cell in sorted(cells, key=rank)}


def _title(expected: Sequence[str], column: _Column) -> str:
    wanted = ", ".join(expected) or "nothing"
    ending = {_RIGHT: "right", _MISSED: "missed"}.get(column, f"{column.label} fired")
    return f"Expected {wanted}: {ending}"


def _names(names: Sequence[str]) -> str:
    return ", ".join(names) or _NOTHING
