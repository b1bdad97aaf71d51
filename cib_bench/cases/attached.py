"""The files that a case brings to its workspace: which they are, and where its prompt looks for them."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from cib_bench.formats import limits
from cib_bench.formats.errors import InputError, shown
from cib_bench.skills.folders import repository_around

_FIXTURE_FOLDERS = ("files", "fixtures")


class CaseFile(NamedTuple):
    """One file, never a folder. It has either a `source` or a `content`."""

    path: str
    """Where it goes: relative to the workspace, with `/` between its names and no `..` among them."""
    source: Path | None = None
    """A regular file inside the user's repository."""
    content: str | None = None


class WrittenFile(NamedTuple):
    """A file or a folder, as a case names it."""

    source: str | None = None
    target: str | None = None
    """None if the format leaves it to the prompt to say where the file is."""
    content: str | None = None
    base: Path | None = None
    """What `source` starts from. If None, the skill's folder, the case file's, the repository's or the one
    above the case file's, in that order."""


def attach(
    written: Sequence[WrittenFile], turns: Sequence[str], file: Path, skill: Path | None, root: Path
) -> tuple[CaseFile, ...]:
    """Return the files of a case in `file`, with folders expanded. Of two for one place, the later is taken.

    The model is sent these files, so none may lie outside the repository, or outside `root` if there is no repository.
    """
    if not written:
        return ()
    top = _repository(file, root)
    bases = [*filter(None, [skill]), file.parent, top, Path(os.path.abspath(file)).parent.parent]
    placed: dict[str, CaseFile] = {}
    unplaced: dict[PurePosixPath, Path] = {}
    for each in written:
        if each.source is None:
            path = _target(each.target or "")
            placed[path] = CaseFile(path, content=each.content or "")
            continue
        source = _source(each.source, [each.base] if each.base else bases, top)
        for inner, found in _files_in(source, top):
            if found == Path(os.path.realpath(file)):  # It holds the answers.
                continue
            if each.target is None:
                unplaced[_longest_name(source, each.source, skill) / inner] = found
            else:
                path = _target(each.target, inner)
                placed[path] = CaseFile(path, found)
    for name, found in zip(_as_prompted(list(unplaced), "\n".join(turns)), unplaced.values(), strict=True):
        placed[_target(name)] = CaseFile(name, found)
    if clash := next((str(up) for path in placed for up in PurePosixPath(path).parents if str(up) in placed), None):
        raise InputError(f"its files need {shown(clash)} to be both a file and a folder")
    return tuple(placed[path] for path in sorted(placed))


def _repository(file: Path, root: Path) -> Path:
    folder, root = Path(os.path.realpath(file.parent)), Path(os.path.realpath(root))
    otherwise = root if folder.is_relative_to(root) else folder
    return repository_around(folder) or otherwise


def _target(written: str, inner: str = "") -> str:
    path = PurePosixPath(written.replace("\\", "/"), inner)
    if PureWindowsPath(written).anchor or not path.parts or {"..", ".git"} & set(path.parts):
        raise InputError(f"it puts a file at {shown(written)}; give a path within the workspace, with no .. or .git")
    return str(path)


def _source(written: str, bases: Sequence[Path], top: Path) -> Path:
    if PureWindowsPath(written).anchor:
        raise InputError(f"its file {shown(written)} has an absolute path; give a relative one")
    places = [Path(os.path.abspath(base / written.replace("\\", "/"))) for base in bases]
    if (found := next(filter(os.path.exists, places), None)) is None:
        raise InputError(f"its file {shown(written)} does not exist")
    if not _is_inside(found, top):
        raise InputError(f"its file {shown(written)} is not one of the repository's files")
    return found


def _is_inside(path: Path, top: Path) -> bool:
    real = Path(os.path.realpath(path))
    return real.is_relative_to(top) and ".git" not in real.relative_to(top).parts


def _files_in(source: Path, top: Path) -> Iterator[tuple[str, Path]]:
    """Each regular file with its path from `source`, which is empty for `source` itself."""
    paths = [source]
    for folder, folders, names in os.walk(source):
        folders[:] = [name for name in folders if name != ".git"]
        paths += [Path(folder, name) for name in names if name != ".git"]
        if len(paths) > limits.WORKSPACE_FILES:
            raise InputError(f"its folder {shown(source.name)} holds more than {limits.WORKSPACE_FILES:,} files")
    for path in filter(os.path.isfile, paths):
        if not _is_inside(path, top):
            raise InputError(f"its file {shown(path.name)} is a link that leads out of the repository")
        yield "/".join(path.relative_to(source).parts), Path(os.path.realpath(path))


def _longest_name(source: Path, written: str, skill: Path | None) -> PurePosixPath:
    """Return the path of which the prompt may give any ending."""
    if skill and source.is_relative_to(os.path.abspath(skill)):
        return PurePosixPath(*source.relative_to(os.path.abspath(skill)).parts)
    return PurePosixPath(*(part for part in written.replace("\\", "/").split("/") if part != ".."))


def _as_prompted(paths: Sequence[PurePosixPath], text: str) -> list[str]:
    """Return the paths without the leading folders that the prompt leaves out. Files of one folder stay together."""
    mentioned = {each.removeprefix("./").rstrip(".") for each in re.findall(r"[\w./-]+", text)}
    left_out = {start for path in paths if (start := _start_of_mention(path.parts, mentioned)) is not None}

    def shortened(parts: tuple[str, ...]) -> str:
        starts = [len(start) for start in left_out if parts[:-1][: len(start)] == start]
        fixtures = (index + 1 for index, part in enumerate(parts[:-1]) if part in _FIXTURE_FOLDERS)
        return "/".join(parts[min(starts, default=next(fixtures, 0)) :])

    short = [shortened(path.parts) for path in paths]
    return short if len(set(short)) == len(short) else list(map(str, paths))


def _start_of_mention(parts: tuple[str, ...], mentioned: set[str]) -> tuple[str, ...] | None:
    """Return the folders that come before what the prompt calls this file, or a folder above it."""
    for start in range(len(parts)):
        folders = (f"{'/'.join(parts[start:end])}/" for end in range(start + 1, len(parts)))
        names = {"/".join(parts[start:]), *folders}
        if mentioned & {*names, *(name.rstrip("/") for name in names if "/" in name.rstrip("/"))}:
            return parts[:start]
    return None
