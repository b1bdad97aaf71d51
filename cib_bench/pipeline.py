"""The one path from a frozen design to a report: run, verify, write. Every command is a stretch of it."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from cib_bench.formats.canonical import json_lines
from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.files import write_file
from cib_bench.formats.reader import Source, in_memory
from cib_bench.report.render import write_reports
from cib_bench.runner.assignments import load_assignments
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.options import Progress, RunOptions
from cib_bench.runner.resume import is_void, rebuild_evidence
from cib_bench.runner.run import execute
from cib_bench.scoring import score_submission
from cib_bench.suites.routing.records import Report
from cib_bench.suites.single_turn.report import TaskReport


class RunResult(NamedTuple):
    folder: Path
    report: Report | TaskReport | None
    """None for a shard, which is scored only together with the others."""


def run_design(design: DesignFile, options: RunOptions, progress: Progress) -> RunResult:
    return finish_run(execute(design, options, progress))


def finish_run(folder: RunFolder) -> RunResult:
    if (record := folder.read_record()).shard != "1/1":
        trials, _ = load_assignments(folder.design_file(record))
        if is_void(trials, [row for _, row in folder.sealed_rows()]):
            raise InputError("the shard timed out, was stopped or completed no trial; use --resume", str(folder.path))
        return RunResult(folder.path, None)
    report = score_run(folder)
    write_results(folder, report)
    return RunResult(folder.path, report)


def score_run(folder: RunFolder, evidence: Source | None = None) -> Report | TaskReport:
    """Score a run from its files, as anyone else would."""
    return score_submission([evidence or folder.evidence], folder.design_file(folder.read_record()))


def audit_run(folder: RunFolder, warn: Callable[[str], None] = lambda _: None) -> Report | TaskReport:
    """Score a run from its transcripts."""
    return score_run(folder, in_memory(json_lines(rebuild_evidence(folder, warn)), str(folder.evidence)))


def write_results(folder: RunFolder, report: Report | TaskReport) -> None:
    write_file(folder.outcomes, json_lines(report.rows))
    write_reports(report, folder.report)


def of_routing(report: Report | TaskReport) -> Report:
    """For callers whose run can only be of the routing suite."""
    assert isinstance(report, Report)
    return report
