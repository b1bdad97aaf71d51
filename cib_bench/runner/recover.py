"""Repeats a finished run's harness failures in a new, linked run. The first is only read."""

import dataclasses
import shutil
from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from cib_bench.formats.canonical import json_lines
from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.files import write_file
from cib_bench.runner.assignments import load_assignments
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.journal import Journal, is_blameless
from cib_bench.runner.options import RunOptions
from cib_bench.runner.resume import rebuild_evidence, standing_rows
from cib_bench.runner.run import Extras


class Recovery(NamedTuple):
    design: DesignFile
    options: RunOptions
    extras: Extras
    failures: int
    """How many harness failures will be repeated."""


def plan_recovery(first: RunFolder, flags: Mapping[str, Any]) -> Recovery:
    """`flags` are those that were given. The rest are the first run's."""
    record, rows = first.read_record(), rebuild_evidence(first)
    if len(rows) < record.trial_count:
        raise InputError("the run is not finished; repeat its command with --resume", str(first.path))
    design = first.design_file(record).held()
    trials, _ = load_assignments(design)
    journal = Journal(first, record, first.read_key(record))
    kept = standing_rows(journal, trials, rows)

    def write_extra_files(new: Journal) -> None:
        if first.transcripts.folder.exists():
            shutil.copytree(first.transcripts.folder, new.folder.transcripts.folder, dirs_exist_ok=True)
        for source, target in ((first.config, new.folder.config), (first.control_design, new.folder.control_design)):
            if source.exists():
                write_file(target, source.read_bytes())
        if first.control.record.exists():  # The control trial gets no second chance either.
            shutil.copytree(first.control.path, new.folder.control.path, dirs_exist_ok=True)
        carried = [replace(row, run=new.run) for row in kept]
        new.folder.seal(carried)
        write_file(new.folder.evidence, json_lines(carried))

    agent, place, routing = record.agent, first.path.resolve(), record.suite == "routing"
    inherited: dict[str, Any] = {
        "run_id": f"{record.run_id[:118]}-recovered",
        "output_dir": (first.path if first.path.name == place.name else place).with_name(f"{place.name}-recovered"),
        **({"backend": agent.backend, "scripted": agent.scripted} if routing else {"provider": agent.backend}),
        "model": agent.model,
        "reasoning_effort": agent.reasoning_effort,
        "jobs": record.jobs,
        "retries": record.retries,
        "trial_timeout_seconds": record.timeouts.trial_seconds,
    }
    options = dataclasses.replace(RunOptions(**{**inherited, **flags}), shard=record.shard, key_file=first.key)
    failures = len(rows) - len(kept) - sum(row.ending == "skipped" for row in rows)
    if first.control.record.exists():
        failures += sum(is_blameless(row) for _, row in first.control.sealed_rows())
    return Recovery(
        design, options, Extras(gate=record.gate, parent=(first, record), write_extra_files=write_extra_files), failures
    )
