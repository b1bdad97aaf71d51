"""Reads `cib.yaml` with its cases and paths: the checks that a schema cannot make, and the migration from version 1."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from types import MappingProxyType
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from cib_bench.cases.attached import CaseFile
from cib_bench.cases.one_skill import read_skill_cases
from cib_bench.config.records import Case, Cases, Check, Config, timeout_successor
from cib_bench.formats import limits
from cib_bench.formats.canonical import json_document
from cib_bench.formats.design import ARMS
from cib_bench.formats.errors import InputError, Problem, nearest, shown
from cib_bench.formats.rule_faults import command_fault, rule_faults
from cib_bench.formats.text import as_read, decode_text, read_bytes
from cib_bench.formats.yaml_file import Places, parse_yaml, refuse
from cib_bench.formats.yaml_values import Key
from cib_bench.skills.folders import repository_around

PLACEHOLDER = "REPLACE ME"
"""How a prompt starts that `cib init` wrote for want of real ones."""

_KINDS = {True: "required", False: "unnecessary"}

_OLD_TIMEOUT = ("execution", "timeout_seconds")


def locate(written: str, base: Path) -> Path:
    return Path(os.path.normpath(base / os.path.expanduser(written)))


def skill_folder(path: Path) -> Path:
    """A skill may be named by its folder or by its page."""
    return path.parent if path.name == "SKILL.md" else path


def path_faults(config: Config, places: Places, base: Path) -> Iterator[Problem]:
    """`config` is as it was written, so that each fault has its own line."""
    instruction = config.instruction
    skill = [skill_folder(locate(instruction.skill, base))] if instruction.skill else []
    for key, written in _paths(config):
        bases = [base, *skill] if key[-1] == "resource" else [base]
        found = next(filter(os.path.exists, (locate(written, each) for each in bases)), None)
        if found is None:
            if all(map(os.path.exists, bases)):  # A missing skill is fault enough.
                yield places.problem(key, _missing(written, bases))
        elif key[-1] == "workspace" and not found.is_dir():
            yield places.problem(key, f"{shown(written)} is a file; name a folder")
        elif key[0] == "instruction" and key[-1] in ("agents_md", "resource", "file") and found.is_dir():
            yield places.problem(key, f"{shown(written)} is a folder; name a file")


def _paths(config: Config) -> Iterator[tuple[Key, str]]:
    instruction = config.instruction
    given: dict[Key, str | tuple[str, ...] | None] = {
        ("instruction", "skill"): instruction.skill,
        ("instruction", "agents_md"): instruction.agents_md,
        ("instruction", "resource"): instruction.resource,
        ("instruction", "library"): instruction.library,
        **{("instruction", "watch", name, "file"): rule.file for name, rule in instruction.watch.items()},
        ("instruction", "workspace"): instruction.workspace,
        ("instruction", "other_skills"): instruction.other_skills,
        ("workspace",): config.workspace,
        ("other_skills",): config.other_skills,
        ("cases", "file"): config.cases.file,
    }
    for key, value in given.items():
        if isinstance(value, str):
            yield key, value
        else:
            yield from (((*key, index), each) for index, each in enumerate(value or ()))


def _missing(written: str, bases: list[Path]) -> str:
    cause = f"{shown(written)} does not exist"
    if meant := next(filter(None, (nearest_path(written, base) for base in bases)), None):
        return f"{cause}; did you mean {meant}?"
    where = "the config's folder" + (" or the skill's" if len(bases) > 1 else "")
    return cause if os.path.isabs(os.path.expanduser(written)) else f"{cause}; a path is relative to {where}"


def nearest_path(written: str, base: Path) -> str | None:
    """The path with each name that does not exist replaced by the nearest that does."""
    meant = PurePosixPath()
    for part in PurePosixPath(written.replace("\\", "/")).parts:
        if os.path.exists(locate(str(meant / part), base)):
            meant /= part
            continue
        try:
            close = nearest(part, os.listdir(locate(str(meant), base)))
        except OSError:
            return None
        if close is None:
            return None
        meant /= close
    return str(meant)


class GatheredCases(NamedTuple):
    cases: Cases
    file: Path | None
    faults: list[Problem]
    warnings: list[Problem]
    files: dict[str, tuple[CaseFile, ...]]


class _Origin(NamedTuple):
    places: Places
    key: Key

    def label(self) -> "_Origin":
        key = (*self.key, "label")
        return _Origin(self.places, key) if key in self.places.lines else self

    def problem(self, cause: str) -> Problem:
        return self.places.problem(self.key, cause)

    def seen_from(self, other: "_Origin") -> str:
        line = f"line {self.places.line(self.key)}"
        return line if self.places.file == other.places.file else f"{line} of {self.places.file}"


def gather_cases(config: Config, places: Places, base: Path) -> GatheredCases:
    cases = config.cases
    lists = {True: list(cases.required), False: list(cases.unnecessary)}
    origins = {
        required: [_Origin(places, ("cases", kind, index)) for index in range(len(lists[required]))]
        for required, kind in _KINDS.items()
    }
    path = locate(cases.file, base) if cases.file else None
    faults: list[Problem] = []
    warnings: list[Problem] = []
    files = {}
    if path and not config.instruction.library:  # Its skills are needed to read a library's file.
        skill = config.instruction.skill
        folder = skill_folder(locate(skill, base)) if skill else None
        file = read_skill_cases(path, folder, cases.encoding, cases.fields, base)
        for row in file.rows:
            files[row.required, len(lists[row.required])] = row.files
            lists[row.required].append(Case(prompt=row.prompt, label=row.label, history=row.history))
            origins[row.required].append(_Origin(Places(row.file, {(): row.line}), ()))
        cases = replace(cases, required=tuple(lists[True]), unnecessary=tuple(lists[False]))
        warnings += file.warnings
        for required in (required for required in _KINDS if not lists[required]):
            cause = f"there is no case that should {'' if required else 'not '}trigger, and a check needs both kinds"
            faults.append(Problem(f"{cause}; add one here, or under cases.{_KINDS[required]} in the config", str(path)))

    placed = list(zip(origins[True] + origins[False], cases.named(), strict=True))
    brought = [files.get((required, index), ()) for required in _KINDS for index in range(len(lists[required]))]
    settings = [(*map(as_read, case.history), each) for (_, case, _), each in zip(cases.listed(), brought, strict=True)]
    contradictions, repeats = _repeated_prompts(placed, settings)
    faults += [*_repeated_names(placed), *contradictions]
    warnings += repeats
    if left := next((origin for origin, (_, prompt, _) in placed if prompt.startswith(PLACEHOLDER)), None):
        warnings.append(
            left.problem("this case is a placeholder; the verdict means nothing until each one is replaced")
        )
    by_name = {name: each for (name, _, _), each in zip(cases.named(), brought, strict=True) if each}
    return GatheredCases(cases, path, faults, warnings, by_name)


_Placed = list[tuple[_Origin, tuple[str, str, bool]]]


def _repeated_names(placed: _Placed) -> Iterator[Problem]:
    seen: dict[str, _Origin] = {}
    for origin, (name, _, _) in placed:
        if (first := seen.setdefault(as_read(name), origin)) is not origin:
            cause = f"the case on {first.label().seen_from(origin)} is also named {shown(name)}"
            yield origin.label().problem(f"{cause}; give each its own name")


def _repeated_prompts(placed: _Placed, settings: Sequence[object]) -> tuple[list[Problem], list[Problem]]:
    """Prompts that are in both lists, and prompts that are twice in one. A setting is a history with files."""
    contradictions, repeats = [], []
    seen: dict[tuple[object, str], tuple[_Origin, bool]] = {}
    for (origin, (_, prompt, required)), setting in zip(placed, settings, strict=True):
        first, was_required = seen.setdefault((setting, as_read(prompt)), (origin, required))
        if first is origin:
            continue
        cause = f"{shown(prompt)} is also on {first.seen_from(origin)}"
        if was_required != required:
            contradictions.append(origin.problem(f"{cause}, under required; it cannot be in both lists"))
        else:
            repeats.append(origin.problem(f"{cause}, so it counts twice; execution.repetitions repeats all cases"))
    return contradictions, repeats


class LoadedConfig(NamedTuple):
    config: Config
    """Always in the current version, with `workspace` and a tuple of `other_skills` at the top."""
    warnings: list[Problem]
    content: bytes
    """The file as it was read, or a folder's config as JSON. A run stores it as its config.yaml."""
    path: Path
    case_file: Path | None = None
    """Its cases are already in the config's lists."""
    attached: Mapping[str, tuple[CaseFile, ...]] = MappingProxyType({})
    """The files that those cases bring, by the case's name."""
    is_a_folder: bool = False
    places: Places = Places("", {(): 1})


