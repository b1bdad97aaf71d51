"""The case folders of `claude plugin eval`."""

import json
import re
from pathlib import Path

import pytest

from cib_bench.cases.library import read_library_cases
from cib_bench.cases.one_skill import read_skill_cases
from tests.support.libraries import faults_in, library_cases, meaning, page

NEVER = "min: 0\nmax: 0\n"
NOTES = r'"skill"\s*:\s*"(?:[\w-]+:)?notes"'
PLUGIN = {".claude-plugin/plugin.json": {"name": "kit"}}


def case(pattern, counts="", name="one"):
    match = f"input_match: '{pattern}'\n" if pattern else ""
    return {
        f"evals/{name}/prompt.md": f"---\nmax_turns: 3\n---\n\nDo {name}\n",
        f"evals/{name}/graders/fired.md": f"---\ntype: tool_used\ntool: Skill\n{match}{counts}---\n",
    }


@pytest.mark.parametrize(
    ("pattern", "counts", "expected"),
    [
        (NOTES, "", "+notes"),
        (NOTES, NEVER, "-notes"),
        (r'"skill"\s*:\s*"kit:charts"', "min: 1\n", "+plot"),
        ("note", "", "+notes"),
        (r'"skill":"(?:kit:)?(?:notes|plot)"', NEVER, "-notes -plot"),
        (None, NEVER, "none"),
        ("kit:", NEVER, "none"),
    ],
)
def test_a_grader_of_the_skill_tool_is_the_label(pattern, counts, expected):
    assert meaning(library_cases(PLUGIN | case(pattern, counts))) == {"Do one": expected}


@pytest.mark.parametrize(("pattern", "counts"), [(NOTES, "min: 0\n"), (None, ""), ("notes|plot", "")])
def test_a_case_without_one_right_answer_is_left_out_with_a_warning(pattern, counts):
    read = library_cases(PLUGIN | case(pattern, counts))
    assert (read.cases, "evals/one" in str(read.warnings)) == ((), True)


def test_a_case_in_yaml_with_a_transcript_in_a_moved_folder():
    said = [("user", "Hi"), ("assistant", "Hello"), ("user", [{"type": "tool_result", "content": "x"}])]
    settings = {
        "execution": {"prompt": "Go on"},
        "context": {"history_file": "before.jsonl", "scaffold_script": "make.sh"},
        "graders": [{"type": "tool_used", "tool": "Skill", "input_match": NOTES}],
    }
    read = library_cases(
        {
            ".claude-plugin/plugin.json": {"name": "kit", "experimental": {"evals": "./qa"}},
            "qa/group/one/case.yaml": settings,
            "qa/group/one/before.jsonl": "\n".join(json.dumps({"message": {"role": r, "content": c}}) for r, c in said),
        }
    )
    assert [each[:4] for each in read.cases] == [("Go on", "one", ("Hi",), ("notes",))]
    assert "sets up by scaffold_script" in read.warnings[0].cause


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (case('"skill":"ntoes"'), "no skill 'ntoes'; did you mean notes"),
        (case("(notes"), "fired.md: input_match"),
        (case(NOTES, "max: few\n"), "whole numbers"),
        (case(NOTES) | {"evals/one/prompt.md": "---\nruns: 1\n---\n"}, "no prompt"),
        (case(NOTES) | {"evals/one/case.yaml": "context: {history_file: ../../x}"}, "must lie in"),
    ],
)
def test_a_fault_names_its_file(files, message):
    assert re.search(message, faults_in(library_cases(files)))


def test_the_folder_serves_one_skill_and_no_known_skill_too():
    library_cases(PLUGIN | case(NOTES) | case(NOTES, NEVER, "two") | case("kit:plot", "", "three"))
    read = read_skill_cases(Path("evals"), Path("skills/notes"))
    assert [row[:3] for row in read.rows] == [("Do one", "one", True), ("Do two", "two", False)]
    unknown = read_library_cases([Path("evals")], [])
    assert meaning(unknown) == {"Do one": "+notes", "Do two": "-notes", "Do three": "+plot"}


def test_any_skill_means_those_of_the_plugin_that_holds_the_case():
    cases = case(None) | case(None, NEVER, "two") | {"evals/one/case.yaml": "context: {add_dirs: [given]}"}
    own = {".claude-plugin/plugin.json": {"name": "desk"}, "skills/mail/SKILL.md": page("mail")}
    read = library_cases({f"desk/{path}": each for path, each in (own | cases | {"evals/one/given/a": "x"}).items()})
    assert meaning(read) == {"Do one": "+mail", "Do two": "-mail"}
    assert [file.path for file in read.cases[0].files] == ["given/a"]
