"""Finds the files of a repository that may hold cases, by their places and names, or by the keys in them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from cib_bench.cases.file import labelled_part
from cib_bench.cases.named import waza
from cib_bench.cases.named.plugin_eval import has_graders, is_a_case_folder
from cib_bench.formats import limits
from cib_bench.formats.errors import Problem
from cib_bench.skills.discovery import TEST_DATA, Skill, project_of
from cib_bench.skills.folders import PAGE, Excluded, Listing, walk

SAYS_TRIGGER = re.compile(r"trigger|activation|routing", re.IGNORECASE)

_BESIDE_CASES = {*TEST_DATA, "fixture", "files", "inputs", "outputs", "mocks", "results", "runs"}
"""Folders that hold what the cases work on, or what came of them."""
_SAMPLES = {"assets", "references", "examples", "samples"}
_TEMPLATE = re.compile(r"[._]?templates?|.*\.template", re.IGNORECASE)
_LABEL = re.compile(
    rb"""[\n{,;\t-] *+["']?(?:(?:should|expect(?:ed)?)[_ -]?(?:not[_ -]?)?(?:trigger|fire|activat|invoke|skill)"""
    rb"""\w{0,20}+["']?(?: *+:\s*+(?!\{|type:|description:)|[,;\t\r\n])"""
    rb"""|type["']?: *+["']?(?:skill[-_](?:invocation|used)\b|tool_used\b.{0,300}?tool["']?: *+["']?skill\b))""",
    re.IGNORECASE | re.DOTALL,
)
"""A key or a column that says what should trigger, but not a schema's description of one."""
PROMPT = re.compile(
    rb"prompt|task\"|task:|quer[yi]|question|input|turns|messages|utterance|should\w*+\W?:\s*+[-\[]", re.IGNORECASE
)
JUDGING = re.compile(
    rb"""(?:[\n{,]|- )\s*+["']?(?:assertions|expectations|expected_(?:output|behaviou?rs?)|ground_truth)["']? *+:"""
)
"""A key that says what the result should be."""
_FOLDERS = {"evals", "eval", "evaluations", ".evals"}
_RESULTS = re.compile(r"(?:iteration|eval)-.+|skill-snapshot")
_SUFFIXES = {".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".csv", ".tsv"}
_SPREADSHEETS = {".xlsx", ".xls", ".ods"}
_USUAL_NAME = re.compile(
    r"(?:.*[._-])?(?:(?:trigger(?:s|ing)?|activation|routing)[._-]?(?:eval|test|case|quer|prompt|corpus|set).*"
    r"|evals?[._-]?(?:set|queries|prompts|cases)|doesitfire)|evals?|.*\.(?:prompts|triggers|evals?)",
    re.IGNORECASE,
)
_NAME_NEAR_SKILLS = re.compile(r"(?:.*[._-])?(?:triggers?|cases|prompts|queries)", re.IGNORECASE)


class CaseFiles(NamedTuple):
    paths: list[Path]
    """Files, and case folders of `claude plugin eval`."""
    strays: set[Path]
    """Those of `paths` that only their content marks as cases."""
    warnings: list[Problem]
    """One for each file of labelled prompts that is not among `paths`."""


def find_case_files(roots: Sequence[Path], skills: Sequence[Skill], excluded: Excluded = lambda _: False) -> CaseFiles:
    """Return those that may hold trigger cases."""
    advice = "not read as trigger cases: {}. To check it, name it in cases.file"
    return _sorted_out(_search(roots, skills, _LABEL), excluded, advice)


def find_output_files(
    roots: Sequence[Path], skills: Sequence[Skill], excluded: Excluded
) -> tuple[CaseFiles, list[Path]]:
    """Return those that may hold output cases, and the folders that give answers away."""
    found = _search(roots, skills, JUDGING)
    kept_apart = [listing.folder for root in _with_outside(roots, skills) for listing in _answer_folders(root)]
    results = [folder for folder in kept_apart if folder.name != "evals"]
    found = [each for each in found if not any(map(each.path.is_relative_to, results))]
    advice = "not read as output cases: {}. To run it, move it to the skill's evals folder"
    return _sorted_out(found, excluded, advice), kept_apart


def evals_around(paths: Iterable[Path], skills: Sequence[Skill]) -> Iterator[Path]:
    """Yield for each case file the outermost folder of evals around it that holds no skill, or else the file."""
    homes = [Path(os.path.abspath(skill.folder)) for skill in skills]
    holders = {folder for home in homes for folder in (home, *home.parents)}
    moved = {_evals_folder(os.fspath(skill.plugin.folder)) for skill in skills if skill.plugin}
    for path in paths:
        outermost = Path(os.path.abspath(path))
        for folder in outermost.parents:
            if folder in holders or os.path.lexists(folder / ".git"):
                break
            if folder.name in _FOLDERS or os.path.realpath(folder) in moved:
                outermost = folder
        yield outermost


def head_of(path: Path) -> bytes:
    """Return as much of a file as a case file may have, for keys to be looked for. It starts with a line break."""
    with suppress(OSError), path.open("rb") as file:
        # Without its byte-order mark and zero bytes, a key in UTF-16 is as it is in UTF-8.
        return b"\n" + file.read(limits.YAML_BYTES).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")
    return b""


def _answer_folders(root: Path) -> Iterator[Listing]:
    """Yield each skill's `evals`, and each folder in which skill-creator has kept its results."""
    for listing in walk(root, lambda _: None):
        folder = listing.folder
        if folder == root or PAGE in listing.files:
            continue
        has_results = any(_RESULTS.fullmatch(name) for name in listing.folders)
        is_workspace = folder.name.endswith("-workspace") and has_results
        if is_workspace or (folder.name == "evals" and os.path.lexists(folder.parent / PAGE)):
            listing.folders.clear()
            yield listing


def _with_outside(roots: Sequence[Path], skills: Sequence[Skill]) -> list[Path]:
    """Return the roots, and the skills that links lead out of them."""
    tops = [os.path.realpath(root) for root in roots]
    reals = ((skill.folder, Path(os.path.realpath(skill.folder))) for skill in skills)
    return [*roots, *(folder for folder, real in reals if not any(map(real.is_relative_to, tops)))]


def _search(roots: Sequence[Path], skills: Sequence[Skill], label: re.Pattern[bytes]) -> list["_Candidate"]:
    found: dict[str, _Candidate] = {}
    for root in _with_outside(roots, skills):
        for each in _candidates(root, skills, label):
            found.setdefault(os.path.realpath(each.path), each)
    return sorted(found.values(), key=lambda each: each.path)


def _sorted_out(found: Iterable["_Candidate"], excluded: Excluded, advice: str) -> CaseFiles:
    files = CaseFiles([], set(), [])
    for path, is_stray, set_aside in found:
        if excluded(path):
            files.warnings.append(Problem("this file is not read, since `exclude` names it", str(path)))
        elif set_aside:
            cause = f"its path has `{set_aside}`, so it seems to be a template or test data"
            files.warnings.append(Problem(advice.format(cause), str(path)))
        else:
            files.paths.append(path)
            files.strays.update([path] if is_stray else [])
    return files


class _Candidate(NamedTuple):
    path: Path
    is_stray: bool = False
    set_aside: str | None = None
    """The name in its path that says that it holds no real cases."""


def _candidates(root: Path, skills: Sequence[Skill], label: re.Pattern[bytes]) -> Iterator[_Candidate]:
    skill_folders = {os.path.realpath(skill.folder) for skill in skills}
    plugins = {os.path.realpath(skill.plugin.folder) for skill in skills if skill.plugin}
    projects = {os.path.realpath(each) for skill in skills if (each := project_of(skill.folder))}
    homes = {os.path.realpath(root), *skill_folders, *plugins, *projects}
    moved = set(map(_evals_folder, plugins))
    names = {skill.name for skill in skills}
    is_evals = os.path.basename(os.path.abspath(root)) in _FOLDERS and os.path.realpath(root) not in skill_folders
    in_evals = {root} if is_evals else set()
    set_aside: dict[Path, str | None] = {}
    sample: dict[Path, str | None] = {}
    for listing in walk(root, lambda _: None):  # The search for skills has told of folders that cannot be read.
        folder, real = listing.folder, os.path.realpath(listing.folder)
        is_evals = folder.name in _FOLDERS and _is_near(folder.parent, homes)
        if real in moved or ((is_evals or folder.parent in in_evals) and real not in skill_folders):
            in_evals.add(folder)
        if real not in homes:
            own = None if folder.name in names else folder.name
            is_aside = own in (_BESIDE_CASES if folder in in_evals else TEST_DATA) or _TEMPLATE.fullmatch(own or "")
            set_aside[folder] = set_aside.get(folder.parent) or (own if is_aside else None)
            sample[folder] = sample.get(folder.parent) or (own if own in _SAMPLES | _BESIDE_CASES else None)
        is_placed = folder in in_evals and not set_aside.get(folder)
        if real not in homes and (is_a_case_folder(folder) if is_placed else has_graders(folder)):
            listing.folders.clear()
            yield _Candidate(folder) if is_placed else _Candidate(folder, True, set_aside[folder] or sample[folder])
            continue
        if folder.name == ".github":
            listing.folders[:] = [name for name in listing.folders if name != "workflows"]
        for path in (folder / name for name in listing.files):
            aside = set_aside.get(folder) or (path.stem if _TEMPLATE.fullmatch(path.stem) else None)
            if not aside and _has_the_place_of_cases(path, folder in in_evals, homes):
                tasks = waza.task_files(path) if path.name in waza.SUITE_FILES else []
                yield from map(_Candidate, tasks or [path])
            elif _has_labels(path, label):
                yield _Candidate(path, True, aside or sample.get(folder))


def _has_the_place_of_cases(path: Path, in_evals: bool, homes: set[str]) -> bool:
    suffix, stem = path.suffix.lower(), path.stem
    if suffix in _SUFFIXES | _SPREADSHEETS:
        is_near = _NAME_NEAR_SKILLS.fullmatch(stem) and _is_near(path.parent, homes, path.parent)
        fits = in_evals or (path.parent.name != "workflows" and (_USUAL_NAME.fullmatch(stem) or is_near))
    else:  # Cases in prose cannot be read, and the reader is to say so.
        fits = in_evals and suffix in (".md", ".txt") and _NAME_NEAR_SKILLS.search(stem)
    return bool(fits) and os.path.isfile(path)


def _has_labels(path: Path, label: re.Pattern[bytes]) -> bool:
    is_markdown = path.suffix == ".md" and path.name != PAGE
    if not (is_markdown or path.suffix.lower() in _SUFFIXES) or not os.path.isfile(path):
        return False
    content = head_of(path)
    if is_markdown:  # A page about cases is none.
        content = labelled_part(path, content[1:]) if content.startswith(b"\n---") else b""
    if b"cib-check/" in content:
        return False
    return bool(label.search(content) and PROMPT.search(content))


def _is_near(folder: Path, homes: set[str], named: Path | None = None) -> bool:
    """Whether it is the root, a skill, a plugin or a project with skills, or their folder of tests or of skills."""
    if (
        os.path.realpath(folder) in homes
        or os.path.lexists(folder / PAGE)
        or (named and SAYS_TRIGGER.search(named.name))
    ):
        return True
    return folder.name in ("test", "tests", "skills", ".claude", ".agents") and _is_near(folder.parent, homes)


def _evals_folder(plugin: str) -> str | None:
    """Where a plugin's manifest moves its evals."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        manifest = msgspec.json.decode(Path(plugin, ".claude-plugin", "plugin.json").read_bytes())
        return os.path.realpath(Path(plugin, manifest["experimental"]["evals"]))
    return None
