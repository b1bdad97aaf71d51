"""Spares paid calls: no trial starts once the verdict is certain or the tokens are spent."""

from collections.abc import Sequence

from cib_bench.check.judge import TrialMark, is_certain
from cib_bench.formats.design import DesignRow
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.gate import Gate
from cib_bench.suites.routing.score import score_row


class EarlyStop:
    """Trials that are under way count as open, so nothing that they show can overturn a stop."""

    def __init__(self, gate: Gate, rows: Sequence[DesignRow]) -> None:
        self._gate = gate
        self._rows = {row.id: row for row in rows}
        self._marks = {row.id: TrialMark(row.case_id, row.arm, row.oracle.expect, "skipped") for row in rows}
        self._spent = 0
        self.reason_to_skip: str | None = None

    def record(self, row: EvidenceRow) -> None:
        if self.reason_to_skip or not (self._gate.stop_early or self._gate.max_tokens):
            return
        gate = self._gate
        found = score_row(self._rows[row.id], row)
        self._marks[row.id] = self._marks[row.id]._replace(outcome=found.outcome, counts_as_miss=found.counts_as_miss)
        self._spent += usage.input_tokens + usage.output_tokens if (usage := row.spent()) else 0
        if gate.stop_early and is_certain(gate, list(self._marks.values())):
            self.reason_to_skip = "the verdict was already certain"
        elif gate.max_tokens and self._spent >= gate.max_tokens:
            self.reason_to_skip = f"{self._spent:,} tokens were spent, and max_tokens is {gate.max_tokens:,}"
        elif gate.max_tokens and row.ending == "completed" and not row.usage:
            self.reason_to_skip = "the endpoint reports no token usage, so max_tokens cannot be kept to"
