r"""Records each command that starts in a trial, and reads that record.

Bash 5 traces its own commands, by `trace.bash`. For what another program starts, a stand-in on PATH writes the record
and becomes the real program. Stand-ins also serve under zsh and older versions of bash.

A record is `\x1e TIME \x1f PROCESS \x1f PARENT \x1f FOLDER \x1f WORDS \n`, with the words quoted as bash quotes them.
PARENT is empty if a shell wrote the record before it started the command, and is given if the command wrote it itself.
"""

import os
import posixpath
import re
import shlex
import shutil
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from cib_bench.system.folders import TrialFolder

# A login shell resets PATH and then reads one of the first two. A bash whose input is a socket reads the third in
# place of BASH_ENV, and every zsh reads the last.
_HOME_FILES = (".profile", ".zprofile", ".bashrc", ".zshenv")

_RECORD_SELF = r"""__history_add() {
  local words
  printf -v words '%q ' "$@"
  printf '\036%s\037%s\037%s\037%s\037%s\n' \
    "${EPOCHREALTIME:-$(/usr/bin/perl -MTime::HiRes=time -e 'print time')}" $$ $PPID "$PWD" "$words" >>"$__history"
} 2>/dev/null
"""
_STAND_IN = """__history_add "$__name" "$@"
set -f; IFS=:
for __folder in ${PATH#*"$__shims":} $__path; do
  __real=$__folder/$__name
  [[ -f $__real && -x $__real && ! $__folder -ef $__shims ]] || continue
  # Python finds its installation by the name that it was started under.
  [[ $__name == python* ]] && exec "$__real" "$@"
  exec -a "$__name" "$__real" "$@"
done
exit 0
"""

_HEADER = re.compile(r"\x1e(\d+[.,]?\d*)\x1f(\d+)\x1f(\d*)\x1f([^\x1f]*)\x1f")
_PIECE = re.compile(
    r"""\$'(?P<escaped>(?:[^'\\]|\\.)*+)'|'(?P<single>[^']*+)'|"(?P<double>(?:[^"\\]|\\.)*+)"|\\(?P<one>.)"""
    r"""|(?P<plain>(?:[^ \n'"\\<>($]|\$(?!'))++)""",
    re.DOTALL,
)
_WORD = re.compile(rf" *+(?!\d+[<>])((?:{_PIECE.pattern})++)(?=[ \n(])", re.DOTALL)
_ESCAPE = re.compile(rb"\\([0-7]{1,3}|.)", re.DOTALL)
_ESCAPED = dict(zip(b"abEefnrtv", b"\a\b\x1b\x1b\f\n\r\t\v", strict=True))
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*(\[.*\])?\+?=")
_SHELL_WORDS = (
    ": [ [[ alias break builtin case cd continue declare echo eval exit export false for getopts hash kill let local "
    "mapfile popd printf pushd pwd read readonly return select set shift shopt test trap true type typeset ulimit "
    "umask unalias unset wait"
)
SHELL_WORDS = frozenset(_SHELL_WORDS.split())
"""What a shell does by itself, with no program started."""


class StandIns(NamedTuple):
    """The programs whose start is recorded whatever starts them."""

    required: tuple[str, ...] = ()
    """One that is not installed succeeds in silence."""
    optional: tuple[str, ...] = ()
    """One that is not installed gets no stand-in."""


class Command(NamedTuple):
    words: tuple[str, ...]
    folder: str
    at: float
    """When it started, in seconds since 1970."""


