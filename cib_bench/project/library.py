"""The cases of a check, each with the watches that it expects, and for a library the skills that they are about."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from cib_bench.cases.attached import CaseFile
from cib_bench.cases.library import LibraryCase, read_library_cases
from cib_bench.cases.search import find_case_files
from cib_bench.config.load import LoadedConfig, locate, skill_folder
from cib_bench.formats.errors import InputError, nearest, shown
from cib_bench.skills.discovery import Skill, find_skills

__all__ = ["CaseFile", "CheckCase", "FoundLibrary", "config_cases", "find_library", "known_names", "require_cases"]


class CheckCase(NamedTuple):
    name: str
    """What public reports call it."""
    turns: tuple[str, ...]
    expected: tuple[str, ...]
    avoided: tuple[str, ...] | None
    """None for every other watch."""
    named_avoided: tuple[str, ...] = ()
    """Those that its author named."""
    sources: tuple[Path, ...] = ()
    """The library's case files that it is from."""
    files: tuple[CaseFile, ...] = ()
    """Added to its trials' workspace, where its prompt looks for them."""
    fault: str = ""
    """Why it cannot be run, such as a skill that is gone. It then fails with this cause, and no model is called."""


class FoundLibrary(NamedTuple):
    skills: Sequence[Skill]
    cases: list[CheckCase]
    files: Sequence[Path]
    """Those that the cases were read from."""


def config_cases(loaded: LoadedConfig, watches: Sequence[str], *, closed: bool = False) -> list[CheckCase]:
    """The cases in the config's own lists. With `closed`, what the agent brings besides `watches` must not fire."""
    cases = []
    for name, case, required in loaded.config.cases.listed():
        expected = known_names(case.use, watches, f"the case {name}", loaded.path)
        if required and not expected and len(watches) > 1:
            cause = f"the case {name} must say what it requires, as in `use: [{watches[0]}]`"
            raise InputError(cause, str(loaded.path))
        if expected and not required:
            raise InputError(f"the case {name} has `use`, so it belongs under `required`", str(loaded.path))
        expected = (expected or tuple(watches)) if required else ()
        avoided = None if closed else tuple(watch for watch in watches if watch not in expected)
        cases.append(CheckCase(name, (*case.history, case.prompt), expected, avoided, avoided or ()))
    return cases


def known_names(names: Iterable[str], known: Collection[str], where: str, config: Path) -> tuple[str, ...]:
    for name in (names := tuple(dict.fromkeys(names))):
        if name not in known:
            advice = f"; did you mean {close}?" if (close := nearest(name, list(known))) else ""
            raise InputError(f"{where} names {shown(name)}, which is not watched{advice}", str(config))
    return names


def find_library(loaded: LoadedConfig, warn: Callable[[str], None]) -> FoundLibrary:
    """Case files are looked for only if the config gives no cases."""
    config, base = loaded.config, loaded.path.parent.absolute()
    folders = [skill_folder(locate(folder, base)) for folder in config.instruction.library]
    library = find_skills(folders)
    for warning in library.warnings:
        warn(str(warning))
    if not (skills := library.skills):
        raise InputError("no skill was found: there is no SKILL.md in this folder or below it", str(folders[0]))
    listed = config_cases(loaded, [skill.name for skill in skills], closed=True)
    paths = [locate(config.cases.file, base)] if config.cases.file else []
    if not paths and not listed:
        paths = list(dict.fromkeys(path for folder in folders for path in find_case_files(folder, skills)))
    read = read_library_cases(paths, skills, config.cases.encoding, config.cases.fields, named=bool(config.cases.file))
    for warning in read.warnings:
        warn(str(warning))
    return FoundLibrary(skills, listed + _named(read.cases, {case.name for case in listed}), read.files)


def require_cases(library: FoundLibrary, folder: Path) -> None:
    if not any(case.expected for case in library.cases):
        cause = "no case calls for a skill" if library.cases else "no cases were found"
        advice = "give a skill the file evals/triggers.csv, with the columns `prompt` and `should_trigger`"
        advice += ", or have `cib draft` write cases"
        raise InputError(f"{cause}; {advice}", str(folder))


def _named(cases: Sequence[LibraryCase], taken: set[str]) -> list[CheckCase]:
    """An id is a name only if it is the library's only one, and more than a number."""
    labels, numbers, named = Counter(case.label for case in cases), Counter[str](), []
    for case in cases:
        topic = "+".join(case.use) or (f"not-{case.avoid[0]}" if len(case.avoid) == 1 and not case.none else "none")
        name = case.label if case.label and labels[case.label] == 1 and not case.label.isdigit() else None
        name = name or (f"{topic}-{case.label}" if case.label else None)
        while not name or name in taken:
            numbers[topic] += 1
            name = f"{topic}-{numbers[topic]}"
        taken.add(name)
        # A skill's own negative says nothing of its rivals, one of which may well be right.
        avoided = None if case.use or case.none else case.avoid
        named.append(CheckCase(name, (*case.history, case.prompt), case.use, avoided, case.avoid, case.sources))
    return named
