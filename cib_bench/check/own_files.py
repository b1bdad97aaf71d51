"""The user's own skill or AGENTS.md as a trial's files: a copy, with tokens planted in it."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from cib_bench.check.folders import CopiedFile, Copier
from cib_bench.config.load import LoadedConfig, locate, skill_folder
from cib_bench.formats.design import File, Part
from cib_bench.formats.errors import InputError
from cib_bench.protocol.planting import plant_in_resource, plant_in_skill, verbatim
from cib_bench.skills.front_matter import read_card

Role = Literal["plain", "instructions", "skill"]
_PAGE = "SKILL.md"
_SYMLINKED = f"Codex drops a skill whose {_PAGE} is a symlink; use the file itself, or link the whole folder"
_INSTALLED_SKILL = re.compile(r"(?P<folder>(?:.+/)?\.(?P<agent>agents|codex|claude)/skills/(?P<skill>[^/]+))/.+")
_AGENTS_MD, _CLAUDE_MD = "AGENTS.md", "CLAUDE.md"
_CLAUDE_FILES = (_CLAUDE_MD, f".claude/{_CLAUDE_MD}")
_LAUNCHER = re.compile(rb"\b(?:(?:uv|poetry|pipenv|pdm|conda|npm|pnpm|yarn|bun|deno) run|uvx|npx|pipx)\b")

# Enough to tell the listing from any other, and short enough to survive a description that the agent shortens.
_LISTING_CHARS = 20


class OwnFiles(NamedTuple):
    files: tuple[File, ...]
    resource: Literal["script", "document", "skill"]
    routing_text: str
    """What must reach the model for a trial to count."""
    demand: str
    """A prompt that leaves the agent no choice, for the control trial."""


def own_files(loaded: LoadedConfig, warn: Callable[[str], None]) -> OwnFiles:
    config, instruction = loaded.config, loaded.config.instruction
    copy = _Copy(loaded, warn)
    skill = _skill_folder(copy.locate(instruction.skill)) if instruction.skill else None
    name = copy.add_skill(skill, under_test=True) if skill else None
    for other in config.other_skills:
        copy.add_skills(copy.locate(other))
    workspace = copy.locate(config.workspace) if config.workspace else None
    if workspace:
        copy.add_workspace(workspace)

    if skill:
        page = copy.files["skill", f"{skill.name}/{_PAGE}"]
        copy.plant(page, plant_in_skill(page.content))
        routing_text = _listing(page, skill.name, copy.files.values())
        demand = f"Use the {name} skill now: open its {_PAGE} and read it."
        if not instruction.resource:
            return OwnFiles(copy.finish(), "skill", routing_text, demand)
        resource = _one_of(copy.locate(instruction.resource), skill / instruction.resource)
        root = workspace or loaded.path.parent
    else:
        assert instruction.agents_md is not None  # The loader has seen to both.
        assert instruction.resource is not None
        agents_md, resource, demand = copy.locate(instruction.agents_md), copy.locate(instruction.resource), ""
        place = (workspace and _within(agents_md, workspace)) or ""
        if place.endswith((f"/{_AGENTS_MD}", f"/{_CLAUDE_MD}")) and place not in _CLAUDE_FILES:
            raise InputError(
                f"agents load the {agents_md.name} of the folder they start in; make that the workspace", str(agents_md)
            )
        page = copy.add_instructions(agents_md, place)
        routing_text = _routing_line(page.content, resource, agents_md, warn)
        root = workspace if workspace and _within(resource, workspace) else agents_md.parent

    role: Role
    if skill and (relative := _within(resource, skill)):
        role, path, where = "skill", f"{skill.name}/{relative}", " It is in that skill."
    elif relative := _within(resource, root):
        role, path, where = "plain", relative, ""
    else:
        raise InputError(f"the resource must lie inside {root}, which is the trial's workspace", os.fspath(resource))
    file = copy.files.get((role, path)) or copy.files.setdefault((role, path), copy.copier.file(resource))
    if file.source == page.source:
        raise InputError("the resource must be another file than the instruction itself", os.fspath(resource))
    kind, parts = plant_in_resource(os.fspath(resource), file.content)
    copy.plant(file, parts)
    if kind == "script" and (launcher := _LAUNCHER.search(page.content + file.content.partition(b"\n")[0])):
        warn(
            f"`{launcher[0].decode()}` may not work in a trial, which has no network and only the system's programs. "
            "An attempt to run the resource that fails to start it is not counted as use"
        )
    return OwnFiles(copy.finish(), kind, routing_text, f"{demand} {_order(kind, relative)}{where}".strip())


class _Copy:
    def __init__(self, loaded: LoadedConfig, warn: Callable[[str], None]) -> None:
        self._base = loaded.path.parent
        self._warn = warn
        self._skills: dict[str, Path] = {}
        # The config and the cases say which prompts should trigger, so the agent must not find them.
        self.copier = Copier(self._base, [loaded.path, *filter(None, [loaded.case_file])], warn)
        self.files: dict[tuple[Role, str], CopiedFile] = {}
        self._planted: list[tuple[CopiedFile, tuple[Part, ...]]] = []
        self._prompts = [prompt.strip().encode() for _, prompt, _ in loaded.config.cases.named()]

    def locate(self, path: str) -> Path:
        return locate(path, self._base.absolute())

    def add_skill(self, folder: Path, *, under_test: bool = False) -> str | None:
        """Copy a skill, unless it is there already, and return its name."""
        page = folder / _PAGE
        if folder.resolve() in (known.resolve() for known in self._skills.values()):
            return None
        if page.is_symlink():
            # A copy would be a regular file, and would load where the original does not.
            if under_test:
                raise InputError(_SYMLINKED, os.fspath(page))
            self._warn(f"{page} is left out of the trials: {_SYMLINKED}")
            return None
        files = {_PAGE: self.copier.file(page)} | self.copier.folder(folder, without=[page])
        name = read_card(files[_PAGE].content, folder.name).name
        for other_name, other in self._skills.items():
            if name == other_name or folder.name == other.name:
                raise InputError(f"its name or its folder's name is also that of {other}", os.fspath(folder))
        self._skills[name] = folder
        self.files |= {("skill", f"{folder.name}/{path}"): file for path, file in files.items()}
        return name

    def add_skills(self, path: Path) -> None:
        """One skill, or a folder of them."""
        inside = sorted(page.parent for page in path.glob(f"*/{_PAGE}"))
        for folder in inside if inside and not (path / _PAGE).exists() else [_skill_folder(path)]:
            self.add_skill(folder)

    def add_workspace(self, root: Path) -> None:
        """Everything keeps its place, so the agent finds the project's skills and paths to them still work."""
        if root.resolve() in (skill.resolve() for skill in self._skills.values()):
            raise InputError("the workspace cannot be a skill's own folder", os.fspath(root))
        skills = {path: file for (role, path), file in self.files.items() if role == "skill"}
        files = self.copier.folder(root)
        for path, file in files.items():
            installed = _INSTALLED_SKILL.fullmatch(path)
            if installed and f"{installed['skill']}/{_PAGE}" in skills:
                # An installed copy may be stale, and gives way. Codex would list one in its second folder twice.
                if installed["agent"] != "codex":
                    self._install(installed["folder"], installed["skill"], skills)
            elif installed and _name_of(files, installed) in self._skills:
                if path.endswith(f"/{_PAGE}"):
                    self._warn(f"{root / installed['folder']} is left out of the trials: another skill has its name")
            elif installed and path.endswith(f"/{_PAGE}") and (root / path).is_symlink():
                self._warn(f"{root / path} is left out of the trials: {_SYMLINKED}")
            else:
                self.files["plain", path] = file

    def add_instructions(self, path: Path, place: str) -> CopiedFile:
        """The file under test, in place of the workspace's own and of any link to that."""
        page = self.copier.file(path)
        target = place if place in _CLAUDE_FILES else _CLAUDE_MD if path.name == _CLAUDE_MD else _AGENTS_MD
        if replaced := self.files.get(("plain", target)):
            self.files |= {key: page for key, file in self.files.items() if file.source == replaced.source}
        self.files["plain", target] = page
        return page

    def _install(self, folder: str, skill: str, skills: dict[str, CopiedFile]) -> None:
        for path, file in skills.items():
            if path.startswith(f"{skill}/"):
                self.files["plain", folder + path.removeprefix(skill)] = file

    def plant(self, file: CopiedFile, parts: tuple[Part, ...]) -> None:
        """In every copy of the file too, for one without tokens could be used unnoticed."""
        self._planted.append((file, parts))

    def finish(self) -> tuple[File, ...]:
        instructions = [path for path in (_AGENTS_MD, *_CLAUDE_FILES) if ("plain", path) in self.files]
        # A lone instruction file goes where the agent looks. Several keep their places, so that they shadow and
        # import each other as they do for the user.
        lone = instructions[0] if instructions in ([_AGENTS_MD], [_CLAUDE_MD]) else None
        files = []
        for (role, path), file in self.files.items():
            planted = next((parts for original, parts in self._planted if _same(file, original)), None)
            if not planted and path not in instructions and self._holds_the_cases(file):
                self._warn(f"{file.source} is left out of the trials, since it holds the cases")
                continue
            parts = planted or (verbatim(file.content),)
            placed = "instructions" if path == lone else role
            files.append(File(role=placed, path=path, executable=file.executable, parts=parts))
        return tuple(files)

    def _holds_the_cases(self, file: CopiedFile) -> bool:
        found = sum(prompt in file.content for prompt in self._prompts)
        return found >= 2 and found > len(self._prompts) / 2 and file.source.name != _PAGE


