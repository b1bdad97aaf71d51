"""The forms in which Claude Code words a conversation, which both its records and its requests hold."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

SKILL_BODY = re.compile(r"Base directory for this skill: (?P<folder>[^\n]*)\n\n(?P<body>.*)", re.DOTALL)

_COMMAND = re.compile(
    r"<command-message>.*?</command-message>\n<command-name>(.*?)</command-name>(?:\n<command-args>(.*)</command-args>)?",
    re.DOTALL,
)
_ENTRY = re.compile(r"^- (.+?)(?: \((.+?)\))?(?:: |$)", re.MULTILINE)


class Entry(NamedTuple):
    folder: str
    """The name by which the skill is called."""
    name: str
    """The name in its front matter."""
    description: str


def blocks(content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A message's content is either one string or a list of blocks."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(content: str | list[dict[str, Any]]) -> str:
    return "\n".join(block["text"] for block in blocks(content) if block["type"] == "text")


def as_typed(prompt: str) -> str:
    """A prompt that starts with `/name` reaches the model in tags."""
    command = _COMMAND.fullmatch(prompt)
    return " ".join(filter(None, command.groups())) if command else prompt


def entries(listing: str) -> Iterator[Entry]:
    """The skills of a listing. A description may run over several lines."""
    found = list(_ENTRY.finditer(listing))
    for entry, end in zip(found, [*(later.start() for later in found[1:]), len(listing)], strict=False):
        yield Entry(entry[1], entry[2] or entry[1], listing[entry.end() : end].strip())