def load_config(path: Path) -> LoadedConfig:
    """Raises `InputError`, with every fault that was found."""
    if not os.path.lexists(path):
        advice = "name a folder of skills, such as `.`, or write a config with `cib init`"
        raise InputError(f"there is no such config or folder; {advice}", str(path))
    return folder_config(path) if path.is_dir() else parse_config(read_bytes(path, limits.YAML_BYTES), path)


def is_config(path: Path) -> bool:
    """As against a case file."""
    return b"cib-check/" in read_bytes(path, limits.YAML_BYTES).replace(b"\0", b"")


def folder_config(folder: Path) -> LoadedConfig:
    """Return the config that a folder stands for: it is the library."""
    name = re.sub(r"[^a-z0-9._-]+", "-", folder.resolve().name.lower()).lstrip("._-")[:64] or "library"
    keys = {"schema_version": "cib-check/2", "name": name, "instruction": {"library": ["."]}}
    path = folder / "cib.yaml"
    unused = Problem("a folder is checked with no config; name this file to use it", str(path))
    warnings = [unused] if path.exists() else []
    return LoadedConfig(msgspec.convert(keys, Check), warnings, json_document(keys), path, is_a_folder=True)


def parse_config(content: bytes, path: Path) -> LoadedConfig:
    """The config that `content` would be if it stood at `path`."""
    config: Config
    config, places, warnings = parse_yaml(decode_text(content, str(path)), str(path), Config)
    faults = [
        *path_faults(config, places, path.parent),
        *_encoding_faults(config, places),
        *_watch_faults(config, places),
        *rule_faults(config.instruction.rules, places),
        *_task_faults(config, places),
    ]
    if config.cases.file:
        refuse(faults)
    gathered = gather_cases(config, places, path.parent)
    config = replace(config, cases=gathered.cases)
    refuse([*faults, *_execution_faults(config, places), *gathered.faults])
    warnings += gathered.warnings
    if config.schema_version == "cib-check/1":
        config, deprecation = _migrated(config, places)
        warnings.append(deprecation)
    warnings.sort(key=lambda warning: (warning.file != places.file, warning.line or 0))
    return LoadedConfig(
        _tidied(config, path.parent), warnings, content, path, gathered.file, gathered.files, places=places
    )


