"""The paths that a config names: where they lead, and what was meant by one that leads nowhere."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from cib_bench.formats.choices import nearest, shown
from cib_bench.formats.config import Config
from cib_bench.formats.errors import Problem
from cib_bench.formats.yaml_file import Places
from cib_bench.formats.yaml_values import Key


def locate(written: str, base: Path) -> Path:
    return Path(os.path.normpath(base / os.path.expanduser(written)))


def skill_folder(path: Path) -> Path:
    """A skill may be named by its folder or by its page."""
    return path.parent if path.name == "SKILL.md" else path


def path_faults(config: Config, places: Places, base: Path) -> Iterator[Problem]:
    """`config` is as it was written, so that each fault has its own line."""
    instruction = config.instruction
    skill = [skill_folder(locate(instruction.skill, base))] if instruction.skill else []
    for key, written in _paths(config):
        bases = [base, *skill] if key[-1] == "resource" else [base]
        found = next(filter(os.path.exists, (locate(written, each) for each in bases)), None)
        if found is None:
            if all(map(os.path.exists, bases)):  # A missing skill is fault enough.
                yield places.problem(key, _missing(written, bases))
        elif key[-1] == "workspace" and not found.is_dir():
            yield places.problem(key, f"{shown(written)} is a file; name a folder")
        elif key[-1] in ("agents_md", "resource", "file") and found.is_dir():
            yield places.problem(key, f"{shown(written)} is a folder; name a file")


def _paths(config: Config) -> Iterator[tuple[Key, str]]:
    instruction = config.instruction
    given: dict[Key, str | tuple[str, ...] | None] = {
        ("instruction", "skill"): instruction.skill,
        ("instruction", "agents_md"): instruction.agents_md,
        ("instruction", "resource"): instruction.resource,
        ("instruction", "workspace"): instruction.workspace,
        ("instruction", "other_skills"): instruction.other_skills,
        ("workspace",): config.workspace,
        ("other_skills",): config.other_skills,
        ("cases", "file"): config.cases.file,
    }
    for key, value in given.items():
        if isinstance(value, str):
            yield key, value
        else:
            yield from (((*key, index), each) for index, each in enumerate(value or ()))


def _missing(written: str, bases: list[Path]) -> str:
    cause = f"{shown(written)} does not exist"
    if meant := next(filter(None, (nearest_path(written, base) for base in bases)), None):
        return f"{cause}; did you mean {meant}?"
    where = "the config's folder" + (" or the skill's" if len(bases) > 1 else "")
    return cause if os.path.isabs(os.path.expanduser(written)) else f"{cause}; a path is relative to {where}"


def nearest_path(written: str, base: Path) -> str | None:
    """The path with each name that does not exist replaced by the nearest that does."""
    meant = PurePosixPath()
    for part in PurePosixPath(written.replace("\\", "/")).parts:
        if os.path.exists(locate(str(meant / part), base)):
            meant /= part
            continue
        try:
            close = nearest(part, os.listdir(locate(str(meant), base)))
        except OSError:
            return None
        if close is None:
            return None
        meant /= close
    return str(meant)
