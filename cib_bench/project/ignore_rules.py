"""Which files the user's ignore files name, with or without git.

The rules are git's: the last pattern that matches decides, a deeper file beats a higher one, nothing comes back out
of an ignored folder, and a tracked file is never ignored. Three things differ. A `.gitignore` counts outside a
repository too. A repository's patterns also reach the untracked files of the repositories inside it. And the folder
to be copied was named on purpose, so a pattern that would ignore it whole is set aside.
"""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from cib_bench.formats.errors import InputError
from cib_bench.project.git_files import Repository


class _Pattern(NamedTuple):
    base: str
    """The folder that it is relative to, with a final slash."""
    regex: re.Pattern[str]
    negated: bool
    folders_only: bool

    def matches(self, path: str, is_folder: bool) -> bool:
        if self.folders_only and not is_folder:
            return False
        # Where pathspec has a group, it is there to match all that lies below a match. Here the walk does that.
        find = self.regex.fullmatch if self.regex.groups else self.regex.search
        return find(path.removeprefix(self.base)) is not None


class _Folder(NamedTuple):
    """What holds for the entries of one folder."""

    patterns: tuple[_Pattern, ...] = ()
    repository: Repository | None = None
    ignored: bool = False

    def excludes(self, path: Path, is_folder: bool) -> bool:
        text = path.as_posix()
        last = next((pattern for pattern in reversed(self.patterns) if pattern.matches(text, is_folder)), None)
        return self.ignored or (last is not None and not last.negated)


class IgnoreRules:
    def __init__(self, root: Path) -> None:
        """`root` is the folder to be copied. All paths are absolute, with links resolved."""
        self._root = root
        self._folders: dict[Path, _Folder] = {}
        top = next((folder for folder in (root, *root.parents) if os.path.lexists(folder / ".git")), None)
        # An ignored folder that has tracked files is there for those, and the rest of it stays ignored.
        has_tracked_files = top is not None and top != root and Repository(top).tracks(root)
        self._named = () if has_tracked_files else (root, *root.parents)

    def ignores(self, path: Path) -> bool:
        folder = self._folder(path.parent)
        if path in self._named or not folder.excludes(path, path.is_dir()):
            return False
        return not (folder.repository and folder.repository.tracks(path))

    def _folder(self, path: Path) -> _Folder:
        if path not in self._folders:
            self._folders[path] = self._read_folder(path)
        return self._folders[path]

    def _read_folder(self, path: Path) -> _Folder:
        above = _Folder() if self._is_top(path) else self._folder(path.parent)
        patterns, repository, ignored = above.patterns, above.repository, above.excludes(path, is_folder=True)
        if ignored and path in self._named:
            patterns = tuple(each for each in patterns if each.negated or not each.matches(path.as_posix(), True))
            ignored = False
        files = [path / ".gitignore"]
        if os.path.lexists(path / ".git"):
            repository = Repository(path)
            everywhere = repository.global_exclude_file()
            # In a container the home folder is often another user's, and git then passes over it too.
            files = [*([everywhere] if os.access(everywhere, os.R_OK) else []), repository.exclude_file, *files]
        flags = re.IGNORECASE if repository and repository.ignores_case else re.NOFLAG
        own = (pattern for file in files for pattern in _read_patterns(file, path, flags))
        return _Folder((*patterns, *own), repository, ignored)

    def _is_top(self, path: Path) -> bool:
        """Whether nothing above the folder counts: it is a repository around the root, and no submodule."""
        if path == path.parent:
            return True
        if self._root in path.parents or not os.path.lexists(path / ".git"):
            return False
        return os.path.isdir(path / ".git") or not any(os.path.lexists(above / ".git") for above in path.parents)


def _read_patterns(file: Path, base: Path, flags: re.RegexFlag) -> Iterator[_Pattern]:
    try:
        content = file.read_bytes() if file.is_file() else b""
    except OSError as error:
        cause = f"cannot be read ({error.strerror}), so the files that it keeps private are not known"
        raise InputError(cause, os.fspath(file)) from None
    for line in re.split(r"\r?\n", os.fsdecode(content.removeprefix(codecs.BOM_UTF8))):
        text = re.sub(r"(?<!\\) +$", "", line)
        try:
            pattern = GitIgnoreSpecPattern(text.removesuffix("/"))
        except (ValueError, re.error):
            continue  # Git matches nothing with a malformed pattern.
        if pattern.regex is not None:
            regex = re.compile(pattern.regex.pattern, flags)
            yield _Pattern(base.as_posix().rstrip("/") + "/", regex, not pattern.include, text.endswith("/"))


class Choice:
    """The config's `include` and `exclude`, which are patterns of the same kind, relative to the workspace."""

    def __init__(self, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> None:
        try:
            self._include, self._exclude = map(GitIgnoreSpec.from_lines, (include, exclude))
        except ValueError as error:
            raise InputError(f"`include` or `exclude` has a bad pattern: {error}") from None

    def takes(self, path: str, is_folder: bool) -> bool:
        if is_folder:
            return not self._exclude.match_file(f"{path}/")
        return not self._exclude.match_file(path) and (not self._include.patterns or self._include.match_file(path))
