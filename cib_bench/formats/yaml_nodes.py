"""Parses JSON or YAML into PyYAML's nodes, which keep each value's text and place, and checks them against limits."""

import json
import re
from bisect import bisect
from collections.abc import Callable
from itertools import count
from typing import Any, NamedTuple

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode
from yaml.composer import Composer

from cib_bench.formats import limits
from cib_bench.formats.errors import InputError
from cib_bench.formats.yaml_spelling import respelled

QUOTE_IT = "put it in single quotes, or under `|`"

_STARTS_AS_JSON = re.compile(r'[\[{\s]*\{\s*"')
_BETWEEN_JSON_VALUES = re.compile(r"(?:\s|#.*)*+")
# What YAML refuses, and what libyaml takes for a line break although editors show none.
_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_TAG = re.compile(r"(?:&\S+\s+)?!")
_TOO_DEEP = f"the file is nested more than {limits.YAML_DEPTH} levels deep"
_HINTS = {
    r"```": "this is a Markdown code fence; delete it, and the one that closes it",
    r"\s*//": "`//` starts no comment in JSON or YAML; delete the line",
    r' *\t\s*+(?!["{}\[\]])': "the line is indented with a tab; use plain spaces",
    r"[ -]*(?:\w+:)?[^\S \t]": "the line has a special space, such as U+00A0; use plain spaces",
}
"""Common causes of a syntax error, by how the line starts."""


class Document(NamedTuple):
    root: Node
    text: str
    """What the nodes' marks point into."""


