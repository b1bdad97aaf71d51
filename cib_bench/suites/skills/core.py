"""The `core` split: written repositories, each with its library and its prompts, from the files in `repositories/`."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from cib_bench.formats.design import Traits
from cib_bench.suites.skills.freezing import DraftRow, SkillText, freeze_library

Style = Literal["terse", "plain", "long", "typos", "pasted", "other-language"]


class LabelledPrompt(Struct, frozen=True, forbid_unknown_fields=True):
    style: Style
    use: tuple[str, ...]
    prompt: str


class WrittenRepository(Struct, frozen=True, forbid_unknown_fields=True):
    about: str
    files: dict[str, str]
    skills: tuple[SkillText, ...]
    prompts: tuple[LabelledPrompt, ...]


@cache
def repositories() -> dict[str, WrittenRepository]:
    paths = sorted(Path(__file__).with_name("repositories").glob("*.yaml"))
    return {path.stem: msgspec.yaml.decode(path.read_bytes(), type=WrittenRepository) for path in paths}


def core_questions() -> Iterator[DraftRow]:
    """Each prompt is a case of its own."""
    for name, repository in repositories().items():
        workspace = freeze_library(repository.files, repository.skills, git=True)
        for number, asked in enumerate(repository.prompts, 1):
            traits = Traits(library_size=len(repository.skills), repository=name, style=asked.style)
            yield DraftRow(f"{name}-{number}", (asked.prompt.strip(),), asked.use, workspace, traits)
