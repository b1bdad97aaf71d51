"""What `cib improve` found, as it is printed and stored."""

from typing import Literal

from msgspec import Struct

from cib_bench.formats.money import Cost


class HeldOut(Struct, frozen=True, kw_only=True):
    """The skill's cases that the rewriter was not shown. What cannot be estimated is null."""

    cases: int
    trials: int
    old_right: int
    new_right: int
    difference: float | None
    low: float | None
    high: float | None


class Proposal(Struct, frozen=True, kw_only=True):
    skill: str
    path: str
    old: str
    new: str
    training_failures: int
    held_out: HeldOut
    other_cases: int
    """Those of its neighbours, and the training cases that call for no skill."""
    lost: dict[str, list[str]]
    """The other cases in which the skill fires wrongly only with the new description, by the skill they are of."""
    overlaps: list[str]
    """Neighbours that no description is likely to set apart from the skill."""

    @property
    def harms(self) -> bool:
        return bool(self.lost) or (self.held_out.difference or 0) < 0


class Improvement(Struct, frozen=True, kw_only=True):
    """What `cib improve --json` prints, and its folder keeps as `improvement.json`."""

    format: Literal["cib-improvement/1"] = "cib-improvement/1"
    folder: str
    training_cases: int
    proposal: Proposal | None
    """Null if no training case failed."""
    written: bool
    scripted: str | None
    cost: Cost
    copies: list[str] = []
    """The pages that were equal to the proposal's, such as another agent's, and were written too."""
    changed: list[str] = []
    """The files that have changed since it began. The proposal was tested on them as they were then."""
