"""Decodes the rows of a single-turn submission, which are bare predictions or a run's evidence."""

import msgspec

from cib_bench.formats.canonical import json_line
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.reader import RecordDecoder
from cib_bench.formats.tasks import Prediction
from cib_bench.verifier.evidence_decoder import EvidenceDecoder, Keys


class AnswerDecoder:
    def __init__(self, file: str) -> None:
        self._file = file
        self._evidence = EvidenceDecoder(file)
        self._prediction = RecordDecoder(Prediction, file)

    def __call__(self, line: bytes, number: int) -> Prediction | EvidenceRow:
        keys = Keys.of(line)
        if keys.is_evidence:
            return self._evidence(line, number)
        row = self._prediction(line, number)
        if not keys.has_answer:
            cause = "the row has neither `response` nor `parsed_answer`; for a blank answer, give a null `response`"
            raise InputError(cause, self._file, number, row.id)
        if isinstance(keys.parsed_answer, msgspec.Raw) and not _writable(row.parsed_answer):
            return Prediction(id=row.id, parsed_answer=bytes(keys.parsed_answer).decode("utf-8"))
        return row


def _writable(value: object) -> bool:
    """A huge integer or a very deep list is not. It is still only an answer, so it is graded as its text."""
    try:
        json_line(value)
    except TypeError:
        return False
    return True
