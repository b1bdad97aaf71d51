"""Canonical JSON: UTF-8, sorted keys and LF, so that equal records are equal bytes everywhere."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import orjson

_ROWS_IN_A_PIECE = 500


def json_line(record: object) -> bytes:
    return orjson.dumps(msgspec.to_builtins(record), option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE)


def json_lines(records: Iterable[object]) -> bytes:
    return b"".join(map(json_line, records))


def json_document(record: object) -> bytes:
    """A whole file for people to read: indented, with keys in the order that the record declares."""
    return orjson.dumps(msgspec.to_builtins(record), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def json_document_pieces(record: Any) -> Iterator[bytes]:
    """The same bytes as `json_document`, for a record whose last field is a list too long to hold twice."""
    field = record.__struct_fields__[-1]
    rows = getattr(record, field)
    if not rows:
        yield json_document(record)
        return
    yield json_document(msgspec.structs.replace(record, **{field: []})).removesuffix(b"]\n}\n")
    end = b"\n  ]\n}\n"
    for start in range(0, len(rows), _ROWS_IN_A_PIECE):
        # Inside an object, so that the rows are indented as they are in the whole.
        piece = json_document({"": rows[start : start + _ROWS_IN_A_PIECE]}).partition(b"[")[2].removesuffix(end)
        yield b"," + piece if start else piece
    yield end


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
