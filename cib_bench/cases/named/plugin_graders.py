"""Turns a grader of `claude plugin eval` into an assertion."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from cib_bench.cases.assertions import paths_named, weight_of
from cib_bench.cases.keys import truth_of
from cib_bench.formats.assertions import CallPattern, OutputAssertion, Search, TextPattern
from cib_bench.formats.errors import InputError, shown
from cib_bench.formats.js_regex import compile_js
from cib_bench.formats.rules import EventPattern, WrittenRule

_TARGETS = {"last_message": Search(of="answer"), "trace": Search(of="trace"), "files": Search(of="new_paths")}


class PluginGrader(NamedTuple):
    path: Path
    name: str
    fields: dict[str, Any]
    body: str = ""

    @property
    def is_about_a_skill(self) -> bool:
        return (self.fields.get("type"), self.fields.get("tool")) == ("tool_used", "Skill")

    def text(self, key: str, default: str = "") -> str:
        if not isinstance(value := self.fields.get(key) or default, str):
            raise InputError(f"{key}: expected text; quote it")
        return value

    def needed(self, key: str, default: str = "") -> str:
        if not (text := self.text(key, default)):
            raise InputError(f"{key}: the key is missing")
        return text

    def number(self, key: str) -> int | None:
        if (text := self.text(key)) and not text.isdecimal():
            raise InputError(f"{key}: expected a whole number, found {shown(text)}")
        return int(text) if text else None


def read_grader(grader: PluginGrader, skills_called: Callable[[str], list[str]]) -> OutputAssertion:
    """`skills_called` gives the skills whose call an `input_match` accepts."""
    assertion = OutputAssertion(text=grader.name or str(grader.fields.get("type")))
    try:
        arm = grader.text("arm")
        if arm not in ("", "both", "with-only"):
            raise InputError(f"arm: expected with-only or both, found {shown(arm)}")
        assertion = replace(assertion, weight=weight_of(grader.fields.get("weight")), with_only=arm == "with-only")
        if grader.text("type") in ("llm", "baseline"):
            return replace(assertion, text=_sentence(grader))
        search = _search(grader)
        assertion = replace(assertion, with_only=assertion.with_only or any(c.tool == "Skill" for c in search.calls))
        if not grader.is_about_a_skill or (search.least, search.most) not in ((1, None), (0, 0)):
            return replace(assertion, search=search)
        opened = EventPattern(opened=tuple(skills_called(grader.text("input_match"))))
        if not opened.opened:
            raise InputError("there is no skill for it to be about")
        return replace(assertion, rule=WrittenRule(then=opened) if search.least else WrittenRule(never=opened))
    except InputError as error:
        return replace(assertion, unknown=error.problems[0].cause)


def _sentence(grader: PluginGrader) -> str:
    criteria, focus = grader.needed("criteria", grader.body), _target(grader, "focus")
    if grader.text("type") == "baseline":
        return f"The result meets these criteria at least as well as the baseline's answer does: {criteria}"
    if focus.files:
        return f"Of the file {focus.files[0].lstrip('/')}: {criteria}"
    return f"Of the paths of the new files: {criteria}" if focus.of == "new_paths" else criteria


def _search(grader: PluginGrader) -> Search:
    match grader.needed("type"):
        case "regex":
            pattern = _pattern(grader.needed("pattern", grader.body), grader.text("flags"))
            least, most = _bounds(grader.text("match", "contains"))
            return replace(_target(grader, "target"), pattern=pattern, least=least, most=most)
        case "tool_used":
            fewest, most = grader.number("min"), grader.number("max")
            least = int(most != 0) if fewest is None else fewest
            return Search(of="calls", calls=(_call(grader),), least=least, most=most)
        case "tool_order":
            sides = (grader.fields.get(key) for key in ("before", "after"))
            calls = (grader._replace(fields=side if isinstance(side, dict) else {"tool": side}) for side in sides)
            return Search(of="order", calls=tuple(map(_call, calls)))
        case "file_exists":
            if (exists := truth_of(grader.text("exists", "true"))) is None:
                raise InputError("exists: expected true or false")
            search = Search(of="new_files", files=paths_named(grader.needed("path")))
            return search if exists else replace(search, least=0, most=0)
        case kind:
            raise InputError(f"the type {shown(kind)} is not known")


def _target(grader: PluginGrader, key: str) -> Search:
    target = grader.fields.get(key) or "last_message"
    if isinstance(target, dict) and target.get("source") == "file":
        return Search(of="contents", files=paths_named(grader._replace(fields=target).needed("path")))
    if target == "mock_calls":
        raise InputError(f"{key}: a trial has no mock servers")
    if str(target) not in _TARGETS:
        raise InputError(f"{key}: {shown(str(target))} is not known")
    return _TARGETS[str(target)]


def _bounds(match: str) -> tuple[int, int | None]:
    if count := re.fullmatch(r"count:([0-9]{1,9})", match):
        return int(count[1]), int(count[1])
    if match not in ("contains", "not_contains"):
        raise InputError(f"match: expected contains, not_contains or count:N, found {shown(match)}")
    return (1, None) if match == "contains" else (0, 0)


def _call(grader: PluginGrader) -> CallPattern:
    source = grader.text("input_match")
    return CallPattern(tool=grader.needed("tool"), input=_pattern(source) if source else None)


def _pattern(source: str, flags: str = "") -> TextPattern:
    try:
        compile_js(source, flags)
    except ValueError as error:
        raise InputError(str(error)) from None
    return TextPattern(source=source, js_flags=flags)
