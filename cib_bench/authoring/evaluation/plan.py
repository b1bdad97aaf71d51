"""From a folder or a config to an evaluation's design: each case once with its skill, and once without."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from msgspec import UNSET
from msgspec.structs import asdict, replace

from cib_bench.agents import adapter_type
from cib_bench.authoring.evaluation import arms
from cib_bench.authoring.evaluation.old_files import OldVersions
from cib_bench.cases.outputs import OutputCase, find_output_cases
from cib_bench.check.design import CheckDesign, check_design, only_cases
from cib_bench.check.listing import as_listed, not_left_to_the_model
from cib_bench.check.scope import Scope
from cib_bench.config.load import LoadedConfig, locate
from cib_bench.config.records import DEFAULT_TASK_WINDOW
from cib_bench.formats.assertions import OutputAssertion
from cib_bench.formats.canonical import json_lines
from cib_bench.formats.design import CHECK_SUITE, CheckRow, DesignFile
from cib_bench.formats.errors import InputError, Problem
from cib_bench.formats.evaluation import Arm, EvaluationPlan, PlannedCase
from cib_bench.formats.gate import Thresholds
from cib_bench.formats.rules import EventPattern, Rule, Task, WrittenRule
from cib_bench.formats.workspace import Watch
from cib_bench.project.library import CheckCase, NoCasesError, find_library, way_out_with, where_to_search
from cib_bench.project.own_files import OwnFiles
from cib_bench.report.wording import shortened
from cib_bench.runner.defaults import backend_of
from cib_bench.runner.options import RunOptions
from cib_bench.skills.folders import PAGE, relative
from cib_bench.skills.front_matter import read_card
from cib_bench.stats.seeded import SeededRandom, opaque
from cib_bench.trials.freezing import Frozen
from cib_bench.trials.trial import Trial

WORK_DONE = "the task's `succeeds`"
"""The text of the assertion that it becomes, beside the rules."""

_MOST_ANSWER_BYTES = 1_000_000


class EvaluationDesign(NamedTuple):
    plan: EvaluationPlan
    file: DesignFile
    desks: CheckDesign
    """The check that would try the same prompts. It has the user's files, and the desks of the arm with the skill."""
    project: Path | None


def trial_id(case: PlannedCase, arm: Arm, replicate: int) -> str:
    return opaque("evaluation", case.name, arm, replicate)


def rule_name(place: int) -> str:
    """Return the name that the assertion at this place has as a rule of its task."""
    return f"assertion-{place + 1}"


def for_evaluation(loaded: LoadedConfig) -> LoadedConfig:
    """Return the config with the window and tools of real work, and with one skill as a library of it."""
    config, instruction = loaded.config, loaded.config.instruction
    if not (instruction.library or instruction.skill or instruction.rules):
        raise InputError(
            "an evaluation takes a folder of skills, or a config with `library`, `skill` or `rules`", str(loaded.path)
        )
    if instruction.skill:
        instruction = replace(instruction, library=(instruction.skill,), skill=None, resource=None)
    # The window of a config without rules is one for choosing a skill.
    window = config.window if instruction.rules else DEFAULT_TASK_WINDOW
    execution = replace(config.execution, window=window, everyday=True)
    return loaded._replace(config=replace(config, instruction=instruction, execution=execution))


