"""Says whether a command that started is a run of a watched command or script. It reads no file.

A command is read once as it stands, and once more for each launcher or interpreter that is taken off its front. A
watch is read in the same way, and stands for its innermost program.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise, takewhile
from typing import NamedTuple

from cib_bench.formats.workspace import Watch
from cib_bench.sandbox.trace import Command, StandIns
from cib_bench.trials.known_programs import (
    BUNS_OWN,
    CHANGES_FOLDER,
    FOR_REAL,
    GLUED,
    HAS_GOALS,
    HELP,
    LAUNCHERS,
    NO_CLUSTERS,
    ONLY_LOOKS,
    OPTIONS,
    SHELL,
    SUBCOMMANDS,
    VALUED,
)

_OPTION = re.compile(r"[-+][^\s=]+(=.*)?", re.DOTALL)
_FLAG = re.compile(r"--|-q|--quiet|--silent|--verbose|--no-.*|-.*=.*|-[A-Za-z]\d+")
"""An option that never takes the next word."""
_INSTALLED = re.compile(r"/(node_modules/.*|(\.?v?env[^/]*|vendor|\.(tox|nox)/[^/]+)/bin/[^/]+)$")
_VERSION = re.compile(r"(?:(?<=^python)|(?<=^pip))[\d.]+$|(?<=.)(@|==).*")


class _Call(NamedTuple):
    name: str
    """The last part of its path, with no version."""
    identities: frozenset[str]
    """Its name if it is an installed program, and each absolute path that it may have."""
    arguments: tuple[str, ...]


def runs_command(
    command: Command, watched: Sequence[str], project: str, cwd: str = "", *, with_launchers: bool = False
) -> bool:
    """Whether the command is a run of the watched one.

    `project` is the workspace's absolute path. A path in the watch starts there, or at `cwd` within it.
    `with_launchers` wants the watch's launchers too, with their options. `sudo` is always wanted.
    """
    as_typed = _call_of(command.words, command.folder, project, is_path="/" in command.words[0])
    calls = [_with_usual_options(as_typed), *_calls(command.words, command.folder, project)]

    def is_run(want: _Call) -> bool:
        return any(_is_call_of(call, want) for call in calls) and not _only_looks(calls[-1], want)

    def wanted(start: str) -> Iterator[_Call]:
        readings = list(_calls(watched, posixpath.join(project, start), project))
        yield readings[-1]
        for outer, inner in pairwise(readings):
            if with_launchers or outer.name == "sudo":
                yield outer._replace(arguments=outer.arguments[: -len(inner.arguments) - 1])

    return any(all(map(is_run, wanted(start))) for start in {"", cwd})


def runs_script(command: Command, endings: tuple[str, ...]) -> bool:
    """Whether the command runs a script. `endings` are the ends of its copies' absolute paths, each from a `/`."""
    return any(
        any(path.endswith(endings) for path in call.identities) and _has_arguments(call, call._replace(arguments=()))
        for call in _calls(command.words, command.folder, "/")
    )


def innermost_name(watched: Sequence[str]) -> str:
    """Return the name of the program, script or module that a watched command comes down to."""
    return [*_calls(watched, "/", "/")][-1].name


def may_be_a_script(watched: Sequence[str]) -> bool:
    """Whether a watched command may come down to a script of the project's manifest, as `hatch run lint` does."""
    launcher = LAUNCHERS.get(" ".join(watched[:2]))
    return bool(launcher and launcher.has_scripts)


def passes_on(program: str, *, interpreters: bool = True) -> bool:
    """Whether it is a shell or a launcher. Without `interpreters`, not one that runs code of another language."""
    name = _VERSION.sub("", posixpath.basename(program))
    launchers = (launcher for words, launcher in LAUNCHERS.items() if words.split()[0] == name)
    return any(interpreters or launcher is SHELL or not launcher.interprets for launcher in launchers)


def launcher_names() -> list[str]:
    return sorted({name.split()[0] for name in LAUNCHERS})


def traced_watches(watches: Iterable[Watch]) -> list[Watch]:
    """Return the watches whose use only the trace shows: commands, and scripts that hold no token."""
    return [watch for watch in watches if watch.command or (watch.kind == "script" and watch.paths)]


def stand_ins_for(watches: Iterable[Watch]) -> StandIns:
    """Return the programs that could start what is watched. Bash needs none, as it traces itself."""
    commands = [watch.command for watch in watches if watch.command]
    launchers = {*launcher_names(), "python3", *(f"python3.{minor}" for minor in range(8, 20))}
    inner = {call.name for words in commands for call in _calls(words, "/", "/")}
    required = {words[0] for words in commands if "/" not in words[0]}
    return StandIns(tuple(sorted(required - {"bash", "."})), tuple(sorted((launchers | inner) - {"bash", ".", ""})))


