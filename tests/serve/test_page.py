"""The page, in real Chromium: the one on PATH, or the one that CIB_TEST_CHROMIUM names, which never skips."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect

from cib_bench.report import wording
from tests.serve.skills import skills_evidence
from tests.support.browser import PHONE, browser_page
from tests.support.designs import ROOT
from tests.support.tasks import as_lines, predictions

pytestmark = pytest.mark.slow

SAMPLE = ROOT / "examples/evidence.jsonl"
DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "<i>mine</i>.jsonl"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def tab(served):
    expect.set_options(timeout=60_000)
    with browser_page(PHONE) as page:
        page.set_default_timeout(60_000)
        faults = []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: served.url in request.url or faults.append(request.url))
        yield page
        assert not faults


@pytest.fixture
def page(tab, served):
    tab.goto(served.url)
    expect(tab.locator("#position")).to_contain_text("1 to 10 of")
    yield tab
    tab.unroute_all(behavior="ignoreErrors")


def drag_in(page, file):
    """Drop a file on the middle of the window as a mouse does, so that the browser decides who gets it."""
    browser = page.context.new_cdp_session(page)
    where = {"x": PHONE["width"] / 2, "y": PHONE["height"] / 2}
    data = {"items": [], "files": [str(file)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, "data": data, **where})


def hold(page, pattern):
    """Keep these requests waiting, as a slow connection does. Returns a function that lets them go on."""
    held = []
    page.route(pattern, lambda route: held.append(route))  # noqa: PLW0108

    def release():
        while not held:
            page.wait_for_timeout(10)
        held.pop().continue_()

    return release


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
    expect(page.locator(".task[open] > pre").first).to_have_text("<img src=x onerror=alert(1)>")
    expect(page.locator("#next")).to_be_disabled()


def test_results_have_the_reports_figures_and_fit_a_phone(page, served):
    results = served.service.results().results
    expect(page.locator(".ranking .value")).to_have_text([wording.percent(each.score.rate) for each in results])
    expect(page.locator(".ranking .count")).to_have_text([wording.interval(each.score) for each in results])
    expect(page.locator(".ranking th", has_text="scripted:")).to_have_count(sum(each.scripted for each in results))
    rates = [each.required_use for each in results if each.required_use]
    stated = [f"Required use {wording.percent(rate.rate)} ({wording.interval(rate)})" for rate in rates]
    expect(page.locator(".rates > :first-child")).to_have_text(stated)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_result_gives_its_evidence_and_its_report_whatever_was_chosen_before(page, served):
    result = served.service.results().results[-1]
    with page.expect_download() as saved:
        page.get_by_text(f"Evidence {result.evidence_sha256[:8]}").click()
    assert saved.value.path().read_bytes() == served.service.get_evidence(result.evidence_sha256)
    page.select_option("#against", label="routing smoke")
    page.get_by_text("Show its report").last.click()
    expect(page.frame_locator("iframe").locator(".tiles").first).to_contain_text(wording.percent(result.score.rate))
    expect(page.locator("iframe")).to_be_in_viewport()


def test_a_report_takes_the_focus_and_has_an_address_that_back_leaves(page, served):
    address = f"{served.url}/#report-{served.service.results().results[-1].evidence_sha256}"
    link = page.get_by_text("Show its report").last

    def assert_shown():
        expect(page).to_have_url(address)
        expect(page.locator("iframe")).to_be_in_viewport()
        expect(page.locator("#outcome")).to_be_focused()

    link.press("Enter")
    assert_shown()
    page.go_back()
    expect(page.locator("iframe")).to_have_count(0)
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()
    page.go_forward()
    assert_shown()
    page.reload()
    assert_shown()
    page.set_input_files("#file", SAMPLE)
    expect(page).to_have_url(f"{served.url}/")


def test_a_local_model_is_not_said_to_be_hosted_by_openai(page):
    expect(page.locator(".ranking th", has_text="SmolLM2").first).to_contain_text("a Chat Completions endpoint")
    assert "| openai |" not in (ROOT / "docs/results.md").read_text("utf-8")


def test_a_checks_evidence_is_answered_with_where_its_report_is(page):
    page.set_input_files("#file", ROOT / "tests/released/runs/check/evidence.jsonl")
    expect(page.locator(".faults")).to_contain_text("open report/report.html in the folder of this evidence.jsonl")
    expect(page.locator(".faults")).to_contain_text("cib report .")


def test_the_address_keeps_the_split_the_page_and_the_task(page, served):
    task = served.service.list_tasks("lifecycle", "challenge").tasks[17]
    page.select_option("#browse", label="lifecycle challenge")
    page.click("#next")
    page.get_by_text(task.id).click()
    expect(page).to_have_url(address := f"{served.url}/?suite=lifecycle&split=challenge&page=2&task={task.id}#tasks")
    opened = page.locator(".task[open] > summary")

    def assert_same_task():
        expect(page.locator(".ranking").first).to_be_visible()
        expect(opened).to_contain_text(task.id)
        expect(opened).to_be_in_viewport()
        expect(page.locator("#browse")).to_have_value("suite=lifecycle&split=challenge")
        expect(page.locator("#position")).to_have_text("11 to 20 of 624")

    page.reload()
    assert_same_task()
    page.click("#next")
    expect(page.locator("#position")).to_have_text("21 to 30 of 624")
    page.go_back()
    assert_same_task()
    page.goto(f"{served.url}/health")
    page.go_back()
    assert_same_task()
    page.goto(f"{served.url}/health")
    release = hold(page, "**/v1/results?*")  # They stand above the tasks, and may come later.
    page.goto(address)
    expect(opened).to_be_in_viewport()
    release()
    assert_same_task()


@pytest.mark.parametrize(
    ("query", "place", "text"),
    [
        ("suite=routing&split=smoke&page=9", "#position", "1 to 6 of 6"),
        ("suite=routing&page=-1", "#position", "1 to 10 of 432"),
        ("suite=routing&split=none", "#task-list", "unknown split 'none'"),
        ("tasks=own.jsonl&task=none", "#task-list", "No task here has “none”"),
    ],
)
def test_an_address_that_names_no_place_gives_the_nearest_or_the_cause(tab, served, query, place, text):
    tab.goto(f"{served.url}/?{query}")
    expect(tab.locator(place)).to_contain_text(text)


def test_a_task_is_found_by_its_id_or_its_text(page, served):
    task = served.service.list_tasks("skills").tasks[50]
    page.fill("#search", task.prompt[:60].split("\n")[0].upper())
    expect(page.locator(".task code")).to_have_text([task.id])
    page.reload()
    expect(page.locator(".task code")).to_have_text([task.id])
    page.goto(f"{served.url}/?suite=skills&task={task.id}")
    expect(page.locator(".task[open] code")).to_have_text([task.id])


def test_a_conduct_task_shows_its_rule_and_repository(tab, served):
    task = served.service.list_tasks("conduct", "smoke").tasks[0]
    tab.goto(f"{served.url}/?suite=conduct&split=smoke&task={task.id}")
    expect(tab.locator(".task[open]")).to_contain_text(task.rule)
    expect(tab.locator(".task[open] .workspace")).to_contain_text("Files in the git repository")


def test_next_waits_for_the_new_split_on_a_slow_connection(page):
    page.click("#next")
    expect(page.locator("#position")).to_contain_text("11 to 20 of")
    release = hold(page, "**/v1/tasks?*")
    page.select_option("#browse", label="routing smoke")
    page.click("#next", force=True)
    release()
    expect(page.locator("#position")).to_have_text("1 to 6 of 6")
    expect(page.locator(".task")).to_have_count(6)


def test_a_skills_task_shows_its_library_and_its_files(tab, served):
    task = served.service.list_tasks("skills", "smoke").tasks[0]
    tab.goto(f"{served.url}/?suite=skills&split=smoke&task={task.id}")
    opened, (name,) = tab.locator(".task[open]"), task.expected
    expect(opened).to_contain_text(f"Should open {name}, out of 10 skills. The deciding fact is in a file.")
    expect(opened.locator(".watch")).to_have_count(10)
    expect(opened.locator(".watch:has(.label) summary")).to_contain_text(f"{name} should openIf the task is to audit")
    opened.locator(".watch summary").first.click()
    expect(opened.locator(".watch pre")).to_contain_text(f"name: {name}")
    opened.get_by_text("inventory/queue.csv", exact=True).click()
    expect(opened.locator(".file pre")).to_contain_text("mallow-96")
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


@pytest.mark.parametrize("against", ["the tasks that the file is for", "routing smoke"])
def test_an_outcomes_file_is_named(page, against):
    page.select_option("#against", label=against)
    drag_in(page, ROOT / "tests/released/runs/routing/outcomes.jsonl")
    expect(page.locator(".faults")).to_contain_text(re.compile("an outcomes file.*send the run's evidence.jsonl"))


def test_a_second_file_dropped_on_a_report_is_verified_and_in_view(page, http, tmp_path):
    (second := tmp_path / "second.jsonl").write_bytes(skills_evidence(http, suite="skills", split="smoke"))
    page.set_input_files("#file", SAMPLE)
    report = page.frame_locator("iframe")
    expect(page.locator("iframe")).to_have_attribute("style", re.compile("height"))
    page.evaluate("scrollBy(0, 900)")
    page.screenshot()  # Waits for a frame, by which the browser knows what lies under the mouse.
    drag_in(page, second)
    expect(page.get_by_text("second.jsonl", exact=True)).to_be_in_viewport()
    expect(report.locator("h1")).to_contain_text("12 of 12")
    expect(report.locator("h1")).to_be_in_viewport()
    assert page.context.pages == [page]


def test_a_file_that_changed_on_disk_is_neither_saved_nor_verified_again(page, tmp_path):
    page.set_input_files("#file", file := shutil.copy(SAMPLE, tmp_path))
    expect(page.locator("iframe")).to_be_visible()
    os.utime(file, (1e9, 1e9))
    page.get_by_text("Save report.json").click()
    expect(page.locator("#outcome .notice")).to_contain_text("Not saved. evidence.jsonl has changed on disk")
    page.select_option("#against", label="routing smoke")
    expect(page.locator("#outcome .notice")).to_contain_text("Not verified. evidence.jsonl has changed on disk")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (
            lambda route: route.fulfill(status=413, body="<html>"),
            "refused the file as too large",
        ),
        (lambda route: route.fulfill(status=500, json={"error": "no"}), "answered in its place (HTTP 500)"),
        (lambda route: route.abort(), "The server did not answer"),
    ],
    ids=["too large", "other", "no answer"],
)
def test_a_reply_that_is_not_the_servers_is_put_in_words(page, answer, cause):
    page.route("**/v1/verify?*", answer)
    page.set_input_files("#file", SAMPLE)
    expect(page.locator("#outcome .notice")).to_contain_text(cause)


def test_a_leftover_choice_of_tasks_is_named_and_can_be_undone(page):
    page.select_option("#against", label="routing core")
    page.set_input_files("#file", SAMPLE)
    expect(page.locator(".faults")).to_contain_text("this is a run of routing smoke, not of routing core")
    page.get_by_text("Use the tasks that the file is for").click()
    expect(page.frame_locator("iframe").locator(".tiles")).to_contain_text("50.0%")


def test_a_list_of_faults_says_that_it_stops(page):
    page.evaluate(DROP, SAMPLE.read_text("utf-8") + "oops\n" * 30)
    expect(page.locator(".faults li").last).to_have_text("Checking stopped after 20 faults, so there may be more.")
