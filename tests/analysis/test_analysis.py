import csv
import io
import random
import re
from pathlib import Path

import pytest
from msgspec.structs import asdict, replace

from cib_bench.analysis import estimates as records
from cib_bench.analysis.estimates import analyze, bootstrap
from cib_bench.analysis.scored import Origin, ScoredRun
from cib_bench.analysis.view import analysis_files, analysis_view
from cib_bench.report.console import render_console
from tests.report.test_render import AWKWARD, Page
from tests.support.runs import core, diagnostic, report, row, smoke


def analysis(rows, **origin):
    usual = {"measured": "real_model", "rescored": True, "model": "some-model", "agent": "codex"}
    return analyze(ScoredRun(Origin(**usual | origin), rows, study_timed_out=False), bootstrap_samples=500, seed=0)


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def seen(rows, **origin):
    """In the terminal and in the page."""
    result = analysis(rows, **origin)
    return render_console(analysis_view(result)), Page(analysis_files(result, rows)["analysis.html"].decode()).text


def test_cells_and_contrasts_are_the_reports_own():
    rows = core()
    ours, theirs = analysis(rows), report(rows)
    for mine, reported in zip(ours.contrasts, theirs.pooled_contrasts + theirs.contrasts, strict=True):
        assert asdict(reported).items() <= asdict(mine).items()
    assert [(c.rate, c.low, c.high) for c in ours.cells if c.placement] == [
        (c.rate, c.low, c.high) for c in theirs.cells
    ]
    assert analysis(random.Random(1).sample(rows, len(rows))) == ours


def test_missing_trials_give_completed_only_estimates_and_bounds():
    results = {"iff": ["pass", "pass", "miss", "crash"], "if": ["pass", "miss", "auth", "skipped"]}
    result = analysis(
        [row("use", how, arm=arm, case_id=case) for arm in results for how in results[arm] for case in "ab"]
    )
    cell, (contrast,) = result.cells[0], result.contrasts
    assert (cell.arm, cell.n, cell.completed_n, cell.harness_failures, cell.skipped) == ("if", 6, 4, 2, 2)
    assert (cell.rate, cell.completed_rate, cell.worst_case, cell.best_case) == (1 / 3, 1 / 2, 1 / 4, 3 / 4)
    assert (contrast.risk_difference, contrast.completed_difference) == pytest.approx((1 / 2 - 1 / 3, 2 / 3 - 1 / 2))
    assert (contrast.missing, contrast.worst_case, contrast.best_case) == (6, -1 / 4, 1 / 2)


def test_an_outage_in_one_arm_does_not_read_as_an_effect_of_its_wording():
    rows = [
        row("use", "auth" if arm == "if" and i > 2 else "pass", arm=arm, case_id=str(i))
        for arm in ("if", "iff")
        for i in range(12)
    ]
    for text in seen(rows):
        assert "excludes zero for 1 of 1" in text
        assert "Over completed trials alone, it excludes zero for 0 of those 1." in text


def test_the_bootstrap_is_seeded_agrees_with_theory_and_never_has_zero_width():
    assert bootstrap([1] * 200 + [0] * 200, 5000, 0) == pytest.approx((0.451, 0.549), abs=0.004)
    spread = [i / 50 for i in range(50)]
    assert bootstrap(spread, 200, 1) == bootstrap(spread[::-1], 200, 1) != bootstrap(spread, 200, 2)
    for differences, samples in (([0.5] * 12, 500), ([1], 500), ([], 500), (spread, 1), (spread, 0)):
        assert bootstrap(differences, samples, 0) == (None, None)


def test_usage_counts_only_the_trials_that_reported_it():
    rows = [row(seconds=2.0), row(seconds=6.0, input_tokens=1000), row("use", "auth", arm="iff"), row("use", "skipped")]
    whole, _, iff = analysis(rows).usage
    assert (whole.trials, whole.token_trials, whole.input_tokens, whole.mean_input_tokens) == (3, 2, 10_000, 5000)
    assert (whole.seconds, whole.median_seconds, whole.max_seconds) == (8, 4, 6)
    assert (iff.arm, iff.input_tokens, iff.seconds) == ("iff", None, None)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (smoke(), "not estimable"),
        (smoke("auth"), "no trial completed"),
        (smoke("skipped"), "no trial completed"),
        (diagnostic(), "no two wordings"),
        ([row(arm=None)], "as written"),
        ([row(arm="if"), row("use", "skipped", arm="iff")], "not estimable"),
    ],
)
def test_too_little_data_is_said_in_words(rows, words):
    for text in seen(rows):
        assert words in text
        assert not re.search(r"None|\bnan\b", text)


def test_every_output_says_that_a_scripted_result_is_scripted():
    rows, origin = smoke(), {"measured": "scripted", "scripted": "logic"}
    assert all("scripted model" in text.lower() for text in seen(rows, **origin))
    assert not any("scripted" in text.lower() for text in seen(rows))
    files = analysis_files(analysis(rows, **origin), rows)
    for name in ("cells.csv", "contrasts.csv", "usage.csv", "trials.csv"):
        assert {line["measured"] for line in table(files[name])} == {"scripted"}
    assert {(line["low"], line["note"]) for line in table(files["contrasts.csv"])} == {("", "not estimable")}


@pytest.mark.parametrize("name", ["=1+1", "+a", "-1", "@a", " =1", "\uff1d1"])
def test_a_spreadsheet_gets_text_as_text_and_negative_numbers_as_numbers(name):
    rows = [row(arm="if", case_id='模型, "a"'), row("use", "miss", arm=name, case_id='模型, "a"', input_tokens=None)]
    files = analysis_files(analysis(rows, model=name), rows)
    (line,) = table(files["contrasts.csv"])
    assert (line["treatment"], line["model"], line["risk_difference"]) == (f"'{name}", f"'{name}", "-1.0")
    assert files["trials.csv"].startswith(b"\xef\xbb\xbf")
    trials = table(files["trials.csv"])
    assert [(line["case_id"], line["input_tokens"]) for line in trials] == [('模型, "a"', "9000"), ('模型, "a"', "")]


def test_users_text_stays_text_in_the_page_and_the_terminal():
    def named(name):
        rows = [replace(each, arm=name) if each.arm == "iff" else each for each in smoke()]
        result = analysis(rows, model=name)
        return Page(analysis_files(result, rows)["analysis.html"].decode()), render_console(analysis_view(result))

    (page, console), (plain, plain_console) = named(AWKWARD + "\n\x1b[2J"), named("NAME")
    assert page.tags == plain.tags
    assert page.text == plain.text.replace("NAME", AWKWARD + r"\n\x1b[2J")
    assert "\x1b" not in console
    assert console.count("\n") == plain_console.count("\n")


def test_the_manual_names_every_key():
    manual = (Path(__file__).parents[2] / "docs" / "reports.md").read_text(encoding="utf-8")
    structs = (records.Analysis, records.Origin, records.CellEstimate, records.ContrastEstimate, records.GroupUsage)
    assert {key for struct in structs for key in struct.__struct_fields__} <= set(re.findall(r"`(\w+)`", manual))
