"""Checks that a submission is complete, and from one run on one frozen design, and scores it. It fails closed."""

from collections.abc import Iterable
from typing import Any

from cib_bench.formats import limits
from cib_bench.formats.canonical import sha256
from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import InputError, Problem
from cib_bench.formats.evidence import Agent, EvidenceRow, RunIdentity, Timeouts, shard_of
from cib_bench.formats.reader import Source
from cib_bench.formats.report import RunFacts
from cib_bench.formats.tasks import Prediction
from cib_bench.suites import get_suite
from cib_bench.suites.interface import Suite, SuiteReport
from cib_bench.verify.decoders import AnswerDecoder, EvidenceDecoder
from cib_bench.verify.opening import OpenedFile, open_submission

REPEATED_ID = "repeated id: an earlier row has it"
UNKNOWN_ID = "unknown id: the design has no such trial"

_SESSION_CHARS = 64
"""A longer session id is remembered by its digest, so that no row costs much memory."""


def score_submission(
    sources: Iterable[Source | OpenedFile], design: DesignFile, suite: Suite[Any, Any] | None = None
) -> SuiteReport:
    """Score evidence or predictions. `suite` is by default the design's.

    Raises an `InputError` that lists what is wrong, and gives no partial score, unless `sources` are complete and
    consistent with the design.
    """
    suite = suite or get_suite(design.suite)
    decoder = AnswerDecoder if suite.kind == "chat" else EvidenceDecoder
    submission: _Submission | None = None
    problems: list[Problem] = []
    names = []
    for file in map(open_submission, sources):
        names.append(name := file.name)
        decode = decoder(name)
        for number, line in file.lines:
            try:
                row = decode(line, number)
                submission = submission or _Submission(design, suite, row)
                submission.add(row, name, number)
            except InputError as error:
                problems += error.problems
                # If the very first row is at fault, it is likely the wrong file, and the rest would only echo it.
                if not submission or not submission.has_rows or len(problems) >= limits.PROBLEMS:
                    raise InputError.of(problems) from None
    if problems:
        raise InputError.of(problems)
    if not submission:
        raise InputError("there is no evidence in it", ", ".join(names))
    report: SuiteReport = suite.summarize(submission.finish(", ".join(names)))
    return report


class _Submission:
    """The rows read so far, against one design."""

    def __init__(self, design: DesignFile, suite: Suite[Any, Any], first: Prediction | EvidenceRow) -> None:
        """Evidence may name an earlier version of the design."""
        design = design.version(first.run.design_sha256) if isinstance(first, EvidenceRow) else design
        self._split = design.split
        self._grader = suite.grader(design)
        self._run = OneRun(self._grader.digest, suite.name) if isinstance(first, EvidenceRow) else None
        self.has_rows = False

    def add(self, row: Prediction | EvidenceRow, file: str, line: int) -> None:
        trial_id, order, seen = self._grader.find(row.id)
        if self._run and isinstance(row, EvidenceRow):
            cause = self._run.refusal(row, trial_id, order, seen=seen)
            self.has_rows = self._run.first is not None
        else:
            cause = self._mixture(row) or (REPEATED_ID if seen else None) or (UNKNOWN_ID if order is None else None)
        if cause:
            raise InputError(cause, file, line, row.id)
        self._grader.add(row, file, line)
        self.has_rows = True

    def finish(self, file: str) -> Any:
        if missing := self._grader.missing():
            listed = ", ".join(missing[:5]) + (", ..." if len(missing) > 5 else "")
            cause = f"missing ids: {len(missing)} of {len(self._grader)} trials have no row: {listed}"
            if shard := self._run and self._run.absent_shard():
                cause += f"; no row is of shard {shard}, so give the evidence of every shard"
            raise InputError(cause, file)
        if not self._run:
            return self._grader.finish(None)
        self._run.forget_sessions()
        return self._grader.finish(self._run.facts(self._split))

    def _mixture(self, row: Prediction | EvidenceRow) -> str | None:
        if self._run:
            return "mixed submission: this row is a bare prediction, and the first is a run's evidence"
        if isinstance(row, EvidenceRow):
            return "mixed submission: this row is a run's evidence, and the first is a bare prediction"
        return None


class OneRun:
    """Checks that every row of a submission comes from one run of one agent on one design."""

    def __init__(self, design_sha256: str, suite: str) -> None:
        self._suite = suite
        self._design_sha256 = design_sha256
        self._shards: dict[str, RunIdentity] = {}
        self._sessions: dict[str, str] = {}
        self._timeouts: set[Timeouts] = set()
        self.first: EvidenceRow | None = None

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
            self.first = row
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

    def absent_shard(self) -> str | None:
        """The first shard of the run from which no row has come."""
        assert self.first is not None
        count = int(self.first.run.shard.partition("/")[2])
        shards = (f"{number}/{count}" for number in range(1, count + 1))
        return next((shard for shard in shards if shard not in self._shards), None)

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
