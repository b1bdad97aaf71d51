"""The patterns by which a rule names files: those of `.gitignore`, and `{a,b}` as in the agents' own rule files."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice

from pathspec import GitIgnoreSpec

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_SPELLINGS = 1000


class Globs:
    def __init__(self, patterns: Iterable[str]) -> None:
        """Raise `ValueError` for a bad pattern."""
        lines = [each for pattern in patterns for each in spellings(pattern)]
        self._spec = GitIgnoreSpec.from_lines(lines)
        self._starts = [re.split(r"[*?\[]", line.lstrip("/"))[0] for line in lines]
        if any(each.include is None for each in self._spec.patterns):
            raise ValueError("git would pass over it")

    def __contains__(self, path: str) -> bool:
        return self._spec.match_file(path)

    def may_be_in(self, folder: str) -> bool:
        """Whether a pattern spells out this folder, or one above it."""
        return any(
            start.startswith(f"{folder}/") or ("/" in start and folder.startswith(start)) for start in self._starts
        )


@lru_cache(maxsize=1024)
def ignore_rules(content: bytes) -> GitIgnoreSpec:
    """Return the patterns of a `.gitignore`, without the malformed ones, which match nothing for git either."""

    def is_sound(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line])
        except ValueError:
            return False
        return True

    return GitIgnoreSpec.from_lines(filter(is_sound, content.decode("utf-8-sig", errors="replace").splitlines()))


def fits_whole(pattern: str, path: str) -> bool:
    """Whether it names the very path, as a shell's pattern would. In `.gitignore` it also names all that is below."""
    names = path.split("/")

    def fits(spelling: str) -> bool:
        ends = {0}
        for part in spelling.lstrip("/").split("/"):
            if part == "**":
                ends = set(range(min(ends, default=len(names) + 1), len(names) + 1))
            else:
                ends = {at + 1 for at in ends if at < len(names) and fnmatchcase(names[at], part)}
        return len(names) in ends

    return any(map(fits, spellings(pattern)))


def spellings(pattern: str) -> list[str]:
    """Return the patterns without braces that it stands for."""
    found = list(islice(_expanded(re.sub(r"^(!?)\./", r"\1/", pattern.strip())), _MOST_SPELLINGS + 1))
    if len(found) > _MOST_SPELLINGS:
        raise ValueError(f"its braces stand for more than {_MOST_SPELLINGS:,} patterns")
    return found


def _expanded(pattern: str) -> Iterator[str]:
    if not (braces := _BRACES.search(pattern)):
        yield pattern
        return
    for choice in braces[1].split(","):
        yield from _expanded(pattern[: braces.start()] + choice.strip() + pattern[braces.end() :])
