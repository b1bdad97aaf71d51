"""A copy of the user's skills and project, with what is watched in it, frozen into a workspace."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import orjson

from cib_bench.formats.errors import InputError
from cib_bench.formats.workspace import PLUGINS, PROJECT, SKILLS, Watch, WatchKind
from cib_bench.project.folders import CopiedFile, Copier
from cib_bench.skills.discovery import Plugin, Skill
from cib_bench.skills.folders import PAGE
from cib_bench.skills.front_matter import read_card, split_page
from cib_bench.trials.freezing import Frozen, freeze, names_skill, pack

_SYMLINKED = f"Codex drops a skill whose {PAGE} is a symlink; use the file itself, or link the whole folder"
_INSTALLED = re.compile(r"(?P<folder>(?P<above>.+/)?\.(?P<agent>agents|codex|claude)/skills/(?P<skill>[^/]+))/.+")
_MANIFEST = ".claude-plugin/plugin.json"
_SCRIPTS = (".py", ".sh", ".bash", ".zsh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")
_SAMPLED_PROMPTS = 16


class InstalledSkill(NamedTuple):
    name: str
    source: Path
    folder: str
    """Its name among the agent's skills."""
    description: str
    plugin: Plugin | None
    page: bytes = b""
    """Its SKILL.md, with any secret masked."""


