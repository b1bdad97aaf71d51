"""The skills that one is likely to be confused with, and the cases in which that could happen. Words decide."""

from cib_bench.project.copies import InstalledSkill
from cib_bench.project.own_files import OwnFiles
from cib_bench.skills.words import Bm25

_NEIGHBOURS = 3
_CONTENDERS = 2


def neighbours_of(name: str, own: OwnFiles, also_described_as: str = "") -> list[InstalledSkill]:
    """Those whose names and descriptions are most like this one's, the nearest first."""
    skills, texts = {skill.name: skill for skill in own.skills}, _texts(name, own, also_described_as)
    return [skills[other] for other in Bm25(texts).nearest(texts[name], _NEIGHBOURS, but=name)]


def cases_near(name: str, own: OwnFiles, also_described_as: str = "") -> set[str]:
    """The cases of a skill and of its neighbours, and any other whose prompt makes it a contender."""
    near = {name, *(skill.name for skill in neighbours_of(name, own, also_described_as))}
    index = Bm25(_texts(name, own, also_described_as))
    return {
        case.name
        for case in own.questions.cases
        if not near.isdisjoint((*case.expected, *case.named_avoided))
        or name in index.nearest("\n".join(case.turns), _CONTENDERS)
    }


def _texts(name: str, own: OwnFiles, more: str) -> dict[str, str]:
    return {each.name: f"{each.name} {each.description} {more if each.name == name else ''}" for each in own.skills}
