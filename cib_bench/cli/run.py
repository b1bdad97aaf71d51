"""Execute a frozen design, verify its evidence and write the reports."""

from argparse import ArgumentParser, Namespace

from cib_bench.api import choose_design
from cib_bench.cli import flags, running
from cib_bench.cli.output import Exit
from cib_bench.cli.progress import ConsoleProgress
from cib_bench.pipeline import run_design


def configure(parser: ArgumentParser) -> None:
    flags.add_design(parser)
    running.add_run_flags(parser)


def run(args: Namespace) -> Exit:
    running.interrupt_on_termination()
    design = choose_design(args.split, args.suite, args.design, args.release)
    return running.show_result(run_design(design, running.run_options(args), ConsoleProgress()), args)
