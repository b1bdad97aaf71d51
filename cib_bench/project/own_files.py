"""What a check of the user's own files watches and asks: one skill, a library, or the rules of an instruction file."""

import os
import posixpath
import re
import shlex
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from cib_bench.config.load import LoadedConfig, locate, skill_folder
from cib_bench.formats.design import File, Part
from cib_bench.formats.errors import InputError
from cib_bench.formats.workspace import PROJECT, SKILLS, Watch
from cib_bench.project.choice import Choice
from cib_bench.project.copies import Copy, InstalledSkill
from cib_bench.project.folders import CopiedFile, Copier, within
from cib_bench.project.library import CheckCase, FoundLibrary, config_cases, find_library, known_names, require_cases
from cib_bench.skills.discovery import find_skills
from cib_bench.skills.folders import PAGE
from cib_bench.skills.front_matter import read_card
from cib_bench.trials.freezing import Frozen

_AGENTS_MD, _CLAUDE_MD = "AGENTS.md", "CLAUDE.md"
_INSTRUCTION_FILE = re.compile(r"(?:(.+?)/)??(?:AGENTS(?:\.override)?\.md|(?:\.claude/)?CLAUDE\.md)")

# Enough to tell the listing from any other, and short enough to survive a description that the agent shortens.
_LISTING_CHARS = 20


class Questions(NamedTuple):
    cases: list[CheckCase]
    control: CheckCase
    """A prompt that leaves the agent no choice."""
    judged: tuple[str, ...]
    """The watches that the verdict is about. The others are rivals."""
    allowed: tuple[str, ...] = ()


class OwnFiles(NamedTuple):
    frozen: Frozen
    questions: Questions
    differences: list[str]
    skills: list[InstalledSkill]
    library: FoundLibrary | None
    loaded_files: set[Path]
    """The instruction files, and the scripts and documents that are watched."""
    digests: Mapping[Path, str] = {}
    """Of every file that was copied, as the user has it."""
    usual_differences: Sequence[str] = ()
    case_files: Mapping[str, tuple[File, ...]] = {}
    """The files that each case brings, by its name."""


def own_files(
    loaded: LoadedConfig,
    warn: Callable[[str], None],
    *,
    need_cases: bool,
    replaced: Mapping[Path, bytes] = {},
    left_out: Sequence[Path] = (),
) -> OwnFiles:
    config, execution = loaded.config, loaded.config.execution
    library = find_library(loaded, warn) if config.instruction.library else None
    if library and need_cases:
        require_cases(library, loaded.path.parent)
    # The config and the cases say which prompts should trigger, so the agent must not find them.
    private = [loaded.path, *filter(None, [loaded.case_file]), *(library.files if library else ())]
    bases = [locate(each, loaded.path.parent.absolute()) for each in (config.workspace or ".", ".")]
    choice = Choice(bases, config.include, config.exclude, config.untracked, config.unmasked)
    copier = Copier(loaded.path.parent, [*private, *left_out], warn, choice, replaced)
    planner = _Planner(loaded, Copy(copier, warn), warn)
    if library:
        questions = planner.library(library)
    else:
        questions = planner.skill() if config.instruction.skill else planner.rules()
    copy = planner.copy
    allowed = known_names(config.instruction.always_allowed, copy.watches, "instruction.always_allowed", loaded.path)
    instructions = [file for path, file in copy.files.items() if _INSTRUCTION_FILE.fullmatch(path)]
    copy.leave_out_cases((case.turns[-1] for case in questions.cases), instructions)

    case_files = {case.name: _brought(case, copy) for case in questions.cases if case.files and not case.fault}
    copier.tell_left_out()
    root = planner.workspace
    git = root is not None and any(os.path.lexists(folder / ".git") for folder in (root, *root.parents))
    if git:
        copier.usual.append("the trial's git repository holds your files, and none of your history or remotes")
    everyday = config.has_several_watches if execution.everyday is None else execution.everyday
    resources = (copy.files[path] for w in copy.watches.values() if w.kind != "skill" for path in w.paths or ())
    loaded_files = {file.source for file in (*instructions, *resources)}
    frozen = copy.freeze(git=git, everyday=everyday, hooks=execution.hooks)
    questions = questions._replace(allowed=tuple(dict.fromkeys([*questions.allowed, *allowed])))
    skills = list(copy.skills.values())
    return OwnFiles(
        frozen, questions, copier.differences, skills, library, loaded_files, copier.digests, copier.usual, case_files
    )


