"""What the pages of studies and of single-turn suites tell a reader, on a phone too."""

import re
from pathlib import Path
from typing import get_args

import pytest

from cib_bench.analysis.view import analysis_files, where_to_look
from cib_bench.cli import main
from cib_bench.report.html import render_html
from cib_bench.report.view import HeatCell, HeatMap, Section, Table, View
from cib_bench.suites import get_suite
from cib_bench.suites.hierarchy.records import AssertionType
from cib_bench.suites.lifecycle.grading import Status, metric
from cib_bench.suites.lifecycle.records import TaskType
from tests.analysis.test_analysis import analysis
from tests.report.test_render import Page
from tests.support.browser import PHONE, browser_page, cut_off
from tests.support.runs import core, diagnostic, report, row, smoke
from tests.support.views import as_html


def study_pages(rows):
    return as_html(report(rows)), analysis_files(analysis(rows), rows)["analysis.html"].decode()


def test_on_a_phone_no_table_is_cut_off_and_intervals_need_no_mouse():
    assert main(["run", "--suite", "hierarchy", "--split", "core", "--provider", "mock", "--output-dir", "run"]) == 0
    with browser_page(PHONE) as tab:
        for html in (Path("run/report/report.html").read_text("utf-8"), *study_pages(core())):
            tab.set_content(html)
            assert cut_off(tab) == []
            counts = tab.locator(".reading .count").all()
            assert counts
            assert all(count.is_visible() and " to " in count.inner_text() for count in counts[:5])


def test_a_study_names_the_family_that_failed_and_not_one_that_met_an_outage():
    rows = [*smoke(), row("use", "miss", case_id="weak"), row("use", "auth", case_id="unlucky")]
    for html in study_pages(rows):
        assert re.search(r"weak\s*1 of 1\s*did not use the resource", Page(html).text)
        assert "unlucky" not in html


@pytest.mark.parametrize(
    ("failed", "bold"), [(["miss"] * 12, True), (["auth"] * 12, False), (["pass", *["auth"] * 11], False)]
)
def test_an_outage_in_one_arm_is_no_bold_effect(failed, bold):
    rows = [row(arm="iff", case_id=f"f{n}") for n in range(12)]
    rows += [row("use", result, arm="if", case_id=f"f{n}") for n, result in enumerate(failed)]
    for html in study_pages(rows):
        assert (' clear"' in html) == bold
        text = Page(html).text
        assert "Bold: the interval excludes zero" in text
        assert ("excludes zero, also over completed trials only" in text) == ("auth" in failed)
        assert ("an arm has no completed trial" in html) == (set(failed) == {"auth"})


def test_a_forest_plot_is_promised_only_if_there_is_one():
    said = [where_to_look(analysis(rows), Path("out")) for rows in (smoke(), diagnostic(), smoke("auth"))]
    assert ["forest plot" in each for each in said] == [True, False, False]


def test_every_code_of_the_single_turn_suites_has_its_meaning():
    lifecycle, hierarchy = get_suite("lifecycle").vocabulary, get_suite("hierarchy").vocabulary
    assert lifecycle.meanings.keys() == {*get_args(TaskType), *get_args(Status), *map(metric, get_args(TaskType))}
    kinds = {task.metadata.conflict_kind for task in get_suite("hierarchy").splits()["core"]()}
    assert hierarchy.meanings.keys() >= {*kinds, *(f"failed_{kind}" for kind in get_args(AssertionType))}


@pytest.mark.parametrize(
    ("suite", "meaning"), [("lifecycle", "over task types"), ("hierarchy", "of the tasks' scores")]
)
def test_the_score_is_explained_as_it_is_computed(suite, meaning):
    assert main(["run", "--suite", suite, "--split", "core", "--provider", "mock", "--output-dir", "run"]) == 0
    assert f"| Score | The mean {meaning}" in Path("run/report/report.md").read_text("utf-8")


def test_a_heat_map_is_all_in_view_or_says_that_it_scrolls():
    def page(thieves):
        columns = ["(as expected)", "(missed)", *(f"a-thieving-skill-{n}" for n in range(thieves))]
        rows = [("the-victim, and-another-with-a-long-name", [HeatCell(12, 0.5, False, "a")] * len(columns))]
        plot = HeatMap(table=Table([], []), row_heading="Expected", column_heading="Fired", columns=columns, rows=rows)
        return render_html(View([Section("Map", [plot])]))

    with browser_page({"width": 1280, "height": 800}) as tab:
        for width, thieves in [(1280, 3), (1280, 20), (1280, 26), (1280, 29), (1280, 60), (720, 3), (720, 20)]:
            tab.set_viewport_size({"width": width, "height": 800})
            tab.set_content(page(thieves))
            is_cut = bool(cut_off(tab))
            assert tab.get_by_text("Scroll sideways").is_visible() == is_cut, (width, thieves)
            assert is_cut == (thieves > {1280: 26, 720: 3}[width]), (width, thieves)
