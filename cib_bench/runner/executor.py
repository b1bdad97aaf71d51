"""The seam between the run, which holds the key and the folder, and the machines where attempts are made."""

import os
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Protocol, TypeVar

from cib_bench.agents import adapter_type
from cib_bench.formats import limits
from cib_bench.formats.errors import InputError, Problem
from cib_bench.formats.evidence import Agent, Transcript
from cib_bench.formats.run_record import CloudConfigRecord
from cib_bench.runner.agent_setup import AgentSetup, open_agent
from cib_bench.runner.cluster import check_usage
from cib_bench.runner.credentials import describe
from cib_bench.runner.options import Progress, RunOptions, flag_name
from cib_bench.runner.preflight import preflight
from cib_bench.runner.trial import Halt, Meter, run_trial
from cib_bench.trials.tokens import Tokens
from cib_bench.trials.trial import Trial

_START_CPU_SECONDS = 0.22
_UNHEARD = Progress().warn
Trial_contra = TypeVar("Trial_contra", contravariant=True)


class Executor(Protocol[Trial_contra]):
    agent: Agent
    cloud_config: CloudConfigRecord | None
    route: str
    """How the model is reached, in words."""
    model_note: str | None
    """The model and effort with where they came from, if the run could have chosen them."""

    def preflight(self, rows: Sequence[Trial_contra], jobs: int) -> list[str]:
        """Raise `SetupError` unless trials can work. Returns warnings."""

    def everyday_warnings(self) -> list[str]:
        """Where the user's own agent would not treat a skill as it does in trials."""

    def attempt(self, row: Trial_contra, tokens: Tokens, timeout: float, halt: Halt, meter: Meter) -> Transcript | None:
        """Make exactly one attempt, and wait for it. Several threads call this. None means that it was lost."""


class LocalExecutor:
    def __init__(self, agent_setup: AgentSetup) -> None:
        self._agent_setup = agent_setup
        self._next_start = 0.0
        self._starting = Lock()
        self.agent = agent_setup.agent
        self.cloud_config = agent_setup.settings.cloud_config.record if agent_setup.settings.cloud_config else None
        self.route = describe(agent_setup.settings.endpoint)
        self.model_note = None if self.agent.scripted else f"Model: {agent_setup.describe_model()}"

    def preflight(self, rows: Sequence[Trial], jobs: int) -> list[str]:
        return preflight(self._agent_setup, rows, jobs)

    def everyday_warnings(self) -> list[str]:
        return self._agent_setup.everyday_warnings()

    def attempt(self, row: Trial, tokens: Tokens, timeout: float, halt: Halt, meter: Meter) -> Transcript:
        # Agents that start together fight over the processors, and then stay in step for the whole run.
        with self._starting:
            start = max(time.monotonic(), self._next_start)
            self._next_start = start + _START_CPU_SECONDS / (os.cpu_count() or 1)
        while time.monotonic() < start and not halt():
            time.sleep(0.02)
        return run_trial(self._agent_setup, row, tokens, timeout, halt, meter)


@contextmanager
def open_executor(
    options: RunOptions, *private: Path, warn: Callable[[str], None] = _UNHEARD
) -> Iterator[Executor[Trial]]:
    """`warn` hears, from any thread, of workers that are lost or left out while the run goes on."""
    if for_chat := options.given("chat"):
        cause = f"{flag_name(for_chat[0])} is for the single-turn suites, which --suite names"
        raise InputError(f"{cause}; this design runs an agent, chosen with --backend")
    if options.scheduler is None:
        with open_agent(options, *private) as agent_setup:
            yield LocalExecutor(agent_setup)
        return
    check_usage(options.scheduler, options)
    from cib_bench.runner.cluster.coordinator import open_cluster

    with open_cluster(options.scheduler, options, private, warn) as cluster:
        yield cluster


def check_prompts(backend: str, trials: Collection[Trial]) -> None:
    """Refuse, before any call, the prompts and tasks that the agent could not be given safely."""
    if not adapter_type(backend).runs_tasks and any(trial.question.task for trial in trials):
        raise InputError(f"the backend {backend} cannot run tasks; use --backend direct-codex or claude-code")
    prompts = {turn: trial.case_id for trial in trials for turn in trial.turns}
    faults = ((case, adapter_type(backend).prompt_fault(prompt)) for prompt, case in prompts.items())
    if problems := [Problem(f"case {case}: {fault}") for case, fault in faults if fault]:
        raise InputError.of(problems[: limits.PROBLEMS])
