"""Repeat a finished run's harness failures in a new, linked run. Behaviour gets no second chance."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from cib_bench.check.run import finish_check, with_savings
from cib_bench.cli import running
from cib_bench.cli.output import tell
from cib_bench.cli.progress import ConsoleProgress
from cib_bench.cli.report import show_again
from cib_bench.cli.verdict import show_verdict
from cib_bench.pipeline import finish_run
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.recover import plan_recovery
from cib_bench.runner.run import execute


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a finished run's folder")
    running.add_run_flags(parser)


def run(args: Namespace) -> int:
    running.interrupt_on_termination()
    design, options, extras, failures = plan_recovery(first := RunFolder(args.run), running.given_flags(args))
    # A shard is always carried over, since it verifies only with the other shards' recoveries.
    if not failures and options.shard == "1/1":
        tell("No trial failed for a cause outside the model, so there is nothing to repeat.")
        return show_again(first, args)
    progress = ConsoleProgress()
    if not extras.gate:
        return running.show_result(finish_run(execute(design, options, progress, extras)), args)
    folder = execute(design, options, progress, with_savings(extras, design.load()[0]))
    return show_verdict(finish_check(folder, extras.gate, options, progress), args)
