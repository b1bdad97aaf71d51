"""Controlled conditions. One object gives both the English and the truth, so a label cannot drift from its text."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from cib_bench.trials.conditions.family import Situation

Value = str | int | tuple[str, ...]
Facts = Mapping[str, Value]
"""Values by subject, such as `{"the branch": "main"}`."""

Relation = Literal["is", "is not", "is at least", "is at most", "is above", "is below", "include"]
Connective = Literal["and", "or", "not", "exactly one", "at least two"]

_RELATIONS: dict[Relation, Callable[[Any, Any], bool]] = {
    "is": operator.eq,
    "is not": operator.ne,
    "is at least": operator.ge,
    "is at most": operator.le,
    "is above": operator.gt,
    "is below": operator.lt,
    "include": operator.contains,
}


@dataclass(frozen=True)
class Term:
    """A test of one fact."""

    subject: str
    relation: Relation
    value: str | int

    def holds(self, facts: Facts) -> bool:
        return _RELATIONS[self.relation](facts[self.subject], self.value)

    def __str__(self) -> str:
        return f"{self.subject} {self.relation} {self.value}"


@dataclass(frozen=True)
class Compound:
    connective: Connective
    parts: tuple["Predicate", ...]

    def holds(self, facts: Facts) -> bool:
        count = sum(part.holds(facts) for part in self.parts)
        return {
            "and": count == len(self.parts),
            "or": count >= 1,
            "not": count == 0,
            "exactly one": count == 1,
            "at least two": count >= 2,
        }[self.connective]

    def __str__(self) -> str:
        if self.connective == "not":
            return f"not ({self.parts[0]})"
        # Every inner group is bracketed, so that no reader needs a rule of precedence.
        parts = [f"({part})" if isinstance(part, Compound) else str(part) for part in self.parts]
        if self.connective in ("and", "or"):
            return f" {self.connective} ".join(parts)
        verb = "is" if self.connective == "exactly one" else "are"
        return f"{self.connective} of [{'; '.join(parts)}] {verb} true"


Predicate = Term | Compound


def walk(predicate: Predicate) -> Iterator[Predicate]:
    yield predicate
    if isinstance(predicate, Compound):
        for part in predicate.parts:
            yield from walk(part)


def terms_of(predicate: Predicate) -> list[Term]:
    return [part for part in walk(predicate) if isinstance(part, Term)]


def is_unambiguous(predicate: Predicate, facts: Facts) -> bool:
    """Whether no "or" has two true sides, so that its inclusive and exclusive readings agree."""
    choices = (part for part in walk(predicate) if isinstance(part, Compound) and part.connective == "or")
    return all(sum(side.holds(facts) for side in choice.parts) < 2 for choice in choices)


def situation(task: str, predicate: Predicate, facts: Facts) -> Situation:
    """A task with the facts below it, labelled by the predicate."""
    lines = "\n".join(f"- {_statement(subject, value)}." for subject, value in facts.items())
    return Situation(f"{task}\n\nCurrent status:\n{lines}", predicate.holds(facts))


def _statement(subject: str, value: Value) -> str:
    subject = subject[0].upper() + subject[1:]
    if isinstance(value, tuple):
        return f"{subject} are {', '.join(value[:-1])} and {value[-1]}"
    return f"{subject} is {value}"
