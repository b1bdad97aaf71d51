"""Finds what a project has installed or built, which its tools need and its trials' files lack."""

import os
import posixpath
import re
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from cib_bench.sandbox.installations import Installations, is_installation

_PRODUCT = re.compile(r".+\.(egg-info|so|dylib|node)|_*version_*\.py|\.pnp\.(cjs|loader\.mjs)")
_NAMES_PLACES = re.compile(r".*/(\.?bin/[^/]+|[^/]+\.(pth|egg-link)|__editable__[^/]*\.py|pyvenv\.cfg)", re.DOTALL)
_VENDORED = ("autoload.php", "modules.txt", "bundle")


class Dependencies(NamedTuple):
    """Paths are from the project's folder."""

    folders: tuple[str, ...] = ()
    products: tuple[str, ...] = ()
    """What an editable install has built among the sources."""


def find_dependencies(project: Path, files: Collection[str], used: Collection[Path] = ()) -> Dependencies:
    """Look beside the trial's `files`, and for the installations within the project that hold the `used` paths."""
    own = {"", *(path[: slash.start()] for path in files for slash in re.finditer("/", path))}
    beside = {posixpath.join(folder, name) for folder in own for name in _names_in(project, folder)}
    absent = sorted(beside.difference(own, files))
    above = (each for path in used for each in path.parents if project in each.parents)
    further = sorted({each.relative_to(project).as_posix() for each in above}.difference(own))
    folders: list[str] = []
    for path in (*absent, *further):
        if not any(f"{path}/".startswith(f"{known}/") for known in folders) and _holds_packages(project, path):
            folders.append(path)
    products = [path for path in absent if _PRODUCT.fullmatch(posixpath.basename(path))]
    return Dependencies(tuple(folders), tuple(path for path in products if not (project / path).is_symlink()))


def naming(project: Path) -> re.Pattern[bytes]:
    """Return a pattern for the project's path."""
    return re.compile(re.escape(os.fsencode(project)) + rb"(?![\w.-])")


def copy_relocated(project: Path, path: str, workspace: Path, covers: Mapping[Path, Path]) -> None:
    """Copy a folder of dependencies, with its links, `#!` lines and editable installs leading to the workspace."""
    old, new = naming(project), os.fsencode(workspace).replace(b"\\", b"\\\\")
    source = (project / path).resolve()
    for folder, folders, names in os.walk(source):
        (target := workspace / path / Path(folder).relative_to(source)).mkdir(parents=True, exist_ok=True)
        for name in (*folders, *names):
            file = covers.get(Path(folder, name), Path(folder, name))
            if file.is_symlink():
                (target / name).symlink_to(os.fsdecode(old.sub(new, os.fsencode(file.readlink()))))
            elif file.is_file():
                shutil.copy2(file, target / name)
                if _NAMES_PLACES.fullmatch(f"{folder}/{name}") and b"\0" not in (content := file.read_bytes()):
                    (target / name).chmod(file.stat().st_mode | 0o200)
                    (target / name).write_bytes(old.sub(new, content))
        folders[:] = [name for name in folders if name != "__pycache__" and Path(folder, name) not in covers]


def _names_in(project: Path, folder: str) -> list[str]:
    path = project / folder
    return os.listdir(path) if path.resolve() == path and path.is_dir() else []


def _holds_packages(project: Path, path: str) -> bool:
    real = Path(os.path.realpath(project / path))
    if not os.path.isdir(real) or Installations(project).is_too_wide(real):
        return False
    is_vendored = real.name == "vendor" and any((real / name).exists() for name in _VENDORED)
    return real.name == "node_modules" or is_vendored or is_installation(real)
