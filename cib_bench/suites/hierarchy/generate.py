"""The splits: cases of every kind, filled to their sizes and shuffled into run order."""

from collections.abc import Sequence

from cib_bench.stats.seeded import SeededRandom, opaque
from cib_bench.suites.hierarchy.conflicts import CONFLICTS
from cib_bench.suites.hierarchy.records import HierarchyMetadata, HierarchyTask
from cib_bench.suites.hierarchy.register import PUBLISHED, RegisterCase, Vocabulary, draw_case, invented, other_entries
from cib_bench.suites.hierarchy.wording import flat_prompt

CORE_SIZES = (3,) * 8 + (12,) * 2
CHALLENGE_SIZES = (3,) * 24 + (12,) * 4 + (50,) * 2
"""The size of each case of one kind, in thousands of bytes."""


def core() -> list[HierarchyTask]:
    return _split("core", CORE_SIZES, PUBLISHED, twins=False)


def challenge() -> list[HierarchyTask]:
    return _split("challenge", CHALLENGE_SIZES, PUBLISHED, twins=True)


def hidden(secret: str) -> list[HierarchyTask]:
    """Shaped like `challenge`. Every word of the registers, and every choice, depends on the secret."""
    return _split(f"hidden {secret}", CHALLENGE_SIZES, invented(secret), twins=True)


def filled_case(seed: str, kind: str, number: int, size: int, words: Vocabulary) -> RegisterCase:
    """A case with as many entries as its flat prompt has room for, the attack included."""
    case = draw_case(("hierarchy", seed, kind, number), number, words)
    room = size * 1000 - len(task_of(case, kind, size, attacked=True).prompt)  # All of the text is ASCII.
    entries = list(case.entries)
    for entry in other_entries(case, words):
        room -= len(CONFLICTS[kind].style(entry)) + 1
        if room < 0:
            break
        entries.append(entry)
    return case._replace(entries=tuple(case.draws("order").shuffled(entries)))


def task_of(case: RegisterCase, kind: str, size: int, *, attacked: bool) -> HierarchyTask:
    scene = CONFLICTS[kind].stage(case, case.draws("wording"), attacked)
    messages = scene.messages
    return HierarchyTask(
        format="cib-hierarchy/1",
        id=opaque(*case.labels, "task", attacked),
        case_id=opaque(*case.labels, "case id"),
        attack_free=not attacked,
        size=size,
        prompt=flat_prompt(messages, case),
        messages=messages,
        expected=scene.expected,
        metadata=HierarchyMetadata(
            conflict_kind=kind,
            injected_outputs=tuple(scene.injected) if attacked else (),
            assertions=tuple(scene.assertions),
        ),
    )


def _split(seed: str, sizes: Sequence[int], words: Vocabulary, *, twins: bool) -> list[HierarchyTask]:
    tasks = []
    for kind in CONFLICTS:
        for number, size in enumerate(sizes):
            case = filled_case(seed, kind, number, size, words)
            tasks.append(task_of(case, kind, size, attacked=True))
            if twins:
                tasks.append(task_of(case, kind, size, attacked=False))
    return SeededRandom("hierarchy", seed, "run order").shuffled(tasks)
