"""Rescore evidence from a frozen design alone. Incomplete or inconsistent evidence gets no score, and exit 2."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from cib_bench.api import verify
from cib_bench.cli import flags
from cib_bench.cli.output import Exit, show
from cib_bench.formats.canonical import json_document_pieces
from cib_bench.formats.errors import InputError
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
        _write(args.output, json_document_pieces(report))
    if args.json:
        sys.stdout.buffer.writelines(json_document_pieces(report))
    else:
        show(console_summary(report), *([labelled("Report", str(args.output))] if args.output else []))
    return Exit.OK if report.integrity.passed else Exit.INVALID


def _write(path: Path, pieces: Iterable[bytes]) -> None:
    """As `write_file` does, but piece by piece: the report of a million trials is larger than all that we hold."""
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as device:
                device.writelines(pieces)
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.{os.getpid()}.part")
        try:
            with draft.open("wb") as file:
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", os.fspath(path)) from None
