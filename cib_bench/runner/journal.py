"""Turns attempts into evidence rows, and says which trials may be tried again."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, cast

from msgspec.structs import asdict, replace

from cib_bench.agents.model_names import different_claudes
from cib_bench.formats.evidence import (
    Agent,
    Attempt,
    Ending,
    EvidenceRow,
    Fault,
    Observation,
    RunIdentity,
    Timeouts,
    Transcript,
    Usage,
)
from cib_bench.formats.money import Price
from cib_bench.formats.report import is_void
from cib_bench.formats.run_record import RunRecord
from cib_bench.models.prices import list_price
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.kinds import trial_kind
from cib_bench.suites import get_suite
from cib_bench.suites.interface import Assignment
from cib_bench.trials.tokens import Tokens, derive_tokens
from cib_bench.trials.trial import Trial


class AttemptResult(NamedTuple):
    seen: Observation
    transcript: Transcript | None = None
    digest: str | None = None
    served_models: Sequence[str] = ()
    rate_limit_wait: float | None = None


def nothing_seen(ending: Ending, detail: str | None = None) -> AttemptResult:
    return AttemptResult(
        Observation(session=None, ending=ending, detail=detail, delivered=(), steps=(), receipt="", answer=None)
    )


class Journal:
    def __init__(self, folder: RunFolder, record: RunRecord, key: bytes) -> None:
        self.folder = folder
        self.record = record
        self.run = RunIdentity(
            id=record.run_id,
            design_sha256=record.design_sha256,
            key=key.hex(),
            key_sha256=record.key_sha256,
            shard=record.shard,
            execution=record.execution,
            parent=record.parent,
        )
        self._key = key
        self._suite, self._kind = get_suite(record.suite), trial_kind(record.suite)
        self.transcripts = folder.transcripts

    def tokens(self, trial: Assignment) -> Tokens:
        return derive_tokens(self._key, self.record.design_sha256, trial.id)

    def may_repeat(self, trial: Assignment, seen: Observation) -> bool:
        """Whether the trial may be tried again.

        Behaviour never gets a second chance, and use that a failed attempt has shown stands.

        Work that is kept to be graded has no grade until it is finished, whatever it has shown.
        """
        question = trial.question if isinstance(trial, Trial) else None
        if not seen.blameless:
            return seen.ending == "skipped" and not (question and question.fault)
        if question and question.task and question.task.keeps_work:
            return True
        return self._suite.fault(trial, self.tokens(trial), seen) is not None

    def is_void(self, trials: Mapping[str, Assignment], rows: Iterable[EvidenceRow]) -> bool:
        begun = [(trials[row.id], row) for row in rows if row.ending != "skipped"]
        return is_void({self._suite.fault(trial, self.tokens(trial), row) for trial, row in begun})

    def history(self, trial: Assignment) -> list[AttemptResult]:
        attempts = range(1, self.transcripts.count(trial.id) + 1)
        return [self._result(trial, number, self.transcripts.load(trial.id, number)) for number in attempts]

    def reread(self, trial: Assignment, number: int, digest: str) -> AttemptResult:
        return self._result(trial, number, self.transcripts.load(trial.id, number, digest))

    def end_attempt(self, trial: Assignment, number: int, transcript: Transcript | None) -> AttemptResult:
        stored = (transcript, self.transcripts.store(trial.id, number, transcript)) if transcript else None
        return self._result(trial, number, stored)

    def row(self, trial: Assignment, history: Sequence[AttemptResult], timeouts: Timeouts) -> EvidenceRow:
        """The last attempt is the trial's evidence, and the others stay on record."""
        *earlier, last = history
        row = EvidenceRow(
            **asdict(last.seen),
            format="cib-evidence/1",
            id=trial.id,
            suite=self.record.suite,
            run=self.run,
            agent=self.record.agent,
            timeouts=timeouts,
            attempts=tuple(map(_attempt, earlier)),
            started_at=last.transcript.started_at if last.transcript else None,
            seconds=last.transcript.seconds if last.transcript else None,
            transcript_sha256=last.digest,
        )
        price, usage = self.record.price, row.spent()
        cost = _cost(usage, self.record.agent, price) if price and usage else None
        return row if cost is None else replace(row, cost_usd=cost)

    def _result(self, trial: Assignment, number: int, stored: tuple[Transcript, str] | None) -> AttemptResult:
        if not stored:
            self.transcripts.give_up(trial.id, number)
            seen = nothing_seen("interrupted", "the attempt left no record").seen
            return AttemptResult(replace(seen, usage=self.transcripts.usage(trial.id, number)))  # It may have spent.
        transcript, digest = stored
        reading = self._kind.read(self.record.agent, transcript, trial, self.tokens(trial))
        return AttemptResult(reading.seen, transcript, digest, reading.served_models, reading.rate_limit_wait)


def _cost(usage: Usage, agent: Agent, price: Price) -> float | None:
    """Price the tokens at the run's `price`, and those of another model at its list price. None if that has none.

    A gateway may give the run's model any name, so only another Claude is known to be another model. Codex
    records the names that it asked for, which no gateway changes.
    """
    cost = price.of(usage)
    for part in usage.by_model or ():
        if different_claudes(agent.model, part.model) or (agent.name == "codex" and part.model != agent.model):
            if not (listed := list_price(part.model)):
                return None
            cost += listed[0].of(part) - price.of(part)
    return round(max(cost, 0), 8)


def _attempt(result: AttemptResult) -> Attempt:
    return Attempt(
        ending=cast(Fault, result.seen.ending),  # Only a fault is ever followed by another attempt.
        detail=result.seen.detail,
        seconds=result.transcript.seconds if result.transcript else None,
        usage=result.seen.usage,
        transcript_sha256=result.digest,
    )
