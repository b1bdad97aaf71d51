"""A task report as a few plain lines for the terminal."""

from cib_bench.report import escape, wording
from cib_bench.report.console import failure_lines, labelled
from cib_bench.report.tasks import text
from cib_bench.suites.single_turn.report import TaskReport


def task_summary(report: TaskReport) -> str:
    """The lines, with no newline after the last."""
    lines = [f"{notice.title.upper()}: {notice.text}" for notice in text.notices(report)]
    lines += [text.headline(report), *text.basis(report), "", *_figure_lines(report)]
    if report.run:
        lines += [*failure_lines(report), *(labelled(*fact) for fact in text.usage_facts(report))]
    if report.completed_score.rate is not None:
        lines += ["", *_kind_lines(report)]
    return "\n".join(map(escape.terminal, lines))


def _figure_lines(report: TaskReport) -> list[str]:
    figures = text.figures(report)
    width = max((len(figure.fraction) for figure in figures), default=0)
    lines = []
    for figure in figures:
        spread = f"({wording.interval_name(report.confidence)} {wording.interval(figure.estimate)})"
        line = f"{wording.percent(figure.estimate.rate):>5}  {figure.fraction:<{width}}  {spread}"
        if figure.completed != figure.estimate:
            line += f", {wording.percent(figure.completed.rate)} of completed"
        lines.append(labelled(figure.label, line))
    return lines


def _kind_lines(report: TaskReport) -> list[str]:
    width = max(map(len, report.primary_metrics))
    lines = []
    for group in report.by_kind:
        primary = report.primary_metrics[group.kind]
        failed = f", {wording.plural(group.harness_failures, 'harness failure')}" if group.harness_failures else ""
        basis = f"{primary.metric}, {wording.plural(primary.n, 'task')}{failed}"
        lines.append(f"{group.kind:<{width}}  {wording.percent(primary.score):>5}  {basis}")
    return lines
