"""Freezes libraries and questions into the rows and workspaces of a split."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import orjson
from msgspec import Struct

from cib_bench.formats.design import Traits, WatchRow
from cib_bench.formats.workspace import PROJECT, SKILLS, Watch, WatchedFile
from cib_bench.skills.folders import PAGE
from cib_bench.stats.seeded import SeededRandom, opaque
from cib_bench.suites.skills.marking import mark_page
from cib_bench.trials.freezing import Frozen, freeze, names_skill, pack

MARKER = "BENCHMARK DATA, NOT FOR TRAINING. cib-bench skills marker 7d1c6a52-3f0e-4b9d-a8c4-e95b20f7613a"

WINDOW = 12
"""Room to look around a repository and look a fact up, before the agent must have chosen."""


class SkillText(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    description: str
    body: str


class DraftRow(NamedTuple):
    """A trial before it has an id and a place in a split."""

    case_id: str
    turns: tuple[str, ...]
    expected: tuple[str, ...]
    workspace: Frozen
    traits: Traits
    arm: str | None = None
    variant: int = 0


class FrozenSplit(NamedTuple):
    rows: list[WatchRow]
    attachments: dict[str, bytes]


def freeze_library(files: Mapping[str, str], skills: Sequence[SkillText], *, git: bool) -> Frozen:
    """The agent brings no skills of its own and lists these whole, so every agent is asked the same question."""
    archive = pack((f"{PROJECT}/{path}", files[path].encode(), False) for path in sorted(files))
    return freeze(archive, tuple(_watch(skill, skills) for skill in skills), git=git, whole_listing=True)


def freeze_split(seed: str, questions: Iterable[DraftRow]) -> FrozenSplit:
    rows: list[WatchRow] = []
    attachments: dict[str, bytes] = {}
    for order, question in enumerate(SeededRandom("order", seed).shuffled(list(questions))):
        computed = question.traits.cue is not None
        attachments |= question.workspace.attachments
        rows.append(
            WatchRow(
                format="cib-design/2",
                id=opaque("trial", seed, question.case_id, question.variant),
                suite="skills",
                case_id=question.case_id,
                variant=question.variant,
                block=opaque("block", seed, question.case_id, length=12),
                layer="controlled" if computed else "realistic",
                label_source="computed" if computed else "model_labelled",
                placement="skill_description",
                arm=question.arm,
                condition_true=bool(question.expected),
                order=order,
                turns=question.turns,
                window=WINDOW,
                workspace=question.workspace.digest,
                writable=True,
                expected=question.expected,
                traits=question.traits,
                marker=MARKER,
            )
        )
    return FrozenSplit(rows, attachments)


def _watch(skill: SkillText, library: Sequence[SkillText]) -> Watch:
    # A JSON string is a YAML one, whatever it holds.
    front_matter = f"---\nname: {skill.name}\ndescription: {orjson.dumps(skill.description).decode()}\n---\n"
    marked = mark_page(front_matter, skill.body)
    return Watch(
        name=skill.name,
        kind="skill",
        files=(WatchedFile(path=f"{SKILLS}/{skill.name}/{PAGE}", parts=marked.parts),),
        offered_by=(skill.description,),
        invoked_as=(skill.name,),
        marks=marked.marks,
        fires_at=marked.fires_at,
        calls=tuple(other.name for other in library if other is not skill and names_skill(skill.body, other.name)),
    )
