"""Which files of a repository a text names, and what those name in turn. A doubtful name counts."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote

_READ_BYTES = 1024 * 1024
_NOISE = 0.1
_WORD = r"[\w./+-]{1,255}"
# In a language that has no spaces, only the alphabet says where a path ends.
_WORDS = (re.compile(_WORD), re.compile(_WORD, re.ASCII))
# Each starts with a fixed character, which is sought far faster than the start of a word.
_AS_FOLDER = (
    re.compile(r"""[`"'(<@]([\w.+-]++)(?:[`"')>]|$)""", re.MULTILINE),
    re.compile(r" (?:(?<=\bfolder )|(?<=\bdirectory )|(?<=\bunder )|(?<=\bcd )|(?<=\bls ))([\w.+-]*\w)"),
)
_BEFORE_FOLDER_REVERSED = re.compile(r"r(?:edlof|id) ([\w.+-]+)")
"""As in `the docs folder`."""
_BEFORE_A_PATTERN = re.compile(r"(?<![\w./+-])([\w./+-]+/)[\w+-]*\.?[*?{<\[$]")


class Mentions:
    """A graph in which a folder leads to its entries, a link to its target, and a file to all that it names."""

    def __init__(self, top: Path, files: Iterable[str], skills: Collection[Path], unread: Collection[Path]) -> None:
        """`files` are relative to `top`, and may be gone. `unread` are those that no agent is shown."""
        self._skills, self._unread = skills, unread
        self._entries: defaultdict[Path, set[Path]] = defaultdict(set)
        self._by_name: defaultdict[str, set[Path]] = defaultdict(set)
        self._edges: dict[Path, set[Path]] = {}
        self._children: dict[tuple[Path, str], Path] = {}
        self._folders_at, self._meant_by = cache(self._find_folders), cache(self._find_meant)
        for file in files:
            path = top / file
            while path != top and path not in self._by_name[path.name]:
                self._by_name[path.name].add(path)
                self._entries[path.parent].add(path)
                self._children[path.parent, path.name] = path
                path = path.parent
        self._odd_names = [name for name in self._by_name if not _WORDS[0].fullmatch(name)]

    def reached_from(self, starts: Iterable[Path]) -> set[Path]:
        """The `starts`, and all that they lead to at any depth."""
        found = set(starts)
        waiting = list(found)
        while waiting:
            path = waiting.pop()
            if path not in self._edges:
                self._edges[path] = self._next_to(path)
            waiting += self._edges[path] - found
            found |= self._edges[path]
        return found

    def _next_to(self, path: Path) -> set[Path]:
        if any(map(path.is_relative_to, self._unread)):
            return set()
        if path.is_symlink():
            return {_resolved(path)}
        if path in self._entries:
            # To say where the skills are kept is not to load them all.
            return {each for each in self._entries[path] if _resolved(each) not in self._skills}
        if not path.is_file() or path not in self._by_name.get(path.name, ()):
            return set()
        with path.open("rb") as file:
            content = file.read(_READ_BYTES)
        text = content.decode(errors="replace")
        if "\0" in text and text.count("\ufffd") > len(text) * _NOISE:  # No agent reads an image or an archive.
            return set()
        return set(self._named_in(unquote(text).replace("\\_", "_").replace("\\ ", " ").replace("\\", "/"), path))

    def _named_in(self, text: str, file: Path) -> Iterator[Path]:
        # Only the forms that mark a folder reach across a space, so the others are sought once in each distinct piece.
        pieces = "\n".join(set(text.split()))
        words = {word for pattern in _WORDS[: 1 if text.isascii() else 2] for word in pattern.findall(pieces)}
        words |= {trimmed for word in words for trimmed in (word.rstrip("."), word.rstrip("._").lstrip("_"))}
        words |= {f"{name}/" for pattern in _AS_FOLDER for name in set(pattern.findall(text))}
        words |= {f"{name[::-1]}/" for name in _BEFORE_FOLDER_REVERSED.findall(text[::-1])}
        words.update(_BEFORE_A_PATTERN.findall(pieces))
        for word in words:
            if word.rstrip("/").rpartition("/")[2] in self._by_name:
                # Most folders have an everyday word for a name.
                meant = self._meant_by(word, file.parent)
                yield from (path for path in meant if "/" in word or path not in self._entries)
        for name in self._odd_names:
            if name in text:
                yield from self._by_name[name]

    def _find_meant(self, word: str, place: Path) -> set[Path]:
        """What the path leads to from the folder `place` or one above, or else any file whose path ends so.

        Its start may be a variable or the place where a skill is installed, so shorter and shorter ends are tried.
        """
        parts = Path(word.strip("/")).parts
        for start in range(len(parts)):
            tried = self._folders_at(place, parts[start:-1])
            if found := {self._children[key] for each in tried if (key := (each, parts[-1])) in self._children}:
                return found
        if "/" not in word and "." not in word:
            return set()
        ending_so = (path for path in self._by_name[parts[-1]] if path.parts[-len(parts) :] == parts)
        return {path for path in ending_so if len(parts) > 1 or not any(map(path.is_relative_to, self._skills))}

    def _find_folders(self, place: Path, below: tuple[str, ...]) -> set[Path]:
        """Return the folders that `below` leads to, from `place` and from each folder above it."""
        if place not in self._entries:
            return set()
        is_there = not below or below[0] == ".." or (place, below[0]) in self._children
        above = self._folders_at(place.parent, below) if place != place.parent else set()
        return above | ({_resolved(place, below)} if is_there else set())


def _resolved(path: Path, below: tuple[str, ...] = ()) -> Path:
    """The path with its links followed. Unlike `Path.resolve`, it accepts a circle of links."""
    return Path(os.path.realpath(path.joinpath(*below)))
