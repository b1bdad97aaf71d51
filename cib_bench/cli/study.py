"""Plan a study and run it: `cib plan` and `cib run --design` in one."""

import dataclasses
from argparse import ArgumentParser, Namespace
from pathlib import Path

from msgspec.structs import replace

from cib_bench.cli import planning, running
from cib_bench.cli.output import Exit, tell
from cib_bench.cli.progress import ConsoleProgress
from cib_bench.config.records import timeout_successor
from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.pipeline import run_design
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.options import RunOptions
from cib_bench.study.plan import PlanFolder


def configure(parser: ArgumentParser) -> None:
    planning.add_design_flags(parser)
    running.add_run_flags(parser)
    running.add_shard_flags(parser)
    parser.add_argument("--timeout", type=float, metavar="S", help="deprecated: use --trial-timeout-seconds")


def run(args: Namespace) -> Exit:
    running.interrupt_on_termination()
    options = _with_old_timeout(running.run_options(args), args)
    plan, design, _ = planning.plan_from_flags(args, options)
    tell("\n".join(planning.describe(plan)))
    result = run_design(DesignFile(Path("the study's design"), content=design), options, ConsoleProgress())
    # Only now, because a run claims an empty folder.
    PlanFolder(result.folder).save(replace(plan, run_id=RunFolder(result.folder).read_record().run_id), design)
    return running.show_result(result, args)


def _with_old_timeout(options: RunOptions, args: Namespace) -> RunOptions:
    if args.timeout is None:
        return options
    successor = timeout_successor(options.backend)
    flag = f"--{successor.replace('_', '-')}"
    if getattr(args, successor) is not None:
        raise InputError(f"--timeout is the old name of {flag}; give only one of them")
    tell(f"warning: --timeout is deprecated; use {flag}")
    return dataclasses.replace(options, **{successor: args.timeout})
