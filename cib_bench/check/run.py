"""A check from end to end: the one pipeline, with a gate at its end."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import msgspec

from cib_bench.check.advice import Invocation
from cib_bench.check.author_page import failure_blocks, write_author_page
from cib_bench.check.baseline import against_baseline, baseline_files, open_baseline, with_baseline
from cib_bench.check.cases import CaseResult, case_results
from cib_bench.check.changes import changed_since
from cib_bench.check.design import CheckDesign, check_design, check_gate, check_options, differences_for
from cib_bench.check.failures import failed_trials
from cib_bench.check.verdict import EarlyStop, decide, needs_control, no_verdict
from cib_bench.check.view import CRITERIA, junit_xml, public_view, verdict_headline
from cib_bench.config.load import LoadedConfig, load_config
from cib_bench.config.records import Check
from cib_bench.config.yaml_file import read_yaml
from cib_bench.formats.canonical import json_document, json_lines, sha256
from cib_bench.formats.design import DesignFile, DesignRow
from cib_bench.formats.errors import CibError, CostCapError, DiskFullError, InputError
from cib_bench.formats.evidence import shard_of
from cib_bench.formats.files import DISK_FULL, write_file
from cib_bench.formats.gate import CheckResult, Decision, Gate
from cib_bench.formats.money import Cost
from cib_bench.formats.reader import read_document
from cib_bench.formats.run_record import stamped
from cib_bench.protocol.trials import AgentTrial
from cib_bench.report.view import Facts, Text, View
from cib_bench.runner.defaults import backend_of
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.kinds import load_assignments
from cib_bench.runner.naming import default_folder
from cib_bench.runner.options import Progress, RunOptions, optional_path
from cib_bench.runner.resume import latest_run
from cib_bench.runner.run import Conclusion, Run
from cib_bench.runner.spending import Spending
from cib_bench.suites.routing.report import Report

_CHECKS = Path("results", "checks")
_INTERRUPTED = 130
_IDLE_HOOKS = re.compile(r"hooks .*do not (?:run|start)")


def run_check(
    config: Path, flags: Mapping[str, Any], progress: Progress, baseline: Path | None = None, since: str | None = None
) -> Conclusion:
    """Run a check and write its result, which is `invalid` if anything keeps it from a verdict."""
    path = optional_path(flags.get("output_dir"))
    # Never write over the result of a run that this call had no part in.
    ours = path is not None and (RunFolder(path).is_free() or _awaits_result(RunFolder(path), flags))
    gate = None
    try:
        loaded = load_config(config)
        gate = check_gate(loaded)
        if chosen_here := path is None:
            path, ours = default_folder(_CHECKS.name, gate.name), True
        options = check_options(loaded, flags)
        design = whole = check_design(loaded, progress.warn)
        earlier = open_baseline(baseline) if baseline else None
        design = design if since is None else changed_since(loaded, design, since, options)
        if not design.trials:
            return _nothing_to_run(design.gate, RunFolder(path), options, ours=ours)
        design = with_baseline(design, earlier, whole.trials) if earlier else design
        for sentence in design.gate.selection:
            progress.note(sentence)
        gate, digest = design.gate, sha256(design.file.content or b"")
        if chosen_here and options.resume and (begun := latest_run(_CHECKS, gate.name, digest, options)):
            path, ours = begun, _awaits_result(RunFolder(begun), flags)
        if earlier and options.shard != "1/1":
            raise InputError("--baseline needs the whole check in one place for its repeats, so it takes no --shard")
        if since is not None and all(shard_of(trial.order, options.shard) != options.shard for trial in design.trials):
            return _empty_shard(options.shard)
        # Shards arrive at one id by their key.
        run_id = options.run_id or (None if options.key_file else stamped(gate.name))
        options = replace(options, output_dir=path, run_id=run_id)
        if options.resume:
            design = _as_begun(design, loaded, RunFolder(path), progress)
        return conclude(start_check(loaded, design, options, progress, baseline=earlier), progress, config, flags)
    except (CibError, KeyboardInterrupt, OSError) as raised:
        error = _as_full_disk(raised) if isinstance(raised, OSError) else raised
        decision = no_verdict(_public_cause(error, gate), gate, flags.get("scripted"))
        view = View([verdict_headline(decision)])
        code = _INTERRUPTED if isinstance(error, KeyboardInterrupt) else decision.exit_code
        with suppress(CibError):  # The first error is the one to tell.
            if path and ours:
                write_file(path / ".gitignore", b"*\n")
                result = _write_decision(RunFolder(path), decision, None)
                view = view.plus(Facts([("Result", str(RunFolder(path).check_result))]))
                return Conclusion(path, None, view, result, code, error)
        if path and RunFolder(path).check_result.exists():
            progress.warn(f"{RunFolder(path).check_result} is an earlier run's, and is left as it is")
        return Conclusion(None, None, view, decision, code, error)


def start_check(
    loaded: LoadedConfig,
    design: CheckDesign,
    options: RunOptions,
    progress: Progress,
    spending: Spending | None = None,
    baseline: Run | None = None,
) -> Run:
    def extra_files(folder: RunFolder) -> dict[Path, bytes]:
        control = {folder.control_design: json_lines([design.control.row])} if design.control else {}
        return {folder.config: loaded.content, **control, **(baseline_files(baseline, folder) if baseline else {})}

    differences = differences_for(design, backend_of(options))
    for difference in filter(_IDLE_HOOKS.search, differences):  # A library may well start from one.
        progress.warn(difference)
    return Run.start(
        design.file,
        options,
        progress,
        gate=design.gate,
        extra_files=extra_files,
        differences=differences,
        stop=EarlyStop(design.gate, design.trials),
        spending=spending,
    )


def conclude(run: Run, progress: Progress, config: Path | None = None, flags: Mapping[str, Any] = {}) -> Conclusion:
    """The one way to end a run: score it, judge it if it has a gate, and write all its results.

    `config` and `flags` are as the user gave them, for the commands that the advice suggests.
    """
    is_sharded = run.record.shard != "1/1"
    if not (gate := run.record.gate) or (is_sharded and run.options):
        return run.conclude(progress)
    report = cast(Report, run.score(from_transcripts=not run.options, warn=progress.warn))
    if not run.options:
        _require_sealed_thresholds(RunFolder(run.folder.path), gate)
    failures, control_row, reports = [], None, [report]
    if needs_control(gate, report) and not is_sharded:
        control = _control_trial(run, progress)
        control_report = cast(Report, control.score(from_transcripts=True))
        failures, control_row = failed_trials(control, control_report, None), control_report.rows[0]
        reports.append(control_report)
    failures += failed_trials(run, report, gate.arm)
    decision = decide(gate, report, control_row, run.record.warnings)
    if gate.baseline_sha256 and decision.verdict != "invalid":
        decision, repeats = against_baseline(run, report, decision, progress)
        reports += repeats
    cost = Cost.of(row.cost_usd for each in reports for row in each.rows)
    decision = msgspec.structs.replace(decision, differences=run.record.differences, cost=cost)
    report = msgspec.structs.replace(report, decision=decision)
    view = public_view(report, decision)
    run.write(report, view)
    write_author_page(run, report, decision, failures)
    result = _write_decision(run.folder, decision, case_results(report, decision))
    recorded = Invocation.recorded(run.record.agent)
    invocation = Invocation(
        run.folder.path, config or recorded.config, flags if config else {**recorded.flags, **flags}
    )
    view = view.plus(run.cost_facts(cost), *failure_blocks(run.folder, failures, invocation))
    return Conclusion(run.folder.path, report, view, result, result.exit_code)


def report_again(path: Path, shards: Sequence[Path], results_to: Path | None, progress: Progress) -> Conclusion:
    """Conclude a stored run again. A check that had nothing to run, in any of its shards, still passes."""
    first, *others = (_unrun_result(RunFolder(each)) for each in (path, *shards))
    if first and all(others):
        return _passed_unrun(RunFolder(path, results_to), msgspec.convert(first, Decision, from_attributes=True))
    return conclude(Run.open(path, results_to).with_shards(shards), progress)


def recover(run: Run, flags: Mapping[str, Any], progress: Progress) -> Conclusion:
    """Repeat the harness failures of any run. With none to repeat, conclude the run itself again.

    A check keeps the cost cap of its config, unless a flag gives another.
    """
    gate = run.record.gate
    if gate and "max_cost_usd" not in flags and run.folder.config.exists():
        flags = {**flags, "max_cost_usd": read_yaml(run.folder.config, Check).record.execution.max_cost_usd}
    recovered = run.recover(flags, progress, EarlyStop(gate, _trials_of(run.design)) if gate else None)
    if not recovered:
        progress.note("No trial failed for a cause outside the model, so there is nothing to repeat.")
    return conclude(recovered or run, progress, flags=flags)


def _as_begun(design: CheckDesign, loaded: LoadedConfig, folder: RunFolder, progress: Progress) -> CheckDesign:
    """A check of the user's own files that began with version 1 rows is finished with those, and the files in them."""
    if not design.own or not folder.record.exists():
        return design
    record = folder.read_record()
    stored = folder.design_file(record)
    if stored.routing_record() is not DesignRow or folder.config.read_bytes() != loaded.content:
        return design
    progress.warn("an earlier cib-bench began this check, so it goes on with the files and cases as they were then")
    return CheckDesign(stored, _trials_of(stored), design.gate)


