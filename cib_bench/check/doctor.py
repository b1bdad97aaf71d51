"""Says whether checks can run on this machine, with no model call. It takes the same steps as a run's preflight."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from cib_bench.agents import adapter_type
from cib_bench.check.design import CheckDesign, check_design, check_options, warn_if_too_few
from cib_bench.check.listing import fitted, offline, unlisted_in_words
from cib_bench.config.load import load_config
from cib_bench.formats.errors import CibError, InputError, SetupError
from cib_bench.report.wording import percent, plural
from cib_bench.runner.agent_setup import AgentSetup, choose_model_offline, open_agent
from cib_bench.runner.credentials import choose_endpoint, describe
from cib_bench.runner.defaults import backend_of
from cib_bench.runner.executor import check_prompts
from cib_bench.runner.options import RunOptions
from cib_bench.runner.preflight import Preflight
from cib_bench.trials.conditions.builder import cross, freeze
from cib_bench.trials.conditions.family import Family, matched
from cib_bench.trials.trial import Trial, trial_of

_SAMPLE = Family(case_id="sample", condition="the request is urgent", variants=(matched("Urgent: hello.", "Hello."),))


class Finding(Struct, frozen=True):
    topic: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    fix: str | None = None


def diagnose(config: Path | None, flags: Mapping[str, Any]) -> Iterator[Finding]:
    """Go on past a failure wherever the next step does not depend on it."""
    rows: Sequence[Trial]
    options, rows = RunOptions(**flags), [*map(trial_of, freeze(cross([_SAMPLE]), "doctor"))]
    design = None
    if config:
        warnings: list[str] = []
        try:
            loaded = load_config(config)
            options, design = check_options(loaded, flags), check_design(loaded, warnings.append)
            warn_if_too_few(design, warnings.append)
            rows = design.trials
            check_prompts(backend_of(options), rows)
        except InputError as error:
            yield from (Finding("config", "failed", str(problem), "Correct the config.") for problem in error.problems)
        else:
            yield from (Finding("config", "warning", warning) for warning in warnings)
            limits = loaded.config.thresholds
            cases = Counter(expect for _, expect in {(trial.case_id, trial.expect) for trial in rows})
            yield Finding(
                "cases",
                "ok",
                f"{cases['use']} required and {cases['avoid']} unnecessary, at {rows[0].factors.placement}: "
                f"{plural(len(rows), 'trial')}",
            )
            yield Finding(
                "thresholds",
                "ok",
                f"required use {percent(limits.minimum_required_use_rate)}, avoided unnecessary use "
                f"{percent(limits.minimum_avoided_unnecessary_use_rate)}, harness failures "
                f"{percent(limits.maximum_harness_failure_rate)}",
            )
            timeouts = options.timeouts(len(rows))
            seconds = f"{timeouts.trial_seconds:g} s a trial, {timeouts.study_seconds:g} s in all"
            yield Finding("limits", "ok", f"{plural(options.jobs, 'job')}, {seconds}")

    yield _login(options)
    with ExitStack() as stack:
        try:
            agent_setup = stack.enter_context(open_agent(offline(options)))
            agent_setup = replace(agent_setup, choice=choose_model_offline(options))  # With where it came from.
        except CibError as error:
            yield _failure("agent", error)
            return
        yield from _try_trials(agent_setup, rows, design, options.jobs)


def _try_trials(
    agent_setup: AgentSetup, rows: Sequence[Trial], design: CheckDesign | None, jobs: int
) -> Iterator[Finding]:
    agent, checks = agent_setup.agent, Preflight(agent_setup)
    program = f"{agent.name} {agent.version} at {agent_setup.adapter.binary}"
    yield Finding("agent", "ok", f"{program}, model {agent_setup.describe_model()}")
    try:
        checks.check_commands(rows[0])
    except CibError as error:
        yield _failure("sandbox", error)
        # Codex loads AGENTS.md through its sandbox, so delivery can be tried only without it.
        checks = Preflight(replace(agent_setup, settings=replace(agent_setup.settings, sandboxed=False)))
    else:
        if agent.sandboxed:
            yield Finding("sandbox", "ok", "a probe ran, and could read no other trial or credential")
        else:
            yield Finding("sandbox", "warning", "a probe ran, but --no-sandbox leaves commands unconfined")

    try:
        warnings = []
        if design:
            design = fitted(design, checks, jobs)
            rows, warnings = design.trials, [*design.gate.selection, *unlisted_in_words(design)]
        warnings += checks.check_delivery(rows, jobs)
    except CibError as error:
        yield _failure("delivery", error)
    else:
        yield from (Finding("delivery", "warning", warning) for warning in warnings)
        if not warnings:
            placements = ", ".join(sorted({trial.factors.placement for trial in rows}))
            yield Finding("delivery", "ok", f"the instruction reaches the model whole at {placements}")
    yield from (
        Finding("everyday use", "warning", cause, fix) for cause, fix in agent_setup.adapter.everyday_warnings()
    )


def _login(options: RunOptions) -> Finding:
    if options.scripted:
        return Finding("login", "ok", f"none is needed for the scripted policy `{options.scripted}`")
    try:
        endpoint = choose_endpoint(options, adapter_type(backend_of(options)))
    except CibError as error:
        return _failure("login", error)
    return Finding("login", "ok", f"{describe(endpoint)} (not tried against the endpoint)")


def _failure(topic: str, error: CibError) -> Finding:
    if isinstance(error, SetupError):
        return Finding(topic, "failed", error.cause, error.fix)
    return Finding(topic, "failed", str(error))
