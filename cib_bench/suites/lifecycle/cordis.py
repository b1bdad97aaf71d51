"""One Node process, which runs `cordis_host.mjs` for as long as the engine is open.

The plugins hold no code of a task's or of a model's, so nothing that goes wrong in Node is an answer's fault. It is
always a `SetupError`, and never the status `runtime_failure`.
"""

import json
import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from cib_bench.formats.errors import SetupError
from cib_bench.suites.lifecycle.execution import Engine, Final
from cib_bench.suites.lifecycle.records import Leaf, Provider, SlotValue, Spec
from cib_bench.system.folders import scratch_folder
from cib_bench.system.process import Launch, started

T = TypeVar("T")

VERSION = "4.0.0-rc.11"

_INSTALL = f"Run `npm install --save-exact cordis@{VERSION}` here, or name a node_modules that has it in NODE_PATH."
_REPLY_SECONDS = 60.0
_LOG_CHARACTERS = 2000


class _World(Struct, kw_only=True):
    """A request. Slot values travel as JSON text, since JavaScript would round a large integer."""

    slots: list[tuple[str, str]]
    providers: Sequence[Provider]
    decoy: str
    leaves: list[Leaf]
    """In the order of starting."""
    disposals: list[str]
    query_provider: str
    schedules: list[tuple[str, ...]]


class _Greeting(Struct):
    version: str | None


class _Ending(Struct):
    slots: list[tuple[str, str]]
    active: frozenset[str]


@contextmanager
def cordis_engine() -> Iterator[Engine]:
    """An engine backed by the `cordis` that Node finds from the working directory or NODE_PATH."""
    node = shutil.which("node")
    if node is None:
        raise SetupError("The cordis engine needs Node, which is not on PATH.", f"Install Node 20 or later. {_INSTALL}")
    with scratch_folder() as root:
        env = {name: os.environ[name] for name in ("PATH", "NODE_PATH") if name in os.environ}
        env["HOME"] = str(root / "home")
        launch = Launch((node, str(Path(__file__).with_name("cordis_host.mjs")), VERSION), Path.cwd(), env, root)
        log = root / "stderr"
        with log.open("wb") as stderr, started(launch, subprocess.PIPE, subprocess.PIPE, stderr) as process:
            host = _Host(process, log)
            host.check_version()
            yield host.run


class _Host:
    def __init__(self, process: subprocess.Popen[bytes], log: Path) -> None:
        self._process = process
        self._log = log
        self._turn = threading.Lock()

    def check_version(self) -> None:
        found = self._exchange(b"", _Greeting).version
        if found != VERSION:
            what = "none" if found is None else f"cordis {found}"
            raise SetupError(f"The cordis engine needs cordis {VERSION}, but Node finds {what}.", _INSTALL)

    def run(self, spec: Spec, disposals: Sequence[str]) -> dict[str, Final]:
        leaves = {leaf.name: msgspec.structs.replace(leaf, value=_pack(leaf.value)) for leaf in spec.leaves}
        world = _World(
            slots=[(slot, _pack(value)) for slot, value in spec.base_slots.items()],
            providers=spec.providers,
            decoy=spec.decoy,
            leaves=[leaves[name] for name in spec.startup_order],
            disposals=list(disposals),
            query_provider=spec.query_provider,
            schedules=list(spec.schedules.values()),
        )
        endings = self._exchange(_line(world), list[_Ending])
        return {
            label: Final({slot: msgspec.json.decode(value) for slot, value in ending.slots}, ending.active)
            for label, ending in zip(spec.schedules, endings, strict=True)
        }

    def _exchange(self, request: bytes, reply_type: type[T]) -> T:
        stdin, stdout = self._process.stdin, self._process.stdout
        assert stdin is not None
        assert stdout is not None
        with self._turn, self._watchdog() as overdue:
            with suppress(BrokenPipeError, msgspec.DecodeError):
                # Past the buffer, which would try a dead pipe again as it closes.
                while request:
                    request = request[os.write(stdin.fileno(), request) :]
                return msgspec.json.decode(stdout.readline(), type=reply_type)
            self._kill()  # Or a later request could be given this one's reply.
            self._process.wait()
        cause = f"gave no answer in {_REPLY_SECONDS:g} s" if overdue.is_set() else "failed"
        said = self._log.read_text(encoding="utf-8", errors="replace")[-_LOG_CHARACTERS:]
        raise SetupError(
            f"Node {cause} while it ran Cordis, so nothing was scored.\n{said}".strip(),
            f"Check that Node is version 20 or later. {_INSTALL}",
        )

    @contextmanager
    def _watchdog(self) -> Iterator[threading.Event]:
        """Kills a Node that takes too long, which ends a blocked write as well as a blocked read."""
        overdue = threading.Event()

        def expire() -> None:
            overdue.set()
            self._kill()

        timer = threading.Timer(_REPLY_SECONDS, expire)
        timer.start()
        try:
            yield overdue
        finally:
            timer.cancel()

    def _kill(self) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)  # The group, since `node` may be a wrapper.


def _pack(value: SlotValue) -> str:
    return msgspec.json.encode(value).decode()


def _line(world: _World) -> bytes:
    # In ASCII, since Node's readline also breaks a line at U+2028.
    return f"{json.dumps(msgspec.to_builtins(world))}\n".encode()
