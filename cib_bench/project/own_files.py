"""What a check of the user's own files watches and asks: one skill, a library, or the rules of an instruction file."""

import os
import posixpath
import re
import shlex
from base64 import b64encode
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from cib_bench.config.load import LoadedConfig, locate, skill_folder
from cib_bench.formats.design import File, Part
from cib_bench.formats.errors import InputError
from cib_bench.formats.workspace import PROJECT, Watch
from cib_bench.project.choice import Choice
from cib_bench.project.copies import Copy, InstalledSkill, read_skill
from cib_bench.project.desks import DeskPlan, DeskPlanner
from cib_bench.project.folders import CopiedFile, Copier, within
from cib_bench.project.installed import project_around
from cib_bench.project.library import (
    CheckCase,
    FoundLibrary,
    config_cases,
    config_tasks,
    find_library,
    known_names,
    require_cases,
)
from cib_bench.project.rule_targets import watch_targets
from cib_bench.skills.discovery import find_skills
from cib_bench.skills.folders import PAGE, repository_around, start_folder
from cib_bench.skills.front_matter import split_page
from cib_bench.trials.freezing import Frozen

_AGENTS_MD = "AGENTS.md"
_INSTRUCTION_FILE = re.compile(
    r"(?:(.+?)/)??(?:AGENTS(?:\.override)?\.md|(?:\.claude/)?CLAUDE\.md|\.claude/rules/.+\.md)"
)
_RULE = re.compile(r"/\.claude/rules/.+\.md$")
_PATHS = re.compile(rb"^paths:", re.MULTILINE)
"""Claude Code loads a rule with this key only once the model has read a file that it matches."""
_SETTINGS = (".codex/config.toml", ".claude/settings.json")


class Questions(NamedTuple):
    cases: list[CheckCase]
    control: CheckCase | None
    """A prompt that leaves the agent no choice. A library has one for each of its skills."""
    judged: tuple[str, ...]
    """The watches that the verdict is about. The others are rivals."""
    allowed: tuple[str, ...] = ()
    instruction_file: str = ""
    """The watch of the file whose rules are judged."""


class OwnDesk(NamedTuple):
    frozen: Frozen
    watches: Mapping[str, Watch]
    cwd: str = ""


class OwnFiles(NamedTuple):
    questions: Questions
    skills: list[InstalledSkill]
    library: FoundLibrary | None
    desk: Callable[[DeskPlan], OwnDesk] = dict[DeskPlan, OwnDesk]().__getitem__
    """Freezes each desk once. A library that was stored has none."""
    plans: Mapping[str, DeskPlan] = {}
    """Each case's, by its name."""
    every_plan: Sequence[DeskPlan] = ()
    """Those of the cases, or if cases are not needed, those of all skills."""
    loaded_files: Collection[Path] = ()
    """The instruction files, and the scripts and documents that are watched."""
    digests: Mapping[Path, str] = {}
    """Of every file that was copied, as the user has it."""
    differences: Sequence[str] = ()
    usual_differences: Sequence[str] = ()
    case_files: Mapping[str, tuple[File, ...]] = {}
    """The files that each case brings, by its name."""
    sources: Mapping[str, str] = {}
    """The user's folder for each in the workspace's areas for skills and plugins."""
    project: Path | None = None
    """The folder whose dependencies tasks use."""


