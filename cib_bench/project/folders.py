"""Reads the folders of the user's that a trial gets a copy of, and masks their secrets. Nothing here writes."""

import os
import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from cib_bench.formats import limits
from cib_bench.formats.canonical import sha256
from cib_bench.formats.errors import InputError
from cib_bench.formats.text import read_bytes
from cib_bench.project.choice import Choice, Logs, is_document_or_script, is_personal, named_in, steers_the_agent
from cib_bench.project.privacy import Status, Statuses
from cib_bench.sandbox.confinement import is_inside
from cib_bench.skills.folders import PAGE, is_a_run
from cib_bench.system.secrets import masked, may_hold_secrets

_NEVER_COPIED = {".git", ".venv", "venv", "node_modules", "__pycache__", ".DS_Store"}
_CACHES = "history, installed packages and caches"
_ANSWERS = "the config, the cases and earlier runs"
_UNCHOSEN = "what `include` and `exclude` do not choose"
_LOGS = "logs"
_SECRETS = "what may hold secrets"
_IGNORED = "what git's ignore files name"
_UNTRACKED = "what git does not track, unless `untracked` names it"
_MOST_NAMED = 30


class CopiedFile(NamedTuple):
    content: bytes
    """With its secrets masked."""
    executable: bool
    source: Path
    """With links resolved."""


class _Walk(NamedTuple):
    """Where a walk of a folder has got to. Its paths have their links resolved."""

    above: tuple[Path, ...]
    """The folders on the way, from the one that is copied."""
    named: Path
    """The innermost of them that was asked for on purpose."""
    chosen: bool
    needs_git: bool
    place: str = ""


class _Entry(NamedTuple):
    found: os.DirEntry[str]
    real: Path
    place: str
    """From the folder that is copied."""


