"""What a SKILL.md says of itself. Reading is lenient, because only the agent decides whether the skill loads."""

import re
from typing import NamedTuple

import yaml

FRONT_MATTER = re.compile(rb"\A---[ \t]*\r?\n(.*?\n)??---[ \t]*(\r?\n|\Z)", re.DOTALL)


class SkillCard(NamedTuple):
    name: str
    description: str
    """With its whitespace squeezed, as agents list it."""
    commented_out: str
    """What an unquoted ` #` cuts off the description."""


def read_card(content: bytes, folder: str) -> SkillCard:
    """`folder` is the skill's name unless it gives another."""
    found = FRONT_MATTER.match(content)
    text = (found[1] or b"").decode(errors="replace") if found else ""
    try:
        fields = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        fields = None

    def field(key: str) -> str:
        # Agents put up with more than YAML does, such as an unquoted `: `.
        lenient = _typed(text, key).partition(" #")[0].strip("\"'|>- ")
        value = fields.get(key) if isinstance(fields, dict) else lenient
        return " ".join(value.split()) if isinstance(value, str) else ""

    typed = _typed(text, "description")
    comment = "" if typed.startswith(tuple("\"'|>")) else "".join(typed.partition(" #")[1:])
    return SkillCard(field("name") or folder, field("description"), comment.strip())


def _typed(text: str, key: str) -> str:
    """A value as it was typed, with the indented lines that go on from it."""
    found = re.search(rf"^{key}:(.*(?:\n[ \t]+.*)*)", text, re.MULTILINE)
    return " ".join(found[1].split()) if found else ""
