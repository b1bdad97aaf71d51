"""`run.json`: the public record of a run, written before its first model call."""

from typing import Literal

from msgspec import Struct

from cib_bench.formats.evidence import Agent, Timeouts
from cib_bench.formats.fields import Count, Hex256, Name, Suite
from cib_bench.formats.gate import Gate


class CloudConfigRecord(Struct, frozen=True, kw_only=True):
    """All that is kept of a cloud-config seed."""

    sha256: Hex256
    version: int | str
    cached_at: str
    expires_at: str


class RunRecord(Struct, frozen=True, kw_only=True):
    format: Literal["cib-run/1"]
    run_id: Name
    shard: str = "1/1"
    execution: Name
    parent: Name | None = None
    created_at: str
    cib_version: str
    reader_version: Count = 1
    """Of the log readers, when the run began. Rows that a resumed run adds may be from a later one."""
    suite: Suite
    split: str | None
    design_sha256: Hex256
    trial_count: Count
    key_sha256: Hex256
    """Commits the run to its key before any result is known."""
    agent: Agent
    jobs: Count
    retries: Count = 0
    """Further attempts that a trial may have, after a fault that may pass."""
    timeouts: Timeouts
    cloud_config: CloudConfigRecord | None = None
    gate: Gate | None = None
    """Set for a check."""
    warnings: tuple[str, ...] = ()
    """For a check: where the user's own agent would not do as it does in trials, each with its fix."""
