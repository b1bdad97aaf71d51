"""Runs an agent so that nothing of it outlives the trial."""

import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TypeVar

import psutil

from cib_bench.formats.errors import SetupError

T = TypeVar("T")

_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 0.1
_GRACE_SECONDS = 2.0
_HELPER_SECONDS = 60.0
_WRAPPER_SECONDS = 20.0
_INHERITED_PATHS = ("HOME", "TMPDIR", "PATH")


@dataclass(frozen=True)
class Launch:
    argv: tuple[str, ...]
    cwd: Path
    env: dict[str, str] = field(repr=False)
    root: Path
    """The folder that `env` points into. It marks every descendant, wherever that has been reparented."""
    confined: bool = False
    """Whether the first process is only a sandbox around the program."""
    descriptors: tuple[int, ...] = ()
    """Open files that it inherits."""


@contextmanager
def started(
    launch: Launch, stdin: IO[bytes] | int, stdout: IO[bytes] | int, stderr: IO[bytes] | int
) -> Iterator[subprocess.Popen[bytes]]:
    """Start a process, and end its whole tree on the way out, after a normal exit too."""
    older = frozenset(psutil.pids())
    try:
        process = subprocess.Popen(
            launch.argv,
            cwd=launch.cwd,
            env=launch.env,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            pass_fds=launch.descriptors,
            start_new_session=True,
        )
    except OSError as error:
        raise SetupError(f"{launch.argv[0]} cannot be started: {error.strerror}", "Check --agent-bin.") from None
    with process:
        try:
            yield process
        finally:
            if process.poll() is None:
                _end_group(process, confined=launch.confined)
            end_strays(launch.root, older)


def supervise(process: subprocess.Popen[bytes], reason_to_stop: Callable[[], T | None]) -> T | None:
    """Wait until the process exits, and return None, or until there is a reason to stop it, and return that."""
    start = time.monotonic()
    while process.poll() is None:
        if (reason := reason_to_stop()) is not None:
            return reason
        # An agent that has run for long is mostly waiting for its model, and many are watched at once.
        pause = min(max((time.monotonic() - start) / 10, _SHORTEST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
        _sleep_unless_it_exits(process, pause)
    return None


def _sleep_unless_it_exits(process: subprocess.Popen[bytes], seconds: float) -> None:
    try:
        descriptor = os.pidfd_open(process.pid)
    except (AttributeError, OSError):  # Only Linux has it, and some containers forbid it.
        time.sleep(seconds)
        return
    try:
        watch = select.poll()
        watch.register(descriptor, select.POLLIN)
        watch.poll(seconds * 1000)
    finally:
        os.close(descriptor)


def run_briefly(launch: Launch) -> tuple[bool, str]:
    """Run a short helper command. Returns whether it succeeded, and what it printed."""
    with started(launch, subprocess.DEVNULL, subprocess.PIPE, subprocess.STDOUT) as process:
        try:
            output = process.communicate(timeout=_HELPER_SECONDS)[0]
        except subprocess.TimeoutExpired:
            return False, f"no answer in {_HELPER_SECONDS:.0f} s"
    return process.returncode == 0, output.decode(errors="replace").strip()


def program_behind(launch: Launch, name: str) -> Path | None:
    """Return the executable that `launch` runs. If that is a script, return the one with `name` in its path.

    Wrappers differ by package manager, so this watches what the script starts. The command must wait on an open stdin.
    """
    with open(launch.argv[0], "rb") as file:
        if file.read(2) != b"#!":
            return Path(launch.argv[0]).resolve()
    deadline = time.monotonic() + _WRAPPER_SECONDS
    with started(launch, subprocess.PIPE, subprocess.DEVNULL, subprocess.DEVNULL) as wrapper:
        while wrapper.poll() is None and time.monotonic() < deadline:
            with suppress(psutil.Error):
                family = psutil.Process(wrapper.pid)
                for process in (family, *family.children(recursive=True)):
                    path = Path(process.exe())
                    # Claude Code's own installer names the file after its version, in `claude/versions`.
                    if name in path.name or path.parent.parts[-2:] == (name, "versions"):
                        return path
            _sleep_unless_it_exits(wrapper, _SHORTEST_PAUSE_SECONDS)
    return None


def end_strays(root: Path, older: Set[int] = frozenset()) -> None:
    """Kill the processes that inherited an environment pointing into `root`.

    Commands run in sessions of their own and helpers get reparented, so neither group nor ancestry finds them all.
    """
    marker = f"{root}{os.sep}"
    deadline = time.monotonic() + _GRACE_SECONDS
    while time.monotonic() < deadline:
        found = False
        for pid in set(psutil.pids()) - older - {os.getpid()}:
            with suppress(psutil.Error, OSError):
                stray = psutil.Process(pid)
                environment = stray.environ()
                if any(marker in environment.get(name, "") for name in _INHERITED_PATHS):
                    stray.kill()
                    found = True
        if not found:
            return
        time.sleep(0.01)


def _end_group(process: subprocess.Popen[bytes], *, confined: bool) -> None:
    """Send SIGTERM, which lets the agent flush its records and end its own commands, and then SIGKILL."""
    with suppress(ProcessLookupError, PermissionError, psutil.Error):
        if confined:  # A sandbox would end at once, and take the agent with it.
            for inside in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    inside.terminate()
        else:
            os.killpg(process.pid, signal.SIGTERM)
    try:
        process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
