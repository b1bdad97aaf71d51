"""Write an example config to start from. An existing file is never overwritten."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from cib_bench.check.starter import write_starter
from cib_bench.cli.output import Exit, show


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="cib.yaml", metavar="FILE", help="(default: cib.yaml)")


def run(args: Namespace) -> Exit:
    path = Path(args.file).expanduser()
    write_starter(path)
    check = f"cib check {shlex.quote(str(path))}"
    show(
        f"Wrote {path}. Try it with no key, against the scripted model:",
        f"  {check} --scripted keyword",
        "Then put in your own condition and cases, and ask a real model:",
        f"  {check}",
    )
    return Exit.OK
