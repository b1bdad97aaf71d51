"""What makes a case of one run the same case in another: only what its author wrote, since names and ids move."""

from typing import NamedTuple

from cib_bench.formats.design import Expectation, RoutingRow, WatchRow
from cib_bench.formats.gate import Gate


class CaseKey(NamedTuple):
    turns: tuple[str, ...]
    """The case's own words, without the rule."""
    expect: Expectation
    expected: tuple[str, ...] = ()
    """The skills or watches that must fire."""
    workspace: str = ""
    """Where it is a part of the question. A check's is the very thing that is changed between runs."""

    @staticmethod
    def of(row: RoutingRow) -> "CaseKey":
        if isinstance(row, WatchRow):
            workspace = row.workspace if row.suite == "skills" else ""
            return CaseKey(tuple(map(str.strip, row.turns)), row.expect, tuple(sorted(row.expected)), workspace)
        # Our designs deliver the rule and then the case. One from elsewhere may list only its rule.
        *rule, text = row.oracle.delivery
        return CaseKey(((text if rule and text in row.prompt else row.prompt).strip(),), row.expect)

    def between(self, a: Gate | None, b: Gate | None) -> "CaseKey":
        """The key by which runs with these gates are matched. A check of one thing may rename that thing."""
        names_matter = a and b and (a.watches or b.watches)
        return self if names_matter else self._replace(expected=())
