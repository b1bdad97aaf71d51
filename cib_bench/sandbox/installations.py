"""Finds what the programs on a PATH need of the disk, and the secret files in that."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from cib_bench.sandbox.confinement import SYSTEM_FOLDERS, is_inside
from cib_bench.system.secrets import masked, may_hold_secrets

# A virtual environment, conda, Python, Node, Go, Rust, Java, Homebrew, and version managers such as pyenv.
_MARKS = (
    *("pyvenv.cfg", "conda-meta", "lib/python*/os.py", "include/node", "pkg/tool", "lib/rustlib", "lib/modules"),
    *("Cellar", "shims"),
)
_LIBRARIES = ("lib", "lib64", "libexec")
_NO_PROGRAMS = ("pkgs", "var", ".git", "cache/vcs")
"""Downloads and data within an installation, which may name private servers with their passwords."""
_SETTINGS = re.compile(
    r"\.?npmrc|\.yarnrc(\.yml)?|\.?credentials(\.toml)?|pip\.(conf|ini)|uv\.toml|\.(conda|mamba|pypi|net|env)rc"
    r"|\.env(\.(local|dev\w*|prod\w*))?|\.git-credentials"
)
_OWN_LEVELS = 2
"""Deeper files come from packages, whose certificates and sample keys are no secrets, and are needed."""
_MOST_BYTES = 64 * 1024


def is_installation(folder: Path) -> bool:
    with suppress(OSError):
        return any(any(folder.glob(mark)) for mark in _MARKS)
    return False


class Installations:
    """Collects folders and files outside the project. None of them holds the home folder or the project."""

    def __init__(self, project: Path | None) -> None:
        self._project = [project] if project else []
        self._home = Path.home().resolve()
        self._shared = [self._home / name for name in (".local/share", ".config", ".cache")]
        self._system = [folder.resolve() for folder in SYSTEM_FOLDERS]
        self._searched: set[Path] = set()
        self.places: list[Path] = []
        """With links resolved."""
        self.spellings: list[Path] = []
        """The paths by which they are reached."""

    def is_too_wide(self, folder: Path) -> bool:
        return any(each.is_relative_to(folder) for each in (self._home, *self._shared, *self._project))

    def add_programs(self, spelled: Path) -> None:
        """Add a folder of programs, its installation, and those that its links lead to."""
        folder = Path(os.path.realpath(spelled))
        self.spellings.append(spelled)
        if folder in self._searched or self.is_too_wide(folder):
            return
        self._searched.add(folder)
        self._add_around(folder)
        self.add(folder)
        with suppress(OSError):
            for link in [Path(entry) for entry in os.scandir(folder) if entry.is_symlink()]:
                target = Path(os.path.realpath(link))
                if not is_inside(target, self._system) and os.path.isfile(target) and os.access(target, os.X_OK):
                    self.spellings.append(link)
                    self._add_around(target.parent)
                    self.add(target)
        self._add_base_python(folder.parent)

    def add(self, spelled: Path) -> None:
        place = Path(os.path.realpath(spelled))
        if place != spelled:
            self.spellings.append(spelled)
        if os.path.exists(place) and not self._is_settled(place) and not self.is_too_wide(place):
            self.places = [*(each for each in self.places if not each.is_relative_to(place)), place]

    def _is_settled(self, place: Path) -> bool:
        return is_inside(place, (*self._system, *self._project, *self.places))

    def _add_around(self, folder: Path) -> None:
        """Add the installation that holds a folder. Of a folder that is not known for one, add only the libraries."""
        if self._is_settled(folder):
            return
        above = [each for each in (folder, *folder.parents) if not self.is_too_wide(each)]
        packages = [each for each in above if each.name == "node_modules"][-1:]
        if root := next(iter(packages or filter(is_installation, above[:3])), None):
            self.add(root)
            self._add_base_python(root)
        elif folder.name == "bin" and folder.parent == self._home / ".local":
            for library in folder.parent.glob("lib/python*"):
                self.add(library)
        elif folder.name == "bin" and folder.parent in above:
            for name in _LIBRARIES:
                if not (folder.parent / name).is_symlink():
                    self.add(folder.parent / name)

    def _add_base_python(self, environment: Path) -> None:
        with suppress(OSError):
            settings = os.fsdecode((environment / "pyvenv.cfg").read_bytes())
            self.spellings.append(environment / "bin/python")
            base = re.search(r"^home *= *(/.*?)\s*$", settings, re.MULTILINE)
            for folder in (
                Path(os.path.realpath(environment / "bin/python")).parent,
                *([Path(base[1])] if base else []),
            ):
                if is_installation(folder.resolve().parent):
                    self.spellings.append(folder)
                    self.add(folder.resolve().parent)


def secrets_in(place: Path) -> Iterator[tuple[Path, bytes | None]]:
    """Yield each file to hide with what stands in its place, and each folder to hide with None."""
    hidden = [place / name for name in _NO_PROGRAMS if os.path.isdir(place / name) and not (place / name).is_symlink()]
    yield from ((folder, None) for folder in hidden)
    waiting, skipped = [(str(place), 1)], set(map(str, hidden))
    while waiting:
        folder, level = waiting.pop()
        for entry in _entries(folder):
            if entry.is_dir(follow_symlinks=False):
                if level <= _OWN_LEVELS and may_hold_secrets(Path(entry)):
                    yield Path(entry), None
                elif entry.name != "__pycache__" and entry.path not in skipped:
                    waiting.append((entry.path, level + 1))
            elif entry.is_file(follow_symlinks=False):
                is_own = level <= _OWN_LEVELS and (level == 1 or place.name != "node_modules")
                if is_own or _SETTINGS.fullmatch(entry.name):
                    yield from _in_place_of(Path(entry))
            elif not entry.is_symlink():  # A socket leads to a server, even from a read-only mount.
                yield Path(entry), b""


def _entries(folder: str) -> Iterable[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return list(entries)
    return ()


def _in_place_of(file: Path) -> Iterator[tuple[Path, bytes]]:
    with suppress(OSError):
        if not 0 < file.stat().st_size <= _MOST_BYTES:
            return
        content = file.read_bytes()
        is_authority = b"BEGIN CERTIFICATE" in content and b"PRIVATE KEY" not in content
        if _SETTINGS.fullmatch(file.name) or (may_hold_secrets(file) and not is_authority):
            yield file, b""
        elif b"\0" not in content and (harmless := masked(content)) != content:
            yield file, harmless
