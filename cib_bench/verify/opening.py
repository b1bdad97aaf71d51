"""Opens a submission's file and looks at its first row, which tells what kind of file it is."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import msgspec
from msgspec import UNSET, Raw, UnsetType

from cib_bench.formats.errors import InputError
from cib_bench.formats.reader import Source, read_lines, source_name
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
"""As it stands at the top of an indented JSON document, or of a YAML file."""


class _Heading(Keys):
    """The keys that tell files apart. No value is built, since one may be made to fill the memory."""

    schema_version: Raw = Raw(b"null")
    id: Raw = Raw(b"null")
    suite: Raw = Raw(b"null")
    prompt: Raw | UnsetType = UNSET
    metadata: Raw | UnsetType = UNSET


class OpenedFile(NamedTuple):
    """A file that can still be read from its start, once, even if it is a pipe."""

    name: str
    lines: Iterator[tuple[int, bytes]]
    first_number: int
    first_line: bytes
    """Empty if the file is."""
    heading: _Heading

    @property
    def first_id(self) -> str | None:
        return _text(self.heading.id)

    @property
    def first_suite(self) -> str | None:
        return _text(self.heading.suite)


def open_submission(source: Source | OpenedFile) -> OpenedFile:
    """Raises an `InputError` that says what the file is, if it is of a known kind that is no submission."""
    if isinstance(source, OpenedFile):
        return source
    name, lines = source_name(source), read_lines(source)
    head = [first] if (first := next(lines, None)) else []
    number, line = first or (0, b"")
    if line == b"{" and (second := next(lines, None)):
        head.append(second)
    heading = _Heading()
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):  # Decoding the whole row says what is wrong.
        heading = msgspec.json.decode(line, type=_Heading)
    if head and (kind := _other_kind(heading, head[-1][1])):
        raise InputError(f"this is {kind}; give a run's folder, its evidence.jsonl, or predictions", name)
    return OpenedFile(name, chain(head, lines), number, line, heading)


def _other_kind(heading: _Heading, top_line: bytes) -> str | None:
    if heading.has_answer or heading.is_evidence:  # A prediction is often the task's own row with a response added.
        return None
    if stated := _text(heading.format) or _text(heading.schema_version):
        return _OTHER_KINDS.get(stated.partition("/")[0])
    if heading.prompt is not UNSET and heading.metadata is not UNSET:  # The public benchmarks state no format.
        return _DESIGN
    if found := _FORMAT_LINE.match(top_line):
        return _OTHER_KINDS.get(found[1].decode())
    if top_line.startswith(b"# cib-bench"):
        return _REPORT
    return "a web page, such as a report" if top_line[:14].lower() == b"<!doctype html" else None


def _text(value: Raw) -> str | None:
    try:
        return msgspec.json.decode(value, type=str)
    except (msgspec.DecodeError, UnicodeError):
        return None
