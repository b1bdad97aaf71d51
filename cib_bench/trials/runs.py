"""Finds the runs of commands among the processes of a trial."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import NamedTuple

from cib_bench.formats.activity import Process
from cib_bench.sandbox.trace import Command
from cib_bench.trials.commands import innermost_name, launcher_names, passes_on, runs_command

_NOT_STARTED = (126, 127)
"""The exit codes by which a launcher says that it found no such program."""


class Start(NamedTuple):
    """One run of a command, or one attempt at it."""

    at: float
    words: tuple[str, ...]
    is_found: bool = True
    ok: bool = True
    end: float = inf


class Place(NamedTuple):
    """Where the workspace was."""

    roots: Sequence[str]
    """Each absolute path by which commands reached it."""
    cwd: str = ""
    """The folder within it that the agent started in."""


def programs_pattern(commands: Iterable[str]) -> str | None:
    """Return a pattern that the words of every run of these commands match, and those of few other processes.

    The words are joined by NUL. Only a launcher's arguments count, since an agent's sandbox names `.git` in its own
    for every command, and the files are looked at for each match.
    """
    names = [innermost_name(shlex.split(command)) for command in commands]
    # A script may be run as a module, and a module as a script.
    stems = {part for name in names for part in name.split(".") if part not in ("", "py", "sh", "js")} or set(names)
    stem = rf"(?<![A-Za-z])m?(?:{'|'.join(map(re.escape, sorted(stems)))})(?![A-Za-z])"
    launcher = rf"(?:[^\0]*/)?(?:{'|'.join(map(re.escape, launcher_names()))})[^\0/]*\0"
    return rf"(?s)\A(?:[^\0]*?|{launcher}.*?){stem}" if stems else None


class CommandRuns:
    def __init__(self, processes: Sequence[Process], typed: Sequence[Command], place: Place) -> None:
        """`typed` are the commands that a shell set out to start."""
        self._place = place
        self._processes = processes
        self._commands = [self._at_first_root(Command(each.words, each.folder, each.start)) for each in processes]
        self._typed = list(map(self._at_first_root, typed))

    def own_commands(self) -> list[Command]:
        """Return, in order, each command that a shell set out to start or that started, but for a program's own."""
        pairs = zip(self._processes, self._commands, strict=True)
        started = (command for process, command in pairs if not self._is_machinery(process, command))
        return sorted([*self._typed, *started], key=lambda command: command.at)

    def started(self, commands: Sequence[str]) -> list[Start]:
        """Return the runs of any of the commands. What a run starts in turn is a part of it, and no run of its own."""
        wanted = [shlex.split(command) for command in commands]
        outermost: dict[int, int] = {}
        found: dict[int, Start] = {}
        for at, (process, command) in enumerate(zip(self._processes, self._commands, strict=True)):
            if process.within in outermost:
                outermost[at] = run = outermost[process.within]
                found[run] = found[run]._replace(is_found=True) if self._is_run(command, wanted) else found[run]
            elif self._is_run(command, wanted) and not self._is_machinery(process, command):
                outermost[at] = at
                is_found = process.status not in _NOT_STARTED or not passes_on(process.words[0])
                found[at] = Start(process.start, process.words, is_found, process.status == 0, process.end or inf)
        return list(found.values())

    def excused(self, commands: Sequence[str], of: Sequence[str]) -> set[tuple[float, tuple[str, ...]]]:
        """Return the time and words of each run of the commands, of all that those start, and of each attempt.

        One that is another way to start one in `of`, as `uv run pytest` is of `pytest`, excuses only with its launcher.
        """
        root, cwd, general = self._place.roots[0], self._place.cwd, [shlex.split(command) for command in of]
        wanted = [tuple(shlex.split(command)) for command in commands]
        others = {words: [each for each in general if tuple(each) != words[: len(each)]] for words in wanted}
        ways = {words: self._is_run(Command(words, root, 0), others[words]) for words in wanted}

        def is_excused(command: Command) -> bool:
            return any(runs_command(command, words, root, cwd, with_launchers=way) for words, way in ways.items())

        places: set[int | None] = set()
        for at, (process, command) in enumerate(zip(self._processes, self._commands, strict=True)):
            if process.within in places or is_excused(command):
                places.add(at)
        starts = ((each.start, each.words) for at, each in enumerate(self._processes) if at in places)
        return {*starts, *((each.at, each.words) for each in self._typed if is_excused(each))}

    def typed(self, commands: Sequence[str]) -> Iterator[Start]:
        """Yield each attempt by a shell. A script that is sourced runs with no process of its own."""
        wanted = [shlex.split(command) for command in commands]
        for command in self._typed:
            if self._is_run(command, wanted) and self._is_inside(command):
                is_sourced = command.words[0] in ("source", ".")
                yield Start(command.at, command.words, is_found=is_sourced, ok=is_sourced, end=command.at)

    def _is_run(self, command: Command, wanted: Sequence[Sequence[str]]) -> bool:
        return any(runs_command(command, words, self._place.roots[0], self._place.cwd) for words in wanted)

    def _is_machinery(self, process: Process, command: Command) -> bool:
        """Whether a program ran it for itself: as `git stash` runs `git reset --hard`, or a test in its own folder."""
        if process.by == "git" == posixpath.basename(process.words[0]):
            return True
        return bool(process.by) and not self._is_inside(command) and not passes_on(process.by, interpreters=False)

    def _is_inside(self, command: Command) -> bool:
        words, folder = command.words, command.folder
        if words[1:2] == ("-C",) and words[2:]:
            folder = posixpath.normpath(posixpath.join(folder, words[2]))
        return f"{folder}/".startswith(f"{self._place.roots[0]}/")

    def _at_first_root(self, command: Command) -> Command:
        first, *others = self._place.roots

        def moved(path: str) -> str:
            root = next((root for root in (first, *others) if f"{path}/".startswith(f"{root}/")), None)
            return first + path.removeprefix(root) if root else path

        return command._replace(words=tuple(map(moved, command.words)), folder=moved(command.folder))
