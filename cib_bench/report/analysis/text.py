"""An analysis in words and tables, which the page and the terminal share. All of it is plain text."""

from collections.abc import Sequence
from typing import NamedTuple

from cib_bench.analysis.estimates import Analysis, CellEstimate, ContrastEstimate, GroupUsage
from cib_bench.report import wording
from cib_bench.report.tables import arm_name, pair_name, placement_name
from cib_bench.report.wording import Notice, percent, plural, points, span

BOOTSTRAP_NOTE = "The bootstrap is too narrow with few families, or near 100%. Judge by the interval beside it."


class Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]
    labels: int
    """How many columns name the row. The rest hold figures."""


def narrowed(title: str, table: Table) -> tuple[str, Table]:
    """A placement that every row has goes into the title, which keeps the rows short."""
    if table.labels == 1 or len({row[0] for row in table.rows}) != 1:
        return title, table
    rest = Table(table.headings[1:], [row[1:] for row in table.rows], table.labels - 1)
    return f"{title} ({table.rows[0][0].lower()})", rest


def notices(analysis: Analysis) -> list[Notice]:
    origin, trials = analysis.origin, analysis.integrity.result_rows
    found = wording.run_notices(analysis.integrity, origin.scripted, origin.sandboxed)
    if origin.measured == "unknown":
        found.append(Notice("Unknown model", "The file does not say what was run. It may have been a scripted model."))
    if not origin.rescored:
        found.append(Notice("Not rescored", "Outcomes are taken as written. Only evidence can be verified."))
    if origin.design_trials and origin.design_trials > trials:
        found.append(Notice("Part of a run", f"The file has {trials:,} of {plural(origin.design_trials, 'trial')}."))
    return found


def subject(analysis: Analysis) -> str:
    origin = analysis.origin
    families = f"{analysis.families:,} {'family' if analysis.families == 1 else 'families'}"
    size = f"{plural(analysis.integrity.result_rows, 'trial')} in {families}"
    return ", ".join(filter(None, [origin.model and f"{origin.model} in {origin.agent}", origin.split, size]))


def has_behaviour(analysis: Analysis) -> bool:
    return analysis.missing < analysis.integrity.result_rows


def finding(analysis: Analysis) -> str:
    """It speaks of completed trials too, so that an outage in one arm never reads as an effect of its wording."""
    if not has_behaviour(analysis):
        return wording.NOTHING_LEARNED
    if not analysis.contrasts:
        return "This run has no two wordings to compare."
    said = wording.contrasts_summary(analysis.contrasts, analysis.integrity.harness_failures)
    if analysis.integrity.harness_failures and (clear := [c for c in analysis.contrasts if c.excludes_zero]):
        held = sum(map(_holds_when_completed, clear))
        said += f" Over completed trials alone, it excludes zero for {held:,} of those {len(clear):,}."
    return said


def missing_note(analysis: Analysis) -> str:
    if not analysis.missing:
        return "No trial is missing, so the estimates over assigned and completed trials are the same."
    counts = f"{plural(analysis.integrity.harness_failures, 'harness failure')}, {analysis.skipped:,} skipped"
    return (
        f"Missing: {analysis.missing:,} of {plural(analysis.integrity.result_rows, 'trial')} ({counts}). "
        "Worst and best case give each of them the least and the most favourable outcome."
    )


def cells(analysis: Analysis, shown: Sequence[CellEstimate]) -> Table:
    interval = wording.interval_name(analysis.confidence)
    headings = ["Placement", "Arm", "Condition", "Successes", "Rate", interval]
    headings += ["Completed only", interval, "Worst to best"] if analysis.missing else []
    rows = [
        [
            *(placement_name(cell.placement), arm_name(cell.arm), _truth(cell.condition_true)),
            *(f"{cell.successes:,} of {cell.n:,}", percent(cell.rate), span(cell.low, cell.high)),
            *(percent(cell.completed_rate), span(cell.completed_low, cell.completed_high)),
            span(cell.worst_case, cell.best_case),
        ][: len(headings)]
        for cell in shown
    ]
    return Table(headings, rows, labels=3)


def contrasts(analysis: Analysis, shown: Sequence[ContrastEstimate]) -> Table:
    headings = ["Placement", "Arms", "Condition", "Difference", wording.interval_name(analysis.confidence)]
    headings += ["Bootstrap"] if analysis.bootstrap_samples else []
    rows = [
        [*_names(c), points(c.risk_difference), wording.interval(c), span(c.bootstrap_low, c.bootstrap_high, points)]
        for c in shown
    ]
    return Table(headings, [row[: len(headings)] for row in rows], labels=3)


def missing(analysis: Analysis, shown: Sequence[ContrastEstimate]) -> Table:
    interval = wording.interval_name(analysis.confidence)
    rows = [
        [
            *(*_names(c), f"{c.missing:,}", points(c.risk_difference), points(c.completed_difference)),
            *(span(c.completed_low, c.completed_high, points), span(c.worst_case, c.best_case, points)),
        ]
        for c in shown
    ]
    headings = ["Placement", "Arms", "Condition", "Missing", "Assigned", "Completed only", interval, "Worst to best"]
    return Table(headings, rows, labels=3)


def usage(shown: Sequence[GroupUsage]) -> Table:
    def number(value: float | None, decimals: int = 0) -> str:
        return "n/a" if value is None else f"{value:,.{decimals}f}"

    rows = [
        [
            placement_name(spent.placement) if spent.placement else "All trials" if spent.arm is None else spent.arm,
            *map(number, (spent.trials, spent.input_tokens, spent.output_tokens)),
            *map(number, (spent.mean_input_tokens, spent.mean_output_tokens)),
            *(number(spent.seconds), number(spent.median_seconds, 1)),
        ]
        for spent in shown
    ]
    return Table(["Group", "Trials", "Tokens in", "Out", "Mean in", "Mean out", "Seconds", "Median"], rows, labels=1)


def usage_note(analysis: Analysis) -> str:
    whole = analysis.usage[0]
    reported = f"Of {plural(whole.trials, 'trial')}, {whole.token_trials:,} reported tokens"
    return f"{reported} and {whole.timed_trials:,} their time. Tokens include earlier tries, and times do not."


def _holds_when_completed(contrast: ContrastEstimate) -> bool:
    low, high = contrast.completed_low, contrast.completed_high
    return low is not None and high is not None and (low > 0 if (contrast.risk_difference or 0) > 0 else high < 0)


def _names(contrast: ContrastEstimate) -> list[str]:
    return [placement_name(contrast.placement), pair_name(contrast), _truth(contrast.condition_true)]


def _truth(condition_true: bool | None) -> str:
    return "none" if condition_true is None else str(condition_true).lower()
