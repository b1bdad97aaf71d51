"""Reads a git repository's own files as data: where it is, its settings, and which files it tracks.

Git is not asked, because it may be absent, it refuses a repository of another user's, and to list files it runs
programs that the repository's config names. The formats are those of gitrepository-layout(5) and gitformat-index(5).
"""

import os
import re
import struct
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

_CONFIG_SECONDS = 10
_MOST_INCLUDES = 10
_SECTION = re.compile(r"\s*\[([^\]]*)\]")
_SETTING = re.compile(r'\s*([\w-]+)\s*=((?:"[^"]*"|[^"#;])*)')
_INDEX_HEADER = struct.Struct(">4sII")
_STAT_BYTES = 40
_EXTENDED_FLAG = 0x4000


class Repository:
    def __init__(self, top: Path) -> None:
        """`top` holds `.git`, which in a submodule or a worktree is a file that names the real folder."""
        self.top = top
        link = _text(top / ".git").strip()
        self._own = top / link.removeprefix("gitdir:").strip() if link else top / ".git"
        self._common = self._own / _text(self._own / "commondir").strip()
        self._config = dict(_settings(self._common / "config"))

    @property
    def ignores_case(self) -> bool:
        return self._config.get("core.ignorecase", "").lower() in ("true", "yes", "on", "1")

    @property
    def exclude_file(self) -> Path:
        return self._common / "info" / "exclude"

    def global_exclude_file(self) -> Path:
        xdg = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
        named = self._config.get("core.excludesfile") or _ask_git_for_excludes(self.top)
        if not named:
            chosen = os.environ.get("GIT_CONFIG_GLOBAL")
            own = [chosen] if chosen else [xdg / "config", os.path.expanduser("~/.gitconfig")]
            settings = dict(pair for file in ("/etc/gitconfig", *own) for pair in _settings(Path(file)))
            named = settings.get("core.excludesfile")
        return self.top / os.path.expanduser(named) if named else xdg / "ignore"

    def tracks(self, path: Path) -> bool:
        """Whether the index holds this file, or a file in this folder."""
        return path.relative_to(self.top).as_posix() in self._tracked

    @cached_property
    def _tracked(self) -> set[str]:
        """Empty if the index cannot be read, so that in doubt a file is left out."""
        index = self._own / "index"
        hash_bytes = 32 if self._config.get("extensions.objectformat") == "sha256" else 20
        try:
            names = list(_index_names(index.read_bytes(), hash_bytes)) if index.is_file() else []
        except (OSError, ValueError, IndexError, struct.error):
            return set()
        folders = {PurePosixPath(name.rpartition("/")[0]) for name in names}
        return {*names, *(str(above) for folder in folders for above in (folder, *folder.parents))}


def _index_names(index: bytes, hash_bytes: int) -> Iterator[str]:
    signature, version, count = _INDEX_HEADER.unpack_from(index)
    if signature != b"DIRC" or version not in (2, 3, 4):
        raise ValueError("not an index")
    position, name = _INDEX_HEADER.size, b""
    for _ in range(count):
        start = position
        position += _STAT_BYTES + hash_bytes
        (flags,) = struct.unpack_from(">H", index, position)
        position += 4 if flags & _EXTENDED_FLAG else 2
        shared = b""
        if version == 4:  # Each name is the one before, less some bytes at its end, plus a suffix.
            dropped, position = _varint(index, position)
            shared = name[: len(name) - dropped]
        end = index.index(b"\0", position)
        name = shared + index[position:end]
        position = end + 1 if version == 4 else start + (end - start + 8) // 8 * 8
        yield os.fsdecode(name)


def _varint(content: bytes, position: int) -> tuple[int, int]:
    """A number in git's offset encoding, and the position after it."""
    value = content[position] & 0x7F
    while content[position] & 0x80:
        position += 1
        value = (value + 1) << 7 | content[position] & 0x7F
    return value, position + 1


def _ask_git_for_excludes(top: Path) -> str | None:
    """Only git can follow `includeIf`. Reading a setting runs no other program."""
    command = ["git", "config", "--path", "--get", "core.excludesFile"]
    try:
        done = subprocess.run(
            command, cwd=top, capture_output=True, check=True, stdin=subprocess.DEVNULL, timeout=_CONFIG_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout).rstrip("\n")


def _settings(file: Path, depth: int = 0) -> Iterator[tuple[str, str]]:
    """A config's keys and values in order, with those of the files that it includes."""
    section = ""
    for line in _text(file).splitlines():
        if header := _SECTION.match(line):
            section = header[1].strip()
        if setting := _SETTING.match(line, header.end() if header else 0):
            key, value = f"{section}.{setting[1]}".lower(), setting[2].strip().replace('"', "")
            if key == "include.path" and depth < _MOST_INCLUDES:
                yield from _settings(file.parent / os.path.expanduser(value), depth + 1)
            else:
                yield key, value


def _text(file: Path) -> str:
    with suppress(OSError, ValueError):
        if file.is_file():
            return os.fsdecode(file.read_bytes())
    return ""
