"""Shows a folder's files beneath another's, so that a trial needs no copy of them and cannot change them."""

import subprocess
from dataclasses import replace
from functools import cache
from pathlib import Path

from cib_bench.system.folders import fresh_folder
from cib_bench.system.process import Launch

_WHOLE_DISK = ("--unshare-user", "--dev-bind", "/", "/")


def overlaid(launch: Launch, bubblewrap: Path, base: Path, folder: Path) -> Launch:
    """Return the launch, changed so that `folder` also holds the files of `base`. What is written goes to `folder`.

    It confines nothing. The agent's sandboxes start inside it.
    """
    return replace(launch, argv=(*_command(bubblewrap, base, folder), *launch.argv), confined=True)


@cache
def overlay_works(bubblewrap: Path, scratch: Path) -> bool:
    """Whether this kernel, disk and bubblewrap allow an overlay, with the two sandboxes of an agent inside it."""
    with fresh_folder(scratch) as folder:
        (folder.state / "seen").touch()
        nested = [str(bubblewrap), *_WHOLE_DISK, "--"] * 2
        writing = ["/bin/sh", "-c", 'test -f "$0" && echo written >"$0"', str(folder.workspace / "seen")]
        command = [*_command(bubblewrap, folder.state, folder.workspace), *nested, *writing]
        try:
            return not subprocess.run(command, env={}, capture_output=True, check=False).returncode
        except OSError:
            return False


def _command(bubblewrap: Path, base: Path, folder: Path) -> list[str]:
    work = folder.with_name("work")
    work.mkdir(exist_ok=True)
    return list(map(str, (bubblewrap, *_WHOLE_DISK, "--overlay-src", base, "--overlay", folder, work, folder, "--")))
