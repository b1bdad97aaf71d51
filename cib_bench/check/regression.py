"""The rule that tells a case that got worse from a case that is noisy. It runs nothing itself.

1. A wrong case for which the baseline has no result of today's model is first run once on the baseline's files.
2. A case has *flipped* if less of it is right than in the baseline. Only such a case can be a regression.
3. It is repeated up to 6 times, and is cleared as soon as 2 of those are right.
4. Otherwise it is a regression if at least 2 cases of its skill, and more than half of them, came as far.
5. Otherwise it is run 6 times on the baseline's own files, since the baseline may have passed it by luck. It is a
   regression if those do better by 5 or more.

A *new* case is one that the baseline lacks. The new cases of each direction must reach its minimum, and a skill that
has only new cases must be right in one. Those that fall short are repeated as in 3, and one that is cleared is right.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from statistics import mean
from typing import NamedTuple

from cib_bench.formats.design import Expectation
from cib_bench.formats.gate import Flip, NewCase, Thresholds

REPEATS = 6
ROUNDS = (2, REPEATS - 2)
ENOUGH_TO_CLEAR = 2
_MARGIN = 5

Repeat = Callable[[Sequence[str], int], Counter[str]]
"""Runs each of the named cases so many times, and counts its trials that are right."""


class Group(NamedTuple):
    """The cases of one direction that are about the same skills."""

    expect: Expectation
    skills: tuple[str, ...] = ()


class CaseRates(NamedTuple):
    """The share of a case's trials that is right in each run."""

    name: str
    group: Group
    now: Fraction
    before: Fraction | None = None
    """None if the baseline has no result that says how today's model does on its files."""


def with_rates_before(cases: Sequence[CaseRates], replay: Repeat) -> list[CaseRates]:
    """Fill in each unknown `before`. A case that is right now cannot have flipped, so it is not paid for."""
    unknown = [case.name for case in cases if case.before is None and case.now < 1]
    right = replay(unknown, 1) if unknown else Counter()

    def before(case: CaseRates) -> Fraction:
        return Fraction(right[case.name]) if case.now < 1 else case.now

    return [case._replace(before=before(case)) if case.before is None else case for case in cases]


def judge_flips(cases: Sequence[CaseRates], repeat: Repeat, replay: Repeat | None) -> list[Flip]:
    """Repeat the cases that did worse. With no `replay`, the baseline's result stands for runs on its files."""
    flipped = {case.name: case.before for case in cases if case.before is not None and case.now < case.before}
    right, repeats = _repeat_until_cleared(list(flipped), repeat)
    failing = [case for case in cases if case.name in flipped and right[case.name] < ENOUGH_TO_CLEAR]

    sizes, lost = Counter(case.group for case in cases), Counter(case.group for case in failing)
    together = {case.name for case in failing if lost[case.group] > max(1, sizes[case.group] / 2)}
    alone = [case.name for case in failing if case.name not in together]
    replays = replay(alone, REPEATS) if replay and alone else None

    def flip(name: str) -> Flip:
        replayed = replays[name] if replays is not None and name in alone else None
        before = REPEATS * flipped[name] if replayed is None else replayed
        return Flip(
            case=name,
            regressed=name in together or (name in alone and before - right[name] >= _MARGIN),
            repeats=repeats[name],
            repeats_right=right[name],
            right_on_baseline=replayed,
        )

    return list(map(flip, flipped))


def judge_new(
    cases: Sequence[CaseRates], old: Sequence[CaseRates], limits: Thresholds, repeat: Repeat
) -> list[NewCase]:
    """Hold the new `cases` to the minimums. `old` are the check's other cases."""
    minimums: dict[Expectation, float] = {
        "use": limits.minimum_required_use_rate,
        "avoid": limits.minimum_avoided_unnecessary_use_rate,
    }
    old_groups = {case.group for case in old}
    right, repeats = _repeat_until_cleared(_falling_short(cases, old_groups, minimums), repeat)
    repeated = [case._replace(now=Fraction(1)) if right[case.name] >= ENOUGH_TO_CLEAR else case for case in cases]
    failed = set(_falling_short(repeated, old_groups, minimums))
    return [
        NewCase(case=name, failed=name in failed, repeats=repeats[name], repeats_right=right[name])
        for name in (case.name for case in cases)
    ]


def _falling_short(
    cases: Sequence[CaseRates], old_groups: set[Group], minimums: Mapping[Expectation, float]
) -> list[str]:
    """The wrong cases of a direction that is below its minimum, and those of a new skill that is never right."""
    rates = {expect: [case.now for case in cases if case.group.expect == expect] for expect in minimums}
    below = {expect for expect, each in rates.items() if each and float(mean(each)) < minimums[expect]}
    working = old_groups | {case.group for case in cases if case.now}

    def never_fires(group: Group) -> bool:
        return group.expect == "use" and minimums["use"] > 0 and group not in working

    return [case.name for case in cases if case.now < 1 and (case.group.expect in below or never_fires(case.group))]


def _repeat_until_cleared(names: Sequence[str], repeat: Repeat) -> tuple[Counter[str], Counter[str]]:
    """For each case, how many repeats were right, and how many it had."""
    right, repeats = Counter[str](), Counter[str]()
    for times in ROUNDS:
        right.update(repeat(names, times) if names else ())
        repeats.update(dict.fromkeys(names, times))
        names = [name for name in names if right[name] < ENOUGH_TO_CLEAR]
    return right, repeats
