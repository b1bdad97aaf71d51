"""`plan.json`: what a study means to run, written beside its design."""

from typing import Literal

from msgspec import Struct

from cib_bench.formats.design import Placement
from cib_bench.formats.fields import Count, Hex256, Name, Seed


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
