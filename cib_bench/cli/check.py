"""Run the check in a config and give a verdict: exit 0 if it passes, 1 if it fails, 2 if there is no valid result."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from cib_bench.check.run import run_check
from cib_bench.cli import running
from cib_bench.cli.progress import ConsoleProgress
from cib_bench.cli.verdict import show_verdict


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("config", nargs="?", type=Path, default=Path("cib.yaml"), help="(default: cib.yaml)")
    running.add_run_flags(parser)


def run(args: Namespace) -> int:
    running.interrupt_on_termination()
    return show_verdict(run_check(args.config, running.given_flags(args), ConsoleProgress()), args)
