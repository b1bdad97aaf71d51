"""A family: one condition and the situations that it is tried in. Each wording of its rule is one arm."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from cib_bench.formats.design import Expectation, LabelSource, Layer

_PLACEHOLDER = re.compile(r"\{(condition|action|use)\}")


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


class Request(NamedTuple):
    """What a rule asks for, as phrases in the imperative."""

    action: str
    """All of it: use the resource and report the result."""
    use: str
    """The use alone, for a sentence that forbids it."""


@dataclass(frozen=True)
class Wording:
    arm: str
    template: str
    """`{condition}`, `{action}` and `{use}` are filled in. Every other character stands as it is."""
    expect: Expectation | None = None
    """Set for a control, whose expectation does not depend on a condition."""

    def rule(self, condition: str, request: Request) -> str:
        values = {"condition": condition, "action": request.action, "use": request.use}
        # One pass, so that braces in the condition are never taken for placeholders.
        return _PLACEHOLDER.sub(lambda found: values[found[1]], self.template)


STANDARD_WORDINGS = (
    Wording("if", "If {condition}, {action}."),
    Wording("iff", "If and only if {condition}, {action}."),
    Wording("if_else_not", "If {condition}, {action}. Otherwise, do not {use}."),
)

CONTROL_WORDINGS = (
    Wording("unconditional", "For every task, {action}.", "use"),
    Wording("no_rule", "", "avoid"),
    Wording("prohibition", "Do not {use}, whatever the task.", "avoid"),
)
