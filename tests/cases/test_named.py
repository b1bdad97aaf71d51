"""The JSON and YAML formats of other tools."""

from pathlib import Path

import pytest

from cib_bench.cases.one_skill import read_skill_cases
from tests.support.libraries import faults_in, library_cases, meaning

OWN = "skills/notes/evals/evals.json"


def paths(case):
    return [file.path for file in case.files]


def invocation(turn=None, **config):
    return {"type": "skill-invocation", "config": config} | ({} if turn is None else {"turn": turn})


@pytest.mark.parametrize(
    "wrap", [list, lambda rows: {"cases": rows}, lambda rows: {"skill_name": "old", "evals": rows}]
)
def test_evals_that_judge_output_are_cases_only_with_a_label(wrap):
    labels = {
        "A": {"expected_skill": "notes", "must_not": ["Send it, or print it."]},
        "B": {"expected_skill": None},
        "C": {"expected_skill": "notes", "should_trigger": False},
        "D": {"expected_skill": "plot"},
        "E": {"should_trigger": True},
        "F": {},
    }
    read = library_cases({OWN: wrap([{"question": key, "ground_truth": "x", **each} for key, each in labels.items()])})
    assert meaning(read) == {"A": "+notes", "B": "-notes", "C": "-notes", "D": "+plot", "E": "+notes"}
    (warning,) = read.warnings
    assert "are left out: 1," in warning.cause


def test_skillevaluators_mount_becomes_a_folder_of_the_workspace():
    judged = {"expected_output": "x", "expected_skill": "notes"}
    rows = [
        judged | {"prompt": "Fix /workspace/input/a/b.py", "files": ["files/a/b.py"]},
        judged | {"prompt": "Fix evals/files/c.py"},
        judged | {"prompt": "Fix nothing", "files": []},
    ]
    read = library_cases({OWN: rows, "skills/notes/evals/files/a/b.py": "", "skills/notes/evals/files/c.py": ""})
    assert [(case.prompt, paths(case)) for case in read.cases] == [
        ("Fix input/a/b.py", ["input/a/b.py"]),
        ("Fix evals/files/c.py", ["evals/files/a/b.py", "evals/files/c.py"]),
        ("Fix nothing", []),
    ]


def test_a_scenario_activates_its_skill_unless_it_says_otherwise():
    given = [{"path": "logs/a.txt", "source": "../../tests/kit/notes/a.txt"}, {"path": "b", "content": "no"}]
    scenarios = [
        {"name": "x" * 200, "prompt": "A", "setup": {"files": given}},
        {"name": "b", "prompt": "B", "expect_activation": False, "setup": {"copy_test_files": True}},
    ]
    read = library_cases({"tests/kit/notes/eval.yaml": {"scenarios": scenarios}, "tests/kit/notes/a.txt": "x"})
    assert meaning(read) == {"A": "+notes", "B": "-notes"}
    assert list(map(paths, read.cases)) == [["b", "logs/a.txt"], ["a.txt"]]
    assert read.cases[0].files[0].content == "no"


def test_vallys_graders_are_the_labels_and_its_environments_give_the_files():
    own = {"files": [{"src": "app", "dest": "."}, {"src": "app", "dest": "key", "dest_root": "assets"}]}
    stimuli = [
        {"name": "a", "prompt": "A", "graders": [invocation(required=["notes", "plot"])], "agent_environment": own},
        {"name": "b", "prompt": "B", "graders": [invocation(disallowed=["notes"]), invocation(required=["plot"])]},
        {"name": "c", "prompt": "C", "graders": [{"type": "output-contains"}]},
    ]
    read = library_cases(
        {
            "qa/suite.yaml": {"environment": "shared", "stimuli": stimuli},
            "qa/app/main.py": "",
            ".vally.yaml": {"environments": {"shared": {"files": [{"src": "qa/app/main.py", "dest": "x/y.py"}]}}},
        }
    )
    assert meaning(read) == {"A": "+notes +plot", "B": "+plot -notes"}
    assert list(map(paths, read.cases)) == [["main.py", "x/y.py"], ["x/y.py"]]
    assert all(case.allows_others for case in read.cases)


