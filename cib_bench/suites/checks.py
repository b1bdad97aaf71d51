"""Checks of a user's own files, as the pipeline sees them. They have no published split."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Raw
from msgspec.structs import asdict

from cib_bench.formats.design import CHECK_SUITE, CheckRow, format_of
from cib_bench.formats.errors import InputError
from cib_bench.report.parts import quoted
from cib_bench.report.view import View
from cib_bench.suites.agent_suite import AgentSuite
from cib_bench.suites.interface import Description
from cib_bench.trials.report import Report


class Checks(AgentSuite[CheckRow, Report]):
    name = CHECK_SUITE
    origin = "A user's own skills, rules and cases."
    record = CheckRow
    report_record = Report
    filters = ("case_id",)

    def recognizes(self, fields: Mapping[str, Raw]) -> bool:
        return format_of(fields) == "cib-design/3"

    def splits(self) -> Mapping[str, Callable[[], list[CheckRow]]]:
        return {}

    def validate(self, name: str, rows: Sequence[CheckRow], *, generated: bool = True) -> None:
        raise InputError("a check cannot be a split, since its files hold no token that a stranger could verify", name)

    def describe(self, row: CheckRow) -> Description:
        columns = {"id": row.id, "case": row.case_id, "should fire": ", ".join(row.expected) or "nothing"}
        return Description(asdict(row), ("case_id", "expected"), columns)

    def row_view(self, row: CheckRow, splits: Sequence[str]) -> View:
        return View([quoted(f"Turn {number}", turn) for number, turn in enumerate(row.turns, 1)])


SUITE = Checks()
