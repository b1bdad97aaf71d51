"""The runs that an MCP client may start, and how one is watched and stopped."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import anyio
from mcp.server.mcpserver import Context

from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import CibError, InputError, SetupError
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.runner.naming import new_run_id
from cib_bench.runner.options import Progress, RunOptions
from cib_bench.runner.run import Conclusion, Run
from cib_bench.suites import get_suite

_PROGRESS_SECONDS = 1
_MODEL_NAME = r"\w[\w.:/@+\[\]-]{0,199}"


@dataclass(frozen=True, kw_only=True)
class Runs:
    """What the operator settles about runs. A client chooses only the tasks and the model's name."""

    output_dir: Path = Path("results")
    allow_paid: bool = False
    flags: dict[str, Any] = field(default_factory=dict)
    """Fields of `RunOptions`."""
    under_way: threading.Lock = field(default_factory=threading.Lock, init=False)

    def alone(self, design: DesignFile, options: RunOptions, progress: Progress) -> Conclusion:
        """Run the design unless another run is under way, or a client that asks again would pay twice."""
        if not self.under_way.acquire(blocking=False):
            raise InputError("another run is under way; wait for it to end")
        try:
            return Run.start(design, options, progress).conclude(progress)
        finally:
            self.under_way.release()

    def options(self, design: DesignFile, model: str) -> RunOptions:
        has_agent = get_suite(design.suite).kind == "agent"
        run_id = new_run_id(design.suite)
        options = RunOptions(**self.flags, run_id=run_id)
        options = replace(options, output_dir=self.output_dir.absolute() / run_id)
        options = options.without("chat" if has_agent else "agent")
        free = options.without("endpoint")
        no_model = "`scripted:logic`" if has_agent else "`mock`"
        kind, _, policy = model.partition(":")
        if has_agent and kind == "scripted" and policy:
            return replace(free, scripted=policy)
        if not has_agent and model == "mock":
            return replace(free, provider="mock")
        if kind in ("mock", "scripted"):
            raise InputError(f"to run {design.suite} with no model, give {no_model}")
        if not self.allow_paid:
            raise SetupError(
                "a run with a real model costs money, and this server does not allow it",
                f"Give the model {no_model}, or ask the operator to start `cib mcp` with --allow-paid-runs.",
            )
        if not re.fullmatch(_MODEL_NAME, model):  # It goes into an agent's command line and settings.
            raise InputError(f"{model[:200]!r} is not a model's name")
        if not (has_agent or options.provider or options.base_url):
            raise SetupError("this server has no chat endpoint", "Ask the operator to give --provider or --base-url.")
        return replace(options, model=model)


class RunProgress(Progress):
    """Counts trials for the client, and stops a run that the client no longer waits for."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        super().__init__()
        self._tell = tell
        self.done = 0
        self.total: int | None = None
        self.abandoned = False

    def note(self, message: str) -> None:
        self._tell(message)

    def begin(self, record: object, trials: int, jobs: int) -> None:
        self.total = trials
        self._stop_if_abandoned()

    def trial_ended(self, row: EvidenceRow) -> None:
        self.done += 1
        self._stop_if_abandoned()

    def _stop_if_abandoned(self) -> None:
        if self.abandoned:
            raise CibError("the run was cancelled")


async def run_watched(run: Callable[[Progress], Conclusion], watch: RunProgress, context: Context) -> Conclusion:
    async def report_progress() -> None:
        told = -1
        try:
            while True:
                if watch.done > told:
                    told = watch.done
                    await context.report_progress(told, watch.total)
                await anyio.sleep(_PROGRESS_SECONDS)
        finally:
            watch.abandoned = True  # A cancellation reaches this task, but not the run's thread.

    outcome: Conclusion | Exception
    async with anyio.create_task_group() as group:
        group.start_soon(report_progress)
        try:
            outcome = await anyio.to_thread.run_sync(run, watch)
        except Exception as error:  # Raised in here, it would come out wrapped in a group.
            outcome = error
        group.cancel_scope.cancel()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
