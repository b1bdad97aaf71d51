"""Decodes evidence rows. Every row repeats `run` and `agent`, and checking those is half of the work."""

import msgspec
from msgspec.structs import force_setattr

from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.reader import RecordDecoder


class _Deferred(EvidenceRow, frozen=True, gc=False, kw_only=True):
    """A row that is checked in full but for these two, which are left as bytes."""

    run: msgspec.Raw  # type: ignore[assignment]
    agent: msgspec.Raw  # type: ignore[assignment]


class EvidenceDecoder:
    """Where `run` and `agent` are byte for byte those of the row before, they are not decoded again."""

    def __init__(self, file: str) -> None:
        self._decode_whole = RecordDecoder(EvidenceRow, file)
        self._decode_rest = msgspec.json.Decoder(_Deferred).decode
        self._last: tuple[_Deferred, EvidenceRow] | None = None

    def __call__(self, line: bytes, number: int) -> EvidenceRow:
        try:
            row = self._decode_rest(line)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return self._decode_whole(line, number)  # Which says what is wrong.
        if self._last:
            raw, decoded = self._last
            if row.run == raw.run and row.agent == raw.agent:
                force_setattr(row, "run", decoded.run)
                force_setattr(row, "agent", decoded.agent)
                return row
        self._last = row, self._decode_whole(line, number)
        return self._last[1]
