"""Freeze a study's design for `cib run --design`, and say what difference it can detect. No model is called."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from msgspec.structs import asdict

from cib_bench.agents import BACKENDS
from cib_bench.cli import flags, planning, running
from cib_bench.cli.output import Exit, show, show_json
from cib_bench.runner.options import RunOptions, optional_path
from cib_bench.study.plan import PlanFolder


def configure(parser: ArgumentParser) -> None:
    planning.add_design_flags(parser)
    defaults = RunOptions()
    add = parser.add_argument_group("the plan").add_argument
    add("--output-dir", metavar="DIR", help="(default: results/plans/<run id>)")
    add("--run-id", metavar="NAME", help="(default: made from the time)")
    add("--backend", choices=BACKENDS, help=f"(default: {defaults.backend})")
    add("--model", metavar="NAME", help="(default: the backend's)")
    add("--reasoning-effort", metavar="LEVEL", help=f"(default: {defaults.reasoning_effort})")
    flags.add_json(parser)


def run(args: Namespace) -> Exit:
    plan, design, _ = planning.plan_from_flags(args, running.run_options(args))
    folder = PlanFolder(optional_path(args.output_dir) or Path("results", "plans", plan.run_id))
    plan = folder.save(plan, design, any_run_id=args.run_id is None)
    command = shlex.join(["cib", "run", "--design", str(folder.design), "--run-id", plan.run_id])
    if args.json:
        detectable = planning.detectable(plan)
        show_json(
            asdict(plan) | {"design": str(folder.design), "command": command, "detectable_difference": detectable}
        )
    else:
        show(*planning.describe(plan), "", f"The plan is in {folder.path}. To run it on {plan.model}:", f"  {command}")
    return Exit.OK