def _brought(case: CheckCase, copy: Copy) -> tuple[File, ...]:
    """Return a case's own files, placed where the agent starts."""
    files = []
    for each in case.files:
        content, executable = (
            copy.copier.file(each.source)[:2] if each.source else ((each.content or "").encode(), False)
        )
        part = Part("base64", b64encode(content).decode())
        files.append(File(role="plain", path=posixpath.join(copy.cwd, each.path), executable=executable, parts=(part,)))
    return tuple(files)


class _Planner:
    def __init__(self, loaded: LoadedConfig, copy: Copy, warn: Callable[[str], None]) -> None:
        self.copy, self._warn = copy, warn
        self._loaded, self._instruction = loaded, loaded.config.instruction
        self.workspace = self._locate(loaded.config.workspace) if loaded.config.workspace else None

    def library(self, library: FoundLibrary) -> Questions:
        copy, tested = self.copy, {name for case in library.cases for name in (*case.expected, *(case.avoided or ()))}
        for skill in library.skills:
            copy.add_skill(skill.folder, under_test=skill.name in tested, found=skill)
        judged = tuple(copy.skills)
        if not judged:
            raise InputError("none of its skills can be installed", str(self._loaded.path.parent))
        copy.add_plugins()
        self._add_the_rest(install=True)
        for installed in copy.skills.values():
            copy.watch_skill(installed)
        first = next((case.expected[0] for case in library.cases if case.expected), judged[0])
        cases = [_with_its_negatives(case, copy.watches) for case in library.cases]
        return Questions(cases, _control(_demand(first), first), judged)

    def skill(self) -> Questions:
        """Its rivals are watched so that a thief can be named, but the verdict is about this skill alone."""
        copy, written = self.copy, self._instruction.resource
        skill = copy.add_skill(_skill_folder(self._locate(self._instruction.skill or "")), under_test=True)
        assert skill is not None
        self._add_the_rest(install=True)
        listing = listing_of(skill, copy.skills.values())
        for each in copy.skills.values():
            copy.watch_skill(each, listing if each is skill else None)
        if not written:
            return self._about([skill.name], _demand(skill.name))
        path = _one_of(self._locate(written), skill.source / written)
        name, order = self._watch_file(None, path, copy.page_of(skill), [listing], skill)
        return self._about([name], f"{_demand(skill.name)} {order}")._replace(allowed=(skill.name,))

    def rules(self) -> Questions:
        source = self._locate(self._instruction.agents_md or "")
        self.copy.copier.instruction_file(source)
        self._add_the_rest(install=False)
        page = self._add_instructions(source)
        orders: dict[str, str] = {}

        def watch_file(name: str | None, written: str) -> tuple[str, str]:
            path = self._locate(written)
            return self._watch_file(name, path, page, [_routing_line(page.content, path.name, source, self._warn)])

        if self._instruction.resource:
            orders.update([watch_file(None, self._instruction.resource)])
        for name, rule in self._instruction.watch.items():
            if rule.command:
                line = _routing_line(page.content, rule.command, source, self._warn)
                self.copy.watches[name] = Watch(
                    name=name, kind="command", command=tuple(shlex.split(rule.command)), offered_by=(line,)
                )
                orders[name] = f"Run `{rule.command}` once, even if it fails."
            else:
                orders.update([watch_file(name, rule.file or "")])
        return self._about(list(orders), next(iter(orders.values())))

    def _about(self, names: list[str], demand: str) -> Questions:
        return Questions(config_cases(self._loaded, names), _control(demand, names[0]), tuple(names))

    def _locate(self, path: str) -> Path:
        return locate(path, self._loaded.path.parent.absolute())

    def _add_the_rest(self, *, install: bool) -> None:
        for path in map(self._locate, self._loaded.config.other_skills):
            self._add_rivals(path)
        if self.workspace:
            self.copy.add_workspace(self.workspace, install=install)

    def _add_rivals(self, path: Path) -> None:
        """One skill, or a folder of them."""
        if not path.is_dir() or os.path.lexists(path / PAGE):
            self.copy.add_skill(_skill_folder(path))
            return
        if not find_skills([path]).skills:
            raise InputError(f"not a skill: it has no {PAGE}, and no skill was found below it", os.fspath(path))
        # The skills that are here already go first, so that a copy of one gives way to it.
        found = find_skills([*(skill.source for skill in self.copy.skills.values()), path])
        for warning in found.warnings:
            if Path(warning.file or "").is_relative_to(path):
                self._warn(str(warning))
        for skill in found.skills:
            self.copy.add_skill(skill.folder, found=skill._replace(plugin=None))

    def _add_instructions(self, source: Path) -> CopiedFile:
        """The file under test keeps its name and place. It replaces the workspace's own, and any link to that."""
        copy = self.copy
        page, place = copy.copier.file(source), (self.workspace and within(source, self.workspace)) or source.name
        if not (usual := _INSTRUCTION_FILE.fullmatch(place)):
            copy.copier.differences.append(f"trials have {copy.copier.shown(source)} as their {_AGENTS_MD}")
            place = _AGENTS_MD
        elif folder := usual[1]:
            copy.cwd = folder
            copy.copier.differences.append(f"the agent starts in {folder}, since {place} applies from there")
        if replaced := copy.files.get(f"{PROJECT}/{place}"):
            copy.files |= {path: page for path, file in copy.files.items() if file.source == replaced.source}
        copy.files[f"{PROJECT}/{place}"] = page
        return page

    def _watch_file(
        self,
        name: str | None,
        path: Path,
        page: CopiedFile,
        offered_by: Sequence[str],
        skill: InstalledSkill | None = None,
    ) -> tuple[str, str]:
        """Returns the watch's name, and a sentence that orders its use."""
        copy, instructions = self.copy, self._instruction.agents_md
        root = self.workspace or self._loaded.path.parent
        if instructions and not (self.workspace and within(path, self.workspace)):
            root = self._locate(instructions).parent
        if skill and (relative := within(path, skill.source)):
            place, where = f"{SKILLS}/{skill.folder}/{relative}", " It is in that skill."
        elif relative := within(path, root):
            place, where = f"{PROJECT}/{relative}", " Its path is from the project's top folder." if copy.cwd else ""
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
    """An expected skill excuses the skills that it names, so a case that forbids one must list what to avoid."""
    if case.avoided is not None or not case.named_avoided:
        return case
    called = list(case.expected)
    for name in called:
        called += [each for each in watches[name].calls if each not in (*called, *case.named_avoided)]
    if all(set(watches[name].calls).isdisjoint(case.named_avoided) for name in called):
        return case
    return case._replace(avoided=tuple(name for name in watches if name not in called))


