"""Counts of alike trials. Rows are counted once, and every figure of a report comes from the counts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from cib_bench.formats.design import ARMS, PLACEMENTS, Expectation, LabelSource, Layer, Placement
from cib_bench.formats.outcome import COMPLETED, SUCCESSES, Outcome, OutcomeRow, Reason
from cib_bench.stats.rates import Sample

K = TypeVar("K")

_USUAL_ORDER: dict[str, tuple[object, ...]] = {"placement": PLACEMENTS, "arm": ARMS, "condition_true": (True, False)}


class Kind(NamedTuple):
    """The fields of an outcome row that take few values."""

    placement: Placement
    arm: str | None
    condition_true: bool | None
    layer: Layer
    label_source: LabelSource
    terms: int | None
    expect: Expectation
    outcome: Outcome
    reason: Reason | None
    delivered: bool
    opened: bool
    read: bool
    used: bool
    recovered: bool
    attempts: int


@dataclass(frozen=True)
class Tally:
    kinds: dict[Kind, dict[str, int]]
    """For each kind, its number of trials in each case."""

    @staticmethod
    def of(rows: Iterable[OutcomeRow]) -> "Tally":
        kind_of = attrgetter(*Kind._fields)
        kinds: defaultdict[tuple[Any, ...], dict[str, int]] = defaultdict(lambda: defaultdict(int))
        for row in rows:
            kinds[kind_of(row)][row.case_id] += 1
        return Tally({Kind(*kind): cases for kind, cases in kinds.items()})

    def where(self, test: Callable[[Kind], bool]) -> "Tally":
        return Tally({kind: cases for kind, cases in self.kinds.items() if test(kind)})

    def by(self, key: Callable[[Kind], K]) -> dict[K, "Tally"]:
        groups: defaultdict[K, Tally] = defaultdict(lambda: Tally({}))
        for kind, cases in self.kinds.items():
            groups[key(kind)].kinds[kind] = cases
        return dict(groups)

    def groups(self, *factors: str) -> list[tuple[dict[str, Any], "Tally"]]:
        """Each combination of levels that occurs, with its trials: usual levels first, others sorted, then null."""

        def rank(factor: str, level: object) -> tuple[object, ...]:
            usual = _USUAL_ORDER.get(factor, ())
            return (usual.index(level) if level in usual else len(usual), level is None, level)

        groups = self.by(lambda kind: tuple(getattr(kind, factor) for factor in factors))
        ordered = sorted(groups, key=lambda levels: tuple(map(rank, factors, levels)))
        return [(dict(zip(factors, levels, strict=True)), groups[levels]) for levels in ordered]

    def count(self, test: Callable[[Kind], bool] = lambda _: True) -> int:
        return sum(sum(cases.values()) for kind, cases in self.kinds.items() if test(kind))

    def sample(self) -> Sample:
        """The trials as assigned: all but the skipped, and a harness failure is no success."""
        return Sample(
            self.where(lambda kind: kind.outcome != "skipped").per_case(),
            self.where(lambda kind: kind.outcome in SUCCESSES).per_case(),
        )

    def completed(self) -> Sample:
        return self.where(lambda kind: kind.outcome in COMPLETED).sample()

    def per_case(self) -> Counter[str]:
        total: Counter[str] = Counter()
        for cases in self.kinds.values():
            # Where cases are many most have one trial of a kind, and Counter counts keys faster than it adds values.
            total.update(cases.keys() if sum(cases.values()) == len(cases) else cases)
        return total
