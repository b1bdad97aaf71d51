"""The routing suite, as the pipeline sees it."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Raw

from cib_bench.formats.design import DesignRow, Factors, File, Part
from cib_bench.formats.outcome import PublishedOutcome
from cib_bench.report.parts import field_lines, quoted
from cib_bench.report.view import Items, Section, View
from cib_bench.suites.agent_suite import AgentSuite
from cib_bench.suites.interface import Description
from cib_bench.trials.report import Report


class Routing(AgentSuite[DesignRow, Report]):
    name = "routing"
    origin = "Generated from families of conditions. Controlled ones are computed, realistic ones model-labelled."
    record = DesignRow
    report_record = Report
    published_outcome = PublishedOutcome
    filters = ("placement", "arm", "case_id")

    def recognizes(self, fields: Mapping[str, Raw]) -> bool:
        if "workspace" in fields:
            return "placement" in fields and fields.get("suite") not in (Raw(b'"skills"'), Raw(b'"conduct"'))
        return "placement" in fields and "oracle" in fields

    def splits(self) -> Mapping[str, Callable[[], list[DesignRow]]]:
        from cib_bench.suites.routing.splits import SPLITS

        return SPLITS

    def validate(self, name: str, rows: Sequence[DesignRow], *, generated: bool = True) -> None:
        from cib_bench.suites.routing.splits import validate_split

        validate_split(name, rows, crossed=generated)

    def describe(self, row: DesignRow) -> Description:
        columns = {
            "id": row.id,
            "case": row.case_id,
            "variant": str(row.variant),
            "placement": row.placement,
            "arm": row.arm or "-",
            "condition": {True: "true", False: "false", None: "-"}[row.condition_true],
            "expect": row.oracle.expect,
        }
        fields = {name: getattr(row, name) for name in Factors.__struct_fields__} | {"expect": row.oracle.expect}
        return Description(fields, ("case_id", "placement", "arm", "condition_true"), columns)

    def row_view(self, row: DesignRow, splits: Sequence[str]) -> View:
        oracle = row.oracle
        factors = {name: getattr(row, name) for name in (*Factors.__struct_fields__, "order", "writable")}
        demands = field_lines({"expect": oracle.expect, "resource": oracle.resource, "proof": oracle.proof})
        return View(
            [
                Items(field_lines({"id": row.id, "split": ", ".join(splits), **factors})),
                quoted("Prompt", row.prompt),
                *(quoted(_heading(file), "".join(map(_text, file.parts))) for file in row.files),
                Section("", [Items(["Oracle", *demands])]),
                *(quoted("Must reach the model", text) for text in oracle.delivery),
            ]
        )

    def qualified(self, split: str, separator: str) -> str:
        """The first release published these names bare."""
        return split


def _heading(file: File) -> str:
    slots = dict.fromkeys(_text(part) for part in file.parts if part.kind == "slot")
    notes = [file.role, *(["executable"] if file.executable else []), *([f"slots {' '.join(slots)}"] if slots else [])]
    return f"File {file.path} ({', '.join(notes)})"


def _text(part: Part) -> str:
    if part.kind == "base64":
        return f"<<{len(part.value.rstrip('=')) * 3 // 4:,} bytes of binary data>>"
    return f"<<{part.value}>>" if part.kind == "slot" else part.value


SUITE = Routing()
