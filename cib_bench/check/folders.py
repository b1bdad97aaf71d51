"""Reads the folders of the user's that a trial gets a copy of. Nothing here writes."""

import fnmatch
import os
import subprocess
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from cib_bench.formats import limits
from cib_bench.formats.errors import InputError
from cib_bench.formats.text import read_bytes

_NEVER_COPIED = {".git", ".venv", "venv", "node_modules", "__pycache__", ".DS_Store"}
_SECRETS = (".env", ".env.*", "*.pem", "id_rsa", "id_ed25519", ".netrc")
_NO_SECRETS = (".env.example", ".env.sample", ".env.template")


class Copied(NamedTuple):
    content: bytes
    executable: bool
    source: Path
    """With links resolved."""


class Copier:
    """Holds all that is copied for one trial to the limits."""

    def __init__(self, project: Path, left_out: Collection[Path], warn: Callable[[str], None]) -> None:
        """A link is followed only within its own folder or the `project`, since the model may be sent its target."""
        self._project = project.resolve()
        self._left_out = {path.resolve() for path in left_out}
        self._warn = warn
        self._files = self._bytes = 0

    def file(self, path: Path) -> Copied:
        if path.exists() and not path.is_file():
            raise InputError("this must be a file", os.fspath(path))
        content = read_bytes(path, limits.WORKSPACE_BYTES)
        self._files, self._bytes = self._files + 1, self._bytes + len(content)
        if self._files > limits.WORKSPACE_FILES or self._bytes > limits.WORKSPACE_BYTES:
            most = f"{limits.WORKSPACE_FILES:,} files and {limits.WORKSPACE_BYTES // limits.MIB} MiB"
            raise InputError(f"a trial holds at most {most}; name a smaller workspace", os.fspath(path))
        return Copied(content, bool(path.stat().st_mode & 0o100), path.resolve())

    def folder(self, root: Path, without: Collection[Path] = ()) -> dict[str, Copied]:
        """Its files by relative path, less what git ignores, what holds secrets and what is `without`."""
        if not root.is_dir():
            raise InputError("there is no such folder", os.fspath(root))
        skipped = self._left_out | {path.resolve() for path in without} | _ignored_by_git(root)
        return {
            path.relative_to(root).as_posix(): self.file(path) for path in self._walk(root, skipped, (root.resolve(),))
        }

    def _walk(self, folder: Path, skipped: set[Path], above: tuple[Path, ...]) -> Iterator[Path]:
        for path in sorted(folder.iterdir()):
            real = Path(os.path.realpath(path))
            if path.name in _NEVER_COPIED or real in skipped or real in above or _is_a_run(real):
                continue
            if not real.exists() or not (real.is_relative_to(above[0]) or real.is_relative_to(self._project)):
                self._warn(f"{path} is left out of the trials: it links to nothing, or to outside the project")
            elif real.is_dir():
                yield from self._walk(path, skipped, (*above, real))
            elif any(fnmatch.fnmatch(real.name, name) for name in _SECRETS) and real.name not in _NO_SECRETS:
                self._warn(f"{path} is left out of the trials, since it may hold secrets")
            elif real.is_file():
                yield path


def _is_a_run(path: Path) -> bool:
    """An earlier run's folder holds the cases with their answers."""
    return (path / "check-result.json").exists() or ((path / ".gitignore").exists() and (path / "protected").exists())


def _ignored_by_git(root: Path) -> set[Path]:
    command = ["git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
    try:
        listed = subprocess.run(command, cwd=root, capture_output=True, check=True, stdin=subprocess.DEVNULL).stdout
    except (OSError, subprocess.CalledProcessError):
        return set()
    # A folder that is itself ignored was named on purpose, and git then lists only that folder.
    return {root.resolve() / os.fsdecode(name) for name in listed.split(b"\0") if name not in (b"", b"./")}
