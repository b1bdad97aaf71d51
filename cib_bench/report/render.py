"""A report as JSON, as Markdown and as one self-contained page."""

from collections.abc import Callable
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from cib_bench.formats.canonical import json_document_pieces
from cib_bench.formats.files import write_file
from cib_bench.formats.outcome import REASONS
from cib_bench.report import decision, escape, tables, wording
from cib_bench.report.tasks import text as task_text
from cib_bench.suites.routing.records import Report
from cib_bench.suites.single_turn.report import TaskReport


def write_reports(report: Report | TaskReport, folder: Path) -> None:
    """Write report.json, report.md and report.html into `folder`, which is made if need be."""
    write_file(folder / "report.json", json_document_pieces(report))
    write_file(folder / "report.md", render_markdown(report).encode("utf-8"))
    write_file(folder / "report.html", render_html(report).encode("utf-8"))


def render_markdown(report: Report | TaskReport) -> str:
    return _render(report, "templates/markdown", "report.md.j2", escape.markdown)


def render_html(report: Report | TaskReport) -> str:
    return _render(report, "templates/html", "report.html.j2", escape.html)


def _render(report: Report | TaskReport, folder: str, name: str, escaper: Callable[[str], str]) -> str:
    if isinstance(report, Report):
        return template_environment(__package__, folder, escaper).get_template(name).render(report=report)
    environment = template_environment(f"{__package__}.tasks", folder, escaper, also=folder)
    # The pieces that are borrowed ask `tables` for what to show.
    return environment.get_template(name).render(report=report, text=task_text, tables=task_text)


def template_environment(
    package: str, folder: str, escaper: Callable[[str], str], *, also: str | None = None
) -> Environment:
    """Every value that a template prints goes through `escaper`, so no template can forget it.

    `also` is a folder of the report's own templates, for a page that borrows its style.
    """
    loaders = [PackageLoader(package, folder), *([PackageLoader(__package__, also)] if also else [])]
    environment = Environment(
        loader=ChoiceLoader(loaders),
        # In Markdown too: it marks what a macro returns as Markup, which keeps that from being escaped twice.
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else Markup(escaper(str(value))),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(check=decision, wording=wording, tables=tables, REASONS=REASONS)
    environment.filters.update(
        percent=wording.percent,
        interval=wording.interval,
        fraction=wording.fraction,
        points=wording.points,
        plural=wording.plural,
        number="{:,}".format,
    )
    return environment
