"""An analysis for the terminal: the figures over all placements, and any placement that stands out."""

import unicodedata

from cib_bench.analysis.estimates import Analysis
from cib_bench.report import escape
from cib_bench.report.analysis import text


def analysis_summary(analysis: Analysis) -> str:
    """The lines, with no newline after the last."""
    lines = [f"{notice.title.upper()}: {notice.text}" for notice in text.notices(analysis)]
    lines += [text.subject(analysis), text.finding(analysis), text.missing_note(analysis)]
    if text.has_behaviour(analysis):
        cells = [cell for cell in analysis.cells if not cell.placement] or analysis.cells
        lines += _section("Rates of success", text.cells(analysis, cells))
        lines += _differences(analysis)
    spent = [usage for usage in analysis.usage if not usage.placement]
    lines += [*_section("Tokens and time", text.usage(spent)), text.usage_note(analysis)]
    return "\n".join(map(escape.terminal, lines))


def _differences(analysis: Analysis) -> list[str]:
    every = analysis.contrasts
    pooled = {(c.treatment, c.reference) for c in every if not c.placement}
    shown = [c for c in every if not c.placement or c.excludes_zero or (c.treatment, c.reference) not in pooled]
    if not shown:
        return []
    lines = _section("Differences between arms, in percentage points", text.contrasts(analysis, shown))
    if len(shown) < len(every):
        lines.append(f"Not shown: {len(every) - len(shown):,} for single placements, none of which excludes zero.")
    if any(contrast.bootstrap_low is not None for contrast in shown):
        lines.append(text.BOOTSTRAP_NOTE)
    if analysis.missing:
        lines += _section("How far missing trials could move them", text.missing(analysis, shown))
    return lines


def _section(title: str, table: text.Table) -> list[str]:
    title, table = text.narrowed(title, table)
    rows = [list(map(escape.terminal, row)) for row in (table.headings, *table.rows)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - _width(cell))
        return cell + gap if column < table.labels else gap + cell

    return ["", title, *("  " + "  ".join(padded(*cell) for cell in enumerate(row)) for row in rows)]


def _width(cell: str) -> int:
    """In a terminal's columns."""
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in cell if not unicodedata.combining(c))
