"""A seeded sample of a design, for a run that only has to give a price or a first impression."""

from typing import Any

from cib_bench.formats.canonical import json_lines, sha256
from cib_bench.formats.design import WORKSPACES, DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.stats.rates import grouped
from cib_bench.suites import get_suite


def sampled(design: DesignFile, limit: int) -> DesignFile:
    """Return a design of whole pairs with at most `limit` trials. A larger sample holds each smaller one."""
    design = design.held()
    rows, digest = design.load_as(get_suite(design.suite).record_in(design))
    if limit >= len(rows):
        return design
    pairs = grouped(rows, _pair_of)
    chosen: set[str] = set()
    for pair in sorted(pairs.values(), key=lambda pair: sha256(f"{digest} {pair[0].id}".encode())):
        if len(chosen) + len(pair) > limit:
            break
        chosen.update(row.id for row in pair)
    if not chosen:
        raise InputError(f"--limit must be at least {len(pair)}, since a sample holds whole pairs")
    attachments = design.attachments or design.path.parent / WORKSPACES
    content = json_lines(row for row in rows if row.id in chosen)
    return DesignFile(design.path, content=content, suite=design.suite, attachments=attachments)


def _pair_of(row: Any) -> object:
    """An agent's trials are paired within a block and a wording, and a single-turn task is with its twins."""
    return (row.block, row.arm) if hasattr(row, "block") else row.case_id or row.id
