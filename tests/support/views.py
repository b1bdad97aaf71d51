"""A report in each medium, through its suite's view."""

from cib_bench.report.console import render_console
from cib_bench.report.html import render_html
from cib_bench.report.markdown import render_markdown
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.run import Run
from cib_bench.suites import get_suite


def view_of(report):
    return get_suite(report.suite).view(report)


def as_console(report):
    return render_console(view_of(report))


def as_markdown(report):
    return render_markdown(view_of(report))


def as_html(report):
    return render_html(view_of(report))


def write_reports(report, run):
    """Into the folder `report` of the run's."""
    Run(RunFolder(run), record=None).write(report, view_of(report))
