"""The commands that make a design of your own: plan and study."""

import dataclasses
import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from cib_bench.cli.common import Exit, add_json, show, show_json, tell
from cib_bench.cli.running import (
    ConsoleProgress,
    add_options,
    add_run_flags,
    interrupt_on_termination,
    run_options,
    show_conclusion,
)
from cib_bench.config.records import timeout_successor
from cib_bench.formats.design import PLACEMENTS, DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.run_record import Plan
from cib_bench.report.wording import plural
from cib_bench.runner.options import SHARD, RunOptions, flag_name, optional_path
from cib_bench.runner.run import Run
from cib_bench.stats.intervals import ASSUMPTIONS, detectable_difference
from cib_bench.study.plan import PlanFolder, PlannedStudy, StudyChoices, plan_study


class Detectable(Struct, frozen=True, kw_only=True):
    """The smallest difference of rates between two arms that the design can find; null if it can find none."""

    per_placement: float | None
    pooled: float | None
    assumptions: str = ASSUMPTIONS


def configure_plan(parser: ArgumentParser) -> None:
    add_design_flags(parser)
    add = parser.add_argument_group("the plan").add_argument
    add("--output-dir", metavar="DIR", help="(default: results/plans/<run id>)")
    add_options(add, "run_id", "backend", "model", "reasoning_effort")
    add_json(parser)


def run_plan(args: Namespace) -> Exit:
    """Freeze a study's design for `cib run --design`, and say what difference it can detect. No model is called."""
    plan, design, _ = plan_from_flags(args, run_options(args))
    folder = PlanFolder(optional_path(args.output_dir) or Path("results", "plans", plan.run_id))
    plan = folder.save(plan, design, any_run_id=args.run_id is None)
    command = shlex.join(["cib", "run", "--design", str(folder.design), "--run-id", plan.run_id])
    if args.json:
        show_json(
            asdict(plan) | {"design": str(folder.design), "command": command, "detectable_difference": detectable(plan)}
        )
    else:
        show(*describe(plan), "", f"The plan is in {folder.path}. To run it on {plan.model}:", f"  {command}")
    return Exit.OK


def configure_study(parser: ArgumentParser) -> None:
    add_design_flags(parser)
    add_run_flags(parser, SHARD)
    parser.add_argument("--timeout", type=float, metavar="S", help="deprecated: use --trial-timeout-seconds")


def run_study(args: Namespace) -> int:
    """Plan a study and run it: `cib plan` and `cib run --design` in one."""
    interrupt_on_termination()
    options = _with_old_timeout(run_options(args), args)
    plan, design, _ = plan_from_flags(args, options)
    tell("\n".join(describe(plan)))
    progress = ConsoleProgress()
    run = Run.start(DesignFile(Path("the study's design"), content=design), options, progress)
    agent = run.record.agent
    as_run = replace(plan, run_id=run.record.run_id, model=agent.model, reasoning_effort=agent.reasoning_effort)
    # Only now, because a run claims an empty folder.
    PlanFolder(run.folder.path).save(as_run, design)
    return show_conclusion(run.conclude(progress), args)


def _with_old_timeout(options: RunOptions, args: Namespace) -> RunOptions:
    if args.timeout is None:
        return options
    successor = timeout_successor(options.backend)
    flag = flag_name(successor)
    if getattr(args, successor) is not None:
        raise InputError(f"--timeout is the old name of {flag}; give only one of them")
    tell(f"warning: --timeout is deprecated; use {flag}")
    return dataclasses.replace(options, **{successor: args.timeout})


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
