"""Keeps a run from being listed twice, under whatever ids and names.

A run draws its key, its executions and its sessions afresh, so sources that share any of them are one run. The same
evidence again changes nothing. A true recovery takes the place of the run that it carries on. All else is refused.
"""

from msgspec.structs import replace

from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.release.submissions import Submission

_Mark = tuple[str, str]
"""Something that only one run has: what it is, and its value."""


class ListedRuns:
    def __init__(self) -> None:
        self._listed: list[tuple[Submission, frozenset[_Mark]]] = []

    @property
    def submissions(self) -> list[Submission]:
        return [submission for submission, _ in self._listed]

    def add(self, new: Submission) -> None:
        """List a run, or raise `InputError` if it shares anything with a listed one."""
        marks = _marks(new)
        for other, theirs in self._listed:
            if shared := sorted({kind for kind, _ in marks & theirs}):
                raise InputError(
                    f"this run is already here with other results, names or provenance, as {other.name}: the two "
                    f"share {' and '.join(shared)}. A run is listed once, and each run needs a key of its own",
                    new.name,
                )
        self._listed.append((new, marks))

    def offer(self, new: Submission) -> None:
        """As `add`, but it takes the same evidence again, and a run together with its recovery."""
        for index, other in enumerate(self.submissions):
            if (other.run.key_sha256, other.provenance) != (new.run.key_sha256, new.provenance):
                continue
            if other.report == new.report:
                return
            if _recovers(new, other):
                del self._listed[index]
                break
            if _recovers(other, new):
                return
        self.add(new)


def _marks(submission: Submission) -> frozenset[_Mark]:
    marks = {("a key", submission.run.key_sha256)}
    for row in submission.evidence():
        marks.add(("an execution", row.run.execution))
        if row.session:
            marks.add(("a session", row.session))
    return frozenset(marks)


def _recovers(later: Submission, earlier: Submission) -> bool:
    """Whether `later` is `earlier` with only those trials tried again that `cib recover` would repeat."""
    if later.run.parent_run_id is None or later.run.design_sha256 != earlier.run.design_sha256:
        return False
    failed = {row.id for row in earlier.report.rows if row.outcome == "harness_failure"}
    now = {row.id: row for row in later.evidence()}
    return all(_carries_on(now[row.id], row, failed=row.id in failed) for row in earlier.evidence())


def _carries_on(later: EvidenceRow, earlier: EvidenceRow, *, failed: bool) -> bool:
    if replace(later, run=earlier.run) == earlier:
        return True
    may_repeat = failed and earlier.blameless and earlier.ending != "trial_timeout"
    # A trial that never began is no attempt, and one that did stays on record.
    on_record = len(later.attempts) >= len(earlier.attempts) + bool(earlier.transcript_sha256)
    return may_repeat and on_record and later.agent == earlier.agent
