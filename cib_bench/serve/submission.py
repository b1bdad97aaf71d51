"""Takes in a submission: unpacks it under a size limit, and tells which tasks it is for."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from cib_bench.formats import limits
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.reader import Source, read_lines
from cib_bench.serve.catalog import DEFAULT_SUITE, Catalog, TaskSet
from cib_bench.serve.errors import ServiceError
from cib_bench.verifier.answer_decoder import AnswerDecoder

SUBMISSION_BYTES = 64 * limits.MIB
"""As it is sent, and again once it is decompressed."""


class Unpacked(NamedTuple):
    file: BinaryIO
    first_line: bytes
    first_number: int


@contextmanager
def unpacked(source: Source) -> Iterator[Unpacked]:
    """Plain UTF-8 in a temporary file, with each line at its own number."""
    if isinstance(source, str | os.PathLike):
        source = Path(source)  # A server's standard input is never a submission, so `-` is a name like any other.
    with tempfile.TemporaryFile() as file:
        first, last = None, 0
        try:
            for number, line in read_lines(source, SUBMISSION_BYTES):
                file.writelines((b"\n" * (number - last - 1), line, b"\n"))
                first, last = first or (line, number), number
        except InputError as error:
            too_large = error.problems[0].cause.endswith(" MiB")
            raise ServiceError.of(error, "REQUEST_TOO_LARGE" if too_large else "INVALID_SUBMISSION") from None
        if first is None:
            raise InputError("there is no evidence in it")
        file.seek(0)
        yield Unpacked(cast(BinaryIO, file), *first)


def recognize(catalog: Catalog, submission: Unpacked, suite: str | None, split: str | None) -> TaskSet:
    """Evidence names its design by digest. Bare predictions are told by their first id."""
    row = AnswerDecoder("")(submission.first_line, submission.first_number)
    asked = [each for each in catalog if suite in (None, each.offer.suite) and split in (None, each.offer.split)]
    if isinstance(row, EvidenceRow):
        if found := next((each for each in asked if row.run.design_sha256 in each.versions), None):
            return found
        if suite is None and split is None:
            cause = f"its design, {row.run.design_sha256}, is not served here"
            raise InputError(cause, line=submission.first_number, id=row.id)
        return catalog.choose(suite or row.suite, split, None)
    fitting = [each for each in asked if each.offer.suite != "routing" and row.id in each.rows]
    if len(fitting) > 1:
        cause = "several sets of tasks have this id, so give `suite` and `split`, or `tasks`"
        raise InputError(cause, line=submission.first_number, id=row.id)
    return fitting[0] if fitting else catalog.choose(suite or DEFAULT_SUITE, split, None)
