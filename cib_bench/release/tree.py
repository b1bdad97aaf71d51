"""Compares a built release with a folder, and writes it there, all or nothing."""

import os
import shutil
import tempfile
from itertools import zip_longest
from pathlib import Path
from typing import Literal, NamedTuple

from cib_bench.formats.errors import InputError
from cib_bench.release.store import MANIFEST, Files, Release

_OWNED_FOLDERS = ("data", "schemas")


class FileDifference(NamedTuple):
    path: str
    kind: Literal["missing", "changed", "obsolete", "stray"]
    detail: str


def differences(root: Path, files: Files) -> list[FileDifference]:
    found = []
    for path, content in files.items():
        if not (root / path).is_file():
            found.append(FileDifference(path, "missing", "it is missing"))
        elif (actual := (root / path).read_bytes()) != content:
            found.append(FileDifference(path, "changed", _first_change(actual, content)))
    listed = Release.open(root).manifest.files if (root / MANIFEST).is_file() else {}
    on_disk = (file for folder in _OWNED_FOLDERS for file in (root / folder).rglob("[!.]*") if file.is_file())
    for path in sorted({file.relative_to(root).as_posix() for file in on_disk} - files.keys()):
        found.append(FileDifference(path, "obsolete" if path in listed else "stray", "it is no part of the release"))
    return found


def write_release(root: Path, files: Files) -> list[FileDifference]:
    """Make `root` hold the release, and return what had to change. A file that no release made is left alone."""
    changes = [change for change in differences(root, files) if change.kind != "stray"]
    if not (root / MANIFEST).is_file() and (taken := [change for change in changes if change.kind == "changed"]):
        raise InputError("it would be overwritten, and its folder is no release", os.fspath(root / taken[0].path))
    try:
        root.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=".release-", dir=root))
        try:
            _swap_in(root, staging, {change.path: files.get(change.path) for change in changes})
        finally:
            shutil.rmtree(staging)
    except OSError as error:
        raise InputError(f"nothing was written: {error}", os.fspath(root)) from None
    return changes


def _swap_in(root: Path, staging: Path, contents: dict[str, bytes | None]) -> None:
    """Write everything aside first, so that what remains is renames, which are quick and can be undone."""
    renames: list[tuple[Path, Path]] = []
    for index, (path, content) in enumerate(contents.items()):
        if (root / path).is_file():
            renames.append((root / path, staging / f"old-{index}"))
        if content is not None:
            (staging / f"new-{index}").write_bytes(content)
            renames.append((staging / f"new-{index}", root / path))
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in renames:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        raise


def _first_change(actual: bytes, expected: bytes) -> str:
    if actual.replace(b"\r\n", b"\n") == expected:
        return "it has CRLF line endings"
    pairs = enumerate(zip_longest(actual.split(b"\n"), expected.split(b"\n")), 1)
    return f"it differs from line {next(number for number, (old, new) in pairs if old != new)}"
