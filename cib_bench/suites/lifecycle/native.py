"""Native worlds: Cordis plugins that save and restore slots, with schedules and a target to reconfigure for."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from cib_bench.stats.seeded import SeededRandom, fresh_names
from cib_bench.suites.lifecycle.records import Leaf, Provider, SlotValue, Spec, Target

_SCHEDULES = 4
_SCHEDULES_TO_COUNT = 6


class NativeWorld(NamedTuple):
    spec: Spec
    plan: tuple[str, ...]
    """One of the smallest sets to dispose first so that every schedule reaches the target."""


def start(base_slots: Mapping[str, SlotValue], leaves: Iterable[Leaf]) -> tuple[dict[str, SlotValue], ...]:
    """The slots once the leaves have started, and the value that each leaf saved."""
    slots, saved = dict(base_slots), {}
    for leaf in leaves:
        saved[leaf.name], slots[leaf.slot] = slots[leaf.slot], leaf.value
    return slots, saved


def restorable(spec: Spec) -> dict[str, dict[str, SlotValue]]:
    """For each slot that is cleaned up, what each of its unloading leaves would write back."""
    by_name = {leaf.name: leaf for leaf in spec.leaves}
    _, saved = start(spec.base_slots, map(by_name.__getitem__, spec.startup_order))
    slots: dict[str, dict[str, SlotValue]] = {}
    for name in spec.dependents():
        slots.setdefault(by_name[name].slot, {})[name] = saved[name]
    return dict(sorted(slots.items()))


def draw_world(draws: SeededRandom, size: int, *, to_count: bool = False) -> NativeWorld:
    """A world where `size` leaves unload. With `to_count`, any number of its schedules may end alike."""
    bystanders = 2 + size // 4
    names = iter(fresh_names(draws, "p", size + bystanders + 4))
    services = fresh_names(draws, "svc", 2 + draws.below(2))
    providers = [Provider(name=next(names), service=service) for service in services]
    decoy = next(names)

    teams = [list(itertools.islice(names, count)) for count in _team_sizes(draws, size)]
    slots = fresh_names(draws, "s", len(teams) + 2)
    unloading = dict(zip(slots, teams, strict=False))
    places = {name: (services[0], slot) for slot, team in unloading.items() for name in team}
    for slot in [slots[-1], *(draws.choice(slots) for _ in range(bystanders - 1))]:
        places[next(names)] = draws.choice(services[1:]), slot
    base_slots, leaves = _draw_values(draws, sorted(slots), places)

    orders = _draw_schedules(draws, teams, to_count)
    target, saved = start(base_slots, leaves)
    plan: list[str] = []
    for slot, team in unloading.items():
        target[slot], disposals = _draw_goal(draws, {name: saved[name] for name in team}, orders)
        plan += disposals
    survivors = [decoy, *(provider.name for provider in providers[1:])]
    survivors += [leaf.name for leaf in leaves if leaf.service != services[0]]
    spec = Spec(
        base_slots=base_slots,
        providers=tuple(sorted(providers, key=lambda provider: provider.name)),
        decoy=decoy,
        leaves=tuple(leaves),
        startup_order=tuple(leaf.name for leaf in leaves),
        query_provider=providers[0].name,
        schedules=dict(zip("ABCDEF", orders, strict=False)),
        target=Target(slots=target, active=tuple(sorted(survivors))),
    )
    return NativeWorld(spec, tuple(sorted(plan)))


def _team_sizes(draws: SeededRandom, size: int) -> list[int]:
    """How many of the unloading leaves share each slot: two to five, and if it can be, no more than half."""
    choices = [count for count in (2, 3, 3, 4, 5) if count <= max(2, size // 2)]
    sizes = []
    while size:
        sizes.append(draws.choice([count for count in choices if count == size or count + 2 <= size]))
        size -= sizes[-1]
    return sizes


def _draw_values(
    draws: SeededRandom, slots: Sequence[str], places: Mapping[str, tuple[str, str]]
) -> tuple[dict[str, SlotValue], list[Leaf]]:
    """The base slots, and the leaves in the order of starting."""
    values = {}
    for slot in slots:
        values[slot] = draws.sample(range(10, 100), 1 + sum(place == slot for _, place in places.values()))
        if len(values[slot]) > 4 and draws.below(2):
            values[slot][-3] = values[slot][-1]  # Two leaves save the same value, so that a plan has a choice.
    base_slots: dict[str, SlotValue] = {slot: values[slot].pop() for slot in slots}
    starting = draws.shuffled(list(places.items()))
    return base_slots, [
        Leaf(name=name, service=service, slot=slot, value=values[slot].pop()) for name, (service, slot) in starting
    ]


def _draw_schedules(draws: SeededRandom, teams: Sequence[Sequence[str]], to_count: bool) -> list[tuple[str, ...]]:
    """On most slots the same leaf finishes last in every schedule, which only the schedules can tell."""
    size = sum(map(len, teams))
    count = min(size, _SCHEDULES_TO_COUNT if to_count else _SCHEDULES)
    endings = 1 + draws.below(count) if to_count else count
    # Two leaves can only agree or differ. Any more, and some slot is left to the order.
    contested = draws.below(2) if size == 2 else 1 + draws.below(max(1, 2 * len(teams) // 3))
    if to_count:
        contested = len(teams)  # Or else too few of the endings would differ.
    last: list[list[str]] = []
    for index, team in enumerate(draws.shuffled(teams)):
        finishers = draws.sample(team, max(2, len(team) - 1) if index < contested else 1)
        last.append(draws.shuffled([finishers[ending % len(finishers)] for ending in range(endings)]))
    chosen = draws.shuffled([index % endings for index in range(count)])
    return [_draw_schedule(draws, teams, {finishers[ending] for finishers in last}) for ending in chosen]


def _draw_schedule(draws: SeededRandom, teams: Sequence[Sequence[str]], last: set[str]) -> tuple[str, ...]:
    order = draws.shuffled([name for team in teams for name in team])
    for team in teams:
        (finisher,) = last.intersection(team)
        here, end = order.index(finisher), max(map(order.index, team))
        order[here], order[end] = order[end], order[here]
    return tuple(order)


def _draw_goal(
    draws: SeededRandom, saved: Mapping[str, SlotValue], orders: Sequence[Sequence[str]]
) -> tuple[SlotValue, tuple[str, ...]]:
    """A target for one slot, with the fewest leaves to dispose for it. Slots do not affect each other.

    Disposing all of a slot's leaves is never needed: keeping the one that would go last gives the same value.
    """
    own_orders = [[name for name in order if name in saved] for order in orders]
    plans: dict[SlotValue, tuple[str, ...]] = {}
    for count in range(len(saved)):
        for disposals in itertools.combinations(saved, count):
            ends = {next(saved[name] for name in reversed(order) if name not in disposals) for order in own_orders}
            if len(ends) == 1:
                plans.setdefault(ends.pop(), disposals)
    # Keeping a single leaf works whatever the schedules are, so prefer goals for which that is too much.
    subtle = [goal for goal in plans.items() if len(goal[1]) < len(saved) - 1]
    return draws.choice(subtle or list(plans.items()))
