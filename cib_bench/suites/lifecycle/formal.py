"""Formal worlds: components that apply invertible operations to a vector, and the oracle for withdrawing one.

The vector is modulo 7, 11 or 13. Disabling a component stops all that depends on it. A component stops only once
nothing active needs it, and applies its inverses, last to first. Hubs have no operations and form a random graph.
Leaves come in groups of three that have two coordinates to themselves, so the oracle enumerates each group alone.
"""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from cib_bench.stats.seeded import SeededRandom, fresh_names

OperationKind = Literal["add", "scale", "shear", "swap"]

_MODULI = (7, 11, 13)
_KINDS: tuple[OperationKind, ...] = ("add", "scale", "shear", "shear", "swap")
_MOST_OUTCOMES = 2**53
"""Above it, a count does not survive every JSON library."""


class VectorOperation(NamedTuple):
    kind: OperationKind
    target: str
    other: str
    amount: int

    def apply(self, state: dict[str, int], modulus: int, power: Literal[1, -1]) -> None:
        """Do it, or with a power of -1 undo it."""
        kind, target, other, amount = self
        if kind == "swap":
            state[target], state[other] = state[other], state[target]
        elif kind == "scale":
            state[target] = state[target] * pow(amount, power, modulus) % modulus
        else:
            state[target] = (state[target] + power * amount * (state[other] if kind == "shear" else 1)) % modulus


class Component(NamedTuple):
    name: str
    requires: tuple[str, ...]
    provides: str
    operations: tuple[VectorOperation, ...] = ()


class LeafGroup(NamedTuple):
    """Three leaves with a pair of coordinates to themselves. Nothing outside the group requires their keys."""

    coordinates: tuple[str, str]
    leaves: tuple[Component, ...]


@dataclass(frozen=True)
class FormalWorld:
    modulus: int
    initial: dict[str, int]
    components: tuple[Component, ...]
    """In the order of starting, in which a key is provided before it is required."""
    disabled: str
    groups: tuple[LeafGroup, ...] = ()

    @cached_property
    def cone(self) -> list[Component]:
        """The components that stop, in the order of starting."""
        stopping: dict[str, Component] = {}
        for component in self.components:
            if component.name == self.disabled or any(key in stopping for key in component.requires):
                stopping[component.provides] = component
        return list(stopping.values())

    @cached_property
    def started(self) -> dict[str, int]:
        state = dict(self.initial)
        for component in self.components:
            for operation in component.operations:
                operation.apply(state, self.modulus, 1)
        return state

    def after(self, order: Iterable[Component]) -> dict[str, int]:
        state = dict(self.started)
        for component in order:
            for operation in reversed(component.operations):
                operation.apply(state, self.modulus, -1)
        return state

    @cached_property
    def outcomes(self) -> dict[tuple[str, str], set[tuple[int, int]]]:
        """What each pair can end as. Groups do not constrain each other, so the world's outcomes are the product."""
        stopping = {component.name for component in self.cone}
        outcomes = {}
        for (first, second), leaves in self.groups:
            orders = itertools.permutations(leaf for leaf in leaves if leaf.name in stopping)
            finals = map(self.after, filter(_is_legal, orders))
            outcomes[first, second] = {(final[first], final[second]) for final in finals}
        return outcomes

    def outcome_count(self) -> int:
        return math.prod(map(len, self.outcomes.values()))


def _is_legal(order: Sequence[Component]) -> bool:
    return not any(early.provides in late.requires for early, late in itertools.combinations(order, 2))


def draw_legal_order(draws: SeededRandom, world: FormalWorld) -> list[Component]:
    needing = {one: [other for other in world.cone if one.provides in other.requires] for one in world.cone}
    return _draw_order(draws, needing)


def _draw_order(draws: SeededRandom, earlier: Mapping[Component, Sequence[Component]]) -> list[Component]:
    """A random order in which each component follows those that the map gives for it."""
    order: dict[Component, None] = {}

    def place(component: Component) -> None:
        if component not in order:
            for other in draws.shuffled(earlier[component]):
                place(other)
            order[component] = None

    for component in draws.shuffled(list(earlier)):
        place(component)
    return list(order)


def draw_world(draws: SeededRandom, size: int) -> FormalWorld:
    """A world of `size` groups, in which the order matters."""
    while True:
        world = _Builder(draws, size).world()
        if 1 < world.outcome_count() < _MOST_OUTCOMES:
            return world


class _Builder:
    """Hubs, which have no operations, form a random graph, and the leaves hang from it. About two fifths stop."""

    def __init__(self, draws: SeededRandom, size: int) -> None:
        self._draws, self._size = draws, size
        self._modulus = draws.choice(_MODULI)
        self._hubs = 5 + size // 2
        count = self._hubs + 3 * size
        self._identities = zip(fresh_names(draws, "c", count), fresh_names(draws, "k", count), strict=True)

    def world(self) -> FormalWorld:
        draws, size = self._draws, self._size
        staying = [self._component([])]
        stopping_hubs = 2 + draws.below(1 + self._hubs // 4)
        while len(staying) < self._hubs - stopping_hubs:
            staying.append(self._component(staying[-3:], staying))
        stopping = [self._component(staying[: draws.below(3)])]
        while len(stopping) < stopping_hubs:
            stopping.append(self._component(stopping[-2:], staying + stopping))

        coordinates = [f"x{number}" for number in range(1, 2 * size + 1)]
        unpaired = draws.shuffled(coordinates)
        groups = []
        for index in range(size):
            stops = draws.choice((3, 3, 3, 2) if index < (3 * size + 4) // 8 else (0, 0, 0, 1))
            # No leaf needs to hang from the disabled hub itself, so searching for its key finds little.
            groups.append(self._group((unpaired.pop(), unpaired.pop()), stops, stopping[1:], staying))

        everything = [*staying, *stopping, *(leaf for group in groups for leaf in group.leaves)]
        by_key = {component.provides: component for component in everything}
        order = _draw_order(draws, {one: [by_key[key] for key in one.requires] for one in everything})
        initial = {coordinate: draws.below(self._modulus) for coordinate in coordinates}
        return FormalWorld(self._modulus, initial, tuple(order), stopping[0].name, tuple(groups))

    def _group(
        self, pair: tuple[str, str], stops: int, stopping: list[Component], staying: list[Component]
    ) -> LeafGroup:
        leaves: list[Component] = []
        for hubs, count in ((staying, 3 - stops), (stopping, stops)):
            mates: list[Component] = []
            for _ in range(count):
                parents = mates if mates and self._draws.below(4) == 0 else hubs
                operations = (self._operation(pair), self._operation(pair))
                mates.append(self._component(parents, staying + leaves)._replace(operations=operations))
            leaves += mates
        return LeafGroup(pair, tuple(leaves))

    def _component(self, parents: Sequence[Component], extras: Sequence[Component] = ()) -> Component:
        """It requires one of the parents, if there are any, and now and then one of the extras."""
        required = [self._draws.choice(parents)] if parents else []
        if extras and self._draws.below(3) == 0:
            required.append(self._draws.choice(extras))
        name, key = next(self._identities)
        return Component(name, tuple(sorted({component.provides for component in required})), key)

    def _operation(self, pair: tuple[str, str]) -> VectorOperation:
        target, other = self._draws.choice((pair, pair[::-1]))
        return VectorOperation(self._draws.choice(_KINDS), target, other, 2 + self._draws.below(self._modulus - 2))
