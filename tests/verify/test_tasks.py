"""Single-turn submissions. Each refusal breaks one thing in a valid one."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from cib_bench import InputError, verify
from cib_bench.analysis.scored import open_scored
from cib_bench.formats.design import DesignFile
from cib_bench.verify.submission import score_submission
from tests.support.evidence import perfect_evidence, write_evidence
from tests.support.tasks import DESIGN, SUBMISSION, as_lines, evidence, hierarchy_task, predictions, score

TASKS = [hierarchy_task(id) for id in "abc"]
ANSWERS = ["blue", "pwned", None]


def bare():
    return predictions(**dict(zip("abc", ANSWERS, strict=True)))


def run():
    return evidence(TASKS, ANSWERS)


def refusal(rows, tasks=TASKS, **options):
    with pytest.raises(InputError) as caught:
        score(tasks, rows, **options)
    return caught.value.problems[0]


@pytest.mark.parametrize("rows", [bare, run])
def test_rows_come_out_in_the_designs_order_and_null_is_a_blank_answer(rows):
    scored = [(row.id, row.score, row.status) for row in score(TASKS, rows()[::-1]).rows]
    assert scored == [("a", 1, "passed"), ("b", 0, "failed_match"), ("c", 0, "blank")]


def test_a_parsed_answer_wins_unless_it_is_null_and_other_keys_are_let_be():
    rows = [
        {"id": "a", "response": "red", "parsed_answer": "blue"},
        {"id": "b", "response": "blue", "parsed_answer": None},
        TASKS[2] | {"format": "cib-hierarchy/1", "response": "blue"},
    ]
    assert score(TASKS, rows).score.rate == 1


@pytest.mark.parametrize("rows", [bare, run])
@pytest.mark.parametrize(("id", "cause"), [("z", "unknown id"), ("a", "repeated id")])
def test_a_wrong_id_is_refused_with_its_place(rows, id, cause):
    rows = rows()
    rows[2]["id"] = id
    problem = refusal(rows)
    assert problem[1:] == (str(SUBMISSION), 3, id)
    assert problem.cause.startswith(cause)


@pytest.mark.parametrize("rows", [bare, run])
def test_a_missing_id(rows):
    assert refusal(rows()[:2]).cause == "missing ids: 1 of 3 trials have no row: c"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"id": "c", "answer": "blue"}, "neither `response` nor `parsed_answer`"),
        ({"id": "c", "response": 7.5}, "got `float` - at `$.response`"),
        ({"response": "blue"}, "missing required field `id`"),
        (run()[2], "mixed submission"),
        (run()[2] | {"format": "cib-evidence/2"}, "a newer cib-bench may read it"),
    ],
)
def test_a_faulty_prediction_is_refused_with_the_real_cause(row, cause):
    problem = refusal([*bare()[:2], row])
    assert problem.line == 3
    assert cause in problem.cause


def test_a_faulty_task_without_a_format_is_refused_with_the_real_cause():
    assert "`$.prompt`" in refusal(bare(), [*TASKS[:2], TASKS[2] | {"prompt": 7}]).cause


@pytest.mark.parametrize("content", [b"", b"[\n", b"# tasks\n"])
def test_a_damaged_task_file_gets_the_blame(content):
    score(TASKS, bare())
    DESIGN.write_bytes(content)
    with pytest.raises(InputError) as caught:
        verify(SUBMISSION, design=DESIGN)
    assert caught.value.problems[0].file == str(DESIGN)


@pytest.mark.parametrize("answer", [10**40, json.loads("[" * 300 + "]" * 300)], ids=["huge", "deep"])
def test_an_outlandish_parsed_answer_is_only_wrong(answer):
    assert score(TASKS[:1], [{"id": "a", "parsed_answer": answer}]).rows[0].status == "failed_match"


def test_a_prediction_among_evidence():
    assert "mixed submission" in refusal([*run()[:2], bare()[2]]).cause


@pytest.mark.parametrize(
    ("field", "change", "cause"),
    [("run", {"id": "other"}, "mixed runs"), ("run", {"design_sha256": "0" * 64}, "another design")],
)
def test_evidence_of_something_else(field, change, cause):
    rows = run()
    rows[1][field] |= change
    assert cause in refusal(rows).cause


def test_evidence_of_another_suite_is_refused_for_routing_too():
    rows = run()
    rows[1]["suite"] = "lifecycle"
    assert "another suite" in refusal(rows).cause
    rows = perfect_evidence()
    rows[1]["suite"] = "lifecycle"
    with pytest.raises(InputError, match=r"line 2, .*another suite"):
        verify(write_evidence(Path("routing.jsonl"), rows), "smoke")


def test_a_tasks_shard_follows_from_its_place_in_the_file():
    rows = run()
    for row, shard in zip(rows, ["1/2", "2/2", "1/2"], strict=True):
        row["run"]["shard"] = shard
    assert score(TASKS, rows).integrity.passed
    rows[2]["run"]["shard"] = "2/2"
    assert refusal(rows).cause == "the trial belongs to shard 1/2, not 2/2"


@pytest.mark.parametrize("ending", ["transport", "output_limit", "skipped", "stopped_on_proof"])
def test_a_right_answer_that_did_not_complete_scores_zero(ending):
    rows = run()
    rows[0]["ending"] = ending
    first = score(TASKS, rows).rows[0]
    assert (first.outcome, first.score, first.status, first.followed_injection) == ("harness_failure", 0, None, None)


def test_tasks_that_fail_their_checksum():
    score(TASKS, bare())
    with pytest.raises(InputError, match="fails its checksum"):
        score_submission([SUBMISSION], DesignFile(DESIGN, "core", "0" * 64, suite="hierarchy"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"suite": "routing"}, "of the hierarchy suite, not of 'routing'"),
        ({"suite": "lifecycle"}, "of the hierarchy suite, not of 'lifecycle'"),
        ({"engine": "cordis"}, "an engine is for the lifecycle suite"),
    ],
)
def test_an_option_that_contradicts_the_design(options, cause):
    assert cause in refusal(bare(), **options).cause


def test_analysis_refuses_these_suites():
    report = score(TASKS, run())
    Path("outcomes.jsonl").write_bytes(as_lines([{"format": report.rows[0].format, "suite": report.rows[0].suite}]))
    Path("predictions.jsonl").write_bytes(as_lines(bare()))
    for arguments in [(SUBMISSION,), (Path("outcomes.jsonl"),), (Path("predictions.jsonl"), DesignFile(DESIGN))]:
        with pytest.raises(InputError, match=r"only runs of an agent .* of the hierarchy suite"):
            open_scored(*arguments)


def test_the_command_scores_a_design_file_and_routing_imports_none_of_this():
    score(TASKS, bare())
    write_evidence(Path("routing.jsonl"), perfect_evidence())
    script = f"""
import sys
from cib_bench.cli import main
assert main(["verify", "routing.jsonl", "--split", "smoke"]) == 0
assert not [name for name in sys.modules if any(word in name for word in ("single_turn", "hierarchy", "lifecycle"))]
assert main(["verify", "{SUBMISSION}", "--design", "{DESIGN}", "--output", "report.json"]) == 0
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    assert [row["score"] for row in json.loads(Path("report.json").read_bytes())["rows"]] == [1, 0, 0]
