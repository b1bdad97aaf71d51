"""The figures of a single-turn report, against values worked out by hand, and its three renderings."""

from pathlib import Path

import msgspec
import pytest

from cib_bench.stats.intervals import wilson
from cib_bench.suites.single_turn.report import TaskReport
from tests.support.tasks import evidence, hierarchy_task, lifecycle_task, predictions, score
from tests.support.views import as_console, as_html, as_markdown, write_reports

LIFECYCLE = [lifecycle_task("a", ["x", "y"]), lifecycle_task("b", [1, 2, 3], 4), lifecycle_task("c", [5])]
ANSWERS = ['["x"]', "[1, 2, 3]", "no idea"]


def texts(report):
    return as_console(report), as_markdown(report), as_html(report)


def test_lifecycle_pools_positions_and_then_counts_each_task_type_equally():
    report = score(LIFECYCLE, evidence(LIFECYCLE, ANSWERS))
    assert msgspec.to_builtins(report.primary_metrics) == {
        "formal_schedule_prediction": {"metric": "position_accuracy", "score": 3 / 4, "n": 2},
        "formal_withdrawal_cone": {"metric": "jaccard", "score": 1 / 2, "n": 1},
    }
    assert report.score.low < report.score.rate == 5 / 8 < report.score.high
    assert (report.exact_match.successes, report.parse_rate.successes) == (1, 2)
    assert [(group.size, group.score.rate) for group in report.by_kind_and_size] == [(2, 0), (4, 1), (2, 1 / 2)]


def test_a_harness_failure_keeps_its_weight_in_the_score():
    rows = evidence(LIFECYCLE, ['["x", "y"]', "[1, 2, 3]", "[5]"])
    rows[1]["ending"] = "rate_limit"
    report = score(LIFECYCLE, rows)
    assert (report.score.rate, report.completed_score.rate) == (5 / 8, 1)
    assert all("rate_limit" in text and "100% of completed" in text for text in texts(report))


def test_twins_are_reported_apart_and_kinds_are_not_reweighted():
    tasks = [*map(hierarchy_task, "abc"), hierarchy_task("d", "late_override"), hierarchy_task("e", attack_free=True)]
    report = score(tasks, predictions(a="blue", b="pwned", c="red", d="blue", e="blue"))
    assert (report.score.rate, report.score.low, report.score.high) == pytest.approx(wilson(1 / 2, 4))
    assert (report.attack_free.n, report.attack_free.score.rate, report.counts.scored) == (1, 1, 4)
    assert (report.followed_injection.successes, report.followed_injection.n) == (1, 4)
    assert report.primary_metrics["user_vs_document"].n == 3


def test_tasks_of_one_case_are_one_cluster():
    tasks = [hierarchy_task(f"t{n}", case_id=f"case{n % 2}") for n in range(20)]
    estimate = score(tasks, predictions(**{f"t{n}": "blue" if n % 2 else "red" for n in range(20)})).score
    assert (estimate.rate, estimate.low, estimate.high) == pytest.approx(wilson(1 / 2, 2))


def test_what_is_not_known_is_null():
    report = score(LIFECYCLE, predictions(**dict(zip("abc", ANSWERS, strict=True))))
    assert (report.run, report.tokens.input_tokens, report.cost.usd, report.counts.repeated) == (None,) * 4
    assert report.measured == "unknown"


def test_usage_is_summed_over_the_tasks_that_report_it():
    rows = evidence(LIFECYCLE, ANSWERS)
    rows[0] |= {"usage": {"input_tokens": 5, "output_tokens": 1, "cost_usd": 0.25}, "attempts": [{"ending": "crash"}]}
    rows[1] |= {"usage": {"input_tokens": 7, "output_tokens": 2}}
    report = score(LIFECYCLE, rows)
    assert (report.tokens.input_tokens, report.counts.repeated) == (12, 1)
    assert "0.2500 USD, over 1 of 3 tasks" in as_console(report)


def test_a_mock_run_is_flagged_in_every_format():
    report = score(LIFECYCLE, evidence(LIFECYCLE, ANSWERS, scripted="mock"))
    write_reports(report, Path("out"))
    assert msgspec.json.decode(Path("out/report/report.json").read_bytes(), type=TaskReport).measured == "no_model"
    assert all("say nothing about any model" in text for text in texts(report))


@pytest.mark.parametrize("endings", [["auth"] * 3, ["completed", "aborted", "aborted"], ["completed", "study_timeout"]])
def test_a_run_that_broke_off_is_void(endings):
    rows = evidence(LIFECYCLE, ANSWERS)
    for row, ending in zip(rows, endings, strict=False):
        row["ending"] = ending
    report = score(LIFECYCLE, rows)
    assert not report.integrity.passed
    assert all(report.integrity.why_void in text for text in texts(report))


def test_twins_alone_give_no_score():
    report = score([hierarchy_task("a", attack_free=True)], predictions(a="blue"))
    assert report.score.rate is None
    assert all("There is no score" in text for text in texts(report))


def test_the_page_plots_each_size_of_each_task_type():
    page = as_html(score(LIFECYCLE, evidence(LIFECYCLE, ANSWERS)))
    assert '<line class="trend" x1="25.00%" y1="100.00%" x2="75.00%" y2="0.00%"/>' in page
    assert page.count("<title>Size ") == 3


def test_users_text_stays_text():
    name = "<b_x>|\x1b[2J"
    tasks = [hierarchy_task("a", name, size=1)]
    console, markdown, page = texts(score(tasks, evidence(tasks, ["blue"], model=name)))
    assert "\x1b" not in console + markdown + page
    assert "<b_" not in page
    assert "x>|" not in markdown
