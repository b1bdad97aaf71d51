"""Finds the changes to a trial's files by looking at them again and again, whichever tool makes them."""

import hashlib
import os
import posixpath
import stat
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from cib_bench.formats import limits
from cib_bench.formats.activity import EMPTY_FILE, Activity, Change
from cib_bench.formats.globs import Globs, ignore_rules

_NEVER_SOURCES = {".git", ".venv", "node_modules", "__pycache__", ".DS_Store"}
_CACHE_MARKS = {"CACHEDIR.TAG", "pyvenv.cfg"}
"""A folder with one of these files belongs to a tool, as pytest's cache and cargo's `target` do."""
_MOST_IGNORED = 50
"""Of the files in one ignored folder, so many are read. The rest are only named."""
_TICK_SECONDS = 0.01
"""A file's times come from a clock that may lag by this much."""
_INSTANT = 1e-6

_Ignores = tuple[tuple[str, GitIgnoreSpec], ...]
"""The ignore files that hold in a folder, the nearest first, each after its own folder's path."""


class _Version(NamedTuple):
    digest: str = ""
    content: bytes | None = None
    """If it is wanted, and not too large."""
    stamp: tuple[int, ...] = ()
    """It differs once the file has been written again. Empty if that cannot be relied on."""


class ChangeLog:
    """Commands are at work in the folder meanwhile, so no link is followed and any file may vanish."""

    def __init__(self, top: Path, wanted: Callable[[str], bool], *, with_text: bool, spared: Globs | None) -> None:
        """No ignore file hides the `spared`. Unless they are None, the other ignored files are kept too, apart."""
        self._top, self._spared = top, spared
        self._wanted, self._with_text = cache(wanted), with_text
        self._changes: list[Change] = []
        self._texts: dict[str, str | None] = {}
        self._room = limits.CAPTURE_BYTES // 2
        self._own: set[str] | None = None
        """The files and folders that were in `top` at first. No ignore file hides them."""
        self._versions: dict[str, _Version] = {}
        self._ignored: set[str] = set()
        self._looked_at = time.time()
        self._versions = {path: version for path, version, _ in self._look()}
        self._own = {above for path in self._versions for above in _with_folders(path)}

    def scan(self) -> float:
        """Note what has changed since the last look. Returns a time that is later than all of that."""
        earliest, found = self._looked_at + _INSTANT, []
        self._ignored.clear()
        now = {path: (version, at) for path, version, at in self._look()}
        for path in self._versions.keys() - now.keys():
            if self._ignored.isdisjoint(_with_folders(path)):
                now[path] = _Version(), self._time_of_removal(path)
        self._looked_at = max(time.time(), earliest + _INSTANT)
        for path, (version, file_time) in now.items():
            before = self._versions.get(path, _Version())
            self._versions[path] = version
            if version.digest != before.digest:
                at = min(max(file_time + _TICK_SECONDS, earliest), self._looked_at - _INSTANT)
                found.append(Change(path=_printable(path), at=at, before=before.digest, after=version.digest))
                self._keep_texts(before, version)
        self._changes += sorted(found, key=lambda change: (change.at, change.path))
        return self._looked_at

    def result(self) -> Activity:
        """Return the changes to files that are not ignored now, with the contents of their versions."""
        hidden = set(map(_printable, self._ignored))
        # An agent's sandbox makes empty hidden files to mount over, and leaves them if it is ended.
        filled = {each.path for each in self._changes if {each.before, each.after} - {"", EMPTY_FILE}}
        real = (each for each in self._changes if each.path in filled or not each.path.startswith("."))
        changes = tuple(each for each in real if hidden.isdisjoint(_with_folders(each.path)))
        ignored = {} if self._spared is None else dict(self._ignored_files())
        self._keep_texts(*ignored.values())
        reached = {each.after for each in changes} | {each.digest for each in ignored.values()}
        room, binaries = limits.CAPTURE_BYTES // 4, {}
        for digest, content, _ in (*self._versions.values(), *ignored.values()):
            is_lost = content and digest in reached and (self._texts.get(digest) or "").encode() != content
            if content and is_lost and len(content) < limits.CHANGED_FILE_BYTES and (room := room - len(content)) > 0:
                binaries[digest] = content
        digests = {_printable(path): version.digest for path, version in ignored.items()}
        return Activity(changes=changes, ignored=digests, texts=dict(self._texts), binaries=binaries)

    def _ignored_files(self) -> Iterator[tuple[str, _Version]]:
        """Yield those that are not known to be empty."""
        counts = Counter[str]()
        for place, folders, names, descriptor in os.fwalk(self._top) if self._ignored else ():
            folder = os.fspath(place)[len(os.fspath(self._top)) + 1 :]
            within = next((above for above in _with_folders(folder) if above in self._ignored), folder)
            if folder.count("/") >= limits.WORKSPACE_DEPTH or _CACHE_MARKS.intersection(names):
                folders.clear()
                continue
            folders[:] = sorted(set(folders) - _NEVER_SOURCES)
            for name in sorted(set(names) - _NEVER_SOURCES):
                path = posixpath.join(folder, name)
                if self._ignored.isdisjoint((within, path)) or not self._wanted(path):
                    continue
                counts[within] += 1
                if counts[within] > _MOST_IGNORED:
                    yield path, _Version("unread")
                    continue
                with suppress(OSError):
                    content, digest = _content(name, descriptor)
                    if digest not in ("", EMPTY_FILE):
                        yield path, _Version(digest, content)

    def _look(self) -> Iterator[tuple[str, _Version, float]]:
        """Yield each wanted file in `top`, with the time of its last change."""
        ignores: dict[str, _Ignores] = {}
        for place, folders, names, descriptor in os.fwalk(self._top):
            folder = os.fspath(place)[len(os.fspath(self._top)) + 1 :]
            prefix = f"{folder}/" if folder else ""
            ignores[folder] = _ignores_in(prefix, descriptor) + ignores.get(os.path.dirname(folder), ())
            entries, folders[:] = [*folders, *names], []
            for name in (name for name in entries if name not in _NEVER_SOURCES):
                with suppress(OSError):
                    path, status = prefix + name, os.stat(name, dir_fd=descriptor, follow_symlinks=False)
                    is_folder = stat.S_ISDIR(status.st_mode)
                    if not (is_folder or self._wanted(path)):
                        continue
                    if self._is_ignored(path, is_folder, ignores[folder]):
                        self._ignored.add(path)
                    elif not is_folder:
                        yield path, self._version(path, name, descriptor, status), status.st_ctime
                    elif path.count("/") < limits.WORKSPACE_DEPTH:
                        folders.append(name)

    def _is_ignored(self, path: str, is_folder: bool, ignores: _Ignores) -> bool:
        if self._own is None or path in self._own:
            return False
        if self._spared is not None and (self._spared.may_be_in(path) if is_folder else path in self._spared):
            return False
        places = [path + "/" * is_folder, *(f"{above}/" for above in _with_folders(path)[1:])]
        return any(_is_ignored_by(ignores, place) for place in places)

    def _version(self, path: str, name: str, descriptor: int, status: os.stat_result) -> _Version:
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if (known := self._versions.get(path)) and known.stamp == stamp:
            return known
        is_settled = status.st_ctime + 2 * _TICK_SECONDS < time.time()
        content, digest = _content(name, descriptor)
        return _Version(digest, content if self._with_text else None, stamp if is_settled else ())

    def _time_of_removal(self, path: str) -> float:
        for folder in _with_folders(path)[1:]:
            with suppress(OSError):
                return os.lstat(self._top / folder).st_ctime
        return os.lstat(self._top).st_ctime

    def _keep_texts(self, *versions: _Version) -> None:
        for digest, content, _ in versions:
            if content is not None and digest not in self._texts and len(content) <= self._room:
                self._texts[digest] = None if b"\0" in content else content.decode("utf-8-sig", errors="replace")
                self._room -= len(self._texts[digest] or "")


