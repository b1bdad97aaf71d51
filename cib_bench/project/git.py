"""Asks git about a repository, without running any program that the repository's config names."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from cib_bench.formats.design import is_inside
from cib_bench.formats.errors import InputError, SetupError

_NO_PROGRAMS = ("--no-pager", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
# A partial clone fetches what it lacks, through a program of the config's choice.
_NO_FETCH = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
# Inside a git hook, these describe the hook's own repository.
_OTHER_REPOSITORY = ("GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def top_of(path: Path) -> Path | None:
    """The top folder of the innermost repository that holds the path, or is it."""
    return next((folder for folder in (path, *path.parents) if _has_repository(folder / ".git")), None)


def _has_repository(dot_git: Path) -> bool:
    return os.path.isfile(dot_git) or os.path.lexists(dot_git / "HEAD")


class TreeEntry(NamedTuple):
    name: str
    blob: str
    is_link: bool
    is_executable: bool


class Repository:
    """Paths are absolute, with links resolved. A folder counts as tracked if a file in it is."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self._start = len(top.as_posix().rstrip("/")) + 1

    def tracks(self, path: Path) -> bool:
        return (path.as_posix()[self._start :] or ".") in self._tracked

    def ignores(self, path: Path) -> bool:
        """Whether an untracked file or folder is ignored."""
        name = path.relative_to(self.top).as_posix()
        if name in self._new:
            return False
        # A folder with no new file may also be empty, or hold only what is ignored.
        return not path.is_dir() or bool(self._ask("check-ignore", "--no-index", f"./{name}", may_say_no=True))

    def exclude_files(self) -> list[Path]:
        """The user's ignore file for every repository, and the one in this repository's `.git`."""
        everywhere = self._ask("config", "--path", f"--default={default_excludes()}", "--get", "core.excludesFile")
        own = self._ask("rev-parse", "--git-path", "info/exclude")
        return [self.top / each.removesuffix("\n") for each in (everywhere, own)]

    def entries_at(self, ref: str) -> Iterator[TreeEntry]:
        """Yield each file and link of a commit."""
        commit = self._ask("rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}", may_say_no=True)
        if not commit:
            raise InputError(f"git has no commit {ref!r}; a shallow clone has to fetch it first", str(self.top))
        for entry in filter(None, self._ask("ls-tree", "-r", "-z", commit.strip()).split("\0")):
            about, _, name = entry.partition("\t")
            mode, kind, blob = about.split()
            if kind == "blob" and is_inside(name):
                yield TreeEntry(name, blob, is_link=mode == "120000", is_executable=mode.endswith("755"))

    def content(self, entry: TreeEntry) -> bytes:
        """A link's content is its target."""
        return os.fsencode(self._ask("cat-file", "blob", entry.blob))

    @cached_property
    def _tracked(self) -> set[str]:
        return _with_folders(self._ask("ls-files", "-z").split("\0"))

    @cached_property
    def _new(self) -> set[str]:
        return _with_folders(self._ask("ls-files", "-z", "--others", "--exclude-standard").split("\0"))

    def _ask(self, *arguments: str, may_say_no: bool = False) -> str:
        # Git reads another user's repository if it is named outright, which is safe when no program can run.
        command = ["git", *_NO_PROGRAMS, "--git-dir=.git", "--work-tree=.", *arguments]
        env = {name: value for name, value in os.environ.items() if name not in _OTHER_REPOSITORY} | _NO_FETCH
        cause = f"{self.top} is a git repository, and only git can tell which of its files are private"
        try:
            done = subprocess.run(
                command, cwd=self.top, env=env, capture_output=True, stdin=subprocess.DEVNULL, check=False
            )
        except OSError:
            raise SetupError(cause, "Install git.") from None
        if done.returncode and not (may_say_no and done.returncode == 1):
            said = done.stderr.decode(errors="replace").strip()
            raise SetupError(f"{cause}. It failed: {said}", "Make `git status` work there.")
        return os.fsdecode(done.stdout)


def default_excludes() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git", "ignore")


def _with_folders(names: Iterable[str]) -> set[str]:
    files = {name.removesuffix("/") for name in names if name}
    folders = map(PurePosixPath, {name.rpartition("/")[0] for name in files})
    return files | {str(above) for folder in folders for above in (folder, *folder.parents)}