class Copy:
    def __init__(self, copier: Copier, warn: Callable[[str], None]) -> None:
        self.copier, self._warn = copier, warn
        self.files: dict[str, CopiedFile] = {}
        """By their paths in the workspace's areas."""
        self.skills: dict[str, InstalledSkill] = {}
        self.watches: dict[str, Watch] = {}
        self.plugins: dict[str, tuple[str, ...]] = {}
        self.cwd = ""
        self._owners: dict[Path, str] = {}
        """The names of skills, by their folders."""

    def page_of(self, skill: InstalledSkill) -> CopiedFile:
        return self.files[f"{SKILLS}/{skill.folder}/{PAGE}"]

    def add_skill(self, folder: Path, *, under_test: bool = False, found: Skill | None = None) -> InstalledSkill | None:
        """Install a skill, unless it is there already. `found` is what a library's discovery knows of it."""
        page = folder / PAGE
        if known := self._owners.get(folder.resolve()):
            return self.skills[known]
        if page.is_symlink():
            # A copy would be a regular file, and would load where the original does not.
            if under_test:
                raise InputError(_SYMLINKED, os.fspath(page))
            self.copier.differ(f"trials leave out {self.copier.shown(page)}: {_SYMLINKED}")
            return None
        files = {PAGE: self.copier.file(page)} | self.copier.folder(folder, without=[page])
        card = read_card(files[PAGE].content, folder.name)
        name = found.name if found else card.name
        taken = {each.folder: each for each in self.skills.values()}
        place = re.sub(r"[^\w.-]", "-", name) if found and folder.name in taken else folder.name
        if other := self.skills.get(name) or taken.get(place):
            raise InputError(f"its name or its folder's name is also that of {other.source}", os.fspath(folder))
        self.skills[name] = skill = InstalledSkill(
            name, folder, place, card.description, found.plugin if found else None, files[PAGE].content
        )
        self._owners |= dict.fromkeys(_spellings(folder), name)
        self.files |= {f"{SKILLS}/{place}/{path}": file for path, file in files.items()}
        return skill

    def add_plugins(self) -> None:
        """A second copy of the skills that belong to plugins, for an agent that loads those."""
        members: defaultdict[Plugin, list[InstalledSkill]] = defaultdict(list)
        for skill in self.skills.values():
            if skill.plugin:
                members[skill.plugin].append(skill)
        for plugin, skills in members.items():
            root = f"{PLUGINS}/{plugin.name}"
            self.plugins[plugin.name] = tuple(skill.folder for skill in skills)
            if (plugin.folder / _MANIFEST).is_file():
                self.files |= {f"{root}/{path}": file for path, file in self.copier.folder(plugin.folder).items()}
                continue
            # A marketplace may define a plugin by a list of skills alone.
            self.files[f"{root}/{_MANIFEST}"] = CopiedFile(orjson.dumps({"name": plugin.name}), False, plugin.folder)
            for skill in skills:
                self._copy_skill(skill.folder, f"{root}/skills/{skill.folder}")

    def add_workspace(self, root: Path, *, install: bool) -> None:
        """Everything keeps its place. With `install`, the skills that it has for any agent are given to this one."""
        if root.resolve() in (skill.source.resolve() for skill in self.skills.values()):
            raise InputError("the workspace cannot be a skill's own folder", os.fspath(root))
        files = self.copier.folder(root, chosen=True)
        found = {each["folder"]: each for each in map(_INSTALLED.fullmatch, files) if each}
        gone = tuple(f"{folder}/" for folder, each in found.items() if self._gives_way(root, each, files, install))
        self.files |= {f"{PROJECT}/{path}": file for path, file in files.items() if not path.startswith(gone)}

    def _gives_way(self, root: Path, found: re.Match[str], files: dict[str, CopiedFile], install: bool) -> bool:
        """Whether a skill that the project has installed is left out, or replaced, as it may be a stale copy."""
        folder, source = found["folder"], root / found["folder"]
        if not (page := files.get(f"{folder}/{PAGE}")):
            return False
        known = next((skill for skill in self.skills.values() if skill.folder == found["skill"]), None)
        if not known and read_card(page.content, found["skill"]).name in self.skills:
            self.copier.differ(f"{self.copier.shown(source)} is left out of the trials: another skill has its name")
            return True
        if not known and not (source / PAGE).is_symlink() and (found["above"] or not install):
            return False
        if not (known := known or self.add_skill(source)):
            return True
        if found["agent"] == "codex":
            self.copier.differ(f"trials leave out {folder}, since Codex would list the skill {known.name} twice")
            return True
        if page.content != self.page_of(known).content:
            self.copier.differ(f"trials replace {folder} with {self.copier.shown(known.source)}")
        self._copy_skill(known.folder, f"{PROJECT}/{folder}")
        return True

    def _copy_skill(self, folder: str, to: str) -> None:
        start = f"{SKILLS}/{folder}"
        self.files |= {to + path[len(start) :]: f for path, f in self.files.items() if path.startswith(f"{start}/")}

    def watch_skill(self, skill: InstalledSkill, listing: str | None = None) -> None:
        """`listing` is a text of its entry that must reach the model, where its name alone is not enough."""
        page = self.page_of(skill)
        bare = dict.fromkeys((skill.name, skill.folder, read_card(page.content, skill.folder).name))
        names = (*bare, *(f"{skill.plugin.name}:{name}" for name in bare if skill.plugin))
        # Claude Code lists a skill whose name is not its folder's as `folder (name)`.
        ends = (": ", "\n", " (") if len(bare) > 1 else (": ", "\n")
        entries = (f"/{skill.folder}/{PAGE}", *(f"\n- {name}{end}" for name in names for end in ends))
        body = split_page(page.content).body.decode(errors="replace")
        copies = [path for path in self._copies_of(page) if self._owner(self.files[path]) in (None, self._owner(page))]
        self.watches[skill.name] = Watch(
            name=skill.name,
            kind="skill",
            paths=tuple(copies),
            offered_by=(listing,) if listing else entries,
            # A plugin's skill may share its bare name with a bundled one, so only its body proves a call by that.
            invoked_as=names[len(bare) :] if skill.plugin else names,
            calls=tuple(other for other in self.skills if other != skill.name and names_skill(body, other)),
        )

    def watch_resource(self, name: str, file: CopiedFile, path: Path, offered_by: Sequence[str]) -> Watch:
        """Every copy of the file counts, but one in another skill is that skill's, and has a watch apart."""
        is_script = file.content.startswith(b"#!") or path.suffix.lower() in _SCRIPTS
        if not is_script and (b"\0" in file.content or not file.content.strip()):
            raise InputError("a resource is a script or a UTF-8 text, and this is empty or neither", os.fspath(path))
        taken = {place: watch.name for watch in self.watches.values() for place in watch.paths or ()}
        copies: defaultdict[str, list[str]] = defaultdict(list)
        for place in self._copies_of(file):
            if place in taken:
                raise InputError(f"this file is already watched, as {taken[place]}", os.fspath(path))
            owner = self._owner(self.files[place])
            copies[name if owner in (None, self._owner(file)) else f"{owner}/{path.name}"].append(place)
        kind: WatchKind = "script" if is_script else "document"
        for each, places in copies.items():
            self.watches[each] = Watch(name=each, kind=kind, paths=tuple(places), offered_by=tuple(offered_by))
        return self.watches[name]

    def leave_out_cases(self, prompts: Iterable[str], keep: Iterable[CopiedFile]) -> None:
        """Any file that holds most of the prompts may also say which should trigger."""
        every = [prompt.strip().encode() for prompt in prompts]
        sample = every[:: max(1, len(every) // _SAMPLED_PROMPTS)]
        kept = {file.source for file in keep}
        kept |= {self.files[path].source for watch in self.watches.values() for path in watch.paths or ()}

        def holds(file: CopiedFile) -> bool:
            if file.source in kept or file.source.name == PAGE or not any(each in file.content for each in sample):
                return False
            return sum(prompt in file.content for prompt in every) > max(1, len(every) / 2)

        holders = {path: file.source for path, file in self.files.items() if holds(file)}
        for source in dict.fromkeys(holders.values()):
            self.copier.differ(f"{self.copier.shown(source)} is left out of the trials, since it holds the cases")
        self.files = {path: file for path, file in self.files.items() if path not in holders}

    def freeze(self, *, git: bool, everyday: bool, hooks: bool) -> Frozen:
        archive = pack((path, *self.files.pop(path)[:2]) for path in sorted(self.files))
        watches = tuple(self.watches.values())
        return freeze(archive, watches, plugins=self.plugins, cwd=self.cwd, git=git, everyday=everyday, hooks=hooks)

    def _copies_of(self, file: CopiedFile) -> list[str]:
        return [
            path
            for path, other in self.files.items()
            if other.content == file.content and (other.source == file.source or other.source.name == file.source.name)
        ]

    def _owner(self, file: CopiedFile) -> str | None:
        """The innermost skill whose folder holds the file."""
        folders = (folder for path in _spellings(file.source) for folder in path.parents)
        return next((self._owners[folder] for folder in folders if folder in self._owners), None)


def _spellings(path: Path) -> tuple[Path, Path]:
    """With its links followed, and as it was written."""
    return path.resolve(), Path(os.path.abspath(path))
