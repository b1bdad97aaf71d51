"""The rule that tells a case that got worse from a case that is noisy. It runs nothing itself.

1. A case has *flipped* if less of it is right than in the baseline. Only such a case can be a regression.
2. It is repeated up to 6 times, and is cleared as soon as 2 of those are right.
3. Otherwise it is a regression if at least 2 cases of its skill, and more than half of them, came as far.
4. Otherwise it is run 6 times on the baseline's own files, since the baseline may have passed it by luck. It is a
   regression if those do better by 5 or more. Where they cannot be run, the baseline's result stands for them.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from cib_bench.formats.gate import Flip

REPEATS = 6
ROUNDS = (2, REPEATS - 2)
_ENOUGH_TO_CLEAR = 2
_MARGIN = 5

Repeat = Callable[[Sequence[str], int], Counter[str]]
"""Runs each of the named cases so many times, and counts its trials that are right."""


class ComparedRates(NamedTuple):
    """A case that both runs judged."""

    name: str
    skills: tuple[str, ...]
    """Those that it is about."""
    before: Fraction
    now: Fraction


def judge_flips(cases: Sequence[ComparedRates], repeat: Repeat, replay: Repeat | None) -> list[Flip]:
    flipped = [case for case in cases if case.now < case.before]
    right, repeats, failing = Counter[str](), Counter[str](), flipped
    for times in ROUNDS:
        names = [case.name for case in failing]
        right.update(repeat(names, times) if names else ())
        repeats.update(dict.fromkeys(names, times))
        failing = [case for case in failing if right[case.name] < _ENOUGH_TO_CLEAR]

    sizes, lost = Counter(case.skills for case in cases), Counter(case.skills for case in failing)
    together = {case.name for case in failing if lost[case.skills] > max(1, sizes[case.skills] / 2)}
    alone = [case.name for case in failing if case.name not in together]
    replays = replay(alone, REPEATS) if replay and alone else None

    def flip(case: ComparedRates) -> Flip:
        replayed = replays[case.name] if replays is not None and case.name in alone else None
        before = REPEATS * case.before if replayed is None else replayed
        regressed = case.name in together or (case.name in alone and before - right[case.name] >= _MARGIN)
        return Flip(
            case=case.name,
            regressed=regressed,
            repeats=repeats[case.name],
            repeats_right=right[case.name],
            right_on_baseline=replayed,
        )

    return [flip(case) for case in flipped]
