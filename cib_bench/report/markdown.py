"""A view as Markdown."""

from collections.abc import Iterator

from cib_bench.report.escape import markdown as escaped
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
    TableCell,
    Text,
    View,
    shown,
)
from cib_bench.report.wording import interval, percent, plural


def render_markdown(view: View) -> str:
    paragraphs = [f"# {escaped(view.heading)}"]
    paragraphs += [f"> **{escaped(notice.title)}.** {escaped(notice.text)}" for notice in view.notices]
    paragraphs += [text for block in shown(view.blocks, Medium.MARKDOWN) for text in _paragraphs(block)]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _paragraphs(block: Block) -> Iterator[str]:
    match block:
        case Headline():
            verdict = f"**{block.verdict.upper()}** ({escaped(block.name or '')}): " if block.verdict else ""
            yield verdict + escaped(" ".join([block.text, *block.remarks]))
            yield "" if block.verdict else escaped(block.introduction or "")
        case Text():
            yield ("\n" if block.one_per_line else " ").join(map(escaped, block.sentences))
        case Items():
            yield "\n".join(f"- {escaped(line)}" for line in block.lines)
        case Facts():
            yield _table(Table(["Fact", "Value"], block.pairs))
        case Figures():
            yield _table(_figures_table(block)) if block.figures else ""
        case Table():
            yield _table(block)
        case Plot():
            yield _table(block.table)
        case Card():
            yield f"### {escaped(block.title)}"
            yield _table(Table([block.aside, block.code], block.lines))
        case Section():
            yield f"## {escaped(block.title)}" if block.title else ""
            for inner in shown(block.blocks, Medium.MARKDOWN):
                yield from _paragraphs(inner)


def _figures_table(block: Figures) -> Table:
    name = block.interval_name
    headings, right = {
        "completed": (["Rate", "Score", name, f"Completed {block.unit}s only", name], (1, 3)),
        "basis": (["Figure", "Value", name, "Basis"], (1,)),
        "threshold": (["Measure", "Rate", f"{block.unit.capitalize()}s", "Threshold", "Result"], (1, 2)),
    }[block.beside]

    def beside(figure: Figure) -> list[str]:
        if figure.threshold:
            return [figure.fraction, figure.threshold.demand, figure.threshold.status]
        completed = figure.completed or figure.estimate
        if block.beside == "completed":
            return [interval(figure.estimate), percent(completed.rate), interval(completed)]
        basis = figure.fraction or plural(figure.estimate.cases, "case")
        of_completed = f"; {percent(completed.rate)} of completed" if figure.completed else ""
        return [interval(figure.estimate), basis + of_completed]

    rows: list[list[str | TableCell]] = [
        [figure.label, TableCell(figure.value, strong=True), *beside(figure)] for figure in block.figures
    ]
    return Table(headings, rows, right)


def _table(table: Table) -> str:
    headings = table.headings or [""] * len(table.rows[0] if table.rows else ())
    rule = "".join("--:|" if column in table.right else "---|" for column in range(len(headings)))
    lines = [" | ".join(map(escaped, headings)), *(" | ".join(map(_cell, row)) for row in table.cells)]
    top, *rows = (f"| {line} |" for line in lines)
    return "\n".join([top, f"|{rule}", *rows])


def _cell(cell: TableCell) -> str:
    text = escaped(f"{cell.status or ''} {cell.text}")
    if cell.strong:
        return f"**{text}**"
    return f"&emsp;{text}" if cell.nested else text
