"""The page, in real Chromium: the one on PATH, or the one that CIB_TEST_CHROMIUM names, which never skips."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from cib_bench.report import wording
from tests.support.designs import ROOT
from tests.support.tasks import as_lines, predictions

SAMPLE = ROOT / "examples/evidence.jsonl"
PHONE = {"width": 375, "height": 700}
DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "<i>mine</i>.jsonl"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def page(served):
    chromium = os.environ.get("CIB_TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no Chromium on PATH, and CIB_TEST_CHROMIUM names none")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        page = playwright.chromium.launch(executable_path=chromium, args=offline).new_page(viewport=PHONE)
        faults = []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: served.url in request.url or faults.append(request.url))
        page.goto(served.url)
        yield page
        assert not faults


def test_a_chosen_file_shows_its_report_which_can_be_saved(page, http):
    page.set_input_files("#file", SAMPLE)
    report = page.frame_locator("iframe")
    expect(report.locator(".tiles")).to_contain_text("50.0%")
    expect(report.locator(".notice").first).to_contain_text("Scripted")
    with page.expect_download() as saved:
        page.get_by_text("Save report.json").click()
    assert saved.value.path().read_bytes() == http.post("/v1/verify", content=SAMPLE.read_bytes()).content


def test_a_dropped_file_shows_the_lines_at_fault_as_text(page):
    page.evaluate(DROP, as_lines(predictions(**{"a/1": "blue", "<img src=x>": "red"})).decode())
    expect(page.locator(".faults li")).to_have_text(["Line 2<img src=x>unknown id: the design has no such trial"])
    expect(page.locator("#outcome .notice")).to_contain_text("<i>mine</i>.jsonl")


def test_a_hidden_split_shows_its_totals(page):
    page.evaluate(DROP, as_lines(predictions(h1="", h2="SECRET-value", h3="")).decode())
    expect(page.locator("#outcome .figure")).to_have_text("50.0% 2 tasks")


def test_tasks_are_paged_and_shown_as_text(page):
    page.click("#next")
    expect(page.locator("#position")).to_contain_text("11 to 20 of")
    page.select_option("#browse", label="hierarchy own.jsonl")
    page.locator("summary", has_text="<b>2</b>").click()
    expect(page.get_by_text("<img src=x onerror=alert(1)>")).to_be_visible()
    expect(page.locator("#next")).to_be_disabled()


def test_results_have_the_reports_figures_and_fit_a_phone(page, served):
    results = served.service.results().results
    expect(page.locator(".ranking .value")).to_have_text([wording.percent(each.score.rate) for each in results])
    expect(page.locator(".ranking .count")).to_have_text([wording.interval(each.score) for each in results])
    expect(page.locator(".ranking th", has_text="scripted:")).to_have_count(sum(each.scripted for each in results))
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
