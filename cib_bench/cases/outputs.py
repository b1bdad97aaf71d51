"""Finds and reads output cases: prompts with assertions about the result."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cib_bench.cases.attached import CaseFile
from cib_bench.cases.exclusion import Exclusion
from cib_bench.formats.assertions import Assertion
from cib_bench.formats.errors import Problem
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
    raise NotImplementedError
