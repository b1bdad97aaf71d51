"""Walks a user's repository in search of skills or of their cases."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from cib_bench.formats import limits
from cib_bench.formats.errors import Problem

PAGE = "SKILL.md"
AGENT_FOLDERS = ("agents", "claude", "codex", "cursor", "gemini", "github", "opencode")

Excluded = Callable[[Path], bool]
"""Whether the config leaves out a file or a folder."""

_INSTALLED = re.compile(rf"(?:(?P<above>.+?)/)??\.(?:{'|'.join(AGENT_FOLDERS)})/skills(?:/.+)?")
_NOT_THE_USERS = {".git", ".hg", ".svn", "node_modules", "site-packages", "__pycache__", ".venv", ".tox", ".nox"}
_SIGNS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")


class Listing(NamedTuple):
    folder: Path
    files: list[str]
    folders: list[str]
    """The caller may delete names here, and the walk then does not enter them."""
    linked: bool
    """Whether a link was followed on the way."""


def start_folder(path: str) -> str | None:
    """Return the folder in which an agent starts to be offered what lies at this path, if it is among its skills."""
    found = _INSTALLED.fullmatch(path)
    return (found["above"] or "") if found else None


def walk(root: Path, warn: Callable[[Problem], None]) -> Iterator[Listing]:
    """Each folder once, the shallowest first, and under its own name rather than a link's."""
    real_root = Path(os.path.realpath(root))
    seen: set[str] = set()
    plain, linked = deque([root]), deque[Path]()
    while plain or linked:
        is_linked = not plain
        folder = (linked if is_linked else plain).popleft()
        real = os.path.realpath(folder)
        if real in seen or (is_linked and real_root.is_relative_to(real)):
            continue
        seen.add(real)
        if len(folder.parts) - len(root.parts) > limits.WORKSPACE_DEPTH:
            cause = f"folders more than {limits.WORKSPACE_DEPTH} levels deep are not searched"
            warn(Problem(cause, os.fspath(folder.parents[limits.WORKSPACE_DEPTH - 1])))
            continue
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            warn(Problem(f"this folder is not searched: {error.strerror}", os.fspath(folder)))
            continue
        inner = [each.name for each in entries if (os.path.isdir(each) if each.is_symlink() else each.is_dir())]
        files = sorted({each.name for each in entries}.difference(inner))
        listing = Listing(folder, files, [name for name in inner if _is_the_users(folder / name)], is_linked)
        yield listing
        for name in listing.folders:
            (linked if is_linked or os.path.islink(folder / name) else plain).append(folder / name)


def relative(path: str | Path, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()


def is_a_run(path: Path) -> bool:
    """Whether it is an earlier run's folder, which holds the cases with their answers."""
    signs = (["check-result.json"], [".gitignore", "improvement.json"], [".gitignore", "protected"])
    return any(all(os.path.exists(path / name) for name in names) for names in signs)


def _is_the_users(folder: Path) -> bool:
    if folder.name in _NOT_THE_USERS or is_a_run(folder):
        return False
    return not any(os.path.exists(folder / name) for name in _SIGNS_OF_AN_ENVIRONMENT)


def repository_around(folder: Path) -> Path | None:
    """Return the nearest folder with a `.git` of any kind, from this one upward."""
    return next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)
