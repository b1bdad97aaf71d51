"""Reads one assertion of an `evals.json`: a sentence, an event or a rule, or one of the common typed ones.

The types of files and `output_*` mean what they do to the script that Adobe's skills are graded by.
"""

import json
import math
import re
from collections.abc import Callable

from msgspec.structs import replace

from cib_bench.cases.document import Branch
from cib_bench.cases.tree import may_be_text_with_a_colon
from cib_bench.formats.assertions import OutputAssertion, Search, TextPattern
from cib_bench.formats.errors import InputError, shown
from cib_bench.formats.rule_faults import glob_fault, regex_fault, written_rule_faults
from cib_bench.formats.rules import EVENT_KEYS, FORMS, EventPattern, WrittenRule
from cib_bench.formats.yaml_file import parse_yaml
from cib_bench.formats.yaml_values import keyed

_TEXT_KEYS = ("text", "description", "assertion", "criterion", "criteria", "check", "expectation", "name")
_REMARKS = {*_TEXT_KEYS, "type", "id", "weight", "trap", "note", "notes", "comment", "category", "timeout_seconds"}
"""Keys that do not change what an exact assertion demands."""
_JUDGED = {"semantic", "llm", "llm_judge", "llm_rubric", "judge", "rubric", "qualitative", "behavior", "behavioral"}


def read_assertion(item: Branch) -> OutputAssertion:
    """One that cannot be understood is `unknown`, and leaves the rest of its case as it is."""
    if not item.is_mapping or (item.node and may_be_text_with_a_colon(item.node)):
        return OutputAssertion(text=text_of(item))
    words = next(filter(None, (text_of(item[key]) for key in _TEXT_KEYS)), "")
    assertion = OutputAssertion(text=words or json.dumps(item.plain(), ensure_ascii=False))
    kind = text_of(item["type"]).lower().replace("-", "_")
    try:
        assertion = replace(assertion, weight=weight_of(item["weight"].word()))
        if kind in _JUDGED:
            return replace(assertion, text=words or _Operands(item).take("value", "prompt"))
        if not kind and {*EVENT_KEYS, *FORMS}.isdisjoint(item.names()):
            return assertion if words else replace(assertion, unknown="it has no `text`, and is no event")
        exact = _typed(kind, item) if kind else _rule(item)
        if isinstance(exact, Search):
            return replace(assertion, search=exact)
        for key, cause in written_rule_faults(exact):
            raise InputError(keyed(key[1:], cause) if kind else keyed(key, cause))
        return replace(assertion, rule=exact)
    except InputError as error:
        return replace(assertion, unknown=error.problems[0].cause)


def text_of(value: Branch) -> str:
    """Return a text, or a list or a mapping as lines of text."""
    if value.is_mapping:
        return "\n".join(f"{name}: {text_of(value[name])}" for name in value.names())
    return "\n".join(map(text_of, value.items())) if value.is_list else value.word()


def weight_of(written: object) -> float:
    try:
        weight = float(str(written or 1))
    except ValueError:
        weight = math.nan
    if not 0 < weight < math.inf:
        raise InputError(f"weight: expected a number above 0, found {shown(str(written))}")
    return weight


def paths_named(written: str) -> tuple[str, ...]:
    """Return the patterns of a `Search` for a path or a glob, which starts from the workspace."""
    glob = "/" + re.sub(r"^(?:\.?/)+|^\.$", "", written.strip()).rstrip("/")
    if written.strip().startswith("/"):
        raise InputError(f"{shown(written)} is an absolute path; give one within the workspace")
    if cause := glob != "/" and glob_fault(glob):
        raise InputError(cause)
    # Brackets may be part of a name, as in app/[id]/page.tsx.
    return tuple(dict.fromkeys([glob, re.sub(r"[][]", "?", glob)]))


def _rule(item: Branch) -> WrittenRule:
    given = {name: item[name].plain() for name in item.names() if name not in _REMARKS}
    whole = given if given.keys() & set(FORMS) else {"then": given}
    rule: WrittenRule = parse_yaml(json.dumps(whole, ensure_ascii=False), item.file, WrittenRule)[0]
    return rule


