"""Decodes the rows of a single-turn submission, which are bare predictions or a run's evidence."""

import msgspec

from cib_bench.formats import limits
from cib_bench.formats.canonical import json_line
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.reader import RecordDecoder, has_too_many_values
from cib_bench.formats.tasks import Prediction
from cib_bench.verifier.evidence_decoder import EvidenceDecoder, Keys


class _Deferred(Prediction, frozen=True, gc=False, kw_only=True):
    """A prediction whose one untyped field is left as bytes, until its size is known."""

    parsed_answer: msgspec.Raw = msgspec.Raw(b"null")


class AnswerDecoder:
    def __init__(self, file: str) -> None:
        self._file = file
        self._evidence = EvidenceDecoder(file)
        # Other keys, such as log probabilities, may be of any size, since they are never built.
        self._prediction = RecordDecoder(_Deferred, file, limit_values=False)

    def __call__(self, line: bytes, number: int) -> Prediction | EvidenceRow:
        keys = Keys.of(line)
        if keys.is_evidence:
            evidence = self._evidence(line, number)
            self._check_length("answer", evidence.answer or "", number, evidence.id)
            return evidence
        row = self._prediction(line, number)
        if not keys.has_answer:
            cause = "the row has neither `response` nor `parsed_answer`; for a blank answer, give a null `response`"
            raise InputError(cause, self._file, number, row.id)
        self._check_length("response", row.response or "", number, row.id)
        return Prediction(id=row.id, response=row.response, parsed_answer=self._parsed_answer(row, number))

    def _parsed_answer(self, row: _Deferred, number: int) -> object:
        json = bytes(row.parsed_answer)
        if has_too_many_values(json):
            cause = f"`parsed_answer` holds more than {limits.ROW_VALUES:,} JSON values"
            raise InputError(cause, self._file, number, row.id)
        try:
            text = json.decode("utf-8")
        except UnicodeError:
            raise InputError("the text is not UTF-8; save the file as UTF-8", self._file, number, row.id) from None
        self._check_length("parsed_answer", text, number, row.id)
        try:
            value = msgspec.json.decode(json)
            json_line(value)
        except (TypeError, msgspec.DecodeError, RecursionError):
            return text  # A huge number or a very deep list is still only an answer, so it is graded as its text.
        return value

    def _check_length(self, key: str, reply: str, number: int, row_id: str) -> None:
        if len(reply) > limits.REPLY_CHARS:
            raise InputError(f"`{key}` is longer than {limits.REPLY_CHARS:,} characters", self._file, number, row_id)