def own_files(
    loaded: LoadedConfig,
    warn: Callable[[str], None],
    *,
    need_cases: bool,
    replaced: Mapping[Path, bytes] = {},
    left_out: Sequence[Path] = (),
    library: FoundLibrary | None = None,
) -> OwnFiles:
    """Read the files and cases that a config names. A given `library` replaces the one that it would find."""
    config = loaded.config
    library = library or (find_library(loaded, warn) if config.instruction.library else None)
    if library and need_cases:
        require_cases(library, loaded.path.parent)
    # The config and the cases say which prompts should trigger, so the agent must not find them.
    private = [loaded.path, *filter(None, [loaded.case_file]), *(library.files if library else ())]
    bases = [locate(each, loaded.path.parent.absolute()) for each in (config.workspace or ".", ".")]
    choice = Choice(bases, config.include, config.exclude, config.untracked, config.unmasked)
    copier = Copier(loaded.path.parent, [*private, *left_out], warn, choice, replaced)
    planner = _Planner(loaded, copier, warn)
    if library:
        questions = planner.library(library, every_skill=not need_cases)
    elif config.instruction.rules:
        questions = planner.tasks()
    else:
        questions = planner.skill() if config.instruction.skill else planner.watches()
    copies = list(planner.copies.values())
    skills = {**planner.skills, **{name: skill for copy in copies for name, skill in copy.skills.items()}}
    watched = {*skills, *(name for copy in copies for name in copy.watches)}
    allowed = known_names(config.instruction.always_allowed, watched, "instruction.always_allowed", loaded.path)
    questions = questions._replace(allowed=tuple(dict.fromkeys([*questions.allowed, *allowed])))
    for copy in copies:
        copy.leave_out_cases((case.turns[-1] for case in questions.cases), _instructions(copy))
    plans = planner.plans or {case.name: DeskPlan() for case in questions.cases}
    brought = {case.name: _brought(case, planner.copies[plans[case.name]]) for case in questions.cases if case.files}
    copier.tell_left_out()
    if any(_is_versioned(copy.project) for copy in copies):
        copier.usual.append("the trial's git repository holds your files, and none of your history or remotes")

    @cache
    def desk(plan: DeskPlan) -> OwnDesk:
        if not (copy := planner.copies.get(plan)):
            copy = planner.library_copy(plan)
            copy.leave_out_cases((case.turns[-1] for case in questions.cases), ())
        usually = config.has_several_watches or bool(config.instruction.rules)
        everyday = usually if config.execution.everyday is None else config.execution.everyday
        frozen = copy.freeze(git=_is_versioned(copy.project), everyday=everyday, hooks=config.execution.hooks)
        return OwnDesk(frozen, copy.watches, copy.cwd)

    return OwnFiles(
        questions=questions,
        skills=list(skills.values()),
        library=library,
        desk=desk,
        plans=plans,
        every_plan=list(planner.copies),
        loaded_files={file.source for copy in copies for file in (*_instructions(copy), *_resources(copy))},
        digests=copier.digests,
        differences=copier.differences,
        usual_differences=copier.usual,
        case_files=brought,
        sources={place: copier.shown(folder) for copy in copies for place, folder in copy.sources.items()},
        project=planner.workspace if config.instruction.rules else None,
    )


def _is_versioned(root: Path | None) -> bool:
    return root is not None and repository_around(root) is not None


def _instructions(copy: Copy) -> list[CopiedFile]:
    return [file for path, file in copy.files.items() if path.endswith(".md") and _INSTRUCTION_FILE.fullmatch(path)]


def _resources(copy: Copy) -> list[CopiedFile]:
    paths = (path for watch in copy.watches.values() if watch.kind != "skill" for path in watch.paths or ())
    return [copy.files[path] for path in paths if path in copy.files]


def _brought(case: CheckCase, copy: Copy) -> tuple[File, ...]:
    """Return a case's own files, placed where the agent starts."""
    files = []
    for each in case.files:
        content, executable = (each.content or "").encode(), False
        if each.source:
            content, executable, _ = copy.copier.file(each.source)
        part = Part("base64", b64encode(content).decode())
        files.append(File(role="plain", path=posixpath.join(copy.cwd, each.path), executable=executable, parts=(part,)))
    return tuple(files)