class _Operands:
    """The keys of a typed assertion. One that is left over may change its meaning."""

    def __init__(self, item: Branch) -> None:
        self._item = item
        self.left = [name for name in item.names() if name not in _REMARKS and item[name].plain() != ""]

    def take(self, *names: str) -> str:
        if not (name := next((each for each in names if each in self.left), None)):
            raise InputError(f"{names[0]}: the key is missing")
        self.left.remove(name)
        return self._item[name].text()

    def has(self, *names: str) -> bool:
        return not set(names).isdisjoint(self.left)

    def paths(self) -> tuple[str, ...]:
        return paths_named(self.take(*_PATH_KEYS))

    def below(self) -> tuple[str, ...]:
        return tuple(f"{each.rstrip('/')}/**/*" for each in self.paths())

    def pattern(self) -> str:
        """`pattern` is a regular expression, and the other keys are plain text."""
        if not self.has("pattern", "regex") and self.has(*_LITERAL_KEYS):
            return re.escape(self.take(*_LITERAL_KEYS))
        return self.take("pattern", "regex")


_PATH_KEYS = ("path", "glob", "file")
_LITERAL_KEYS = ("value", "phrase", "substring")
_Exact = WrittenRule | Search


def _typed(kind: str, item: Branch) -> _Exact:
    if kind not in _TYPES:
        raise InputError(f"the type {shown(item['type'].word())} is not known")
    operands = _Operands(item)
    exact = _TYPES[kind](operands)
    if operands.left:
        raise InputError(f"the key {shown(operands.left[0])} of the type {kind} is not known")
    return exact


def _holds(given: _Operands, pattern: str, *, wanted: bool = True) -> _Exact:
    """The final answer, or else the files that it names, must match or must not."""
    if given.has(*_PATH_KEYS):
        return _in_files(given, f"(?m){pattern}", wanted=wanted)
    said = EventPattern(said=pattern)
    return WrittenRule(then=said) if wanted else WrittenRule(never=said)


def _in_files(given: _Operands, pattern: str, *, wanted: bool = True) -> Search:
    if cause := regex_fault(pattern):
        raise InputError(cause)
    search = Search(of="contents", files=given.paths(), pattern=TextPattern(source=pattern))
    return search if wanted else replace(search, least=0, most=0)


def _exists(given: _Operands, *, is_folder: bool = False) -> Search:
    if given.has("content_pattern"):
        return _in_files(given, given.take("content_pattern"))
    written = given.take(*_PATH_KEYS)
    ending = "/**/*" if is_folder or written.endswith("/") else ""
    return Search(of="files", files=tuple(each.rstrip("/") + ending for each in paths_named(written)))


def _absent(given: _Operands) -> Search:
    paths = given.paths()
    return Search(of="files", files=(*paths, *(f"{each}/**" for each in paths)), least=0, most=0)


def _at_most(given: _Operands) -> Search:
    if not (most := given.take("max")).isdecimal():
        raise InputError(f"max: expected a whole number, found {shown(most)}")
    return Search(of="files", files=given.below() if given.has("path") else ("/**/*",), most=int(most))


def _any_case(given: _Operands) -> str:
    return f"(?i){re.escape(given.take('pattern', *_LITERAL_KEYS))}"


_KINDS: dict[str, Callable[[_Operands], _Exact]] = {
    "contains contains_phrase contains_pattern output_contains": lambda given: _holds(given, given.pattern()),
    "not_contains not_contains_phrase not_contains_pattern": lambda given: _holds(given, given.pattern(), wanted=False),
    "icontains": lambda given: _holds(given, _any_case(given)),
    "output_not_contains not_icontains": lambda given: _holds(given, _any_case(given), wanted=False),
    "regex output_matches": lambda given: _holds(given, given.take("pattern", "value")),
    "not_regex output_not_matches": lambda given: _holds(given, given.take("pattern", "value"), wanted=False),
    "file_contains": lambda given: _in_files(given, f"(?m){given.pattern()}"),
    "file_not_contains": lambda given: _in_files(given, f"(?m){given.pattern()}", wanted=False),
    "file_exists file_matches_glob": _exists,
    "dir_exists": lambda given: _exists(given, is_folder=True),
    "file_not_exists dir_not_exists": _absent,
    "max_file_count": _at_most,
    "command_succeeds": lambda given: WrittenRule(then=EventPattern(succeeds=given.take("command"))),
}
_TYPES = {kind: read for kinds, read in _KINDS.items() for kind in kinds.split()}
