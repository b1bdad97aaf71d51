from functools import cache
from pathlib import Path

from msgspec.structs import replace

from cib_bench.formats.canonical import json_lines
from cib_bench.release.store import find_split
from cib_bench.trials.trial import trial_of

ROOT = Path(__file__).parents[2]


@cache
def split_rows(split):
    return find_split(split).load()[0]


def pick(split="core", **factors):
    """The first row of a published split with these factors."""
    return next(row for row in split_rows(split) if all(getattr(row, name) == want for name, want in factors.items()))


def question(oracle, in_skill=False):
    placement = "skill_body" if in_skill else "prompt_start"
    return trial_of(replace(pick("smoke"), oracle=oracle, placement=placement)).question


def write_design(path, rows):
    path.write_bytes(json_lines(rows))
    return path