class _Planner:
    def __init__(self, loaded: LoadedConfig, copier: Copier, warn: Callable[[str], None]) -> None:
        self._copier, self._warn = copier, warn
        self._loaded, self._instruction = loaded, loaded.config.instruction
        self.workspace = self._locate(loaded.config.workspace) if loaded.config.workspace else None
        self.copies: dict[DeskPlan, Copy] = {}
        self.plans: dict[str, DeskPlan] = {}
        self.skills: dict[str, InstalledSkill] = {}
        """Those of a library."""
        self._homes: Mapping[str, DeskPlan] = {}

    @property
    def copy(self) -> Copy:
        """The one desk of a check that is not of a library."""
        return self.copies[DeskPlan()]

    def library(self, library: FoundLibrary, *, every_skill: bool) -> Questions:
        self.skills = {skill.name: read_skill(self._copier, skill.folder, skill) for skill in library.skills}
        folders = (skill_folder(self._locate(folder)) for folder in self._instruction.library)
        roots = [project_around(folder, self._loaded.path.parent) for folder in folders]
        desks = DeskPlanner(self.skills, library.cases, roots, self.workspace)
        cases = [part for case in library.cases for part in desks.divided(case)]
        self._homes, self.plans = desks.homes, {case.name: desks.plan_of(case) for case in cases}
        plans = dict.fromkeys([*self.plans.values(), *(desks.every_plan() if every_skill else ())])
        self.copies = {plan: self.library_copy(plan) for plan in plans}
        cases = [_with_its_negatives(case, self.copies[self.plans[case.name]].watches) for case in cases]
        return Questions(cases, None, tuple(self.skills))

    def library_copy(self, plan: DeskPlan) -> Copy:
        copy = Copy(self._copier, plan.project, plan.cwd)
        here = (name for name, home in self._homes.items() if home.project == plan.project)
        in_reach = (name for name in here if f"{plan.cwd}/".startswith(f"{self._homes[name].cwd}/".lstrip("/")))
        for name in (*in_reach, *plan.published):
            copy.add_skill(self.skills[name])
        self._add_the_rest(copy)
        copy.watch_skills()
        return copy

    def skill(self) -> Questions:
        """Plan a check of one skill. Its rivals are watched so that a thief can be named, but are not judged."""
        folder, written = _skill_folder(self._locate(self._instruction.skill or "")), self._instruction.resource
        cwd = start_folder(within(folder, self.workspace) or "") if self.workspace else None
        self.copies[DeskPlan()] = copy = Copy(self._copier, self.workspace, cwd or "")
        skill = copy.add_skill(read_skill(self._copier, folder))
        self._add_the_rest(copy)
        copy.watch_skills()
        if not written:
            return self._about([skill.name], demand(skill.name))
        path = _one_of(self._locate(written), skill.source / written)
        page, offered_by = copy.files[copy.place_of(skill)], copy.watches[skill.name].offered_by
        name, order = self._watch_file(None, path, page, offered_by, skill)
        return self._about([name], f"{demand(skill.name)} {order}")._replace(allowed=(skill.name,))

    def watches(self) -> Questions:
        source = self._locate(self._instruction.agents_md or "")
        self._copier.instruction_file(source)
        self.copies[DeskPlan()] = Copy(self._copier, self.workspace)
        self._add_the_rest(self.copy, with_installed=False)
        page = self._add_instructions(source)
        orders: dict[str, str] = {}

        def offer(named: str) -> tuple[str, ...]:
            line = _routing_line(page.content, named, self._copier.shown(source), self._warn)
            return () if _is_loaded_later(source, page) else (line,)

        def watch_file(name: str | None, written: str) -> tuple[str, str]:
            path = self._locate(written)
            return self._watch_file(name, path, page, offer(path.name))

        if self._instruction.resource:
            orders.update([watch_file(None, self._instruction.resource)])
        for name, rule in self._instruction.watch.items():
            if rule.command:
                self.copy.watches[name] = Watch(
                    name=name, kind="command", command=tuple(shlex.split(rule.command)), offered_by=offer(rule.command)
                )
                orders[name] = f"Run `{rule.command}` once, even if it fails."
            else:
                orders.update([watch_file(name, rule.file or "")])
        return self._about(list(orders), next(iter(orders.values())))

    def tasks(self) -> Questions:
        """Plan a check of rules. The project's skills are there, but only the instruction file must reach the model."""
        source = self._locate(self._instruction.agents_md or "")
        self._copier.instruction_file(source)
        self.copies[DeskPlan()] = copy = Copy(self._copier, self.workspace)
        self._add_the_rest(copy)
        page = self._add_instructions(source)
        copy.watch_skills()
        copy.watches = {name: replace(watch, offered_by=()) for name, watch in copy.watches.items()}
        shown = self._copier.shown(source)
        lines = () if _is_loaded_later(source, page) else _telling_lines(page.content, shown)
        copy.watch_document(shown, next(place for place, file in copy.files.items() if file is page), lines)
        watch_targets(copy, self._instruction.rules, [page, *_instructions(copy)], self._loaded.places, self._warn)
        return Questions(config_tasks(self._loaded), None, (), tuple(copy.watches), shown)

    def _about(self, names: list[str], order: str) -> Questions:
        control = CheckCase("control", (order,), (names[0],), ())
        return Questions(config_cases(self._loaded, names), control, tuple(names))

    def _locate(self, path: str) -> Path:
        return locate(path, self._loaded.path.parent.absolute())

    def _add_the_rest(self, copy: Copy, *, with_installed: bool = True) -> None:
        for path in map(self._locate, self._loaded.config.other_skills):
            self._add_rivals(copy, path)
        if with_installed:
            copy.add_installed()
        copy.place_files()

    def _add_rivals(self, copy: Copy, path: Path) -> None:
        """Add one skill, or a folder of them, as rivals."""
        if not path.is_dir() or os.path.lexists(path / PAGE):
            copy.add_skill(read_skill(self._copier, _skill_folder(path)), is_rival=True)
            return
        if not find_skills([path]).skills:
            raise InputError(f"not a skill: it has no {PAGE}, and no skill was found below it", os.fspath(path))
        # The skills that are here already go first, so that a copy of one gives way to it.
        found = find_skills([*(skill.source for skill in copy.skills.values()), path])
        for warning in found.warnings:
            if Path(warning.file or "").is_relative_to(path):
                self._warn(str(warning))
        for skill in found.skills:
            copy.add_skill(read_skill(self._copier, skill.folder, skill._replace(plugin=None)), is_rival=True)

    def _add_instructions(self, source: Path) -> CopiedFile:
        """Add the file under test, by its name and place. It replaces the workspace's own, and any link to that."""
        copy, copier = self.copy, self._copier
        page, home = copier.file(source), _home_of(source)
        place = (self.workspace and within(source, self.workspace)) or source.relative_to(home).as_posix()
        if not (usual := _INSTRUCTION_FILE.fullmatch(place)):
            copier.differences.append(f"trials have {copier.shown(source)} as their {_AGENTS_MD}")
            place = _AGENTS_MD
        elif folder := usual[1]:
            copy.cwd = folder
            copier.differences.append(f"the agent starts in {folder}, since {place} applies from there")
        if not self.workspace:
            settings = (name for name in _SETTINGS if (home / name).is_file() and not (home / name).is_symlink())
            copy.files |= {f"{PROJECT}/{name}": copier.file(home / name) for name in settings if home != Path.home()}
        copy.files[copy.real(f"{PROJECT}/{place}")] = page
        return page

    def _watch_file(
        self,
        name: str | None,
        path: Path,
        page: CopiedFile,
        offered_by: Sequence[str],
        skill: InstalledSkill | None = None,
    ) -> tuple[str, str]:
        """Watch a script or document. Return the watch's name, and a sentence that orders its use."""
        copy, instructions = self.copy, self._instruction.agents_md
        root = self.workspace or self._loaded.path.parent
        if instructions and not (self.workspace and within(path, self.workspace)):
            root = _home_of(self._locate(instructions))
        if skill and (relative := within(path, skill.source)):
            place, where = copy.place_of(skill, relative), " It is in that skill."
        elif relative := within(path, root):
            place = copy.real(f"{PROJECT}/{relative}")
            where = " Its path is from the project's top folder." if copy.cwd else ""
        else:
            raise InputError(f"the resource must lie inside {root}, which is the trial's workspace", os.fspath(path))
        file = copy.files.get(place) or copy.files.setdefault(place, copy.copier.file(path))
        if file.source == page.source:
            raise InputError("the resource must be another file than the instruction itself", os.fspath(path))
        watch = copy.watch_resource(name or relative, file, path, offered_by)
        if watch.kind != "script":
            return watch.name, f"Read all of `{relative}`.{where}"
        return watch.name, f"Run `{relative}` once, even if it fails.{where}"


