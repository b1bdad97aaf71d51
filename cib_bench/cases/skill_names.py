"""Looks up a skill as a case file names it: by its name, its folder's name, a path, or `plugin:name`."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from cib_bench.skills.discovery import Skill
from cib_bench.skills.folders import PAGE


class SkillNames:
    def __init__(self, skills: Sequence[Skill]) -> None:
        self.skills = skills
        self._by_path = {os.path.realpath(skill.folder): skill for skill in skills}
        self._by_word: dict[str, list[Skill]] = {}
        for skill in skills:
            self._by_word.setdefault(_folded(folder_name(skill.folder)), []).append(skill)
        self._by_word |= {_folded(skill.name): [skill] for skill in skills}
        self._namesakes: dict[str, list[Skill]] = {}
        """Those that their authors call by one name. The one that the library calls so comes first."""
        for skill in sorted(skills, key=lambda skill: ":" in skill.name):
            self._namesakes.setdefault(_folded(skill.name.rpartition(":")[2]), []).append(skill)
        self._by_name = {skill.name: skill for skill in skills}
        self._holders = {above for skill in skills for above in Path(os.path.abspath(skill.folder)).parents}
        self._by_plugin: dict[Path, list[Skill]] = {}
        for skill in skills:
            if skill.plugin:
                self._by_plugin.setdefault(Path(os.path.realpath(skill.plugin.folder)), []).append(skill)

    def find(self, written: str, file: str) -> Skill | None:
        """A path is tried from the file's folder. None also for a folder's name that two skills have."""
        if written in self._by_name:
            return self._nearest(written, Path(file)) or self._by_name[written]
        if skill := self.at(written, file):
            return skill
        plugin = "" if is_a_path(written) else written.rpartition(":")[0].lstrip("/$")
        if skill := self._by_name.get(f"{plugin}:{bare_name(written)}"):
            return skill
        skill = self.named(bare_name(written), None if plugin else Path(file))
        return None if skill and skill.plugin and plugin not in ("", skill.plugin.name) else skill

    def named(self, word: str, near: Path | None = None) -> Skill | None:
        if near and (skill := self._nearest(word, near)):
            return skill
        found = self._by_word.get(_folded(word), [])
        return found[0] if len(found) == 1 else None

    def _nearest(self, word: str, file: Path) -> Skill | None:
        """Return the skill that a file means by a name that several have, or None if it is not such a name."""
        if len(namesakes := self._namesakes.get(_folded(word), [])) < 2:
            return None
        real = os.path.realpath(file)
        return max(namesakes, key=lambda skill: len(os.path.commonpath([real, os.path.realpath(skill.folder)])))

    def at(self, written: str, file: str) -> Skill | None:
        return self.in_folder(Path(file).parent / os.path.expanduser(_folder(written)))

    def in_folder(self, folder: Path) -> Skill | None:
        return self._by_path.get(os.path.realpath(folder))

    def holds_skills(self, folder: Path) -> bool:
        return Path(os.path.abspath(folder)) in self._holders

    def of_plugin_around(self, path: Path) -> list[Skill]:
        """Return the skills of the innermost plugin that the path lies in."""
        folders = Path(os.path.realpath(path)).parents
        return next((self._by_plugin[folder] for folder in folders if folder in self._by_plugin), [])


def bare_name(written: str) -> str:
    """Without its path or its plugin, and without the `/` or `$` that invokes it."""
    return _folder(written).name.rpartition(":")[2].lstrip("$") or written


def is_a_path(written: str) -> bool:
    return "/" in written.replace("\\", "/").lstrip("/")


def folder_name(folder: Path) -> str:
    return os.path.basename(os.path.abspath(folder))


def _folder(written: str) -> PurePosixPath:
    path = PurePosixPath(written.replace("\\", "/"))
    return path.parent if path.name == PAGE else path


def _folded(name: str) -> str:
    return name.casefold().replace("_", "-").replace(" ", "-")
