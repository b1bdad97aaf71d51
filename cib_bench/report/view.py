"""A result as data: a headline, notices, figures, tables and plots. The console, Markdown and HTML each render any.

Every text in a view is plain, and each renderer escapes it.
"""

from collections.abc import Container, Sequence
from enum import Flag, auto
from typing import Literal, NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from cib_bench.formats.report import Estimate
from cib_bench.report.wording import percent


class Medium(Flag):
    CONSOLE = auto()
    MARKDOWN = auto()
    HTML = auto()
    PAGES = MARKDOWN | HTML
    ALL = CONSOLE | PAGES


class Notice(NamedTuple):
    """Something that changes what the numbers mean, so it is shown before them."""

    title: str
    text: str
    fatal: bool = False


class Block(Struct, frozen=True, kw_only=True):
    media: Medium = Medium.ALL
    """Where it is shown. A console has room for less than a page."""


class Headline(Block, frozen=True):
    """The result in one sentence."""

    text: str
    remarks: Sequence[str] = ()
    verdict: str | None = None
    name: str | None = None
    """Of the check that has the verdict."""
    introduction: str | None = None
    """For a reader who was sent the page, and has not seen what was run."""


class Text(Block, frozen=True):
    """A paragraph. On the console each sentence has its own line."""

    sentences: Sequence[str]
    tone: Literal["plain", "quiet", "aside"] = "quiet"
    one_per_line: bool = False
    """In Markdown's source too."""


class Items(Block, frozen=True):
    """Lines that stay apart, and keep their spacing on the console."""

    lines: Sequence[str]
    bulleted: bool = False
    """On the console too."""


class Facts(Block, frozen=True):
    pairs: Sequence[tuple[str, str]]
    """Labels with their values. A blank label goes on from the one before."""


class Threshold(NamedTuple):
    limit: float | None
    status: str
    demand: str
    places: int = 1
    """The decimal places that it takes to tell the rate from the limit."""

    @property
    def lead(self) -> str:
        """What goes before the demand in a line."""
        return "needs" if self.status == "not met" else f"{self.status}:"


class Figure(NamedTuple):
    label: str
    estimate: Estimate
    fraction: str = ""
    completed: Estimate | None = None
    """The same over completed trials, where harness failures set the two apart."""
    absent: str | None = None
    """Why there is no value to show."""
    threshold: Threshold | None = None
    colour: str = ""
    """A class of the style sheet."""

    @property
    def value(self) -> str:
        return percent(self.estimate.rate, self.threshold.places if self.threshold else 1)


class Figures(Block, frozen=True):
    """The main rates."""

    figures: Sequence[Figure]
    interval_name: str = ""
    unit: str = "trial"
    beside: Literal["completed", "basis", "threshold"] = "basis"
    """What Markdown's table puts beside each rate."""


class TableCell(NamedTuple):
    text: str
    strong: bool = False
    nested: bool = False
    status: str | None = None
    """A word to colour, shown before the text."""
    link: str | None = None
    """The anchor on the same page that it leads to."""


class Table(Block, frozen=True):
    headings: Sequence[str]
    """Empty for a table that needs none."""
    rows: Sequence[Sequence[str | TableCell]]
    right: Container[int] = ()
    """The columns that are aligned to the right."""
    folded_as: str | None = None
    """The title under which a page folds it away."""
    unfolded: bool = False
    wraps: bool = False
    """Its cells are prose."""
    anchor: str | None = None

    @property
    def cells(self) -> list[list[TableCell]]:
        return [[TableCell(cell) if isinstance(cell, str) else cell for cell in row] for row in self.rows]


class Plot(Block, frozen=True, kw_only=True):
    table: Table
    """The same figures, for where nothing can be drawn. A page has it too if it folds."""


class Column(NamedTuple):
    label: str
    colour: str


class RateMark(NamedTuple):
    estimate: Estimate
    completed: Estimate
    basis: str


