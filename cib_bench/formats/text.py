"""Reads a file as text."""

import json
import os
import unicodedata
from pathlib import Path

from cib_bench.formats import limits
from cib_bench.formats.errors import InputError

_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an office document, such as an .xlsx",
    b"\xd0\xcf\x11\xe0": "an office document, such as an .xls",
    b"\x1f\x8b": "gzip data",
    b"{\\rtf": "rich text",
}


def read_bytes(path: Path, limit: int) -> bytes:
    """Return the whole file, which may be a pipe. Raise if it is larger than `limit`."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}", os.fspath(path)) from None
    if len(content) > limit:
        raise InputError(f"the file is larger than {limit / limits.MIB:g} MiB", os.fspath(path))
    return content


def decode_text(content: bytes, name: str, encoding: str | None = None) -> str:
    """Return the text with LF endings and no byte-order mark. With no `encoding`, it is UTF-8, UTF-16 or UTF-32.

    Nothing is guessed here. Keys and hidden splits derive from this text, so it must not vary with a library's version.
    """
    for signature, kind in _NOT_TEXT.items():
        if content.startswith(signature):
            raise InputError(f"this is {kind}; save it as plain text (a spreadsheet as CSV UTF-8)", name)
    try:
        text = content.decode(encoding or json.detect_encoding(content))
    except UnicodeDecodeError as error:
        cause = f"the text is not {(encoding or error.encoding).upper()} (byte 0x{error.object[error.start]:02x})"
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{cause}; save the file as UTF-8", name, line) from None
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff")


def as_read(text: str) -> str:
    """Return a form that is equal for texts that differ only in spacing or in how an accent is encoded."""
    return unicodedata.normalize("NFC", " ".join(text.split()))
