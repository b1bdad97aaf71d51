"""Pooling, ties and the columns of the results page, as a build writes them."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from cib_bench.release.ranking import PooledRuns
from cib_bench.release.store import Release
from cib_bench.release.submissions import EVIDENCE, read_kept
from cib_bench.serve.about import published_results
from cib_bench.suites import SUITES
from tests.support.evidence import write_evidence
from tests.support.releases import HERE, page_rows, run_rows, submission
from tests.support.tasks import as_lines, evidence, hierarchy_task

DASH = "\N{EN DASH}"


def add(rebuild, *sources):
    assert rebuild(*(argument for source in sources for argument in ("--source", source))) == (0, "")
    return page_rows()


def real(name, misses=0, **agent):
    return submission(name, misses, **{"scripted": None, "model": name} | agent)


def answers(name, right, count=40):
    """A run of `count` hierarchy tasks, of which those numbered in `right` are answered rightly."""
    tasks = [hierarchy_task(f"t{n}") for n in range(count)]
    Path("tasks.jsonl").write_bytes(as_lines(tasks))
    rows = evidence(tasks, ["blue" if n in right else "red" for n in range(count)], model=name)
    identity = run_rows(name)[0]["run"]
    for row in rows:
        row["run"] = identity | {"design_sha256": row["run"]["design_sha256"]}
    return write_evidence(Path(f"{name}.jsonl"), rows)


def add_answers(rebuild, *runs):
    assert rebuild("--diamond", "tasks.jsonl") == (0, "")
    return [(row["rank"], row["model"]) for row in add(rebuild, *runs)]


def designs(release):
    found = (release.design(split, suite) for suite in SUITES for split in release.splits(suite))
    return {design.checksum: design for design in found}


def test_each_provenance_is_ranked_apart(rebuild):
    rows = add(rebuild, real("worse", 2), real("better", 1), submission("c", scripted="logic"))
    assert [(row["rank"], row["model"], row["mean of both"][:5]) for row in rows] == [
        (f"1{DASH}2", "better", "83.3%"),
        (f"1{DASH}2", "worse", "66.7%"),
        ("1", "scripted: logic", "100% "),
    ]


def test_a_tie_is_not_passed_on_to_a_row_that_can_be_told_apart(rebuild):
    runs = answers("top", range(30)), answers("middle", range(27)), answers("low", range(24)), answers("last", [])
    assert add_answers(rebuild, *runs) == [
        (f"1{DASH}2", "top"),
        (f"1{DASH}3", "middle"),
        (f"2{DASH}3", "low"),
        ("4", "last"),
    ]


@pytest.mark.parametrize(("right", "ranks"), [(range(18), ["1", "2"]), (range(22, 40), [f"1{DASH}2"] * 2)])
def test_the_same_gap_is_a_tie_or_not_by_how_the_cases_pair(rebuild, right, ranks):
    found = add_answers(rebuild, answers("a", range(26)), answers("b", right))
    assert [rank for rank, _ in found] == ranks


def test_runs_of_one_agent_model_and_effort_are_one_row(rebuild):
    runs = real("a", model="m", version="9"), real("b", 3, model="m", version="10")
    rows = add(rebuild, *runs, real("c", model="m", reasoning_effort="high"))
    assert [(row["model"], row["agent"], row["runs"], row["mean of both"][:5]) for row in rows] == [
        ("m, high", "fixture 1", "1", "100% "),
        ("m", "fixture 9, 10", "2", "75.0%"),
    ]
    assert rows[1]["evidence"].count("](") == 2


def test_a_failed_trial_counts_against_its_pool(rebuild):
    rows = run_rows("lossy", scripted=None, model="m")
    for row in [row for row in rows if row["steps"]]:
        row |= {"ending": "trial_timeout", "steps": [], "answer": None}
    (row,) = add(rebuild, real("whole", model="m"), write_evidence(Path("lossy.jsonl"), rows))
    assert (row["required use"][:5], row["harness failures"]) == ("50.0%", "3")


def test_a_run_without_a_sandbox_is_neither_ranked_nor_pooled_nor_drawn(rebuild):
    boxed, bare = add(rebuild, real("boxed", 2, model="m"), real("bare", model="m", sandboxed=False))
    assert (boxed["rank"], boxed["runs"], boxed["mean of both"][:5]) == ("1", "1", "66.7%")
    assert "rank" not in bare
    assert (HERE / "docs/results.svg").read_text("utf-8").count("<circle") == 1


def test_each_run_is_served_with_its_own_score_and_its_rows_rank(rebuild):
    add(rebuild, real("a", model="m"), real("b", 3, model="m"), real("c", 3), real("d", sandboxed=False))
    release = Release.open(HERE)
    assert {
        each.run.run_id: (each.rank, each.worst_rank, each.score.rate, each.pooled_runs, each.pooled_score.rate)
        for each in published_results(release, designs(release)).values()
    } == {"a": (1, 2, 1, 2, 0.75), "b": (1, 2, 0.5, 2, 0.75), "c": (1, 2, 0.5, 1, 0.5), "d": (3, None, 1, 1, 1)}


def test_dates_tokens_and_time_limits_come_from_the_evidence_or_are_unknown(rebuild):
    def columns(source):
        (row,) = add(rebuild, source)
        return row["date"], row["tokens in / out"], row["time limit"]

    rows = run_rows("dated")
    for row in rows:
        row |= {"started_at": "2026-03-01T10:00:00Z", "timeouts": {"trial_seconds": 90, "study_seconds": 900}}
        row["usage"] = {"input_tokens": 1200, "output_tokens": 30}
    rows[0]["started_at"], rows[1]["started_at"] = "2026-03-01T22:00:00-05:00", "yesterday"
    dated = write_evidence(Path("dated.jsonl"), rows)
    assert columns(submission()) == ("unknown", "unknown", "unknown")
    assert columns(dated) == ("2026-03-01 to 2026-03-02, unknown", "1,200 / 30 (6 of 12 trials)", "90 s, unknown")


def test_a_models_name_stays_text_on_the_page_and_in_the_plot(rebuild):
    (row,) = add(rebuild, real("odd", model="a|<b>&"))
    assert row["model"] == r"a\|\<b\>\&"
    assert "a|<b>&" in "".join(ElementTree.parse(HERE / "docs/results.svg").getroot().itertext())


def test_the_headline_suite_is_first(rebuild):
    headings = [line for line in (HERE / "docs/results.md").read_text("utf-8").splitlines() if line.startswith("## ")]
    assert headings[:2] == ["## skills", "## routing"]


def test_the_row_of_one_run_has_the_score_of_its_report():
    release = Release.open()
    for path in release.manifest.files:
        if path.startswith(EVIDENCE):
            run = read_kept(release.root, path, designs(release))
            report = run.report
            if run.suite == "skills":
                expected = report.right.assigned
            elif run.suite == "conduct":
                expected = report.conduct.pairs_right
            else:
                expected = report.overall.assigned.mean if run.suite == "routing" else report.score
            assert PooledRuns((run,)).score == expected
