"""The text of a file as people save it."""

import codecs
import os
import re
import unicodedata
from pathlib import Path

from cib_bench.formats import limits
from cib_bench.formats.errors import InputError
from cib_bench.formats.reader import wide_encoding

_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an office document, such as an .xlsx",
    b"\xd0\xcf\x11\xe0": "an office document, such as an .xls",
    b"\x1f\x8b": "gzip data",
    b"{\\rtf": "rich text",
}
# Western words seldom hold this many accented letters in a row, and Cyrillic, Greek or Chinese ones nothing else.
_ANOTHER_SCRIPT = re.compile(rb"[\xc0-\xff]{4}|[\x80-\xff]{6}")


def read_bytes(path: Path, limit: int) -> bytes:
    """The whole file, which may be a pipe, unless it is larger than `limit`."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}", os.fspath(path)) from None
    if len(content) > limit:
        raise InputError(f"the file is larger than {limit / limits.MIB:g} MiB", os.fspath(path))
    return content


def decode_text(content: bytes, name: str, legacy: str | None = None, advice: str = "save the file as UTF-8") -> str:
    """UTF-8, UTF-16 or UTF-32, or failing those `legacy`, as text with LF endings and no byte-order mark.

    Older encodings cannot be told apart, and a wrong guess would change a prompt unseen, so none is assumed.
    """
    for signature, kind in _NOT_TEXT.items():
        if content.startswith(signature):
            raise InputError(f"this is {kind}; save it as plain text (a spreadsheet as CSV UTF-8)", name)
    encoding = _unicode_encoding(content) or legacy or "utf-8"
    try:
        return _with_lf(content.decode(encoding)).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = _with_lf(content[: error.start].decode(encoding, "replace")).count("\n") + 1
        found = f"byte 0x{content[error.start]:02x}"
        raise InputError(f"the text is not {encoding.upper()} ({found}); {advice}", name, line) from None


def guess_encoding(content: bytes) -> str | None:
    """Windows-1252, if the text is not Unicode and could be Western. Whoever takes the guess must say so."""
    partly_utf8 = not content.decode("utf-8", "ignore").isascii()
    if _unicode_encoding(content) or partly_utf8 or _ANOTHER_SCRIPT.search(content):
        return None
    return "windows-1252"


def _unicode_encoding(content: bytes) -> str | None:
    if wide := wide_encoding(content[:4]):
        return wide
    try:
        content.decode("utf-8")
    except UnicodeDecodeError:
        return "utf-8" if content.startswith(codecs.BOM_UTF8) else None
    return "utf-8"


def as_read(text: str) -> str:
    """Equal for texts that differ only in spacing or in how an accent is encoded."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
