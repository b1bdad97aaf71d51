"""How a run tells its caller what is going on."""

from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.run_record import RunRecord


class Progress:
    """Says nothing. The command line has a subclass that does."""

    def note(self, message: str) -> None:
        pass

    def warn(self, message: str) -> None:
        self.note(f"warning: {message}")

    def begin(self, record: RunRecord, trials: int, jobs: int) -> None:
        """`trials` are those of the run's that have no row yet."""

    def trial_ended(self, row: EvidenceRow) -> None:
        pass

    def end(self) -> None:
        pass
