"""The two kinds of trial, an agent's and a chat model's: all that the runner does differently for them."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

from cib_bench.agents import adapter_type, chat
from cib_bench.agents.reader import Reading
from cib_bench.formats.design import DesignFile
from cib_bench.formats.evidence import Agent, Transcript
from cib_bench.runner.chat import open_chat
from cib_bench.runner.defaults import backend_of
from cib_bench.runner.executor import Executor, check_prompts, open_executor
from cib_bench.runner.options import RunOptions, sampling_in
from cib_bench.runner.redact import read_transcript
from cib_bench.suites import get_suite
from cib_bench.suites.interface import Assignment, ChatTrial
from cib_bench.trials.tokens import Tokens

Warn = Callable[[str], None]


class TrialKind(NamedTuple):
    is_agent: bool

    @property
    def has_preflight(self) -> bool:
        return self.is_agent

    def open(
        self, options: RunOptions, design: DesignFile, trials: Collection[Any], private: Sequence[Path], warn: Warn
    ) -> AbstractContextManager[Executor[Any]]:
        """Return an executor for the trials, whose commands cannot read the `private` paths."""
        if not self.is_agent:
            return open_chat(options, design)
        check_prompts(backend_of(options), trials)
        return open_executor(options, *private, warn=warn)

    def read(self, agent: Agent, transcript: Transcript, trial: Assignment, tokens: Tokens) -> Reading:
        """Read a transcript as evidence. It depends on nothing else, so it can be done again later, on any machine."""
        if isinstance(trial, ChatTrial):
            return chat.read_transcript(transcript, trial.messages)
        return read_transcript(adapter_type(agent.backend), transcript, trial, tokens)

    def options_for(self, agent: Agent) -> dict[str, Any]:
        """Return the options that choose this agent again."""
        if self.is_agent:
            return {"backend": agent.backend, "scripted": agent.scripted}
        return {"provider": agent.backend, **sampling_in(agent)}


def trial_kind(suite: str) -> TrialKind:
    return TrialKind(is_agent=get_suite(suite).kind == "agent")


def load_assignments(design: DesignFile) -> tuple[dict[str, Assignment], str]:
    """By id, in their frozen order, and the design's digest."""
    trials, digest = get_suite(design.suite).assignments(design)
    return {trial.id: trial for trial in sorted(trials, key=lambda trial: trial.order)}, digest
