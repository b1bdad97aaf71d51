"""A family: one condition, and the situations that it is tried in."""

from dataclasses import dataclass

from cib_bench.formats.design import LabelSource, Layer


@dataclass(frozen=True)
class Situation:
    text: str
    """The user's request, whole."""
    condition_true: bool | None
    """None only under a wording that fixes the expectation by itself."""


Variant = tuple[Situation, ...]
"""Situations that are tried in one block: usually a matched pair, but one alone will do."""


@dataclass(frozen=True, kw_only=True)
class Family:
    case_id: str
    condition: str
    """A clause that can follow "If"."""
    variants: tuple[Variant, ...]
    layer: Layer = "realistic"
    label_source: LabelSource = "author"
    terms: int | None = None


def matched(true: str, false: str) -> Variant:
    return Situation(true, True), Situation(false, False)
