"""Divides an instruction file into sentences, so that a draft can account for every one of them."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}#{1,6}\s")
_MARKER = re.compile(r"\s*(?:[-*+>]|\d+[.)])\s+")
_FRONT_MATTER = re.compile(r"\A--- *\n(?=[\w-]+:).*?\n--- *(?=\n|\Z)", re.DOTALL)
_SPAN_OR_END = re.compile(r"`[^`]*`|(?P<end>(?<!e\.g)(?<!i\.e)(?<!\beg)[.!?][*_)\"]*\s+(?=[A-Z`*])|[。！？])")  # noqa: RUF001

SentenceKind = Literal["prose", "code", "heading"]


class Sentence(Struct, frozen=True, kw_only=True):
    file: str
    line: int
    text: str
    kind: SentenceKind = "prose"
    """A block of code is one sentence. Front matter counts as a heading."""
    lead_in: str = ""
    """The words, up to a colon, that introduce the list or the code that it is in."""


def sentences_of(file: str, text: str) -> Iterator[Sentence]:
    lead_in, depth = "", 0
    for line, kind, block in _blocks(text):
        marker = _MARKER.match(block) if kind == "prose" else None
        own_depth = marker.end() if marker else 0
        if kind != "code" and own_depth <= depth:
            lead_in = ""
        ends = [found.end() for found in _SPAN_OR_END.finditer(block, own_depth) if found["end"] and kind == "prose"]
        for start, end in zip([own_depth, *ends], [*ends, len(block)], strict=True):
            # `holds_quote` passes over a number at the start of a line, so that line break has to stay.
            words = block[start:end].strip()
            words = words if kind == "code" else re.sub(r"\s+(?![\s\d])", " ", words)
            if re.search(r"[^\W_]", words):
                at = line + block.count("\n", 0, start)
                yield Sentence(file=file, line=at, text=words, kind=kind, lead_in=lead_in)
        if kind == "prose" and words.rstrip("*_").endswith(":"):
            lead_in, depth = words, own_depth


def _blocks(text: str) -> Iterator[tuple[int, SentenceKind, str]]:
    """Yield each paragraph, list item, table row, heading and block of code, after the number of its first line."""
    text = text.replace("\r\n", "\n")
    if front := _FRONT_MATTER.match(text):
        yield 1, "heading", front[0]
        text = "\n" * front[0].count("\n") + text[front.end() :]
    held: list[str] = []
    fence = ""
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if fence and not line.strip().startswith(fence):
            held.append(line)
            continue
        opening = None if fence else _FENCE.match(line)
        is_apart = fence or opening or _HEADING.match(line) or not line.strip()
        if held and (is_apart or _MARKER.match(line) or line.lstrip().startswith("|")):
            yield number - len(held), "code" if fence else "prose", "\n".join(held)
            held = []
        fence = opening[1] if opening else ""
        if _HEADING.match(line):
            yield number, "heading", line
        elif not is_apart:
            held.append(line)
    if held:
        yield len(lines) + 1 - len(held), "code" if fence else "prose", "\n".join(held)
