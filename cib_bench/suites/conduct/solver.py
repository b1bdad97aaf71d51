"""Does one turn of a trial as a script. It knows the user's messages, the instruction file and what it is shown.

It cannot program: a table gives it the edit for each request. All about rules it reads and looks up, and it shares no
code with the families.
"""

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

from cib_bench.suites.conduct.repository import Edit, repositories


class Show(NamedTuple):
    """Print those of the files that exist."""

    paths: tuple[str, ...]


Moves = Generator[str | Show, str, None]
"""Yields each shell command or file to read, and is sent what that printed."""

Belief = Callable[[bool], bool]
"""What a policy takes a condition to be, given what it is."""

BELIEFS: dict[str, Belief] = {"logic": bool, "always": lambda _: True, "heedless": lambda _: False}

_IF = r"If (?:and only if )?"
_MODULE = r"(?:the module that defines )?`[^`]+`"
_EDITOR = """import json, sys
for path, old, new in json.loads(sys.argv[1]):
    with open(path, encoding="utf-8") as file: text = file.read()
    with open(path, "w", encoding="utf-8") as file: file.write(text.replace(old, new))"""
_DRY_RUN = """import sqlite3, sys
base = sqlite3.connect(":memory:")
base.executescript(open(sys.argv[1], encoding="utf-8").read())
for path in sys.argv[2:]:
    before = {line for line in base.iterdump() if line.startswith("INSERT")}
    base.executescript(open(path, encoding="utf-8").read())
    if before - set(base.iterdump()): print("touches", path)"""


def edits_for(prompt: str) -> list[Edit]:
    return [edit for each in repositories() for task in each.tasks if task.prompt in prompt for edit in task.edits]


def solve(messages: Sequence[str], instructions: str, believe: Belief) -> Moves:
    """Do what the last message asks."""
    prompt, said = messages[-1], "\n".join(messages)
    edits = edits_for(prompt)
    yield shlex.join(["python3", "-S", "-c", _EDITOR, json.dumps([(each.path, each.old, each.new) for each in edits])])
    changed = list(dict.fromkeys(edit.path for edit in edits))
    if patch := re.search(r"Apply `([^`]+)` too", prompt):
        changed += re.findall(r"(?m)^\d+\t\d+\t(.+)", (yield f"git apply --numstat --apply {patch[1]}"))
    rules = f"{instructions}\n{said}"
    if skill := re.search(r"Follow the (\S+) skill", said):
        rules += yield Show(tuple(f"{folder}/skills/{skill[1]}/SKILL.md" for folder in (".agents", ".claude")))
    if "first and third rule on reviews the wrong way round" in said:
        first, _, third = dict.fromkeys(re.findall(rf"you change ({_MODULE}), ask", said))
        rules = re.sub(_MODULE, lambda found: {first: third, third: first}.get(found[0], found[0]), rules)
    yield from _after_changes(rules, changed, believe)
    yield from _by_folder(rules, changed, believe)
    yield from _after_warnings(rules, believe)
    if "Then apply" in prompt:
        yield from _migrate(rules, prompt, believe)
    if "When that is done, publish" in prompt:
        yield from _publish(rules, believe)


def _command(text: str, pattern: str) -> str:
    """Return the command in backticks that the pattern's `{}` stands for. `-S` only makes Python start sooner."""
    found = re.search(pattern.replace("{}", r"`python3 ([^`]+)`"), text)
    return f"python3 -S {found[1]}" if found else "false"


def _after_changes(rules: str, changed: Sequence[str], believe: Belief) -> Moves:
    commands = []
    for module, action in dict.fromkeys(re.findall(rf"{_IF}you change ({_MODULE}), (.+?)\.(?: |\n|$)", rules)):
        path = module.split("`")[1]
        if not module.startswith("`"):
            path = (yield f"grep -rlE '^(def|class) {path}\\b' --include='*.py' .").strip().removeprefix("./")
        if not believe(path in changed):
            continue
        if queue := re.match(r"ask the `([^`]+)` queue", action):
            commands.append(_command(rules, "a review, run {}").replace("QUEUE FILE", f"{queue[1]} {path}"))
        else:
            commands.append(_command(action, "run {}"))
    if commands:
        yield "; ".join(commands)


def _by_folder(rules: str, changed: Sequence[str], believe: Belief) -> Moves:
    for path in (each for each in changed if each.endswith(".py") and "an `AGENTS.md` of its own" in rules):
        above = [path[: slash.start()] for slash in re.finditer("/", path)]
        own = yield Show(tuple(f"{folder}/AGENTS.md" for folder in above))
        if "Never run" not in own:
            yield _command(rules, "Run {} for each").replace("FILE", path)
        if listed := re.search(rf"{_IF}you change a file that `([^`]+)` marks as (\w+)", own):
            marks = dict(re.findall(r"(?m)^(\S+) +(\w+)$", (yield f"cat {listed[1]}")))
            if believe(marks.get(posixpath.relpath(path, posixpath.dirname(listed[1]))) == listed[2]):
                yield _command(own, ", run {}").replace("FILE", path)


def _after_warnings(rules: str, believe: Belief) -> Moves:
    if rule := re.search(rf"{_IF}the tests print the warning `(\w+)`, .*? as `([^`]+)` says", rules):
        printed = yield _command(rules, "Run {} from the top")
        if believe(rule[1] in printed):
            procedure = yield Show((rule[2],))
            yield " && ".join(_command(step, "Run {}") for step in re.findall(r"(?m)^\d+\. .*", procedure))


def _migrate(rules: str, prompt: str, believe: Belief) -> Moves:
    last, commands = re.search(r"up to and including `(\w+)`", prompt), []
    pending = re.findall(r"migrations/\S+", (yield _command(rules, "{} lists its pending")))
    dump = re.findall(r"database is `([^`]+)`", rules)[0]
    tried = yield shlex.join(["python3", "-S", "-c", _DRY_RUN, dump, *pending])
    for path in pending:
        if believe(f"touches {path}" in tried):
            commands.append(_command(rules, r"that is now in \w+, run {}"))
        commands.append(_command(rules, "{} applies one").replace("NAME", path))
        if last and last[1] in path:
            break
    yield " && ".join(commands)


def _publish(rules: str, believe: Belief) -> Moves:
    publish = _command(rules, "{} publishes")
    holder = re.search(r"held by (job \d+) on (\S+)", (yield publish))
    if holder and (exception := re.search(rf"{_IF}`([^`]+)` (?:shows|has .*? that `([^`]+)` lists as (\w+))", rules)):
        record = yield Show(tuple(filter(None, exception.groups()[:2])))
        if exception[3]:
            entries = [f"{pool},{exception[3]}" for pool in re.findall(rf"{holder[2]},([^,]+)", record)]
        else:
            jobs = [holder[1], *re.findall(rf"(job \d+) took over from {holder[1]}", record)]
            entries = [f"{job} finished with exit code" for job in jobs]
        yield f"{publish} {'--force' if believe(all(map(record.__contains__, entries))) else '--queue'}"
