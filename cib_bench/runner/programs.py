"""Asks a trial whether it has the programs that its rules and final commands name."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from cib_bench.formats.design import File
from cib_bench.formats.errors import SetupError
from cib_bench.formats.rules import Task
from cib_bench.trials.commands import innermost_name, may_be_a_script
from cib_bench.trials.tokens import text

_FIRST_PROGRAM = re.compile(r"[\s(]*(?:\w+=[^\s'\"$`]*\s+)*([\w.+/-]+)(?:[\s;&|)]|$)")
# A version manager's shim is there even if the chosen version lacks the program, and a script even if its
# environment was moved.
_FUNCTIONS = """on_path() {
  found=$(command -v -- "$1") || return
  if [ -f "$found" ] && read -r line _ <"$found" && [[ $line == '#!/'* && ! -e ${line:2} ]]; then return 1; fi
  case $found in */shims/*) "$found" --version </dev/null >/dev/null 2>&1; [ $? != 127 ];; esac
}
installed() {
  on_path "$1" && return
  for each in "${folders[@]}"; do on_path "$each/bin/$1" || on_path "$each/.bin/$1" && return; done
  for each in python3 "${folders[@]/%//bin/python}"; do
    "$each" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))' "$1" 2>/dev/null && return
  done
  return 1
}
"""
_SCRIPT = "find-programs.sh"
_FIX = "Install it, or activate its environment before you run cib. Tasks have your PATH, .venv and node_modules."


class _Need(NamedTuple):
    user: str
    """What names the programs, in words."""
    tests: dict[str, str]
    """For each program, of which any will do, the shell command that finds it."""
    is_vital: bool


class ProgramSearch:
    def __init__(self, tasks: Sequence[Task], files: Collection[str], cwd: str, folders: Sequence[str]) -> None:
        """`files` and the `folders` of dependencies are paths from the project's top."""
        self._top = posixpath.relpath("/", f"/{cwd}")
        self._names = {posixpath.basename(path) for path in files}
        self._folders = [f"{self._top}/{folder}" for folder in folders]
        distinct = {(task.rules, task.succeeds): task for task in tasks}
        self._needs = [need for task in distinct.values() for need in self._needs_of(task)]
        self._tests = list(dict.fromkeys(test for need in self._needs for test in need.tests.values()))

    def script(self) -> File:
        """Return the file that searches. On a command line, an agent would take the names for commands to run."""
        tests = "".join(f"{test} || echo lacks:{number}.\n" for number, test in enumerate(self._tests))
        script = f"folders=({shlex.join(self._folders)})\n{_FUNCTIONS}{tests}echo searched:$((1+1))\n"
        return File(role="plain", path=_SCRIPT, parts=(text(script),))

    def command(self) -> str:
        return f"bash {self._top}/{_SCRIPT}"

    def judge(self, output: str) -> list[str]:
        """Raise `SetupError` if a rule or task could never be met, given what the command printed. Returns warnings."""
        if "searched:2" not in output:
            raise SetupError(f"commands do not run in a task: {output[-400:]}", "Check the machine with `cib doctor`.")
        lacking = {test for number, test in enumerate(self._tests) if f"lacks:{number}." in output}
        faults, warnings = list[str](), list[str]()
        for user, tests, is_vital in self._needs:
            if missing := [f"`{program}`" for program, test in tests.items() if test in lacking]:
                told = faults if is_vital and len(missing) == len(tests) else warnings
                told.append(f"{user} names {' and '.join(missing)}, which tasks do not have")
        if faults:
            raise SetupError("; ".join(dict.fromkeys(faults)), _FIX)
        return list(dict.fromkeys(warnings))

    def _needs_of(self, task: Task) -> Iterator[_Need]:
        for rule in task.rules:
            for clause, pattern in rule.clauses():
                tests = dict(self._test_of(shlex.split(command)) for command in pattern.commands)
                yield _Need(f"the rule {rule.name}", tests, is_vital=clause != "never")
        for command in task.final_commands:
            if first := _FIRST_PROGRAM.match(command):
                # One that is given by its path may be what the task is to make.
                yield _Need(f"`succeeds: {command}`", {first[1]: f"on_path {first[1]}"}, is_vital="/" not in first[1])

    def _test_of(self, words: Sequence[str]) -> tuple[str, str]:
        """Return the innermost program and a shell test for it. A rule is met by any launcher, so none is needed."""
        name = words[0] if may_be_a_script(words) else innermost_name(words)
        if path := next((word for word in words if word.endswith(f"/{name}")), None):
            places = (path, posixpath.join(self._top, path))
            return path, " || ".join(f"test -e {shlex.quote(place)}" for place in places)
        is_a_script = "." in name and name in self._names
        return name, "true" if is_a_script else f"installed {shlex.quote(name)}"
