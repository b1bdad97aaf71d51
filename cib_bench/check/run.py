"""A check from end to end: the one pipeline, with a gate at its end."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from cib_bench.check.design import check_design, check_gate
from cib_bench.check.failures import FailedTrial, failed_trials, failures_page
from cib_bench.check.junit import junit_xml
from cib_bench.check.verdict import EarlyStop, decide, needs_control, no_verdict
from cib_bench.config.load import LoadedConfig, load_config
from cib_bench.formats.canonical import json_document, json_lines, sha256
from cib_bench.formats.design import DesignFile, DesignRow
from cib_bench.formats.errors import CibError, DiskFullError, InputError
from cib_bench.formats.files import DISK_FULL, write_file
from cib_bench.formats.gate import CheckResult, Decision, Gate
from cib_bench.formats.run_record import stamped
from cib_bench.pipeline import audit_run, of_routing, score_run, write_results
from cib_bench.report.decision import CaseResult, cases, lines
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.journal import Journal
from cib_bench.runner.options import Progress, RunOptions, optional_path
from cib_bench.runner.resume import latest_run
from cib_bench.runner.run import Extras, execute
from cib_bench.suites.routing.records import Report

_CHECKS = Path("results", "checks")
_RUN_KEYS = ("backend", "model", "reasoning_effort", "jobs", "trial_timeout_seconds", "study_timeout_seconds")


class Checked(NamedTuple):
    decision: Decision
    folder: RunFolder | None
    """None if the result could not be written."""
    report: Report | None = None
    failures: tuple[FailedTrial, ...] = ()
    error: CibError | KeyboardInterrupt | None = None
    """What kept the check from a verdict. Its message may be private, so no file holds it."""


def check_options(loaded: LoadedConfig, flags: Mapping[str, Any]) -> RunOptions:
    """`flags` are those that were given, and each beats the config."""
    configured = {key: value for key in _RUN_KEYS if (value := getattr(loaded.config.execution, key)) is not None}
    return RunOptions(**{**configured, **flags})


def run_check(config: Path, flags: Mapping[str, Any], progress: Progress) -> Checked:
    """Run a check and write its result, which is `invalid` if anything keeps it from a verdict."""
    path = optional_path(flags.get("output_dir"))
    # Never write over the result of a run that this call had no part in.
    ours = path is not None and (RunFolder(path).is_free() or _awaits_result(RunFolder(path), flags))
    gate = None
    try:
        loaded = load_config(config)
        gate = check_gate(loaded)
        if chosen_here := path is None:
            path, ours = _default_folder(gate.name), True
        options = check_options(loaded, flags)
        rows, control = check_design(loaded, progress.warn)
        content = json_lines(rows)
        if chosen_here and options.resume and (begun := latest_run(_CHECKS, gate.name, sha256(content), options)):
            path, ours = begun, _awaits_result(RunFolder(begun), flags)
        options = replace(options, output_dir=path, run_id=options.run_id or stamped(gate.name))

        def write_extra_files(journal: Journal) -> None:
            write_file(journal.folder.config, loaded.content)
            if control:
                write_file(journal.folder.control_design, json_lines([control]))

        extras = with_savings(Extras(gate=gate, write_extra_files=write_extra_files), rows)
        folder = execute(DesignFile(config, content=content), options, progress, extras)
        return finish_check(folder, gate, options, progress)
    except (CibError, KeyboardInterrupt, OSError) as raised:
        error = _as_full_disk(raised) if isinstance(raised, OSError) else raised
        decision = no_verdict(_public_cause(error, gate), gate, flags.get("scripted"))
        with suppress(CibError):  # The first error is the one to tell.
            if path and ours:
                write_file(path / ".gitignore", b"*\n")
                _write_decision(RunFolder(path), decision, None)
                return Checked(decision, RunFolder(path), error=error)
        if path and RunFolder(path).check_result.exists():
            progress.warn(f"{RunFolder(path).check_result} is an earlier run's, and is left as it is")
        return Checked(decision, None, error=error)


def with_savings(extras: Extras, rows: list[DesignRow]) -> Extras:
    return extras._replace(stop=EarlyStop(extras.gate, rows)) if extras.gate else extras


def finish_check(folder: RunFolder, gate: Gate, options: RunOptions, progress: Progress) -> Checked:
    report = of_routing(score_run(folder))
    if needs_control(gate, report):
        progress.note("No trial used the resource, so one more will demand it")
        control = replace(options, output_dir=folder.control.path, resume=True, key_file=None)
        execute(DesignFile(folder.control_design), control, progress)
    return conclude(folder, gate, report)


def conclude(folder: RunFolder, gate: Gate, report: Report) -> Checked:
    """Judge a scored run, and write all its results."""
    control = of_routing(audit_run(folder.control)) if needs_control(gate, report) else None
    decision = decide(gate, report, control.rows[0] if control else None, folder.read_record().warnings)
    report = msgspec.structs.replace(report, decision=decision)
    write_results(folder, report)
    failures = failed_trials(folder.control, control, None) if control else []
    failures += failed_trials(folder, report, gate.arm)
    if failures:
        write_file(folder.failures, failures_page(report, failures))
    _write_decision(folder, decision, cases(report))
    return Checked(decision, folder, report, tuple(failures))


def require_sealed_thresholds(folder: RunFolder, gate: Gate) -> None:
    """A result is always recomputed, but one that was given other thresholds must not be quietly put right."""
    sealed = {line.key: line.criterion.threshold for line in lines(no_verdict("", gate, None))}
    for path, key in ((folder.check_result, None), (folder.report / "report.json", "decision")):
        if not path.exists():
            continue
        try:
            stored = msgspec.json.decode(path.read_bytes())
            found = {name: (stored[key] if key else stored)[name]["threshold"] for name in sealed}
        except (ValueError, LookupError, TypeError):
            found = None
        if found != sealed:
            raise InputError("its thresholds are not those that the run began with; delete it to rebuild it", str(path))


def _write_decision(folder: RunFolder, decision: Decision, case_results: list[CaseResult] | None) -> None:
    reports = folder.report.relative_to(folder.check_result.parent)

    def report(suffix: str) -> str | None:
        return None if case_results is None else (reports / f"report.{suffix}").as_posix()

    result = CheckResult(
        **msgspec.structs.asdict(decision),
        schema_version="cib-check-result/1",
        report_json=report("json"),
        report_markdown=report("md"),
        report_html=report("html"),
    )
    write_file(folder.report / "junit.xml", junit_xml(decision, case_results or []))
    write_file(folder.check_result, json_document(result))


def _awaits_result(folder: RunFolder, flags: Mapping[str, Any]) -> bool:
    return bool(flags.get("resume")) and folder.record.exists() and not folder.outcomes.exists()


def _default_folder(name: str) -> Path:
    path = first = _CHECKS / stamped(name)
    number = 1
    while path.exists():  # Two checks within one second.
        number += 1
        path = first.with_name(f"{first.name}-{number}")
    return path


def _as_full_disk(error: OSError) -> DiskFullError:
    """Trials write to the temporary folder in many places. Any other `OSError` is raised again."""
    if error.errno not in DISK_FULL:
        raise error
    cause = f"{error.filename or 'a file'}: cannot be written: {error.strerror}"
    return DiskFullError(cause, "Free some space, or set TMPDIR to a folder on another disk.")


def _public_cause(error: BaseException, gate: Gate | None) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "The check was interrupted."
    if isinstance(error, DiskFullError):
        return "A disk is full, so there is no verdict."
    if gate is None:
        return "The config could not be read, so nothing was run."
    if isinstance(error, InputError):
        return "The config, an option or a file of the run is at fault, so there is no verdict."
    return "The agent cannot run this check here, so there is no verdict."
