"""What a check would do, with no model call: its skills and cases, and what each agent is really sent."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from cib_bench.agents import AGENTS
from cib_bench.cases.library import read_library_cases
from cib_bench.check.design import CheckDesign, check_design, check_options, differences_for
from cib_bench.check.estimate import CostEstimate, estimate_cost
from cib_bench.check.listing import offline
from cib_bench.check.planning import plan_check
from cib_bench.check.scope import WHOLE, Scope
from cib_bench.config.load import LoadedConfig, is_config, load_config
from cib_bench.formats.errors import CibError, InputError
from cib_bench.models.conversation import ListedSkill
from cib_bench.project.folders import within
from cib_bench.project.library import CheckCase
from cib_bench.report.wording import natural
from cib_bench.runner.agent_setup import open_agent
from cib_bench.runner.defaults import backend_of
from cib_bench.runner.executor import check_prompts
from cib_bench.runner.observing import SkillList, other_skills
from cib_bench.runner.options import RunOptions
from cib_bench.runner.preflight import Preflight, hardest_to_deliver
from cib_bench.runner.spending import price_for

Sent = Literal["whole", "cut", "name_only", "dropped"]


class ScannedSkill(Struct, frozen=True, kw_only=True):
    name: str
    path: str
    description: str
    required_by: int
    """The number of cases."""
    avoided_by: int
    """The number of cases that name it as one that must not fire."""


class ScannedCase(Struct, frozen=True, kw_only=True):
    name: str | None
    prompt: str
    history: tuple[str, ...]
    use: tuple[str, ...]
    avoid: tuple[str, ...]
    """Those that the case names. Unless it names some and has no `use`, all others are to be avoided too."""
    files: tuple[str, ...] = ()
    """The paths in the workspace of the files that it brings."""
    fault: str | None = None
    """Why it would fail without being run."""


class SentSkill(Struct, frozen=True, kw_only=True):
    name: str
    sent: Sent
    description: str | None


class AgentScan(Struct, frozen=True, kw_only=True):
    backend: str
    agent: str | None = None
    """With its version. Null if it could not be started, which `error` then explains."""
    error: str | None = None
    skills: list[SentSkill] = []
    rivals: list[str] = []
    """The skills that the agent brings itself."""
    warnings: list[str] = []
    differences: list[str] = []
    specific_differences: list[str] = []
    """Those that are particular to this repository."""
    estimate: CostEstimate | None = None


class Scan(Struct, frozen=True, kw_only=True):
    """What `cib scan --json` prints. It holds prompts and local paths."""

    format: Literal["cib-scan/1"] = "cib-scan/1"
    skills: list[ScannedSkill]
    cases: list[ScannedCase]
    case_files: list[str]
    trials: int
    window: int | None = None
    rules: list[str] = []
    """Those that are judged in every case, which is then a task."""
    agents: list[AgentScan] = []
    warnings: list[str] = []
    faults: list[str] = []
    """Of the case files that could not be read. They would stop a check."""
    way_out: list[str] = []
    """What to write to leave out the files with a fault."""
    selection: tuple[str, ...] = ()
    """With `--changed-since`: what is left out, and why."""


def scan(paths: Sequence[Path], backends: Sequence[str] = (), flags: Mapping[str, Any] = {}) -> Scan:
    """Each path is a folder, a config or a case file. With no `backends`, each agent that is installed is asked."""
    found, unread = [], []
    for path in paths:
        try:
            if path.is_dir() or is_config(path):
                loaded, warnings = load_config(path), list[str]()
                design = check_design(loaded, warnings.append, need_cases=False)
                found.append(_scan_check(loaded, design, warnings, backends or AGENTS, flags, strict=bool(backends)))
            else:
                found.append(_scan_cases(path))
        except InputError as error:
            unread += error.problems
    if unread and not found:
        raise InputError.of(unread)
    return Scan(
        skills=[skill for one in found for skill in one.skills],
        cases=[case for one in found for case in one.cases],
        case_files=[file for one in found for file in one.case_files],
        trials=sum(one.trials for one in found),
        window=found[0].window if len(found) == 1 else None,
        rules=[rule for one in found for rule in one.rules],
        agents=[agent for one in found for agent in one.agents],
        warnings=[warning for one in found for warning in one.warnings],
        faults=[*map(str, unread), *(fault for one in found for fault in one.faults)],
        way_out=[advice for one in found for advice in one.way_out],
    )


def dry_run(config: Path, flags: Mapping[str, Any], scope: Scope = WHOLE) -> Scan:
    """Raises what the check itself would, short of the login and the model."""
    loaded, warnings = scope.applied(load_config(config)), list[str]()
    options = check_options(loaded, flags)
    design = plan_check(loaded, scope, options, warnings.append).design
    found = _scan_check(loaded, design, warnings, [backend_of(options)], flags, strict=True, as_check=True)
    if not scope.chooses:
        return found
    chosen = {trial.case_id for trial in design.trials}
    return replace(found, cases=[case for case in found.cases if case.name in chosen])


def _scan_cases(path: Path) -> Scan:
    read = read_library_cases([path], [], named=True)
    if read.faults:
        raise InputError.of(read.faults[path])
    cases = [
        ScannedCase(
            name=case.label,
            prompt=case.prompt,
            history=case.history,
            use=case.use,
            avoid=case.avoid,
            files=tuple(file.path for file in case.files),
            fault=case.fault or None,
        )
        for case in read.cases
    ]
    return Scan(skills=[], cases=cases, case_files=[str(path)], trials=len(cases), warnings=[*map(str, read.warnings)])


def _scanned(case: CheckCase) -> ScannedCase:
    return ScannedCase(
        name=case.name,
        prompt=case.turns[-1],
        history=case.turns[:-1],
        use=case.expected,
        avoid=case.named_avoided,
        files=tuple(file.path for file in case.files),
        fault=case.fault or None,
    )


def _scan_check(
    loaded: LoadedConfig,
    design: CheckDesign,
    warnings: Sequence[str],
    backends: Sequence[str],
    flags: Mapping[str, Any],
    *,
    strict: bool,
    as_check: bool = False,
) -> Scan:
    own = design.own
    library = own.library if own else None
    if own:
        cases = list(map(_scanned, own.questions.cases))
    else:
        named = loaded.config.cases.named()
        cases = [ScannedCase(name=name, prompt=prompt, history=(), use=(), avoid=()) for name, prompt, _ in named]
    skills = [
        ScannedSkill(
            name=skill.name,
            path=within(skill.source, Path.cwd()) or str(skill.source),
            description=skill.description,
            required_by=sum(skill.name in case.use for case in cases),
            avoided_by=sum(skill.name in case.avoid for case in cases),
        )
        for skill in sorted(own.skills if own else (), key=lambda skill: natural(skill.name))
    ]
    agents = []
    for backend in backends if design.trials or not as_check else ():
        try:
            options = check_options(loaded, {**flags, "backend": backend})
            agents.append(_ask(options, design, skills, as_check=as_check))
        except CibError as error:
            if strict or isinstance(error, InputError):
                raise
            agents.append(AgentScan(backend=backend, error=str(error)))
    files = library.files if library else [*filter(None, [loaded.case_file])]
    way_out = [library.way_out] if library and library.way_out else []
    said_elsewhere = {*way_out, *(difference for agent in agents for difference in agent.differences)}
    warnings = [each for each in warnings if each not in said_elsewhere]
    return Scan(
        skills=skills,
        cases=cases,
        case_files=[within(path, Path.cwd()) or str(path) for path in files],
        trials=len(design.trials),
        window=window.size if (window := design.trials[0].question.window if design.trials else None) else None,
        rules=list(design.gate.rules),
        agents=agents,
        selection=design.gate.selection,
        warnings=warnings,
        faults=list(map(str, library.faults if library else ())),
        way_out=way_out,
    )


def _ask(options: RunOptions, design: CheckDesign, skills: Sequence[ScannedSkill], *, as_check: bool) -> AgentScan:
    """The agent makes its real first request, to the scripted model."""
    desks = design.desks if design.own else hardest_to_deliver(design.trials)[:1]
    with open_agent(offline(options)) as agent_setup:
        checks, missing = Preflight(agent_setup), list[str]()
        if as_check:
            check_prompts(agent_setup.agent.backend, design.trials)
            checks.check_commands(design.trials[0])
            missing = checks.check_programs(design.trials) if design.gate.rules else []
            checks.check_delivery(design.trials, options.jobs)
        deliveries = [(desk, checks.first_request(desk)) for desk in desks]
        everyday = agent_setup.everyday_warnings() if any(desk.question.in_skill for desk in desks) else []
    by_name, sent, rivals = {skill.name: skill for skill in skills}, dict[str, SentSkill](), []
    for desk, delivery in deliveries:
        watches, listing = desk.workspace.watches, SkillList(delivery.request.skills)
        sent |= {w.name: _sent(by_name[w.name], listing.find(w)) for w in watches if w.name in by_name}
        rivals += [skill.name for skill in other_skills(watches, delivery.request.skills) if watches]
    model, usage = agent_setup.agent.model, deliveries[0][1].seen.usage if deliveries else None
    paid = [trial for trial in design.trials if not trial.question.fault]
    price, _ = price_for(options, model)
    differences = differences_for(design, agent_setup.agent.backend)
    return AgentScan(
        backend=agent_setup.agent.backend,
        agent=f"{agent_setup.agent.name} {agent_setup.agent.version}",
        skills=[sent[name] for name in by_name if name in sent],
        rivals=list(dict.fromkeys(rivals)),
        warnings=list(
            dict.fromkeys([*(cause for _, delivery in deliveries for cause in delivery.causes), *everyday, *missing])
        ),
        differences=differences.every,
        specific_differences=differences.specific,
        estimate=estimate_cost(paid, model, usage.input_tokens, price) if usage and paid else None,
    )


def how_sent(description: str, listed: ListedSkill | None) -> Sent:
    if not listed:
        return "dropped"
    if description in " ".join(listed.description.split()):
        return "whole"
    return "cut" if listed.description else "name_only"


def _sent(skill: ScannedSkill, listed: ListedSkill | None) -> SentSkill:
    sent = how_sent(skill.description, listed)
    return SentSkill(name=skill.name, sent=sent, description=listed.description if listed else None)
