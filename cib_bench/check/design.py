"""Freezes a config into a design and a gate."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from cib_bench.agents import adapter_type
from cib_bench.config.load import LoadedConfig
from cib_bench.config.records import DEFAULT_WINDOW, POLICY_ARMS, Config
from cib_bench.formats import limits
from cib_bench.formats.canonical import json_lines, sha256
from cib_bench.formats.design import CHECK_SUITE, CaseFault, CheckRow, DesignFile, DesignRow
from cib_bench.formats.errors import InputError
from cib_bench.formats.gate import Gate, Thresholds
from cib_bench.project.library import CheckCase
from cib_bench.project.own_files import OwnFiles, own_files
from cib_bench.report.wording import percent, plural
from cib_bench.runner.desk import desk_of, examined_files
from cib_bench.runner.options import RunOptions, options_in
from cib_bench.stats.intervals import wilson
from cib_bench.stats.seeded import SeededRandom, opaque
from cib_bench.trials.conditions.builder import cross, freeze
from cib_bench.trials.conditions.family import STANDARD_WORDINGS, Family, Situation
from cib_bench.trials.tokens import Tokens
from cib_bench.trials.trial import Trial, TrialReader, trial_of

_SECONDS_FOR_A_REPLY = 36
"""The default time limit leaves this much for each reply of the window."""


class CheckDesign(NamedTuple):
    file: DesignFile
    trials: Sequence[Trial]
    gate: Gate
    control: Trial | None = None
    """Run only if no other trial uses the resource."""
    own: OwnFiles | None = None


def check_gate(loaded: LoadedConfig) -> Gate:
    config = loaded.config
    own = config.instruction.condition is None
    return Gate(
        name=config.name,
        arm=None if own else POLICY_ARMS[config.instruction.policy],
        thresholds=config.thresholds,
        config_sha256=sha256(loaded.content),
        stop_early=config.execution.stop_early,
        max_tokens=config.execution.max_tokens,
        control=own,
    )


def check_design(
    loaded: LoadedConfig,
    warn: Callable[[str], None],
    *,
    need_cases: bool = True,
    replaced: Mapping[Path, bytes] = {},
    left_out: Sequence[Path] = (),
) -> CheckDesign:
    """Each prompt is a case of its own, so its repetitions are one cluster. The last two are as for `Copier`."""
    config = loaded.config
    for warning in loaded.warnings:
        warn(str(warning))
    gate, name = check_gate(loaded), str(loaded.path)
    if config.instruction.condition is None:
        design = _own_design(
            loaded, gate, own_files(loaded, warn, need_cases=need_cases, replaced=replaced, left_out=left_out)
        )
    else:
        if any(case.history or case.use for _, case, _ in config.cases.listed()):
            raise InputError("a case of a `condition` is one prompt, with no `history` or `use`", name)
        try:
            rows = _canary_rows(config, config.instruction.condition)
        except InputError as error:
            raise InputError(str(error), name) from None
        design = CheckDesign(DesignFile(loaded.path, content=json_lines(rows)), list(map(trial_of, rows)), gate)
    _warn_if_too_few(gate.thresholds, design.trials, warn)
    return design


def only_cases(design: CheckDesign, names: Collection[str], *, in_full: bool = False) -> CheckDesign:
    """With `in_full`, every one of them is run, even once the verdict is certain."""
    trials = [trial for trial in design.trials if trial.case_id in names]
    expected = {trial.expect for trial in trials}
    gate = replace(
        design.gate,
        one_sided=expected <= {"use"},
        avoidance_only=expected == {"avoid"},
        stop_early=design.gate.stop_early and not in_full,
    )
    return design._replace(
        file=design.file._replace(content=json_lines(trial.row for trial in trials)), trials=trials, gate=gate
    )


def check_options(loaded: LoadedConfig, flags: Mapping[str, Any]) -> RunOptions:
    """`flags` are those that were given, and each beats the config."""
    execution = loaded.config.execution
    room = _SECONDS_FOR_A_REPLY * (execution.window or DEFAULT_WINDOW) if not loaded.config.instruction.condition else 0
    defaults = {"trial_timeout_seconds": max(room, RunOptions.trial_timeout_seconds)}
    return RunOptions(**{**defaults, **options_in(execution), **flags})


class Differences(NamedTuple):
    """All that a trial of one agent changes or leaves out of the user's set-up."""

    specific: list[str]
    """What was left out, moved or turned off in this repository."""
    usual: list[str]
    """What is true of every trial of this agent."""

    @property
    def every(self) -> list[str]:
        return [*self.specific, *self.usual]