def start_trace(folder: TrialFolder, stand_ins: StandIns, path: str) -> dict[str, str]:
    """Set up the trace, and return the variables for the model's commands. The agent itself must not get them.

    `path` is the PATH that commands would have otherwise. A shell that has started already can read BASH_ENV's file.
    """
    shims = folder.tools / "shims"
    shims.mkdir()
    folder.trace.touch()
    first, every = shims / ".profile", shims / ".bashrc"
    common = _assign(__history=folder.trace, __shims=shims) + _RECORD_SELF
    _write(every, _quietly(common + Path(__file__).with_suffix(".bash").read_text(encoding="utf-8")))
    # An agent may put a folder of its own before any PATH. Only the outermost shell has to undo that.
    exports = f'export PATH={shlex.quote(str(shims))}:"$PATH" BASH_ENV={shlex.quote(str(every))}\n'
    _write(first, _quietly(exports + '[ -z "${BASH_VERSION-}" ] || . "$BASH_ENV"\n'))
    installed = [name for name in stand_ins.optional if shutil.which(name, path=path)]
    bash = shutil.which("bash", path=path) or "/bin/bash"
    for name in {*stand_ins.required, *installed}:
        # With -p, bash does not read BASH_ENV.
        _write(shims / name, f"#!{bash} -p\n{common}{_assign(__name=name, __path=path)}{_STAND_IN}")
        (shims / name).chmod(0o755)
    return {"PATH": f"{shims}{os.pathsep}{path}", "BASH_ENV": str(first)}


def trace_mark(folder: TrialFolder) -> str:
    """Return how a variable begins that only the model's commands have."""
    return f"BASH_ENV={folder.tools / 'shims'}/"


def write_home_files(home: Path, variables: dict[str, str]) -> None:
    """Bring the trace to the shells that do not read BASH_ENV. `variables` are those that `start_trace` returned."""
    for name in _HOME_FILES:
        shutil.copyfile(variables["BASH_ENV"], home / name)


def read_trace(trace: str) -> list[Command]:
    """Return the commands in the order of their start, each once.

    A record may be unfinished, or be split by another if it is longer than a block of the disk. Its whole words count.
    """
    commands = []
    latest: dict[str, tuple[str, ...]] = {}
    fields = iter(_HEADER.split(trace)[1:])
    for time, process, parent, folder, text in zip(*[fields] * 5, strict=True):
        words = _started_words(_split(text))
        starters = (process, parent) if parent else ()
        if starter := next((each for each in starters if _is_same_start(latest.get(each, ()), words)), None):
            del latest[starter]
        elif words:
            commands.append(Command(words, folder, float(time.replace(",", "."))))
        latest[process] = words
    return commands


def _assign(**values: str | Path) -> str:
    return "".join(f"{name}={shlex.quote(str(value))}\n" for name, value in values.items())


def _quietly(script: str) -> str:
    """Return the script in a form that `bash -x` does not show."""
    return f"{{\n{script}}} 2>/dev/null\n"


def _write(path: Path, script: str) -> None:
    path.write_bytes(os.fsencode(script))


def _split(text: str) -> list[str]:
    """Return the words up to the end of the line, or to a redirection."""
    words, position = [], 0
    while word := _WORD.match(text, position):
        words.append(b"".join(map(_unquote, _PIECE.finditer(word[1]))).decode(errors="replace"))
        position = word.end()
    return words


def _unquote(piece: re.Match[str]) -> bytes:
    content = piece[piece.lastgroup or 0].encode()
    return _ESCAPE.sub(_unescape, content) if piece.lastgroup == "escaped" else content


def _unescape(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    return bytes([int(code, 8) % 256 if code[0] in b"01234567" else _ESCAPED.get(code[0], code[0])])


def _started_words(words: list[str]) -> tuple[str, ...]:
    """Return the program and its arguments, or nothing if the shell started no program."""
    words = list(dropwhile(_ASSIGNMENT.match, words))
    while words and words[0] in ("exec", "command"):
        del words[0]
        while words and words[0].startswith("-"):
            if words[0].lower() in ("-v", "-pv"):
                return ()
            del words[: 2 if words[0] == "-a" else 1]
    return () if not words or words[0] in SHELL_WORDS else tuple(words)


def _is_same_start(earlier: tuple[str, ...], own: tuple[str, ...]) -> bool:
    """Whether a program's own record repeats its starter's. A `#!` line puts an interpreter before the words."""
    if not earlier or not own:
        return False
    program, *arguments = earlier
    if posixpath.basename(program) == own[0]:
        # A bash script does not know the options that bash was given.
        return own[1:] == tuple(arguments) or own[1:] == tuple(dropwhile(lambda word: word[:1] == "-", arguments))
    script, *rest = own[-len(earlier) :]
    return rest == arguments and "/" in script and program in (script, posixpath.basename(script))
