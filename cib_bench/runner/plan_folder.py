"""A folder that holds a design and its plan."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from cib_bench.formats.canonical import json_document, sha256
from cib_bench.formats.design_file import DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.files import write_file
from cib_bench.formats.plan import Plan
from cib_bench.formats.reader import clean_bytes, read_document

_KEPT = "and is left as it is; choose another --output-dir or --run-id"


@dataclass(frozen=True)
class PlanFolder:
    path: Path

    @property
    def design(self) -> Path:
        return self.path / "design.jsonl"

    @property
    def record(self) -> Path:
        return self.path / "plan.json"

    def save(self, plan: Plan, design: bytes, *, any_run_id: bool = False) -> Plan:
        """Write both files and return the folder's plan. Saving the same plan again changes nothing.

        With `any_run_id`, a plan that differs only in its run id counts as the same.
        """
        if self.design.exists() and clean_bytes(self.design) != design:
            raise InputError(f"holds another design, {_KEPT}", str(self.design))
        kept = read_document(self.record, Plan) if self.record.exists() else None
        if kept and kept != replace(plan, cib_version=kept.cib_version, run_id=(kept if any_run_id else plan).run_id):
            raise InputError(f"holds another plan, {_KEPT}", str(self.record))
        if not self.design.exists():
            write_file(self.design, design)
        if not kept:
            write_file(self.record, json_document(plan))
        return kept or plan


def with_plan(design: DesignFile) -> tuple[DesignFile, Plan | None]:
    """The design, held as it is now, and the plan that lies beside it if there is one."""
    folder = PlanFolder(design.path.parent)
    if design.path != folder.design or not folder.record.exists():
        return design, None
    plan, design = read_document(folder.record, Plan), design.held()
    if (digest := sha256(design.content or b"")) != plan.design_sha256:
        raise InputError(
            f"the design has changed since it was planned: {folder.record} expects the digest {plan.design_sha256}, "
            f"found {digest}. Plan again, or move the design to another folder to run it without its plan",
            str(design.path),
        )
    return design, plan
