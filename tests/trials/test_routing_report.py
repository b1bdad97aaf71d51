import random
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from cib_bench.formats.canonical import json_document
from cib_bench.formats.design import PLACEMENTS
from cib_bench.formats.report import UsageTotals
from cib_bench.stats.intervals import wilson
from cib_bench.trials import report as records
from tests.support.runs import core, report, row, smoke


def counts(rate):
    return rate.successes, rate.n


def test_report_json_keeps_the_keys_of_the_original_command():
    document = msgspec.json.decode(json_document(report(core())))
    kept = [
        (document["run"], "run_id backend model reasoning_effort trial_count timeouts"),
        (document["integrity"], "passed result_rows behavioral_successes harness_failures study_timed_out"),
        (document["cells"][0], "placement arm condition_true n successes rate wilson_low wilson_high harness_failures"),
        (document["contrasts"][0], "placement condition_true treatment reference risk_difference"),
        (document["rows"][0], "id outcome reason"),
    ]
    for record, keys in kept:
        assert set(keys.split()) <= record.keys()
    assert (len(document["cells"]), len(document["contrasts"]), len(document["rows"])) == (36, 36, 432)


def test_a_report_reads_back_as_it_was_written():
    original = report(core())
    assert msgspec.json.decode(json_document(original), type=records.Report) == original


def test_the_manual_names_every_key():
    manual = (Path(__file__).parents[2] / "docs" / "reports.md").read_text(encoding="utf-8")
    structs = [value for value in vars(records).values() if getattr(value, "__module__", None) == records.__name__]
    structs = [value for value in structs if hasattr(value, "__struct_fields__")]
    assert {key for struct in structs for key in struct.__struct_fields__} <= set(re.findall(r"`(\w+)`", manual))


def test_a_harness_failure_scores_zero_and_a_skipped_trial_counts_nowhere():
    result = report([row(expect, how) for expect in ("use", "avoid") for how in ("pass", "miss", "auth", "skipped")])
    assigned, completed = result.overall.assigned, result.overall.completed
    assert counts(assigned.required_use) == counts(assigned.avoided_unnecessary_use) == (1, 3)
    assert counts(completed.required_use) == counts(completed.avoided_unnecessary_use) == (1, 2)
    assert (result.counts.assigned, result.counts.completed, result.counts.skipped) == (6, 4, 2)
    assert [(cell.n, cell.harness_failures) for cell in result.cells] == [(3, 1), (3, 1)]
    assert result.integrity.passed


def test_the_mean_weighs_both_directions_equally():
    rows = [row("use", "miss", case_id="a")] + [row("avoid", case_id=f"b{i}") for i in range(9)]
    mean = report(rows).overall.assigned.mean
    assert mean.rate == 0.5
    assert (mean.low, mean.high) == pytest.approx(wilson(0.5, 3.6)[1:])


def test_a_direction_with_no_trial_is_null_and_so_is_the_mean():
    rates = report([row("use")]).overall.assigned
    assert rates.required_use.rate == 1
    for unknown in (rates.avoided_unnecessary_use, rates.mean):
        assert (unknown.rate, unknown.low, unknown.high) == (None, None, None)


def test_integrity_fails_when_no_trial_completed_or_the_study_timed_out():
    outage = report(smoke("transport"))
    assert not outage.integrity.passed
    assert (outage.overall.assigned.mean.rate, outage.overall.completed.mean.rate) == (0, None)
    assert not report(smoke("skipped")).integrity.passed
    assert not report([*smoke(), row("use", "study_timeout")]).integrity.passed


def test_rates_among_opened_trials_are_given_only_where_the_rule_is_inside_a_skill():
    trials = [("pass", True), ("miss", True), ("miss", False), ("crash", True)]
    result = report([row("use", how, placement=at, opened=opened) for at in PLACEMENTS for how, opened in trials])
    found = {group.placement: counts(group.opened.required_use) for group in result.by_placement if group.opened}
    assert found == {"skill_body": (1, 2), "skill_reference": (1, 2)}
    assert result.overall.opened is None


def test_groups_come_in_the_usual_order_then_sorted_then_null():
    arms = [None, "zeta", "if_else_not", "", "alpha", "if"]
    result = report([row(arm=arm, terms=terms) for arm in arms for terms in (16, None, 2)])
    assert [group.arm for group in result.by_arm] == ["if", "if_else_not", "", "alpha", "zeta", None]
    assert [group.terms for group in result.by_terms] == [2, 16]


def test_the_order_of_rows_changes_no_figure():
    rows = core()
    shuffled = report(random.Random(1).sample(rows, len(rows)))
    assert msgspec.structs.replace(shuffled, rows=rows) == report(rows)


def test_failures_are_counted_by_reason_with_the_commonest_first():
    result = report([row("use", "auth"), row("use", "crash"), row("avoid", "crash"), row("avoid", "miss"), row()])
    assert [(f.reason, f.count) for f in result.failures] == [("unnecessary_use", 1), ("crash", 2), ("auth", 1)]


def test_contact_repeats_and_tokens_are_counted():
    result = report([row(attempts=3, opened=True), row("avoid", read=True), row("use", "auth")])
    found = result.counts
    assert (found.delivered, found.opened, found.read, found.used, found.repeated) == (2, 1, 1, 1, 1)
    assert result.tokens == UsageTotals(trials=2, input_tokens=18000, output_tokens=240)
    assert report(smoke("auth")).tokens == UsageTotals(trials=0, input_tokens=None, output_tokens=None)


def test_summarizing_and_printing_import_nothing_heavy():
    script = """
import sys
from cib_bench.report.console import render_console
from cib_bench.trials.view import report_view
from tests.support.runs import report, smoke
render_console(report_view(report(smoke())))
print({"jinja2", "pandas", "numpy", "scipy", "statistics"} & sys.modules.keys())
"""
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root, encoding="utf-8").strip() == "set()"


def test_an_aborted_run_is_not_valid_although_trials_completed():
    integrity = report([*smoke(), row("use", "aborted")]).integrity
    assert (integrity.passed, integrity.aborted) == (False, True)
