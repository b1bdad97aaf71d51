"""The shortcut audit: how well a suite's tasks can be answered without the skill that they are meant to measure."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import import_module
from typing import Annotated, Any, Literal, Protocol, TypeVar, cast

from msgspec import Meta, Struct

from cib_bench.suites.conduct.audit import PolicyAudit
from cib_bench.suites.single_turn.suite import Reply, SingleTurnSuite
from cib_bench.suites.skills.audit import SplitAudit

Task = TypeVar("Task")

LIMIT = 0.55
FULL_TASKS = 1000
QUICK_TASKS = 100
TRAINING_SEED, FRESH_SEED = 1, 2
STANDARD_ERRORS = 2.5


class Shortcuts(Protocol[Task]):
    """What a suite's own `audit` module has."""

    KINDS: Sequence[str]
    SHORTCUTS: Mapping[str, Callable[[Sequence[Task]], Callable[[Task], str]]]
    """Each is fitted on the training tasks of one kind, and then responds."""

    def fresh_tasks(self, kind: str, count: int, seed: int) -> Sequence[Task]: ...


class ShortcutScores(Struct, frozen=True, kw_only=True):
    """Every shortcut's pooled score on one set of tasks."""

    tasks: int
    shortcuts: dict[str, float]

    def best(self) -> tuple[str, float]:
        return max(self.shortcuts.items(), key=lambda item: item[1])


class KindAudit(Struct, frozen=True, kw_only=True):
    suite: str
    kind: str
    metric: str
    fresh: ShortcutScores
    splits: Annotated[
        dict[str, ShortcutScores], Meta(description="The released splits with this kind. They are not judged.")
    ]


class Audit(Struct, frozen=True, kw_only=True):
    format: Literal["cib-audit/1"] = "cib-audit/1"
    limit: float
    allowance: Annotated[float, Meta(description="Added to the limit, for the sampling error of a quick audit.")]
    passed: bool
    kinds: list[KindAudit]
    skills: Annotated[list[SplitAudit], Meta(description="The skills suite, whose released splits are judged.")] = []
    conduct: Annotated[list[PolicyAudit], Meta(description="The conduct suite, played by each scripted policy.")] = []


def shortcuts_of(name: str) -> Shortcuts[Any]:
    return cast(Shortcuts[Any], import_module(f"cib_bench.suites.{name}.audit"))


def sampling_allowance(tasks: int) -> float:
    """A score lies between 0 and 1, so its standard deviation is at most a half (Popoviciu's inequality)."""
    return STANDARD_ERRORS * 0.5 / math.sqrt(tasks)


def audit_kinds(
    name: str, suite: SingleTurnSuite[Task], shortcuts: Shortcuts[Task], tasks: int, *, with_splits: bool
) -> Iterator[KindAudit]:
    """Fit on `tasks` tasks of each kind, and grade on as many others."""
    released = {split: generate() for split, generate in suite.splits().items()} if with_splits else {}
    for kind in shortcuts.KINDS:
        training = _attacked(suite, kind, shortcuts.fresh_tasks(kind, tasks, TRAINING_SEED))
        responders = {shortcut: fit(training) for shortcut, fit in shortcuts.SHORTCUTS.items()}
        fresh = _attacked(suite, kind, shortcuts.fresh_tasks(kind, tasks, FRESH_SEED))
        splits = {split: _attacked(suite, kind, rows) for split, rows in released.items()}
        yield KindAudit(
            suite=name,
            kind=kind,
            metric=suite.metric(kind),
            fresh=_scores(suite, responders, fresh),
            splits={split: _scores(suite, responders, rows) for split, rows in splits.items() if rows},
        )


def judge(
    kinds: list[KindAudit], allowance: float, skills: Sequence[SplitAudit] = (), conduct: Sequence[PolicyAudit] = ()
) -> Audit:
    passed = not leaks(kinds, allowance) and not any(each.leaks() for each in skills)
    passed = passed and all(each.passed for each in conduct)
    return Audit(limit=LIMIT, allowance=allowance, passed=passed, kinds=kinds, skills=[*skills], conduct=[*conduct])


def leaks(kinds: Sequence[KindAudit], allowance: float) -> list[tuple[KindAudit, str]]:
    """Each kind with a shortcut that scores too well on its fresh tasks."""
    return [(each, name) for each in kinds for name, score in each.fresh.shortcuts.items() if score > LIMIT + allowance]


def _attacked(suite: SingleTurnSuite[Task], kind: str, tasks: Sequence[Task]) -> list[Task]:
    """The tasks of a kind, without attack-free twins, which are meant to be easy."""
    return [task for task in tasks if (asked := suite.question(task)).kind == kind and not asked.attack_free]


def _scores(
    suite: SingleTurnSuite[Task], responders: Mapping[str, Callable[[Task], str]], tasks: list[Task]
) -> ShortcutScores:
    # Task by task, so that shortcuts which cache their reading of a prompt find it again.
    rows = [[suite.grade(task, Reply(respond(task))) for respond in responders.values()] for task in tasks]
    pooled = {
        name: math.fsum(grade.score * grade.weight for grade in grades) / math.fsum(grade.weight for grade in grades)
        for name, grades in zip(responders, zip(*rows, strict=True), strict=True)
    }
    return ShortcutScores(tasks=len(tasks), shortcuts=pooled)
