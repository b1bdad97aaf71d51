"""The user's own skill or AGENTS.md as a trial's files: a copy, with tokens planted in it."""

import os
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from cib_bench.check.folders import Copied, Copier
from cib_bench.check.load import LoadedConfig
from cib_bench.check.paths import locate, skill_folder
from cib_bench.formats.design import File, Part
from cib_bench.formats.errors import InputError
from cib_bench.suites.routing.front_matter import read_card
from cib_bench.suites.routing.planting import plant_in_resource, plant_in_skill, verbatim

Role = Literal["plain", "instructions", "skill"]
_PAGE = "SKILL.md"
_SKILLS_FOLDERS = (".agents/skills", ".codex/skills")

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
        page = copy.files["skill", f"{skill.name}/{_PAGE}"].content
        copy.planted["skill", f"{skill.name}/{_PAGE}"] = plant_in_skill(page)
        routing_text = f"{name}: {read_card(page, skill.name).description[:_LISTING_CHARS]}"
        demand = f"Use the {name} skill now: open its {_PAGE} and read it."
        if not instruction.resource:
            return OwnFiles(copy.finish(), "skill", routing_text, demand)
        resource = copy.locate(instruction.resource)
        resource = resource if resource.exists() else skill / instruction.resource
        if relative := _within(resource, skill):
            kind = copy.plant("skill", f"{skill.name}/{relative}", resource)
            return OwnFiles(
                copy.finish(), kind, routing_text, f"{demand} {_order(kind, relative)} It is in that skill."
            )
        root = workspace or loaded.path.parent
    else:
        assert instruction.agents_md is not None  # The loader has seen to both.
        assert instruction.resource is not None
        agents_md, resource, demand = copy.locate(instruction.agents_md), copy.locate(instruction.resource), ""
        copy.files["instructions", "AGENTS.md"] = written = copy.copier.file(agents_md)
        routing_text = _routing_line(written.content, resource, agents_md, warn)
        root = workspace if workspace and _within(resource, workspace) else agents_md.parent

    if not (relative := _within(resource, root)):
        raise InputError(f"the resource must lie inside {root}, which is the trial's workspace", os.fspath(resource))
    kind = copy.plant("plain", relative, resource)
    return OwnFiles(copy.finish(), kind, routing_text, f"{demand} {_order(kind, relative)}".strip())


class _Copy:
    def __init__(self, loaded: LoadedConfig, warn: Callable[[str], None]) -> None:
        self._base = loaded.path.parent
        self._warn = warn
        self._skills: dict[str, Path] = {}
        # The config and the cases say which prompts should trigger, so the agent must not find them.
        self.copier = Copier(self._base, [loaded.path, *filter(None, [loaded.case_file])], warn)
        self.files: dict[tuple[Role, str], Copied] = {}
        self.planted: dict[tuple[Role, str], tuple[Part, ...]] = {}

    def locate(self, path: str) -> Path:
        return locate(path, self._base.absolute())

    def add_skill(self, folder: Path, *, under_test: bool = False) -> str | None:
        """Copy a skill, unless it is there already, and return its name."""
        page = folder / _PAGE
        if folder.resolve() in (known.resolve() for known in self._skills.values()):
            return None
        if page.is_symlink():
            # A copy would be a regular file, and would load where the original does not.
            cause = f"Codex drops a skill whose {_PAGE} is a symlink; use the file itself, or link the whole folder"
            if under_test:
                raise InputError(cause, os.fspath(page))
            self._warn(f"{page} is left out of the trials: {cause}")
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
        """Its own skills compete. No skill is copied twice, for a copy without tokens could be read unnoticed."""
        for page in sorted(page for folder in _SKILLS_FOLDERS for page in (root / folder).glob(f"*/{_PAGE}")):
            self.add_skill(page.parent)
        if root.resolve() in (skill.resolve() for skill in self._skills.values()):
            raise InputError("the workspace cannot be a skill's own folder", os.fspath(root))
        apart = [*self._skills.values(), *(root / folder for folder in _SKILLS_FOLDERS)]
        for path, file in self.copier.folder(root, without=apart).items():
            self.files["instructions" if path == "AGENTS.md" else "plain", path] = file

    def plant(self, role: Role, path: str, source: Path) -> Literal["script", "document"]:
        if (role, path) in self.planted:
            raise InputError(f"leave `resource` out to test that {_PAGE} is opened", os.fspath(source))
        self.files[role, path] = self.files.get((role, path)) or self.copier.file(source)
        kind, self.planted[role, path] = plant_in_resource(os.fspath(source), self.files[role, path].content)
        return kind

    def finish(self) -> tuple[File, ...]:
        return tuple(
            File(
                role=role,
                path=path,
                executable=file.executable,
                parts=self.planted.get((role, path)) or (verbatim(file.content),),
            )
            for (role, path), file in self.files.items()
        )


def _skill_folder(path: Path) -> Path:
    folder = skill_folder(path)
    if not os.path.lexists(folder / _PAGE):
        raise InputError(f"not a skill: {f'it has no {_PAGE}' if folder.is_dir() else 'no such folder'}", str(folder))
    return folder


def _within(path: Path, folder: Path) -> str | None:
    path, folder = Path(os.path.abspath(path)), Path(os.path.abspath(folder))
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else None


def _order(kind: str, path: str) -> str:
    return f"Run `{path}` once, even if it fails." if kind == "script" else f"Read all of `{path}`."


def _routing_line(content: bytes, resource: Path, agents_md: Path, warn: Callable[[str], None]) -> str:
    """The first line that names the resource, which is likely the one that routes to it."""
    lines = [line.strip() for line in content.decode("utf-8-sig", errors="replace").split("\n") if line.strip()]
    if not lines:
        raise InputError("the file is empty", os.fspath(agents_md))
    naming = [line for line in lines if PurePosixPath(resource).name in line]
    if not naming:
        warn(f"{agents_md} does not name {resource.name}")
    return (naming or lines)[0]
