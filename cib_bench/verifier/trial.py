"""What the verifier keeps of each trial. A million are held at once, so whatever trials have in common is shared."""

from collections.abc import Hashable
from functools import lru_cache
from operator import attrgetter
from typing import Any, TypeVar

from msgspec import UNSET, Struct
from msgspec.structs import asdict, replace

from cib_bench.formats.design import DesignRow, Expectation, Factors, Oracle
from cib_bench.formats.outcome import OutcomeRow
from cib_bench.suites.routing.score import Score

T = TypeVar("T", bound=Hashable)

_SHARED_FACTORS = tuple(name for name in Factors.__struct_fields__ if name not in ("id", "block", "replicate"))
_shared_factors = attrgetter(*_SHARED_FACTORS)


class Pool(dict[Any, Any]):
    def shared(self, value: T) -> T:
        """The first value seen that equals this one."""
        first: T = self.setdefault(value, value)
        return first


class SharedFactors(Struct, frozen=True, gc=False):
    """What replicates have in common. Prompts and files are dropped, since scoring does not need them."""

    factors: tuple[Any, ...]
    oracle: Oracle
    in_skill: bool


class GradedTrial(Struct, gc=False):
    """A design row, and then also what its evidence showed."""

    id: str
    block: str
    replicate: int
    order: int
    question: SharedFactors
    score: Score | None = None
    attempts: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None

    @staticmethod
    def of(row: DesignRow, pool: Pool) -> "GradedTrial":
        question = pool.shared(SharedFactors(_shared_factors(row), row.oracle, row.placement.startswith("skill")))
        return GradedTrial(row.id, pool.shared(row.block), pool.shared(row.replicate), row.order, question)

    def outcome(self) -> OutcomeRow:
        return replace(
            _pattern(self.question.factors, self.question.oracle.expect, self.score),
            id=self.id,
            block=self.block,
            replicate=self.replicate,
            attempts=self.attempts,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            seconds=self.seconds,
        )


@lru_cache(maxsize=8192)
def _pattern(factors: tuple[Any, ...], expect: Expectation, score: Score) -> OutcomeRow:
    """A row with a trial's own fields left blank. Copying one is several times faster than naming every field."""
    return OutcomeRow(
        format="cib-outcome/1",
        **dict(zip(_SHARED_FACTORS, factors, strict=True)),
        expect=expect,
        outcome=score.outcome,
        reason=score.reason,
        counts_as_miss=score.counts_as_miss or UNSET,
        **asdict(score.contact),
        id="",
        block="",
        attempts=0,
        input_tokens=None,
        output_tokens=None,
        seconds=None,
    )