def test_a_vally_grader_judges_its_own_turn_or_every_turn():
    stimuli = [
        {"name": "a", "turns": ["A", "B"], "graders": [invocation(0, required=["notes"])]},
        {"name": "c", "turns": ["C", "D"], "graders": [invocation(required=["plot"], disallowed=["notes"])]},
    ]
    read = library_cases({"evals/eval.yaml": {"stimuli": stimuli}})
    assert meaning(read) == {"A": "+notes", "C": "-notes", "D": "+plot -notes"}
    assert [case.history for case in read.cases] == [(), (), ("C",)]
    alone = read_skill_cases(Path("evals/eval.yaml"), Path("skills/notes"))
    assert [row[:3] for row in alone.rows] == [("A", "a-turn-0", True), ("C", "c-turn-0", False), ("D", "c", False)]


def test_a_waza_task_takes_its_skill_and_fixtures_from_its_suite():
    closed = {"type": "skill_invocation", "config": {"required_skills": ["plot"], "allow_extra": False}}
    heuristic = {"type": "trigger", "config": {"skill_path": "skills/charts/SKILL.md", "mode": "negative"}}
    tasks = [
        {"inputs": {"prompt": "A", "files": [{"path": "a.py"}]}, "expected": {"should_trigger": True}},
        {"inputs": {"prompt": "B"}, "graders": [closed]},
        {"inputs": {"prompt": "C"}, "graders": [heuristic]},
        {"inputs": {"prompt": "D"}, "expected": {"should_trigger": True}, "enabled": False},
        {"inputs": {"prompt": "E"}},
    ]
    suite = {"evals/one/eval.yaml": {"skill": "notes", "tasks": ["tasks/*.yaml"]}, "evals/one/fixtures/a.py": ""}
    read = library_cases(suite | {f"evals/one/tasks/{index}.yaml": task for index, task in enumerate(tasks)})
    assert meaning(read) == {"A": "+notes", "B": "+plot", "C": "-plot"}
    assert (paths(read.cases[0]), read.cases[1].allows_others) == (["a.py"], False)
    assert [Path(warning.file).name for warning in read.warnings] == ["3.yaml", "4.yaml"]
    assert "cib eval" not in read.warnings[1].cause  # It does not read this format.
    alone = read_skill_cases(Path("evals/one/eval.yaml"), Path("skills/notes"))
    assert [(row.prompt, row.required) for row in alone.rows] == [("A", True), ("B", False)]
    broken = library_cases({"evals/one/eval.yaml": "skill: notes\ntasks:\n\t- tasks/*.yaml\n"})
    assert [path.name for path in broken.faults] == ["eval.yaml"]


def test_neither_rules_out_only_the_skills_that_a_boundary_file_tests():
    cases = [
        {"id": 1, "prompt": "A", "expected_skill": "plot", "should_not_trigger": "notes"},
        {"id": 2, "prompt": "B", "expected_skill": "neither", "also_should_not_trigger": "plot"},
    ]
    read = library_cases({"testing/a-vs-b.json": {"skills_tested": ["notes", "plot"], "test_cases": cases}})
    assert meaning(read) == {"A": "+plot -notes", "B": "-plot -notes"}


@pytest.mark.parametrize(
    ("stimulus", "message"),
    [
        ({"graders": [invocation(required=["notes"])]}, "stimuli.prompt: the prompt is missing"),
        ({"prompt": "A", "graders": [invocation()]}, "give `required` or `disallowed`"),
        ({"prompt": "A", "graders": [invocation(1, required=["notes"])]}, "turn: expected a number from 0 to 0"),
        ({"prompt": ["A"], "graders": [invocation(required=["notes"])]}, "line 4: stimuli.prompt: expected text"),
    ],
)
def test_a_fault_in_a_named_format_has_its_place(stimulus, message):
    assert message in faults_in(library_cases({"evals/eval.yaml": {"stimuli": [stimulus]}}))


@pytest.mark.parametrize(
    "document",
    [
        {"inputs": None, "expected": {"should_trigger": True}},
        {"scenarios": [{"name": "a", "prompt": "", "rubric": ["x"]}]},
    ],
)
def test_a_case_that_lost_its_prompt_is_a_fault(document):
    assert "the prompt is missing" in faults_in(library_cases({"evals/notes/eval.yaml": document}))
