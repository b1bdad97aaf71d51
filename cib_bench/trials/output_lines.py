"""The lines of a tool's output as the model read them, without those of diffs."""

import re
from collections.abc import Iterator
from contextlib import suppress

import orjson

_HUNK = re.compile(r"@@+ -\d[^@]* @@")
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\nrt/])+')
_OUTPUT_KEY = re.compile(r'"output": ?"')
_MOST_ESCAPINGS = 2


def output_lines(text: str) -> list[str]:
    """Return the lines that are no part of a diff. A diff shows a file's history, and is not a way to open it."""
    lines, in_hunk = [], False
    for line in _unfolded(text, _MOST_ESCAPINGS):
        in_hunk = bool(_HUNK.match(line)) or (in_hunk and line[:1] in " +-\\")
        # A long output loses its middle, and with it the head of a hunk.
        if not in_hunk and not (line.startswith("+") and not line.startswith("+ ")):
            lines.append(line)
    return lines


def _unfolded(text: str, escapings: int) -> Iterator[str]:
    """Yield each line. One that holds a JSON object with an output in it stands for that output's lines."""
    for line in text.split("\n"):
        if escapings and "\\n" in line and _is_json(line):
            yield from _unfolded(_ESCAPES.sub(_unescaped, _OUTPUT_KEY.sub("\n", line)), escapings - 1)
        else:
            yield line


def _is_json(line: str) -> bool:
    """Whether it is a tool's result that a script printed whole. That may have a label, or have been cut."""
    return '"output' in line or line.startswith(('"', "[", "{")) or line.count("\\n") > 8


def _unescaped(escapes: re.Match[str]) -> str:
    with suppress(ValueError):
        return str(orjson.loads(f'"{escapes[0]}"'))
    return escapes[0]
