"""Temporary folders that do not outlive their owner for long, even one that was killed outright."""

import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from cib_bench.agents.process import end_strays
from cib_bench.formats.files import locked

# The name reaches the model, so it says nothing, and is still unlike any other program's.
_PREFIX, _SUFFIX = "ws-", ".x7d"
_OURS = re.compile(rf"{_PREFIX}\w{{8}}{re.escape(_SUFFIX)}")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder, locked for as long as this process lives."""
    with ExitStack() as stack:
        while True:
            root = Path(tempfile.mkdtemp(_SUFFIX, _PREFIX)).resolve()
            # Another process may sweep it away before the lock is taken.
            with suppress(BlockingIOError, FileNotFoundError):
                stack.enter_context(locked(root))
                if root.exists():
                    break
        stack.callback(remove_tree, root)
        yield root


def sweep_abandoned() -> None:
    """End the agents and remove the folders of any run whose lock is no longer held."""
    for entry in os.scandir(tempfile.gettempdir()):
        with suppress(OSError):
            if (
                _OURS.fullmatch(entry.name)
                and entry.is_dir(follow_symlinks=False)
                and entry.stat().st_uid == os.getuid()
            ):
                with locked(root := Path(entry).resolve()):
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
