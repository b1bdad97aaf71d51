"""The published splits, and the tasks of one world.

The generators hold shortcuts down. Names are random numbers, and a condition's shape is drawn apart from its truth.
Where it can, a false native claim is one that an unlisted order would make true, a prediction asks for values that
depend on the order, and a reconfiguration's target is one for which keeping a single leaf disposes too many.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from cib_bench.formats.canonical import json_line
from cib_bench.stats.seeded import SeededRandom, opaque
from cib_bench.suites.lifecycle import formal, formal_questions, native, native_questions
from cib_bench.suites.lifecycle.questions import write_prompt
from cib_bench.suites.lifecycle.records import (
    RECONFIGURATION,
    LifecycleOracle,
    LifecycleTask,
    Metadata,
    Spec,
    TaskType,
    answer_type_of,
)

Family = Literal["formal", "cordis"]

KINDS: tuple[TaskType, ...] = get_args(TaskType)
SIZES = (2, 4, 8, 16, 24, 32)


class Split(NamedTuple):
    sizes: tuple[int, ...]
    worlds: dict[Family, int]
    """At each size. A formal world gives four tasks and a native one five, or each a single count."""
    counts: bool = False


SPLITS = {
    "core": Split(SIZES[:2], {"formal": 24, "cordis": 24}),
    "challenge": Split(SIZES[2:], {"formal": 19, "cordis": 16}),
    "diagnostic": Split(SIZES, {"formal": 12, "cordis": 12}, counts=True),
}


class WorldSeed(NamedTuple):
    """All that fixes a world."""

    source: str
    family: Family
    size: int
    number: int
    counts: bool


def case_for(kind: TaskType, source: str, size: int, number: int) -> WorldSeed:
    """A world of which this kind of question can be asked."""
    family: Family = "formal" if kind.startswith("formal_") else "cordis"
    return WorldSeed(source, family, size, number, counts=answer_type_of(kind) == "integer")


def tasks(split: str) -> list[LifecycleTask]:
    """In the order of running, which is random."""
    rows = []
    for case in _cases(split):
        rows += case_tasks(case, [kind for kind in KINDS if case_for(kind, split, case.size, case.number) == case])
    return SeededRandom("lifecycle", "order", split).shuffled(rows)


def native_worlds(split: str) -> list[Spec]:
    """Return every native world of a split, whatever is asked of it, so that engines can be compared on each."""
    return [_native_world(case).spec for case in _cases(split) if case.family == "cordis"]


def case_tasks(case: WorldSeed, kinds: Sequence[TaskType]) -> list[LifecycleTask]:
    draws = {kind: SeededRandom("lifecycle", kind, *case) for kind in kinds}
    oracle = None
    if case.family == "formal":
        system = formal.draw_world(SeededRandom("lifecycle", "world", *case), case.size)
        description = formal_questions.describe(system)
        asked = {kind: formal_questions.ask(draws[kind], kind, system) for kind in kinds}
    else:
        spec, plan = world = _native_world(case)
        description = native_questions.describe(spec)
        asked = {kind: native_questions.ask(draws[kind], kind, world) for kind in kinds}
        oracle = LifecycleOracle(minimum_predisposals=len(plan), query_slots=tuple(native.restorable(spec)), spec=spec)
    return [
        LifecycleTask(
            format="cib-lifecycle/1",
            id=opaque("lifecycle", "task", kind, *case),
            case_id=opaque("lifecycle", "case", *case),
            task_type=kind,
            prompt=write_prompt(description, question, answer_type_of(kind)),
            answer_type=answer_type_of(kind),
            answer=json_line(answer).decode().rstrip(),
            metadata=Metadata(semantic_size=case.size),
            oracle=oracle if kind == RECONFIGURATION else None,
        )
        for kind, (question, answer) in asked.items()
    ]


def _cases(split: str) -> Iterator[WorldSeed]:
    sizes, worlds, counts = SPLITS[split]
    for family, count in worlds.items():
        for size in sizes:
            yield from (WorldSeed(split, family, size, number, counts) for number in range(count))


def _native_world(case: WorldSeed) -> native.NativeWorld:
    return native.draw_world(SeededRandom("lifecycle", "world", *case), case.size, to_count=case.counts)