def _with_its_negatives(case: CheckCase, watches: Mapping[str, Watch]) -> CheckCase:
    """Return the case with `avoided` listed, if an expected skill would otherwise excuse one that the case forbids."""
    if case.avoided is not None or not case.named_avoided:
        return case
    called = list(case.expected)
    for name in called:
        called += [each for each in watches[name].calls if each not in (*called, *case.named_avoided)]
    if all(set(watches[name].calls).isdisjoint(case.named_avoided) for name in called):
        return case
    return case._replace(avoided=tuple(name for name in watches if name not in called))


def demand(skill: str) -> str:
    """Return a prompt that leaves the agent no choice but to open the skill."""
    return f"Use the {skill} skill now: open its {PAGE} and read it."


def _home_of(instructions: Path) -> Path:
    """Return the folder that an instruction file is for."""
    inside = _RULE.search(instructions.as_posix())
    return Path(instructions.as_posix()[: inside.start()] or "/") if inside else instructions.parent


def _one_of(beside_config: Path, in_skill: Path) -> Path:
    if beside_config.exists() and in_skill.exists() and not beside_config.samefile(in_skill):
        raise InputError(
            f"`resource` could mean this file or {in_skill}; give a path that fits only one", str(beside_config)
        )
    return beside_config if beside_config.exists() else in_skill


def _skill_folder(path: Path) -> Path:
    folder = skill_folder(path)
    if not os.path.lexists(folder / PAGE):
        raise InputError(f"not a skill: {f'it has no {PAGE}' if folder.is_dir() else 'no such folder'}", str(folder))
    return folder


def _is_loaded_later(source: Path, page: CopiedFile) -> bool:
    return bool(_RULE.search(source.as_posix()) and _PATHS.search(split_page(page.content).fields))


def _telling_lines(content: bytes, agents_md: str) -> list[str]:
    """Return one long line from the start of an instruction file. An agent may drop its comments and its end."""
    body = re.sub(r"(?s)<!--.*?-->", "\n", split_page(content, lenient=True).body.decode("utf-8-sig", errors="replace"))
    return [max(_written_lines(body, agents_md)[:20], key=len)]


def _routing_line(content: bytes, named: str, agents_md: str, warn: Callable[[str], None]) -> str:
    """The first line that names the resource or command, which is likely the one that routes to it."""
    lines = _written_lines(content.decode("utf-8-sig", errors="replace"), agents_md)
    naming = [line for line in lines if named in line]
    if not naming:
        warn(f"{agents_md} does not name {named}")
    return (naming or lines)[0]


def _written_lines(text: str, agents_md: str) -> list[str]:
    if not (lines := [line.strip() for line in text.split("\n") if line.strip()]):
        raise InputError("the file is empty", agents_md)
    return lines
