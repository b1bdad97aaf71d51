"""What the runner is given to do, whatever the suite. A single-turn task comes without its oracle."""

from collections.abc import Iterable
from typing import NamedTuple

from cib_bench.agents import adapter_type
from cib_bench.formats import limits
from cib_bench.formats.design import DesignFile, DesignRow
from cib_bench.formats.errors import InputError, Problem
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.outcome import COMPLETED, Reason
from cib_bench.formats.tasks import Message, TaskSuite
from cib_bench.protocol.score import score_row
from cib_bench.protocol.tokens import check_runnable
from cib_bench.suites.single_turn.suite import single_turn_suite


class ChatTrial(NamedTuple):
    id: str
    suite: TaskSuite
    order: int
    messages: tuple[Message, ...]


Assignment = DesignRow | ChatTrial


def load_assignments(design: DesignFile) -> tuple[dict[str, Assignment], str]:
    """By id, in their frozen order, and the design's digest."""
    if design.suite == "routing":
        rows, digest = design.load()
        for row in rows:
            check_runnable(row, str(design.path))
        return {row.id: row for row in sorted(rows, key=lambda row: row.order)}, digest
    suite = single_turn_suite(design.suite)
    tasks, digest = design.load_as(suite.record)
    questions = enumerate(map(suite.question, tasks))
    return {asked.id: ChatTrial(asked.id, design.suite, order, asked.messages) for order, asked in questions}, digest


def check_prompts(backend: str, trials: Iterable[Assignment]) -> None:
    """Refuse, before any call, the prompts that the agent could not be given safely."""
    prompts = {trial.prompt: trial.case_id for trial in trials if not isinstance(trial, ChatTrial)}
    faults = ((case, adapter_type(backend).prompt_fault(prompt)) for prompt, case in prompts.items())
    if problems := [Problem(f"case {case}: {fault}") for case, fault in faults if fault]:
        raise InputError.of(problems[: limits.PROBLEMS])


def failure_of(trial: Assignment, row: EvidenceRow) -> Reason | None:
    """Why the row shows nothing of the model, or None if it shows something. A skipped trial was `interrupted`."""
    if row.ending == "skipped":
        return "interrupted"
    if isinstance(trial, ChatTrial):
        return None if row.ending in ("completed", "stopped_on_proof") else row.ending
    found = score_row(trial, row)
    return None if found.outcome in COMPLETED else found.reason
