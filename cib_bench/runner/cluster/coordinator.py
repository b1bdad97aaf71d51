"""The coordinator's side: admits workers as they come, and gives each attempt to one of them."""

import math
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Lock, Thread
from typing import cast

from cib_bench.formats.errors import SetupError
from cib_bench.formats.evidence import Agent, Transcript
from cib_bench.formats.run_record import CloudConfigRecord
from cib_bench.runner.cluster.link import POLL_SECONDS, Link, LostError, Scheduler, connect
from cib_bench.runner.cluster.station import ClosedError, Station
from cib_bench.runner.options import RunOptions
from cib_bench.runner.preflight import hardest_to_deliver
from cib_bench.runner.trial import Halt, Meter
from cib_bench.trials.tokens import Tokens
from cib_bench.trials.trial import Trial

WORKER_WAIT_SECONDS = 20.0
_PING_SECONDS = 0.5
_WIND_UP_SECONDS = 15.0


@dataclass
class _Worker:
    link: Link
    threads: int
    route: str | None = None
    """Known once its harness is open."""
    ready: bool = False
    warnings: list[str] = field(default_factory=list)
    refusal: Exception | None = None
    running: int = 0


@contextmanager
def open_cluster(
    address: str, options: RunOptions, private: Sequence[Path], warn: Callable[[str], None]
) -> Iterator["ClusterExecutor"]:
    with connect(address) as scheduler:
        executor = ClusterExecutor(scheduler, options, private, warn)
        try:
            executor.open()
            yield executor
        finally:
            executor.close()


