"""Finds and reads output cases: prompts with assertions about the result."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cib_bench.cases.attached import CaseFile, attach
from cib_bench.cases.exclusion import Exclusion
from cib_bench.cases.file import open_document
from cib_bench.cases.named import skill_creator
from cib_bench.cases.owner import owner_of
from cib_bench.cases.search import evals_around, find_output_files
from cib_bench.cases.skill_names import SkillNames
from cib_bench.formats.assertions import Assertion
from cib_bench.formats.errors import InputError, Problem
from cib_bench.skills.discovery import Skill


class OutputCase(NamedTuple):
    skill: str
    label: str
    """Its id in its file, or else its number there."""
    turns: tuple[str, ...]
    assertions: tuple[Assertion, ...]
    source: Path
    """Its file or folder."""
    line: int | None = None
    expected_output: str = ""
    files: tuple[CaseFile, ...] = ()
    should_fire: bool = True
    fault: str = ""
    """Why it cannot be run."""


class OutputCases(NamedTuple):
    cases: list[OutputCase]
    private: list[Path]
    """The files and folders that give answers away, and that no trial may hold."""
    warnings: list[Problem]
    faults: list[Problem]
    """Of the files that could not be read."""


def find_output_cases(
    folders: Sequence[Path], skills: Sequence[Skill], exclusion: Exclusion, root: Path
) -> OutputCases:
    """`root` is the config's folder."""
    files, kept_apart = find_output_files(folders, skills, exclusion)
    names = SkillNames(skills)
    found = OutputCases([], kept_apart, files.warnings, [])
    for path in files.paths:
        if os.path.isdir(path) or path.suffix.lower() not in (".json", ".yaml", ".yml"):
            continue
        try:
            owner = owner_of(path, names)
            written = skill_creator.read_outputs(open_document(path))
        except InputError as error:
            found.faults.extend(error.problems)
            continue
        found.private.extend([evals_around(path, skills)] if written else [])
        for case in written:
            skill = names.find(owner or case.skill, str(path))
            if skill and case.turns:
                brought = attach(case.files, case.turns, path, skill.folder, root)
                assertions = case.assertions or (Assertion(text=case.expected_output),)
                own = case.line, case.expected_output, brought, case.should_fire
                found.cases.append(OutputCase(skill.name, case.label, case.turns, assertions, path, *own))
    return found
