"""Scratch folders that do not outlive their owner, and the fresh folders and environment of one trial."""

import glob
import os
import re
import shlex
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from cib_bench.formats.files import locked
from cib_bench.system.process import end_strays

# The name reaches the model, so it says nothing, and is still unlike any other program's.
_PREFIX, _SUFFIX = "ws-", ".x7d"
_OURS = re.compile(rf"{_PREFIX}\w{{8}}{re.escape(_SUFFIX)}")
_SWEEP = f"import os; from {__name__} import sweep; sweep(os.environ['SCRATCH'])"

_HOMEBREW = ("/opt/homebrew/bin",) if sys.platform == "darwin" else ()
SYSTEM_PATH = (*_HOMEBREW, "/usr/local/bin", "/usr/bin", "/bin")


@contextmanager
def scratch_folder(outside: Path | None = None) -> Iterator[Path]:
    """Yield a private folder. It and every process that works in it end with this process, however that ends."""
    is_in_the_way = outside and Path(tempfile.gettempdir()).resolve().is_relative_to(outside)
    with ExitStack() as stack:
        while True:
            root = Path(tempfile.mkdtemp(_SUFFIX, _PREFIX, "/tmp" if is_in_the_way else None)).resolve()
            # Another process may sweep it away before the lock is taken.
            with suppress(BlockingIOError, FileNotFoundError):
                stack.enter_context(locked(root))
                if root.exists():
                    break
        stack.enter_context(_swept_if_killed(root))
        stack.callback(remove_tree, root)
        yield root


@contextmanager
def _swept_if_killed(root: Path) -> Iterator[None]:
    """Keep a shell waiting on a pipe, which sweeps if the pipe closes without a word.

    An agent would outlive a `kill -9` of this process, and go on calling the model with no cap or time limit.
    """
    with subprocess.Popen(
        ["/bin/sh", "-c", 'read -r word || exec "$@"', "sh", sys.executable, "-P", "-c", _SWEEP],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "SCRATCH": str(root), "PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,
    ) as watcher:
        try:
            yield
        finally:
            with suppress(OSError):
                watcher.communicate(b"\n")


def sweep_abandoned() -> None:
    """End the agents and remove the folders of any run whose lock is no longer held."""
    for entry in os.scandir(tempfile.gettempdir()):
        with suppress(OSError):
            if (
                _OURS.fullmatch(entry.name)
                and entry.is_dir(follow_symlinks=False)
                and entry.stat().st_uid == os.getuid()
            ):
                with locked(Path(entry)):
                    sweep(entry.path)


def sweep(folder: str) -> None:
    """End the processes that work in a scratch folder, and remove it."""
    root = Path(folder).resolve()
    end_strays(root)
    remove_tree(root)


def remove_tree(root: Path) -> None:
    """Whatever an agent did to its permissions."""
    shutil.rmtree(root, ignore_errors=True)
    if not root.exists():
        return
    end_strays(root)
    for parent, folders, _ in os.walk(root):
        for path in (Path(parent, name) for name in folders):
            if not path.is_symlink():
                with suppress(OSError):
                    path.chmod(stat.S_IRWXU)
    shutil.rmtree(root, ignore_errors=True)


def python_home() -> Path:
    """The installation behind any virtual environment. Commands may read it, so that `python3` works."""
    return Path(sys.base_prefix).resolve()


@dataclass(frozen=True)
class TrialFolder:
    """These paths reach the model, so their names say nothing about the trial."""

    root: Path

    @property
    def workspace(self) -> Path:
        return self.root / "project"

    @property
    def home(self) -> Path:
        return self.root / "home"

    @property
    def agent_home(self) -> Path:
        return self.root / "agent"

    @property
    def tools(self) -> Path:
        return self.root / "bin"

    @property
    def state(self) -> Path:
        """The one place outside the workspace that commands can write to."""
        return self.root / "state"

    @property
    def receipt(self) -> Path:
        return self.state / "log"

    @property
    def trace(self) -> Path:
        return self.state / "history"

    @property
    def command_tmp(self) -> Path:
        return self.state / "tmp"

    @property
    def command_home(self) -> Path:
        """In a task, where tools write to their home."""
        return self.state / "home"

    def agent_files(self, pattern: str) -> list[Path]:
        """The agent may be removing folders meanwhile, which `Path.glob` does not survive."""
        return sorted(self.agent_home / name for name in glob.glob(pattern, root_dir=self.agent_home, recursive=True))

    def environment(self, *extra_path: Path) -> dict[str, str]:
        """Built from nothing: no variable of the user's is inherited."""
        path = dict.fromkeys(map(str, (self.tools, *extra_path, *SYSTEM_PATH)))
        return {
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "PATH": os.pathsep.join(path),
            "TMPDIR": str(self.root / "tmp"),
        }


@contextmanager
def fresh_folder(scratch: Path | None = None) -> Iterator[TrialFolder]:
    with ExitStack() as stack:
        root = Path(tempfile.mkdtemp(prefix="w", dir=scratch or stack.enter_context(scratch_folder())))
        stack.callback(remove_tree, root)
        folder = TrialFolder(root)
        for path in (folder.workspace, folder.home, folder.agent_home, folder.tools, folder.command_tmp, root / "tmp"):
            path.mkdir(parents=True)
        for name in ("python3", "python"):
            _link_python(folder.tools / name)
        yield folder


def _link_python(link: Path) -> None:
    """Link to this Python. A moved build, as setup-python's is, gets a wrapper that says where its library is."""
    interpreter = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    library = python_home() / "lib"
    searched = [Path(entry).resolve() for entry in os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep) if entry]
    if library not in searched:
        link.symlink_to(interpreter)
        return
    command = f'LD_LIBRARY_PATH={shlex.quote(str(library))} exec {shlex.quote(str(interpreter))} "$@"'
    link.write_bytes(os.fsencode(f"#!/bin/sh\n{command}\n"))
    link.chmod(0o755)