class ClusterExecutor:
    agent: Agent
    route: str
    model_note: str | None = None
    cloud_config: CloudConfigRecord | None = None
    _routes: Sequence[str] = ()
    """Those that `route` names."""

    def __init__(
        self, scheduler: Scheduler, options: RunOptions, private: Sequence[Path], warn: Callable[[str], None]
    ) -> None:
        self._scheduler, self._address, self._warn = scheduler, options.scheduler, warn
        self._options = options.without("coordinator")
        # Only their names, so that a worker that does share this disk hides them from its commands.
        self._private = [path.resolve() for path in private]
        self._workers: dict[str, _Worker] = {}
        self._first: tuple[Agent, str] | None = None
        self._preflight_work: tuple[list[Trial], int] | None = None
        self._under_way = False
        self._answering = True
        self._lock = Lock()
        self._over = Event()
        self._watcher = Thread(target=self._watch, daemon=True)

    def open(self) -> None:
        self._watcher.start()
        routes = sorted({worker.route or "" for worker in self._find_workers(lambda worker: worker.route is not None)})
        self._routes = routes
        self.route = f"the workers of {self._address}, by {' or '.join(routes)}"

    def preflight(self, rows: Sequence[Trial], jobs: int) -> list[str]:
        self._preflight_work = [rows[0], *hardest_to_deliver(rows)], jobs
        workers = self._find_workers(lambda worker: worker.ready)
        self._under_way = True
        return list(dict.fromkeys(warning for worker in workers for warning in worker.warnings))

    def everyday_warnings(self) -> list[str]:
        """Every worker has the same agent, so the first that answers speaks for all."""
        for worker in self._find_workers(lambda worker: worker.route is not None):
            with suppress(LostError, ClosedError):
                return worker.link.ask(Station.everyday_warnings)
        return []

    def attempt(self, row: Trial, tokens: Tokens, timeout: float, halt: Halt, meter: Meter) -> Transcript | None:
        while worker := self._choose(halt):
            try:
                return _attempt_on(worker.link, row, tokens, timeout, halt, meter)
            except ClosedError:
                continue  # It said that it began nothing, so this is still the same attempt.
            except LostError:
                return None
            finally:
                with self._lock:
                    worker.running -= 1
        return None

    def close(self) -> None:
        """A worker that this does not reach closes when its lease ends."""
        self._over.set()
        with self._lock:
            links = [worker.link for worker in self._workers.values() if not worker.link.lost_at]
        wait([link.send(Station.close) for link in links], _WIND_UP_SECONDS)
        for link in links:
            link.lose()
        self._watcher.join(_PING_SECONDS)

    def _find_workers(self, done: Callable[[_Worker], bool]) -> list[_Worker]:
        """Wait for every worker that is there. Nothing is paid for yet, so one that is refused refuses the run."""
        since = time.monotonic()
        while True:
            with self._lock:
                workers = [worker for worker in self._workers.values() if worker.refusal or not worker.link.lost_at]
            if refusal := next((worker.refusal for worker in workers if worker.refusal), None):
                raise refusal
            if workers and all(map(done, workers)):
                return workers
            self._wait_for_workers(since)

    def _choose(self, halt: Halt) -> _Worker | None:
        """The least busy worker for its size. None if the run halts while there is none."""
        since = time.monotonic()
        while not halt():
            with self._lock:
                if ready := [worker for worker in self._workers.values() if worker.ready and not worker.link.lost_at]:
                    chosen = min(ready, key=lambda worker: (worker.running + 1) / worker.threads)
                    chosen.running += 1
                    return chosen
            self._wait_for_workers(since)
        return None

    def _wait_for_workers(self, since: float) -> None:
        time.sleep(POLL_SECONDS)
        with self._lock:
            workers = list(self._workers.values())
        hope = any(worker.route and not worker.refusal and not worker.link.lost_at for worker in workers)
        if hope or time.monotonic() < since + WORKER_WAIT_SECONDS:
            return
        if not self._answering:
            raise SetupError(f"the scheduler {self._address} no longer answers", "Start it and its workers again.")
        raise next((worker.refusal for worker in workers if worker.refusal), None) or SetupError(
            f"the scheduler {self._address} has had no worker that answers for {WORKER_WAIT_SECONDS:g} s",
            f"Start one with `dask worker {self._address}`, on a machine that has cib-bench and the agent.",
        )

    def _watch(self) -> None:
        while not self._over.is_set():
            listed = self._scheduler.workers()
            self._answering = listed is not None
            with self._lock:
                if not self._over.is_set():
                    self._ping_workers(listed)
            self._over.wait(_PING_SECONDS)

    def _ping_workers(self, listed: dict[str, int] | None) -> None:
        for address, worker in list(self._workers.items()):
            if listed is not None and address not in listed:
                worker.link.lose()
            elif not worker.refusal:
                worker.link.keep_alive()
            if worker.link.lost_at:
                del self._workers[address]
                if listed and address in listed:  # It may be alive after all, with trials that nobody awaits.
                    worker.link.send(Station.close)
                if worker.ready:
                    self._warn(f"lost the worker {address}")
        for address, threads in (listed or {}).items():
            if address not in self._workers:
                self._workers[address] = worker = _Worker(Link(self._scheduler, address), threads)
                Thread(target=self._admit, args=[worker], daemon=True).start()

    def _admit(self, worker: _Worker) -> None:
        link = worker.link
        try:
            link.register()
            agent, route = link.ask(Station.open, self._options, self._private)
            self._require_same(link, agent)
            worker.route = route
            if self._routes and route not in self._routes:
                self._warn(f"the worker {link.address} joins, and reaches the model through {route}")
            while not self._preflight_work:
                if self._over.wait(POLL_SECONDS):
                    return
            rows, jobs = self._preflight_work
            worker.warnings = link.ask(Station.preflight, rows, min(jobs, worker.threads))
            worker.ready = True
        except (LostError, ClosedError):
            pass  # The next ping tries it afresh, if it is still there.
        except Exception as error:
            worker.refusal = error
            if self._under_way:  # Stopping for a latecomer would throw away the trials in flight.
                self._warn(f"a worker is left out: {error}")
                link.send(Station.close)

    def _require_same(self, link: Link, agent: Agent) -> None:
        with self._lock:
            self.agent, first = self._first = self._first or (agent, link.address)
        if agent != self.agent:
            raise link.mismatch(f"{agent.name} {agent.version}", f"{first} has {self.agent.name} {self.agent.version}")


def _attempt_on(link: Link, row: Trial, tokens: Tokens, timeout: float, halt: Halt, meter: Meter) -> Transcript:
    ticket, deadline = secrets.token_hex(8), math.inf

    def give_up() -> bool:
        nonlocal deadline
        if (usage := link.usage.pop(ticket, None)) and meter(usage):
            link.send(Station.note_cap_spent)
        if deadline == math.inf and (ending := halt()):
            link.send(Station.halt, ticket, ending)
            deadline = time.monotonic() + _WIND_UP_SECONDS
        return time.monotonic() > deadline

    return cast(Transcript, link.receive(link.send(Station.attempt, ticket, row.row, tokens, timeout), give_up))
