"""From a study's choices to a frozen design and its plan, and the folder that holds the two."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from cib_bench.formats import limits
from cib_bench.formats.canonical import json_document, json_lines, sha256
from cib_bench.formats.design import PLACEMENTS, DesignFile
from cib_bench.formats.errors import InputError, Problem, advise, shown
from cib_bench.formats.files import write_file
from cib_bench.formats.reader import clean_bytes, read_document
from cib_bench.formats.run_record import Plan
from cib_bench.formats.version import __version__
from cib_bench.runner.agent_setup import with_defaults
from cib_bench.runner.defaults import backend_of
from cib_bench.runner.naming import new_run_id
from cib_bench.runner.options import RunOptions
from cib_bench.study.families import OwnDefinitions, load_families
from cib_bench.suites.routing.splits import FAMILIES
from cib_bench.trials.conditions.builder import PlannedTrial, cross, freeze
from cib_bench.trials.conditions.family import STANDARD_WORDINGS, Family

T = TypeVar("T")
_TRUTHS = 2

_KEPT = "and is left as it is; choose another --output-dir or --run-id"


@dataclass(frozen=True, kw_only=True)
class StudyChoices:
    """What a design is made of. Where nothing is named, everything is taken."""

    cases: Collection[str] = ()
    layer: str | None = None
    placements: Collection[str] = ()
    arms: Collection[str] = ()
    families: Path | None = None
    replicates: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        if self.replicates < 1:
            raise InputError(f"--replicates must be at least 1, not {self.replicates}")
        if not -(2**63) <= self.seed < 2**63:
            raise InputError("--seed must fit in 64 bits")


class PlannedStudy(NamedTuple):
    plan: Plan
    design: bytes
    warnings: list[Problem]


def plan_study(choices: StudyChoices, options: RunOptions) -> PlannedStudy:
    """The design depends on `choices` alone, and not on the order in which names were given."""
    own = load_families(choices.families) if choices.families else OwnDefinitions()
    families, left_out = _families(choices, own)
    placements = _pick("--placement", choices.placements, {placement: placement for placement in PLACEMENTS})
    wordings = _pick("--arm", choices.arms, {wording.arm: wording for wording in (*STANDARD_WORDINGS, *own.wordings)})
    count = len(families) * len(placements) * len(wordings) * _TRUTHS * choices.replicates
    if count > limits.TRIALS:
        raise InputError(f"that is {count:,} trials, and a design may have {limits.TRIALS:,}")

    trials = cross(families, placements, wordings, choices.replicates)
    design = json_lines(freeze(trials, "study", choices.seed))
    # A plan that names its model can be made where the agent is not installed.
    options = options if options.model else with_defaults(options)
    plan = Plan(
        format="cib-plan/1",
        run_id=options.run_id or new_run_id("study"),
        cib_version=__version__,
        backend=backend_of(options),
        model=options.model or "scripted",
        reasoning_effort=options.reasoning_effort,
        seed=choices.seed,
        design_sha256=sha256(design),
        trial_count=len(trials),
        cases=tuple(family.case_id for family in families),
        placements=tuple(placements),
        arms=tuple(wording.arm for wording in wordings),
        replicates=choices.replicates,
    )
    return PlannedStudy(plan, design, [*own.warnings, *left_out, *_unused_situations(own, trials)])


def _pick(flag: str, names: Collection[str], known: Mapping[str, T]) -> list[T]:
    if unknown := [name for name in names if name not in known]:
        raise InputError.of([Problem(f"{flag} {shown(name)} is unknown; {advise(name, known)}") for name in unknown])
    return [value for name, value in known.items() if name in names or not names]


def _families(choices: StudyChoices, own: OwnDefinitions) -> tuple[list[Family], list[Problem]]:
    if own.families and not choices.cases and not choices.layer:
        return list(own.families), []
    named = _pick("--case", choices.cases, FAMILIES | {family.case_id: family for family in own.families})
    kept = [family for family in named if choices.layer in (None, "all", family.layer)]
    if not kept:
        raise InputError(f"no --case is in the layer {choices.layer}; leave out --layer")
    if choices.cases and (others := [family.case_id for family in named if family not in kept]):
        return kept, [Problem(f"--layer {choices.layer} leaves out {', '.join(others)}")]
    return kept, []


def _unused_situations(own: OwnDefinitions, trials: Sequence[PlannedTrial]) -> list[Problem]:
    """Each block takes one pair, so a small design can pass over pairs that their author expects to run."""
    used: dict[str, set[int]] = {}
    for trial in trials:
        used.setdefault(trial.family.case_id, set()).add(trial.variant)
    return [
        Problem(
            f"only {count} of the {len(family.variants)} pairs of situations in {family.case_id} are planned; "
            f"add {len(family.variants) - count} to --replicates to try them all"
        )
        for family in own.families
        if 0 < (count := len(used.get(family.case_id, ()))) < len(family.variants)
    ]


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