def _ignores_in(prefix: str, folder: int) -> _Ignores:
    with suppress(OSError):
        return ((prefix, ignore_rules(_content(".gitignore", folder)[0] or b"")),)
    return ()


def _content(name: str, folder: int) -> tuple[bytes | None, str]:
    """Return a file's content, or a link's target, unless it is too large; and its digest."""
    mode = os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode
    if stat.S_ISLNK(mode):
        target = os.fsencode(os.readlink(name, dir_fd=folder))
        return target, f"{hashlib.sha256(target).hexdigest()}@"
    if not stat.S_ISREG(mode):
        return None, ""
    with open(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), "rb") as file:
        content, size = file.read(limits.CHANGED_FILE_BYTES), os.fstat(file.fileno())
    is_whole = len(content) < limits.CHANGED_FILE_BYTES
    digest = hashlib.sha256(content if is_whole else b"%d %d" % (size.st_size, size.st_mtime_ns)).hexdigest()
    kept = content if is_whole or b"\0" in content else None
    return kept, digest + "*" * bool(mode & stat.S_IXUSR) if content else EMPTY_FILE


def _is_ignored_by(ignores: _Ignores, path: str) -> bool:
    results = (spec.check_file(path[len(prefix) :]).include for prefix, spec in ignores if path.startswith(prefix))
    return bool(next((result for result in results if result is not None), False))


def _with_folders(path: str) -> list[str]:
    """Return the path, and then each folder above it."""
    names = path.split("/")
    return ["/".join(names[:count]) for count in range(len(names), 0, -1)]


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")
