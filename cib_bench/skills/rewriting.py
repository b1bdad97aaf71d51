"""Gives a SKILL.md another description, and leaves every other byte as it is."""

import re
from pathlib import Path

import orjson

from cib_bench.formats.errors import InputError
from cib_bench.formats.files import append_file, write_fault
from cib_bench.skills.front_matter import card_fault, read_card, split_page

_DESCRIPTION = re.compile(
    rb"""
    ^(?P<key>["']?description["']?[ \t]*:)
    (?:
        [ \t]*[|>][-+0-9]*(?P<remark>[ \t]+\#[^\r\n]*)?  # A block, in which `#` is text.
        (?:(?:[ \t]*\r?\n)+(?P<indent>[ \t]+)\S[^\r\n]*(?:(?:[ \t]*\r?\n)+(?P=indent)[ \t]*\S[^\r\n]*)*)?
    |
        (?P<gap>(?:[ \t]*(?:\#[^\r\n]*)?\r?\n)+[ \t]+|[ \t]*)
        (?:
            (?:"(?:[^"\\]|\\[\s\S])*"|'(?:[^']|'')*')(?=[ \t]*[\#\r\n])
        |
            [^\s\#]\S*(?:(?:[ \t]*\r?\n)*[ \t]+[^\s\#]\S*)*  # Plain words, up to a comment.
        )
    |
    )
    """,
    re.MULTILINE | re.VERBOSE,
)
_PLAIN = re.compile(r"[^\W\d_](?!.*(?:: | #)).* .*[^:]")
"""What every YAML reader takes for text without quotes."""


def with_description(page: bytes, description: str, name: str) -> bytes:
    """`description` is one line. `name` is the file's, for errors."""
    value = description.encode() if _PLAIN.fullmatch(description) else orjson.dumps(description)
    front_matter, _, body = split_page(page)

    def in_place(found: re.Match[bytes]) -> bytes:
        gap = found["gap"] if b"#" in (found["gap"] or b"") else b" "
        return found["key"] + gap + value + (found["remark"] or b"")

    rewritten, count = _DESCRIPTION.subn(in_place, front_matter)
    broken = card_fault(rewritten + body) and not card_fault(page)
    if count != 1 or broken or read_card(rewritten + body, "")[:2] != (read_card(page, "").name, description):
        raise InputError(
            "its front matter must open the file, and have one plain `description:` on one line or indented", name
        )
    return rewritten + body


def overwrite(path: Path, content: bytes) -> None:
    """Write into the file itself, so that it keeps its owner, its mode and its links.

    It grows first, which a full disk refuses with nothing changed.
    """
    try:
        append_file(path, content[path.stat().st_size :])
        with path.open("r+b") as file:
            file.write(content)
            file.truncate()
    except OSError as error:
        raise write_fault(error, path) from None