def _project_of(config: Config, base: Path) -> str:
    """Return the workspace of rules that name none: the instruction file's repository, or else the file's folder."""
    folder = locate(re.sub(r"(^|/)\.claude/.*", r"\1x", config.instruction.agents_md or ""), base.absolute()).parent
    top = repository_around(folder) or folder
    # A project that merely lies in a repository has its config with it.
    return os.path.relpath(base if folder.is_relative_to(base.absolute()) else top, base)


def _tidied(config: Config, base: Path) -> Config:
    instruction = config.instruction
    # A block scalar ends in a line break, which has no place in the middle of the rule's sentence.
    condition = instruction.condition and instruction.condition.rstrip("\n")
    library = instruction.library
    others = config.other_skills or instruction.other_skills
    return replace(
        config,
        instruction=replace(
            instruction,
            condition=condition,
            library=(library,) if isinstance(library, str) else library,
            workspace=None,
            other_skills=(),
        ),
        workspace=config.workspace
        or instruction.workspace
        or (_project_of(config, base) if instruction.rules else None),
        other_skills=(others,) if isinstance(others, str) else others,
    )


def _watch_faults(config: Config, places: Places) -> Iterator[Problem]:
    for name, rule in config.instruction.watch.items():
        key: Key = ("instruction", "watch", name)
        if (rule.file is None) == (rule.command is None):
            yield places.problem(key, "give either `file` or `command`")
        elif rule.command and (cause := command_fault(rule.command)):
            yield places.problem((*key, "command"), cause)


def _task_faults(config: Config, places: Places) -> Iterator[Problem]:
    tasks = [(_Origin(places, ("cases", "tasks", at)), *named) for at, named in enumerate(config.cases.named_tasks())]
    yield from _repeated_names([(origin, (name, task.prompt, True)) for origin, name, task in tasks])
    for origin, _, task in tasks:
        if task.compact and not task.history:
            yield places.problem((*origin.key, "compact"), "needs a `history`, since there is nothing else to compact")
    if config.instruction.rules and config.execution.everyday is False:
        yield places.problem(("execution", "everyday"), "a task needs the agent's file tools, so delete this key")


def _encoding_faults(config: Config, places: Places) -> Iterator[Problem]:
    if encoding := config.cases.encoding:
        try:
            "a".encode(encoding)
        except (LookupError, UnicodeError):
            cause = f"{shown(encoding)} is not an encoding; write one such as windows-1252, mac-roman or shift-jis"
            yield places.problem(("cases", "encoding"), cause)


def _execution_faults(config: Config, places: Places) -> Iterator[Problem]:
    execution = config.execution
    if execution.timeout_seconds is not None:
        if config.schema_version != "cib-check/1":
            cause = "only cib-check/1 has this key; did you mean trial_timeout_seconds or study_timeout_seconds?"
            yield places.problem(_OLD_TIMEOUT, cause)
        elif getattr(execution, successor := timeout_successor(execution.backend)) is not None:
            yield places.problem(_OLD_TIMEOUT, f"this is the old name of {successor}; give only one of them")
    arms = len(ARMS) if config.instruction.condition and execution.arms == "all" else 1
    if (trials := len(config.cases.tasks or config.cases.named()) * arms * execution.repetitions) > limits.TRIALS:
        cause = f"this makes {trials:,} trials, and a run may have {limits.TRIALS:,}"
        yield places.problem(("execution", "repetitions"), cause)


def _migrated(config: Config, places: Places) -> tuple[Config, Problem]:
    execution, advice = config.execution, "cib-check/1 is deprecated; write cib-check/2"
    if execution.timeout_seconds is not None:
        successor = timeout_successor(execution.backend)
        execution = replace(execution, timeout_seconds=None, **{successor: execution.timeout_seconds})
        advice += f", and rename timeout_seconds on line {places.line(_OLD_TIMEOUT)} to {successor}"
    migrated = replace(config, schema_version="cib-check/2", execution=execution)
    return migrated, places.problem(("schema_version",), advice)
