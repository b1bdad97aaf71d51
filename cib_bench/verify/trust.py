"""The rules by which a submission is trusted. Nothing here reads a file."""

from typing import Any

from cib_bench.formats.canonical import sha256
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import Agent, EvidenceRow, RunIdentity, Timeouts, shard_of
from cib_bench.formats.report import RunFacts
from cib_bench.formats.tasks import Prediction
from cib_bench.suites.interface import Grader


class Verifier:
    """Admits a submission's rows one by one, and passes them to the design's grader. A refused row changes nothing.

    A submission is trusted only if all of these hold:

    1. Its rows are all evidence of a run, or all bare predictions.
    2. Each trial of the design has exactly one row, and there is no other row.

    For evidence, also:

    3. Each row names the design's suite and digest.
    4. The run's key is the one that it committed to in `key_sha256`.
    5. All rows are of one run, with one key, one parent, one agent and one number of shards.
    6. Each shard was executed once, and each trial is in the shard that its place in the design gives it.
    7. No two trials ran in the same session.

    The grader may refuse a row too, for what only its suite can tell, such as another trial's nonce.
    """

    def __init__(self, grader: Grader, suite: str, split: str | None) -> None:
        self._grader, self._suite, self._split = grader, suite, split
        self.first: Prediction | EvidenceRow | None = None
        """The first row that was admitted."""
        self._shards: dict[str, RunIdentity] = {}
        self._trials_by_session: dict[str, str] = {}
        self._timeouts: set[Timeouts] = set()

    def add(self, row: Prediction | EvidenceRow, file: str, line: int) -> None:
        """Admit the row, or raise an `InputError` that names the rule it breaks. `file` and `line` are for that."""
        trial_id, order, seen = self._grader.find(row.id)
        if cause := self._fault(row, order, seen):
            raise InputError(cause, file, line, row.id)
        self._grader.add(row, file, line)
        self.first = self.first or row
        if isinstance(row, EvidenceRow):
            self._shards[row.run.shard] = row.run
            if row.session:
                self._trials_by_session[_session_digest(row.session)] = trial_id
            if row.timeouts:
                self._timeouts.add(row.timeouts)

    def finish(self, file: str) -> Any:
        """Return what the grader made of the rows. Raise an `InputError` if a trial has none."""
        if missing := self._grader.missing():
            listed = ", ".join(missing[:5]) + (", ..." if len(missing) > 5 else "")
            cause = f"missing ids: {len(missing)} of {len(self._grader)} trials have no row: {listed}"
            if shard := self._absent_shard():
                cause += f"; no row is of shard {shard}, so give the evidence of every shard"
            raise InputError(cause, file)
        return self._grader.finish(self._run_facts(self.first) if isinstance(self.first, EvidenceRow) else None)

    def _fault(self, row: Prediction | EvidenceRow, order: int | None, seen: bool) -> str | None:
        if self.first and isinstance(row, EvidenceRow) != isinstance(self.first, EvidenceRow):
            return f"mixed submission: this row is {_kind(row)}, and the first is {_kind(self.first)}"
        if isinstance(row, EvidenceRow) and (cause := self._run_fault(row)):
            return cause
        if seen:
            return "repeated id: an earlier row has it"
        if order is None:
            return "unknown id: the design has no such trial"
        return self._trial_fault(row, order) if isinstance(row, EvidenceRow) else None

    def _run_fault(self, row: EvidenceRow) -> str | None:
        run = row.run
        first = self.first if isinstance(self.first, EvidenceRow) else row
        if row.suite != self._suite:
            return f"evidence for another suite: the design is of {self._suite}, and this row of {row.suite}"
        known = self._shards.get(run.shard)
        if run == known and row.agent == first.agent:  # An earlier row has passed the checks below.
            return None
        if run.design_sha256 != self._grader.digest:
            return f"evidence for another design: expected {self._grader.digest}, found {run.design_sha256}"
        if sha256(bytes.fromhex(run.key)) != run.key_sha256:
            return "the key is not the one that the run committed to in `key_sha256`"
        for record, fields in (("run", ("id", "key_sha256", "parent")), ("agent", Agent.__struct_fields__)):
            for field in fields:
                expected, actual = (getattr(getattr(each, record), field) for each in (first, row))
                if expected != actual:
                    return f"mixed runs: `{record}.{field}` is {actual!r} here and {expected!r} in the first row"
        if _shard_count(run.shard) != _shard_count(first.run.shard):
            return f"mixed runs: shard {run.shard} does not go with shard {first.run.shard}"
        if known:
            return f"two executions of shard {run.shard}: {known.execution} and {run.execution}"
        return None

    def _trial_fault(self, row: EvidenceRow, order: int) -> str | None:
        if row.run.shard != "1/1" and row.run.shard != (due := shard_of(order, row.run.shard)):
            return f"the trial belongs to shard {due}, not {row.run.shard}"
        if row.session and (other := self._trials_by_session.get(_session_digest(row.session))):
            return f"reused session: trial {other} ran in the same one"
        return None

    def _absent_shard(self) -> str | None:
        count = max(map(_shard_count, self._shards), default=0)
        shards = (f"{number}/{count}" for number in range(1, count + 1))
        return next((shard for shard in shards if shard not in self._shards), None)

    def _run_facts(self, first: EvidenceRow) -> RunFacts:
        longest = None
        if self._timeouts:  # Shards may differ in them.
            longest = Timeouts(
                trial_seconds=max(each.trial_seconds for each in self._timeouts),
                study_seconds=max(each.study_seconds for each in self._timeouts),
            )
        return RunFacts(
            run_id=first.run.id,
            parent_run_id=first.run.parent,
            split=self._split,
            design_sha256=first.run.design_sha256,
            key_sha256=first.run.key_sha256,
            agent=first.agent,
            timeouts=longest,
        )


def _kind(row: Prediction | EvidenceRow) -> str:
    return "a run's evidence" if isinstance(row, EvidenceRow) else "a bare prediction"


def _shard_count(shard: str) -> int:
    return int(shard.partition("/")[2])


def _session_digest(session: str) -> str:
    """Return a long session id as its digest, so that no row costs much memory."""
    return session if len(session) < 64 else sha256(session.encode())
