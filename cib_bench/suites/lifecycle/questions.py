"""What formal and native questions share: their wording, and labelled conditions on a final state."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from cib_bench.stats.seeded import SeededRandom
from cib_bench.suites.lifecycle.records import AnswerType, SlotValue

Point: TypeAlias = tuple[SlotValue, ...]
Quantifier = Literal["guaranteed", "reachable"]

NOTATION = """\
A condition is about the final state. "a = 1" and "a != 1" compare one value, and "a in {1, 2}" holds if a is one of \
those listed. "(a, b) = (1, 2)" holds if both values match, "(a, b) != (1, 2)" if at least one differs, and \
"(a, b) in {(1, 2), (3, 4)}" if the pair is one of those listed."""

_TRIES = 12

ANSWER_FORMS: dict[AnswerType, str] = {
    "string_set": 'a JSON array of strings in any order, such as ["a", "b"], or [] if there are none',
    "scalar_sequence": "a JSON array of integers in the order asked, such as [1, 2]",
    "integer": "one integer, written out in digits with no separators",
}


class Condition(NamedTuple):
    variables: tuple[str, ...]
    points: tuple[Point, ...]
    negated: bool = False

    def holds(self, quantifier: Quantifier, reached: Iterable[Point]) -> bool:
        truths = ((point in self.points) != self.negated for point in reached)
        return all(truths) if quantifier == "guaranteed" else any(truths)

    def __str__(self) -> str:
        points = ", ".join(map(_spell, self.points))
        if len(self.points) > 1:
            return f"{_spell(self.variables)} in {{{points}}}"
        return f"{_spell(self.variables)} {'!=' if self.negated else '='} {points}"


class Probe(NamedTuple):
    """One or two variables, with the values that they can end as and others that look as likely."""

    variables: tuple[str, ...]
    reached: list[Point]
    missed: list[Point]


def probe(variables: tuple[str, ...], reached: Collection[Point], plausible: Iterable[Point]) -> Probe:
    return Probe(variables, sorted(reached), sorted(set(plausible).difference(reached)))


def draw_conditions(
    draws: SeededRandom, quantifier: Quantifier, probes: Sequence[Probe], size: int
) -> tuple[dict[str, Condition], list[str]]:
    """Conditions by label, and the labels of those that hold: about three in ten, and at least one."""
    count = min(16, 6 + size // 2)
    true = max(1, count // 6) + draws.below(1 + count // 3)
    truths: dict[Condition, bool] = {}
    listed: set[tuple[str, ...]] = set()
    for truth in draws.shuffled([index < true for index in range(count)]):
        for _ in range(_TRIES):  # A small world may run out of new conditions.
            chosen = draws.choice(probes)
            if quantifier == "reachable":
                condition = Condition(chosen.variables, (draws.choice(chosen.reached if truth else chosen.missed),))
            elif chosen.variables in listed or draws.below(2):
                point = draws.choice(chosen.missed if truth else chosen.reached)
                condition = Condition(chosen.variables, (point,), negated=True)
            else:
                listed.add(chosen.variables)  # Among several lists of one thing, the true one would be their consensus.
                condition = _draw_list(draws, chosen, truth)
            if condition not in truths:
                truths[condition] = condition.holds(quantifier, chosen.reached)
                break
    labelled = {f"L{number}": condition for number, condition in enumerate(draws.shuffled(list(truths)), 1)}
    return labelled, [label for label, condition in labelled.items() if truths[condition]]


def _draw_list(draws: SeededRandom, probe: Probe, truth: bool) -> Condition:
    """All that is reached, or as long a list that is wrong in one place."""
    variables, reached, missed = probe
    points = list(reached)
    if not truth:
        points[draws.below(len(points))] = draws.choice(missed)
    return Condition(variables, tuple(sorted(points)))


def _spell(values: Sequence[SlotValue]) -> str:
    return str(values[0]) if len(values) == 1 else f"({', '.join(map(str, values))})"


class QuestionWithAnswer(NamedTuple):
    question: str
    answer: Sequence[SlotValue] | int


def write_prompt(world: str, question: str, answer_type: AnswerType) -> str:
    return (
        f"{world}\n\n# Question\n{question}\n\n"
        f'End your reply with one line: "Answer:" followed by {ANSWER_FORMS[answer_type]}.'
    )


def spell_state(state: Mapping[str, SlotValue]) -> str:
    return ", ".join(f"{name}={value}" for name, value in state.items())


def ask_values(order: str, variables: Iterable[str], final: Mapping[str, SlotValue]) -> QuestionWithAnswer:
    variables = list(variables)
    return QuestionWithAnswer(
        f"{order}\nGive the final values of: {', '.join(variables)}", [final[name] for name in variables]
    )


def ask_conditions(
    draws: SeededRandom, quantifier: Quantifier, probes: Sequence[Probe], size: int, orders: str
) -> QuestionWithAnswer:
    conditions, labels = draw_conditions(draws, quantifier, probes, size)
    lines = "\n".join(f"{label}: {condition}" for label, condition in conditions.items())
    scope = "every" if quantifier == "guaranteed" else "at least one"
    question = f"Which conditions hold after {scope} {orders}? Judge each on its own, and give their labels."
    return QuestionWithAnswer(f"{NOTATION}\n{lines}\n{question}", labels)
