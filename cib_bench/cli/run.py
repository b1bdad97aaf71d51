"""Execute a frozen design, verify its evidence and write the reports."""

from argparse import ArgumentParser, Namespace

from cib_bench.agents import PROVIDERS
from cib_bench.api import choose_design
from cib_bench.cli import flags, running
from cib_bench.cli.output import Exit, tell
from cib_bench.cli.progress import ConsoleProgress
from cib_bench.pipeline import run_design
from cib_bench.runner.options import suite_defaults
from cib_bench.study.plan import with_plan

_PLANNED = ("backend", "model", "reasoning_effort")
"""The options that a plan.json beside the design gives defaults for."""


def configure(parser: ArgumentParser) -> None:
    flags.add_design(parser)
    running.add_run_flags(parser)
    parser.add_argument("--provider", choices=PROVIDERS, help="for the single-turn suites; `mock` is no model")
    running.add_shard_flags(parser)


def run(args: Namespace) -> Exit:
    running.interrupt_on_termination()
    design = choose_design(args.split, args.suite, args.design, args.release)
    design, plan = with_plan(design)
    options = running.run_options(
        args, **suite_defaults(design.suite), **{name: getattr(plan, name) for name in _PLANNED if plan}
    )
    for name in _PLANNED:
        if plan and (chosen := getattr(options, name)) != (planned := getattr(plan, name)):
            tell(f"Notice: --{name.replace('_', '-')} {chosen} replaces the plan's {planned}")
    return running.show_result(run_design(design, options, ConsoleProgress()), args)
