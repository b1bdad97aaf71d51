"""Calls to a scheduler's workers.

None of them is a Dask task, which the scheduler may steal or run again, and so pay for a call that is on no record.
`Client.run` goes to one named worker, once.
"""

import asyncio
import pickle
import secrets
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress
from threading import Thread
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import distributed

from cib_bench.formats.errors import InputError, SetupError
from cib_bench.formats.evidence import Usage
from cib_bench.formats.version import __version__
from cib_bench.runner.cluster.station import ClosedError, Station, answer, enlist

P = ParamSpec("P")
T = TypeVar("T")

LEASE_SECONDS = 30.0
"""After this long a silence, either side takes the other for dead."""

CONNECT_SECONDS = 10.0
POLL_SECONDS = 0.05
_RENEWALS_PER_LEASE = 6
_LAST_WORDS_SECONDS = 3.0
_INSTALL = f"Install cib-bench[dask] {__version__} and one version of the agent on every worker, and restart them."


class LostError(Exception):
    """No answer will come. The worker may have done what was asked."""


class Scheduler:
    def __init__(self, client: Any) -> None:
        self._client = client

    def workers(self) -> dict[str, int] | None:
        """The threads of each worker, by its address. None if the scheduler does not answer."""
        threads: Future[dict[str, int]] = self._start(self._client.nthreads)
        try:
            return threads.result(CONNECT_SECONDS)
        except Exception:  # A client that has given up fails in many ways.
            threads.cancel()
            return None

    def run(self, address: str, function: Callable[..., Awaitable[T]], *arguments: object) -> Future[dict[str, T]]:
        return self._start(lambda: self._client.run(function, *arguments, workers=[address]))

    def _start(self, call: Callable[[], Awaitable[T]]) -> Future[T]:
        async def on_its_loop() -> T:
            return await call()

        return asyncio.run_coroutine_threadsafe(on_its_loop(), self._client.loop.asyncio_loop)


@contextmanager
def connect(address: str) -> Iterator[Scheduler]:
    client_type: Any = distributed.Client
    connected: Future[Any] = Future()

    def dial() -> None:
        try:
            connected.set_result(client_type(address, timeout=CONNECT_SECONDS, set_as_default=False, name="cib"))
        except Exception as error:
            connected.set_exception(error)

    # Dask's timeout leaves out its handshake, so it would wait for ever on a port that accepts and says nothing.
    Thread(target=dial, daemon=True).start()
    try:
        client = connected.result(CONNECT_SECONDS)
    except Exception as error:  # What listens there may be anything.
        raise SetupError(
            f"no Dask scheduler answers at {address}: {str(error) or f'no greeting in {CONNECT_SECONDS:g} s'}",
            "Start one with `dask scheduler`, and give the address that it prints, not its dashboard's.",
        ) from None
    try:
        yield Scheduler(client)
    finally:
        with suppress(OSError):
            client.close(timeout=CONNECT_SECONDS)


class Link:
    """To one station on one worker. Once lost it stays lost, and the worker can come back under a new one."""

    def __init__(self, scheduler: Scheduler, address: str) -> None:
        self.address = address
        self.lost_at: float | None = None
        self.usage: dict[str, Usage] = {}
        """Of the attempts that were under way when the lease was last renewed, by ticket."""
        self._scheduler = scheduler
        self._name = f"cib-{secrets.token_hex(8)}"
        self._heard_at = time.monotonic()
        self._registered = False
        self._renewal: Future[dict[str, bytes]] | None = None

    def register(self) -> None:
        try:
            version = self._wait(self._scheduler.run(self.address, enlist, self._name, __version__, LEASE_SECONDS))
        except LostError as lost:
            if isinstance(cause := lost.__cause__, OSError | None):
                raise
            raise SetupError(f"the worker {self.address} cannot load cib-bench: {cause}", _INSTALL) from None
        if version != __version__:
            raise self.mismatch(f"cib-bench {version}", f"the coordinator has {__version__}")
        self._registered = True

    def mismatch(self, has: str, others: str) -> SetupError:
        return SetupError(f"the worker {self.address} has {has}, but {others}", _INSTALL)

    def send(
        self, method: Callable[Concatenate[Station, P], Awaitable[object]], *arguments: P.args, **_: P.kwargs
    ) -> Future[dict[str, bytes]]:
        return self._scheduler.run(self.address, answer, self._name, pickle.dumps((method, arguments)))

    def ask(self, method: Callable[Concatenate[Station, P], Awaitable[T]], *arguments: P.args, **_: P.kwargs) -> T:
        return cast(T, self.receive(self.send(method, *arguments, **_)))

    def receive(self, call: Future[dict[str, bytes]], give_up: Callable[[], bool] = lambda: False) -> object:
        """The method's result, or its error with the worker's name."""
        result = pickle.loads(self._wait(call, give_up))
        if isinstance(result, ClosedError):
            self.lose()
        if isinstance(result, Exception):
            raise _named(result, self.address)
        return result

    def keep_alive(self) -> None:
        """Renew the lease when that is due. It never waits."""
        if self._renewal and self._renewal.done():
            with suppress(ClosedError, CancelledError):
                if not self._renewal.exception():  # One that fails is tried again, until the lease is over.
                    self.usage = cast(dict[str, Usage], self.receive(self._renewal))
                    self._heard_at = time.monotonic()
            self._renewal = None
        silence = time.monotonic() - self._heard_at
        if silence > LEASE_SECONDS:
            self.lose()
        elif self._registered and not self._renewal and silence > LEASE_SECONDS / _RENEWALS_PER_LEASE:
            self._renewal = self.send(Station.renew)

    def lose(self) -> None:
        self.lost_at = self.lost_at or time.monotonic()

    def _wait(self, call: Future[dict[str, T]], give_up: Callable[[], bool] = lambda: False) -> T:
        while not wait([call], POLL_SECONDS).done:
            # A worker that is shutting down may still hand in its transcripts.
            if give_up() or (self.lost_at and time.monotonic() > self.lost_at + _LAST_WORDS_SECONDS):
                call.cancel()
                break
        if call.cancelled() or call.exception():
            self.lose()
            raise LostError from (None if call.cancelled() else call.exception())
        return call.result()[self.address]


def _named(error: Exception, address: str) -> Exception:
    where = f"on the worker {address}"
    if isinstance(error, SetupError):
        return type(error)(f"{where}: {error.cause}", error.fix)
    if isinstance(error, InputError):
        return error.of([problem._replace(cause=f"{where}: {problem.cause}") for problem in error.problems])
    error.add_note(f"It happened {where}.")
    return error
