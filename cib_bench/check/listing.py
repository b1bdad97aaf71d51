"""Asks the real agent what it lists at each desk, before any paid call, and fits the design to the answer."""

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import cast

from msgspec.structs import replace

from cib_bench.agents.adapter import Absence
from cib_bench.check.crowding import among_rivals
from cib_bench.check.design import CheckDesign, with_rows
from cib_bench.formats.canonical import json_line, sha256
from cib_bench.formats.design import CaseFault, CheckRow
from cib_bench.formats.workspace import Watch
from cib_bench.runner.agent_setup import open_agent, with_defaults
from cib_bench.runner.options import RunOptions
from cib_bench.runner.preflight import Preflight
from cib_bench.trials.freezing import Frozen
from cib_bench.trials.trial import Trial


def offline(options: RunOptions) -> RunOptions:
    """The same agent and model name with no credential, so that the agent is examined even if the login is missing."""
    return dataclasses.replace(with_defaults(options).without("endpoint"), scripted="never")


def as_listed(design: CheckDesign, options: RunOptions) -> CheckDesign:
    """Return the design in which the cases of a skill that the agent does not list fail with that cause.

    A cluster's agents are elsewhere, so there the preflight refuses such a design instead.
    """
    if options.scheduler or not _has_skills_to_list(design):
        return design
    with open_agent(offline(options)) as agent_setup:
        return fitted(design, Preflight(agent_setup), options.jobs)


def fitted(design: CheckDesign, preflight: Preflight, jobs: int) -> CheckDesign:
    """Return what `as_listed` does, for an agent that is already open."""
    if not _has_skills_to_list(design):
        return design
    design = among_rivals(design, preflight)
    with ThreadPoolExecutor(jobs) as pool:
        found = list(pool.map(preflight.absences, design.desks))
    absences = {desk.workspace_digest: each for desk, each in zip(design.desks, found, strict=True)}
    if not any(found):
        return design
    desks = {desk.workspace_digest: _unoffered(desk, absences[desk.workspace_digest]) for desk in design.desks}

    def row(trial: Trial) -> CheckRow:
        stored, digest = cast(CheckRow, trial.row), trial.workspace_digest
        if digest not in desks:
            return stored
        causes = list(_causes(trial, absences[digest]))
        fault = stored.fault or (CaseFault("not_listed", "; ".join(causes)) if causes else stored.fault)
        return replace(stored, workspace=desks[digest].digest, fault=fault)

    return with_rows(design, list(map(row, design.trials)), desks.values())


def not_left_to_the_model(design: CheckDesign, options: RunOptions) -> dict[str, str]:
    """Return the skills that a plain request cannot trigger, by their authors' choice, each with the cause."""
    if options.scheduler:
        return {}
    with open_agent(offline(options)) as agent_setup:
        found = [each for desk in design.desks for each in Preflight(agent_setup).absences(desk).items()]
    return {name: absence.cause for name, absence in found if absence.kind != "dropped"}


def unlisted_in_words(design: CheckDesign) -> list[str]:
    faults = (trial.question.fault for trial in design.trials)
    causes = dict.fromkeys(fault.cause for fault in faults if fault and fault.reason == "not_listed")
    return [f"cases will fail without being run, since {cause}" for cause in causes]


def _has_skills_to_list(design: CheckDesign) -> bool:
    return bool(design.own) and any(trial.question.in_skill and not trial.question.fault for trial in design.trials)


def _unoffered(desk: Trial, absences: Mapping[str, Absence]) -> Frozen:
    """Return the desk's workspace, in which no trial waits for these skills to be listed."""
    watches = (replace(each, offered_by=()) if each.name in absences else each for each in desk.workspace.watches)
    record = json_line(replace(desk.workspace, watches=tuple(watches)))
    return Frozen(sha256(record), {f"{sha256(record)}.json": record})


def _causes(trial: Trial, absences: Mapping[str, Absence]) -> Iterator[str]:
    """Yield why the case cannot be right. A skill that is dropped cannot be avoided either."""
    subjects = trial.question.subjects
    absent = [(watch, absences[watch.name]) for watch in subjects if watch.name in absences]
    if not trial.question.expected:
        if len(absent) == len(subjects):
            yield from (absence.cause for _, absence in absent if absence.kind == "dropped")
        return
    for watch, absence in absent:
        if absence.kind == "dropped" or (absence.kind == "manual" and not _is_invoked(watch, trial)):
            yield absence.cause


def _is_invoked(watch: Watch, trial: Trial) -> bool:
    """Whether the user calls the skill by its name. A skill's script or document has no name of its own."""
    skills: Sequence[Watch] = [watch] if watch.kind == "skill" else trial.question.watches
    names = {name.rpartition(":")[2] for skill in skills for name in skill.invoked_as}
    typed = re.findall(r"(?<![\w/])[/$](?:[\w.-]+:)?([\w.-]*\w)", "\n".join(trial.turns))
    return not names.isdisjoint(typed)
