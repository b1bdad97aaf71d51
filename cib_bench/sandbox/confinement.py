"""A bubblewrap sandbox that holds the system's folders and the paths that it is given, and nothing else."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path

from cib_bench.system.folders import python_home

SYSTEM_FOLDERS = tuple(
    map(Path, ("/bin", "/etc", "/lib", "/lib64", "/nix/store", "/run/current-system", "/sbin", "/usr"))
)
"""What every command of a trial may read on Linux."""

_NAME_SERVICE = (Path("/etc/resolv.conf"), Path("/etc/hosts"))
_COVERED = "/run/.host"

Mount = tuple[str | Path, ...]


@dataclass(frozen=True, kw_only=True)
class Sandbox:
    """Each path keeps its place. Where two overlap, the later of `empty`, `readable`, `writable` and `guarded` wins.

    A path that does not exist is left out. The sandbox has its own processes, and they all end with its first.
    """

    bubblewrap: Path
    programs: tuple[Path, ...] = ()
    """Executables and installations that lie outside the system's folders."""
    installations: tuple[Path, ...] = ()
    """More of them, with links resolved."""
    spellings: tuple[Path, ...] = ()
    """Paths whose links are kept, so that they lead where they do outside."""
    further: tuple[Mount, ...] = ()
    """What is mounted over all those."""
    hidden: tuple[Path, ...] = ()
    """Paths that stay out even where they lie inside the system's folders or an installation."""
    empty: tuple[Path, ...] = ()
    """Folders that start empty, and are lost at the end."""
    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    guarded: tuple[Path, ...] = ()
    """Read-only paths inside writable ones."""
    network: bool = False

    def command(self, cwd: Path | None = None) -> list[str]:
        """Return the start of a command line that runs a program inside, by default in the caller's folder."""
        words: list[str | Path] = [self.bubblewrap, "--unshare-user", "--unshare-pid", "--unshare-ipc"]
        words += [] if self.network else ["--unshare-net"]
        # Root would keep every right over the mounts. It needs this one to be root in a nested sandbox.
        words += ["--cap-drop", "ALL", "--cap-add", "CAP_SETFCAP"] if os.getuid() == 0 else []
        words += chain.from_iterable(self._mounts())
        words += ["--chdir", cwd] if cwd else []
        return [*map(str, words), "--"]

    def _mounts(self) -> Iterator[Mount]:
        installed = (*SYSTEM_FOLDERS, python_home(), *self.installations)
        programs = self.programs + (_NAME_SERVICE if self.network else ())
        outside = [path for path in dict.fromkeys(map(Path.resolve, programs)) if not is_inside(path, installed)]
        yield from (("--dev", "/dev"), ("--proc", "/proc"), ("--dir", "/tmp"))
        yield from _allow_nested_proc()
        links = links_outside(programs + self.spellings, installed)
        yield from (("--symlink", target, link) for link, target in links.items())
        yield from (("--ro-bind-try", path, path) for path in (*installed, *outside))
        for path in self.hidden:
            if path.exists() and is_inside(path, [place.resolve() for place in (*installed, *outside)]):
                yield ("--tmpfs", path) if path.is_dir() else ("--ro-bind", os.devnull, path)
        yield from self.further
        yield from (("--tmpfs", path) for path in self.empty)
        yield from (("--ro-bind-try", path, path) for path in self.readable)
        yield from (("--bind-try", path, path) for path in self.writable)
        yield from (("--ro-bind-try", path, path) for path in self.guarded)


def is_inside(path: Path, folders: Iterable[Path]) -> bool:
    return any(map(path.is_relative_to, folders))


@cache
def with_libraries(program: Path) -> tuple[Path, ...]:
    """Return the program and the shared libraries that it loads, which conda and Homebrew keep beside it."""
    if is_inside(program.resolve(), SYSTEM_FOLDERS) or not (ldd := shutil.which("ldd")):
        return (program,)
    listing = subprocess.run([ldd, program.resolve()], env={}, capture_output=True, text=True, check=False).stdout
    return program, *(Path(os.path.normpath(path)) for path in re.findall(r"=> (/.*) \(0x", listing))


@lru_cache(maxsize=64)
def links_outside(paths: tuple[Path, ...], mounted: tuple[Path, ...]) -> dict[Path, Path]:
    """Return the target of each link that is followed on the way to the paths, unless it lies in what is mounted."""
    links, waiting = dict[Path, Path](), list(paths)
    for path in waiting:
        for step in filter(os.path.islink, (*reversed(path.parents), path)):
            if (link := Path(os.path.realpath(step.parent), step.name)) not in links:
                links[link] = Path(os.path.normpath(link.parent / link.readlink()))
                waiting.append(links[link])
    return {link: target for link, target in links.items() if not is_inside(link, mounted)}


def _allow_nested_proc() -> Iterator[Mount]:
    """Let an agent's own sandbox mount /proc inside this one.

    Linux allows that only while some mount of /proc has nothing mounted over its parts, and for root bubblewrap covers
    /proc/sys. So the host's is mounted as well, under a folder that is then covered. No path leads to it, and a nested
    namespace cannot undo its parent's mounts.
    """
    if os.getuid() == 0:
        yield "--bind", "/proc", f"{_COVERED}/proc"
        yield "--tmpfs", _COVERED
