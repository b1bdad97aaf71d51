"""Decodes a submission's rows, which are a run's evidence or bare predictions."""

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import force_setattr

from cib_bench.formats import limits
from cib_bench.formats.canonical import json_line
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.reader import RecordDecoder, has_too_many_values
from cib_bench.formats.tasks import Prediction


class _DeferredEvidence(EvidenceRow, frozen=True, gc=False, kw_only=True):
    """A row that is checked in full but for these two, which are left as bytes."""

    run: msgspec.Raw  # type: ignore[assignment]
    agent: msgspec.Raw  # type: ignore[assignment]


class Keys(msgspec.Struct, gc=False):
    """What tells evidence from a bare prediction, and a key that is null from one that is not there."""

    format: msgspec.Raw = msgspec.Raw(b"null")
    response: msgspec.Raw | UnsetType = UNSET
    parsed_answer: msgspec.Raw | UnsetType = UNSET

    @staticmethod
    def of(line: bytes) -> "Keys":
        try:
            return msgspec.json.decode(line, type=Keys)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return Keys()  # Decoding the whole row says what is wrong.

    @property
    def is_evidence(self) -> bool:
        """Any other format is let be, since a prediction is often the task's own row with a response added."""
        try:
            return msgspec.json.decode(self.format, type=str).startswith("cib-evidence/")
        except (msgspec.DecodeError, UnicodeError):
            return False

    @property
    def has_answer(self) -> bool:
        return self.response is not UNSET or self.parsed_answer is not UNSET


class EvidenceDecoder:
    """Decodes evidence, reusing the `run` and `agent` of the row before if their bytes are the same.

    Checking those two anew for each row would make verification about a quarter slower.
    """

    def __init__(self, file: str) -> None:
        self._file = file
        self._decode_whole = RecordDecoder(EvidenceRow, file)
        self._decode_rest = msgspec.json.Decoder(_DeferredEvidence).decode
        self._last: tuple[_DeferredEvidence, EvidenceRow] | None = None

    def __call__(self, line: bytes, number: int) -> EvidenceRow:
        try:
            if has_too_many_values(line):
                raise msgspec.ValidationError
            row = self._decode_rest(line)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            if (keys := Keys.of(line)).has_answer and not keys.is_evidence:
                cause = "a bare prediction, which only a single-turn suite can score; this design needs evidence"
                raise InputError(cause, self._file, number) from None
            return self._decode_whole(line, number)  # Which says what is wrong.
        if self._last:
            raw, decoded = self._last
            if row.run == raw.run and row.agent == raw.agent:
                force_setattr(row, "run", decoded.run)
                force_setattr(row, "agent", decoded.agent)
                return row
        self._last = row, self._decode_whole(line, number)
        return self._last[1]


class _DeferredPrediction(Prediction, frozen=True, gc=False, kw_only=True):
    """A prediction whose one untyped field is left as bytes, until its size is known."""

    parsed_answer: msgspec.Raw = msgspec.Raw(b"null")


class AnswerDecoder:
    def __init__(self, file: str) -> None:
        self._file = file
        self._evidence = EvidenceDecoder(file)
        # Other keys, such as log probabilities, may be of any size, since they are never built.
        self._prediction = RecordDecoder(_DeferredPrediction, file, limit_values=False)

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

    def _parsed_answer(self, row: _DeferredPrediction, number: int) -> object:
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
