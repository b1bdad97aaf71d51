"""A tool call as a person would read it."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence

from cib_bench.formats.evidence import Step

_SHELL = re.compile(r"\S*sh -l?c \S")
_SCRIPTED_COMMAND = re.compile(r'tools\.exec_command\(\{\s*"?cmd"?:\s*"((?:[^"\\]|\\.)*)"')


def dated_calls(steps: Sequence[Step], turns: int) -> Iterator[str]:
    """Yield each command after its reply, as a timeline cites it, and its tool."""
    for step in steps:
        turn = f"turn {step.turn}, " if turns > 1 else ""
        tool = "" if step.skill else f"{step.tool}: "
        for command in commands_of(step):
            yield f"{turn}reply {step.reply}{', sub-agent' if step.sub_agent else ''}  {tool}{command}"


def commands_of(step: Step) -> list[str]:
    """Return the call's commands. Some models run them from a script of JavaScript, which would bury them."""
    if step.skill:
        return [f"{step.tool}({step.input})"]
    try:
        if step.nested and _SHELL.match(step.input):
            return shlex.split(step.input)[2:3]
        return [json.loads(f'"{command}"') for command in _SCRIPTED_COMMAND.findall(step.input)] or [step.input]
    except ValueError:
        return [step.input]