def _calls(words: Sequence[str], folder: str, project: str) -> Iterator[_Call]:
    """Yield the readings of a command, from the outermost."""
    call: _Call | None = _call_of(words, folder, project, is_path="/" in words[0])
    while call:
        yield _with_usual_options(_with_usual_subcommand(call))
        call, folder = _launched(call, folder, project)


def _call_of(words: Sequence[str], folder: str, project: str, *, is_path: bool) -> _Call:
    path = posixpath.normpath(posixpath.join(folder, words[0]))
    name = _VERSION.sub("", posixpath.basename(path) if is_path else words[0])
    if not is_path:
        return _Call(name, frozenset([name]), tuple(words[1:]))
    identities = {path, f"{path}/__main__.py"}
    if not path.startswith(f"{project}/") or _INSTALLED.search(path.removeprefix(project)):
        name = re.sub(r"\.[cm]?js$", "", name)
        identities.add(name)
    return _Call(name, frozenset(identities), tuple(words[1:]))


def _module_call(words: Sequence[str], folder: str) -> _Call:
    """Read the words after `-m`. A module is installed, or a file of the project's, perhaps under `src`."""
    stems = [posixpath.normpath(f"{folder}/{start}/{words[0].replace('.', '/')}") for start in (".", "src")]
    paths = [stem + end for stem in stems for end in (".py", "/__main__.py")]
    return _Call(words[0], frozenset([words[0], *paths]), tuple(words[1:]))


def _launched(call: _Call, folder: str, project: str) -> tuple[_Call | None, str]:
    """Return what the call starts if it is a launcher's, and in which folder."""
    names = [name for name in LAUNCHERS if name.split()[0] == call.name]
    for name in sorted(names, key=len, reverse=True):
        words, inner_folder = _after_launcher(name, list(call.arguments), folder)
        if not words:
            continue
        launcher, first = LAUNCHERS[name], words[0]
        if first == "-m":
            return _module_call(words[1:], inner_folder), inner_folder
        if launcher.interprets and launcher.has_scripts and not posixpath.splitext(first)[1]:
            continue
        is_path = launcher.interprets or first.endswith(".py") or ("/" in first and first[0] != "@")
        return _call_of(words, inner_folder, project, is_path=is_path), inner_folder
    return None, folder


def _after_launcher(name: str, words: list[str], folder: str) -> tuple[list[str], str]:
    """Return the words after the launcher's own, or none if it starts nothing. A module's begin with `-m`."""
    launcher, subcommands = LAUNCHERS[name], name.split()[1:]
    operands = launcher.operands
    while words:
        word = words.pop(0)
        option, equals, value = word.partition("=")
        cluster = _letters(word) if launcher.interprets else []
        if launcher.has_modules and not subcommands and (module := re.fullmatch(r"-[BIOPSsu]*m(.*)|--module", word)):
            words = [module[1], *words] if module[1] else words
            return ["-m", *words] if words else [], folder
        if word == "-" or {option, *cluster} & {*launcher.inert.split(), *HELP}:
            break
        if word.startswith(("-", "+")):
            if not equals and words and {option, *cluster[-1:]} & set(launcher.valued.split()):
                value = words.pop(0)
            folder = posixpath.join(folder, value) if option in CHANGES_FOLDER else folder
        elif subcommands:
            if word != subcommands.pop(0):
                break
        elif operands:
            operands -= 1
        elif not equals or launcher.interprets or "==" in word:
            return [word, *words], folder
    return [], folder


def _with_usual_subcommand(call: _Call) -> _Call:
    words, spellings = call.arguments, SUBCOMMANDS.get(call.name, {})
    for at, word in enumerate(words):
        if word in spellings and _has_operands(call, [word]):
            following = next((each for each in words[at + 1 :] if not _OPTION.fullmatch(each)), None)
            is_needed = not following or (call.name == "bun" and following in BUNS_OWN)
            usual = spellings[word].split() or [word] * is_needed
            return call._replace(arguments=(*words[:at], *usual, *words[at + 1 :]))
    return call


