"""Reads an agent's JSON Lines logs, one record at a time."""

from collections.abc import Callable, Mapping
from typing import Any

import orjson


class UnknownFormatError(Exception):
    """A record is of a kind that its reader does not know."""


def read_lines(logs: Mapping[str, str], readers: Mapping[str, Callable[[dict[str, Any]], None]]) -> str | None:
    """Give each record to the reader of its log. Returns the first thing not understood, and still reads the rest."""
    unknown: list[str] = []
    for name, take in readers.items():
        # What follows the last LF is empty, or a line torn when the agent was ended.
        for number, line in enumerate(logs.get(name, "").split("\n")[:-1], 1):
            try:
                if line.strip():
                    take(orjson.loads(line))
            except (UnknownFormatError, ValueError, LookupError, TypeError, AttributeError) as error:
                unknown.append(f"{name} line {number} is not understood: {error}")
    return next(iter(unknown), None)
