"""Finds the files of a repository that may hold trigger cases, by their places and names alone."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from cib_bench.cases.folder import is_a_case_folder
from cib_bench.skills.discovery import TEST_DATA, Skill
from cib_bench.skills.folders import PAGE, walk

NO_CASES_INSIDE = {*TEST_DATA, "files", "inputs", "outputs", "mocks", "results", "runs"}
"""Folders beside the cases that hold what the cases work on, or what came of them."""

SAYS_TRIGGER = re.compile(r"trigger|activation|routing", re.IGNORECASE)

_FOLDERS = {"evals", "eval", "evaluations", ".evals"}
_SUFFIXES = {".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".csv", ".tsv"}
_SPREADSHEETS = {".xlsx", ".xls", ".ods"}
_USUAL_NAME = re.compile(
    r"(?:.*[._-])?(?:(?:trigger(?:s|ing)?|activation|routing)[._-]?(?:eval|test|case|quer|prompt|corpus|set).*"
    r"|evals?[._-]?(?:set|queries|prompts|cases)|doesitfire)|evals?|.*\.(?:prompts|triggers|evals?)",
    re.IGNORECASE,
)
_NAME_NEAR_SKILLS = re.compile(r"(?:.*[._-])?(?:triggers?|cases|prompts|queries)", re.IGNORECASE)


def find_case_files(root: Path, skills: Sequence[Skill]) -> list[Path]:
    """Files, and case folders of `claude plugin eval`, below the root and in the skills.

    A folder of fixtures or results among them is given whole, so that the reader can say that it is not read.
    """
    real_root = os.path.realpath(root)
    outside = [skill.folder for skill in skills if not Path(os.path.realpath(skill.folder)).is_relative_to(real_root)]
    found: dict[str, Path] = {}
    for top in (root, *outside):
        for path in _candidates(top, skills):
            found.setdefault(os.path.realpath(path), path)
    return sorted(found.values())


def _candidates(root: Path, skills: Sequence[Skill]) -> Iterator[Path]:
    skill_folders = {os.path.realpath(skill.folder) for skill in skills}
    plugins = {os.path.realpath(skill.plugin.folder) for skill in skills if skill.plugin}
    homes = {os.path.realpath(root), *skill_folders, *plugins}
    moved = set(map(_evals_folder, plugins))
    in_evals: set[Path] = (
        {root}
        if os.path.basename(os.path.abspath(root)) in _FOLDERS and not skill_folders & {os.path.realpath(root)}
        else set()
    )
    for listing in walk(root, lambda _: None):  # The search for skills has told of folders that cannot be read.
        folder, real = listing.folder, os.path.realpath(listing.folder)
        is_evals = folder.name in _FOLDERS and _is_near(folder.parent, homes)
        if real in moved or ((is_evals or folder.parent in in_evals) and real not in skill_folders):
            in_evals.add(folder)
        if folder in in_evals and folder != root and _is_taken_whole(folder, skills):
            listing.folders.clear()
            if is_a_case_folder(folder) or _holds_data(folder):
                yield folder
            continue
        if folder not in in_evals:
            listing.folders[:] = [name for name in listing.folders if name not in TEST_DATA and name != "workflows"]
        for name in listing.files:
            stem, suffix = os.path.splitext(name)
            usual = _USUAL_NAME.fullmatch(stem) or (
                _NAME_NEAR_SKILLS.fullmatch(stem) and _is_near(folder, homes, folder)
            )
            is_data = suffix.lower() in _SUFFIXES | _SPREADSHEETS
            # Cases in prose cannot be read, and the reader is to say so.
            is_prose = suffix.lower() in (".md", ".txt") and _NAME_NEAR_SKILLS.search(stem)
            wanted = (is_data or is_prose) if folder in in_evals else (is_data and usual)
            if wanted and os.path.isfile(folder / name):
                yield folder / name


def _is_near(folder: Path, homes: set[str], named: Path | None = None) -> bool:
    """Whether it is the root, a skill or a plugin, or their folder of tests or of skills."""
    if (
        os.path.realpath(folder) in homes
        or os.path.lexists(folder / PAGE)
        or (named and SAYS_TRIGGER.search(named.name))
    ):
        return True
    return folder.name in ("test", "tests", "skills", ".claude", ".agents") and _is_near(folder.parent, homes)


def _is_taken_whole(folder: Path, skills: Sequence[Skill]) -> bool:
    set_aside = folder.name in NO_CASES_INSIDE and all(skill.name != folder.name for skill in skills)
    return set_aside or is_a_case_folder(folder)


def _holds_data(folder: Path) -> bool:
    names = (name for listing in walk(folder, lambda _: None) for name in listing.files)
    return any(os.path.splitext(name)[1].lower() in _SUFFIXES for name in names)


def _evals_folder(plugin: str) -> str | None:
    """Where a plugin's manifest moves its evals."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        manifest = msgspec.json.decode(Path(plugin, ".claude-plugin", "plugin.json").read_bytes())
        return os.path.realpath(Path(plugin, manifest["experimental"]["evals"]))
    return None