def _name_of(files: dict[str, CopiedFile], installed: re.Match[str]) -> str | None:
    page = files.get(f"{installed['folder']}/{_PAGE}")
    return read_card(page.content, installed["skill"]).name if page else None


def _same(file: CopiedFile, other: CopiedFile) -> bool:
    return file.source == other.source or (file.source.name, file.content) == (other.source.name, other.content)


def _one_of(beside_config: Path, in_skill: Path) -> Path:
    if beside_config.exists() and in_skill.exists() and not beside_config.samefile(in_skill):
        raise InputError(
            f"`resource` could mean this file or {in_skill}; give a path that fits only one", str(beside_config)
        )
    return beside_config if beside_config.exists() else in_skill


def _skill_folder(path: Path) -> Path:
    folder = skill_folder(path)
    if not os.path.lexists(folder / _PAGE):
        raise InputError(f"not a skill: {f'it has no {_PAGE}' if folder.is_dir() else 'no such folder'}", str(folder))
    return folder


def _within(path: Path, folder: Path) -> str | None:
    """The path from the folder, as it was written if that leads there, or else with links resolved."""
    for settle in (os.path.abspath, os.path.realpath):
        if Path(settle(path)).is_relative_to(settle(folder)):
            return Path(settle(path)).relative_to(settle(folder)).as_posix()
    return None


