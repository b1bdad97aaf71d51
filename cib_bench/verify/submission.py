"""Checks that a submission is complete, and from one run on one frozen design, and scores it. It fails closed."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

from msgspec import UNSET, UnsetType
from msgspec.structs import asdict

from cib_bench.formats import limits
from cib_bench.formats.canonical import sha256
from cib_bench.formats.design import DesignFile, DesignRow
from cib_bench.formats.errors import InputError, Problem
from cib_bench.formats.evidence import Agent, EvidenceRow, RunIdentity, Timeouts, shard_of
from cib_bench.formats.fields import Suite
from cib_bench.formats.outcome import COMPLETED, SUCCESSES
from cib_bench.formats.reader import Source, read_lines, source_name
from cib_bench.formats.report import RunFacts
from cib_bench.protocol.score import score
from cib_bench.protocol.tokens import derive_tokens
from cib_bench.suites.routing.grader import GradedTrial, Pool, ScoredTrials, StrayTokens
from cib_bench.verify.decoders import EvidenceDecoder

REPEATED_ID = "repeated id: an earlier row has it"
UNKNOWN_ID = "unknown id: the design has no such trial"

_SESSION_CHARS = 64
"""A longer session id is remembered by its digest, so that no row costs much memory."""

Row = TypeVar("Row", contravariant=True)
Result = TypeVar("Result", covariant=True)


class OneRun:
    def __init__(self, design_sha256: str, suite: Suite = "routing") -> None:
        self._suite = suite
        self._design_sha256 = design_sha256
        self._shards: dict[str, RunIdentity] = {}
        self._sessions: dict[str, str] = {}
        self._timeouts: set[Timeouts] = set()
        self.first: EvidenceRow | None = None
        self.key = b""

    def refusal(self, row: EvidenceRow, trial_id: str, order: int | None, *, seen: bool) -> str | None:
        """Why the row cannot stand for the trial at `order` in the design, which is None if there is no such trial."""
        if seen:
            return self.conflict(row) or REPEATED_ID
        if cause := self.admit(row, trial_id):
            return cause
        if order is None:
            return UNKNOWN_ID
        if row.run.shard != "1/1" and row.run.shard != (due := shard_of(order, row.run.shard)):
            return f"the trial belongs to shard {due}, not {row.run.shard}"
        return None

    def admit(self, row: EvidenceRow, trial_id: str) -> str | None:
        """Take the row in, or leave everything as it was and return why it does not belong.

        `trial_id` equals the row's id. Keeping the caller's own copy saves a string for each trial.
        """
        if cause := self.conflict(row):
            return cause
        if session := row.session:
            if len(session) > _SESSION_CHARS:
                session = f"sha256:{sha256(session.encode())}"
            if other := self._sessions.get(session):
                return f"reused session: trial {other} ran in the same one"
            self._sessions[session] = trial_id
        if self.first is None:
            self.first, self.key = row, bytes.fromhex(row.run.key)
        self._shards[row.run.shard] = row.run
        if row.timeouts:
            self._timeouts.add(row.timeouts)
        return None

    def conflict(self, row: EvidenceRow) -> str | None:
        """Why the row cannot be from the same run as those before it."""
        if row.suite != self._suite:
            return f"evidence for another suite: the design is of {self._suite}, and this row of {row.suite}"
        run, first = row.run, self.first
        known = self._shards.get(run.shard)
        if first and run == known and row.agent == first.agent:
            return None
        if run.design_sha256 != self._design_sha256:
            return f"evidence for another design: expected {self._design_sha256}, found {run.design_sha256}"
        if sha256(bytes.fromhex(run.key)) != run.key_sha256:
            return "the key is not the one that the run committed to in `key_sha256`"
        if first is None:
            return None
        difference = _difference("run", first.run, run, ("id", "key_sha256", "parent"))
        if difference := difference or _difference("agent", first.agent, row.agent, Agent.__struct_fields__):
            return f"mixed runs: {difference}"
        if first.run.shard.partition("/")[2] != run.shard.partition("/")[2]:
            return f"mixed runs: shard {run.shard} does not go with shard {first.run.shard}"
        if known:
            return f"two executions of shard {run.shard}: {known.execution} and {run.execution}"
        return None

    def forget_sessions(self) -> None:
        """Free their memory, once the last row is in."""
        self._sessions.clear()

    def facts(self, split: str | None) -> RunFacts:
        assert self.first is not None
        run = self.first.run
        return RunFacts(
            run_id=run.id,
            parent_run_id=run.parent,
            split=split,
            design_sha256=self._design_sha256,
            key_sha256=run.key_sha256,
            agent=self.first.agent,
            timeouts=self.timeouts(),
        )

    def timeouts(self) -> Timeouts | None:
        """The most generous limits that any trial had. Shards may differ in them."""
        if not self._timeouts:
            return None
        return Timeouts(
            trial_seconds=max(limits.trial_seconds for limits in self._timeouts),
            study_seconds=max(limits.study_seconds for limits in self._timeouts),
        )


def _difference(record: str, first: object, other: object, fields: tuple[str, ...]) -> str | None:
    for field in fields:
        expected, actual = getattr(first, field), getattr(other, field)
        if expected != actual:
            return f"`{record}.{field}` is {actual!r} here and {expected!r} in the first row"
    return None


class Submission(Protocol[Row, Result]):
    """The rows read so far, against one design."""

    def is_empty(self) -> bool: ...

    def add(self, row: Row, file: str, line: int) -> None: ...

    def finish(self, file: str) -> Result: ...


def verify_evidence(sources: Iterable[Source], design: DesignFile) -> ScoredTrials:
    """Score the evidence in `sources`, or raise an `InputError` that lists what is wrong with it."""

    def begin(first: EvidenceRow) -> _Submission:
        return _Submission(design.version(first.run.design_sha256))

    return read_submission(sources, EvidenceDecoder, begin)


def read_submission(
    sources: Iterable[Source],
    decoder: Callable[[str], Callable[[bytes, int], Row]],
    begin: Callable[[Row], Submission[Row, Result]],
) -> Result:
    """The reading loop of every suite. `begin` gets the first row, which may name an earlier version of the design."""
    submission: Submission[Row, Result] | None = None
    problems: list[Problem] = []
    names = []
    for source in sources:
        names.append(name := source_name(source))
        decode = decoder(name)
        for number, line in read_lines(source):
            try:
                row = decode(line, number)
                submission = submission or begin(row)
                submission.add(row, name, number)
            except InputError as error:
                problems += error.problems
                # If the very first row is at fault, it is likely the wrong file, and the rest would only echo it.
                if not submission or submission.is_empty() or len(problems) >= limits.PROBLEMS:
                    raise InputError.of(problems) from None
    if problems:
        raise InputError.of(problems)
    if not submission:
        raise InputError("there is no evidence in it", ", ".join(names))
    return submission.finish(", ".join(names))


def refuse_missing(missing: list[str], assigned: int, file: str) -> None:
    if missing:
        listed = ", ".join(missing[:5]) + (", ..." if len(missing) > 5 else "")
        raise InputError(f"missing ids: {len(missing)} of {assigned} trials have no row: {listed}", file)


class _Submission:
    def __init__(self, design: DesignFile) -> None:
        self._split = design.split
        self._trials: dict[str, GradedTrial] = {}
        self._scores = Pool()
        pool = Pool()

        def assign(row: DesignRow) -> None:
            self._trials[row.id] = GradedTrial.of(row, pool)

        self._digest = design.scan(assign)
        self._run = OneRun(self._digest)
        self._strays = StrayTokens(self._digest, self._trials.keys())
        self._disagreements: int | UnsetType = UNSET
        self._called_tools = 0

    def is_empty(self) -> bool:
        return self._run.first is None

    def add(self, row: EvidenceRow, file: str, line: int) -> None:
        trial = self._trials.get(row.id)
        trial_id, order, seen = (trial.id, trial.order, trial.score is not None) if trial else (row.id, None, False)
        if cause := self._run.refusal(row, trial_id, order, seen=seen):
            raise InputError(cause, file, line, row.id)
        assert trial is not None
        if row.ending == "skipped" and self._split:
            raise InputError("a trial of a published split cannot be skipped", file, line, row.id)

        tokens = derive_tokens(self._run.key, self._digest, row.id)
        self._strays.collect(row, self._run.key, tokens, file, line)
        trial.score = self._scores.shared(score(trial.question.oracle, tokens, row, in_skill=trial.question.in_skill))
        trial.attempts = len(row.attempts) + (row.ending != "skipped")
        trial.seconds = row.seconds
        self._called_tools += bool(row.steps)
        if usage := row.spent():
            trial.input_tokens, trial.output_tokens = usage.input_tokens, usage.output_tokens
        if row.backend_passed is not UNSET and trial.score.outcome in COMPLETED:
            disagrees = row.backend_passed != (trial.score.outcome in SUCCESSES)
            self._disagreements = (self._disagreements or 0) + disagrees

    def finish(self, file: str) -> ScoredTrials:
        refuse_missing([trial.id for trial in self._trials.values() if not trial.score], len(self._trials), file)
        if problems := self._strays.foreign(self._run.key):
            raise InputError.of(problems)
        # Sessions and trials are let go as the rows are made, which take their place in memory.
        self._run.forget_sessions()
        rows = [self._trials.popitem()[1].outcome() for _ in range(len(self._trials))]
        rows.reverse()
        facts = asdict(self._run.facts(self._split))
        return ScoredTrials(
            **facts, backend_disagreements=self._disagreements, called_tools=self._called_tools, rows=rows
        )
