"""Shows a folder's files beneath another's, so that a trial needs no copy of them and cannot change them."""

import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cib_bench.system.folders import fresh_folder
from cib_bench.system.process import Launch

WHOLE_DISK = ("--unshare-user", "--dev-bind", "/", "/")


class Layer(NamedTuple):
    below: tuple[Path, ...]
    """The later of them wins."""
    upper: Path | None
    """It gets what is written. With none, the one file or folder below is read-only."""
    place: Path


def overlaid(launch: Launch, bubblewrap: Path, layers: Sequence[Layer]) -> Launch:
    """Return the launch, changed so that it finds each layer at its place.

    It confines nothing. The agent's sandboxes start inside it.
    """
    return replace(launch, argv=(*_command(bubblewrap, layers), *launch.argv), confined=True) if layers else launch


@cache
def overlay_works(bubblewrap: Path, scratch: Path) -> bool:
    """Whether this kernel, disk and bubblewrap allow an overlay, with the two sandboxes of an agent inside it."""
    with fresh_folder(scratch) as folder:
        (folder.state / "seen").touch()
        nested = [str(bubblewrap), *WHOLE_DISK, "--"] * 2
        writing = ["/bin/sh", "-c", 'test -f "$0" && echo written >"$0"', str(folder.workspace / "seen")]
        layer = Layer((folder.state,), folder.workspace, folder.workspace)
        command = [*_command(bubblewrap, [layer]), *nested, *writing]
        try:
            return not subprocess.run(command, env={}, capture_output=True, check=False).returncode
        except OSError:
            return False


def can_lie_beneath(bubblewrap: Path, folders: Iterable[Path]) -> bool:
    """Whether an overlay takes these folders. It takes none that holds a mount, or is on certain kinds of disk."""
    mounts = (word for folder in folders for word in ("--overlay-src", folder, "--tmp-overlay", folder))
    command = [bubblewrap, *WHOLE_DISK, *mounts, "--", "/bin/sh", "-c", ":"]
    return not subprocess.run(list(map(str, command)), env={}, capture_output=True, check=False).returncode


def _command(bubblewrap: Path, layers: Sequence[Layer]) -> list[str]:
    words: list[str | Path] = [bubblewrap, *WHOLE_DISK]
    for below, upper, place in layers:
        if not upper:
            words += "--ro-bind", below[0], place
            continue
        work = upper.with_name(f"{upper.name}.work")
        for folder in (*below[1:], upper, work):
            folder.mkdir(parents=True, exist_ok=True)
        words += (word for folder in below for word in ("--overlay-src", folder))
        words += "--overlay", upper, work, place
    return [*map(str, words), "--"]
