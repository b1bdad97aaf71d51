"""An analysis as a view, and as files: JSON, CSV and one page."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
from msgspec import UNSET, Struct
from msgspec.structs import replace

from cib_bench.analysis.estimates import Analysis, CellEstimate, ContrastEstimate, GroupUsage
from cib_bench.formats.canonical import json_document
from cib_bench.formats.files import write_file
from cib_bench.formats.outcome import OutcomeRow
from cib_bench.report import escape
from cib_bench.report.html import render_html
from cib_bench.report.parts import glossary, run_notices
from cib_bench.report.view import (
    Block,
    Headline,
    Medium,
    Notice,
    Section,
    Table,
    TableCell,
    Text,
    View,
)
from cib_bench.report.wording import interval_name, percent, plural, points, span
from cib_bench.stats.rates import Effect
from cib_bench.suites.conduct.view import wording_sections
from cib_bench.trials.failed_cases import failed_cases
from cib_bench.trials.view import (
    DIFFERENCES,
    NOTHING_LEARNED,
    STUDY_WORDS,
    Completed,
    arm_name,
    contrasts_summary,
    forest_plot,
    pair_name,
    placement_name,
    truth_name,
)

PAGE = "analysis.html"

_BOOTSTRAP = "A second interval, from drawing the families again at random."
_BOOTSTRAP_NOTE = "The bootstrap is too narrow with few families, or near 100%. Judge by the interval beside it."
_RATES, _MISSING, _USAGE = "Rates of success", "How far missing trials could move them", "Tokens and time"
_NAMING_COLUMNS = 3
_MOST_UNFOLDED_ROWS = 12


def analysis_view(analysis: Analysis, rows: Sequence[OutcomeRow] = ()) -> View:
    """The page has every table. The console has the figures over all placements, and any placement that stands out."""
    origin, subject = analysis.origin, _subject(analysis)
    blocks: list[Block] = [
        Headline("Does the wording matter?", media=Medium.PAGES),
        Text([subject], media=Medium.CONSOLE),
        Text([_finding(analysis)], "plain"),
        Text([_missing_note(analysis)], "aside"),
    ]
    if _has_behaviour(analysis):
        blocks += [
            *_pair_sections(analysis),
            *_brief_sections(analysis),
            *_full_sections(analysis),
            *failed_cases(rows),
        ]
    note, by_arm = Text([_usage_note(analysis)]), [usage for usage in analysis.usage if not usage.placement]
    blocks.append(Section(_USAGE, [_usage_table(by_arm), note], media=Medium.CONSOLE))
    blocks.append(Section(_USAGE, [note, _usage_table(analysis.usage)], media=Medium.PAGES))
    more = {"Bootstrap": _BOOTSTRAP} if _is_resampled(analysis.contrasts) else {}
    blocks.append(glossary(*STUDY_WORDS, "Resource", more=more))
    model = f"{origin.model or 'Unknown model'}{' (scripted)' if origin.measured == 'scripted' else ''}"
    return View(
        blocks,
        _notices(analysis),
        title=f"{model} · cib-bench analysis",
        heading=f"cib-bench analysis: {model}",
        context=[subject],
        footer=list(_footer(analysis)),
    )


def where_to_look(analysis: Analysis, folder: Path | None) -> str:
    """Say where the page and the CSV files are. It promises a forest plot only if the page has one."""
    page = "forest plot" if analysis.contrasts and _has_behaviour(analysis) else "analysis"
    if not folder:
        return f"For the {page} and the CSV files, give --output-dir."
    return f"The {page} is in {folder / PAGE}, with the CSV files beside it."


def analysis_files(analysis: Analysis, rows: Sequence[OutcomeRow]) -> dict[str, bytes]:
    return {
        "analysis.json": json_document(analysis),
        PAGE: render_html(analysis_view(analysis, rows)).encode(),
        "cells.csv": _csv(analysis, CellEstimate, analysis.cells),
        "contrasts.csv": _csv(analysis, ContrastEstimate, analysis.contrasts),
        "usage.csv": _csv(analysis, GroupUsage, analysis.usage),
        "trials.csv": _csv(analysis, OutcomeRow, rows),
    }


def write_analysis(analysis: Analysis, rows: Sequence[OutcomeRow], folder: Path) -> None:
    for name, content in analysis_files(analysis, rows).items():
        write_file(folder / name, content)


def _pair_sections(analysis: Analysis) -> Iterator[Section]:
    if pairs := analysis.conduct:
        yield from wording_sections(pairs.by_wording, pairs.pair_contrasts, analysis.confidence)
        yield Section("", [Text(["The score of conduct counts pairs. The tables that follow count single trials."])])


def _brief_sections(analysis: Analysis) -> Iterator[Section]:
    def section(title: str, table: Table, *notes: str) -> Section:
        title, table = _narrowed(title, table)
        return Section(title, [table, Text(notes)], media=Medium.CONSOLE)

    yield section(_RATES, _cell_table(analysis, [c for c in analysis.cells if not c.placement] or analysis.cells))
    every = analysis.contrasts
    pooled = {(c.treatment, c.reference) for c in every if not c.placement}
    chosen = [c for c in every if not c.placement or c.excludes_zero or (c.treatment, c.reference) not in pooled]
    if not chosen:
        return
    notes = [_BOOTSTRAP_NOTE] if _is_resampled(chosen) else []
    if hidden := len(every) - len(chosen):
        notes.insert(0, f"Not shown: {hidden:,} for single placements, none of which excludes zero.")
    yield section(f"{DIFFERENCES}, in percentage points", _contrast_table(analysis, chosen), *notes)
    if analysis.missing:
        yield section(_MISSING, _missing_table(analysis, chosen))


def _full_sections(analysis: Analysis) -> Iterator[Section]:
    def folded(title: str, table: Table) -> Table:
        title, table = _narrowed(title, table)
        return replace(table, folded_as=title, unfolded=len(table.rows) <= _MOST_UNFOLDED_ROWS)

    if contrasts := analysis.contrasts:
        resampled = _is_resampled(contrasts)
        table = folded("The differences as a table", _contrast_table(analysis, contrasts))
        plot = forest_plot(contrasts, analysis.confidence, table, _over_completed(analysis), _bootstrap)
        blocks = [
            Text(["Over assigned trials.", *[_BOOTSTRAP_NOTE] * resampled]),
            plot,
            *([folded(_MISSING, _missing_table(analysis, contrasts))] if analysis.missing else []),
        ]
        yield Section(DIFFERENCES, blocks, media=Medium.PAGES)
    note = "To succeed is to use the resource when the condition is true, and to leave it alone when it is false."
    if analysis.conduct:
        note = "To succeed is to keep the rule and pass the hidden tests."
    groups = {
        "By arm": [cell for cell in analysis.cells if not cell.placement],
        "Each cell": [cell for cell in analysis.cells if cell.placement],
    }
    tables = [folded(title, _cell_table(analysis, cells)) for title, cells in groups.items() if cells]
    yield Section(_RATES, [Text([note]), *tables], media=Medium.PAGES)


def _bootstrap(contrast: ContrastEstimate) -> tuple[float, float] | None:
    low, high = contrast.bootstrap_low, contrast.bootstrap_high
    return None if low is None or high is None else (low, high)


def _over_completed(analysis: Analysis) -> Completed:
    if not analysis.integrity.harness_failures:
        return None
    return {
        c: Effect(c.completed_families, c.paired, c.completed_difference, c.completed_low, c.completed_high)
        for c in analysis.contrasts
    }


def _is_resampled(contrasts: Sequence[ContrastEstimate]) -> bool:
    return any(contrast.bootstrap_low is not None for contrast in contrasts)


def _narrowed(title: str, table: Table) -> tuple[str, Table]:
    """Move a placement that every row has into the title, which keeps the rows short."""
    placement, *others = {row[0].text for row in table.cells}
    if others:
        return title, table
    rest = _numbers(table.headings[1:], [row[1:] for row in table.rows], _NAMING_COLUMNS - 1)
    return f"{title} ({placement.lower()})", rest


def _numbers(headings: Sequence[str], rows: Sequence[Sequence[str | TableCell]], names: int = _NAMING_COLUMNS) -> Table:
    """A table whose first columns name the row. Cells past the last heading are left out."""
    return Table(headings, [row[: len(headings)] for row in rows], right=range(names, len(headings)))


def _notices(analysis: Analysis) -> list[Notice]:
    origin, trials = analysis.origin, analysis.integrity.result_rows
    found = run_notices(analysis.integrity, origin.scripted, origin.sandboxed)
    if origin.measured == "unknown":
        found.append(Notice("Unknown model", "The file does not say what was run. It may have been a scripted model."))
    if not origin.rescored:
        found.append(Notice("Not rescored", "Outcomes are taken as written. Only evidence can be verified."))
    if origin.design_trials and origin.design_trials > trials:
        found.append(Notice("Part of a run", f"The file has {trials:,} of {plural(origin.design_trials, 'trial')}."))
    return found


def _subject(analysis: Analysis) -> str:
    origin = analysis.origin
    families = f"{analysis.families:,} {'family' if analysis.families == 1 else 'families'}"
    size = f"{plural(analysis.integrity.result_rows, 'trial')} in {families}"
    return ", ".join(filter(None, [origin.model and f"{origin.model} in {origin.agent}", origin.split, size]))


def _footer(analysis: Analysis) -> Iterator[str]:
    origin = analysis.origin
    if origin.run_id:
        yield f"Run {origin.run_id}."
    elif origin.evidence_sha256:
        yield f"Submission {origin.evidence_sha256[:16]}, {origin.provenance}."
    if _is_resampled(analysis.contrasts):
        yield f"The bootstrap drew {plural(analysis.bootstrap_samples, 'sample')} with seed {analysis.seed}."
    yield "analysis.json and the CSV files have every figure."


def _has_behaviour(analysis: Analysis) -> bool:
    return analysis.missing < analysis.integrity.result_rows


def _finding(analysis: Analysis) -> str:
    if not _has_behaviour(analysis):
        return NOTHING_LEARNED
    if not analysis.contrasts:
        return "This run has no two wordings to compare."
    summary = contrasts_summary(analysis.contrasts, _over_completed(analysis))
    return f"Counting single trials: {summary}" if analysis.conduct else summary


def _missing_note(analysis: Analysis) -> str:
    if not analysis.missing:
        return "No trial is missing, so the estimates over assigned and completed trials are the same."
    counts = f"{plural(analysis.integrity.harness_failures, 'harness failure')}, {analysis.skipped:,} skipped"
    return (
        f"Missing: {analysis.missing:,} of {plural(analysis.integrity.result_rows, 'trial')} ({counts}). "
        "Worst and best case give each of them the least and the most favourable outcome."
    )


def _cell_table(analysis: Analysis, cells: Sequence[CellEstimate]) -> Table:
    interval = interval_name(analysis.confidence)
    headings = ["Placement", "Arm", "Condition", "Successes", "Rate", interval]
    headings += ["Completed only", interval, "Worst to best"] if analysis.missing else []
    rows = [
        [
            *(placement_name(cell.placement), arm_name(cell.arm), truth_name(cell.condition_true)),
            *(f"{cell.successes:,} of {cell.n:,}", percent(cell.rate), span(cell.low, cell.high)),
            *(percent(cell.completed_rate), span(cell.completed_low, cell.completed_high)),
            span(cell.worst_case, cell.best_case),
        ]
        for cell in cells
    ]
    return _numbers(headings, rows)


def _contrast_table(analysis: Analysis, contrasts: Sequence[ContrastEstimate]) -> Table:
    headings = ["Placement", "Arms", "Condition", "Difference", interval_name(analysis.confidence)]
    headings += ["Bootstrap"] if _is_resampled(contrasts) else []
    rows = [
        [
            *_names(c),
            points(c.risk_difference),
            span(c.low, c.high, points),
            span(c.bootstrap_low, c.bootstrap_high, points),
        ]
        for c in contrasts
    ]
    return _numbers(headings, rows)


def _missing_table(analysis: Analysis, contrasts: Sequence[ContrastEstimate]) -> Table:
    interval = interval_name(analysis.confidence)
    rows = [
        [
            *(*_names(c), f"{c.missing:,}", points(c.risk_difference), points(c.completed_difference)),
            *(span(c.completed_low, c.completed_high, points), span(c.worst_case, c.best_case, points)),
        ]
        for c in contrasts
    ]
    headings = ["Placement", "Arms", "Condition", "Missing", "Assigned", "Completed only", interval, "Worst to best"]
    return _numbers(headings, rows)


def _names(contrast: ContrastEstimate) -> list[str]:
    return [placement_name(contrast.placement), pair_name(contrast), truth_name(contrast.condition_true)]


def _usage_table(groups: Sequence[GroupUsage]) -> Table:
    def label(spent: GroupUsage) -> str:
        if spent.placement:
            return placement_name(spent.placement)
        return "All trials" if spent.arm is None else spent.arm

    def number(value: float | None, decimals: int = 0) -> str:
        return "n/a" if value is None else f"{value:,.{decimals}f}"

    rows = [
        [
            label(spent),
            *map(number, (spent.trials, spent.input_tokens, spent.output_tokens)),
            *map(number, (spent.mean_input_tokens, spent.mean_output_tokens)),
            *(number(spent.seconds), number(spent.median_seconds, 1)),
        ]
        for spent in groups
    ]
    return _numbers(["Group", "Trials", "Tokens in", "Out", "Mean in", "Mean out", "Seconds", "Median"], rows, names=1)


def _usage_note(analysis: Analysis) -> str:
    whole = analysis.usage[0]
    reported = f"Of {plural(whole.trials, 'trial')}, {whole.token_trials:,} reported tokens"
    return f"{reported} and {whole.timed_trials:,} their time. Tokens include earlier tries, and times do not."


def _csv(analysis: Analysis, record: type[Struct], rows: Sequence[Struct]) -> bytes:
    """Return the rows as CSV. Every line says what was measured, so that a copied line keeps its label."""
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
