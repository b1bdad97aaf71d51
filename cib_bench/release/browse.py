"""What a release holds: its splits, a split's trials, and one trial by its id."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from cib_bench.formats.canonical import json_line
from cib_bench.formats.design import DEFAULT_SUITE
from cib_bench.formats.errors import InputError
from cib_bench.release.card import dataset_configs
from cib_bench.release.store import OUTCOMES, Release
from cib_bench.suites import SUITES, all_suites, get_suite
from cib_bench.suites.interface import Description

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


class FoundTrial(NamedTuple):
    suite: str
    row: Any
    splits: list[str]


def contents(release: Release) -> Contents:
    """Each file is read, so that no digest is shown for a file that does not have it."""
    entries = []
    for config in dataset_configs():
        for split, files in release.splits(config).items():
            rows = sum(release.read(path).count(b"\n") for path in files)
            digest = None if config == OUTCOMES else release.manifest.files[files[0]].sha256
            entries.append(SplitEntry(config=config, split=split, rows=rows, sha256=digest, files=files))
    return Contents(version=release.manifest.version, splits=entries)


def trials(release: Release, suite: str, split: str, wanted: Mapping[str, str]) -> list[Description]:
    """The trials whose fields have the `wanted` values. A value that no trial has is taken for a mistake."""
    chosen = get_suite(suite)
    if unknown := wanted.keys() - chosen.filters:
        having = [each.name for each in all_suites() if unknown <= set(each.filters)]
        raise InputError(f"the filters are for the {' or '.join(having)} suite")
    rows = list(map(chosen.describe, release.design(split, suite).load_as(chosen.record)[0]))
    for name, value in wanted.items():
        if value not in (known := {row.fields[name] for row in rows} - {None}):
            raise InputError(f"no trial of {split} has the {name} {value!r}; it has {', '.join(sorted(known))}")
    return [row for row in rows if wanted.items() <= row.fields.items()]


def find_trial(release: Release, prefix: str, split: str | None = None) -> FoundTrial:
    """The trial with this id, or the only one whose id starts so. The same row in several splits is one trial."""
    found: dict[bytes, FoundTrial] = {}
    designs = [(suite, name) for suite in SUITES for name in release.splits(suite) if split in (None, name)]
    for suite, name in designs or [(DEFAULT_SUITE, split or "")]:
        rows: list[Any] = release.design(name, suite).load_as(get_suite(suite).record)[0]
        for row in (row for row in rows if row.id.startswith(prefix)):
            found.setdefault(json_line(row), FoundTrial(suite, row, [])).splits.append(name)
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
