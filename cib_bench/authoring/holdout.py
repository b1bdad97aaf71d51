"""Splits cases before any is run, and compares two descriptions on those that chose nothing."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from cib_bench.formats.outcome import SUCCESSES, OutcomeRow
from cib_bench.formats.text import as_read
from cib_bench.project.library import CheckCase
from cib_bench.stats.rates import Effect, Sample, effect
from cib_bench.stats.seeded import opaque

_HELD_OUT = 0.4


def held_out(cases: Iterable[CheckCase], seed: int) -> set[str]:
    """The same share of each skill's cases, of each direction. Their texts decide, so the order of a file does not."""
    groups: defaultdict[object, list[CheckCase]] = defaultdict(list)
    for case in sorted(cases, key=lambda case: opaque("held out", seed, *case.turns)):
        groups[case.expected, () if case.expected else case.named_avoided].append(case)
    held = {_as_asked(case) for group in groups.values() for case in group[: round(_HELD_OUT * len(group))]}
    return {case.name for group in groups.values() for case in group if _as_asked(case) in held}


def _as_asked(case: CheckCase) -> tuple[str, ...]:
    """Return what twin cases share, so that the rewriter is not shown the twin of one that is held out."""
    return tuple(map(as_read, case.turns))


def gain(old: Sequence[OutcomeRow], new: Sequence[OutcomeRow], cases: Collection[str]) -> Effect:
    """The share of these cases that is right with the new description, minus that with the old, paired by case."""
    return effect([(sample_of(new, cases), sample_of(old, cases))])


def sample_of(rows: Sequence[OutcomeRow], cases: Collection[str]) -> Sample:
    judged = [row for row in rows if row.case_id in cases and row.judged]
    right = (row.case_id for row in judged if row.outcome in SUCCESSES)
    return Sample(Counter(row.case_id for row in judged), Counter(right))
