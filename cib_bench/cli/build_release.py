"""Rebuild the frozen splits, their schemas and checksums.json."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from cib_bench.cli.output import Exit, show
from cib_bench.formats.files import write_file
from cib_bench.release.build import release_files
from cib_bench.release.store import installed_root


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--output-dir", type=Path, default=installed_root(), metavar="DIR", help="(default: the root)")


def run(args: Namespace) -> Exit:
    for path, content in release_files().items():
        write_file(args.output_dir / path, content)
        show(path)
    return Exit.OK
