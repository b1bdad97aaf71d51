"""Decodes a submission's rows, which are a run's evidence or bare predictions."""

import msgspec
from msgspec import UNSET, Raw, UnsetType
from msgspec.structs import force_setattr

from cib_bench.formats import limits
from cib_bench.formats.canonical import json_line
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.reader import RecordDecoder, has_too_many_values, raw_text
from cib_bench.formats.tasks import Prediction

NULL = Raw(b"null")


class _DeferredEvidence(EvidenceRow, frozen=True, gc=False, kw_only=True):
    """A row that is checked in full but for these two, which are left as bytes."""

    run: Raw  # type: ignore[assignment]
    agent: Raw  # type: ignore[assignment]


class Keys(msgspec.Struct, gc=False):
    """The keys that tell rows and files apart. No value is built, since one may be made to fill the memory."""

    format: Raw = NULL
    schema_version: Raw = NULL
    id: Raw = NULL
    suite: Raw = NULL
    evidence_sha256: Raw = NULL
    fired: Raw = NULL
    kept: Raw = NULL
    response: Raw | UnsetType = UNSET
    parsed_answer: Raw | UnsetType = UNSET
    prompt: Raw | UnsetType = UNSET
    metadata: Raw | UnsetType = UNSET

    @staticmethod
    def of(line: bytes) -> "Keys":
        try:
            return msgspec.json.decode(line, type=Keys)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return Keys()  # Decoding the whole row says what is wrong.

    @property
    def format_name(self) -> str:
        """Without its version."""
        return (raw_text(self.format) or raw_text(self.schema_version) or "").partition("/")[0]

    @property
    def is_evidence(self) -> bool:
        """Whether the row is evidence. A row of any other format may be a prediction: a task's row with a response."""
        return self.format_name == "cib-evidence"

    @property
    def is_prediction(self) -> bool:
        return self.has_answer and not self.is_evidence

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
            if Keys.of(line).is_prediction:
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

    parsed_answer: Raw = NULL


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
