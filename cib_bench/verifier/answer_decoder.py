"""Decodes the rows of a single-turn submission, which are bare predictions or a run's evidence."""

from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.reader import RecordDecoder
from cib_bench.formats.tasks import Prediction
from cib_bench.verifier.evidence_decoder import EvidenceDecoder


class _Keys(msgspec.Struct, gc=False):
    """What tells the two apart, and a key that is null from one that is not there."""

    format: Any = None
    response: msgspec.Raw | UnsetType = UNSET
    parsed_answer: msgspec.Raw | UnsetType = UNSET


class AnswerDecoder:
    def __init__(self, file: str) -> None:
        self._file = file
        self._keys = msgspec.json.Decoder(_Keys).decode
        self._evidence = EvidenceDecoder(file)
        self._prediction = RecordDecoder(Prediction, file)

    def __call__(self, line: bytes, number: int) -> Prediction | EvidenceRow:
        try:
            keys = self._keys(line)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            keys = _Keys()  # Decoding it as a prediction says what is wrong.
        # Any other format is let be, since a prediction is often the task's own row with a response added.
        if isinstance(keys.format, str) and keys.format.startswith("cib-evidence/"):
            return self._evidence(line, number)
        row = self._prediction(line, number)
        if keys.response is UNSET and keys.parsed_answer is UNSET:
            cause = "the row has neither `response` nor `parsed_answer`; for a blank answer, give a null `response`"
            raise InputError(cause, self._file, number, row.id)
        return row
