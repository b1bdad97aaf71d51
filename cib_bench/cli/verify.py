"""Rescore evidence from a frozen design alone. Incomplete or inconsistent evidence gets no score, and exit 2."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from cib_bench.api import verify
from cib_bench.cli import flags
from cib_bench.cli.output import Exit, show
from cib_bench.formats.canonical import json_document_pieces
from cib_bench.formats.errors import InputError
from cib_bench.formats.files import write_file
from cib_bench.report.console import console_summary, labelled
from cib_bench.scoring import ENGINES


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("evidence", nargs="+", metavar="FILE", help="one run's evidence or predictions; - for stdin")
    flags.add_design(parser)
    parser.set_defaults(suite=None)  # Only a suite that was asked for can contradict a design file.
    parser.add_argument(
        "--engine", choices=ENGINES, help="executes lifecycle answers (default: python; cordis needs Node)"
    )
    parser.add_argument("--output", type=Path, metavar="FILE", help="write the report here, as JSON")
    flags.add_json(parser)


def run(args: Namespace) -> Exit:
    if args.output and args.output.resolve() in {Path(name).resolve() for name in (*args.evidence, args.design or "")}:
        raise InputError("--output would overwrite an input", str(args.output))
    report = verify(
        args.evidence, args.split, suite=args.suite, design=args.design, release=args.release, engine=args.engine
    )
    if args.output:
        write_file(args.output, json_document_pieces(report))
    if args.json:
        sys.stdout.buffer.writelines(json_document_pieces(report))
    else:
        show(console_summary(report), *([labelled("Report", str(args.output))] if args.output else []))
    return Exit.OK if report.integrity.passed else Exit.INVALID
