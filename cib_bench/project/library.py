"""The cases of a check, each with the watches that it expects, and for a library the skills that they are about."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict

from cib_bench.cases.attached import CaseFile
from cib_bench.cases.exclusion import Exclusion
from cib_bench.cases.library import LibraryCase, read_library_cases
from cib_bench.cases.search import CaseFiles, find_case_files
from cib_bench.config.load import LoadedConfig, locate, skill_folder
from cib_bench.formats.errors import InputError, Problem, did_you_mean, nearest, shown
from cib_bench.formats.rules import Rule, Task
from cib_bench.skills.discovery import Skill, find_skills
from cib_bench.skills.folders import relative


class NoCasesError(InputError):
    """There are skills, and no case to check them by."""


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
    task: Task | None = None


class FoundLibrary(NamedTuple):
    skills: Sequence[Skill]
    cases: list[CheckCase]
    files: Sequence[Path]
    """Those that the cases were read from."""
    faults: Sequence[Problem] = ()
    """Of the files that could not be read. They stop a check, so that a slip cannot take cases out of the verdict."""
    way_out: str = ""
    """What to write to leave out those files, or if there are none, the files with a faulty case."""
    skill_warnings: Sequence[Problem] = ()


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
        turns, files = (*case.history, case.prompt), loaded.attached.get(name, ())
        cases.append(CheckCase(name, turns, expected, avoided, avoided or (), files=files))
    return cases


def config_tasks(loaded: LoadedConfig) -> list[CheckCase]:
    rules = tuple(Rule(name=name, **asdict(rule)) for name, rule in loaded.config.instruction.rules.items())
    return [
        CheckCase(
            name,
            (*case.history, case.prompt),
            expected=(),
            avoided=None,
            task=Task(rules=rules, compact=case.compact, succeeds=case.succeeds),
        )
        for name, case in loaded.config.cases.named_tasks()
    ]


def known_names(names: Iterable[str], known: Collection[str], where: str, config: Path) -> tuple[str, ...]:
    for name in (names := tuple(dict.fromkeys(names))):
        if name not in known:
            advice = did_you_mean(nearest(name, list(known)))
            raise InputError(f"{where} names {shown(name)}, which is not watched{advice}", str(config))
    return names


def where_to_search(loaded: LoadedConfig) -> tuple[list[Path], Exclusion]:
    """Return the folders of the config's library, and what it leaves out of them."""
    config, base = loaded.config, loaded.path.parent.absolute()
    folders = [skill_folder(locate(folder, base)) for folder in config.instruction.library]
    return folders, Exclusion(config.exclude, [locate(config.workspace or ".", base), base])


def find_library(loaded: LoadedConfig, warn: Callable[[str], None]) -> FoundLibrary:
    """Find a library's skills and cases. Case files are looked for only if the config gives no cases."""
    config, base = loaded.config, loaded.path.parent.absolute()
    folders, exclusion = where_to_search(loaded)
    library = find_skills(folders, exclusion)
    for warning in _seen_from(base, library.warnings):
        warn(str(warning))
    if not (skills := library.skills):
        raise InputError("no skill was found: there is no SKILL.md in this folder or below it", str(folders[0]))
    listed = config_cases(loaded, [skill.name for skill in skills], closed=True)
    named = [locate(config.cases.file, base)] if config.cases.file else []
    found = CaseFiles(named, set(), []) if named or listed else find_case_files(folders, skills, exclusion)
    options = config.cases.encoding, config.cases.fields
    read = read_library_cases(found.paths, skills, *options, named=bool(named), strays=found.strays, root=base)

    faulty = [case for case in read.cases if case.fault]
    failing = [Problem(f"this case will fail: {c.fault}", c.file, c.line) for c in faulty]
    for warning in _seen_from(base, [*failing, *found.warnings, *read.warnings]):
        warn(str(warning))
    faults = _seen_from(base, (each for problems in read.faults.values() for each in problems))
    to_leave_out = list(read.faults) or list(dict.fromkeys(case.sources[0] for case in faulty))
    way_out = way_out_with(loaded, exclusion.line_for(to_leave_out)) if to_leave_out and not named else ""
    if way_out and not faults:
        warn(way_out)
    cases = listed + _named(read.cases, {case.name for case in listed})
    return FoundLibrary(skills, cases, read.files, faults, way_out, library.warnings)


def _seen_from(folder: Path, problems: Iterable[Problem]) -> list[Problem]:
    return [each._replace(file=each.file and relative(each.file, folder)) for each in problems]


def way_out_with(loaded: LoadedConfig, line: str) -> str:
    """Return the advice on where to write this `exclude` line."""
    if not loaded.is_a_folder:
        return f"to leave out the files with a fault, put this line in {loaded.path}: {line}"
    keys = ", ".join(f"{key}: {json.dumps(value)}" for key, value in json.loads(loaded.content).items() if value)
    path = loaded.path.with_stem("cib-folder") if loaded.path.exists() else loaded.path
    advice = f"to leave out the files with a fault, save this as {path}, and name it in place of the folder"
    return f"{advice}: {{{keys}, {line}}}"


def require_cases(library: FoundLibrary, folder: Path) -> None:
    """Raise if a check cannot be run: with every faulty file, or for want of a case that calls for a skill."""
    if library.faults:
        raise InputError.of([*library.faults, *([Problem(library.way_out)] if library.way_out else [])])
    if not any(case.expected or case.fault for case in library.cases):
        cause = "no case calls for a skill" if library.cases else "no cases were found"
        advice = "give a skill the file evals/triggers.csv, with the columns `prompt` and `should_trigger`"
        advice += ", or have `cib draft` write cases"
        raise NoCasesError(f"{cause}; {advice}", str(folder))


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
        avoided = None if case.none or (case.use and not case.allows_others) else case.avoid
        turns = (*case.history, case.prompt)
        named.append(CheckCase(name, turns, case.use, avoided, case.avoid, case.sources, case.files, case.fault))
    return named
