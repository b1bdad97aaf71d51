"""The forms in which Claude Code words a conversation, which both its records and its requests hold."""

import re
from collections.abc import Iterator
from typing import Any

SKILL_BODY = re.compile(r"Base directory for this skill: (?P<folder>[^\n]*)\n\n(?P<body>.*)", re.DOTALL)

_ENTRY = re.compile(r"^- (.+?)(?: \(.+?\))?(?:: |$)", re.MULTILINE)


def blocks(content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A message's content is either one string or a list of blocks."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(content: str | list[dict[str, Any]]) -> str:
    return "\n".join(block["text"] for block in blocks(content) if block["type"] == "text")


def entries(listing: str) -> Iterator[tuple[str, str]]:
    """Each listed skill's folder, by which it is called, and its description, which may run over several lines."""
    found = list(_ENTRY.finditer(listing))
    for entry, end in zip(found, [*(later.start() for later in found[1:]), len(listing)], strict=False):
        yield entry[1], listing[entry.end() : end].strip()
