"""Many messages in a few lines: those of one cause differ only in their paths, names and numbers."""

import re
from collections.abc import Iterable

from cib_bench.report.wording import plural, shortened

_WORD = re.compile(r"(?<!\S)[^\W\d_]+(?=[,.:;]?(?!\S))")
_SHARED = 0.7
"""The share of their words that two messages of one cause have in common, at least."""
_MOST_CHARS = 320


def grouped(messages: Iterable[str]) -> list[list[str]]:
    """Return the messages by cause, in the order of their first appearance and with no repeats."""
    groups: list[tuple[set[str], list[str]]] = []
    for message in dict.fromkeys(messages):
        words = set(_WORD.findall(message))
        alike = (group for first, group in groups if words and len(first & words) >= _SHARED * len(first | words))
        if group := next(alike, None):
            group.append(message)
        else:
            groups.append((words, [message]))
    return [group for _, group in groups]


def in_few_lines(messages: Iterable[str], most: int, rest: str) -> list[str]:
    """Return all the messages if they fit, and else the first of each cause. `rest` says where they all are."""
    groups = grouped(messages)
    if (count := sum(map(len, groups))) <= most:
        return [message for group in groups for message in group]
    lines = [
        shortened(first, _MOST_CHARS) + (f" (and {len(others):,} more like it)" if others else "")
        for first, *others in groups[: most - 1]
    ]
    causes = f", with {plural(len(groups) - len(lines), 'more cause')}" if len(groups) > len(lines) else ""
    return [*lines, f"there are {count:,} in all{causes}; {rest}"]
