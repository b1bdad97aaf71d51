"""The wording that formal and native questions share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from cib_bench.formats.lifecycle import AnswerType, SlotValue
from cib_bench.suites.lifecycle.conditions import NOTATION, Probe, Quantifier, draw_conditions
from cib_bench.suites.seeded import SeededRandom

ANSWER_FORMS: dict[AnswerType, str] = {
    "string_set": 'a JSON array of strings in any order, such as ["a", "b"], or [] if there are none',
    "scalar_sequence": "a JSON array of integers in the order asked, such as [1, 2]",
    "integer": "one integer, written out in digits with no separators",
}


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
