"""The worker's side: one run's harness, kept open for as long as the coordinator renews its lease."""

import asyncio
import pickle
import traceback
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

from distributed import WorkerPlugin

from cib_bench.formats.design import AgentRow
from cib_bench.formats.evidence import Agent, Ending, Transcript, Usage
from cib_bench.formats.version import __version__
from cib_bench.runner.agent_setup import open_agent
from cib_bench.runner.cluster import MOST_JOBS
from cib_bench.runner.credentials import describe
from cib_bench.runner.options import RunOptions
from cib_bench.runner.preflight import preflight
from cib_bench.runner.trial import run_trial
from cib_bench.trials.tokens import Tokens
from cib_bench.trials.trial import Trial, trial_of

T = TypeVar("T")


class ClosedError(Exception):
    """The station is gone, and did nothing of what was asked."""


async def enlist(name: str, version: str, lease_seconds: float, dask_worker: Any) -> str:
    """Set up a station, if the versions agree. Every version must keep its module, name and signature."""
    if version == __version__:
        await dask_worker.plugin_add(plugin=Station(dask_worker, name, lease_seconds), name=name)
    return __version__


async def answer(name: str, request: bytes, dask_worker: Any) -> bytes:
    """Call a station's method. Errors go back as values, since Dask logs the arguments of a call that raises."""
    if not (station := dask_worker.plugins.get(name)):
        return pickle.dumps(ClosedError())
    method, arguments = pickle.loads(request)
    try:
        return pickle.dumps(await method(station, *arguments))
    except Exception as error:
        error.add_note(traceback.format_exc())
        return pickle.dumps(error)


class Station(WorkerPlugin):
    """Its methods run on the worker's event loop. It is a plugin so that a worker that shuts down closes it."""

    def __init__(self, worker: Any, name: str, lease_seconds: float) -> None:
        self._worker, self._name, self._lease_seconds = worker, name, lease_seconds
        self._threads = ThreadPoolExecutor(MOST_JOBS)  # Not the worker's own, where a trial could queue.
        self._stack = ExitStack()
        self._halts: dict[str, Ending] = {}
        self._usage: dict[str, Usage] = {}
        self._is_cap_spent = False
        self._workspaces: dict[str | None, Trial] = {}
        self._closed = False
        self._lease = asyncio.create_task(self._expire())

    async def renew(self) -> dict[str, Usage]:
        """Return what each attempt under way has used, by its ticket, in case this worker is lost."""
        self._lease.cancel()
        self._lease = asyncio.create_task(self._expire())
        return dict(self._usage)

    async def open(self, options: RunOptions, private: Sequence[Path]) -> tuple[Agent, str]:
        """Returns the agent, and how this worker reaches the model."""

        def open_here() -> None:
            self._agent_setup = self._stack.enter_context(open_agent(options, *private))

        await self._in_thread(open_here)
        return self._agent_setup.agent, describe(self._agent_setup.settings.endpoint)

    async def preflight(self, rows: Sequence[Trial], jobs: int) -> list[str]:
        """It keeps the trials' workspaces, so that an attempt need send only its row."""
        self._workspaces |= {trial.workspace_digest: trial for trial in rows}
        return await self._in_thread(lambda: preflight(self._agent_setup, rows, jobs))

    async def everyday_warnings(self) -> list[str]:
        return await self._in_thread(self._agent_setup.everyday_warnings)

    async def attempt(self, ticket: str, row: AgentRow, tokens: Tokens, timeout: float) -> Transcript:
        def halt() -> Ending | None:
            return self._halts.get(ticket) or ("interrupted" if self._closed else None)

        def meter(usage: Usage) -> bool:
            self._usage[ticket] = usage
            return self._is_cap_spent

        trial = trial_of(row, self._workspaces.get(getattr(row, "workspace", None)))
        try:
            return await self._in_thread(lambda: run_trial(self._agent_setup, trial, tokens, timeout, halt, meter))
        finally:
            self._usage.pop(ticket, None)

    async def halt(self, ticket: str, ending: Ending) -> None:
        """It holds even if it overtakes its attempt."""
        self._halts[ticket] = ending

    async def note_cap_spent(self) -> None:
        self._is_cap_spent = True

    async def close(self) -> None:
        if self._name in self._worker.plugins:
            await self._worker.plugin_remove(name=self._name)

    async def teardown(self, worker: Any) -> None:
        self._closed = True
        self._lease.cancel()
        await asyncio.to_thread(self._threads.shutdown)
        await asyncio.to_thread(self._stack.close)

    async def _expire(self) -> None:
        await asyncio.sleep(self._lease_seconds)
        await asyncio.shield(self.close())

    def _in_thread(self, work: Callable[[], T]) -> Awaitable[T]:
        return asyncio.wrap_future(self._threads.submit(work))
