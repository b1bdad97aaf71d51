"""Reads `cib.yaml`: the checks that a schema cannot make, and the migration from `cib-check/1`."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from cib_bench.check.cases import gather_cases
from cib_bench.check.paths import path_faults
from cib_bench.formats import limits
from cib_bench.formats.choices import shown
from cib_bench.formats.config import Config, timeout_successor
from cib_bench.formats.design import ARMS
from cib_bench.formats.errors import Problem
from cib_bench.formats.text import decode_text, read_bytes
from cib_bench.formats.yaml_file import Places, parse_yaml, refuse

_OLD_TIMEOUT = ("execution", "timeout_seconds")


class LoadedConfig(NamedTuple):
    config: Config
    """Always in the current version, with `workspace` and a tuple of `other_skills` at the top."""
    warnings: list[Problem]
    content: bytes
    """The file as it was read."""
    path: Path
    case_file: Path | None = None
    """Its cases are already in the config's lists."""


def load_config(path: Path) -> LoadedConfig:
    """Raises `InputError`, with every fault that was found."""
    return parse_config(read_bytes(path, limits.YAML_BYTES), path)


def parse_config(content: bytes, path: Path) -> LoadedConfig:
    """The config that `content` would be if it stood at `path`."""
    config: Config
    config, places, warnings = parse_yaml(decode_text(content, str(path)), str(path), Config)
    faults = [*path_faults(config, places, path.parent), *_encoding_faults(config, places)]
    if config.cases.file:
        refuse(faults)
    gathered = gather_cases(config, places, path.parent)
    config = replace(config, cases=gathered.cases)
    refuse([*faults, *_execution_faults(config, places), *gathered.faults])
    warnings += gathered.warnings
    if config.schema_version == "cib-check/1":
        config, deprecation = _migrated(config, places)
        warnings.append(deprecation)
    warnings.sort(key=lambda warning: (warning.file != places.file, warning.line or 0))
    return LoadedConfig(_tidied(config), warnings, content, path, gathered.file)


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


def _encoding_faults(config: Config, places: Places) -> Iterator[Problem]:
    if encoding := config.cases.encoding:
        try:
            "a".encode(encoding)
        except (LookupError, UnicodeError):
            cause = f"{shown(encoding)} is not an encoding; write one such as windows-1252, mac-roman or shift-jis"
            yield places.problem(("cases", "encoding"), cause)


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
