import re
from html.parser import HTMLParser

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cib_bench.formats.canonical import json_document
from cib_bench.report import escape
from cib_bench.report.wording import percent
from tests.support.runs import core, diagnostic, report, row, smoke
from tests.support.views import as_console, as_html, as_markdown, write_reports

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
AWKWARD = '<b x="1">a|b</b> *c* [d](e) `f` &amp; {{ 1 }} _g_ \\ 模型'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += "" if self.lasttag == "style" else data


def pages(result):
    return Page(as_html(result)), Page(MARKDOWN.render(as_markdown(result)))


def texts(result):
    """What a reader sees in the page, in the Markdown and in the terminal."""
    return [page.text for page in pages(result)] + [as_console(result)]


def test_three_files_are_written_into_a_new_folder(tmp_path):
    result = report(smoke(), model="模型")
    write_reports(result, tmp_path / "new")
    written = {path.name: path.read_bytes() for path in (tmp_path / "new/report").iterdir()}
    assert written.keys() == {"report.json", "report.md", "report.html"}
    assert written["report.json"] == json_document(result)
    assert all("模型".encode() in content for content in written.values())


@pytest.mark.parametrize(
    ("rows", "headline"),
    [
        (smoke(), "used the resource in 3 of 3 trials that called for it, and left it alone in 3 of 3 that did not."),
        (core(), "completed trials that called for it"),
        (diagnostic(), "in 6 of 6 trials that called for it, and left it alone in 12 of 12"),
        (smoke("auth"), "because no trial completed"),
        (smoke("skipped"), "because no trial completed"),
        ([row(arm=None)], "in 1 of 1 trial that called for it. No trial tested whether it leaves it alone."),
        ([row("avoid"), row("use", "crash")], "No completed trial tested whether it uses it."),
    ],
)
def test_every_format_gives_the_result_in_words(rows, headline):
    for text in texts(report(rows)):
        assert headline in text
        assert "None" not in text


@pytest.mark.parametrize(
    ("more_rows", "change", "flag"),
    [
        ([], {"scripted": "logic"}, "scripted model"),
        ([], {"sandboxed": False}, "no sandbox"),
        ([row("use", "study_timeout")], {}, "integrity failed"),
    ],
)
def test_what_changes_the_meaning_is_flagged_before_the_result(more_rows, change, flag):
    for flagged, plain in zip(texts(report([*smoke(), *more_rows], **change)), texts(report(smoke())), strict=True):
        assert flagged.lower().index(flag) < flagged.index("The agent used")
        assert flag not in plain.lower()


def test_an_outage_names_its_cause_and_shows_no_rate_of_behaviour():
    for text in texts(report(smoke("auth"))):
        assert "endpoint refused the credentials" in text
        assert not re.search(r"\b0%", text)


def test_the_console_aligns_the_score_the_completed_rate_and_the_reasons():
    assert as_console(report([*smoke(), row("use", "crash")])).splitlines()[-5:] == [
        "Required use:            75.0%  3 of 4  (95% interval 15.5% to 95.4%), 100% of completed",
        "Avoided unnecessary use:  100%  3 of 3  (95% interval 20.7% to 100%)",
        "Mean of both:            87.5%          (95% interval 18.1% to 98.0%), 100% of completed",
        "Harness failures:        14.3%  1 of 7",
        "                             1  crash: the agent ended without finishing its turn",
    ]


def test_the_plot_draws_the_rate_and_its_interval():
    rows = [row("use", "pass" if i < 81 else "miss", case_id=str(i)) for i in range(263)]
    plot = as_html(report(rows)).partition('<table class="plot">')[2]
    assert 'x1="25.53%" x2="36.62%"' in plot
    assert 'cx="30.80%"' in plot


def test_the_page_needs_no_script_and_loads_nothing():
    html = as_html(report(core()))
    page = Page(html)
    assert "script" not in page.tags
    assert [value for name, value in page.attributes if name in ("src", "href")] == ["data:,"]
    assert not re.search(r"url\(|@import|https?:", html)


def test_users_text_stays_text():
    def named(text):
        return report([row(arm=text)], model=text, name=text, version=text, backend=text, scripted=text, split=text)

    awkward = named(AWKWARD + "\n# \x1b[2J\u202e")
    for page, plain in zip(pages(awkward), pages(named("NAME")), strict=True):
        assert page.tags == plain.tags
        assert page.text == plain.text.replace("NAME", AWKWARD + r"\n# \x1b[2J\u202e")
    assert AWKWARD + r"\n# \x1b[2J\u202e" in as_console(awkward)


@given(st.text("a1 _*`[]()<>|&;~#!\\-+=.:/\n\t", min_size=1).filter(str.strip))
@example("1. a")
@example("---")
def test_escaped_markdown_reads_back_unchanged(text):
    expected = escape.terminal(text).strip()
    paragraph = Page(MARKDOWN.render(escape.markdown(text)))
    assert (paragraph.tags, paragraph.text.strip()) == (["p"], expected)
    assert Page(MARKDOWN.render(f"| {escape.markdown(text)} |\n|---|")).text.strip() == expected


def test_ordinary_names_are_left_readable():
    for name in ("gpt-5.6", "if_else_not", "org/model:7b", "می\u200cشود"):
        assert escape.markdown(name) == escape.terminal(name) == escape.html(name) == name


def test_rounding_never_claims_all_or_none():
    assert [percent(rate) for rate in (0, 0.00001, 0.99999, 1)] == ["0%", "0.1%", "99.9%", "100%"]


def test_right_to_left_text_keeps_its_marks_but_cannot_reorder_its_neighbours():
    needed = "نسخة \u200f(2)\u200e \u2066a.md\u2069 \u202bنص\u202c"
    assert escape.html(needed) == escape.terminal(needed) == needed
    assert escape.html("نص \u202eabc\u202c \u2067") == r"نص \u202eabc\u202c \u2067"
    assert escape.html("a\u200fb") == r"a\u200fb"
