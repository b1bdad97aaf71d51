"""Stores all that `cib improve` needs of a library, and gives a skill of that frozen copy another description."""

import os
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, cast

from msgspec import Struct
from msgspec.structs import asdict, replace

from cib_bench.check.design import CheckDesign
from cib_bench.formats.canonical import json_lines
from cib_bench.formats.design import CHECK_SUITE, CheckRow, DesignFile
from cib_bench.formats.gate import Gate
from cib_bench.formats.workspace import Watch, WatchedFile
from cib_bench.project.copies import InstalledSkill
from cib_bench.project.library import CheckCase, FoundLibrary
from cib_bench.project.own_files import OwnFiles, Questions
from cib_bench.skills.folders import PAGE
from cib_bench.skills.front_matter import read_card, split_page
from cib_bench.skills.rewriting import with_description
from cib_bench.system.secrets import masked
from cib_bench.trials.freezing import Frozen, freeze, pack
from cib_bench.trials.trial import Trial, TrialReader, archived

_LISTING_CHARS = 20


class _FrozenSkill(Struct, frozen=True):
    name: str
    source: str
    """From the config's folder."""
    folder: str
    description: str
    page: bytes


class _FrozenCase(Struct, frozen=True):
    name: str
    turns: tuple[str, ...]
    expected: tuple[str, ...]
    avoided: tuple[str, ...] | None
    named_avoided: tuple[str, ...]


class FrozenLibrary(Struct, frozen=True, kw_only=True):
    """It is kept in the training run's folder, which has the workspace that the rows name."""

    format: Literal["cib-frozen-library/1"]
    is_library: bool
    """False for a check of one skill."""
    skills: list[_FrozenSkill]
    judged: tuple[str, ...]
    cases: list[_FrozenCase]
    held_out: list[str]
    rows: list[CheckRow]


def frozen_library(design: CheckDesign, held_out: set[str], base: Path) -> FrozenLibrary:
    own = cast(OwnFiles, design.own)
    return FrozenLibrary(
        format="cib-frozen-library/1",
        is_library=bool(own.library),
        skills=[
            _FrozenSkill(
                each.name, os.path.relpath(each.source.resolve(), base), each.folder, each.description, each.page
            )
            for each in own.skills
        ],
        judged=own.questions.judged,
        cases=[
            _FrozenCase(each.name, each.turns, each.expected, each.avoided, each.named_avoided)
            for each in own.questions.cases
        ],
        held_out=sorted(held_out),
        rows=[cast(CheckRow, trial.row) for trial in design.trials],
    )


def design_of(stored: FrozenLibrary, gate: Gate, workspaces: Path, base: Path) -> CheckDesign:
    skills = [
        InstalledSkill(each.name, (base / each.source).resolve(), each.folder, each.description, None, each.page)
        for each in stored.skills
    ]
    cases = [CheckCase(**asdict(case)) for case in stored.cases]
    library = FoundLibrary((), cases, ()) if stored.is_library else None
    questions = Questions(cases, cases[0], stored.judged)
    own = OwnFiles(questions, skills, library)
    file = DesignFile(workspaces.parent, content=json_lines(stored.rows), suite=CHECK_SUITE, attachments=workspaces)
    return CheckDesign(file, list(map(TrialReader(file, archives=True).trial, stored.rows)), gate, own=own)


def changed_from(trials: Sequence[Trial], own: OwnFiles) -> list[str]:
    """Return the cases and skills that are no longer asked or described as in these stored trials of version 2."""
    asked = {(case.name, case.turns, case.expected) for case in own.questions.cases}
    cases = {each.case_id for each in trials if (each.case_id, each.turns, each.question.expected) not in asked}
    pages = {each.name: each.files for each in trials[0].workspace.watches if each.kind == "skill"}
    then = {
        name: split_page(masked(files[0].parts[0].content())).front_matter for name, files in pages.items() if files
    }
    now = {skill.name: split_page(skill.page).front_matter for skill in own.skills}
    return sorted(cases | {name for name, _ in then.items() ^ now.items()})


def redescribed(design: CheckDesign, skill: InstalledSkill, description: str) -> CheckDesign:
    """The design in which every copy of the skill's page has this description. No file of the user's is read."""
    own, trials = cast(OwnFiles, design.own), design.trials
    page = with_description(skill.page, description, os.fspath(skill.source / PAGE))
    listings = {_listing_of(skill, own.skills): _listing_of(skill._replace(page=page), own.skills)}
    old, new = split_page(skill.page).front_matter, split_page(page).front_matter

    def rewritten(file: WatchedFile) -> WatchedFile:
        """A stored design of version 2 has its pages in parts, of which the first holds the front matter."""
        first, *others = file.parts
        content = first.content().replace(old, new, 1)
        value = content if first.kind == "text" else b64encode(content)
        return replace(file, parts=(replace(first, value=value.decode()), *others))

    def watching(watch: Watch) -> Watch:
        files = tuple(map(rewritten, watch.files)) if watch.name == skill.name else watch.files
        return replace(watch, files=files, offered_by=tuple(listings.get(each, each) for each in watch.offered_by))

    def refrozen(trial: Trial) -> Frozen:
        packed = pack(
            (path, page if content == skill.page else content, runs) for path, content, runs in archived(trial.archive)
        )
        settings = asdict(trial.workspace)
        del settings["format"], settings["archive"]
        return freeze(packed, tuple(map(watching, settings.pop("watches"))), **settings)

    desks = {digest: refrozen(trial) for digest, trial in {each.workspace_digest: each for each in trials}.items()}
    rows = [replace(cast(CheckRow, trial.row), workspace=desks[trial.workspace_digest].digest) for trial in trials]
    attachments = {name: content for desk in desks.values() for name, content in desk.attachments.items()}
    file = design.file._replace(content=json_lines(rows), attachments=attachments)
    return design._replace(file=file, trials=list(map(TrialReader(file, archives=True).trial, rows)), control=None)


def _listing_of(skill: InstalledSkill, skills: Sequence[InstalledSkill]) -> str:
    """Return the text by which a stored design of version 2 knows that the skill was listed."""
    name, description, _ = read_card(skill.page, skill.folder)
    if name != skill.folder and description:
        rivals = [f": {read_card(other.page, '').description}" for other in skills if other.name != skill.name]
        for length in range(min(_LISTING_CHARS, len(description)), len(description) + 1):
            if not any(f": {description[:length]}" in rival for rival in rivals):
                return f": {description[:length]}"
    return f"{name}: {description[:_LISTING_CHARS]}"
