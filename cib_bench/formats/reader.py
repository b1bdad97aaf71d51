"""The one reader of JSON Lines. It streams, and undoes what editors, shells and archivers do to a file."""

import codecs
import gzip
import io
import json
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import Any, BinaryIO, Generic, TypeAlias, TypeVar, get_args

import msgspec

from cib_bench.formats import limits
from cib_bench.formats.errors import InputError, TooLargeError
from cib_bench.formats.tables import restored

Source: TypeAlias = str | os.PathLike[str] | BinaryIO
"""A path, `-` for standard input, or an open binary file."""

T = TypeVar("T")
_BUFFER_BYTES = 256 * 1024
_UNDECODABLE = (msgspec.DecodeError, UnicodeError, RecursionError)
_JSON_LINES = 'the file must have one JSON object on each line, as from to_json(orient="records", lines=True)'


def source_name(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    return str(getattr(source, "name", "the input"))


def read_lines(source: Source, most_bytes: int = limits.STREAMED_BYTES) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, as UTF-8 without its ending, with its number.

    Only LF ends a line, because JSON strings may hold U+2028 and its like.
    """
    name = source_name(source)
    number = blanks = size = 0
    try:
        with ExitStack() as stack:
            readline = _open(source, stack)
            while line := readline(limits.LINE_BYTES + 1):
                number += 1
                size += len(line)
                if len(line) > limits.LINE_BYTES:
                    raise TooLargeError(f"the line is longer than {limits.LINE_BYTES // limits.MIB} MiB", name, number)
                if size > most_bytes:
                    raise TooLargeError(f"the file holds more than {most_bytes // limits.MIB:,} MiB", name, number)
                if number > limits.LINES:
                    raise InputError(f"the file has more than {limits.LINES:,} lines", name, number)
                # Joining files leaves a byte-order mark at the start of any line.
                if line := line.removeprefix(codecs.BOM_UTF8).strip():
                    blanks = 0
                    yield number, line
                elif (blanks := blanks + 1) > limits.BLANK_LINES_IN_A_ROW:
                    raise InputError(f"more than {limits.BLANK_LINES_IN_A_ROW:,} blank lines in a row", name, number)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"the gzip data is damaged or cut short ({error})", name, number + 1) from None
    except UnicodeError as error:
        raise InputError(f"the text is damaged or cut short ({error})", name) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}", name) from None


def in_memory(content: bytes, name: str) -> BinaryIO:
    """Bytes as a source, under the name that errors give."""
    stream = io.BytesIO(content)
    stream.name = name
    return stream


def clean_bytes(source: Source, most_bytes: int = limits.HELD_BYTES) -> bytes:
    """The file as we would have written it: UTF-8, with LF endings and no blank line."""
    content = io.BytesIO()
    try:
        content.writelines(line + b"\n" for _, line in read_lines(source, most_bytes))
    except MemoryError:
        content.close()
        raise InputError("the file does not fit in memory", source_name(source)) from None
    return content.getvalue()


def has_too_many_values(document: bytes) -> bool:
    """Whether decoding would build more than `limits.ROW_VALUES` values. It counts, and builds none."""
    if len(document) <= limits.ROW_VALUES or _value_marks(document) <= limits.ROW_VALUES:
        return False
    # Marks inside strings are text. With the escapes gone, every other piece between quotes is outside them.
    document = document.replace(b"\\\\", b"").replace(b'\\"', b"")
    values = quotes = 0
    for start in range(0, len(document), _BUFFER_BYTES):
        pieces = document[start : start + _BUFFER_BYTES].split(b'"')
        values += _value_marks(b"".join(pieces[quotes % 2 :: 2]))
        quotes += len(pieces) - 1
        if values > limits.ROW_VALUES:
            return True
    return False


def _value_marks(document: bytes) -> int:
    """Count the commas and opening brackets, since each value in a list or an object follows one."""
    return document.count(b",") + document.count(b"[") + document.count(b"{")


class _Heading(msgspec.Struct):
    """What an error says of a faulty row. Nothing else of it is built, since it may be made to fill the memory."""

    format: msgspec.Raw = msgspec.Raw(b"null")
    id: msgspec.Raw = msgspec.Raw(b"null")


def raw_text(value: msgspec.Raw) -> str | None:
    """Return a JSON value if it is a string. Any other is not built."""
    try:
        return msgspec.json.decode(value, type=str)
    except (msgspec.DecodeError, UnicodeError):
        return None


class RecordDecoder(Generic[T]):
    """Turns a line into a typed record, or says exactly what is wrong with it."""

    def __init__(self, record: type[T], file: str, *, limit_values: bool = True) -> None:
        self._limit_values = limit_values
        self._decode = msgspec.json.Decoder(record).decode
        self._file = file
        self._record = record

    def __call__(self, line: bytes, number: int | None = None) -> T:
        try:
            if self._limit_values and has_too_many_values(line):
                raise msgspec.ValidationError(f"the row holds more than {limits.ROW_VALUES:,} JSON values")
            try:
                return self._decode(line)
            except msgspec.ValidationError:
                return self._decode(self._restored(line))
        except _UNDECODABLE as error:
            cause, row_id = self._diagnose(line, error)
            begins_a_row = line.startswith(b"{") and line != b"{"
            if number is not None and not begins_a_row:  # A document has no line number.
                cause += f"; {_JSON_LINES}"
            raise InputError(cause, self._file, number, row_id) from None

    def conforming(self, line: bytes) -> bytes:
        """A line that is read without fault, in a form that the record's published schema accepts too."""
        try:
            self._decode(line)
        except msgspec.ValidationError:
            return self._restored(line)
        return line

    def _restored(self, line: bytes) -> bytes:
        with suppress(*_UNDECODABLE):
            return line if has_too_many_values(line) else restored(line, self._record)
        return line

    def _diagnose(self, line: bytes, error: Exception) -> tuple[str, str | None]:
        try:
            msgspec.json.decode(line.decode(), type=msgspec.Raw)
            heading = msgspec.json.decode(line, type=_Heading) if line.startswith(b"{") else None
        except UnicodeError:
            return "the text is not UTF-8; save the file as UTF-8", None
        except RecursionError:
            return "the JSON is nested too deeply", None
        except msgspec.DecodeError as syntax:
            advice = "; JSON has no NaN, so write null" if re.search(rb'": ?NaN[,}]', line) else ""
            return f"not a whole JSON object ({syntax}){advice}", None
        if heading is None:
            return "not a JSON object", None
        found, row_id = raw_text(heading.format), raw_text(heading.id)
        row_id = row_id and ascii(row_id[:128])[1:-1]
        expected, required = _declared_format(self._record)
        if expected is None or found == expected or (found is None and not required):
            return ascii(str(error)[:300])[1:-1], row_id
        newer = found and found.partition("/")[0] == expected.partition("/")[0]
        advice = "; a newer cib-bench may read it" if newer else ""
        actual = "none" if found is None else ascii(found[:60])[:60]
        return f"expected the format {expected!r}, found {actual}{advice}", row_id


def conforming_lines(content: bytes, record: type) -> bytes:
    """Rows that have been read without fault, as they are published: without the traces of a table."""
    decoder: RecordDecoder[object] = RecordDecoder(record, "")
    return b"".join(decoder.conforming(line) + b"\n" for _, line in read_lines(io.BytesIO(content)))


def read_records(source: Source, record: type[T]) -> Iterator[T]:
    decode = RecordDecoder(record, source_name(source))
    return (decode(line, number) for number, line in read_lines(source))


def read_document(path: Source, record: type[T]) -> T:
    """A file that holds one JSON record."""
    return RecordDecoder(record, source_name(path), limit_values=False)(clean_bytes(path, limits.DOCUMENT_BYTES))


def _declared_format(record: type) -> tuple[str | None, bool]:
    """The record's format, if it has one, and whether a row must state it."""
    field = next((field for field in msgspec.structs.fields(record) if field.name == "format"), None)
    if field is None:
        return None, False
    kind = field.type
    while not isinstance(get_args(kind)[0], str):  # Down to the `Literal`, which may be annotated or optional.
        kind = get_args(kind)[0]
    return get_args(kind)[-1], field.required


def _open(source: Source, stack: ExitStack) -> Callable[[int], bytes]:
    """Open the source, and return a `readline` that gives UTF-8."""
    if source == "-" and sys.stdin is None:
        raise OSError("it is closed")
    if isinstance(source, str | os.PathLike):
        source = sys.stdin.buffer if source == "-" else stack.enter_context(open(source, "rb"))  # noqa: SIM115
    stream = _peekable(source, stack)
    if stream.peek().startswith(b"\x1f\x8b"):
        stream = _peekable(stack.enter_context(gzip.GzipFile(fileobj=stream)), stack)
    head = stream.peek()[:4]
    if head == b"PK\x03\x04":
        raise OSError("it is a zip archive; unpack it first")
    if head == b"PAR1":
        raise OSError(f"it is Parquet; {_JSON_LINES}")
    encoding = json.detect_encoding(head)
    if encoding.startswith("utf-8"):
        return stream.readline
    text = io.TextIOWrapper(stream, encoding, newline="\n")
    stack.callback(lambda: stream.closed or text.detach())
    return lambda limit: text.readline(limit).encode()


def _peekable(stream: Any, stack: ExitStack) -> io.BufferedReader:
    buffered = io.BufferedReader(stream, _BUFFER_BYTES)
    stack.callback(lambda: stream.closed or buffered.detach())  # The caller's stream stays open.
    return buffered
