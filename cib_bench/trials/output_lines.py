"""The lines of a tool's output as the model read them, without those of diffs."""

import re
from collections.abc import Iterator
from contextlib import suppress

import orjson

_NUMBER = r"\s*\d+[\t\u2192:-]"
"""As `cat -n`, `grep -n` and an agent's tool for reading put it before a line, also of a diff that was saved."""
_HUNK = re.compile(rf"(?P<number>{_NUMBER})?@@+ -\d+(?:,(?P<old>\d{{1,9}}))? [^@]*?(?:,(?P<new>\d{{1,9}}))? @@")
_ADDED = re.compile(rf"(?:{_NUMBER})?\+(?! \S)")
_SIDES = {" ": 2, "": 2, "+": 1, "-": 1, "\\": 0}
"""In how many of the two files a line of a hunk stands, by its first character."""
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\nrt/])+')
_AROUND_OUTPUT = re.compile(r'"output": ?"|"\}$')
_RESULT = re.compile(r'\{.{0,500}"output": ?"')
_MOST_ESCAPINGS = 2


def output_lines(text: str) -> list[str]:
    """Return the lines that are no part of a diff. A diff shows a file's history, and is not a way to open it."""
    lines, left, is_numbered = [], 0, False
    for line in shown_lines(text):
        sign = (re.sub(f"^{_NUMBER}", "", line) if is_numbered else line)[:1]
        if hunk := _HUNK.match(line):
            left, is_numbered = int(hunk["old"] or 1) + int(hunk["new"] or 1), bool(hunk["number"])
        elif left > 0 and sign in _SIDES:
            left -= _SIDES[sign]
        else:
            left = 0
            if not _ADDED.match(line):  # An output may lose its start or its middle, and with it the head of a hunk.
                lines.append(line)
    return lines


def shown_lines(text: str, escapings: int = _MOST_ESCAPINGS) -> Iterator[str]:
    """Yield each line. One that holds a JSON object with an output in it stands for that output's lines."""
    for line in text.split("\n"):
        if escapings and _is_json(line):
            yield from shown_lines(_ESCAPES.sub(_unescaped, _AROUND_OUTPUT.sub("\n", line)), escapings - 1)
        else:
            yield line


def _is_json(line: str) -> bool:
    """Whether it is a tool's result that a script printed whole. That may have a label, or have been cut."""
    if "\\n" not in line:
        return bool(_RESULT.match(line))
    return '"output' in line or line.startswith(('"', "[", "{")) or line.count("\\n") > 8


def _unescaped(escapes: re.Match[str]) -> str:
    with suppress(ValueError):
        return str(orjson.loads(f'"{escapes[0]}"'))
    return escapes[0]
