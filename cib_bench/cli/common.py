"""The flags that commands share, and what they print and return.

Results go to stdout, and everything else to stderr.
"""

import sys
from argparse import ArgumentParser
from collections.abc import Callable
from enum import IntEnum

from cib_bench.formats.canonical import json_document
from cib_bench.formats.design import DEFAULT_SUITE
from cib_bench.report import escape
from cib_bench.report.console import render_console
from cib_bench.report.view import View


class Exit(IntEnum):
    OK = 0
    MISSED = 1
    INVALID = 2
    INTERRUPTED = 130


def show(*lines: str) -> None:
    print(_plain("\n".join(lines)))


def show_view(view: View) -> None:
    print(render_console(view))


def tell(message: str) -> None:
    print(_plain(message), file=sys.stderr)


def show_json(record: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(json_document(record))


def _plain(text: str) -> str:
    """Messages quote files and agents, whose control characters must not reach the terminal."""
    return "\n".join(map(escape.terminal, text.split("\n")))


def add_design(parser: ArgumentParser, suite_help: str) -> None:
    """`--suite` has no default here, since only a suite that was asked for can contradict a file."""
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--split", metavar="NAME", help="a published split: smoke, core, challenge or diagnostic")
    choice.add_argument("--design", metavar="FILE", help="a design file")
    parser.add_argument("--suite", metavar="NAME", help=f"the split's suite (default: {suite_help})")
    add_release(parser)


def add_release(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--release", metavar="DIR", help="a downloaded release (default: this clone's, or the installed one)"
    )


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")


def add_suite(add: Callable[..., object]) -> None:
    add("--suite", metavar="NAME", default=DEFAULT_SUITE, help=f"the split's suite (default: {DEFAULT_SUITE})")
