"""`run.json` and `plan.json`: what is to be run, written before the first model call."""

from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

from cib_bench.formats.design import Placement
from cib_bench.formats.evidence import Agent, Timeouts
from cib_bench.formats.fields import Count, Hex256, Name, Seed, SuiteName
from cib_bench.formats.gate import Gate
from cib_bench.formats.money import Price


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
    suite: SuiteName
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
    price: Price | None = None
    price_source: str | None = None
    gate: Gate | None = None
    """Set for a check."""
    warnings: tuple[str, ...] = ()
    """For a check: where the user's own agent would not do as it does in trials, each with its fix."""
    differences: tuple[str, ...] = ()
    """For a check: all that its trials change or leave out of the user's set-up."""


class Sources(Struct, frozen=True, kw_only=True):
    """The command and the user's files that a check, a draft or an improvement began from."""

    format: Literal["cib-sources/1"]
    config: str
    """The config or folder that the command named, with links resolved."""
    config_from_run: str
    """The same, from the run's folder, for when the two are moved together."""
    arguments: dict[str, str]
    """Those that chose what is run, such as `baseline`."""
    files: dict[str, str]
    """The SHA-256 of each file, by its path from the config's folder."""


class Plan(Struct, frozen=True, kw_only=True):
    format: Literal["cib-plan/1"]
    run_id: Name
    cib_version: str
    backend: str
    model: str
    reasoning_effort: str | None
    seed: Seed
    design_sha256: Hex256
    trial_count: Count
    cases: tuple[str, ...]
    placements: tuple[Placement, ...]
    arms: tuple[str, ...]
    replicates: Count


def utc_now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def stamped(name: str) -> str:
    """`name` and the time, without the colons that some file systems refuse."""
    return f"{name}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
