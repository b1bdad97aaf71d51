"""Checks that every row of a submission comes from one run of one agent on one design."""

from cib_bench.formats.canonical import sha256
from cib_bench.formats.evidence import Agent, EvidenceRow, RunIdentity, Timeouts, shard_of
from cib_bench.formats.fields import Suite
from cib_bench.verifier.scored import RunFacts

REPEATED_ID = "repeated id: an earlier row has it"
UNKNOWN_ID = "unknown id: the design has no such trial"

_SESSION_CHARS = 64
"""A longer session id is remembered by its digest, so that no row costs much memory."""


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
