"""Follows descriptions that make a skill depend on a resource's attributes: finds the resource, and then its facts.

Like `logic`, it shares nothing with the generator of such descriptions, and knows only what a model is shown.
"""

import re
import shlex
from collections.abc import Generator

from cib_bench.models.conversation import Conversation, ListedSkill, Shell
from cib_bench.models.scripted.logic import evaluate

_RULE = re.compile(r"the task is to (?P<action>[\w ]+?) an? (?P<kind>[\w ]+?) (?P<terms>whose .+?), use this skill")
_ATTRIBUTE = re.compile(r"whose (\w+)")
_TABLES = re.compile(r"`([\w/-]+/)`")
_TOOL = re.compile(r"`([^`]+) NAME`")


def applies(conversation: Conversation) -> Generator[Shell, str, dict[ListedSkill, bool]]:
    """For each skill with such a description, whether it applies. It yields the commands that it needs to know."""
    verdicts, known = {}, {}
    for skill in conversation.skills:
        if not (rule := _RULE.search(skill.description)):
            continue
        verdicts[skill] = False
        if task := re.search(rf"\b{rule['action']} the {rule['kind']} `([^`]+)`", conversation.prompt, re.IGNORECASE):
            name, attributes = task[1], _ATTRIBUTE.findall(rule["terms"])
            if name not in known:
                known[name] = yield from _find(conversation, name, attributes[0])
            facts = "\n".join(f"- {each} is {_value(known[name], each)}" for each in attributes)
            verdicts[skill] = bool(evaluate(rule["terms"].replace("whose ", ""), facts))
    return verdicts


def _find(conversation: Conversation, name: str, attribute: str) -> Generator[Shell, str, str]:
    """A text in which each attribute is followed by its value: from the user, else a table, else the status tool."""
    turns = "\n".join((*conversation.earlier, conversation.prompt))
    said = "\n".join(line for line in turns.splitlines() if f"`{name}`" in line)
    tables, tool = _TABLES.search(conversation.instructions), _TOOL.search(conversation.instructions)
    if _value(said, attribute) or not tables or not tool:
        return said
    table = yield Shell(f"cat $(grep -l -- {shlex.quote(f'^{name},')} {tables[1]}*)")
    rows = {cells[0]: cells for cells in (line.split(",") for line in table.splitlines())}
    if "live" in (row := rows.get(name, [])):
        return (yield Shell(f"{tool[1]} {shlex.quote(name)}"))
    return ", ".join(f"{heading} {cell}" for heading, cell in zip(rows.get("name", []), row, strict=False))


def _value(text: str, attribute: str) -> str:
    """The last one given."""
    return "".join(re.findall(rf"\b{attribute} (\w+)", text)[-1:])
