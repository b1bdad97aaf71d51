"""A view as plain lines for the terminal."""

import unicodedata
from collections.abc import Container, Iterator, Sequence

from cib_bench.report import escape
from cib_bench.report.view import (
    Block,
    Card,
    Facts,
    Figure,
    Figures,
    Headline,
    Items,
    Medium,
    Plot,
    Section,
    Table,
    Text,
    View,
    shown,
)
from cib_bench.report.wording import interval, percent

_LABEL_WIDTH = 25


def render_console(view: View) -> str:
    """The lines, with no newline after the last. A verdict comes before even the notices."""
    blocks = shown(view.blocks, Medium.CONSOLE)
    verdicts = [block for block in blocks if isinstance(block, Headline) and block.verdict]
    lines = [line for block in verdicts for line in _lines(block)]
    lines += [f"{notice.title.upper()}: {notice.text}" for notice in view.notices]
    lines += [line for block in blocks if block not in verdicts for line in _lines(block)]
    return "\n".join(map(escape.terminal, lines))


def _lines(block: Block, indent: str = "") -> Iterator[str]:
    """`indent` sets the tables and items of a section off from its title."""
    match block:
        case Headline():
            yield f"{block.verdict.upper()}: {block.text}" if block.verdict else block.text
            yield from block.remarks
        case Text():
            yield from block.sentences
        case Items():
            yield from (f"{indent}{'- ' * block.bulleted}{line}" for line in block.lines)
        case Facts():
            yield from (_labelled(*pair) for pair in block.pairs)
        case Figures():
            width = max((len(figure.fraction) for figure in block.figures), default=0)
            yield ""
            yield from (_labelled(each.label, _figure(each, width, block.interval_name)) for each in block.figures)
        case Table():
            rows = [
                [f"{cell.status or ''} {cell.text}" if cell.status else cell.text for cell in row]
                for row in block.cells
            ]
            yield from (
                indent + line for line in _aligned([block.headings, *rows] if block.headings else rows, block.right)
            )
        case Plot():
            yield from _lines(block.table, indent)
        case Card():
            yield from ("", f"{block.title} {block.aside}".strip())
            yield from (f"  {label}: {text}" for label, text in block.lines)
        case Section():
            yield from ("", block.title) if block.title else ("",)
            for inner in shown(block.blocks, Medium.CONSOLE):
                yield from _lines(inner, "  " if block.title else "")


def _labelled(label: str, text: str) -> str:
    return f"{label + ':' if label else '':<{_LABEL_WIDTH}}{text}"


def _figure(figure: Figure, width: int, interval_name: str) -> str:
    if figure.absent:
        return f"{'n/a':>5}  {figure.absent}"
    line = f"{figure.value:>5}  {figure.fraction:<{width}}  "
    if figure.threshold:
        return f"{line}{figure.threshold.lead} {figure.threshold.demand}"
    line += f"({interval_name} {interval(figure.estimate)})"
    return f"{line}, {percent(figure.completed.rate)} of completed" if figure.completed else line


def _aligned(rows: Sequence[Sequence[str]], right: Container[int]) -> list[str]:
    cells = [list(map(escape.terminal, row)) for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - _width(cell))
        return gap + cell if column in right else cell + gap

    return ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in cells]


def _width(cell: str) -> int:
    """In a terminal's columns."""
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in cell if not unicodedata.combining(c))
