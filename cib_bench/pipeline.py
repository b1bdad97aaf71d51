"""The one path from a frozen design to a report: run, verify, write. Every command is a stretch of it."""

from pathlib import Path
from typing import NamedTuple

from cib_bench.formats.canonical import json_lines
from cib_bench.formats.design_file import DesignFile
from cib_bench.formats.files import write_file
from cib_bench.formats.reader import Source, in_memory
from cib_bench.report.records import Report
from cib_bench.report.render import write_reports
from cib_bench.report.summary import summarize
from cib_bench.runner.audit import rebuild_evidence
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.options import RunOptions
from cib_bench.runner.progress import Progress
from cib_bench.runner.run import execute
from cib_bench.verifier.verify import verify_evidence


class RunResult(NamedTuple):
    folder: Path
    report: Report


def run_design(design: DesignFile, options: RunOptions, progress: Progress) -> RunResult:
    folder = execute(design, options, progress)
    report = score_run(folder)
    write_results(folder, report)
    return RunResult(folder.path, report)


def score_run(folder: RunFolder, evidence: Source | None = None) -> Report:
    """Score a run from its files, as anyone else would."""
    record = folder.read_record()
    design = DesignFile(folder.design, record.split, record.design_sha256)
    return summarize(verify_evidence([evidence or folder.evidence], design))


def audit_run(folder: RunFolder) -> Report:
    """Score a run from its transcripts."""
    return score_run(folder, in_memory(rebuild_evidence(folder), str(folder.evidence)))


def write_results(folder: RunFolder, report: Report) -> None:
    write_file(folder.outcomes, json_lines(report.rows))
    write_reports(report, folder.report)
