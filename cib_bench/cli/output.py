"""What commands print and return. Results go to stdout, and everything else to stderr."""

import sys
from collections.abc import Container, Sequence
from enum import IntEnum

from cib_bench.formats.canonical import json_document
from cib_bench.report import escape


class Exit(IntEnum):
    OK = 0
    MISSED = 1
    INVALID = 2
    INTERRUPTED = 130


def show(*lines: str) -> None:
    print(_plain("\n".join(lines)))


def tell(message: str) -> None:
    print(_plain(message), file=sys.stderr)


def show_json(record: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(json_document(record))


def table(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> list[str]:
    """`right` holds the positions of the columns that are aligned to the right."""
    cells = [[escape.terminal(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    specs = [f"{'>' if at in right else '<'}{width}" for at, width in enumerate(widths)]
    return ["  ".join(map(format, row, specs)).rstrip() for row in cells]


def _plain(text: str) -> str:
    """Messages quote files and agents, whose control characters must not reach the terminal."""
    return "\n".join(map(escape.terminal, text.split("\n")))
