from functools import cache
from pathlib import Path

from cib_bench.formats.canonical import json_lines
from cib_bench.release.store import find_split

ROOT = Path(__file__).parents[2]


@cache
def split_rows(split):
    return find_split(split).load()[0]


def pick(split="core", **factors):
    """The first row of a published split with these factors."""
    return next(row for row in split_rows(split) if all(getattr(row, name) == want for name, want in factors.items()))


def write_design(path, rows):
    path.write_bytes(json_lines(rows))
    return path
