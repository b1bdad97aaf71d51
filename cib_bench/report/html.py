"""A view as one self-contained page. The templates have a macro for each kind of block."""

from collections.abc import Callable
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from cib_bench.report import escape, wording
from cib_bench.report.view import Medium, View, shown


def render_html(view: View) -> str:
    return _pages().get_template("page.html.j2").render(view=view)


def template_environment(package: str, escaper: Callable[[str], str]) -> Environment:
    """For a package's `templates`. Every value that one prints goes through `escaper`, so none can forget it."""
    environment = Environment(
        loader=PackageLoader(package),
        # In Markdown too: it marks what a macro returns as Markup, which keeps that from being escaped twice.
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else Markup(escaper(str(value))),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(span=wording.span, points=wording.points)
    environment.filters.update(percent=wording.percent, interval=wording.interval, number="{:,}".format)
    return environment


@cache
def _pages() -> Environment:
    environment = template_environment("cib_bench.report", escape.html)
    environment.filters.update(shown=lambda blocks: shown(blocks, Medium.HTML), kind=lambda block: type(block).__name__)
    return environment
