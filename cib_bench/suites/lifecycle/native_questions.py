"""A native world in words, and what can be asked of it."""

import itertools
from collections.abc import Mapping, Sequence

from cib_bench.stats.seeded import SeededRandom
from cib_bench.suites.lifecycle.execution import run_model
from cib_bench.suites.lifecycle.native import NativeWorld, restorable
from cib_bench.suites.lifecycle.questions import (
    Probe,
    QuestionWithAnswer,
    ask_conditions,
    ask_values,
    probe,
    spell_state,
)
from cib_bench.suites.lifecycle.records import SlotValue, Spec, TaskType

_RULES = """\
# Rules
An application of the Cordis framework has shared slots, each holding an integer, and three kinds of plugin. A \
provider provides a service and touches no slot. An idle plugin does nothing. A leaf injects one service and \
writes one slot, as below, where turn() waits for the leaf's turn to clean up:

    { inject: [service], apply(ctx) {
        ctx.effect(() => {
          const saved = slots[slot]
          slots[slot] = value
          return async () => { await turn(); slots[slot] = saved }  // the cleanup
        })
    } }

The providers and the idle plugin start first. Then the leaves start one at a time in the order listed: each saves the \
value that its slot holds at that moment and writes its own. All plugins are then active.

Then one provider is disposed. It and every leaf that injects its service cease to be active, and each of those leaves \
runs its cleanup once, which writes its saved value back whatever the slot holds by then. Other plugins stay active \
and write nothing more. A schedule gives the order in which the cleanups write, first to last. Only the listed \
schedules can happen, two of them may be the same, and each is a separate run from the beginning. The final state is \
the slots once all the cleanups have finished."""

_RECONFIGURATION = """\
Before the provider is disposed, you may dispose any leaves, and the idle plugin, but no provider. Those that you name \
are disposed one at a time in ascending order of name. Each ceases to be active; a leaf runs its cleanup at once, and \
is then passed over in the schedules. The same choice is used for every schedule.
Target slots: {slots}
Must stay active: {active}
Name as few plugins as possible so that every listed schedule ends with the target slots, and with those plugins \
active. If several sets are smallest, give any one of them."""


def describe(spec: Spec) -> str:
    return "\n".join(
        [
            _RULES,
            "\n# Application",
            f"Initial state: {spell_state(spec.base_slots)}",
            *(f"{provider.name} provides {provider.service}" for provider in spec.providers),
            f"{spec.decoy} is idle",
            "Leaves, in the order of starting:",
            *(f"{leaf.name} injects {leaf.service}; writes {leaf.value} to {leaf.slot}" for leaf in spec.leaves),
            f"Disposed: {spec.query_provider}",
            *(f"Schedule {label}: {', '.join(order)}" for label, order in spec.schedules.items()),
        ]
    )


def ask(draws: SeededRandom, kind: TaskType, world: NativeWorld) -> QuestionWithAnswer:
    spec = world.spec
    by_label = {label: final.slots for label, final in run_model(spec, ()).items()}
    finals, size = list(by_label.values()), len(spec.dependents())
    sensitive = [slot for slot in spec.base_slots if len({final[slot] for final in finals}) > 1]
    match kind:
        case "cordis_order_sensitive_slots":
            question = "Which slots do not have the same final value under all the listed schedules? Give their names."
            return QuestionWithAnswer(question, sensitive)
        case "cordis_schedule_prediction":
            label = draws.choice(list(by_label))
            # Of any other slot, the wrong schedule would give the right value.
            return ask_values(f"The cleanups follow schedule {label}.", sensitive or restorable(spec), by_label[label])
        case "cordis_guaranteed_conditions":
            return ask_conditions(draws, "guaranteed", _probes(spec, finals), size, "listed schedule")
        case "cordis_reachable_conditions":
            return ask_conditions(draws, "reachable", _probes(spec, finals), size, "listed schedule")
        case "cordis_reconfiguration_set":
            slots, active = spell_state(spec.target.slots), ", ".join(spec.target.active)
            return QuestionWithAnswer(_RECONFIGURATION.format(slots=slots, active=active), world.plan)
        case _:
            question = "Over the listed schedules, how many different final states of all the slots together are there?"
            return QuestionWithAnswer(question, len({tuple(final.values()) for final in finals}))


def _probes(spec: Spec, finals: Sequence[Mapping[str, SlotValue]]) -> list[Probe]:
    """Slots and pairs of slots, best with missed values that an unlisted order gives: only the schedules tell those."""
    restored = {slot: set(saved.values()) for slot, saved in restorable(spec).items()}
    subjects = [
        variables
        for count in (1, 2)
        for variables in itertools.combinations(spec.base_slots, count)
        if not restored.keys().isdisjoint(variables)
    ]

    def probes(values: Mapping[str, set[SlotValue]]) -> list[Probe]:
        found = (
            probe(
                variables,
                {tuple(final[slot] for slot in variables) for final in finals},
                itertools.product(*(values[slot] for slot in variables)),
            )
            for variables in subjects
        )
        return [one for one in found if one.missed]

    if close := probes({slot: restored.get(slot, {value}) for slot, value in finals[0].items()}):
        return [one for one in close if len(one.reached) > 1] or close  # So that one schedule is not enough.
    # The schedules give all that any order can, so the only misses are values that a slot held on the way.
    held = {slot: {value} for slot, value in spec.base_slots.items()}
    for leaf in spec.leaves:
        held[leaf.slot].add(leaf.value)
    return probes(held)
