"""Finds the skills in a user's folders, at any depth. Whatever looks like a skill and is not taken is reported."""

import filecmp
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cib_bench.formats import limits
from cib_bench.formats.errors import InputError, Problem
from cib_bench.formats.text import read_bytes
from cib_bench.skills.folders import PAGE, Excluded, Listing, relative, start_folder, walk
from cib_bench.skills.front_matter import card_fault, read_card
from cib_bench.skills.plugins import MANIFESTS, Plugin, declared_skills

TEST_DATA = {"testdata", "test-data", "test_data", "fixtures", "__fixtures__", "test-fixtures"}
_SAMPLES = {"example", "examples", "sample", "samples", "template", "templates"}
_TESTS = {"test", "tests", "__tests__", "evals"}


class Skill(NamedTuple):
    name: str
    """From its front matter, or else its folder's. No two have the same, so a plugin's or project's may come first."""
    folder: Path
    description: str | None
    plugin: Plugin | None
    copies: tuple[Path, ...] = ()
    """The other folders that have the same SKILL.md."""


class Library(NamedTuple):
    skills: tuple[Skill, ...]
    """In the order of their names."""
    warnings: list[Problem]


def find_skills(folders: Sequence[Path], excluded: Excluded = lambda _: False) -> Library:
    """Each folder is a skill or holds some. Of two skills with one name, that of the earlier folder is taken."""
    search = _SkillSearch(excluded)
    for folder in folders:
        search.add(folder.parent if folder.name == PAGE else folder)
    skills = sorted(search.skills.values(), key=lambda skill: skill.name)
    return Library(tuple(skills), list(dict.fromkeys(search.warnings)))


def skill_in(folder: Path) -> Skill | None:
    """The skill that this very folder is, if it is one."""
    if not os.path.isfile(folder / PAGE):
        return None
    real = os.path.realpath(folder)
    declared = (each for above in (folder, *_above(folder)) for each in declared_skills(above, lambda _: None))
    plugin = next((plugin for path, plugin in declared if path == real), None)
    return _skill(folder, read_bytes(folder / PAGE, limits.WORKSPACE_BYTES), plugin)


def _skill(folder: Path, page: bytes, plugin: Plugin | None) -> Skill:
    card = read_card(page, os.path.basename(os.path.abspath(folder)))
    return Skill(card.name, folder, card.description or None, plugin)


def same_page(folder: Path, other: Path) -> bool:
    return _same_file(folder / PAGE, other / PAGE)


def are_twins(folder: Path, other: Path) -> bool:
    """Whether two skills of one name are copies of one. An installed copy may have drifted from the other."""
    projects = {project_of(folder), project_of(other)} - {None}
    return len(projects) == 1 or same_page(folder, other)


def project_of(folder: Path) -> Path | None:
    """Return the folder in which this skill is installed for an agent, if it is."""
    start = start_folder(Path(os.path.abspath(folder)).as_posix())
    return None if start is None else Path(start)


def _project_apart(folder: Path, other: Path) -> Path | None:
    """Return the project of the first skill, if the two differ and no agent is offered both, as in a monorepo."""
    ours, theirs = project_of(folder), project_of(other)
    if not (ours and theirs) or ours.is_relative_to(theirs) or theirs.is_relative_to(ours):
        return None
    return None if same_page(folder, other) else ours


