"""Says of each file whether git tracks it or the user ignores it. Git is asked wherever it knows the folder."""

import os
import re
import shutil
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from cib_bench.formats.errors import InputError
from cib_bench.project.git import Repository, default_excludes, top_of


class Status(Enum):
    TRACKED = auto()
    UNTRACKED = auto()
    """In a folder of which git tracks other files."""
    UNVERSIONED = auto()
    """In a folder of which git tracks nothing, so that nothing tells the project's files from the user's own."""
    IGNORED = auto()


class _Pattern(NamedTuple):
    base: str
    """The folder that it is relative to, with a final slash."""
    regex: re.Pattern[str]
    ignores: bool
    folders_only: bool

    def matches(self, path: Path) -> bool:
        # Where pathspec has a group, it is there to match all that lies below a match. Here the walk does that.
        find = self.regex.fullmatch if self.regex.groups else self.regex.search
        return bool(find(path.as_posix().removeprefix(self.base))) and (not self.folders_only or path.is_dir())


class Statuses:
    """All paths are absolute, with links resolved."""

    def __init__(self) -> None:
        self._repository = cache(Repository)
        self._top_of = cache(top_of)
        self._is_part_of = cache(self._find_if_part_of)
        self._patterns = cache(self._read_patterns)

    def of(self, path: Path, root: Path, *, needs_git: bool, folder: Path | None = None) -> Status:
        """`root` is the folder that is being copied. It was named on purpose, so it is never ignored whole.

        Unless it `needs_git`, a repository is taken for a plain folder where git is not installed. `folder` is the
        path's parent, if the caller has it.
        """
        folder = folder or path.parent
        top = self._top_of(folder)
        repository = self._repository(top) if top and (needs_git or _has_git()) else None
        if repository and repository.tracks(path) and self._is_part_of(repository, root):
            return Status.TRACKED
        if repository and (not path.is_relative_to(root) or root in repository.top.parents or repository.tracks(root)):
            return Status.IGNORED if repository.ignores(path) else Status.UNTRACKED
        last = next((each for each in reversed(self._patterns(folder, root)) if each.matches(path)), None)
        return Status.IGNORED if last and last.ignores else Status.UNVERSIONED

    def _find_if_part_of(self, repository: Repository, root: Path) -> bool:
        """A clone that merely lies in a project is no part of it, as a submodule is."""
        outer = self._top_of(repository.top.parent) if root in repository.top.parents else None
        return not outer or not self._repository(outer).tracks(root) or self._repository(outer).tracks(repository.top)

    def _read_patterns(self, folder: Path, root: Path) -> list[_Pattern]:
        """The patterns that hold in a folder, the weakest first, less those that would ignore `root` whole."""
        is_top = self._top_of(folder) == folder
        files = [*(self._exclude_files(folder) if is_top else ()), folder / ".gitignore"]
        above = [] if is_top or folder == folder.parent else self._patterns(folder.parent, root)
        if root.is_relative_to(folder):
            above = [each for each in above if not (each.ignores and each.matches(folder))]
        return [*above, *(each for file in files for each in _patterns_in(file, folder))]

    def _exclude_files(self, top: Path) -> list[Path]:
        files = self._repository(top).exclude_files() if _has_git() else [default_excludes(), top / ".git/info/exclude"]
        # In a container the home folder is often another user's, and git then passes over it too.
        return [file for file in files if os.access(file, os.R_OK)]


def _has_git() -> bool:
    return shutil.which("git") is not None


def _patterns_in(file: Path, base: Path) -> Iterator[_Pattern]:
    try:
        text = file.read_bytes().decode("utf-8-sig", errors="surrogateescape") if file.is_file() else ""
    except OSError as error:
        cause = f"cannot be read ({error.strerror}), so the files that it keeps private are not known"
        raise InputError(cause, os.fspath(file)) from None
    for line in map(str.rstrip, text.splitlines()):
        try:
            pattern = GitIgnoreSpecPattern(line.removesuffix("/"))
        except (ValueError, re.error):
            continue  # Git matches nothing with a malformed pattern.
        if pattern.regex is not None:
            yield _Pattern(f"{base.as_posix().rstrip('/')}/", pattern.regex, bool(pattern.include), line.endswith("/"))
