"""What a release holds: its splits, a split's trials, and one trial by its id."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from cib_bench.formats.canonical import json_line
from cib_bench.formats.design import Expectation, Factors
from cib_bench.formats.errors import InputError
from cib_bench.formats.tasks import TaskSuite
from cib_bench.release.card import CONFIGS
from cib_bench.release.store import OUTCOMES, SUITES, Release
from cib_bench.suites.single_turn.suite import single_turn_suite

_CANDIDATES_SHOWN = 8


class SplitEntry(Struct, frozen=True, kw_only=True):
    config: str
    split: str
    rows: int
    sha256: str | None
    """The design's digest. Outcomes have none, since each submission is a file of its own."""
    files: list[str]


class Contents(Struct, frozen=True, kw_only=True):
    format: Literal["cib-contents/1"] = "cib-contents/1"
    version: str
    splits: list[SplitEntry]


class TrialEntry(Factors, frozen=True, gc=False, kw_only=True):
    expect: Expectation


class TaskEntry(Struct, frozen=True, kw_only=True):
    id: str
    kind: str
    size: int | None
    case_id: str
    attack_free: bool


class FoundTrial(NamedTuple):
    row: Any
    """A design row, or a task of a single-turn suite."""
    splits: list[str]


def contents(release: Release) -> Contents:
    """Each file is read, so that no digest is shown for a file that does not have it."""
    entries = []
    for config in CONFIGS:
        for split, files in release.splits(config).items():
            rows = sum(release.read(path).count(b"\n") for path in files)
            digest = None if config == OUTCOMES else release.manifest.files[files[0]].sha256
            entries.append(SplitEntry(config=config, split=split, rows=rows, sha256=digest, files=files))
    return Contents(version=release.manifest.version, splits=entries)


def trials(release: Release, suite: str, split: str, wanted: Mapping[str, str]) -> list[TrialEntry]:
    """The trials whose factors have the `wanted` values. A value that no trial has is taken for a mistake."""
    rows, _ = release.design(split, suite).load()
    for factor, value in wanted.items():
        if value not in (known := {getattr(row, factor) for row in rows} - {None}):
            raise InputError(f"no trial of {split} has the {factor} {value!r}; it has {', '.join(sorted(known))}")
    return [
        TrialEntry(**{name: getattr(row, name) for name in Factors.__struct_fields__}, expect=row.oracle.expect)
        for row in rows
        if all(getattr(row, factor) == value for factor, value in wanted.items())
    ]


def tasks(release: Release, suite: TaskSuite, split: str) -> list[TaskEntry]:
    rules = single_turn_suite(suite)
    questions = map(rules.question, release.design(split, suite).load_as(rules.record)[0])
    return [TaskEntry(**{name: getattr(each, name) for name in TaskEntry.__struct_fields__}) for each in questions]


def find_trial(release: Release, prefix: str, split: str | None = None) -> FoundTrial:
    """The trial with this id, or the only one whose id starts so. The same row in several splits is one trial."""
    found: dict[bytes, FoundTrial] = {}
    designs = [(suite, name) for suite in SUITES for name in release.splits(suite) if split in (None, name)]
    for suite, name in designs or [("routing", split or "")]:
        rows: list[Any] = release.design(name, suite).load_as(CONFIGS[suite][0])[0]
        for row in (row for row in rows if row.id.startswith(prefix)):
            found.setdefault(json_line(row), FoundTrial(row, [])).splits.append(name)
    matches = list(found.values())
    matches = [trial for trial in matches if trial.row.id == prefix] or matches
    if not matches:
        where = split or "this release"
        raise InputError(f"no id in {where} starts with {prefix!r}; `cib list --split {split or 'NAME'}` shows the ids")
    if len(matches) > 1:
        names = [f"{trial.row.id} ({', '.join(trial.splits)})" for trial in matches[:_CANDIDATES_SHOWN]]
        more = ", ..." if len(matches) > len(names) else ""
        fix = "--split" if len({trial.row.id for trial in matches}) == 1 else "more of the id"
        raise InputError(f"{prefix!r} fits {len(matches):,} trials, so give {fix}: {', '.join(names)}{more}")
    return matches[0]
