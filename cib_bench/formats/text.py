"""The text of a file as people save it."""

import codecs
import math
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
    """The text with LF endings and no byte-order mark: in `legacy` if that is given, else in UTF-8, UTF-16 or UTF-32.

    Nothing is guessed here. Keys and hidden splits derive from this text, so it must not vary with a library's version.
    """
    for signature, kind in _NOT_TEXT.items():
        if content.startswith(signature):
            raise InputError(f"this is {kind}; save it as plain text (a spreadsheet as CSV UTF-8)", name)
    encoding = legacy or wide_encoding(content[:4]) or "utf-8"
    try:
        return _with_lf(content.decode(encoding)).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = _with_lf(content[: error.start].decode(encoding, "replace")).count("\n") + 1
        found = f"byte 0x{content[error.start]:02x}"
        raise InputError(f"the text is not {encoding.upper()} ({found}); {advice}", name, line) from None


def legacy_encoding(content: bytes, named: str | None) -> str | None:
    """For text that is not Unicode, the `named` encoding, else Windows-1252 if it fits. The caller warns of a guess."""
    from charset_normalizer import from_bytes

    # The library's ranking goes unused: on a short file it rejects good Finnish, and may put cp1252 above valid UTF-8.
    matches = from_bytes(content, cp_isolation=["utf_8", "cp1252"], threshold=math.inf, preemptive_behaviour=False)
    fitting = {encoding for match in matches for encoding in match.could_be_from_charset}
    if "utf_8" in fitting or content.startswith(codecs.BOM_UTF8) or wide_encoding(content[:4]):
        return None
    if named:
        return named
    return "windows-1252" if "cp1252" in fitting and not _would_be_garbled(content) else None


def _would_be_garbled(content: bytes) -> bool:
    """Whether the text is partly UTF-8 or in another script. Nearly any bytes are valid Windows-1252."""
    return not content.decode("utf-8", "ignore").isascii() or bool(_ANOTHER_SCRIPT.search(content))


def as_read(text: str) -> str:
    """Equal for texts that differ only in spacing or in how an accent is encoded."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
