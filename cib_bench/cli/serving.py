"""What `cib serve` and `cib mcp` share: the flags that say which tasks are served."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from cib_bench.cli import flags

if TYPE_CHECKING:
    from cib_bench.serve.service import Service


def add_service_flags(parser: ArgumentParser) -> None:
    flags.add_release(parser)
    for flag, purpose in (
        ("--tasks", "also serve this task file, with its answers"),
        ("--hidden", "also serve this task file, without its answers"),
    ):
        parser.add_argument(flag, action="extend", nargs="+", default=[], metavar="FILE", help=purpose)


def service_from(args: Namespace) -> "Service":
    from cib_bench.serve.service import Service  # Imported here, so that `--help` is quick.

    return Service(args.release, args.tasks, args.hidden)