def _trials_of(design: DesignFile) -> list[AgentTrial]:
    return cast(list[AgentTrial], list(load_assignments(design)[0].values()))


def _control_trial(run: Run, progress: Progress) -> Run:
    if run.options:
        progress.note("No trial used the resource, so one more will demand it")
    design = DesignFile(run.folder.control_design, attachments=run.folder.workspaces)
    return run.beside(run.folder.control.path, design, progress)


def _nothing_to_run(gate: Gate, folder: RunFolder, options: RunOptions, *, ours: bool) -> Conclusion:
    """No trial can have been affected, which passes."""
    if not ours:
        raise InputError("already exists; choose another --output-dir", str(folder.path))
    decision = msgspec.structs.replace(
        no_verdict(" ".join(gate.selection), gate, options.scripted),
        verdict="pass",
        exit_code=0,
        evidence_strength="not_run",
        selection=gate.selection,
    )
    write_file(folder.path / ".gitignore", b"*\n")
    return _passed_unrun(folder, decision)


def _passed_unrun(folder: RunFolder, decision: Decision) -> Conclusion:
    result = _write_decision(folder, decision, None)
    view = View([verdict_headline(decision), Facts([("Result", str(folder.check_result))])])
    return Conclusion(folder.path, None, view, result, 0)


