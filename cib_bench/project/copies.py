"""The files of one desk, with what is watched in them, frozen into a workspace.

The project's files stay where they are. Only a skill that the project has not installed is put among an agent's skills.
"""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import orjson
from msgspec import UNSET

from cib_bench.formats.errors import InputError
from cib_bench.formats.workspace import PLUGINS, PROJECT, SKILLS, Watch, WatchKind, through_links
from cib_bench.project.folders import CopiedFile, Copier, within
from cib_bench.project.installed import SkillPlace, installed_in
from cib_bench.skills.discovery import Skill
from cib_bench.skills.folders import PAGE
from cib_bench.skills.front_matter import read_card, split_page
from cib_bench.skills.plugins import CLAUDE_MANIFEST, CODEX_MANIFEST, Plugin, plugin_names
from cib_bench.trials.freezing import Frozen, freeze, names_skill, pack

_SCRIPTS = (".py", ".sh", ".bash", ".zsh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")
_SAMPLED_PROMPTS = 16
_FOR_CONTRIBUTORS = re.compile(r"(?:AGENTS|CLAUDE)(?:\.\w+)?\.md|\.(?:agents|claude|codex|github)/.+")
_LINKED_FROM = (".agents/skills", ".claude/skills")
"""Where a trial may get a link to a skill that lies elsewhere."""
_LINKED_PAGE = "SKILL.linked.md"
_FOLDER_NAME = re.compile(r"\w[\w.-]{0,63}")
_WORD = re.compile(r"\w+")

_card = lru_cache(maxsize=4096)(read_card)


class InstalledSkill(NamedTuple):
    name: str
    source: Path
    folder: str
    """Its name among the agent's skills."""
    description: str
    plugin: Plugin | None
    page: bytes = b""
    """Its SKILL.md, with any secret masked."""
    copies: tuple[Path, ...] = ()
    """The folders of the other, equal copies of its SKILL.md. A link is no copy."""


def read_skill(copier: Copier, folder: Path, found: Skill | None = None) -> InstalledSkill:
    """`found` is what a library's discovery knows of it."""
    page, name = copier.file(folder / PAGE).content, os.path.basename(os.path.abspath(folder))
    card = _card(page, name)
    if os.path.lexists(folder / ".git") and _FOLDER_NAME.fullmatch(card.name):
        name = card.name  # A clone's folder has any name, and Claude Code would call the skill by it.
    if not found:
        return InstalledSkill(card.name, folder, name, card.description, None, page)
    return InstalledSkill(found.name, folder, name, card.description, found.plugin, page, found.copies)


