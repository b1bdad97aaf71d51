"""The checks, drafts and improvements that the second release stored open with the same outcomes."""

import json
import shutil
from pathlib import Path

import pytest

import cib_bench
from cib_bench.cli import main
from tests.support.evidence import read_rows
from tests.support.libraries import page
from tests.support.released import assert_keeps_values

STORED = Path(__file__).parent / "second"
CHECKS = ["codex", "claude", "watches", "new-case", "regressed", "other-agent"]


@pytest.fixture(autouse=True)
def stored(nobody, tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def as_begun(released_agent_flags):
    return ["--scripted", "keyword", "--resume", *released_agent_flags]


def read(path):
    return json.loads(Path(path).read_bytes())


def outcomes(rows):
    return {row["case_id"]: (row["outcome"], row["reason"], row["fired"]) for row in rows}


@pytest.mark.parametrize("run", [*CHECKS, "skills"])
def test_a_run_is_reported_and_verified_with_the_same_outcomes(run, capfd):
    released = read_rows(STORED / run / "outcomes.jsonl")
    for row in released:
        if (row.get("traits") or {}).get("cue") == "earlier_turn":  # What was opened early is now listed too.
            del row["fired"], row["unwanted"]
    shutil.rmtree(f"{run}/report")
    Path(run, "outcomes.jsonl").unlink()
    code = read(STORED / run / "check-result.json")["exit_code"] if run in CHECKS else 0
    assert main(["report", run]) == code
    assert_keeps_values(released, read_rows(Path(run, "outcomes.jsonl")))
    capfd.readouterr()
    assert main(["verify", f"{run}/evidence.jsonl", "--design", f"{run}/design.jsonl", "--json"]) == 0
    assert_keeps_values(released, json.loads(capfd.readouterr().out)["rows"])


@pytest.mark.parametrize("run", CHECKS)
def test_a_check_keeps_its_verdict(run):
    Path(run, "check-result.json").unlink()
    main(["report", run])
    assert_keeps_values(read(STORED / run / "check-result.json"), read(f"{run}/check-result.json"))


def test_an_outcome_that_the_scorer_now_gives_otherwise_is_told_of(capfd):
    stored = Path("skills/outcomes.jsonl")
    stored.write_bytes(stored.read_bytes().replace(b'"behavioral_failure"', b'"necessary_use"', 1))
    for told in (True, False):
        assert main(["report", "skills"]) == 0
        assert ("1 trial had another outcome" in capfd.readouterr().err) is told


def test_a_skills_run_is_still_of_the_published_split():
    report = cib_bench.verify("skills/evidence.jsonl", "smoke")
    assert (report.integrity.behavioral_successes, len(report.rows)) == (2, 12)


def test_checks_are_analysed_and_compared(capfd):
    assert main(["analyze", "codex"]) == 0
    assert main(["compare", "codex", "claude", "--fail-on-regression"]) == 0
    capfd.readouterr()
    assert main(["compare", "codex", "regressed", "--fail-on-regression", "--json"]) == 1
    found = json.loads(capfd.readouterr().out)
    assert (found["compared"], [case["b"]["names"] for case in found["worse"]]) == (3, [["email"]])


def test_a_case_that_expects_another_skill_is_another_case_to_compare(capfd, agent_flags):
    cases = "- {prompt: Plot the sales chart., expected: charts}\n- {prompt: Polish my email., expected: notes}\n"
    Path("library/evals/cases.yaml").write_text(cases, encoding="utf-8")
    assert main(["check", "library", "--scripted", "keyword", "--output-dir", "today", *agent_flags]) == 1
    capfd.readouterr()
    assert main(["compare", "codex", "today", "--json"]) == 0
    found = json.loads(capfd.readouterr().out)
    assert (found["compared"], [case["b"]["names"] for case in found["only_in_b"]]) == (1, [["notes-1"]])


@pytest.mark.slow
def test_a_check_is_a_baseline_and_its_files_can_be_run_again(agent_flags):
    Path("library/skills/prose/SKILL.md").write_text(page("prose", "Look after words."), encoding="utf-8")
    flags = ["--scripted", "keyword", "--baseline", "codex", "--output-dir", "today", *agent_flags]
    assert main(["check", "library", *flags]) == 1
    found = read("today/check-result.json")["baseline"]
    assert (found["compared"], found["failed_before"]) == (7, ["missed", "stolen"])
    assert [(flip["case"], flip["regressed"], flip["right_on_baseline"]) for flip in found["flips"]] == [
        ("email", True, 6)
    ]


def test_an_interrupted_check_is_finished_and_keeps_its_paid_trials(as_begun):
    paid = Path("interrupted/evidence.jsonl").read_bytes()
    assert main(["check", "library", "--output-dir", "interrupted", *as_begun]) == 1
    assert Path("interrupted/evidence.jsonl").read_bytes().startswith(paid)
    assert outcomes(read_rows(Path("interrupted/outcomes.jsonl"))) == outcomes(read_rows(Path("codex/outcomes.jsonl")))


def test_a_draft_is_written_again_with_no_new_trial(as_begun):
    assert main(["draft", "library", "--output", "again.yaml", "--output-dir", "draft", *as_begun]) == 0
    assert Path("again.yaml").read_bytes() == Path("drafted.yaml").read_bytes()
    assert Path("draft/evidence.jsonl").read_bytes() == (STORED / "draft/evidence.jsonl").read_bytes()


def test_an_improvement_is_accepted_with_no_new_trial(as_begun):
    assert main(["improve", "library", "--write", "--output-dir", "improvement", *as_begun]) == 0
    released = read(STORED / "improvement/improvement.json")["proposal"]
    del released["path"]
    assert_keeps_values(released, read("improvement/improvement.json")["proposal"])
    assert released["new"] in Path("library/skills/notes/SKILL.md").read_text("utf-8")
    for evidence in STORED.glob("improvement/*/evidence.jsonl"):
        assert evidence.relative_to(STORED).read_bytes() == evidence.read_bytes()


def cut_short(run, rows):
    """Leave the run as a kill after so many trials would."""
    evidence = Path(run, "evidence.jsonl")
    evidence.write_bytes(b"".join(evidence.read_bytes().splitlines(keepends=True)[:rows]))
    kept = {row["id"] for row in read_rows(evidence)}
    for path in [*Path(run).glob("protected/transcripts/*"), Path(run, "outcomes.jsonl")]:
        if path.name.partition(".")[0] not in kept:
            path.unlink(missing_ok=True)
    return evidence.read_bytes()


@pytest.mark.parametrize(("part", "unbegun"), [("training", ["rewrite", "old", "new"]), ("old", ["new"])])
def test_an_unfinished_improvement_goes_on_and_keeps_its_paid_trials(part, unbegun, as_begun):
    Path("improvement/improvement.json").unlink()
    for each in unbegun:
        shutil.rmtree(f"improvement/{each}")
    paid = cut_short(f"improvement/{part}", 2)
    assert main(["improve", "library", "--output-dir", "improvement", *as_begun]) == 0
    assert Path(f"improvement/{part}/evidence.jsonl").read_bytes().startswith(paid)
    released = read(STORED / "improvement/improvement.json")["proposal"]
    del released["path"]
    assert_keeps_values(released, read("improvement/improvement.json")["proposal"])
    if part == "old":
        assert (
            Path("improvement/new/design.jsonl").read_bytes() == (STORED / "improvement/new/design.jsonl").read_bytes()
        )


def test_an_unfinished_improvement_is_not_mixed_with_another_description(as_begun, capfd):
    Path("improvement/improvement.json").unlink()
    Path("library/skills/notes/SKILL.md").write_text(page("notes", "Edited since."), encoding="utf-8")
    assert main(["improve", "library", "--write", "--output-dir", "improvement", *as_begun]) == 2
    assert capfd.readouterr().err.rstrip().endswith("notes")