def _unrun_result(folder: RunFolder) -> CheckResult | None:
    """The result of a check that had nothing to run, if the folder holds just that."""
    if not (folder.is_free() and folder.check_result.exists()):
        return None
    result = read_document(folder.check_result, CheckResult)
    return result if result.evidence_strength == "not_run" else None


def _empty_shard(shard: str) -> Conclusion:
    """How many cases a change reaches is not known when the number of shards is chosen."""
    said = f"Shard {shard} has none of the cases to run, so it writes no folder. The other shards give the verdict."
    return Conclusion(None, None, View([Text([said])]), {"shard": shard, "trial_count": 0}, 0)


def _require_sealed_thresholds(folder: RunFolder, gate: Gate) -> None:
    """A result is always recomputed, but one that was given other thresholds must not be quietly put right."""
    sealed = {name: getattr(no_verdict("", gate, None), name).threshold for name in CRITERIA}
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


def _write_decision(folder: RunFolder, decision: Decision, cases: list[CaseResult] | None) -> CheckResult:
    reports = folder.report.relative_to(folder.check_result.parent)

    def report(suffix: str) -> str | None:
        return None if cases is None else (reports / f"report.{suffix}").as_posix()

    result = CheckResult(
        **msgspec.structs.asdict(decision),
        schema_version="cib-check-result/1",
        report_json=report("json"),
        report_markdown=report("md"),
        report_html=report("html"),
    )
    write_file(folder.report / "junit.xml", junit_xml(decision, cases or []))
    write_file(folder.check_result, json_document(result))
    return result


def _awaits_result(folder: RunFolder, flags: Mapping[str, Any]) -> bool:
    return bool(flags.get("resume")) and folder.record.exists() and not folder.outcomes.exists()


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
    if isinstance(error, CostCapError):
        return "The check was stopped by its cost cap, so there is no verdict. Raise the cap, and --resume."
    if gate is None:
        return "The config could not be read, so nothing was run."
    if isinstance(error, InputError):
        return "The config, an option or a file of the run is at fault, so there is no verdict."
    return "The agent cannot run this check here, so there is no verdict."