def plan_evaluation(
    loaded: LoadedConfig, scope: Scope, against: str | None, options: RunOptions, warn: Callable[[str], None]
) -> EvaluationDesign:
    config = loaded.config
    found = _of_rules(loaded, scope, warn) if config.instruction.rules else _of_skills(loaded, scope, options, warn)
    desks = {trial.case_id: trial for trial in found.design.trials}
    arranger = _Arranger(loaded, found, against, adapter_type(backend_of(options)).skill_sign, warn)
    unchanged = {case.skill for case in found.cases if arranger.is_unchanged(case.skill, desks.get(case.name))}
    cases = [arranger.arrange(case, desks.get(case.name)) for case in found.cases if case.skill not in unchanged]
    if unchanged:
        warn(f"what is the same as at {against} is left out: {shortened(', '.join(sorted(unchanged)))}")
    rows = SeededRandom("order", config.name, config.execution.seed).shuffled(arranger.rows)
    content = json_lines(replace(row, order=order) for order, row in enumerate(rows))
    limits, own = config.thresholds, cast(OwnFiles, found.design.own)
    plan = EvaluationPlan(
        format="cib-evaluation-plan/1",
        name=config.name,
        subject="instructions" if config.instruction.rules else "skills",
        against=against,
        repetitions=config.execution.repetitions,
        minimum_gain=None if limits.minimum_gain is UNSET else limits.minimum_gain,
        minimum_pass_rate=None if limits.minimum_pass_rate is UNSET else limits.minimum_pass_rate,
        maximum_harness_failure_rate=limits.maximum_harness_failure_rate,
        cases=cases,
        answers=dict(_texts(found.sources, loaded.path.parent)),
    )
    file = DesignFile(loaded.path, content=content, suite=CHECK_SUITE, attachments=arranger.attachments)
    project = own.project or next((each.project for each in own.plans.values() if each.project), None)
    return EvaluationDesign(plan, file, found.design, project)


class _FoundCases(NamedTuple):
    cases: list[PlannedCase]
    design: CheckDesign
    """It has a trial for each case that can be run."""
    places: dict[str, Path]
    """Where the user has each skill, or the instruction file."""
    sources: Sequence[Path]
    private: Sequence[Path] = ()
    manual: Sequence[str] = ()
    """The skills that only a call by name can start."""


def _once(loaded: LoadedConfig) -> LoadedConfig:
    """Return the config of a check that has one trial for each case, and no thresholds to warn of."""
    config = loaded.config
    return loaded._replace(
        config=replace(config, execution=replace(config.execution, repetitions=1), thresholds=Thresholds())
    )


def _of_rules(loaded: LoadedConfig, scope: Scope, warn: Callable[[str], None]) -> _FoundCases:
    design, instruction = check_design(_once(loaded), warn), loaded.config.instruction
    own = cast(OwnFiles, design.own)
    chosen = scope.chosen(own.questions.cases, ())
    subject, path = own.questions.instruction_file, locate(instruction.agents_md or "", loaded.path.parent)
    rules = tuple(OutputAssertion(text=name, rule=rule) for name, rule in instruction.rules.items())

    def planned(case: CheckCase) -> PlannedCase:
        command = case.task.succeeds if case.task else None
        work = (
            [OutputAssertion(text=WORK_DONE, rule=WrittenRule(then=EventPattern(succeeds=command)))] if command else []
        )
        return PlannedCase(name=case.name, skill=subject, label=case.name, turns=case.turns, assertions=(*rules, *work))

    design = only_cases(design, {case.name for case in chosen})
    return _FoundCases(list(map(planned, chosen)), design, {subject: path}, [loaded.path])


