"""Respells the forms that editors and programs save but libyaml refuses. Every line keeps its number."""

import json
import re
from bisect import bisect
from contextlib import suppress

import yaml

_REFUSED = re.compile(
    r"(?P<blank>^ *+\t[ \t]*+$)"
    r"|(?P<comment>^ *+\t[ \t]*+#)"
    r"|(?P<dash>^ *+(?:- ++)*+-?(?:(?<=-)|(?<=- ))\t(?:[ \t]|-(?=[ \t]))*+)"
    r"|(?P<colon>:(?=[\[\]{},]))"
    r"|(?P<pair>\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})",
    re.MULTILINE,
)
_FIRST_TEXT = re.compile(r"^( *+)[ \t]*+\S", re.MULTILINE)


def respelled(text: str) -> str:
    """Return the text without these forms, wherever they are syntax and not a value's own text:

    a tab on a blank line, before a comment or after a dash; a colon right before a bracket; an emoji as two escapes.
    """
    scalars = _scalars(_REFUSED.sub(_harmless, text))
    starts = [token.start_mark.index for token in scalars]

    def respell(found: re.Match[str]) -> str:
        index = bisect(starts, found.start()) - 1
        holder = scalars[index] if index >= 0 and found.start() < scalars[index].end_mark.index else None
        style = holder.style if holder else None
        if found["pair"]:
            character = json.loads(f'"{found[0]}"')
            return f"\\U{ord(character):08X}" if style == '"' else found[0]
        if found["colon"]:
            return ": " if holder and not style and holder.end_mark.index == found.end() else ":"
        if style in ("'", '"') or (holder and style and _is_in_block(found, holder.start_mark.index)):
            return found[0]
        return "" if found["blank"] else _harmless(found)

    return _REFUSED.sub(respell, text)


def _harmless(found: re.Match[str]) -> str:
    """Return a text of the same length that libyaml accepts, so that it can say where the values stand."""
    if found["comment"]:
        return (found[0].partition("\t")[0] + "#").ljust(len(found[0]))
    if found["pair"]:
        return r"\u0020" * 2
    return "_" if found["colon"] else found[0].replace("\t", " ")


def _scalars(text: str) -> list[yaml.ScalarToken]:
    found = []
    with suppress(yaml.YAMLError):  # Parsing will tell of it.
        for token in yaml.scan(text, yaml.CBaseLoader):
            if isinstance(token, yaml.ScalarToken):
                found.append(token)
    return found


def _is_in_block(found: re.Match[str], header: int) -> bool:
    """Whether the line is indented as the text under a `|` or `>` is, so that its tab belongs to that text."""
    first = _FIRST_TEXT.search(found.string, header + 1)
    return bool(first and first.start() <= found.start() and found[0].startswith(first[1]))