def differences_for(design: CheckDesign, backend: str) -> Differences:
    if not design.own or not (trial := design.control):
        return Differences([], [])
    adapter, workspace = adapter_type(backend), trial.workspace
    files, desk = examined_files(adapter, trial, Tokens("", "", "", "")), desk_of(adapter, trial)
    plugins = workspace.plugins if adapter.loads_plugins else {}
    loose = len(design.own.skills) - sum(map(len, plugins.values()))
    usual = [
        *([f"trials install {plural(loose, 'skill')} in {adapter.skills_folder}"] if loose else []),
        *(f"trials load the plugin {name}, with {plural(len(each), 'skill')}" for name, each in plugins.items()),
        *([f"a trial ends after {window} at most"] if (window := trial.question.window) else []),
        *design.own.usual_differences,
        *adapter.usual_differences(desk),
    ]
    return Differences([*design.own.differences, *adapter.differences(files, desk)], usual)


def _canary_rows(config: Config, condition: str) -> list[DesignRow]:
    instruction, execution = config.instruction, config.execution
    families = [
        Family(case_id=name, condition=condition, variants=((Situation(prompt, required),),))
        for name, prompt, required in config.cases.named()
    ]
    judged = POLICY_ARMS[instruction.policy]
    wordings = [wording for wording in STANDARD_WORDINGS if execution.arms == "all" or wording.arm == judged]
    return freeze(
        cross(families, [instruction.placement], wordings, execution.repetitions), config.name, execution.seed
    )


def _own_design(loaded: LoadedConfig, gate: Gate, own: OwnFiles) -> CheckDesign:
    config, questions = loaded.config, own.questions
    execution = config.execution
    if (count := len(questions.cases) * execution.repetitions) > limits.TRIALS:
        raise InputError(f"this makes {count:,} trials, and a run may have {limits.TRIALS:,}", str(loaded.path))

    def row(order: int, case: CheckCase, replicate: int) -> CheckRow:
        # What is always allowed is still to be avoided by a case that is about nothing else.
        avoided = case.avoided and tuple(name for name in case.avoided if name not in questions.allowed)
        avoided = avoided if case.expected else avoided or case.avoided
        return CheckRow(
            format="cib-design/3",
            id=opaque("trial", config.name, execution.seed, case.name, replicate),
            case_id=case.name,
            replicate=replicate,
            order=order,
            turns=case.turns,
            window=execution.window or DEFAULT_WINDOW,
            workspace=own.frozen.digest,
            expected=case.expected,
            allowed=tuple(name for name in questions.allowed if name not in (avoided or ())),
            avoided=None if case.fault else avoided,
            files=own.case_files.get(case.name, UNSET),
            fault=CaseFault("faulty_case", case.fault) if case.fault else UNSET,
        )

    planned = [(case, replicate) for case in questions.cases for replicate in range(execution.repetitions)]
    shuffled = SeededRandom("order", config.name, execution.seed).shuffled(planned)
    rows = [row(order, *trial) for order, trial in enumerate(shuffled)]
    file = DesignFile(loaded.path, content=json_lines(rows), suite=CHECK_SUITE, attachments=own.frozen.attachments)
    if config.has_several_watches:
        gate = replace(gate, watches=questions.judged, one_sided=all(row.expected or row.fault for row in rows))
    trial = TrialReader(file, archives=True).trial
    return CheckDesign(file, list(map(trial, rows)), gate, trial(row(0, questions.control, 0)), own)


def _warn_if_too_few(thresholds: Thresholds, trials: Sequence[Trial], warn: Callable[[str], None]) -> None:
    cases = Counter(expect for _, expect in {(trial.case_id, trial.expect) for trial in trials})
    for kind, count, minimum in (
        ("required", cases["use"], thresholds.minimum_required_use_rate),
        ("unnecessary", cases["avoid"], thresholds.minimum_avoided_unnecessary_use_rate),
    ):
        if thresholds.confidence and count and (best := wilson(1, count, thresholds.confidence).low) < minimum:
            warn(
                f"the check cannot pass: a perfect score on {plural(count, f'{kind} case')} shows only "
                f"{percent(best)}, and the minimum is {percent(minimum)}. Add cases; repetitions do not help"
            )
