"""Each renderer takes any view, whoever made it."""

import pytest

from cib_bench.formats.report import Estimate
from cib_bench.report import view
from cib_bench.report.console import render_console
from cib_bench.report.html import render_html
from cib_bench.report.markdown import render_markdown

WORD = "<b>|word"
HALF = Estimate(rate=0.5, low=0.25, high=0.75, cases=4)
TABLE = view.Table(["Name", "Value"], [[WORD, "1"]])
COLUMNS = [view.Column("Rate", "score")]
BLOCKS = [
    view.Headline(WORD, verdict="pass", name="demo"),
    view.Text([WORD]),
    view.Items([WORD]),
    view.Facts([("Label", WORD)]),
    view.Figures([view.Figure(WORD, HALF, "2 of 4")], "95% interval"),
    TABLE,
    view.RatePlot(
        table=TABLE,
        factor="",
        columns=COLUMNS,
        rows=[view.RateRow(WORD, [view.RateMark(HALF, HALF, "")])],
        interval_name="",
    ),
    view.ForestPlot(
        table=TABLE, columns=COLUMNS, groups={"All": {WORD: [view.EffectMark(0.1, 0, 0.2, False)]}}, interval_name=""
    ),
    view.CurvePlot(
        table=TABLE, axis=["1"], span="", series={WORD: [view.CurvePoint(0, HALF, HALF, "")]}, interval_name=""
    ),
    view.BarPlot(table=TABLE, groups=[view.BarGroup("Bars", "1", [view.Bar(WORD, 1)], 1)]),
    view.HeatMap(
        table=TABLE, row_heading="", column_heading="", columns=[WORD], rows=[("Row", [view.HeatCell(1, 1, True, "a")])]
    ),
    view.Card("Trial", "", "id", [("Prompt", [view.Excerpt([WORD])])]),
    view.Section("Part", [view.Text([WORD])]),
]


def test_every_kind_of_block_is_tried():
    kinds = {*view.Block.__subclasses__(), *view.Plot.__subclasses__()} - {view.Plot}
    assert set(map(type, BLOCKS)) == kinds


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: type(block).__name__)
@pytest.mark.parametrize(
    ("render", "escaped"), [(render_console, WORD), (render_markdown, r"\<b\>\|word"), (render_html, "&lt;b&gt;|word")]
)
def test_a_block_shows_its_text_as_text(block, render, escaped):
    assert escaped in render(view.View([block]))


def test_a_block_appears_only_in_its_media():
    only = view.View([view.Text(["secret"], media=view.Medium.CONSOLE)])
    assert ["secret" in render(only) for render in (render_console, render_markdown, render_html)] == [
        True,
        False,
        False,
    ]
