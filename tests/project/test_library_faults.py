"""Faulty case files in a library, and the way to leave them out."""

from pathlib import Path

import pytest

from cib_bench.config.load import load_config
from cib_bench.formats.errors import InputError
from cib_bench.project.library import config_cases, find_library, require_cases
from tests.support.libraries import TWO_SKILLS, page, write

GOOD = {"evals/notes.csv": "prompt,should_trigger\nA,true\n"}
BROKEN = {f"evals/{name}.json": '[{"query": "B", "should_trigger": true}' for name in ("b", "odd [1]")}
CONFIG = {"schema_version": "cib-check/2", "name": "x", "instruction": {"library": "."}}


def found(path):
    warnings = []
    return find_library(load_config(Path(path)), warnings.append), warnings


def test_a_check_names_every_faulty_file_and_the_config_that_it_prints_leaves_them_out():
    write({f"kit/{path}": each for path, each in (TWO_SKILLS | GOOD | BROKEN).items()})
    library, _ = found("kit")
    assert [case.turns for case in library.cases] == [("A",)]
    with pytest.raises(InputError) as raised:
        require_cases(library, Path("kit"))
    *faults, advice = raised.value.problems
    assert [each.file for each in faults] == list(BROKEN)

    write({"kit/cib.yaml": advice.cause[advice.cause.index("{") :]})
    library, warnings = found("kit/cib.yaml")
    require_cases(library, Path("kit"))
    assert warnings == [f"{path}: this file is not read, since `exclude` names it" for path in BROKEN]


def test_exclude_leaves_out_a_skill_with_its_cases_and_its_line_keeps_the_old_patterns():
    theirs = {"skills/old/SKILL.md": page("old"), "skills/old/evals/a.csv": "prompt,should_trigger\nC,true\n"}
    gone = {"evals/gone.yaml": "- {prompt: D, expected_skill: gone}\n- {prompt: E, expected_skill: plot}"}
    write(TWO_SKILLS | GOOD | theirs | gone | {"cib.yaml": CONFIG | {"workspace": ".", "exclude": ["old/"]}})
    library, warnings = found("cib.yaml")
    require_cases(library, Path())
    assert [skill.name for skill in library.skills] == ["notes", "plot"]
    assert {case.turns[0]: (case.expected, "no skill 'gone'" in case.fault) for case in library.cases} == {
        "A": (("notes",), False),
        "D": ((), True),
        "E": (("plot",), False),
    }
    assert warnings[-1].endswith('exclude: ["old/", "/evals/gone.yaml"]')


def test_a_check_of_one_skill_keeps_the_files_of_its_cases():
    rows = [{"prompt": "A", "should_trigger": each, "files": [{"path": each, "content": ""}]} for each in ("no", "yes")]
    config = CONFIG | {"instruction": {"skill": "skills/notes"}, "cases": {"file": "set.json"}}
    write(TWO_SKILLS | {"set.json": rows, "cib.yaml": config})
    cases = config_cases(load_config(Path("cib.yaml")), ["notes"])
    assert [(case.expected, case.files[0].path) for case in cases] == [(("notes",), "yes"), ((), "no")]
