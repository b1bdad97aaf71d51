"""What verification establishes."""

from msgspec import UNSET, Struct, UnsetType

from cib_bench.formats.evidence import Agent, Timeouts
from cib_bench.formats.outcome import OutcomeRow


class RunFacts(Struct, frozen=True, kw_only=True):
    """What every evidence row of a submission agrees on."""

    run_id: str
    parent_run_id: str | None
    split: str | None
    """The published split's name; None for any other design."""
    design_sha256: str
    key_sha256: str
    agent: Agent
    timeouts: Timeouts | None


class ScoredTrials(RunFacts, frozen=True, kw_only=True):
    """A complete, consistent submission, scored. It holds nothing private, and no trace of the rows' order."""

    backend_disagreements: int | UnsetType = UNSET
    called_tools: int | None = None
    """The trials in which the model called any tool."""
    rows: list[OutcomeRow]
    """One per design row, in the design file's order."""
