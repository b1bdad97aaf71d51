"""Puts a trial's stand-in commands first on the PATH of the model's commands, and keeps them off Codex's own.

Codex runs programs such as `git` for itself. A stand-in that it ran would write the receipt, and count as the model's.
"""

import os
import shlex
from pathlib import Path

from cib_bench.system.folders import PYTHON_NAMES, TrialFolder

# A login shell resets PATH and then reads one of the first two. A bash whose input is a socket reads the third in
# place of BASH_ENV, and every zsh reads the last.
_STARTUP_FILES = (".profile", ".zprofile", ".bashrc", ".zshenv")


def has_stand_ins(folder: TrialFolder) -> bool:
    return any(path.name not in PYTHON_NAMES for path in folder.tools.glob("*"))


def offer_to_commands(folder: TrialFolder, path: str, native: Path) -> dict[str, str]:
    """Write the shells' startup files into the commands' home, and return the variables that commands need."""
    # Codex puts the folder of its own `rg` before any PATH. Only the outermost bash has to undo that.
    script = f'export PATH={shlex.quote(str(folder.tools))}:"$PATH"\nunset BASH_ENV\n'
    for name in _STARTUP_FILES:
        (folder.home / name).write_bytes(os.fsencode(script))
    # A PATH from the config lacks the folder in which Codex offers this command.
    if not (patcher := folder.tools / "apply_patch").exists():
        patcher.symlink_to(native)
    return {"PATH": path, "BASH_ENV": str(folder.home / _STARTUP_FILES[0])}


def without_stand_ins(folder: TrialFolder, path: str) -> str:
    return os.pathsep.join(entry for entry in path.split(os.pathsep) if entry != str(folder.tools))