def _demand(skill: str) -> str:
    return f"Use the {skill} skill now: open its {PAGE} and read it."


def _control(prompt: str, watch: str) -> CheckCase:
    return CheckCase("control", (prompt,), (watch,), ())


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


def listing_of(skill: InstalledSkill, skills: Iterable[InstalledSkill]) -> str:
    """A text that only this skill's entry holds, in any agent's list of skills."""
    name, description, _ = read_card(skill.page, skill.folder)
    if name != skill.folder and description:
        # Codex lists it by its name and Claude Code by its folder, so the description alone must tell it apart.
        pages = (other.page for other in skills if other.name != skill.name)
        rivals = [f": {read_card(page, '').description}" for page in pages]
        for length in range(min(_LISTING_CHARS, len(description)), len(description) + 1):
            if not any(f": {description[:length]}" in rival for rival in rivals):
                return f": {description[:length]}"
    return f"{name}: {description[:_LISTING_CHARS]}"


def _routing_line(content: bytes, named: str, agents_md: Path, warn: Callable[[str], None]) -> str:
    """The first line that names the resource or command, which is likely the one that routes to it."""
    lines = [line.strip() for line in content.decode("utf-8-sig", errors="replace").split("\n") if line.strip()]
    if not lines:
        raise InputError("the file is empty", os.fspath(agents_md))
    naming = [line for line in lines if named in line]
    if not naming:
        warn(f"{agents_md} does not name {named}")
    return (naming or lines)[0]
