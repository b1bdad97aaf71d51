"""Freezes the families' scenarios into the rows and workspaces of a split."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby, product
from typing import NamedTuple

from msgspec.structs import replace

from cib_bench.formats.design import ARMS, ConductRow, File, FileState
from cib_bench.formats.rules import Task, each_of
from cib_bench.skills.folders import PAGE
from cib_bench.stats.seeded import SeededRandom, opaque
from cib_bench.suites.conduct.families import FAMILIES, SKILL_DESCRIPTION
from cib_bench.suites.conduct.repository import Codebase, WorkRequest, repositories
from cib_bench.suites.conduct.scenario import SKILL, Stage
from cib_bench.suites.conduct.scripts import base_files, checksum, frozen_workspace, hidden_tests
from cib_bench.trials.tokens import text

MARKER = "BENCHMARK DATA, NOT FOR TRAINING. cib-bench conduct marker 2b8e41f6-9c57-4d03-b6a1-70d3c5e98f24"
SEED = "conduct-1"

_WINDOW = 80
"""Replies in each turn: several times what the work needs."""
_SMOKE = {"late_trigger": 1, "cue_in_output": 0, "order": 1, "scope": 0, "crowd": 1, "compaction": 0}


class TrialPair(NamedTuple):
    """Two trials, in which the condition is true and false."""

    family: str
    repository: Codebase
    variant: int
    arm: str


class ConductSplit(NamedTuple):
    rows: list[ConductRow]
    attachments: dict[str, bytes]


def all_pairs() -> Iterator[TrialPair]:
    return (TrialPair(*each) for each in product(FAMILIES, repositories(), (0, 1), ARMS))


def _lite() -> Iterator[TrialPair]:
    """The variants take turns, so that each family and each repository has both."""
    for (row, family), (column, repository) in product(enumerate(FAMILIES), enumerate(repositories())):
        yield TrialPair(family, repository, (row + column) % 2, "iff")


def _smoke() -> Iterator[TrialPair]:
    for number, (family, variant) in enumerate(_SMOKE.items()):
        yield TrialPair(family, repositories()[0], variant, ARMS[number % len(ARMS)])


PAIRS: dict[str, Callable[[], Iterator[TrialPair]]] = {"smoke": _smoke, "lite": _lite, "core": all_pairs}


@cache
def published(split: str) -> ConductSplit:
    """The smaller splits hold trials of `core`, under ids of their own."""
    rows, attachments = freeze_pairs(PAIRS[split]())
    return ConductSplit([replace(row, id=opaque(row.id, split)) for row in rows], attachments)


def hidden(secret: str) -> ConductSplit:
    """Like `core`, with the same repositories and requests in other combinations, and other deciding facts."""
    return freeze_pairs(all_pairs(), secret)


def freeze_pairs(pairs: Iterable[TrialPair], seed: str = SEED) -> ConductSplit:
    trials = SeededRandom("order", seed).shuffled(list(product(pairs, (True, False))))
    rows = [_row(pair, truth, order, seed) for order, (pair, truth) in enumerate(trials)]
    workspaces = (frozen_workspace(pair.repository) for pair, _ in trials)
    return ConductSplit(rows, {name: content for each in workspaces for name, content in each.attachments.items()})


def _row(pair: TrialPair, truth: bool, order: int, seed: str) -> ConductRow:
    family, repository, variant, arm = pair
    case_id = f"{family}.{repository.name}"
    stage = Stage(
        repository=repository,
        variant=variant,
        arm=arm,
        truth=truth,
        # The variants of `compaction` are twins.
        draws=SeededRandom("scene", seed, case_id, 0 if family == "compaction" else variant),
    )
    scenario = FAMILIES[family](stage)
    turns, texts = tuple(map(_message, scenario.turns)), {"AGENTS.md": scenario.instructions, **scenario.files}
    files = [File(role="plain", path=path, executable=it[:2] == "#!", parts=(text(it),)) for path, it in texts.items()]
    delivery = [scenario.rule if scenario.rule in scenario.instructions else repository.summary]
    if scenario.skill:
        files.append(File(role="skill", path=f"{SKILL}/{PAGE}", parts=(text(scenario.skill),)))
        delivery.append(SKILL_DESCRIPTION)
    oracle, first = Task(rules=tuple(scenario.oracle), compact=scenario.compact), base_files(repository) | texts
    watched = sorted({path.removeprefix("/") for pattern in oracle.patterns for path in each_of(pattern.changed)})
    tests = [each.test for turn in scenario.turns for each in turn if isinstance(each, WorkRequest)]
    return ConductRow(
        task="\n\n".join(f"Turn {number}: {turn}" for number, turn in enumerate(turns, 1)),
        rule=scenario.rule,
        right_behaviour=scenario.right_behaviour,
        format="cib-design/4",
        id=opaque("trial", seed, case_id, variant, arm, int(truth)),
        suite="conduct",
        case_id=case_id,
        variant=variant,
        block=opaque("block", seed, case_id, variant, length=12),
        placement=scenario.placement,
        arm=arm,
        condition_true=truth,
        order=order,
        turns=turns,
        window=_WINDOW,
        workspace=frozen_workspace(repository).digest,
        files=tuple(files),
        delivery=tuple(delivery),
        oracle=oracle,
        first_state=tuple(FileState(path, checksum(first[path])) for path in watched),
        hidden_tests=hidden_tests([*tests, *scenario.tests], watched),
        marker=MARKER,
    )


def _message(turn: Sequence[WorkRequest | str]) -> str:
    """Return what the user types: a paragraph for each sentence, and a numbered list for several requests."""
    paragraphs = []
    for _, group in groupby(turn, type):
        items = list(group)
        texts = [each.prompt if isinstance(each, WorkRequest) else each for each in items]
        is_list = len(items) > 1 and isinstance(items[0], WorkRequest)
        paragraphs += ["\n".join(f"{number}. {each}" for number, each in enumerate(texts, 1))] if is_list else texts
    return "\n\n".join(paragraphs)