def _of_skills(loaded: LoadedConfig, scope: Scope, options: RunOptions, warn: Callable[[str], None]) -> _FoundCases:
    base = loaded.path.parent.absolute()
    library = find_library(loaded, lambda _: None)
    folders, exclusion = where_to_search(loaded)
    read = find_output_cases(folders, library.skills, exclusion, base, library.files)

    def shown(problem: Problem) -> Problem:
        return problem._replace(file=problem.file and relative(problem.file, base))

    wanted = scope.named([skill.name for skill in library.skills])
    places = {skill.name: skill.folder for skill in library.skills}
    others = [folder for name, folder in places.items() if name not in wanted]

    def of_wanted(problems: Sequence[Problem]) -> list[Problem]:
        return [each for each in problems if not any(map(Path(each.file or "").is_relative_to, others))]

    for warning in of_wanted([*library.skill_warnings, *read.warnings]):
        warn(str(shown(warning)))
    if faults := of_wanted(read.faults):
        line = exclusion.line_for(dict.fromkeys(Path(each.file or "") for each in faults))
        raise InputError.of([*map(shown, faults), Problem(way_out_with(loaded, line))])
    named = dict(_named([case for case in read.cases if case.skill in wanted]))
    if not named:
        advice = "give a skill the file evals/evals.json, with a `prompt` and `assertions` for each case"
        raise NoCasesError(f"no output cases were found; {advice}", str(base))
    asked = [CheckCase(name, case.turns, (case.skill,), None, files=case.files) for name, case in named.items()]
    labelled = {text: [name for name, case in named.items() if case.label == text] for text in scope.cases}
    texts = tuple(each for text, names in labelled.items() for each in names or [text])
    chosen = {case.name for case in scope._replace(skills=(), cases=texts).chosen(asked, ())}
    runnable = [case for case in asked if case.name in chosen and not named[case.name].fault]
    if not runnable:
        causes = (Problem(case.fault, str(case.source), case.line) for name, case in named.items() if name in chosen)
        raise InputError.of(list(map(shown, causes)))
    private = [*library.files, *read.private]
    library = library._replace(cases=runnable, files=private, faults=())
    offered = check_design(_once(loaded), warn, library=library)
    design = as_listed(offered, options)
    is_absent = any(trial.question.fault for trial in design.trials)
    manual = not_left_to_the_model(offered, options) if is_absent else {}  # `design` no longer looks for them.
    cases = [
        PlannedCase(
            name=name,
            skill=case.skill,
            label=case.label,
            turns=case.turns,
            expected_output=case.expected_output,
            assertions=case.assertions,
            should_fire=case.should_fire,
            not_run=case.fault,
        )
        for name, case in named.items()
        if name in chosen
    ]
    return _FoundCases(cases, design, places, [case.source for case in named.values()], private, list(manual))


class _Baseline(NamedTuple):
    workspace: Frozen | None
    """None if the old version is today's."""
    old: arms.OldFiles | None = None


