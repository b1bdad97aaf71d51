"""Reads `cib.yaml`: the checks that a schema cannot make, and the migration from `cib-check/1`."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from cib_bench.check.paths import path_faults
from cib_bench.formats import limits
from cib_bench.formats.choices import shown
from cib_bench.formats.config import Cases, Config, timeout_successor
from cib_bench.formats.design import ARMS
from cib_bench.formats.errors import Problem
from cib_bench.formats.text import as_read
from cib_bench.formats.yaml_file import Places, read_yaml, refuse
from cib_bench.formats.yaml_values import Key

_OLD_TIMEOUT = ("execution", "timeout_seconds")


class LoadedConfig(NamedTuple):
    config: Config
    """Always in the current version, with `workspace` and a tuple of `other_skills` at the top."""
    warnings: list[Problem]
    content: bytes
    """The file as it was read."""
    path: Path
    case_file: Path | None = None


def load_config(path: Path) -> LoadedConfig:
    """Raises `InputError`, with every fault that was found."""
    file = read_yaml(path, Config)
    config, places = file.record, file.places
    contradictions, repeats = _repeated_prompts(config.cases, places)
    faults = [*path_faults(config, places, path.parent), *_execution_faults(config, places)]
    refuse([*faults, *_repeated_names(config.cases, places), *contradictions])
    warnings = [*file.warnings, *repeats]
    if config.schema_version == "cib-check/1":
        config, deprecation = _migrated(config, places)
        warnings.append(deprecation)
    warnings.sort(key=lambda warning: warning.line or 0)
    return LoadedConfig(_tidied(config), warnings, file.content, path)


def _tidied(config: Config) -> Config:
    instruction = config.instruction
    # A block scalar ends in a line break, which has no place in the middle of the rule's sentence.
    condition = instruction.condition and instruction.condition.rstrip("\n")
    others = config.other_skills or instruction.other_skills
    return replace(
        config,
        instruction=replace(instruction, condition=condition, workspace=None, other_skills=()),
        workspace=config.workspace or instruction.workspace,
        other_skills=(others,) if isinstance(others, str) else others,
    )


def _case_keys(cases: Cases) -> list[Key]:
    """In the order of `Cases.named`."""
    lists = {"required": cases.required, "unnecessary": cases.unnecessary}
    return [("cases", kind, index) for kind, items in lists.items() for index in range(len(items))]


def _repeated_names(cases: Cases, places: Places) -> Iterator[Problem]:
    seen: dict[str, Key] = {}
    for key, (name, _, _) in zip(_case_keys(cases), cases.named(), strict=True):
        if (first := seen.setdefault(as_read(name), key)) != key:
            cause = f"the case on line {places.line((*first, 'label'))} is also named {shown(name)}"
            yield places.problem((*key, "label"), f"{cause}; give each its own label")


def _repeated_prompts(cases: Cases, places: Places) -> tuple[list[Problem], list[Problem]]:
    """Prompts that are in both lists, and prompts that are twice in one."""
    contradictions, repeats = [], []
    seen: dict[str, Key] = {}
    for key, (_, prompt, _) in zip(_case_keys(cases), cases.named(), strict=True):
        first = seen.setdefault(as_read(prompt), key)
        cause = f"{shown(prompt)} is also on line {places.line(first)}"
        if first[1] != key[1]:
            contradictions.append(places.problem(key, f"{cause}, under {first[1]}; it cannot be in both lists"))
        elif first != key:
            repeats.append(places.problem(key, f"{cause}, so it counts twice; execution.repetitions repeats all cases"))
    return contradictions, repeats


def _execution_faults(config: Config, places: Places) -> Iterator[Problem]:
    execution = config.execution
    if execution.timeout_seconds is not None:
        if config.schema_version != "cib-check/1":
            cause = "only cib-check/1 has this key; did you mean trial_timeout_seconds or study_timeout_seconds?"
            yield places.problem(_OLD_TIMEOUT, cause)
        elif getattr(execution, successor := timeout_successor(execution.backend)) is not None:
            yield places.problem(_OLD_TIMEOUT, f"this is the old name of {successor}; give only one of them")
    arms = len(ARMS) if config.instruction.condition and execution.arms == "all" else 1
    if (trials := len(config.cases.named()) * arms * execution.repetitions) > limits.TRIALS:
        cause = f"this makes {trials:,} trials, and a run may have {limits.TRIALS:,}"
        yield places.problem(("execution", "repetitions"), cause)


def _migrated(config: Config, places: Places) -> tuple[Config, Problem]:
    execution, advice = config.execution, "cib-check/1 is deprecated; write cib-check/2"
    if execution.timeout_seconds is not None:
        successor = timeout_successor(execution.backend)
        execution = replace(execution, timeout_seconds=None, **{successor: execution.timeout_seconds})
        advice += f", and rename timeout_seconds on line {places.line(_OLD_TIMEOUT)} to {successor}"
    migrated = replace(config, schema_version="cib-check/2", execution=execution)
    return migrated, places.problem(("schema_version",), advice)