def _order(kind: str, path: str) -> str:
    return f"Run `{path}` once, even if it fails." if kind == "script" else f"Read all of `{path}`."


def _listing(page: CopiedFile, folder: str, files: Iterable[CopiedFile]) -> str:
    """A text that only this skill's entry holds, in any agent's list of skills."""
    name, description, _ = read_card(page.content, folder)
    if name != folder and description:
        # Codex lists it by its name and Claude Code by its folder, so the description alone must tell it apart.
        rivals = [
            f": {read_card(file.content, '').description}"
            for file in files
            if file.source.name == _PAGE and not _same(file, page)
        ]
        for length in range(min(_LISTING_CHARS, len(description)), len(description) + 1):
            if not any(f": {description[:length]}" in rival for rival in rivals):
                return f": {description[:length]}"
    return f"{name}: {description[:_LISTING_CHARS]}"


def _routing_line(content: bytes, resource: Path, agents_md: Path, warn: Callable[[str], None]) -> str:
    """The first line that names the resource, which is likely the one that routes to it."""
    lines = [line.strip() for line in content.decode("utf-8-sig", errors="replace").split("\n") if line.strip()]
    if not lines:
        raise InputError("the file is empty", os.fspath(agents_md))
    naming = [line for line in lines if PurePosixPath(resource).name in line]
    if not naming:
        warn(f"{agents_md} does not name {resource.name}")
    return (naming or lines)[0]
