"""Freezes a config into a design and a gate."""

import dataclasses
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from msgspec import UNSET
from msgspec.structs import replace

from cib_bench.agents import adapter_type
from cib_bench.agents.adapter import Adapter, Desk
from cib_bench.config.load import LoadedConfig
from cib_bench.config.records import POLICY_ARMS, Config
from cib_bench.formats import limits
from cib_bench.formats.canonical import json_lines, sha256
from cib_bench.formats.design import CHECK_SUITE, CaseFault, CheckRow, DesignFile, DesignRow
from cib_bench.formats.errors import InputError
from cib_bench.formats.gate import Gate
from cib_bench.formats.rules import Task
from cib_bench.formats.workspace import SKILLS
from cib_bench.project.library import CheckCase, FoundLibrary
from cib_bench.project.own_files import OwnDesk, OwnFiles, Questions, demand, own_files
from cib_bench.report.wording import percent, plural
from cib_bench.runner.layout import Arrangement, desk_of, examined_files
from cib_bench.runner.options import RunOptions, options_in
from cib_bench.runner.tools import tool_differences
from cib_bench.stats.intervals import wilson
from cib_bench.stats.seeded import SeededRandom, opaque
from cib_bench.trials.conditions.builder import cross, freeze
from cib_bench.trials.conditions.family import STANDARD_WORDINGS, Family, Situation
from cib_bench.trials.freezing import Frozen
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
    desks: Sequence[Trial] = ()
    """A trial with no case for each workspace in which trials are run, to ask the agent what it loads there."""

    def with_selection(self, sentence: str) -> "CheckDesign":
        """Return the design with one more sentence on how its trials were chosen."""
        return self._replace(gate=replace(self.gate, selection=(*self.gate.selection, sentence)))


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
        control=own and not config.instruction.rules,
        rules=tuple(config.instruction.rules),
    )


def check_design(
    loaded: LoadedConfig,
    warn: Callable[[str], None],
    *,
    need_cases: bool = True,
    replaced: Mapping[Path, bytes] = {},
    left_out: Sequence[Path] = (),
    library: FoundLibrary | None = None,
) -> CheckDesign:
    """Each prompt is a case of its own, so its repetitions are one cluster. The rest is as for `own_files`."""
    config = loaded.config
    for warning in loaded.warnings:
        warn(str(warning))
    gate, name = check_gate(loaded), str(loaded.path)
    if config.instruction.condition is None:
        design = _own_design(
            loaded,
            gate,
            own_files(loaded, warn, need_cases=need_cases, replaced=replaced, left_out=left_out, library=library),
        )
    else:
        if any(case.history or case.use for _, case, _ in config.cases.listed()):
            raise InputError("a case of a `condition` is one prompt, with no `history` or `use`", name)
        try:
            rows = _canary_rows(config, config.instruction.condition)
        except InputError as error:
            raise InputError(str(error), name) from None
        design = CheckDesign(DesignFile(loaded.path, content=json_lines(rows)), list(map(trial_of, rows)), gate)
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
    file = design.file._replace(content=json_lines(trial.row for trial in trials))
    narrowed = design._replace(file=file, trials=trials, gate=gate)
    is_of_today = design.control and all(isinstance(trial.row, CheckRow) for trial in trials)
    return _with_control(narrowed) if is_of_today else narrowed


def with_rows(design: CheckDesign, rows: Sequence[CheckRow], workspaces: Iterable[Frozen]) -> CheckDesign:
    """Return the design with these rows, which may also name these further workspaces."""
    attachments = dict(cast(Mapping[str, bytes], design.file.attachments))
    for workspace in workspaces:
        attachments |= workspace.attachments
    file = design.file._replace(content=json_lines(rows), attachments=attachments)
    trials = list(map(TrialReader(file, archives=True).trial, rows))
    gate = design.gate
    if gate.watches or any(row.fault for row in rows):
        expected = {trial.expect for trial in trials}
        gate = replace(gate, one_sided=expected <= {"use"}, avoidance_only=expected == {"avoid"})
    return _with_control(design._replace(file=file, trials=trials, gate=gate))


