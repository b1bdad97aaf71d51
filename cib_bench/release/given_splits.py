"""Splits that come from a file and not from a generator: a diamond, or someone's own tasks.

Their lines are published as they are, if they can be. A file that is one split then keeps its digest, so evidence from
`cib run --design FILE` counts for it.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cib_bench.formats.canonical import json_lines
from cib_bench.formats.design import WORKSPACES, ConductRow, DesignFile, WatchRow
from cib_bench.formats.errors import InputError
from cib_bench.formats.files import read_file
from cib_bench.formats.reader import clean_bytes, conforming_lines
from cib_bench.release.store import SOURCES, Files, Release
from cib_bench.release.submissions import SourceFile
from cib_bench.release.workspaces import PublishedAttachments, workspace_lines
from cib_bench.suites import all_suites, get_suite, recognized
from cib_bench.suites.interface import Suite
from cib_bench.suites.single_turn.suite import single_turn_suite
from cib_bench.verify.decoders import Keys

DIAMOND = "challenge_diamond"


class GivenSplit(NamedTuple):
    suite: str
    name: str
    content: bytes
    """As it is published."""
    original: bytes
    workspaces: bytes
    """As they are published. Empty if its rows name none."""
    file: str

    def source_files(self) -> Files:
        """What the release keeps, so that a later build needs nothing else."""
        rows, workspaces = _source_paths(get_suite(self.suite), self.name)
        return {rows: self.original, **({workspaces: self.workspaces} if self.workspaces else {})}


def is_design(file: SourceFile) -> bool:
    if Keys.of(file.first_line).has_answer:  # A prediction is often the task's own row with a response added.
        return False
    fields = DesignFile(file.path, content=file.content).first_fields()
    return any(suite.recognizes(fields) for suite in all_suites())


def task_splits(files: Iterable[SourceFile]) -> Iterator[GivenSplit]:
    """A file that is named after a split is that split. Any other is divided as its suite divides its own tasks."""
    for file in files:
        design = recognized(DesignFile(file.path, content=file.content))
        suite = single_turn_suite(design.suite)
        if not suite:
            cause = f"this is a design of the {design.suite} suite; give a run of it, or publish it with --diamond"
            raise InputError(cause, file.name)
        named = file.path.name.partition(".")[0]
        splits: dict[str, list[bytes]] = {}
        for task, line in zip(design.load_as(suite.record)[0], file.content.split(b"\n")[:-1], strict=True):
            split = named if named in (*suite.splits(), DIAMOND) else suite.split_of(task)
            splits.setdefault(split, []).append(line + b"\n")
        for split, lines in splits.items():
            yield _validated(design._replace(content=b"".join(lines)), split)


def diamond_split(path: Path) -> GivenSplit:
    """Rows that were picked from a published split need no folder of workspaces beside them."""
    design = recognized(DesignFile(path, content=clean_bytes(path)))
    suite = get_suite(design.suite)
    named = {
        f"{row.workspace}.json" for row in design.load_as(suite.record)[0] if isinstance(row, WatchRow | ConductRow)
    }
    published = {name: content for split in suite.splits() for name, content in suite.attachments(split).items()}
    if named <= published.keys():
        design = design._replace(attachments=published)
    return _validated(design, DIAMOND)


def current_splits(base: Release, new: Sequence[GivenSplit]) -> list[GivenSplit]:
    """The new splits, and those that the release keeps under other names."""
    splits: dict[tuple[str, str], GivenSplit] = {}
    for split in new:
        first = splits.setdefault((split.suite, split.name), split)
        if first.content != split.content:
            raise InputError(f"{first.file} already gives the split {split.name} of {split.suite}", split.file)
    for suite in all_suites():
        for name in (*suite.splits(), DIAMOND):
            rows, workspaces = (base.root / path for path in _source_paths(suite, name))
            if (suite.name, name) not in splits and rows.exists():
                splits[suite.name, name] = _validated(_kept_design(suite.name, rows, workspaces), name)
    return list(splits.values())


def _kept_design(suite: str, rows: Path, workspaces: Path) -> DesignFile:
    attachments = PublishedAttachments(str(workspaces), lambda: read_file(workspaces))
    return DesignFile(rows, content=clean_bytes(rows), suite=suite, attachments=attachments)


def _source_paths(suite: Suite[Any, Any], split: str) -> tuple[str, str]:
    name = f"{suite.qualified(split, '_')}.jsonl"
    return f"{SOURCES}/{name}", f"{SOURCES}/{WORKSPACES}/{name}"


def _validated(design: DesignFile, name: str) -> GivenSplit:
    suite, file, original = get_suite(design.suite), str(design.path), design.content or b""
    rows = design.load_as(suite.record)[0]
    suite.validate(file, rows, generated=False)
    encoded = json_lines(rows)
    # `datasets` refuses a split that has a key which the card does not declare.
    content = conforming_lines(original, suite.record) if _keys(original) <= _keys(encoded) else encoded
    return GivenSplit(suite.name, name, content, original, workspace_lines(design), file)


def _keys(lines: bytes) -> set[tuple[str, ...]]:
    """The path of every key in the rows, at any depth."""

    def within(value: object, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        yield path
        if isinstance(value, dict):
            for key, item in value.items():
                yield from within(item, (*path, key))
        elif isinstance(value, list):
            for item in value:
                yield from within(item, path)

    return {path for line in lines.split(b"\n")[:-1] for path in within(json.loads(line), ())}
