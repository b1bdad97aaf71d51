"""A check's result in one screen. What does not fit is on its pages."""

from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import shorten

from msgspec.structs import replace

from cib_bench.report.alike import grouped
from cib_bench.report.console import render_console
from cib_bench.report.view import Block, Items, Medium, Notice, Plot, Section, Table, Text, View, shown
from cib_bench.report.wording import plural

SCREEN_LINES = 60
_SIZES = ((20, 8), (12, 5), (10, 4), (8, 3), (6, 3), (6, 2), (4, 2), (3, 2), (3, 1), (2, 1))
"""The rows of each table and the number of failures, from the most to the least that is worth showing."""
_MOST_CHARS = 160


def in_one_screen(view: View, failures: Sequence[Section], lines: int) -> View:
    """Return the view with as many rows and failures as fit in `lines`. Both come with the worst first."""
    notices = list(_once_each(view.notices))
    for rows, told in _SIZES:
        blocks = [_cut(block, rows) if isinstance(block, Section) else block for block in view.blocks]
        more = plural(len(failures) - told, "more failure")
        rest = [Section("", [Text([f"The private page has {more}, each with the command that reruns it."])])]
        fitted = replace(view, notices=notices, blocks=[*blocks, *failures[:told], *rest[: len(failures) > told]])
        if render_console(fitted).count("\n") < lines:
            break
    return fitted


def _once_each(notices: Sequence[Notice]) -> Iterator[Notice]:
    by_text = {notice.text: notice for notice in notices}
    for first, *others in grouped(by_text):
        yield by_text[first]._replace(text=first + (f" (and {len(others):,} more like it)" if others else ""))


def _cut(section: Section, most: int) -> Section:
    def blocks() -> Iterator[Block]:
        for each in shown(section.blocks, Medium.CONSOLE):
            block = each.table if isinstance(each, Plot) else each
            if isinstance(block, Table):
                yield from _first_rows(block, most)
            elif isinstance(block, Text):
                yield replace(block, sentences=[shorten(s, _MOST_CHARS, placeholder=" ...") for s in block.sentences])
            else:
                yield block

    return replace(section, blocks=list(blocks()))


def _first_rows(table: Table, most: int) -> list[Block]:
    """Return the table's first rows, and a count of the rest. Rules that fail the check keep their rows the longest."""
    statuses = [next((cell.status for cell in row if cell.status), None) for row in table.cells]
    most = max(most, min(statuses.count("broken") + statuses.count("unjudged"), _SIZES[0][0]))
    if len(statuses) <= most + 1:
        return [table]
    counts = ", ".join(f"{count:,} {status}" for status, count in Counter(statuses[most:]).items() if status)
    rest = f"and {len(statuses) - most:,} more{counts and f' ({counts})'}, which the report has"
    return [replace(table, rows=table.rows[:most]), Items([rest])]
