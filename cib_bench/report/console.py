"""A report as a few plain lines for the terminal."""

from typing import TYPE_CHECKING

from cib_bench.formats.outcome import REASONS
from cib_bench.formats.report import Estimate, Rate
from cib_bench.report import escape, wording
from cib_bench.suites.routing.records import Report

if TYPE_CHECKING:
    from cib_bench.suites.single_turn.report import TaskReport

_LABEL_WIDTH = len("Avoided unnecessary use: ")


def console_summary(report: "Report | TaskReport") -> str:
    """The lines, with no newline after the last."""
    if not isinstance(report, Report):
        from cib_bench.report.tasks.console import task_summary  # Here, so that routing never pays for it.

        return task_summary(report)
    lines = [f"{notice.title.upper()}: {notice.text}" for notice in wording.notices(report)]
    lines += [wording.headline(report), *wording.uncounted(report), "", *rate_lines(report), *failure_lines(report)]
    return "\n".join(map(escape.terminal, lines))


def labelled(label: str, text: str) -> str:
    """A line whose text starts in the same column as the summary's."""
    return f"{label + ':' if label else '':<{_LABEL_WIDTH}}{text}"


def rate_lines(report: Report) -> list[str]:
    assigned, completed = report.overall.assigned, report.overall.completed
    rows = [
        ("Required use", assigned.required_use, completed.required_use),
        ("Avoided unnecessary use", assigned.avoided_unnecessary_use, completed.avoided_unnecessary_use),
        ("Mean of both", assigned.mean, completed.mean),
    ]
    width = max(len(_fraction(score)) for _, score, _ in rows)
    lines = []
    for label, score, of_completed in rows:
        if of_completed.rate is None:
            why = "no trial completed" if isinstance(score, Rate) and score.n else "no trial"
            text = f"{'n/a':>5}  {why if isinstance(score, Rate) else 'needs both rates'}"
        else:
            spread = f"({wording.interval_name(report.confidence)} {wording.interval(score)})"
            text = f"{wording.percent(score.rate):>5}  {_fraction(score):<{width}}  {spread}"
            if of_completed != score:
                text += f", {wording.percent(of_completed.rate)} of completed"
        lines.append(labelled(label, text))
    return lines


def failure_lines(report: "Report | TaskReport") -> list[str]:
    failed, assigned = report.integrity.harness_failures, report.counts.assigned
    share = wording.percent(failed / assigned if assigned else None)
    return [labelled("Harness failures", f"{share:>5}  {failed:,} of {assigned:,}")] + [
        labelled("", f"{failure.count:>5,}  {failure.reason}: {REASONS[failure.reason]}")
        for failure in report.failures
        if failure.outcome == "harness_failure"
    ]


def _fraction(estimate: Estimate) -> str:
    return wording.fraction(estimate) if isinstance(estimate, Rate) else ""