class _SkillSearch:
    def __init__(self, excluded: Excluded) -> None:
        self._excluded = excluded
        self.skills: dict[str, Skill] = {}
        self.warnings: list[Problem] = []
        self._plugins: dict[str, Plugin] = {}
        self._taken: set[str] = set()

    def add(self, root: Path) -> None:
        if not os.path.isdir(root):
            cause = "this is a file; name a folder" if os.path.exists(root) else "there is no such folder"
            raise InputError(cause, os.fspath(root))
        listings = list(walk(root, self.warnings.append))
        with_manifests = (each.folder for each in reversed(listings) if not MANIFESTS.isdisjoint(each.folders))
        for folder in (*with_manifests, *_above(root)):
            for path, plugin in declared_skills(folder, self.warnings.append):
                self._plugins.setdefault(path, plugin)
        for listing in listings:
            self._warn_of_near_misses(listing)

        found = [listing for listing in listings if PAGE in listing.files]
        folders = {listing.folder for listing in found}
        for listing in sorted(found, key=lambda listing: self._rank(listing, root)):
            folder = listing.folder
            outer = next((parent for parent in folder.parents if parent in folders), None)
            declared = os.path.realpath(folder) in self._plugins
            if os.path.realpath(folder) in self._taken:
                continue
            if self._excluded(folder / PAGE):
                self._warn(folder / PAGE, "this skill is left out, since `exclude` names it")
            elif outer and not declared:
                if not same_page(folder, outer):
                    cause = f"this lies in the skill {relative(outer, root)}, so it is one of that skill's files"
                    self._warn(folder / PAGE, f"{cause}. To check it as a skill, name its folder too")
            elif tests := _test_folder(folder.relative_to(root)):
                cause = f"this skill is left out, since it lies in {tests}/ and so seems to be test data"
                self._warn(folder / PAGE, f"{cause}. To check it, name its folder too")
            else:
                self._take(folder, root)

    def _rank(self, listing: Listing, root: Path) -> tuple[bool, ...]:
        """A source comes before the copies and links that install it, and one in `skills/` before an example."""
        parts = listing.folder.relative_to(root).parts
        hidden = any(part.startswith(".") for part in parts)
        in_plugin = os.path.realpath(listing.folder) in self._plugins
        is_link, sample = os.path.islink(listing.folder / PAGE), is_a_sample(Path(*parts))
        return is_link, not in_plugin, sample, listing.linked, hidden, "skills" not in parts

    def _take(self, folder: Path, root: Path) -> None:
        page, real = folder / PAGE, os.path.realpath(folder)
        if not os.path.isfile(page):
            self._warn(page, "this skill is left out, since its page is not a file or is a link to nothing")
            return
        content = read_bytes(page, limits.WORKSPACE_BYTES)
        skill = _skill(folder, content, self._plugins.get(real))
        self._taken.add(real)
        # Advice to name this folder is stale once it has been named.
        self.warnings[:] = [each for each in self.warnings if each.file != os.fspath(page)]
        first = self.skills.get(skill.name)
        if first and skill.plugin and skill.plugin != first.plugin and not same_page(folder, first.folder):
            skill = skill._replace(name=f"{skill.plugin.name}:{skill.name}")
        elif first and (project := _project_apart(folder, first.folder)):
            skill = skill._replace(name=f"{project.name}:{skill.name}")
        elif first and _is_a_sample_beside(folder, first.folder, root):
            skill = skill._replace(name=f"{folder.parent.name}:{skill.name}")
        if first := self.skills.get(skill.name):
            if same_page(folder, first.folder) and not page.is_symlink():
                self.skills[skill.name] = first._replace(copies=(*first.copies, folder))
            if not _is_a_copy(folder, first.folder):
                other = relative(first.folder, root)
                cause = f"this skill is left out, since it differs from {other} and both are named {skill.name}"
                self._warn(page, f"{cause}; rename one, or make them the same")
            return
        if fault := card_fault(content):
            self._warn(page, fault)
        self.skills[skill.name] = skill

    def _warn_of_near_misses(self, listing: Listing) -> None:
        for name in listing.files:
            path = listing.folder / name
            if name.casefold() == PAGE.casefold() and PAGE not in listing.files:
                cause = f"this is not taken for a skill, since agents look for {PAGE}; rename it if it is one"
                self._warn(path, cause)
            elif listing.folder.name == "skills" and not os.path.exists(path):
                self._warn(path, "this link leads to nothing, so it gives no skill")

    def _warn(self, path: Path, cause: str) -> None:
        self.warnings.append(Problem(cause, os.fspath(path)))


def _above(root: Path) -> Iterator[Path]:
    """The folders above, as far as the repository reaches. A plugin's manifest may stand in one."""
    folder = Path(os.path.abspath(root))
    while not os.path.exists(folder / ".git") and folder != folder.parent:
        folder = folder.parent
        yield folder


def is_a_sample(path: Path) -> bool:
    """Whether a skill at this path in a repository only shows how to write one. Below `skills/`, none does."""
    above = path.parts[: path.parts.index("skills")] if "skills" in path.parts else path.parts
    return not _SAMPLES.isdisjoint(above)


def _is_a_sample_beside(folder: Path, other: Path, root: Path) -> bool:
    """Whether the first is a sample, and the other a different, published skill."""
    if project_of(folder) or project_of(other) or not other.is_relative_to(root) or same_page(folder, other):
        return False
    is_sample, other_is_sample = (is_a_sample(each.relative_to(root)) for each in (folder, other))
    return is_sample and not other_is_sample


def _test_folder(path: Path) -> str | None:
    """Return the name of a test folder that the path lies in. Below `skills/`, a folder called `tests` is a topic."""
    for index, part in enumerate(path.parts[:-1]):
        if part in TEST_DATA or (part in _TESTS and "skills" not in path.parts[:index]):
            return part
    return None


def _is_a_copy(folder: Path, source: Path) -> bool:
    """Whether it holds nothing that the source lacks. An installed copy often leaves out files such as the cases."""
    return all(
        _same_file(listing.folder / name, source / listing.folder.relative_to(folder) / name)
        for listing in walk(folder, lambda _: None)
        for name in listing.files
    )


def _same_file(path: Path, other: Path) -> bool:
    try:
        return filecmp.cmp(path, other, shallow=False)
    except OSError:
        return False
