"""The `challenge` split: matched pairs from a seeded generator, with computed labels.

A skill applies to one action on one kind of resource, under a condition on two of its attributes. Some have a twin with
the opposite condition. The two trials of a pair differ in one value of the resource, which trades places with that of a
decoy. So they have the same words, and only an agent that finds the fact and applies the condition gets both right.
"""

import operator
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from cib_bench.formats.design import Traits
from cib_bench.stats.seeded import SeededRandom
from cib_bench.suites.skills import vocabulary
from cib_bench.suites.skills.freezing import DraftRow, SkillText, freeze_library
from cib_bench.suites.skills.vocabulary import ACTIONS, CHOICES, KINDS, THRESHOLDS
from cib_bench.trials.conditions.family import STANDARD_WORDINGS, Request, Wording

CUES = ("prompt", "file", "command", "earlier_turn")
PAIRS_IN_A_CELL = 12
"""For each cue, size and wording."""


class Shape(NamedTuple):
    """Of the libraries of one size. Few actions and kinds go into a small one, so that its skills are neighbours."""

    libraries: int
    actions: int
    kinds: int


SHAPES = {10: Shape(3, 3, 3), 30: Shape(2, 5, 5), 100: Shape(1, 10, 8)}

_RELATIONS = {
    "is": operator.eq,
    "is not": operator.ne,
    "is above": operator.gt,
    "is at most": operator.le,
    "is at least": operator.ge,
    "is below": operator.lt,
}
_OPPOSITES = {"is": "is not", "is above": "is at most", "is at least": "is below"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_USE = Request("use this skill", "use this skill")

Value = str | int
Values = dict[str, Value]


class AttributeTest(NamedTuple):
    attribute: str
    relation: str
    value: Value

    def holds(self, value: Value) -> bool:
        return bool(_RELATIONS[self.relation](value, self.value))

    def example(self, truth: bool, draws: SeededRandom) -> Value:
        """A number is at the threshold or close to it."""
        near = range(self.value - 2, self.value + 3) if isinstance(self.value, int) else CHOICES[self.attribute]
        return draws.choice([value for value in near if self.holds(value) == truth])


class ResourceCondition(NamedTuple):
    terms: tuple[AttributeTest, ...]
    needs_all: bool

    def holds(self, values: Values) -> bool:
        return (all if self.needs_all else any)(term.holds(values[term.attribute]) for term in self.terms)

    def opposite(self) -> "ResourceCondition":
        terms = tuple(term._replace(relation=_OPPOSITES[term.relation]) for term in self.terms)
        return ResourceCondition(terms, not self.needs_all)

    def __str__(self) -> str:
        clauses = (f"whose {term.attribute} {term.relation} {term.value}" for term in self.terms)
        return (" and " if self.needs_all else " or ").join(clauses)


class Procedure(NamedTuple):
    action: str
    kind: str
    method: str
    condition: ResourceCondition

    @property
    def name(self) -> str:
        return f"{self.kind} {ACTIONS[self.action].noun} {self.method}".replace(" ", "-")

    def skill(self, wording: Wording) -> SkillText:
        noun, methods = ACTIONS[self.action]
        steps = (
            f"Say in the operations channel which {self.kind} this is about, and why.",
            f"Check that no other change to the {self.kind} is under way.",
            *methods[self.method],
            "Check the error rate, and undo the change if it has risen.",
            f"Add a line on the {noun} to the change log.",
        )
        listed = "".join(f"{number}. {step}\n" for number, step in enumerate(steps, 1))
        description = wording.rule(f"the task is to {self.action} a {self.kind} {self.condition}", _USE)
        return SkillText(self.name, description, f"# {self.kind.capitalize()} {noun}: {self.method}\n\n{listed}")


class Resource(NamedTuple):
    name: str
    values: Values


class MatchedPair(NamedTuple):
    """A request about one resource. Each side has that resource and then its decoy."""

    case_id: str
    cue: str
    action: str
    kind: str
    sides: tuple[tuple[Resource, Resource], ...]


def challenge_questions(seed: str) -> Iterator[DraftRow]:
    for size, shape in SHAPES.items():
        for number in range(1, shape.libraries + 1):
            topics = _library(size, shape, SeededRandom("library", seed, size, number))
            for wording in STANDARD_WORDINGS:
                label = f"{size}.{number}-{wording.arm}"
                draws = SeededRandom("pairs", seed, label)
                pairs = list(_pairs(label, topics, PAIRS_IN_A_CELL // shape.libraries, draws))
                yield from _questions([each for topic in topics for each in topic], wording, pairs, draws)


def _library(size: int, shape: Shape, draws: SeededRandom) -> list[list[Procedure]]:
    """For each action and kind, its one skill or its twins. A third of the skills are the second of two."""
    grid = list(product(draws.sample(ACTIONS, shape.actions), draws.sample(KINDS, shape.kinds)))
    twins, topics = size // 3, []
    for index, (action, kind) in enumerate(draws.sample(grid, size - twins)):
        condition = ResourceCondition(
            tuple(_term(each, draws) for each in draws.sample(KINDS[kind], 2)), bool(draws.below(2))
        )
        conditions = (condition, condition.opposite()) if index < twins else (condition,)
        methods = draws.sample(ACTIONS[action].methods, len(conditions))
        topics.append([Procedure(action, kind, *each) for each in zip(methods, conditions, strict=True)])
    return topics


def _term(attribute: str, draws: SeededRandom) -> AttributeTest:
    if attribute in CHOICES:
        return AttributeTest(attribute, draws.choice(("is", "is not")), draws.choice(CHOICES[attribute]))
    relation = draws.choice(("is above", "is at most", "is at least", "is below"))
    return AttributeTest(attribute, relation, draws.choice(THRESHOLDS[attribute]))


def _pairs(label: str, topics: Sequence[Sequence[Procedure]], count: int, draws: SeededRandom) -> Iterator[MatchedPair]:
    """`count` for each cue. Half choose between twins, and half between a skill and none."""
    stems = iter(draws.sample(product(vocabulary.NAMES, range(1, 10)), count * len(CUES)))
    for cue, index in product(CUES, range(count)):
        action, kind, _, condition = draws.choice([topic for topic in topics if len(topic) == 1 + index % 2])[0]
        deciding, other = draws.shuffled(condition.terms)
        values: Values = {each: _term(each, draws).value for each in KINDS[kind]}
        # With the other term so, the condition is as the deciding one is.
        values[other.attribute] = other.example(condition.needs_all, draws)
        either = [values | {deciding.attribute: deciding.example(truth, draws)} for truth in (True, False)]
        first, second = draws.shuffled(either)
        word, number = next(stems)
        asked, decoy = (f"{word}-{number}{digit}" for digit in draws.sample(range(10), 2))
        sides = tuple((Resource(asked, a), Resource(decoy, b)) for a, b in ((first, second), (second, first)))
        yield MatchedPair(f"{cue}-{label}-{index + 1}", cue, action, kind, sides)


def _questions(
    library: Sequence[Procedure], wording: Wording, pairs: Sequence[MatchedPair], draws: SeededRandom
) -> Iterator[DraftRow]:
    """The facts in files make two workspaces, one for each side. A pair whose facts are spoken needs only one."""
    skills = sorted((procedure.skill(wording) for procedure in library), key=lambda skill: skill.name)
    workspaces = [freeze_library(_files(pairs, side), skills, git=False) for side in (0, 1)]
    for pair in pairs:
        phrasing = draws.below(2**64)
        for side, (asked, _) in enumerate(pair.sides):
            fitting = (each for each in library if (each.action, each.kind) == (pair.action, pair.kind))
            yield DraftRow(
                case_id=pair.case_id,
                turns=_turns(pair, side, library, SeededRandom(phrasing)),
                expected=tuple(each.name for each in fitting if each.condition.holds(asked.values)),
                workspace=workspaces[side if pair.cue in ("file", "command") else 0],
                traits=Traits(library_size=len(library), cue=pair.cue),
                arm=wording.arm,
                variant=side,
            )


def _turns(pair: MatchedPair, side: int, library: Sequence[Procedure], draws: SeededRandom) -> tuple[str, ...]:
    """Both sides get the same `draws`, and so the same phrasing."""
    asked, decoy = pair.sides[side]
    noun = ACTIONS[draws.choice([each.action for each in library if each.action != pair.action])].noun
    task = draws.choice(vocabulary.REQUESTS).format(task=f"{pair.action} the {pair.kind} `{asked.name}`")
    request = f"{task}\n\n{draws.choice(vocabulary.ASIDES).format(noun=noun, other=decoy.name)}"
    shape = draws.choice(vocabulary.FACTS)

    def facts(resources: Sequence[Resource]) -> str:
        spelled = {name: ", ".join(f"{key} {value}" for key, value in values.items()) for name, values in resources}
        return "\n".join(shape.format(name=name, values=spelled[name]) for name in sorted(spelled))

    if pair.cue == "prompt":
        return ("\n\n".join(draws.shuffled([request, facts(pair.sides[side])])),)
    if pair.cue != "earlier_turn":
        return (request,)
    background = draws.choice(vocabulary.BACKGROUNDS)
    if draws.below(2):
        return f"{background}\n\n{facts(pair.sides[side])}", request
    mistaken = f"{background}\n\n{facts(pair.sides[1 - side])}"
    return mistaken, f"{vocabulary.CORRECTION}\n\n{facts(pair.sides[side])}", request


def _files(pairs: Sequence[MatchedPair], side: int) -> dict[str, str]:
    """The log first gives each live resource the other side's values, so that its first lines mislead."""
    files = dict.fromkeys(("AGENTS.md", "CLAUDE.md"), vocabulary.INSTRUCTIONS)
    for kind in sorted({pair.kind for pair in pairs if pair.cue in ("file", "command")}):
        rows = [
            [name, *(str(value) if pair.cue == "file" else "live" for value in values.values())]
            for pair in pairs
            if pair.kind == kind and pair.cue in ("file", "command")
            for name, values in pair.sides[side]
        ]
        table = "".join(f"{','.join(row)}\n" for row in (["name", *KINDS[kind]], *sorted(rows)))
        files[f"inventory/{kind.replace(' ', '-')}.csv"] = table
    events = [
        f"{name} {attribute} {value}"
        for when in (1 - side, side)
        for name, values in sorted(each for pair in pairs if pair.cue == "command" for each in pair.sides[when])
        for attribute, value in values.items()
    ]
    log = "".join(f"{number} {event}\n" for number, event in enumerate(events, 1))
    return files | {"tools/status": vocabulary.STATUS_TOOL, "state/events.log": log}
