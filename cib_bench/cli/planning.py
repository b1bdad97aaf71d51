"""What `plan` and `study` share: the flags that choose a design, and the lines that describe one."""

from argparse import ArgumentParser, Namespace

from msgspec import Struct

from cib_bench.cli.output import tell
from cib_bench.formats.design import PLACEMENTS
from cib_bench.formats.run_record import Plan
from cib_bench.report.wording import plural
from cib_bench.runner.options import RunOptions, optional_path
from cib_bench.stats.intervals import ASSUMPTIONS, detectable_difference
from cib_bench.study.plan import PlannedStudy, StudyChoices, plan_study


class Detectable(Struct, frozen=True, kw_only=True):
    """The smallest difference of rates between two arms that the design can find; null if it can find none."""

    per_placement: float | None
    pooled: float | None
    assumptions: str = ASSUMPTIONS


def add_design_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the design", "--case, --placement and --arm take several names, and repeat")
    for flag, summary in {
        "--case": "a family (default: those in --families, else the twelve built in)",
        "--placement": f"{', '.join(PLACEMENTS)} (default: all)",
        "--arm": "a wording (default: if, iff, if_else_not and those in --families)",
    }.items():
        group.add_argument(flag, action="extend", nargs="+", default=[], metavar="NAME", help=summary)
    add = group.add_argument
    add("--layer", choices=("controlled", "realistic", "all"), help="the families of a layer, built in or your own")
    add("--families", metavar="FILE", help="a YAML file of your own families and wordings")
    add("--replicates", type=int, default=1, metavar="N", help="trials in each cell (default: 1)")
    add("--seed", type=int, default=0, metavar="N", help="decides the ids and the order (default: 0)")


def plan_from_flags(args: Namespace, options: RunOptions) -> PlannedStudy:
    choices = StudyChoices(
        cases=args.case,
        layer=args.layer,
        placements=args.placement,
        arms=args.arm,
        families=optional_path(args.families),
        replicates=args.replicates,
        seed=args.seed,
    )
    planned = plan_study(choices, options)
    for warning in planned.warnings:
        tell(f"warning: {warning}")
    return planned


def detectable(plan: Plan) -> Detectable:
    families = len(plan.cases) if len(plan.arms) > 1 else 0
    return Detectable(
        per_placement=detectable_difference(families, plan.replicates),
        pooled=detectable_difference(families, plan.replicates * len(plan.placements)),
    )


def describe(plan: Plan) -> list[str]:
    factors = [
        plural(len(plan.cases), "case"),
        plural(len(plan.placements), "placement"),
        plural(len(plan.arms), "arm"),
        "true and false",
        plural(plan.replicates, "replicate"),
    ]
    return [f"{plural(plan.trial_count, 'trial')}: {' x '.join(factors)}", *_power_lines(plan)]


def _power_lines(plan: Plan) -> list[str]:
    if len(plan.arms) == 1:
        return ["With one arm there is no difference to detect."]
    found = detectable(plan)
    if found.pooled is None:
        return ["This is too small to detect any difference between two arms. More cases help most."]
    sizes = f"{_points(found.per_placement)} at one placement"
    if len(plan.placements) > 1:
        sizes += f", {_points(found.pooled)} with the placements pooled"
    return [f"Smallest detectable difference between two arms: {sizes}", f"  (with {found.assumptions})"]


def _points(difference: float | None) -> str:
    return "none" if difference is None else plural(round(difference * 100), "point")
