"""Gives a SKILL.md another description, and leaves every other byte as it is."""

import re

import orjson

from cib_bench.formats.errors import InputError
from cib_bench.skills.front_matter import card_fault, read_card, split_page

_DESCRIPTION = re.compile(
    rb"""^(["']?description["']?[ \t]*:)[^\r\n]*(?:(?:\r?\n[ \t]*)*\r?\n[ \t]+\S[^\r\n]*)*""", re.M
)
_PLAIN = re.compile(r"[^\W\d_](?!.*(?:: | #)).* .*[^:]")
"""What every YAML reader takes for text without quotes."""


def with_description(page: bytes, description: str, name: str) -> bytes:
    """`description` is one line. `name` is the file's, for errors."""
    value = description.encode() if _PLAIN.fullmatch(description) else orjson.dumps(description)
    front_matter, _, body = split_page(page)
    rewritten, count = _DESCRIPTION.subn(lambda found: found[1] + b" " + value, front_matter)
    broken = card_fault(rewritten + body) and not card_fault(page)
    if count != 1 or broken or read_card(rewritten + body, "")[:2] != (read_card(page, "").name, description):
        raise InputError(
            "its front matter must open the file, and have one plain `description:` on one line or indented", name
        )
    return rewritten + body
