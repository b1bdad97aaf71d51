"""What the pages of studies and of single-turn suites tell a reader, on a phone too."""

import re
from pathlib import Path
from typing import get_args

import pytest

from cib_bench.analysis.view import analysis_files, where_to_look
from cib_bench.cli import main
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
        assert ("an arm has no completed trial" in html) == (set(failed) == {"auth"})


def test_a_forest_plot_is_promised_only_if_there_is_one():
    said = [where_to_look(analysis(rows), Path("out")) for rows in (smoke(), diagnostic(), smoke("auth"))]
    assert ["forest plot" in each for each in said] == [True, False, False]


def test_every_code_of_the_single_turn_suites_has_its_meaning():
    lifecycle, hierarchy = get_suite("lifecycle").vocabulary, get_suite("hierarchy").vocabulary
    assert lifecycle.meanings.keys() == {*get_args(TaskType), *get_args(Status), *map(metric, get_args(TaskType))}
    kinds = {task.metadata.conflict_kind for task in get_suite("hierarchy").splits()["core"]()}
    assert hierarchy.meanings.keys() >= {*kinds, *(f"failed_{kind}" for kind in get_args(AssertionType))}
