"""A formal world in words, and what can be asked of it."""

import itertools

from cib_bench.stats.seeded import SeededRandom
from cib_bench.suites.lifecycle.formal import Component, FormalWorld, OperationKind, draw_legal_order
from cib_bench.suites.lifecycle.questions import (
    Probe,
    QuestionWithAnswer,
    ask_conditions,
    ask_values,
    probe,
    spell_state,
)
from cib_bench.suites.lifecycle.records import TaskType

_RULES = """\
# Rules
The state is a vector of integers modulo {modulus}, always written from 0 to {largest}. Components change it with four \
operations:
- "x += 3" adds 3 to x. Its inverse subtracts 3.
- "x *= 3" multiplies x by 3. Its inverse multiplies x by the inverse of 3 modulo {modulus}.
- "x += 3*y" adds 3 times the current y to x. Its inverse subtracts 3 times the current y.
- "swap x y" exchanges x and y. It is its own inverse.

Each component provides one key, which no other provides, and may require keys. From the initial state, all the \
components start one at a time in the order listed, and each applies its operations from left to right. All are then \
active.

Then one component is disabled. It must stop, and so must every component that requires a key of one that must stop. \
No other stops. They stop one at a time, and an order is legal if each stops only when no component that is still \
active requires its key. A component that stops applies the inverses of its operations, from right to left, to the \
state as it is at that moment. The final state is the state once all of them have stopped."""

_SPELLINGS: dict[OperationKind, str] = {
    "add": "{target} += {amount}",
    "scale": "{target} *= {amount}",
    "shear": "{target} += {amount}*{other}",
    "swap": "swap {target} {other}",
}


def describe(world: FormalWorld) -> str:
    return "\n".join(
        [
            _RULES.format(modulus=world.modulus, largest=world.modulus - 1),
            "\n# System",
            f"Initial state: {spell_state(world.initial)}",
            "Components, in the order of starting:",
            *map(_describe_component, world.components),
            f"Disabled: {world.disabled}",
        ]
    )


def _describe_component(component: Component) -> str:
    line = f"{component.name} requires {', '.join(component.requires) or 'nothing'}; provides {component.provides}"
    steps = ", ".join(_SPELLINGS[step.kind].format_map(step._asdict()) for step in component.operations)
    return f"{line}; applies {steps}" if steps else line


def ask(draws: SeededRandom, kind: TaskType, world: FormalWorld) -> QuestionWithAnswer:
    size = len(world.groups)
    match kind:
        case "formal_withdrawal_cone":
            question = "Which components stop? Give their names, including that of the disabled one."
            return QuestionWithAnswer(question, sorted(component.name for component in world.cone))
        case "formal_schedule_prediction":
            order = draw_legal_order(draws, world)
            varying = {name for pair, ends in world.outcomes.items() if len(ends) > 1 for name in pair}
            given = f"The components stop in this legal order: {', '.join(component.name for component in order)}"
            return ask_values(given, (name for name in world.initial if name in varying), world.after(order))
        case "formal_guaranteed_conditions":
            return ask_conditions(draws, "guaranteed", _probes(world), size, "legal order")
        case "formal_reachable_conditions":
            return ask_conditions(draws, "reachable", _probes(world), size, "legal order")
        case _:
            question = "Over all legal orders, how many different final states of the whole vector are there?"
            return QuestionWithAnswer(question, world.outcome_count())


def _probes(world: FormalWorld) -> list[Probe]:
    """Each pair that the order affects, and each of its coordinates that does. Six orders miss some of any modulus."""
    probes = []
    residues = range(world.modulus)
    for pair, ends in world.outcomes.items():
        if len(ends) > 1:
            columns = [set(column) for column in zip(*ends, strict=True)]
            # A missed pair is best made of values that each coordinate does reach.
            joint = probe(pair, ends, itertools.product(*columns))
            probes.append(joint if joint.missed else probe(pair, ends, itertools.product(residues, residues)))
            probes += [
                probe((name,), list(zip(column)), zip(residues))
                for name, column in zip(pair, columns, strict=True)
                if len(column) > 1
            ]
    return probes
