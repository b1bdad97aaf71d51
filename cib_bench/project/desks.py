"""Gives each case of a library its desk.

A skill that the project has installed is tried in the project as it is. A skill that the repository publishes is tried
in an empty project, among the other published skills. A config's `workspace` makes one desk of the two.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from cib_bench.project.copies import InstalledSkill
from cib_bench.project.folders import within
from cib_bench.project.installed import linked_folders
from cib_bench.project.library import CheckCase
from cib_bench.skills.discovery import is_a_sample
from cib_bench.skills.folders import start_folder


class DeskPlan(NamedTuple):
    project: Path | None = None
    cwd: str = ""
    published: tuple[str, ...] = ()
    """The library's skills that are installed on top of the project's own."""


class DeskPlanner:
    def __init__(
        self,
        skills: Mapping[str, InstalledSkill],
        cases: Sequence[CheckCase],
        roots: Sequence[Path],
        workspace: Path | None,
    ) -> None:
        """`roots` are the library's folders, or the projects that they lie in."""
        self._skills, self._workspace = skills, workspace
        self.homes: dict[str, DeskPlan] = {}
        """The project of each skill that is installed in one."""
        only_installed = set()
        for root in [workspace] if workspace else roots:
            linked = linked_folders(root)
            for skill in (skill for skill in skills.values() if workspace or not skill.plugin):
                if (cwd := start_folder(within(skill.source, root) or "")) is not None:
                    only_installed.add(skill.name)
                if cwd is not None or os.path.realpath(skill.source) in linked:
                    self.homes.setdefault(skill.name, DeskPlan(root, cwd or ""))
        samples = {name for name, skill in skills.items() if not skill.plugin and _is_sample(skill, roots)}
        samples = samples - only_installed if samples != skills.keys() else set()
        tested = {name for case in cases for name in (*case.expected, *case.named_avoided)}
        left_out = only_installed | samples
        self._published = tuple(name for name in skills if name not in left_out)
        self._tested_samples = tuple(sorted(samples & tested))
        """They compete only in their own cases, since no user installs them. There each replaces its namesake."""
        required = (self._plan_of(case.expected) for case in cases if case.expected)
        self._default = next(required, None) or self.every_plan()[0]

    def every_plan(self) -> list[DeskPlan]:
        names = [*(name for name in self._published if name not in self.homes), *self.homes, *self._tested_samples]
        return list(dict.fromkeys(self._plan_of([name]) for name in names))

    def divided(self, case: CheckCase) -> list[CheckCase]:
        """Return a case for each desk, if files gave one prompt to skills that are not tried together."""
        by_desk: dict[object, list[str]] = {}
        for name in (*case.expected, *case.named_avoided):
            desk = self.homes.get(name, DeskPlan()).project, name in self._tested_samples
            by_desk.setdefault(desk, []).append(name)
        if self._workspace or case.fault or len(case.sources) < 2 or len(by_desk) < 2:
            return [case]
        parts: list[CheckCase] = []
        for names in by_desk.values():
            expected = tuple(filter(names.__contains__, case.expected))
            named = tuple(filter(names.__contains__, case.named_avoided))
            is_closed = case.avoided is None and (expected or not case.expected)
            name = f"{case.name}/{names[0]}" if parts else case.name
            avoided = None if is_closed else named
            parts.append(case._replace(name=name, expected=expected, avoided=avoided, named_avoided=named))
        return parts

    def plan_of(self, case: CheckCase) -> DeskPlan:
        """A case that names no skill goes with the skill that it is kept beside, or else with the first case."""
        if names := case.expected or case.named_avoided[:1]:
            return self._plan_of(names)
        folders = {folder for source in case.sources for folder in source.parents}
        beside = [name for name, skill in self._skills.items() if skill.source in folders]
        is_there = beside and (beside[0] in self.homes or beside[0] in (*self._published, *self._tested_samples))
        return self._plan_of(beside[:1]) if is_there else self._default

    def _plan_of(self, names: Sequence[str]) -> DeskPlan:
        homes = [self.homes.get(name) for name in names]
        home = max(filter(None, homes), key=lambda each: len(each.cwd), default=None)
        published = self._published
        if any(name in self._tested_samples for name in names):
            replaced = {name.rpartition(":")[2] for name in self._tested_samples}.difference(names)
            published = (*(name for name in published if name not in replaced), *self._tested_samples)
        if not self._workspace and (not home or all(homes)):
            return home or DeskPlan(published=published)
        others = tuple(name for name in published if name not in self.homes)
        return (home or DeskPlan(self._workspace))._replace(published=others)


def _is_sample(skill: InstalledSkill, roots: Sequence[Path]) -> bool:
    paths = [path for root in roots if (path := within(skill.source, root))]
    return bool(paths) and all(is_a_sample(Path(path)) for path in paths)
