"""Shortcuts that guess how a world ends without working through its orders, and answer as if the guess were right."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from cib_bench.suites.lifecycle.execution import run_model
from cib_bench.suites.lifecycle.formal import FormalWorld
from cib_bench.suites.lifecycle.native import restorable, start
from cib_bench.suites.lifecycle.questions import Quantifier
from cib_bench.suites.lifecycle.reading import Sheet
from cib_bench.suites.lifecycle.records import RECONFIGURATION, SlotValue, Spec, answer_type_of

World: TypeAlias = FormalWorld | Spec
Belief: TypeAlias = dict[str, list[SlotValue]]
"""The values that each variable is thought to end as, in any combination."""
Guess: TypeAlias = Callable[[World], Belief]


def initial_state(world: World) -> Belief:
    return _certain(world.initial if isinstance(world, FormalWorld) else world.base_slots)


def started_state(world: World) -> Belief:
    return _certain(world.started if isinstance(world, FormalWorld) else start(world.base_slots, world.leaves)[0])


def reverse_order(world: World) -> Belief:
    """The last to start is the first to stop."""
    if isinstance(world, FormalWorld):
        return _certain(world.after(reversed(world.cone)))
    return {slot: values[:1] for slot, values in any_order(world).items()}


def start_order(world: World) -> Belief:
    if isinstance(world, FormalWorld):
        return _certain(world.after(world.cone))
    return {slot: values[-1:] for slot, values in any_order(world).items()}


def any_order(world: World) -> Belief:
    """Ignores the schedules. A formal world lists none, so there it is the two orders above."""
    if isinstance(world, FormalWorld):
        forward = start_order(world)
        return {name: values + forward[name] for name, values in reverse_order(world).items()}
    return started_state(world) | {slot: list(saved.values()) for slot, saved in restorable(world).items()}


def first_schedule(world: World) -> Belief:
    if isinstance(world, FormalWorld):
        return reverse_order(world)
    return _certain(next(iter(run_model(world, ()).values())).slots)


def answer_by(guess: Guess, kind: str, sheet: Sheet) -> Sequence[SlotValue] | int:
    world, belief = sheet.world, guess(sheet.world)
    if answer_type_of(kind) == "scalar_sequence":
        return [belief[name][0] for name in sheet.asked]
    if answer_type_of(kind) == "integer":
        count = math.prod(len(set(values)) for values in belief.values())
        return min(count, len(world.schedules) if isinstance(world, Spec) else 2**53)
    if sheet.conditions:
        quantifier: Quantifier = "guaranteed" if "guaranteed" in kind else "reachable"
        return [
            label
            for label, condition in sheet.conditions.items()
            if condition.holds(quantifier, itertools.product(*(belief[name] for name in condition.variables)))
        ]
    if isinstance(world, FormalWorld):
        return [world.disabled]  # The state says nothing of what stops.
    if kind == RECONFIGURATION:
        # Wherever the guess misses the target, keep only the leaves that saved it.
        target = world.target.slots
        missed = {slot: saved for slot, saved in restorable(world).items() if set(belief[slot]) != {target[slot]}}
        return [name for slot, saved in missed.items() for name, value in saved.items() if value != target[slot]]
    return [slot for slot, values in belief.items() if len(set(values)) > 1]


def _certain(state: Mapping[str, SlotValue]) -> Belief:
    return {name: [value] for name, value in state.items()}