class Copier:
    """Holds all that is copied for one trial to the limits."""

    def __init__(
        self,
        project: Path,
        left_out: Collection[Path],
        warn: Callable[[str], None],
        choice: Choice | None = None,
        replaced: Mapping[Path, bytes] = {},
    ) -> None:
        """A link is followed only within its own folder or the `project`, since the model may be sent its target.

        `replaced` has other contents for some files, by their paths with links resolved.
        """
        self._replaced = replaced
        self._project = project.resolve()
        self._left_out = {path.resolve() for path in left_out}
        self._warn = warn
        self._choice = choice or Choice([project])
        self._statuses, self._logs = Statuses(), Logs()
        self._read: dict[Path, CopiedFile] = {}
        self._folders: dict[tuple[object, ...], dict[str, CopiedFile]] = {}
        self._told: set[str] = set()
        self._instructions: set[Path] = set()
        self._bytes = 0
        self._masked: list[str] = []
        self._untold: dict[Path, tuple[str, str]] = {}
        """The reason and the name of each thing that a walk left out."""
        self.digests: dict[Path, str] = {}
        """Of each file that was read, as the user has it."""
        self.differences: list[str] = []
        """What the copy changes or leaves out of this project, in words that name no path outside it."""
        self.usual: list[str] = []
        """What it changes or leaves out of any project, or because the config says so."""

    def differ(self, difference: str) -> None:
        """For a difference that may well change a verdict, and so is also told before any call."""
        if difference not in self._told:
            self._told.add(difference)
            self.differences.append(difference)
            self._warn(difference)

    def tell_left_out(self) -> None:
        """Once all is copied, so that each reason is given once. Only those that may surprise get a warning too."""
        by_reason: dict[str, list[str]] = {}
        for place, (reason, name) in self._untold.items():
            if reason != _UNTRACKED or place not in self._read:
                by_reason.setdefault(reason, []).append(name)
        for reason, names in by_reason.items():
            more = [f"and {len(names) - _MOST_NAMED:,} more"] if len(names) > _MOST_NAMED else []
            tell = self.usual.append if reason in (_CACHES, _ANSWERS, _UNCHOSEN, _LOGS) else self.differ
            tell(f"trials leave out {reason}: {', '.join([*names[:_MOST_NAMED], *more])}")
        if self._masked:
            self.differ(f"trials have secrets masked, unless `unmasked` names the file: {', '.join(self._masked)}")
        self._untold.clear()
        self._masked.clear()

    def shown(self, path: Path) -> str:
        return within(path, self._project) or path.name

    def file(self, path: Path) -> CopiedFile:
        if path.exists() and not path.is_file():
            raise InputError("this must be a file", os.fspath(path))
        return self._file(path, path.resolve())

    def _file(self, path: Path, real: Path) -> CopiedFile:
        if real not in self._read:
            original = self._replaced.get(real) or read_bytes(path, limits.WORKSPACE_BYTES)
            self._bytes += len(original)
            _require_room(len(self._read) + 1, self._bytes, path)
            content = original if self._choice.is_unmasked(real) else masked(original)
            if content != original:
                self._masked.append(self.shown(path))
            self._read[real] = CopiedFile(content, bool(path.stat().st_mode & 0o100), real)
            self.digests[real] = sha256(original)
        return self._read[real]

    def instruction_file(self, path: Path) -> None:
        """Take a file for an instruction file whatever its name, so that the files which it names are copied."""
        self._instructions.add(self.file(path).source)

    def folder(
        self, root: Path, *, chosen: bool = False, named: str = "", without: Callable[[str], bool] | None = None
    ) -> Mapping[str, CopiedFile]:
        """Return its files by relative path. With `chosen`, only what the config's `include` and `exclude` choose.

        All that is left out is told, but for the file `named`, which the caller has, and the paths in `without`.
        """
        if (key := (root, chosen, named, without)) not in self._folders:
            self._folders[key] = self._read_folder(
                root, chosen, lambda path: path == named or bool(without and without(path))
            )
        return self._folders[key]

    def _read_folder(self, root: Path, chosen: bool, is_unwanted: Callable[[str], bool]) -> dict[str, CopiedFile]:
        if not root.is_dir():
            raise InputError("there is no such folder", os.fspath(root))
        files: dict[str, _Entry] = {}
        left: dict[Path, str] = {}
        size, real = 0, root.resolve()
        for entry, reason in self._walk(root, _Walk((real,), real, chosen, not os.path.isfile(real / PAGE))):
            if is_unwanted(entry.place):
                continue
            if reason is None:
                files[entry.place], size = entry, size + entry.found.stat().st_size
                _require_room(len(files), size, root)
            else:
                left[Path(entry.found)] = reason
        for entry in [entry for entry in files.values() if self._is_secret(entry, real)]:
            left[Path(files.pop(entry.place).found)] = _SECRETS
        copied = {name: self._file(Path(entry.found), entry.real) for name, entry in files.items()}
        for path in self._named([path for path, reason in left.items() if reason == _UNTRACKED]):
            copied[path.relative_to(root).as_posix()] = self.file(path)
        for path, reason in left.items():  # A skill inside the workspace is walked twice.
            shown = posixpath.normpath(f"{self.shown(root)}/{path.relative_to(root).as_posix()}")
            place = path.resolve() if reason == _UNTRACKED else path.parent.resolve() / path.name
            self._untold.setdefault(place, (reason, f"{shown}/" if os.path.isdir(path) else shown))
        return copied

    def _named(self, untracked: list[Path]) -> Iterator[Path]:
        """The untracked files that a skill or an instruction file names, or a file that one of those names."""
        if not untracked:
            return
        readers = [file for path, file in self._read.items() if path in self._instructions or steers_the_agent(path)]
        others = {path: file for path, file in self._read.items() if path.suffix == ".md"}
        while untracked and readers:
            text = b"\n".join(file.content for file in readers)
            found = named_in(text, untracked)
            yield from found
            untracked = [path for path in untracked if path not in found]
            readers = [*map(self.file, found), *map(others.pop, named_in(text, others))]

    def _walk(self, folder: Path, walk: _Walk) -> Iterator[tuple[_Entry, str | None]]:
        """Each file to copy, and each file or folder to leave out with the reason."""
        if len(walk.above) > limits.WORKSPACE_DEPTH + 1:
            cause = f"a trial holds at most {limits.WORKSPACE_DEPTH} levels of folders; leave this out with `exclude`"
            raise InputError(cause, os.fspath(folder.parents[limits.WORKSPACE_DEPTH - 1]))
        try:
            entries = sorted(os.scandir(folder), key=lambda each: each.name)
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", os.fspath(folder)) from None
        for found in entries:
            real = Path(os.path.realpath(found)) if found.is_symlink() else walk.above[-1] / found.name
            entry = _Entry(found, real, walk.place + found.name)
            reason = self._reason_to_leave_out(entry, walk)
            if reason is None and found.is_dir():
                named = real if self._choice.names(real) else walk.named
                inner = walk._replace(above=(*walk.above, real), named=named, place=f"{entry.place}/")
                yield from self._walk(folder / found.name, inner)
            else:
                yield entry, reason

    def _reason_to_leave_out(self, entry: _Entry, walk: _Walk) -> str | None:
        found, real, root, is_link = entry.found, entry.real, walk.above[0], entry.found.is_symlink()
        if found.name in _NEVER_COPIED:
            return _CACHES
        if is_link and not (os.path.exists(real) and is_inside(real, (root, self._project))):
            return "links to nothing, or to outside the project"
        if is_link and real in walk.above:
            return "links to a folder that holds them"
        is_folder = found.is_dir()
        if real in self._left_out or (is_folder and is_a_run(real)):
            return _ANSWERS
        status = self._statuses.of(
            real, walk.named, needs_git=walk.needs_git, folder=None if is_link else walk.above[-1]
        )
        if is_link and status is not Status.TRACKED and self._is_in_ignored_folder(real, walk):
            status = Status.IGNORED
        if status is Status.IGNORED and not self._choice.leads_to(real):
            return _IGNORED
        is_read_later = status is Status.TRACKED and not is_folder  # Only once it is known that there is room.
        if not is_read_later and self._is_secret(entry, root):
            return _SECRETS
        if not is_folder and not found.is_file():
            return "what is neither a file nor a folder"
        if walk.chosen and not self._choice.takes(entry.place, is_folder):
            return _UNCHOSEN
        if status is Status.TRACKED or is_folder or self._choice.names(real):
            return None
        if status is Status.IGNORED:
            return _IGNORED
        wanted = self._choice.brings(real) or self._is_wanted(
            walk.above[-1] / found.name if is_link else real, real, status, walk
        )
        if self._logs.holds(real, look_inside=wanted):
            return _LOGS
        return None if wanted else _UNTRACKED

    def _is_secret(self, entry: _Entry, root: Path) -> bool:
        found, real = entry.found, entry.real
        is_secret = _may_lead_to_secrets(Path(found), real, root) if found.is_symlink() else may_hold_secrets(real)
        return is_secret and not self._choice.is_unmasked(real)

    def _is_in_ignored_folder(self, real: Path, walk: _Walk) -> bool:
        """Whether a link leads into a folder that the walk would not enter."""
        on_the_way = (folder for folder in real.parents if not walk.named.is_relative_to(folder))
        return any(self._statuses.of(each, walk.named, needs_git=False) is Status.IGNORED for each in on_the_way)

    def _is_wanted(self, path: Path, real: Path, status: Status, walk: _Walk) -> bool:
        """Whether a file that git does not track is copied unasked."""
        if is_personal(path) or is_personal(real):
            return False
        if status is Status.UNVERSIONED or steers_the_agent(path):
            return True
        skill = next((each for each in reversed(walk.above) if os.path.isfile(each / PAGE)), None)
        if not skill or not real.is_relative_to(skill):
            return False
        is_new = self._statuses.of(skill / PAGE, walk.named, needs_git=True) is not Status.TRACKED
        return is_document_or_script(real) or (is_new and not os.path.lexists(skill / ".git"))


def within(path: Path, folder: Path) -> str | None:
    """The path from the folder, as it was written if that leads there, or else with links resolved."""
    for settle in (os.path.abspath, os.path.realpath):
        if Path(settle(path)).is_relative_to(settle(folder)):
            return Path(settle(path)).relative_to(settle(folder)).as_posix()
    return None


def _require_room(files: int, size: int, path: Path) -> None:
    if files > limits.WORKSPACE_FILES or size > limits.WORKSPACE_BYTES:
        most = f"{limits.WORKSPACE_FILES:,} files and {limits.WORKSPACE_BYTES // limits.MIB} MiB"
        raise InputError(f"a trial holds at most {most}; choose fewer with `include` or `exclude`", os.fspath(path))


def _may_lead_to_secrets(path: Path, real: Path, root: Path) -> bool:
    """A link is judged by its own name, by its target, and by the folders on the way there."""
    on_the_way = (folder for folder in real.parents if not root.is_relative_to(folder))
    return any(map(may_hold_secrets, (path, real, *on_the_way)))
