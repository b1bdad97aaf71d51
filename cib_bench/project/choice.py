"""Which files a trial wants: those that the config chooses, and among untracked files those that steer the agent."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pathspec import GitIgnoreSpec

from cib_bench.formats.errors import InputError

_STEERING = re.compile(
    r"/(?:(?:AGENTS|CLAUDE)(?:\.\w+)?\.md|SKILL\.md|\.(?:claude|codex)-plugin/[^/]+\.json"
    r"|\.claude/(?:rules|commands|agents|output-styles)/.+\.md)$"
)
PLUGINS_OWN = ("agents", "commands", "hooks")
_DOCUMENTS_AND_SCRIPTS = {".md", ".mdx", ".rst", ".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1"}
_PERSONAL = {"settings.local.json", ".mcp.json", "token.json"}
_WORD = re.compile(rb"(@?)([\w./\x80-\xff-]+)")
_LOG_SUFFIXES = (".log", ".out")
_SHARDS_RUN_ID = re.compile(rb"-key-[0-9a-f]{12}\b")
_LOG_BYTES = 64 * 1024


class Choice:
    """The config's patterns, which are written as in `.gitignore`."""

    def __init__(
        self,
        bases: Sequence[Path],
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        untracked: Sequence[str] = (),
        unmasked: Sequence[str] = (),
    ) -> None:
        """`untracked` and `unmasked` are relative to the first of `bases` that holds a file."""
        self._bases = [base.resolve() for base in bases]
        self._include, self._exclude = _patterns("include", include), _patterns("exclude", exclude)
        self._untracked, self._unmasked = _patterns("untracked", untracked), _patterns("unmasked", unmasked)
        self._whole_paths = {pattern.strip("/") for pattern in untracked}

    def takes(self, path: str, is_folder: bool) -> bool:
        if not (self._include.patterns or self._exclude.patterns):
            return True
        if is_folder:
            return not self._exclude.match_file(f"{path}/")
        return not self._exclude.match_file(path) and (not self._include.patterns or self._include.match_file(path))

    def brings(self, path: Path) -> bool:
        return bool(self._untracked.patterns) and self._untracked.match_file(self._relative(path))

    def names(self, path: Path) -> bool:
        """Whether `untracked` gives this very path, which alone brings what is ignored."""
        return bool(self._whole_paths) and self._relative(path) in self._whole_paths

    def leads_to(self, path: Path) -> bool:
        """Whether `untracked` gives this very path, or one below it."""
        return any(f"{each}/".startswith(f"{self._relative(path)}/") for each in self._whole_paths)

    def is_unmasked(self, path: Path) -> bool:
        return bool(self._unmasked.patterns) and self._unmasked.match_file(self._relative(path))

    def _relative(self, path: Path) -> str:
        base = next((base for base in self._bases if path.is_relative_to(base)), self._bases[-1])
        return Path(os.path.relpath(path, base)).as_posix()


def _patterns(key: str, lines: Sequence[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError as error:
        raise InputError(f"`{key}` has a bad pattern: {error}") from None


def steers_the_agent(path: Path) -> bool:
    """Whether it is an instruction file, a skill's page, or a part of a plugin that an agent loads."""
    if _STEERING.search(path.as_posix()):
        return True
    in_plugin = any(each.name in PLUGINS_OWN and (each.parent / ".claude-plugin").is_dir() for each in path.parents)
    return in_plugin and (is_document_or_script(path) or path.name == "hooks.json")


def is_document_or_script(path: Path) -> bool:
    return path.suffix.lower() in _DOCUMENTS_AND_SCRIPTS


def is_personal(path: Path) -> bool:
    """Whether a file of this name is one user's own, unless git tracks it."""
    return path.name in _PERSONAL


def named_in(text: bytes, paths: Iterable[Path]) -> list[Path]:
    """The documents and scripts whose names the text holds, and the files of any kind that it imports with `@`.

    Other files may be named only to say where the keys are kept.
    """
    words = {(at, os.fsdecode(path).rpartition("/")[2].rstrip(".")) for at, path in _WORD.findall(text)}
    return [
        path
        for path in paths
        if not is_personal(path)
        and ((b"@", path.name) in words or ((b"", path.name) in words and is_document_or_script(path)))
    ]


class Logs:
    """Knows the output of commands such as this one. It differs from shard to shard, and may tell the cases."""

    def holds(self, path: Path, *, look_inside: bool) -> bool:
        if path.suffix in _LOG_SUFFIXES or path in self._being_written:
            return True
        if not look_inside:
            return False
        with suppress(OSError), path.open("rb") as file:  # Copying it will say why it cannot be read.
            return _SHARDS_RUN_ID.search(file.read(_LOG_BYTES)) is not None
        return False

    @cached_property
    def _being_written(self) -> set[Path]:
        return set(_redirected_output())


def _redirected_output() -> Iterator[Path]:
    """The files that take the output of commands which run in the current folder, by `>` or by `tee`."""
    import psutil

    here = os.getcwd()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.cwd() == here:
                is_tee = process.name() == "tee"
                yield from (Path(file.path) for file in process.open_files() if is_tee or file.fd in (1, 2))
