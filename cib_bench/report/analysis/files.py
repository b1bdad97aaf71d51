"""An analysis as files: JSON, CSV and one self-contained page."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from msgspec import UNSET, Struct

from cib_bench.analysis.estimates import Analysis, CellEstimate, ContrastEstimate, GroupUsage
from cib_bench.formats.canonical import json_document
from cib_bench.formats.files import write_file
from cib_bench.formats.outcome import OutcomeRow
from cib_bench.report import escape
from cib_bench.report.analysis import text
from cib_bench.report.render import template_environment

PAGE = "analysis.html"


def analysis_files(analysis: Analysis, rows: Sequence[OutcomeRow]) -> dict[str, bytes]:
    environment = template_environment("cib_bench.report", "templates/html", escape.html)
    return {
        "analysis.json": json_document(analysis),
        PAGE: environment.get_template("analysis.html.j2").render(analysis=analysis, text=text).encode("utf-8"),
        "cells.csv": _csv(analysis, CellEstimate, analysis.cells),
        "contrasts.csv": _csv(analysis, ContrastEstimate, analysis.contrasts),
        "usage.csv": _csv(analysis, GroupUsage, analysis.usage),
        "trials.csv": _csv(analysis, OutcomeRow, rows),
    }


def write_analysis(analysis: Analysis, rows: Sequence[OutcomeRow], folder: Path) -> None:
    for name, content in analysis_files(analysis, rows).items():
        write_file(folder / name, content)


def _csv(analysis: Analysis, record: type[Struct], rows: Sequence[Struct]) -> bytes:
    """Every line says what was measured, so that no line copied out of the file loses its label."""
    origin = analysis.origin
    label: dict[str, object] = {"format": analysis.format, "measured": origin.measured, "model": origin.model}
    label |= {"integrity_passed": analysis.integrity.passed}
    fields = [name for name in record.__struct_fields__ if name not in label]
    lines = [[*label.values(), *(getattr(row, name) for name in fields)] for row in rows]
    # As objects, or a column of counts with a gap in it would be written as floats.
    table = pd.DataFrame([list(map(_cell, line)) for line in lines], columns=[*label, *fields], dtype=object)
    for column, note in (("low", "note"), ("completed_low", "completed_note")):
        if column in table:
            table[note] = table[column].isna().map({True: "not estimable", False: ""})
    # Excel takes a file with no byte-order mark to be in the system's own encoding.
    return table.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def _cell(value: object) -> object:
    if value is UNSET:
        return None
    return escape.spreadsheet(value) if isinstance(value, str) else value
