"""Opens a submission's file and looks at its first row, which tells what kind of file it is."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from msgspec import UNSET

from cib_bench.formats.errors import InputError
from cib_bench.formats.reader import Source, raw_text, read_lines, source_name
from cib_bench.verify.decoders import Keys

_OUTCOMES = "an outcomes file, whose rows are already scored"
_DESIGN = "a design, whose rows are tasks with no `response`"
_REPORT = "a report"
_OTHER_KINDS = {
    **dict.fromkeys(("cib-outcome", "cib-task-outcome"), _OUTCOMES),
    **dict.fromkeys(("cib-design", "cib-hierarchy", "cib-lifecycle"), _DESIGN),
    **dict.fromkeys(("cib-report", "cib-task-report"), _REPORT),
    **dict.fromkeys(("cib-comparison", "cib-task-comparison"), "a comparison"),
    **dict.fromkeys(("cib-workspace", "cib-published-workspace"), "a design's workspace"),
    "cib-analysis": "an analysis",
    "cib-check": "a check's config",
    "cib-check-result": "a check's result",
    "cib-plan": "a study's plan",
    "cib-release": "a release's manifest",
    "cib-run": "the record of a run",
}
"""By the format's name, without its version."""

_FORMAT_LINE = re.compile(rb'"?(?:format|schema_version)"?: *"?(cib-[a-z-]+)/')
"""As it stands in an indented JSON document, or in a YAML file."""
_DOCUMENT_LINES = 1000


class OpenedFile(NamedTuple):
    """A file that can still be read from its start, once, even if it is a pipe."""

    name: str
    lines: Iterator[tuple[int, bytes]]
    first_number: int
    first_line: bytes
    """Empty if the file is."""
    heading: Keys

    @property
    def first_id(self) -> str | None:
        return raw_text(self.heading.id)

    @property
    def first_suite(self) -> str | None:
        return raw_text(self.heading.suite)


def open_submission(source: Source | OpenedFile) -> OpenedFile:
    """Raises an `InputError` that says what the file is, if it is of a known kind that is no submission."""
    if isinstance(source, OpenedFile):
        return source
    name, lines = source_name(source), read_lines(source)
    if not (first := next(lines, None)):
        return OpenedFile(name, lines, 0, b"", Keys())
    number, line = first
    heading = Keys.of(line)
    # A file whose first line is no row is refused for that in any case, so the lines that are read here are not missed.
    kind = _kind_of_document(line, islice(lines, _DOCUMENT_LINES)) if heading == Keys() else _kind_of_row(heading)
    if kind:
        raise InputError(f"this is {kind}; give a run's folder, its evidence.jsonl, or predictions", name)
    return OpenedFile(name, chain([first], lines), number, line, heading)


def _kind_of_row(heading: Keys) -> str | None:
    if heading.has_answer:  # A prediction is often the task's own row with a response added.
        return None
    if heading.format_name:
        return _OTHER_KINDS.get(heading.format_name)
    # The public benchmarks' tasks state no format.
    return _DESIGN if heading.prompt is not UNSET and heading.metadata is not UNSET else None


def _kind_of_document(first: bytes, rest: Iterator[tuple[int, bytes]]) -> str | None:
    if first[:14].lower() == b"<!doctype html":
        return "a web page, such as a report"
    if first.startswith(b"# cib-bench"):
        return _REPORT
    if first != b"{" and not first.startswith((b"#", b"schema_version")):
        return None
    for line in chain([first], (line for _, line in rest)):
        if found := _FORMAT_LINE.match(line):
            return _OTHER_KINDS.get(found[1].decode())
    return None
