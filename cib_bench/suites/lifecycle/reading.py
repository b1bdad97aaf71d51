"""Reads one of our prompts back into its world, so that the audit's shortcuts know only what a model is told."""

import re
from functools import lru_cache
from typing import NamedTuple

from cib_bench.suites.lifecycle.formal import Component, FormalWorld, VectorOperation
from cib_bench.suites.lifecycle.questions import Condition
from cib_bench.suites.lifecycle.records import Leaf, Provider, Spec, Target


class Sheet(NamedTuple):
    world: FormalWorld | Spec
    asked: list[str]
    """The variables whose values are wanted, if any are."""
    conditions: dict[str, Condition]


@lru_cache(maxsize=2048)  # Every shortcut reads the same prompts.
def read_prompt(prompt: str) -> Sheet:
    world = _read_formal(prompt) if "\nDisabled: " in prompt else _read_native(prompt)
    conditions = {label: _read_condition(text) for label, text in re.findall(r"\n(L\d+): (.*)", prompt)}
    return Sheet(world, _names(_field(prompt, "Give the final values of")), conditions)


def _field(prompt: str, heading: str) -> str:
    return prompt.partition(f"\n{heading}: ")[2].partition("\n")[0]


def _names(text: str) -> list[str]:
    return re.findall(r"[a-z]+\d+", text)


def _read_state(text: str) -> dict[str, int]:
    return {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", text)}


def _read_condition(text: str) -> Condition:
    subject, relation, values = re.split(r" (=|!=|in) ", text)
    variables = tuple(_names(subject))
    numbers = map(int, re.findall(r"\d+", values))
    return Condition(variables, tuple(zip(*[numbers] * len(variables), strict=True)), relation == "!=")


def _read_formal(prompt: str) -> FormalWorld:
    lines = re.findall(r"\n(c\d+) requires (.*); provides (k\d+)(?:; applies (.*))?", prompt)
    components = tuple(
        Component(name, tuple(_names(required)), key, tuple(_read_step(step) for step in steps.split(", ") if step))
        for name, required, key, steps in lines
    )
    modulus = int(re.findall(r"modulo (\d+)", prompt)[0])
    return FormalWorld(modulus, _read_state(_field(prompt, "Initial state")), components, _field(prompt, "Disabled"))


def _read_step(text: str) -> VectorOperation:
    first, second, third = text.split()
    if first == "swap":
        return VectorOperation("swap", second, third, 0)
    amount, _, other = third.partition("*")
    if second == "*=":
        return VectorOperation("scale", first, other, int(amount))
    return VectorOperation("shear" if other else "add", first, other, int(amount))


def _read_native(prompt: str) -> Spec:
    leaves = tuple(
        Leaf(name=name, service=service, slot=slot, value=int(value))
        for name, service, value, slot in re.findall(r"\n(p\d+) injects (\w+); writes (\d+) to (\w+)", prompt)
    )
    providers = re.findall(r"\n(p\d+) provides (\w+)", prompt)
    return Spec(
        base_slots={**_read_state(_field(prompt, "Initial state"))},
        providers=tuple(Provider(name=name, service=service) for name, service in providers),
        decoy=re.findall(r"\n(p\d+) is idle", prompt)[0],
        leaves=leaves,
        startup_order=tuple(leaf.name for leaf in leaves),
        query_provider=_field(prompt, "Disposed"),
        schedules={label: tuple(_names(order)) for label, order in re.findall(r"\nSchedule (\w): (.*)", prompt)},
        target=Target(
            slots={**_read_state(_field(prompt, "Target slots"))},
            active=tuple(_names(_field(prompt, "Must stay active"))),
        ),
    )