def row_at(row: CheckRow, desk: OwnDesk) -> CheckRow:
    """Return the row at this desk, without the watches that are not there."""

    def present(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(filter(desk.watches.__contains__, names))

    avoided = None if row.avoided is None else present(row.avoided)
    return replace(
        row,
        workspace=desk.frozen.digest,
        expected=present(row.expected),
        allowed=present(row.allowed),
        avoided=avoided if present(row.expected) else avoided or None,
    )


def probe_of(workspace: Frozen) -> Trial:
    """Return a trial of no case in this workspace."""
    file = DesignFile(Path(), suite=CHECK_SUITE, attachments=workspace.attachments)
    return TrialReader(file, archives=True).trial(_probe_row(workspace.digest))


def as_a_case(desk: Trial, loaded: LoadedConfig) -> Trial:
    """Return a trial at this desk that is as long as a required case's."""
    window, expected = loaded.config.window, (desk.workspace.watches[0].name,)
    return trial_of(replace(cast(CheckRow, desk.row), window=window, expected=expected), desk)


def _probe_row(workspace: str, task: Task | None = None) -> CheckRow:
    return CheckRow(
        format="cib-design/3",
        id="probe",
        case_id="probe",
        order=0,
        turns=("Hello.",),
        workspace=workspace,
        expected=(),
        task=replace(task, compact=False, succeeds=None) if task else UNSET,
    )


def _with_control(design: CheckDesign) -> CheckDesign:
    """Return the design with the desks and the control trial that suit its trials."""
    own = cast(OwnFiles, design.own)
    runnable = [trial for trial in design.trials if not trial.question.fault]
    examples = {trial.workspace_digest or "": trial for trial in runnable}
    desks = [trial_of(_probe_row(digest, each.question.task), each) for digest, each in sorted(examples.items())]
    in_order = sorted(runnable, key=lambda trial: (not trial.question.expected, trial.case_id))
    control = next(filter(None, (_control_beside(trial, own.questions) for trial in in_order)), None)
    return design._replace(control=control, desks=desks, gate=replace(design.gate, control=control is not None))


def _control_beside(trial: Trial, questions: Questions) -> Trial | None:
    """Return a control trial at this trial's desk, unless the agent lists no skill there that it could demand."""
    if trial.question.task:
        return None
    if control := questions.control:
        turns, names = control.turns, control.expected
        offers = [watch.offered_by for watch in trial.question.watches if watch.name in names]
        if trial.question.in_skill and not all(offers):
            return None
    else:
        watches = (*trial.question.subjects, *trial.question.watches)
        if not (names := tuple(watch.name for watch in watches if watch.offered_by)[:1]):
            return None
        turns = (demand(names[0]),)
    row = cast(CheckRow, trial.row)
    allowed = tuple(watch.name for watch in trial.question.watches if watch.name in questions.allowed)
    asked = {"turns": turns, "expected": names, "allowed": allowed, "avoided": (), "files": UNSET}
    return trial_of(replace(row, id="control", case_id="control", replicate=0, order=0, **asked), trial)


def check_options(loaded: LoadedConfig, flags: Mapping[str, Any]) -> RunOptions:
    """`flags` are those that were given, and each beats the config."""
    execution = loaded.config.execution
    room = _SECONDS_FOR_A_REPLY * loaded.config.window if not loaded.config.instruction.condition else 0
    defaults = {"trial_timeout_seconds": max(room, RunOptions.trial_timeout_seconds)}
    return RunOptions(**{**defaults, **options_in(execution), **flags})


class SetUpDifferences(NamedTuple):
    """All that a trial of one agent changes or leaves out of the user's set-up."""

    specific: list[str]
    """What was left out, moved or turned off in this repository."""
    usual: list[str]
    """What is true of every trial of this agent."""

    @property
    def every(self) -> list[str]:
        return [*self.specific, *self.usual]


def differences_for(design: CheckDesign, backend: str) -> SetUpDifferences:
    if not (own := design.own) or not design.desks:
        return SetUpDifferences([], [])
    adapter, specific, usual = adapter_type(backend), list(own.differences), list[str]()
    files: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
    desks: dict[str, Desk] = {}
    for trial in design.desks:  # Those that start in one folder are told of together.
        workspace, desk = trial.workspace, desk_of(adapter, trial)
        files[desk.cwd] |= examined_files(adapter, trial, Tokens("", "", "", ""))
        plugins = dict.fromkeys((*desks.get(desk.cwd, desk).plugins, *desk.plugins))
        desks[desk.cwd] = dataclasses.replace(desk, plugins=tuple(plugins))
        usual += tool_differences(own.project, trial) if desk.is_task else ()
        if lent := Arrangement(adapter, workspace).lent:
            folders = ", ".join(sorted({path[: path.index("/skills/")] + "/skills" for path in lent}))
            specific.append(
                f"the project has no skills in {adapter.skills_folder}, so trials install those of {folders}"
            )
        if any(path.startswith(f"{SKILLS}/") for watch in workspace.watches for path in watch.paths or ()):
            usual.append(f"trials install skills in {adapter.skills_folder}, as their users would")
        if workspace.plugins and not adapter.loads_plugins:
            usual.append(f"trials link each plugin's skills into {adapter.skills_folder}, under the plugin's name")
    for cwd, desk in desks.items():
        specific += [in_users_paths(each, own, adapter) for each in adapter.differences(files[cwd], desk)]
        usual += adapter.usual_differences(desk)
    windows = [f"a trial ends after {trial.question.window} at most" for trial in design.trials[:1]]
    return SetUpDifferences(
        list(dict.fromkeys(specific)), list(dict.fromkeys([*usual, *windows, *own.usual_differences]))
    )


def in_users_paths(sentence: str, own: OwnFiles, adapter: type[Adapter]) -> str:
    """Return a sentence about a trial's files with the paths that installed skills and plugins have for the user."""

    def source(found: re.Match[str]) -> str:
        folder = own.sources.get(f"{found['area']}/{found['name']}")
        return posixpath.normpath(f"{folder}{found['rest']}") if folder else found[0]

    start = re.escape(posixpath.dirname(adapter.skills_folder))
    return re.sub(
        rf"(?<![\w/]){start}/(?P<area>skills|plugins)/(?P<name>[\w.-]*\w)(?P<rest>(?:/[\w.-]*\w)*)", source, sentence
    )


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
        asked = CheckRow(
            format="cib-design/3",
            id=opaque("trial", config.name, execution.seed, case.name, replicate),
            case_id=case.name,
            replicate=replicate,
            order=order,
            turns=case.turns,
            window=config.window,
            workspace="",
            expected=case.expected,
            allowed=tuple(name for name in questions.allowed if name not in (avoided or ())),
            avoided=None if case.fault else avoided,
            files=own.case_files.get(case.name, UNSET),
            fault=CaseFault("faulty_case", case.fault) if case.fault else UNSET,
            task=case.task or UNSET,
        )
        return row_at(asked, own.desk(own.plans[case.name]))

    planned = [(case, replicate) for case in questions.cases for replicate in range(execution.repetitions)]
    shuffled = SeededRandom("order", config.name, execution.seed).shuffled(planned)
    rows = [row(order, *trial) for order, trial in enumerate(shuffled)]
    gate = replace(gate, watches=questions.judged) if config.has_several_watches else gate
    empty = CheckDesign(DesignFile(loaded.path, suite=CHECK_SUITE, attachments={}), [], gate, own=own)
    workspaces = [own.desk(plan).frozen for plan in own.every_plan]
    design = with_rows(empty, rows, workspaces)
    used = {desk.workspace_digest for desk in design.desks}
    return design._replace(desks=[*design.desks, *(probe_of(each) for each in workspaces if each.digest not in used)])


def warn_if_too_few(design: CheckDesign, warn: Callable[[str], None]) -> None:
    thresholds, trials = design.gate.thresholds, design.trials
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
