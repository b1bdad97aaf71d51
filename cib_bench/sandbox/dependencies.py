"""Finds what a project has installed or built, which its tools need and its trials' files lack."""

import os
import posixpath
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from cib_bench.sandbox.installations import Installations, is_installation

_PRODUCT = re.compile(r".+\.(egg-info|so|dylib|node)|_version\.py|\.pnp\.(cjs|loader\.mjs)")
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


def _names_in(project: Path, folder: str) -> list[str]:
    path = project / folder
    return os.listdir(path) if path.resolve() == path and path.is_dir() else []


def _holds_packages(project: Path, path: str) -> bool:
    real = Path(os.path.realpath(project / path))
    if not os.path.isdir(real) or Installations(project).is_too_wide(real):
        return False
    is_vendored = real.name == "vendor" and any((real / name).exists() for name in _VENDORED)
    return real.name == "node_modules" or is_vendored or is_installation(real)
