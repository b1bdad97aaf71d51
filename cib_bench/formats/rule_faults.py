"""What is wrong with a rule, a watch or a pattern, as far as its own text shows it."""

import re
import shlex
from collections.abc import Iterator, Mapping

import regex

from cib_bench.formats import limits
from cib_bench.formats.errors import Problem, shown
from cib_bench.formats.globs import Globs
from cib_bench.formats.rules import EventPattern, WrittenRule, each_of
from cib_bench.formats.yaml_file import Places
from cib_bench.formats.yaml_values import Key

_PROGRAM = re.compile(r"\.|(?:\./)?(?:\.?\w[\w.+-]*/)*\w[\w.+-]*")
_SHELL_SYNTAX = re.compile(r"""[\\|&;<>$`()*\n]""")
_QUOTED = re.compile(r"'[^']*'|\"[^\"$`]*\"")
_SHELLS_OWN = {"cd", "echo", "printf", "pwd", "test", "export", "set", "kill", "true", "false", "type", "eval", "read"}
_SHELLS = {"sh", "bash", "zsh", "source", ".", "time", "exec", "command"}
"""They can be watched only with what they start."""


def rule_faults(rules: Mapping[str, WrittenRule], places: Places) -> Iterator[Problem]:
    """Yield those of a config's rules."""
    for name, rule in rules.items():
        for key, cause in written_rule_faults(rule):
            yield places.problem(("instruction", "rules", name, *key), cause)


def written_rule_faults(rule: WrittenRule) -> Iterator[tuple[Key, str]]:
    """Yield the key and the cause of each fault."""
    yield from rule.faults()
    for clause, pattern in rule.clauses():
        yield from (((clause, *inner), cause) for inner, cause in _text_faults(pattern))


def _text_faults(pattern: EventPattern) -> Iterator[tuple[Key, str]]:
    """Yield the key and the cause of each text of the pattern's that could never be matched."""
    checks = (
        (command_fault, {"run": pattern.run, "except_by": pattern.except_by}),
        (glob_fault, {"changed": pattern.changed, "in": pattern.within}),
        (regex_fault, {"added": pattern.added, "saw": pattern.saw, "said": pattern.said, "matching": pattern.matching}),
    )
    for fault_of, given in checks:
        for key, texts in given.items():
            yield from (((key, at), cause) for at, text in enumerate(each_of(texts)) if (cause := fault_of(text)))
    if (files := each_of(pattern.changed or pattern.within)) and all(each.startswith("!") for each in files):
        yield ("changed" if pattern.changed else "in",), "`!` only leaves files out, so put a pattern such as `*` first"


def command_fault(command: str) -> str | None:
    try:
        program, *arguments = shlex.split(command)
    except ValueError:
        return "a quotation mark is not closed"
    if not _PROGRAM.fullmatch(program) or _SHELL_SYNTAX.search(_QUOTED.sub("", command.strip())):
        return "write one program's name, or its path within the project, and plain arguments"
    if program in _SHELLS_OWN or (program in _SHELLS and not arguments):
        return f"the shell runs `{program}` itself, so it cannot be watched"
    return None


def glob_fault(glob: str) -> str | None:
    if ".." in glob.split("/") or glob.startswith("~"):
        return f"{shown(glob)} can match nothing, since it leads out of the workspace"
    if re.search(r"\\[\w*]", glob):
        return f"{shown(glob)} can match nothing; write `/` between folders"
    if re.search(r"^\^|\$$|\\\.|\||/\.\*$|/\.\*\.", glob):
        return f"{shown(glob)} looks like a regular expression; write it as in .gitignore, such as src/**/*.py"
    try:
        Globs([glob])
    except ValueError as error:
        return f"{shown(glob)} is a bad pattern: {error}"
    return None


def regex_fault(pattern: str) -> str | None:
    """Say why a pattern is bad or too slow, if so. Endless backtracking shows on long runs of its own characters."""
    if max(map(int, re.findall(r"\{,?(\d{1,12})", pattern)), default=0) > limits.PATTERN_REPEATS:
        return f"{shown(pattern)} repeats something more than {limits.PATTERN_REPEATS:,} times"
    try:
        compiled = regex.compile(pattern, regex.MULTILINE)
        for character in {*pattern, " ", "a", "0"}:
            compiled.search(f"{character * 200}\0", timeout=limits.PATTERN_SECONDS)
    except (regex.error, RecursionError) as error:
        return f"{shown(pattern)} is a bad regular expression: {error}"
    except TimeoutError:
        return f"{shown(pattern)} takes more than {limits.PATTERN_SECONDS:g} s on one line; do not repeat a repetition"
    return None