class Copy:
    """Its methods are called in their order here."""

    def __init__(self, copier: Copier, project: Path | None = None, cwd: str = "") -> None:
        self.copier, self.project, self.cwd = copier, project, cwd
        self.files: dict[str, CopiedFile] = {}
        """By their paths in the workspace's areas, with no link on the way."""
        self.skills: dict[str, InstalledSkill] = {}
        self.watches: dict[str, Watch] = {}
        self.sources: dict[str, Path] = {}
        """The user's folder for each skill and plugin that is installed on top of the project."""
        self._project_files = dict(copier.folder(project, chosen=True)) if project else {}
        self._installed = installed_in(self._project_files, cwd)
        self._links: dict[str, str] = {}
        self._spellings: defaultdict[str, list[str]] = defaultdict(list)
        """The other paths by which a file can be reached."""
        self._places: dict[str, str] = {}
        """Each skill's folder in the workspace."""
        self._folders: dict[str, str] = {}
        self._owners: dict[Path, str] = {}
        """These two have the names of skills: by their `folder`, and by their folders on the user's disk."""
        self._plugins: dict[str, tuple[str, ...]] = {}

    def add_skill(self, skill: InstalledSkill, *, is_rival: bool = False) -> InstalledSkill:
        """Add a skill, unless it is there already. One that the project has installed is left where it is.

        Any other takes the place of the project's skill of its name, unless it is only a rival.
        """
        if known := self._owners.get(skill.source.resolve()):
            return self.skills[known]
        if other := self.skills.get(skill.name):
            raise InputError(f"its name is also that of {self.copier.shown(other.source)}", os.fspath(skill.source))
        own = self._project_files and (skill.source / PAGE).resolve()
        namesakes = [each for each in self._installed if self._page_at(each).source == own]
        name = _card(skill.page, skill.folder).name
        if namesakes or not skill.plugin:
            namesakes += [each for each in self._installed if self._name_at(each) == name and each not in namesakes]
        if namesakes and (is_rival or self._page_at(namesakes[0]).source == own):
            return self._keep(skill, namesakes)
        for place in namesakes:
            self._replace(place, skill)
        folder, taken = skill.folder, {each.folder for each in self._installed}
        has_a_namesake = bool(skill.plugin) and ":" in skill.name
        while folder in self._folders or folder in taken or (folder == skill.folder and has_a_namesake):
            folder = re.sub(r"[^\w.-]", "-", skill.name) if folder == skill.folder != skill.name else f"{folder}-2"
        return self._register(skill._replace(folder=folder), f"{SKILLS}/{folder}")

    def add_installed(self) -> None:
        """Add the project's other skills, which compete."""
        for place in self._installed if self.project else ():
            if self._name_at(place) not in self.skills:
                self.add_skill(read_skill(self.copier, Path(self.project or "", place.path)), is_rival=True)

    def place_files(self) -> None:
        """Give the project's files, the skills that are installed on top and their plugins their places."""
        if self.project:
            if self.project.resolve() in self._owners:
                raise InputError("the workspace cannot be a skill's own folder", os.fspath(self.project))
            self._add_tree(PROJECT, self.project, self._project_files)
        members: defaultdict[Plugin, list[InstalledSkill]] = defaultdict(list)
        for skill in self.skills.values():
            if skill.plugin:
                members[skill.plugin].append(skill)
            elif self._places[skill.name].startswith(f"{SKILLS}/"):
                self._add_tree(self._places[skill.name], skill.source, self._files_of(skill))
        for plugin, skills in members.items():
            self._add_plugin(plugin, skills)
        self._add_linked_spellings()

    def real(self, place: str) -> str:
        return through_links(place, self._links)

    def place_of(self, skill: InstalledSkill, path: str = PAGE) -> str:
        return self.real(f"{self._places[skill.name]}/{path}")

    def watch_skills(self) -> None:
        pages = defaultdict(list)
        for place, file in self.files.items():
            if file.source.name == PAGE:
                pages[file.content].append(place)
        uses = Counter(word for name in self.skills for word in _WORD.findall(name))
        by_word = defaultdict(list)  # A body can name a skill only if it holds the rarest word of that name.
        for name in self.skills:
            by_word[min(_WORD.findall(name), key=uses.__getitem__, default="")].append(name)
        for skill in self.skills.values():
            places = [self.place_of(skill)]
            places += [self.real(f"{PROJECT}/{each.path}/{PAGE}") for each in self._places_in_project(skill)]
            places += [each for each in pages[skill.page] if self._owner(self.files[each]) in (None, skill.name)]
            body = split_page(skill.page).body.decode(errors="replace")
            named = sorted(name for word in set(_WORD.findall(body)) for name in by_word.get(word, ()))
            names = self._names_of(skill)
            # Claude Code lists a skill whose name is not its folder's as `folder (name)`.
            entries = (f"\n- {name}{end}" for name in names for end in (": ", "\n", " ("))
            self.watches[skill.name] = Watch(
                name=skill.name,
                kind="skill",
                paths=self._spelled(places),
                offered_by=(f"/{skill.folder}/{PAGE}", *entries),
                invoked_as=names,
                calls=tuple(other for other in named if other != skill.name and names_skill(body, other)),
            )

    def watch_resource(self, name: str, file: CopiedFile, path: Path, offered_by: Sequence[str]) -> Watch:
        """Every copy of the file counts, but one in another skill is that skill's, and has a watch apart."""
        is_script = file.content.startswith(b"#!") or path.suffix.lower() in _SCRIPTS
        if not is_script and (b"\0" in file.content or not file.content.strip()):
            raise InputError("a resource is a script or a UTF-8 text, and this is empty or neither", os.fspath(path))
        taken = {place: watch.name for watch in self.watches.values() for place in watch.paths or ()}
        copies: defaultdict[str, list[str]] = defaultdict(list)
        for place, other in self.files.items():
            if other.content != file.content or other.source.name != file.source.name:
                continue
            if place in taken:
                raise InputError(f"this file is already watched, as {taken[place]}", os.fspath(path))
            owner = self._owner(other)
            copies[name if owner in (None, self._owner(file)) else f"{owner}/{path.name}"].append(place)
        kind: WatchKind = "script" if is_script else "document"
        for each, places in copies.items():
            self.watches[each] = Watch(name=each, kind=kind, paths=self._spelled(places), offered_by=tuple(offered_by))
        return self.watches[name]

    def watch_document(self, name: str, place: str, offered_by: Sequence[str] = ()) -> None:
        """Watch whether a file is read, in any of its copies. It may also have other names."""
        file = self.files[place]
        copies = (path for path, other in self.files.items() if other.content == file.content)
        self.watches[name] = Watch(
            name=name, kind="document", paths=self._spelled(copies), offered_by=tuple(offered_by)
        )

    def leave_out_cases(self, prompts: Iterable[str], keep: Iterable[CopiedFile]) -> None:
        """Leave out any file that holds most of the prompts, since it may also say which should trigger."""
        every = [prompt.strip().encode() for prompt in prompts]
        sample = every[:: max(1, len(every) // _SAMPLED_PROMPTS)]
        watched = {path for watch in self.watches.values() for path in watch.paths or ()}
        kept = {file.source for file in keep} | {self.files[path].source for path in watched & self.files.keys()}

        def holds(file: CopiedFile) -> bool:
            if not any(each in file.content for each in sample) or file.source in kept or file.source.name == PAGE:
                return False
            return sum(prompt in file.content for prompt in every) > max(1, len(every) / 2)

        for path, file in list(self.files.items()):
            if holds(file):
                self.copier.differ(
                    f"{self.copier.shown(file.source)} is left out of the trials, since it holds the cases"
                )
                del self.files[path]

    def freeze(self, *, git: bool, everyday: bool, hooks: bool) -> Frozen:
        lends = any(watch.kind == "skill" for watch in self.watches.values())
        installed = {each.path: self.real(f"{PROJECT}/{each.path}") for each in self._installed if lends}
        return freeze(
            pack((path, *self.files[path][:2]) for path in sorted(self.files)),
            tuple(self.watches.values()),
            plugins=self._plugins,
            cwd=self.cwd,
            git=git,
            everyday=everyday,
            hooks=hooks,
            project_settings=True,
            links=self._links or UNSET,
            project_skills=installed or UNSET,
            plugin_skills={s.folder: self.real(self._places[s.name]) for s in self.skills.values() if s.plugin}
            or UNSET,
        )

    def _page_at(self, place: SkillPlace) -> CopiedFile:
        return self._project_files[f"{place.path}/{PAGE}"]

    def _name_at(self, place: SkillPlace) -> str:
        return _card(self._page_at(place).content, place.folder).name

    def _places_in_project(self, skill: InstalledSkill) -> list[SkillPlace]:
        if not self._places[skill.name].startswith(f"{PROJECT}/"):
            return []
        return [each for each in self._installed if self._owners.get(self._page_at(each).source) == skill.name]

    def _keep(self, skill: InstalledSkill, places: Sequence[SkillPlace]) -> InstalledSkill:
        """Register a skill where the project has installed it. Each agent is tested on the copy that it reads."""
        pages = {page.source: page.content for page in map(self._page_at, places)}
        equal = [path.parent for path, content in pages.items() if content == skill.page and path.name == PAGE]
        copies = tuple(dict.fromkeys([*map(Path.resolve, skill.copies), *equal]))
        copies = tuple(each for each in copies if each != skill.source.resolve())
        for place in places:
            self._owners[Path(self.project or "", place.path).resolve()] = skill.name
        self._owners |= dict.fromkeys(pages, skill.name)
        kept = skill._replace(folder=places[0].folder, plugin=None, copies=copies)
        return self._register(kept, f"{PROJECT}/{places[0].path}")

    def _replace(self, place: SkillPlace, skill: InstalledSkill) -> None:
        if self._page_at(place).content != skill.page:
            self.copier.differ(f"trials have {self.copier.shown(skill.source)} in place of {place.path}")
        self._installed.remove(place)
        for path in [path for path in self._project_files if path.startswith(f"{place.path}/")]:
            del self._project_files[path]

    def _register(self, skill: InstalledSkill, place: str) -> InstalledSkill:
        self.skills[skill.name], self._places[skill.name] = skill, place
        self._folders.setdefault(skill.folder, skill.name)
        self._owners[skill.source.resolve()] = skill.name
        return skill

    def _files_of(self, skill: InstalledSkill) -> dict[str, CopiedFile]:
        page = skill.source / PAGE
        return {PAGE: self.copier.file(page), **self.copier.folder(skill.source, named=PAGE)}

    def _add_tree(self, area: str, root: Path, files: Mapping[str, CopiedFile]) -> None:
        """Add a folder's files below `area`. A link within the folder stays a link, and any other becomes a copy."""
        real_root = self.sources[area] = root.resolve()
        for path, file in files.items():
            place = path
            if os.fspath(file.source) != f"{real_root}/{path}":
                place = self._follow(area, real_root, path)
                self._spellings[f"{area}/{place}"].append(f"{area}/{path}")
            self.files[f"{area}/{place}"] = file

    def _follow(self, area: str, root: Path, path: str) -> str:
        """Keep each link on the way to a file, and return where it then lies."""
        spelled, place = root, ""
        for name in path.split("/"):
            spelled, place = spelled / name, posixpath.join(place, name)
            if not spelled.is_symlink():
                continue
            target = spelled.resolve()
            if target != root and target.is_relative_to(root):
                place, link = target.relative_to(root).as_posix(), place
            elif name == PAGE:  # Codex drops a skill whose page is a link, so a copy would hide that.
                place, link = posixpath.join(posixpath.dirname(place), _LINKED_PAGE), place
            else:
                continue
            self._links[f"{area}/{link}"] = f"{area}/{place}"
        return place

    def _add_plugin(self, plugin: Plugin, skills: Sequence[InstalledSkill]) -> None:
        """Add a plugin with these skills alone, and without what its repository has for contributors."""
        area = f"{PLUGINS}/{plugin.name}"
        self._plugins[plugin.name] = tuple(skill.folder for skill in skills)
        # A marketplace may define a plugin by a list of skills alone.
        is_whole = any((plugin.folder / name).is_file() for name in (CLAUDE_MANIFEST, CODEX_MANIFEST))
        files = self.copier.folder(plugin.folder, without=_is_for_contributors) if is_whole else {}
        left_out = {posixpath.dirname(path) for path in files if posixpath.basename(path) == PAGE} - {""}
        self._add_tree(area, plugin.folder, {path: file for path, file in files.items() if not _is_in(path, left_out)})
        paths = []
        for skill in skills:
            path = (within(skill.source, plugin.folder) if is_whole else None) or f"skills/{skill.source.name}"
            self._places[skill.name] = posixpath.normpath(f"{area}/{path}")
            self._add_tree(self._places[skill.name], skill.source, self._files_of(skill))
            paths.append(f"./{path}")
        if self.real(f"{area}/{CLAUDE_MANIFEST}") not in self.files:
            manifest = {"name": plugin.name, "skills": paths} if is_whole else {"name": plugin.name}
            self.files[f"{area}/{CLAUDE_MANIFEST}"] = CopiedFile(orjson.dumps(manifest), False, plugin.folder)

    def _add_linked_spellings(self) -> None:
        """Note the further paths of a plugin's skills and another agent's, which a trial links into its folder."""
        folders = {self.real(f"{PROJECT}/{each.path}"): each.folder for each in self._installed}
        folders |= {self.real(self._places[each.name]): each.folder for each in self.skills.values() if each.plugin}
        for place in self.files if folders else ():
            if folder := _is_in(place, folders):
                paths = (f"{PROJECT}/{start}/{folders[folder]}{place.removeprefix(folder)}" for start in _LINKED_FROM)
                self._spellings[place] += [path for path in paths if self.real(path) not in self.files]

    def _spelled(self, places: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(path for place in places for path in (place, *self._spellings.get(place, ()))))

    def _names_of(self, skill: InstalledSkill) -> tuple[str, ...]:
        """Return the names that an agent may give the skill."""
        name = _card(skill.page, skill.folder).name
        if skill.plugin:
            bare = dict.fromkeys((name, skill.source.name))
            return tuple(f"{prefix}:{each}" for prefix in plugin_names(skill.plugin) for each in bare)
        folders = (each.folder for each in self._places_in_project(skill))
        names = dict.fromkeys((skill.name, name, skill.folder, *folders))
        # Claude Code calls a skill by its folder, so that name is the folder's.
        return tuple(
            each for each in names if each == skill.folder or self._folders.get(each, skill.name) == skill.name
        )

    def _owner(self, file: CopiedFile) -> str | None:
        """The innermost skill whose folder holds the file."""
        return next((self._owners[folder] for folder in file.source.parents if folder in self._owners), None)


def _is_for_contributors(path: str) -> bool:
    return _FOR_CONTRIBUTORS.fullmatch(path) is not None


def _is_in(path: str, folders: Collection[str]) -> str | None:
    """Return the innermost of the folders that holds the path."""
    while path := path.rpartition("/")[0]:
        if path in folders:
            return path
    return None
