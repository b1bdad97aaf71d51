"""Runs an agent and reports what its commands start: `follow.py SOCKET MARK WANTED PROGRAM [ARGUMENT...]`.

A shell's trace cannot tell how a command ended, or what `make` starts by its path. So this script follows every process
with Linux's ptrace, which stops one only as it forks, starts a program, gets a signal or ends. A process belongs to the
model's commands if its environment or an ancestor's has the text MARK. If its words, joined by NUL, also match the
pattern WANTED, its start and its end are each written to SOCKET as a line of JSON, and it is held until a byte
comes back.

It imports only the standard library, so that it starts fast. Whatever it follows ends with it.
"""

import ctypes
import json
import os
import re
import signal
import sys

_CONTINUE, _SEIZE, _LISTEN = 7, 0x4206, 0x4208
_FORKS, _EXECS, _KILL_AT_EXIT = 0x2 | 0x4 | 0x8, 0x10, 0x100000
_EXEC_EVENT, _STOP_EVENT = 4, 128
_THREADS_TOO = 0x40000000
_STOPPING = (signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)
_NAME_BYTES = 15

_libc = ctypes.CDLL(None, use_errno=True)


def _ptrace(request: int, pid: int, data: int = 0) -> bool:
    return not _libc.ptrace(ctypes.c_long(request), ctypes.c_long(pid), None, ctypes.c_void_p(data))


def _read(pid: int, name: str) -> bytes:
    with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
        return file.readall()


class Follower:
    def __init__(self, socket: int, mark: str, wanted: str) -> None:
        self._socket, self._mark, self._wanted = socket, os.fsencode(f"\0{mark}"), re.compile(wanted)
        self._programs: dict[int, tuple[str, int | None] | None] = {}
        """For a process of the model's: its program's name, and the nearest process that was reported."""
        self._reported: set[int] = set()

    def follow(self, first: int) -> int:
        """Return the exit code of the first process, once it has ended."""
        while True:
            # Until a process is reaped here, its parent does not learn that it has ended.
            ready = os.waitid(os.P_ALL, 0, os.WEXITED | os.WSTOPPED | os.WNOWAIT | _THREADS_TOO)
            assert ready is not None
            pid = ready.si_pid
            if ready.si_code in (os.CLD_EXITED, os.CLD_KILLED, os.CLD_DUMPED):
                code = ready.si_status + (0 if ready.si_code == os.CLD_EXITED else 128)
                self._ended(pid, code)
                os.waitpid(pid, _THREADS_TOO)
                if pid == first:
                    return code
            else:
                self._resume(pid, event=ready.si_status >> 8, number=ready.si_status & 0xFF)

    def _resume(self, pid: int, event: int, number: int) -> None:
        if event == _EXEC_EVENT:
            try:
                self._started(pid)
            except (FileNotFoundError, ProcessLookupError, PermissionError):
                self._programs.pop(pid, None)  # It was killed meanwhile, or is a program that may not be read.
        if event == _STOP_EVENT and number in _STOPPING:
            _ptrace(_LISTEN, pid)
        else:
            _ptrace(_CONTINUE, pid, 0 if event else number)

    def _started(self, pid: int) -> None:
        starter = self._program_of(pid)
        if not starter and self._mark not in b"\0" + _read(pid, "environ"):
            self._programs[pid] = None
            return
        by, within = starter or ("", None)
        words, name = _read(pid, "cmdline").removesuffix(b"\0").split(b"\0"), _read(pid, "comm")[:-1]
        # The kernel puts a script's interpreter before its words, and names the process after the script.
        at = next((at for at, word in enumerate(words[:3]) if os.path.basename(word)[:_NAME_BYTES] == name), 0)
        texts = [word.decode(errors="replace") for word in words[at:]]
        if self._wanted.search("\0".join(texts)):
            folder = os.readlink(f"/proc/{pid}/cwd".encode()).decode(errors="replace")
            self._report(pid=pid, words=texts, folder=folder, by=by, within=within)
            self._reported.add(within := pid)
        self._programs[pid] = name.decode(errors="replace"), within

    def _program_of(self, pid: int) -> tuple[str, int | None] | None:
        """Return what is known of the process, or of the nearest ancestor that has started a program."""
        while pid > 1 and pid not in self._programs:
            pid = int(_read(pid, "stat").rpartition(b")")[2].split()[1])
        return self._programs.get(pid)

    def _ended(self, pid: int, code: int) -> None:
        self._programs.pop(pid, None)
        if pid in self._reported:
            self._reported.remove(pid)
            self._report(pid=pid, status=code)

    def _report(self, **record: object) -> None:
        line = f"{json.dumps(record)}\n".encode()
        while line:
            line = line[os.write(self._socket, line) :]
        if not os.read(self._socket, 1):
            sys.exit("nobody listens to the record of processes any more")


def main(socket: str, mark: str, wanted: str, *command: str) -> int:
    os.set_inheritable(int(socket), False)
    wait, go = os.pipe()
    if not (first := os.fork()):
        os.close(go)
        if not os.read(wait, 1):
            os._exit(1)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, which a program would inherit.
            signal.signal(number, signal.SIG_DFL)
        os.execv(command[0], command)
    if not _ptrace(_SEIZE, first, _FORKS | _EXECS | _KILL_AT_EXIT):
        sys.exit(f"ptrace: {os.strerror(ctypes.get_errno())}")
    os.write(go, b".")
    return Follower(int(socket), mark, wanted).follow(first)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
