"""Records the activity of a trial: the programs that start and end, and the changes to files between those moments."""

import os
import select
import socket
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import msgspec

from cib_bench.formats import limits
from cib_bench.formats.activity import Activity, Process
from cib_bench.formats.errors import SetupError
from cib_bench.sandbox.changes import ChangeLog
from cib_bench.sandbox.trace import trace_mark
from cib_bench.system.folders import TrialFolder, fresh_folder
from cib_bench.system.process import Launch, run_briefly

_PAUSE_SECONDS = 0.25
"""Between looks at the files. A change is dated by the file's own time, so only a second change within it is lost."""
_MOST_BUSY = 0.02
"""The share of the time that looking at a large project may take."""


class Recorder:
    """A followed process is held at its start and its end while the files are looked at."""

    def __init__(self, folder: TrialFolder, changes: ChangeLog | None, programs: str | None) -> None:
        """`programs` is a pattern for the words of the processes to record. With none, nothing is followed."""
        self._folder, self._changes, self._programs = folder, changes, programs
        self._processes: list[Process] = []
        self._running: dict[int, list[int]] = {}
        """By process id: the programs that it has been, as places in the list."""
        self._busy = Lock()

    @property
    def starts(self) -> int:
        return len(self._processes)

    @property
    def is_full(self) -> bool:
        return self.starts >= limits.PROCESSES

    @contextmanager
    def recording(self, launch: Launch) -> Iterator[Launch]:
        """Yield the launch to run in its place, and record until that has ended."""
        if self._programs and (fault := following_fault()):
            raise fault
        ours, theirs = socket.socketpair()
        with ours, theirs, ThreadPoolExecutor(1) as thread:
            listening = thread.submit(self._listen, ours)
            try:
                yield _followed(launch, self._folder, theirs.fileno(), self._programs) if self._programs else launch
            finally:
                theirs.shutdown(socket.SHUT_RDWR)
                listening.result()
        self._running.clear()

    def activity(self) -> Activity:
        with self._busy:
            self._now()
            files = self._changes.result() if self._changes else Activity()
            return msgspec.structs.replace(files, processes=tuple(self._processes))

    def _listen(self, follower: socket.socket) -> None:
        pause, watch = _PAUSE_SECONDS, select.poll()
        watch.register(follower, select.POLLIN)
        try:
            with follower.makefile("rb") as lines:
                while True:
                    line = lines.readline() if watch.poll(pause * 1000) else None
                    if line is not None and not line.endswith(b"\n"):
                        return
                    began = time.thread_time()
                    with self._busy:
                        now = self._now()
                        if line:
                            self._take(msgspec.json.decode(line), now)
                    pause = max(_PAUSE_SECONDS, (time.thread_time() - began) / _MOST_BUSY)
                    if line:
                        follower.send(b".")
        except ConnectionError:
            return  # The agent was ended while a process was held.
        finally:
            follower.close()  # After a fault here too, so that no process is held for ever.

    def _now(self) -> float:
        return self._changes.scan() if self._changes else time.time()

    def _take(self, record: dict[str, Any], now: float) -> None:
        if "status" in record:
            for at in self._running.pop(record["pid"], ()):
                self._processes[at] = msgspec.structs.replace(self._processes[at], end=now, status=record["status"])
        elif not self.is_full:
            within = self._running.get(record["within"], [None])[-1]
            words = tuple(word[: limits.EXCERPT_CHARS] for word in record["words"])
            self._running.setdefault(record["pid"], []).append(len(self._processes))
            self._processes.append(
                Process(words=words, folder=record["folder"], by=record["by"], within=within, start=now)
            )


def _followed(launch: Launch, folder: TrialFolder, descriptor: int, programs: str) -> Launch:
    script = Path(__file__).with_name("follow.py")
    follower = (folder.tools / "python3", "-I", "-S", script, descriptor, trace_mark(folder), programs)
    return replace(launch, argv=(*map(str, follower), *launch.argv), confined=True, descriptors=(descriptor,))


@cache
def following_fault() -> SetupError | None:
    """Return why processes cannot be followed on this machine, if they cannot."""
    cause = "a rule about a command needs Linux's ptrace, to see how each command ends and which changes it makes"
    if sys.platform != "linux":
        return SetupError(cause, "Run the check on Linux, such as in CI or in a virtual machine.")
    with fresh_folder() as folder, open(os.devnull, "rb") as nobody:
        launch = Launch(("/bin/sh", "-c", ":"), folder.workspace, folder.environment(), folder.root)
        works, said = run_briefly(_followed(launch, folder, nobody.fileno(), "."))
    fix = "Run cib outside any debugger, with the sysctl kernel.yama.ptrace_scope at 0 or 1."
    return None if works else SetupError(f"{cause}, and it is not allowed here: {said[-200:]}", fix)
