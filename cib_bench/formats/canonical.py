"""Canonical JSON: UTF-8, sorted keys and LF, so that equal records are equal bytes everywhere."""

import hashlib
from collections.abc import Iterable

import msgspec
import orjson


def json_line(record: object) -> bytes:
    return orjson.dumps(msgspec.to_builtins(record), option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE)


def json_lines(records: Iterable[object]) -> bytes:
    return b"".join(map(json_line, records))


def json_document(record: object) -> bytes:
    """A whole file for people to read: indented, with keys in the order that the record declares."""
    return orjson.dumps(msgspec.to_builtins(record), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
