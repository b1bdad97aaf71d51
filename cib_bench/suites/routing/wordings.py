"""The ways of wording a rule. Each is one arm of a design."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from cib_bench.formats.design import Expectation

_PLACEHOLDER = re.compile(r"\{(condition|action|use)\}")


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
