"""Finds a Markdown page's front matter, and reads what a SKILL.md says of itself there.

Fields are read leniently, because only the agent decides whether the skill loads.
"""

import re
from codecs import BOM_UTF8
from typing import NamedTuple

_STRICT = re.compile(rb"---[ \t]*\r?\n(.*?\n)??---[ \t]*(?:\r?\n|\Z)", re.DOTALL)
_LENIENT = re.compile(rb"\W*?---(.*?\n)---", re.DOTALL)


class Page(NamedTuple):
    """A page cut in two, so that `front_matter + body` is the whole of it."""

    front_matter: bytes
    """With its `---` fences. Empty if the page has none."""
    fields: bytes
    """What stands between the fences."""
    body: bytes


class SkillCard(NamedTuple):
    name: str
    description: str
    """With its whitespace squeezed, as agents list it."""
    commented_out: str
    """What an unquoted ` #` cuts off the description."""


def split_page(content: bytes, *, lenient: bool = False) -> Page:
    """Cuts a page after its front matter, whose fences are lines of their own, the first at the very start.

    `lenient` takes all that Claude Code might: a byte-order mark, space or punctuation may come before the first
    fence, and anything may follow either fence on its line. The body then starts right after the closing `---`.
    """
    found = (_LENIENT if lenient else _STRICT).match(content)
    if not found:
        return Page(b"", b"", content)
    return Page(found[0], found[1] or b"", content[found.end() :])


def read_card(content: bytes, folder: str) -> SkillCard:
    """`folder` is the skill's name unless it gives another."""
    import yaml  # Not at the top, since most callers only split a page.

    text = split_page(content.removeprefix(BOM_UTF8)).fields.decode(errors="replace")
    try:
        fields = yaml.load(text, yaml.CBaseLoader)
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


def card_fault(content: bytes) -> str | None:
    """Why an agent may not list the skill as its author expects."""
    import yaml

    if content.startswith(BOM_UTF8):
        return "the file starts with a byte-order mark, so an agent may not list the skill; save it without one"
    page = split_page(content)
    if not page.front_matter:
        return "there is no front matter between two `---` lines at the very start, so an agent may not list the skill"
    try:
        yaml.load(page.fields.decode(), yaml.CBaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        problem = getattr(error, "problem", None) or "it cannot be read as text"
        return f"the front matter is not valid YAML ({problem}), so an agent may not list the skill; quote its values"
    if not read_card(content, "").description:
        return "the front matter has no description, so an agent may not list the skill"
    return None


def _typed(text: str, key: str) -> str:
    """A value as it was typed, with the indented lines that go on from it."""
    found = re.search(rf"^{key}:(.*(?:\n[ \t]+.*)*)", text, re.MULTILINE)
    return " ".join(found[1].split()) if found else ""