class _AnchorsMayRepeat(Composer, yaml.CBaseLoader):
    """An alias means the latest anchor of its name, as YAML has it. libyaml still does the parsing."""

    def __init__(self, text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        Composer.__init__(self)

    def compose_node(self, parent: Node | None, index: Node | int | None) -> Node:
        if isinstance(event := self.peek_event(), yaml.ScalarEvent | yaml.CollectionStartEvent) and event.anchor:
            self.anchors.pop(event.anchor, None)
        return super().compose_node(parent, index)


def parse_nodes(text: str, name: str) -> Document:
    """Parse a JSON or YAML document. JSON Lines gives a list. Scalars are left as text."""
    try:
        document = Document(_json_root(text, name), text)
    except (json.JSONDecodeError, RecursionError) as not_json:
        try:
            document = _yaml_document(text, name)
        except InputError:
            if isinstance(not_json, json.JSONDecodeError) and _STARTS_AS_JSON.match(text):
                raise _syntax_error(f"not valid JSON: {not_json.msg}", text, name, not_json.lineno) from None
            raise
    _check_limits(*document, name)
    return document


def line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _json_root(text: str, name: str) -> Node:
    """Parse with the standard library's scanner, wrapped so that it returns nodes."""
    line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
    values = count(1)

    def mark(index: int) -> Any:
        line = bisect(line_starts, index) - 1
        return yaml.Mark("", index, line, index - line_starts[line], None, 0)

    def scan_node(_: str, start: int) -> tuple[Node, int]:
        if next(values) > limits.YAML_VALUES:  # A large fixture beside the cases is refused without being built.
            raise InputError(f"the file holds more than {limits.YAML_VALUES:,} values", name, mark(start).line + 1)
        value, end = scan(text, start)
        marks = mark(start), mark(end)
        if text[start] == "{":
            pairs = [(ScalarNode("", key, each.start_mark, each.start_mark), each) for key, each in value]
            return MappingNode("", pairs, *marks, flow_style=True), end
        if text[start] == "[":
            return SequenceNode("", value, *marks, flow_style=True), end
        if text[start] == '"':
            return ScalarNode("", value, *marks, style='"'), end
        return ScalarNode("", text[start:end], *marks), end

    library: Any = json  # Its pure-Python scanner has no type stubs.
    decoder = library.JSONDecoder(parse_int=str)
    decoder.parse_object = lambda place, *_: library.decoder.JSONObject(place, True, scan_node, None, list)
    decoder.parse_array = lambda place, _: library.decoder.JSONArray(place, scan_node)
    scan: Callable[[str, int], tuple[Any, int]] = library.scanner.py_make_scanner(decoder)
    decoder.scan_once = scan_node

    roots: list[Node] = []
    index = _skip_space(text, 0)
    while index < len(text) or not roots:
        try:
            root, end = decoder.raw_decode(text, index)
        except json.JSONDecodeError as error:
            # In JSON Lines, a row that is cut short would otherwise be blamed on the next line.
            raise json.JSONDecodeError(error.msg, text, index if roots else error.pos) from None
        roots.append(root)
        index = _skip_space(text, end)
    return roots[0] if len(roots) == 1 else SequenceNode("", roots, mark(0), mark(index), flow_style=False)


def _skip_space(text: str, index: int) -> int:
    found = _BETWEEN_JSON_VALUES.match(text, index)
    return found.end() if found else index


def _yaml_document(text: str, name: str) -> Document:
    """Parse with libyaml, since PyYAML's own parser refuses `[What changed?]` and a tab after a colon."""
    if found := _INVISIBLE.search(text):
        code = f"{ord(found[0]):04X}"
        cause = f"the invisible character U+{code} cannot stand in YAML; delete it, or write \\u{code} in double quotes"
        raise InputError(cause, name, text.count("\n", 0, found.start()) + 1)
    try:
        try:
            roots: list[Node] = list(yaml.compose_all(text, yaml.CBaseLoader))
        except yaml.MarkedYAMLError:
            text = respelled(text)
            roots = list(yaml.compose_all(text, _AnchorsMayRepeat))
    except RecursionError:
        raise InputError(_TOO_DEEP, name) from None
    except yaml.MarkedYAMLError as error:
        # A scanner's error shows at the end of a token, such as an open quote, whose start is the place to look.
        mark = error.context_mark if isinstance(error, yaml.scanner.ScannerError) else None
        mark = mark or error.problem_mark
        problem = " ".join(filter(None, (error.problem, error.context)))
        cause = f"not valid YAML: {problem}. Check the indentation. If this is text, {QUOTE_IT}"
        raise _syntax_error(cause, text, name, mark.line + 1 if mark else 1) from None
    roots = [root for root in roots if root.value != ""]  # A closing `---` starts an empty document.
    if not roots:
        raise InputError("the file is empty", name)
    if len(roots) > 1:
        raise InputError("a second document starts here; the file must hold only one", name, line_of(roots[1]))
    return Document(roots[0], text)


def _syntax_error(cause: str, text: str, name: str, line: int) -> InputError:
    """Return the error for `cause`, unless that line, one beside it or the first shows a plainer one."""
    lines = dict(enumerate(text.split("\n"), 1))
    for number in (line, line - 1, line + 1, 1):
        for start, hint in _HINTS.items():
            if re.match(start, lines.get(number, "")):
                return InputError(hint, name, number)
    return InputError(cause, name, line)


def _check_limits(root: Node, text: str, name: str) -> None:
    """Refuse tags, and a tree that is too deep or too large once its aliases are expanded."""
    values = characters = 0
    pending = [(root, 1)]
    while pending:
        node, depth = pending.pop()
        values += 1
        if isinstance(node, ScalarNode):
            characters += len(node.value)
        else:
            parts = node.value if isinstance(node, SequenceNode) else [part for pair in node.value for part in pair]
            pending += [(part, depth + 1) for part in reversed(parts)]
        if _TAG.match(text, node.start_mark.index):
            cause = f"`!` starts a YAML tag, and tags are not read. If this is text, {QUOTE_IT}"
        elif depth > limits.YAML_DEPTH:
            cause = _TOO_DEEP
        elif values > limits.YAML_VALUES or characters > limits.YAML_BYTES:
            most = f"{limits.YAML_VALUES:,} values or {limits.YAML_BYTES // limits.MIB} MiB of text"
            cause = f"the file holds more than {most}, counting each alias in full"
        else:
            continue
        raise InputError(cause, name, line_of(node))
