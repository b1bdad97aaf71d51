"""Splits that are given as files: diamonds and task files."""

import shutil
from pathlib import Path

import pytest

import cib_bench
from cib_bench.cli import script_main
from cib_bench.formats.canonical import json_lines
from cib_bench.formats.design import DesignFile
from cib_bench.release.store import Release
from cib_bench.suites import get_suite
from cib_bench.suites.skills.splits import published
from tests.support.designs import ROOT, split_rows, write_design
from tests.support.evidence import read_rows
from tests.support.releases import HERE, page_rows, set_splits, snapshot, submission
from tests.support.tasks import as_lines, hierarchy_task, lifecycle_task

COUNT = {"task_type": "formal_outcome_count_diagnostic", "answer_type": "integer", "answer": "3"}


def write(name, rows):
    Path(name).write_bytes(as_lines(rows))
    return Path(name)


def ids(suite):
    return {path.stem: [row["id"] for row in read_rows(path)] for path in (HERE / "data" / suite).iterdir()}


def test_a_diamond_split_is_kept_and_scored_like_any_other(rebuild):
    chosen = [row for row in split_rows("challenge") if row.case_id == split_rows("challenge")[0].case_id]
    diamond = write_design(Path("hard.jsonl"), chosen)
    evidence = submission(design=DesignFile(diamond))
    assert rebuild("--diamond", diamond, "--source", evidence) == (0, "")
    diamond.unlink()
    assert rebuild("--check") == (0, "")
    assert (HERE / "data/sources/challenge_diamond.jsonl").is_file()  # Where the first release kept it.
    assert cib_bench.verify(evidence, "challenge_diamond", release=HERE).run.trial_count == len(chosen)


def test_each_suite_has_a_diamond_of_its_own_which_takes_a_runs_folder(rebuild):
    first, second = write("h.jsonl", [hierarchy_task("h")]), write("l.jsonl", [lifecycle_task("l", ["a"])])
    cib_bench.run(design=first, respond=lambda messages: "blue", model="m", output_dir="run")
    assert rebuild("--diamond", first, "--diamond", second, "--source", "run") == (0, "")
    assert (ids("hierarchy"), ids("lifecycle")) == ({"challenge_diamond": ["h"]}, {"challenge_diamond": ["l"]})
    assert [row["score"][:4] for row in page_rows()] == ["100%"]
    assert rebuild("--check") == (0, "")
    other = write("other.jsonl", [hierarchy_task("o")])
    assert "h.jsonl already gives the split" in rebuild("--diamond", first, "--diamond", other)[1]


@pytest.mark.parametrize("beside", [True, False], ids=["its own workspaces", "those of a published split"])
def test_a_skills_diamond_is_published_with_its_workspaces(rebuild, monkeypatch, beside):
    rows, attachments = published("smoke").rows, published("smoke").attachments
    Path("mine/workspaces").mkdir(parents=True)
    Path("mine/hard.jsonl").write_bytes(json_lines(rows[:2]))
    assert "keep the folder `workspaces` beside it" in rebuild("--diamond", "mine/hard.jsonl")[1]
    if beside:
        for name, content in attachments.items():
            Path("mine/workspaces", name).write_bytes(content)
    else:
        set_splits(monkeypatch, {"smoke": lambda: rows}, "skills")
    assert rebuild("--diamond", "mine/hard.jsonl") == (0, "")
    shutil.rmtree("mine")
    assert rebuild("--check") == (0, "")
    trials, _ = get_suite("skills").assignments(Release.open(HERE).design("challenge_diamond", "skills"))
    assert [trial.id for trial in trials] == [row.id for row in rows[:2]]


def test_a_task_file_is_divided_into_its_suites_splits_and_kept_whole(rebuild, monkeypatch):
    tasks = [lifecycle_task("a", ["x"], 4, seed=7), lifecycle_task("b", ["x"], 8), lifecycle_task("c", [1]) | COUNT]
    generated = DesignFile(write("old.jsonl", [lifecycle_task("old", ["x"])])).load_as(get_suite("lifecycle").record)[0]
    set_splits(monkeypatch, dict.fromkeys(("core", "challenge", "diagnostic"), lambda: generated), "lifecycle")
    assert rebuild("--source", write("tasks.jsonl", tasks)) == (0, "")
    Path("tasks.jsonl").unlink()
    assert rebuild("--check") == (0, "")
    assert ids("lifecycle") == {"core": ["a"], "challenge": ["b"], "diagnostic": ["c"]}
    assert read_rows(HERE / "data/lifecycle/challenge.jsonl") == tasks[1:2]
    assert read_rows(HERE / "data/sources/lifecycle_core.jsonl") == tasks[:1]
    assert "seed" not in read_rows(HERE / "data/lifecycle/core.jsonl")[0]  # `datasets` would refuse it.


def test_a_task_file_replaces_a_published_split_only_under_a_new_version(rebuild, monkeypatch):
    generated = DesignFile(write("old.jsonl", [hierarchy_task("old")])).load_as(get_suite("hierarchy").record)[0]
    set_splits(monkeypatch, {"core": lambda: generated, "challenge": lambda: generated}, "hierarchy")
    rebuild()
    before, tasks = snapshot(), write("challenge.jsonl", [hierarchy_task("new")])
    assert (rebuild("--source", HERE / "data/hierarchy/core.jsonl"), snapshot()) == ((0, ""), before)
    assert "Give a new --version" in rebuild("--source", tasks)[1]
    assert rebuild("--source", tasks, "--version", "1.1.0") == (0, "")
    assert ids("hierarchy") == {"core": ["old"], "challenge": ["new"]}


@pytest.mark.slow
def test_a_task_file_makes_a_release_of_its_own_in_a_new_folder(monkeypatch):
    metadata = {"conflictKind": "own", "assertions": [{"type": "regex", "pattern": "^b.+e$"}]}
    tasks = write("tasks.jsonl", [hierarchy_task("mine", expected="a colour", metadata=metadata)])
    monkeypatch.setattr("sys.argv", ["build_release.py", "--source", str(tasks), "--output-dir", str(HERE)])
    assert script_main("build_release") == 0
    answers = write("answers.jsonl", [{"id": "mine", "response": "blue"}])
    assert cib_bench.verify(answers, "core", suite="hierarchy", release=HERE).score.rate == 1


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([hierarchy_task("a", response="blue")], "bare predictions name no model"),
        ([hierarchy_task("a"), hierarchy_task("a")], "line 2, id a: the design repeats this id"),
        (read_rows(ROOT / "data/routing/smoke.jsonl"), "a design of the routing suite; give a run of it"),
    ],
)
def test_a_file_that_is_neither_a_run_nor_fit_tasks_is_named(rebuild, rows, cause):
    before = snapshot()
    code, message = rebuild("--source", write("file.jsonl", rows))
    assert (code, snapshot()) == (2, before)
    assert cause in message