class RateRow(NamedTuple):
    label: str
    marks: Sequence[RateMark | str]
    """One for each column, or why there is none."""
    nested: bool = False
    code: str | None = None
    """What the files call it."""


class RatePlot(Plot, frozen=True, kw_only=True):
    """A line of dots and intervals for each level of a factor."""

    factor: str
    columns: Sequence[Column]
    rows: Sequence[RateRow]
    interval_name: str
    measure: str = "rate"
    unit: str = "trial"
    shows_completed: bool = False


class EffectMark(NamedTuple):
    difference: float
    low: float | None
    high: float | None
    excludes_zero: bool
    completed: float | None = None
    bootstrap: tuple[float, float] | None = None


class ForestPlot(Plot, frozen=True, kw_only=True):
    """Differences between pairs of arms, in groups. A pair has a mark for each column, or why there is none."""

    columns: Sequence[Column]
    groups: dict[str, dict[str, list[EffectMark | str]]]
    interval_name: str
    shows_bootstrap: bool = False
    shows_completed: bool = False


class CurvePoint(NamedTuple):
    position: int
    """On the axis."""
    estimate: Estimate
    completed: Estimate
    title: str


class CurvePlot(Plot, frozen=True, kw_only=True):
    """A small chart for each series, on an axis that they share."""

    axis: Sequence[str]
    span: str
    """The axis in a few words, for when its labels do not fit."""
    series: dict[str, list[CurvePoint]]
    interval_name: str
    shows_completed: bool = False


class Bar(NamedTuple):
    label: str
    size: int
    code: str | None = None


class BarGroup(NamedTuple):
    title: str
    total: str
    bars: Sequence[Bar]
    longest: int


class BarPlot(Plot, frozen=True, kw_only=True):
    groups: Sequence[BarGroup]


class HeatCell(NamedTuple):
    trials: int
    share: float
    """Of its row, which gives the depth of its colour."""
    right: bool
    link: str


class HeatMap(Plot, frozen=True, kw_only=True):
    """Counts in rows and columns. Each leads to an anchor on the same page."""

    row_heading: str
    column_heading: str
    columns: Sequence[str]
    rows: Sequence[tuple[str, Sequence[HeatCell | None]]]


class Excerpt(NamedTuple):
    """Someone else's texts, shown as they were written."""

    texts: Sequence[str]
    folded_as: str | None = None
    caption: str | None = None
    """Our own words on them. Excerpts with captions stand side by side."""
    is_code: bool = False
    """Under a caption, other texts are set as prose."""


class Card(Block, frozen=True):
    """One trial, with its excerpts by label."""

    title: str
    aside: str
    code: str
    excerpts: Sequence[tuple[str, Sequence[Excerpt]]]
    status: str | None = None
    next_step: str | None = None
    command: str | None = None
    """One that helps with the next step."""
    anchor: str | None = None

    @property
    def lines(self) -> list[tuple[str, str]]:
        """Each text with its label, for where nothing folds."""
        texts = [(label, text) for label, all_ in self.excerpts for one in all_ for text in (one.caption, *one.texts)]
        return [(label, text) for label, text in [*texts, ("Next step", self.next_step), ("Try", self.command)] if text]


class Section(Block, frozen=True):
    title: str
    blocks: Sequence[Block]
    colour: str = ""


class View(Struct, frozen=True):
    blocks: Sequence[Block]
    notices: Sequence[Notice] = ()
    title: str = "cib-bench"
    """For the browser's tab."""
    heading: str = "cib-bench"
    """Markdown's first line."""
    context: Sequence[str] = ()
    """What was run, in a few words at the top of the page."""
    footer: Sequence[str] = ()
    contents: bool = False
    """Whether the page starts with links to its sections."""

    def plus(self, *blocks: Block) -> Self:
        return replace(self, blocks=[*self.blocks, *blocks])


def shown(blocks: Sequence[Block], medium: Medium) -> list[Block]:
    return [block for block in blocks if medium in block.media]