class _Arranger:
    """Makes the rows of each case, and the workspaces that they name."""

    def __init__(
        self, loaded: LoadedConfig, found: _FoundCases, against: str | None, sign: str, warn: Callable[[str], None]
    ) -> None:
        self._found, self._against, self._sign, self._warn = found, against, sign, warn
        self._execution = loaded.config.execution
        self._old = OldVersions(against, found.private) if against else None
        self._baselines: dict[tuple[str | None, str], _Baseline] = {}
        self.rows: list[CheckRow] = []
        self.attachments: dict[str, bytes] = {}

    def is_unchanged(self, skill: str, desk: Trial | None) -> bool:
        """Whether its old version is today's. A case that cannot be run has no desk, and any with the skill will do."""
        desks = [desk] if desk else self._found.design.desks
        desk = next((each for each in desks if any(watch.name == skill for watch in each.workspace.watches)), None)
        return bool(self._old and desk and not self._baseline(desk, skill).workspace)

    def arrange(self, case: PlannedCase, desk: Trial | None) -> PlannedCase:
        """Return the case as it will be graded."""
        if not desk:
            return case
        is_manual = case.skill in self._found.manual and bool(desk.question.fault)
        if desk.question.fault and not is_manual:
            return replace(case, not_run=desk.question.fault.cause)
        baseline = self._baseline(desk, case.skill)
        assert baseline.workspace is not None
        watches: dict[str, Watch] = {}
        case = replace(case, assertions=tuple(_watched(each, desk, case.skill, watches) for each in case.assertions))
        if all(each.unknown for each in case.assertions):
            return replace(case, not_run="it has no assertion that can be graded")
        demand = self._demand(arms.watch_of(desk, case.skill), case) if case.should_fire else ""
        ours = demand if is_manual else ""
        theirs = self._as_it_was_called(ours, baseline.old) if ours and baseline.old else ""
        self._add(case, desk, "with", arms.with_watches(desk, watches.values()), ours)
        self._add(case, desk, "without", baseline.workspace, theirs)
        return replace(case, demand="" if is_manual else demand, is_new=bool(self._old and not baseline.old))

    def _baseline(self, desk: Trial, name: str) -> _Baseline:
        if (key := (desk.workspace_digest, name)) not in self._baselines:
            self._baselines[key] = self._new_baseline(desk, name)
        return self._baselines[key]

    def _new_baseline(self, desk: Trial, name: str) -> _Baseline:
        if self._old and (old := self._old.files_of(self._found.places[name])):
            return _Baseline(arms.with_old(desk, name, old), old)
        if self._old:
            self._warn(f"{name} was not there at {self._against}, so it is compared with having none")
        return _Baseline(arms.without(desk, name))

    def _as_it_was_called(self, demand: str, old: arms.OldFiles) -> str:
        """The old version lies in today's folder, but has its own name."""
        today = demand.strip().removeprefix(self._sign).rpartition(":")[2]
        name = today if self._sign == "/" else read_card(old[PAGE][0], today).name
        return demand.removesuffix(f"{today} ") + f"{name} "

    def _demand(self, watch: Watch, case: PlannedCase) -> str:
        """Claude Code knows a skill by its folder, and Codex by its name."""
        if not (names := watch.invoked_as):
            return ""
        is_called = any(re.search(rf"(?<![\w/]){re.escape(self._sign + name)}\b", case.turns[-1]) for name in names)
        name = names[-1] if self._sign == "/" and ":" not in names[0] else names[0]
        return "" if is_called else f"{self._sign}{name} "

    def _add(self, case: PlannedCase, desk: Trial, arm: Arm, workspace: Frozen, demand: str) -> None:
        self.attachments |= workspace.attachments
        rules = (
            Rule(name=rule_name(at), **asdict(each.rule))
            for at, each in enumerate(case.assertions)
            if each.rule and not each.unknown and (arm == "with" or not each.with_only)
        )
        start = f"/{desk.workspace.cwd}".rstrip("/")
        searched = (start + glob for each in case.assertions if each.search for glob in each.search.files)
        compact = bool(desk.question.task and desk.question.task.compact)
        task = Task(rules=tuple(rules), compact=compact, keeps_work=True, kept=tuple(dict.fromkeys(searched)))
        row = replace(
            cast(CheckRow, desk.row),
            case_id=f"{case.name} ({arm})",
            turns=(*case.turns[:-1], demand + case.turns[-1]),
            workspace=workspace.digest,
            expected=(),
            allowed=tuple(watch.name for watch in desk.workspace.watches),
            avoided=None,
            fault=UNSET,
            task=task,
        )
        for replicate in range(self._execution.repetitions):
            self.rows.append(replace(row, id=trial_id(case, arm, replicate), replicate=replicate))


def _watched(assertion: OutputAssertion, desk: Trial, skill: str, watches: dict[str, Watch]) -> OutputAssertion:
    """Add to `watches` the files whose use it asserts. Only the arm with the skill watches them."""
    known = {watch.name for watch in desk.workspace.watches}
    clauses = assertion.rule.clauses() if assertion.rule else ()
    opened = [name for _, pattern in clauses if pattern.opened for name in pattern.texts]
    with_only = assertion.with_only or (skill in opened and not desk.question.task) or bool(assertion.script)
    for path in (each for each in (*opened, *filter(None, [assertion.script])) if each not in known):
        if not (found := arms.file_watch(desk, skill, path, is_script=path == assertion.script)):
            return replace(assertion, unknown=f"the trials have no skill or file {path}")
        watches[path], with_only = found, True
    return replace(assertion, with_only=with_only)


def _named(cases: Sequence[OutputCase]) -> Iterator[tuple[str, OutputCase]]:
    taken: set[str] = set()
    for case in cases:
        name, number = f"{case.skill}-{case.label}", 1
        while name in taken:
            name = f"{case.skill}-{case.label}-{(number := number + 1)}"
        taken.add(name)
        yield name, case


def _texts(sources: Sequence[Path], base: Path) -> Iterator[tuple[str, str]]:
    """Yield each case file. A case that is a folder has its answers among its graders."""
    for source in dict.fromkeys(sources):
        for file in [source] if source.is_file() else sorted(source.glob("graders/*")):
            if file.is_file():
                yield relative(file, base), file.read_bytes()[:_MOST_ANSWER_BYTES].decode("utf-8-sig", errors="replace")
