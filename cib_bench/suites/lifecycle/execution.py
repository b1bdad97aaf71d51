"""Executing a native world: what an engine must do, and the Python model of Cordis that does it by default.

An engine runs each schedule in a fresh application:

1. The slots hold `base_slots`. The providers and the decoy start, then the leaves, one at a time in `startup_order`.
   A leaf saves its slot's value and writes its own.
2. The plugins in `disposals` are disposed one at a time, in the order given. A leaf writes its saved value back.
3. `query_provider` is disposed. The leaves that inject its service and are still active unload, and their cleanups
   finish in the schedule's order. Any other name in the schedule is passed over. Other providers' leaves stay active.

The decoy is a plugin that injects nothing, provides nothing and touches no slot. Disposing it is a legal action whose
only effect is that it is no longer active.

`target.active` names the plugins, of any kind, that must still be active at the end; a plugin that it leaves out may be
in either state. Our own worlds list all that can survive: the other providers, their leaves and the decoy. Engines do
not read `target`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from cib_bench.suites.lifecycle.records import SlotValue, Spec


class Final(NamedTuple):
    """The application at the end of one schedule."""

    slots: dict[str, SlotValue]
    """Every slot of `base_slots`."""
    active: frozenset[str]
    """Providers, leaves and the decoy. A leaf whose service has gone is not active, though nobody disposed it."""


class RuntimeFailure(Exception):
    """The application failed while it executed an answer. An engine that cannot run at all raises `SetupError`."""


Engine: TypeAlias = Callable[[Spec, Sequence[str]], dict[str, Final]]
"""From a world and distinct names of leaves or the decoy, to the final state under each schedule's label."""


def run_model(spec: Spec, disposals: Sequence[str]) -> dict[str, Final]:
    leaves = {leaf.name: leaf for leaf in spec.leaves}
    slots = dict(spec.base_slots)
    cleanups: dict[str, tuple[str, SlotValue]] = {}
    for name in spec.startup_order:
        leaf = leaves[name]
        cleanups[name] = leaf.slot, slots[leaf.slot]
        slots[leaf.slot] = leaf.value
    slots.update(cleanups[name] for name in disposals if name != spec.decoy)

    unloading = set(spec.dependents()).difference(disposals)
    plugins = frozenset([spec.decoy, *leaves, *(provider.name for provider in spec.providers)])
    active = plugins.difference(disposals, unloading, [spec.query_provider])
    return {
        label: Final(slots | dict(cleanups[name] for name in order if name in unloading), active)
        for label, order in spec.schedules.items()
    }