def _with_usual_options(call: _Call) -> _Call:
    def is_of(command: str) -> bool:
        name, *subcommands = command.split()
        return name == call.name and _has_operands(call, subcommands)

    words = call.arguments
    if command := next(filter(is_of, GLUED), None):
        glued = re.compile(rf"(-[A-Za-z]*?[{GLUED[command]}])(.*)", re.DOTALL)
        parts = (found.groups() if (found := glued.fullmatch(word)) and found[2] else [word] for word in words)
        words = tuple(chain.from_iterable(parts))
    if command := next(filter(is_of, OPTIONS), None):
        words = tuple(word.replace("R", "r") if command == "rm" and _letters(word) else word for word in words)
        words = tuple(OPTIONS[command].get(word, word) for word in words)
    return call._replace(arguments=words)


def _is_call_of(call: _Call, want: _Call) -> bool:
    return bool(call.identities & want.identities) and _has_arguments(call, want)


def _only_looks(call: _Call, want: _Call) -> bool:
    """Whether the call is a dry run or the like of what is watched, and the watch is none."""
    if not _is_call_of(call, want) or any(_has_option(call, each) for each in FOR_REAL):
        return False
    if call.name == "just":  # What follows a recipe is that recipe's.
        call = call._replace(arguments=tuple(takewhile(_OPTION.fullmatch, call.arguments)))
    looks = [_call_of(each.split(), "/", "/", is_path=False) for each in ONLY_LOOKS]
    looks = [each for each in looks if _has_operands(want, list(each.arguments[:-1]))]
    looks.append(call._replace(arguments=("--dry-run",)))
    return any(_is_call_of(call, each) for each in looks) and not any(_is_call_of(want, each) for each in looks)


def _has_arguments(call: _Call, want: _Call) -> bool:
    """Whether the call has the watch's options anywhere and its subcommands in place, and does not ask for help."""
    given, operands = call.arguments, []
    for before, word in zip(("", *want.arguments), want.arguments, strict=False):
        if _OPTION.fullmatch(word):
            if not _has_option(call, word):
                return False
        elif _OPTION.fullmatch(before) and (rest := _without_value(given, before, word)) is not None:
            given = rest
        else:
            operands.append(word)
    return not _asks_for_help(call, want) and _has_operands(call._replace(arguments=given), operands)


def _letters(word: str) -> list[str]:
    """Return the short options of a cluster such as `-rf` or `-j4`."""
    cluster = re.fullmatch(r"-([A-Za-z]{1,5})\d*", word)
    return [f"-{letter}" for letter in cluster[1]] if cluster else []


def _has_option(call: _Call, option: str) -> bool:
    name, equals, value = option.partition("=")
    if equals:
        return _without_value(call.arguments, name, value) is not None
    if any(word.partition("=")[0] == option for word in call.arguments):
        return True
    if option[-1].isdigit():
        return _without_value(call.arguments, option[:2], option[2:]) is not None
    given = {letter for word in call.arguments for letter in _letters(word)}
    return call.name not in NO_CLUSTERS and given.issuperset(_letters(option) or [option])


def _without_value(words: tuple[str, ...], option: str, value: str) -> tuple[str, ...] | None:
    """Return the words without this option and its value, or None if they do not give it that value."""
    for at, word in enumerate(words):
        if word == f"{option}={value}" or (word == option + value and value and _letters(option) == [option]):
            return words[:at] + words[at + 1 :]
        if words[at : at + 2] == (option, value):
            return words[:at] + words[at + 2 :]
    return None


def _asks_for_help(call: _Call, want: _Call) -> bool:
    """Whether the call asks for help or the version, unlike the watch. `-h localhost` and `--version 2` do not."""
    words = call.arguments
    for word, following in zip(words, (*words[1:], "-"), strict=False):
        if word in HELP and word not in want.arguments and (word == "--help" or following.startswith("-")):
            return True
    operands = [word for word in want.arguments if not _OPTION.fullmatch(word)]
    return call.name not in HAS_GOALS and "help" not in operands and words[: len(operands) + 1] == (*operands, "help")


def _has_operands(call: _Call, wanted: list[str]) -> bool:
    """Whether the call has these words in order, with only options between them. Paths and goals may be anywhere."""
    wanted = [posixpath.normpath(word) for word in wanted]
    valued, before = VALUED.get(call.name), ""
    for word in call.arguments:
        is_option = bool(_OPTION.fullmatch(word))
        if not wanted or is_option or before in (valued or ()):
            before = word if is_option else ""
            continue
        may_be_value = bool(before) and valued is None and not _FLAG.fullmatch(before)
        is_free = call.name in HAS_GOALS or all("/" in each or "." in each for each in wanted)
        if (operand := posixpath.normpath(word)) in (wanted if is_free else wanted[:1]):
            wanted.remove(operand)
            valued = valued if call.name in HAS_GOALS else None
        elif not is_free and not may_be_value:
            return False
        before = ""
    return not wanted
