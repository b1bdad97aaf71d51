"""Generated conditions of any size, each with two sets of facts that are one fact apart and differ in truth.

Every inner group is bracketed. No "or" ever has two true sides, so its inclusive and exclusive readings agree.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from cib_bench.stats.seeded import SeededRandom
from cib_bench.suites.routing.predicates import (
    Compound,
    Connective,
    Facts,
    Predicate,
    Relation,
    Term,
    is_unambiguous,
    terms_of,
)

# fmt: off
_SWITCHES = (
    "audit mode", "autosave", "batching", "caching", "compression", "dark mode", "debug mode", "encryption",
    "failover", "indexing", "mirroring", "paging", "prefetching", "profiling", "replication", "safe mode",
    "sampling", "sharding", "signing", "strict mode", "telemetry", "throttling", "tracing", "versioning",
)
_NUMBERS = (
    "the alert count", "the batch size", "the error count", "the log level", "the node count", "the pool size",
    "the queue depth", "the retry limit", "the risk score", "the team size", "the worker count", "the zone count",
)
# fmt: on
_THRESHOLDS: tuple[Relation, ...] = ("is at least", "is at most", "is above", "is below")
_CONNECTIVES: tuple[tuple[Connective, int], ...] = (
    ("and", 2),
    ("and", 2),
    ("and", 3),
    ("or", 2),
    ("or", 2),
    ("or", 2),
    ("exactly one", 2),
    ("exactly one", 3),
    ("at least two", 3),
)
_UNTESTED_FACTS = 4


class Pivot(NamedTuple):
    """How the one fact that differs stands in the true situation. A design balances these, so none is a cue."""

    is_number: bool
    is_higher: bool
    """It is on, or has the larger of its two values."""
    term_holds: bool
    """The term that tests it is true. Under "not" or "exactly one", a false term can make the condition true."""


class Puzzle(NamedTuple):
    predicate: Predicate
    true: Facts
    false: Facts

    def common_facts(self) -> Facts:
        return {subject: value for subject, value in self.true.items() if self.false[subject] == value}


def draw_puzzle(draws: SeededRandom, terms: int, pivot: Pivot) -> Puzzle:
    number = 3 + draws.below(5)
    values: tuple[str | int, str | int] = (number + 1, number) if pivot.is_number else ("on", "off")
    when_true, when_false = values if pivot.is_higher else values[::-1]

    # Two untested facts hold the pivot's two values, so that both situations are made of the same words.
    subject, *twins = draws.sample(_NUMBERS if pivot.is_number else _SWITCHES, 3)
    unused = [name for name in (*_SWITCHES, *_NUMBERS) if name != subject and name not in twins]
    others = draws.sample(unused, terms - 1 + _UNTESTED_FACTS - len(twins))
    facts = {subject: when_true, **dict(zip(twins, values, strict=True))}
    facts |= {name: draws.choice(("on", "off")) if name in _SWITCHES else 3 + draws.below(6) for name in others}
    true = dict(draws.shuffled(list(facts.items())))
    false = {**true, subject: when_false}

    while True:
        predicate = _draw_predicate(draws, draws.shuffled([subject, *others[: terms - 1]]), true)
        term = next(term for term in terms_of(predicate) if term.subject == subject)
        if term.holds(true) == pivot.term_holds and _is(predicate, true, True) and _is(predicate, false, False):
            return Puzzle(predicate, true, false)


def draw_condition(draws: SeededRandom, facts: Facts, holds: bool) -> Predicate:
    """A condition of two to four terms that has the given truth under these facts."""
    while True:
        predicate = _draw_predicate(draws, draws.sample(facts, 2 + draws.below(3)), facts)
        if _is(predicate, facts, holds):
            return predicate


def _is(predicate: Predicate, facts: Facts, truth: bool) -> bool:
    return predicate.holds(facts) == truth and is_unambiguous(predicate, facts)


def _draw_predicate(draws: SeededRandom, subjects: Sequence[str], facts: Facts) -> Predicate:
    """A tree that tests each subject once. Its branches are of even size, which keeps it shallow enough to read."""
    if len(subjects) == 1:
        return _draw_term(draws, subjects[0], facts)
    connective, count = draws.choice([option for option in _CONNECTIVES if option[1] <= len(subjects)])
    cuts = [len(subjects) * index // count for index in range(count + 1)]
    parts = (_draw_predicate(draws, subjects[start:end], facts) for start, end in itertools.pairwise(cuts))
    group = Compound(connective, tuple(parts))
    return Compound("not", (group,)) if connective in ("and", "or") and draws.below(3) == 0 else group


def _draw_term(draws: SeededRandom, subject: str, facts: Facts) -> Term:
    value = facts[subject]
    if isinstance(value, int):
        return Term(subject, draws.choice(_THRESHOLDS), value + draws.choice((-1, 0, 1)))
    return Term(subject, "is", draws.choice(("on", "off")))
