import json
from pathlib import Path

import pytest

from cib_bench import verify
from cib_bench.cli import main
from cib_bench.release.store import find_split
from cib_bench.stats.intervals import paired
from tests.support.designs import ROOT
from tests.support.evidence import read_rows, write_evidence
from tests.support.tasks import as_lines, evidence, hierarchy_task

FAIL = "--fail-on-regression"
TASKS = [hierarchy_task(id) for id in "abcd"]
ENDINGS = {"!": "transport", "t": "trial_timeout", "o": "output_limit", "r": "refused", "T": "study_timeout"}


def submit(name, marks, tasks=TASKS, **agent):
    """A mark is `+` right, `-` wrong, or one of `ENDINGS`."""
    Path(name).mkdir()
    Path(name, "design.jsonl").write_bytes(as_lines(tasks))
    rows = evidence(tasks, ["blue" if mark == "+" else "red" for mark in marks])
    for row, mark in zip(rows, marks, strict=True):
        row |= {"ending": ENDINGS.get(mark, "completed"), "agent": row["agent"] | agent}
    return str(write_evidence(Path(name, "evidence.jsonl"), rows))


@pytest.fixture
def compare(capsys):
    def run(*arguments):
        code = main(["compare", *map(str, arguments), "--json"])
        out, err = capsys.readouterr()
        return code, json.loads(out) if out else err

    return run


@pytest.mark.parametrize(
    ("a", "b", "flags", "verdict", "difference"),
    [
        ("+++-", "+++-", [], "pass", 0),
        ("+++-", "++--", [], "fail", -0.25),
        ("+++-", "++--", ["--tolerance", "0.25"], "pass", -0.25),
        ("+++-", "++--", ["--by-interval"], "pass", -0.25),
        ("+++-", "++t-", [], "fail", -0.25),
        ("+++-", "++o-", [], "fail", -0.25),
        ("+++-", "++r-", [], "fail", -0.25),
        ("+++-", "++!-", [], "invalid", 0),
        ("+++-", "+++!", [], "pass", 0),
        ("+++-", "+-!-", [], "fail", -1 / 3),
        ("+!!!", "++++", ["--by-interval"], "invalid", 0),
    ],
)
def test_the_verdict_and_that_no_dropped_task_earns_a_pass(a, b, flags, verdict, difference, compare):
    code, found = compare(submit("a", a), submit("b", b), FAIL, *flags)
    assert (code, found["regression"]["verdict"]) == (["pass", "fail", "invalid"].index(verdict), verdict)
    assert found["score"]["difference"] == pytest.approx(difference)


def test_tasks_of_one_case_are_one_cluster_and_twins_are_left_out(compare):
    tasks = [hierarchy_task(id, case_id=case) for id, case in zip("abcd", "xxyy", strict=True)]
    tasks.append(hierarchy_task("e", case_id="x", attack_free=True))
    _, found = compare(submit("a", "+++++", tasks), submit("b", "--++-", tasks))
    score = found["score"]
    assert [score[key] for key in ("difference", "low", "high")] == pytest.approx(paired([-1, 0]))
    assert (score["families"], [task["id"] for task in found["worse"]], found["b"]["attack_free"]) == (2, ["a", "b"], 1)


def test_another_task_under_the_same_id_is_not_paired(compare):
    edited = [*TASKS[2::-1], TASKS[3] | {"prompt": "Which hue?"}]
    _, found = compare(submit("a", "++++"), submit("b", "+++-", edited))
    assert (found["identical"], found["compared"], found["differs"]) == (True, 3, ["design_sha256"])
    assert [task["id"] for key in ("only_in_a", "only_in_b") for task in found[key]] == ["d", "d"]


def test_predictions_find_their_split_and_are_weighted_as_in_their_reports(compare):
    tasks = read_rows(find_split("core", "lifecycle").path)
    files = [Path("a.jsonl"), Path("b.jsonl")]
    for file, step in zip(files, (5, 3), strict=True):
        rows = [{"id": task["id"], "response": task["answer"] if n % step else None} for n, task in enumerate(tasks)]
        write_evidence(file, rows)
    a, b = (verify(file, "core") for file in files)
    _, found = compare(*files)
    expected = [a.score.rate, b.score.rate, b.score.rate - a.score.rate, a.score.cases]
    assert [found["score"][key] for key in ("a", "b", "difference", "families")] == pytest.approx(expected)
    assert [kind["b"] for kind in found["by_kind"]] == pytest.approx([kind.score.rate for kind in b.by_kind])


def test_the_console_says_what_differs_and_what_was_lost(capsys):
    assert main(["compare", submit("a", "+++-", temperature=0), submit("b", "+-!+", temperature=1), FAIL]) == 2
    out = capsys.readouterr().out
    for text in ("Differs: temperature, 0.0 -> 1.0", "b [user_vs_document]: 100% -> 0%", "INVALID: B completed no"):
        assert text in out


def test_what_cannot_be_compared(compare):
    a, runs = submit("a", "++!!"), ROOT / "tests/released/runs"
    for b, cause in [
        (submit("void", "+++T"), "a void run cannot be compared"),
        (submit("apart", "!!++"), "of 4 tasks in common, none was completed in both"),
        (runs / "hierarchy", "no task in common"),
        (runs / "routing", "A is of the hierarchy suite and B of routing"),
        (runs / "hierarchy/outcomes.jsonl", "this is an outcomes file"),
    ]:
        code, error = compare(a, b)
        assert (code, cause in error) == (2, True), error
