"""A check from end to end: the one pipeline, with a gate at its end."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import msgspec

from cib_bench.check.baseline import against_baseline, baseline_files
from cib_bench.check.cases import CaseResult, case_results, drafted_in_words
from cib_bench.check.design import CheckDesign, check_gate, check_options, differences_for
from cib_bench.check.planning import plan_check
from cib_bench.check.resuming import Begun, find_begun, limits_today, source_files, store_caveat, stored_caveats
from cib_bench.check.scope import WHOLE, Scope
from cib_bench.check.told import warnings_file
from cib_bench.check.verdict import EarlyStop, decide, needs_control, no_verdict
from cib_bench.check.view import CRITERIA, junit_xml, public_view, verdict_headline
from cib_bench.config.load import load_config
from cib_bench.config.records import Check
from cib_bench.formats.canonical import json_document, json_lines, sha256
from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import CibError, CostCapError, DiskFullError, InputError, PlanLimitError
from cib_bench.formats.evidence import shard_of
from cib_bench.formats.files import DISK_FULL, read_file, write_file
from cib_bench.formats.gate import CheckResult, Decision, Gate
from cib_bench.formats.money import Cost
from cib_bench.formats.reader import read_document
from cib_bench.formats.run_record import stamped
from cib_bench.formats.text import decode_text
from cib_bench.formats.yaml_file import read_yaml
from cib_bench.report.view import Facts, Text, View
from cib_bench.runner.defaults import backend_of
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.kinds import load_assignments
from cib_bench.runner.naming import output_folder
from cib_bench.runner.options import Progress, RunOptions, optional_path
from cib_bench.runner.resume import latest_run, same_gate
from cib_bench.runner.run import Conclusion, Run
from cib_bench.runner.spending import Spending
from cib_bench.trials.report import Report
from cib_bench.trials.trial import Trial

CHECKS = Path("results", "checks")
_INTERRUPTED = 130
_MOST_NAMED = 5
_CAP = re.compile(r"""^[^#\n]*\bmax_cost_usd["']?\s*:\s*["']?(\d*\.?\d+(?:[eE][-+]?\d+)?)""", re.MULTILINE)


def run_check(config: Path, flags: Mapping[str, Any], progress: Progress, scope: Scope = WHOLE) -> Conclusion:
    """Run a check and write its result, which is `invalid` if anything keeps it from a verdict."""
    path = optional_path(flags.get("output_dir"))
    # Never write over the result of a run that this call had no part in.
    ours = path is not None and (RunFolder(path).is_free() or _awaits_result(RunFolder(path), flags))
    gate = None
    private = list(filter(None, [optional_path(flags.get("key_file"))]))
    # The folder is held until an error's result has been written in it.
    held = ExitStack()
    try:
        begun = find_begun(config, flags, CHECKS.name, **scope.arguments())
        changed = begun.changed_files(private) if begun else []
        if begun and _goes_on(begun, changed, scope):
            path, gate = begun.run.folder.path, begun.run.record.gate
            ours = _awaits_result(begun.run.folder, flags)
            return _resume(begun, changed, flags, progress)
        if begun and changed:
            cause = f"the check had finished, and its design has changed in {', '.join(changed[:_MOST_NAMED])}"
            if path:
                raise InputError(f"{cause}; choose another --output-dir to check today's files", str(path))
            progress.note(f"{begun.run.folder.path}: {cause}, so its verdict is not used")
        loaded = scope.applied(load_config(config))
        gate, options = check_gate(loaded), check_options(loaded, flags)
        if chosen_here := path is None:
            path, ours = held.enter_context(output_folder(options, CHECKS.name, gate.name)), True
        design, earlier = plan_check(loaded, scope, options, progress.warn, private)
        if not design.trials:
            return _nothing_to_run(design.gate, RunFolder(path), options, ours=ours)
        for sentence in design.gate.selection:
            progress.note(sentence)
        gate = design.gate
        if chosen_here and options.resume and (same := _same_check(design, options)):
            path, ours = same, _awaits_result(RunFolder(same), flags)
        if earlier and options.shard != "1/1":
            raise InputError("--baseline needs the whole check in one place for its repeats, so it takes no --shard")
        if gate.selection and all(shard_of(trial.order, options.shard) != options.shard for trial in design.trials):
            return _empty_shard(options.shard)
        # Shards arrive at one id by their key.
        run_id = options.run_id or (None if options.key_file else path.name if chosen_here else stamped(gate.name))
        options = replace(options, output_dir=path, run_id=run_id)

        def extra_files(folder: RunFolder) -> dict[Path, bytes]:
            evidence = [earlier.folder.evidence] if earlier else []
            sources = source_files(folder, config, loaded, design.own, *evidence, **scope.arguments())
            return {
                **sources,
                **warnings_file(folder, progress.warnings, config),
                **(baseline_files(earlier, folder) if earlier else {}),
            }

        return conclude(start_check(design, options, progress, extra_files), progress)
    except (CibError, KeyboardInterrupt, OSError) as raised:
        error = _as_full_disk(raised) if isinstance(raised, OSError) else raised
        decision = no_verdict(_public_cause(error, gate), gate, flags.get("scripted"))
        view = View([verdict_headline(decision)])
        code = _INTERRUPTED if isinstance(error, KeyboardInterrupt) else decision.exit_code
        with suppress(CibError):  # The first error is the one to tell.
            # A run that was resumed may have had its old result taken away since.
            if path and (ours or _awaits_result(RunFolder(path), flags)):
                write_file(path / ".gitignore", b"*\n")
                result = _write_decision(RunFolder(path), decision, None)
                view = view.plus(Facts([("Result", str(RunFolder(path).check_result))]))
                return Conclusion(path, None, view, result, code, error)
        if path and RunFolder(path).check_result.exists():
            progress.warn(f"{RunFolder(path).check_result} is an earlier run's, and is left as it is")
        return Conclusion(None, None, view, decision, code, error)
    finally:
        held.close()


def start_check(
    design: CheckDesign,
    options: RunOptions,
    progress: Progress,
    extra_files: Callable[[RunFolder], Mapping[Path, bytes]],
    spending: Spending | None = None,
) -> Run:
    def with_control(folder: RunFolder) -> dict[Path, bytes]:
        control = {folder.control_design: json_lines([design.control.row])} if design.control else {}
        return {**control, **extra_files(folder)}

    differences = differences_for(design, backend_of(options))
    for difference in differences.specific:
        progress.warn(difference)
    return Run.start(
        design.file,
        replace(options, project=design.own.project if design.own else None),
        progress,
        gate=design.gate,
        extra_files=with_control,
        differences=differences.every,
        stop=EarlyStop(design.gate, design.trials),
        spending=spending,
    )


def continue_check(
    run: Run, gate: Gate, options: RunOptions, progress: Progress, spending: Spending | None = None
) -> Run:
    """Run the rest of a check from its own folder. `gate` is its own, with today's limits."""
    stop = EarlyStop(gate, _trials_of(run.design))
    return Run.start(run.design, options, progress, gate=gate, stop=stop, spending=spending)


def conclude(run: Run, progress: Progress) -> Conclusion:
    """The one way to end a run: score it, judge it if it has a gate, and write its public results."""
    is_sharded = run.record.shard != "1/1"
    if not (gate := run.record.gate) or (is_sharded and run.options):
        return run.conclude(progress)
    report = cast(Report, run.score(from_transcripts=not run.options, warn=progress.warn))
    if not run.options:
        _require_sealed_thresholds(RunFolder(run.folder.path), gate)
    judged, control_row, reports = [], None, [report]
    if needs_control(gate, report) and not is_sharded:
        control = _control_trial(run, progress)
        control_report = cast(Report, control.score(from_transcripts=True))
        judged, control_row = [(control, control_report)], control_report.rows[0]
        reports.append(control_report)
    decision = decide(gate, report, control_row, run.record.warnings)
    if gate.baseline_sha256 and decision.verdict != "invalid":
        decision, repeats = against_baseline(run, report, decision, progress)
        reports += repeats
    cost = Cost.of(row.cost_usd for each in reports for row in each.rows)
    headline = " ".join(filter(None, [decision.headline, drafted_in_words(report), *stored_caveats(run)]))
    decision = msgspec.structs.replace(decision, headline=headline, differences=run.record.differences, cost=cost)
    report = msgspec.structs.replace(report, decision=decision)
    view = public_view(report, decision)
    run.write(report, view)
    result = _write_decision(run.folder, decision, case_results(report, decision))
    view = view.plus(run.cost_facts(cost), Facts([("Report", str(run.folder.report / "report.html"))]))
    return Conclusion(run.folder.path, report, view, result, result.exit_code, judged=(*judged, (run, report)))


def report_again(path: Path, shards: Sequence[Path], results_to: Path | None, progress: Progress) -> Conclusion:
    """Conclude a stored run again. A check that had nothing to run, in any of its shards, still passes."""
    first, *others = (_unrun_result(RunFolder(each)) for each in (path, *shards))
    if first and all(others):
        return _passed_unrun(RunFolder(path, results_to), msgspec.convert(first, Decision, from_attributes=True))
    return conclude(Run.open(path, results_to).with_shards(shards), progress)


def recover(run: Run, flags: Mapping[str, Any], progress: Progress) -> Conclusion:
    """Repeat the harness failures of any run. With none to repeat, conclude the run itself again.

    A check has the caps that its config has today, as on `--resume`, unless a flag gives another.
    """
    if run.folder.evaluation.exists():
        raise InputError("an evaluation is mended in place; repeat `cib eval` with --resume", str(run.folder.path))
    gate = run.record.gate
    if gate and (limits := limits_today(run.folder, gate.name)):
        gate = msgspec.structs.replace(gate, max_tokens=limits.max_tokens)
        flags = {"max_cost_usd": limits.max_cost_usd, **flags}
    elif gate and run.folder.config.exists():
        flags = {"max_cost_usd": _stored_cap(run.folder.config), **flags}
    recovered = run.recover(flags, progress, EarlyStop(gate, _trials_of(run.design)) if gate else None, gate)
    if not recovered:
        progress.note("No trial failed for a cause outside the model, so there is nothing to repeat.")
    return conclude(recovered or run, progress)


def _stored_cap(config: Path) -> float | None:
    """Return the cost cap of a run's config. An earlier cib-bench may have accepted a file that is now refused."""
    try:
        return read_yaml(config, Check).record.execution.max_cost_usd
    except InputError:
        found = _CAP.search(decode_text(read_file(config), str(config)))
        return float(found[1]) if found else None


def _goes_on(begun: Begun, changed: Sequence[str], scope: Scope) -> bool:
    """Whether the check goes on from its frozen copy. A finished one must not answer for other files or changes."""
    gate = begun.run.record.gate
    if not gate or bool(gate.baseline_sha256) != bool(scope.baseline):
        return False
    # A run with sources was found by its arguments. Without them, only its gate says what it was asked.
    if not begun.sources and (bool(gate.selection) != (scope.since is not None) or scope.narrows):
        return False
    is_known_to_be_same = begun.sources and not changed and scope.since is None
    return bool(is_known_to_be_same) or not is_finished(begun.run)


def is_finished(run: Run) -> bool:
    """Whether the check has passed, or going on would start no trial."""
    folder, record = run.folder, run.record
    verdict = None
    if record.shard == "1/1":
        if not (folder.outcomes.exists() and folder.check_result.exists()):
            return False
        verdict = read_document(folder.check_result, CheckResult).verdict
    further = [folder.control.path, *folder.repeats.glob("*")]
    runs = [run, *(Run.open(path) for path in further if RunFolder(path).record.exists())]
    # With a verdict, the trials that were skipped could not have changed it.
    return verdict == "pass" or not any(each.has_trials_left(skipped=verdict != "fail") for each in runs)


def _resume(begun: Begun, changed: list[str], flags: Mapping[str, Any], progress: Progress) -> Conclusion:
    caveat, limits = begun.caveat(changed), begun.limits()
    if caveat:
        progress.warn(caveat)
    gate = cast(Gate, begun.run.record.gate)
    stop_early = limits.stop_early and not gate.baseline_sha256
    gate = msgspec.structs.replace(gate, stop_early=stop_early, max_tokens=limits.max_tokens)
    run = continue_check(begun.run, gate, begun.options(flags), progress)
    store_caveat(run.folder, caveat)
    return conclude(run, progress)


def _same_check(design: CheckDesign, options: RunOptions) -> Path | None:
    """The latest run of this very design in the default place."""
    digest = sha256(design.file.content or b"")
    path = latest_run(CHECKS, design.gate.name, digest, options)
    record = RunFolder(path).read_record() if path else None
    return path if record and record.design_sha256 == digest and same_gate(record.gate, design.gate) else None


def _trials_of(design: DesignFile) -> list[Trial]:
    return cast(list[Trial], list(load_assignments(design)[0].values()))


def _control_trial(run: Run, progress: Progress) -> Run:
    if run.options:
        progress.note("No trial used the resource, so one more will demand it")
    design = DesignFile(run.folder.control_design, suite=run.record.suite, attachments=run.folder.workspaces)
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
    if isinstance(error, PlanLimitError):
        return "The check was stopped by the plan's usage limit, so there is no verdict. Once it resets, --resume."
    if gate is None:
        return "The config could not be read, so nothing was run."
    if isinstance(error, InputError):
        return "The config, an option or a file of the run is at fault, so there is no verdict."
    return "The agent cannot run this check here, so there is no verdict."
