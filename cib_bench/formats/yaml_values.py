"""Turns nodes into plain values. The schema decides each scalar's type, so `no` and `1.10` can stay text."""

import math
import re

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from cib_bench.formats.errors import Problem, nearest, shown
from cib_bench.formats.schemas import Schema, alternatives
from cib_bench.formats.yaml_nodes import QUOTE_IT, line_of

Key = tuple[str | int, ...]
"""The way from the root to a value."""

_NUMBER = re.compile(r"[-+]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_INTEGER = re.compile(r"[-+]?[0-9]{1,30}")
_NULLS = ("", "~", "null", "Null", "NULL")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_LIKE_A_KEY = re.compile(r"[a-z_]+")
_LIKELY_NO_ESCAPE = re.compile(r"\b[A-Za-z]:\\[^\\n\"]|(?<!\\)(?:\\\\)*\\[abfv]")
_NO_CHARACTER = re.compile(r"[\0\ud800-\udfff]")
_COMMENT = re.compile(r"\s*#")
_NEAR_MISS = 0.75


def keyed(key: Key, cause: str) -> str:
    """Return a message that starts with its key. A list's items are told apart by their lines."""
    name = ".".join(part for part in key if isinstance(part, str))
    return f"{name}: {cause}" if name else cause


class Values:
    """One walk over a document. It goes no deeper than the schema, and leaves wrong types for validation to name."""

    def __init__(self, text: str, name: str, schema: Schema) -> None:
        self.lines: dict[Key, int] = {}
        self.faults: dict[Key, Problem] = {}
        self.warnings: list[Problem] = []
        self._text = text
        self._source = text.split("\n")
        self._name = name
        self._root = schema

    def read(self, node: Node, schema: Schema, key: Key = ()) -> object:
        self.lines.setdefault(key, line_of(node))
        wanted = alternatives(schema, self._root)
        if isinstance(node, ScalarNode):
            return self._scalar(node, wanted, key)
        if isinstance(node, MappingNode) and "string" in wanted and (typed := self._as_typed(node, wanted, key)):
            return typed
        if isinstance(node, SequenceNode) and "array" in wanted:
            return self._list(node, wanted["array"]["items"], key)
        if isinstance(node, MappingNode) and "object" in wanted and not self._opens(node, "{{"):
            return self._mapping(node, wanted["object"], key)
        if "string" in wanted and self._opens(node, "{", "["):
            self._refuse(key, f"YAML reads the leading bracket as syntax. If this is text, {QUOTE_IT}")
        return {} if isinstance(node, MappingNode) else []

    def _list(self, node: SequenceNode, items: Schema, key: Key) -> list[object]:
        if _is_prose(alternatives(items, self._root)):
            self.warn_of_commas(node, key)
        return [self.read(item, items, (*key, index)) for index, item in enumerate(node.value)]

    def warn_of_commas(self, node: SequenceNode, key: Key) -> None:
        bare = [item for item in node.value if isinstance(item, ScalarNode) and not item.style]
        if node.flow_style and len(bare) > 1:
            cause = f"in brackets every comma ends an item, so the model gets {len(node.value)} separate texts"
            self._warn(key, f"{cause}, such as {shown(bare[0].value)}. Quote each one")

    def _mapping(self, node: MappingNode, schema: Schema, key: Key) -> dict[str, object]:
        values = {}
        for name, (label, value) in self.entries(node, key).items():
            self.lines[*key, name] = line_of(label)
            if name[:1].isspace():
                self._refuse((*key, name), f"the line is indented with the special space U+{ord(name[0]):04X}")
            wanted = schema.get("properties", {}).get(name, schema.get("additionalProperties"))
            values[name] = self.read(value, wanted, (*key, name)) if isinstance(wanted, dict) else None
        return values

    def entries(self, node: MappingNode, key: Key) -> dict[str, tuple[Node, Node]]:
        """Return the mapping's own entries, over those that `<<` merges in."""
        own: dict[str, tuple[Node, Node]] = {}
        merged: dict[str, tuple[Node, Node]] = {}
        for label, value in node.value:
            line = line_of(label)
            if not isinstance(label, ScalarNode):
                self._refuse((*key, line), f"a key must be a word. If this is text, {QUOTE_IT}", line)
            elif label.value == "<<":
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    if isinstance(source, MappingNode):
                        merged = self.entries(source, key) | merged
                    else:
                        self._refuse((*key, "<<"), "only a mapping can be merged", line)
            elif label.value in own:
                first = line_of(own[label.value][0])
                self._refuse((*key, label.value, line), f"the key is repeated; it is also on line {first}", line)
            else:
                own[label.value] = (label, value)
        return merged | own

    def _scalar(self, node: ScalarNode, wanted: dict[str, Schema], key: Key) -> object:
        text: str = node.value
        if not node.style and (not text or (text in _NULLS and ("null" in wanted or "string" not in wanted))):
            if _is_prose(wanted) and self._comment_after(node, key):
                self._refuse(key, f"has no value, since `#` starts a comment. If this is text, {QUOTE_IT}")
            # A section whose keys are all commented out is an empty section.
            return {} if wanted.keys() == {"object"} else None
        if wanted.keys() & {"integer", "number"} and _NUMBER.fullmatch(text) and math.isfinite(number := float(text)):
            if _INTEGER.fullmatch(text):
                return int(text)
            return int(number) if number.is_integer() else number
        if "boolean" in wanted and text.lower() in _BOOLEANS:
            return _BOOLEANS[text.lower()]
        if found := _NO_CHARACTER.search(text):
            self._refuse(key, f"text cannot hold U+{ord(found[0]):04X}, which an escape here stands for")
        if _is_prose(wanted):
            self._warn_if_changed(node, text, key)
        return text

    def _as_typed(self, node: MappingNode, wanted: dict[str, Schema], key: Key) -> str | None:
        """Return the text of an item such as `- Fix this: the build fails`, which to YAML is a mapping with one key."""
        if len(node.value) != 1 or not isinstance(key[-1], int) or self._opens(node, "{", "&"):
            return None
        label, value = node.value[0]
        properties = wanted.get("object", {}).get("properties", {})
        # A key that takes a list is not meant here, so `- History: what changed?` is text.
        keys = [*(name for name, each in properties.items() if each.get("type") != "array"), "<<"]
        if not isinstance(label, ScalarNode) or nearest(label.value, keys, _NEAR_MISS):
            return None
        start, end = value.start_mark, value.end_mark
        if start.line != node.start_mark.line or start.index < label.end_mark.index:
            return None
        if end.line == start.line and getattr(value, "style", None) not in ("|", ">"):
            text = self._text[node.start_mark.index : end.index]
        elif isinstance(value, ScalarNode) and not value.style and not self._opens(value, "&"):
            text = self._text[node.start_mark.index : start.index] + value.value
        else:
            return None
        if self._comment_after(value, key):
            self._warn_of_comment(text, key)
        elif _LIKE_A_KEY.fullmatch(label.value):
            cause = f"{label.value} is not a key here, so the model gets all of {shown(text)}"
            self._warn(key, f"{cause}. If that is meant, {QUOTE_IT}")
        return text

    def _warn_if_changed(self, node: ScalarNode, text: str, key: Key) -> None:
        """Warn of valid YAML that may not say what its author thinks."""
        source = self._text[node.start_mark.index : node.end_mark.index]
        if not node.style and self._comment_after(node, key):
            self._warn_of_comment(text, key)
        elif not node.style and source.startswith("&") and f"*{source.split()[0][1:]}" not in self._text:
            cause = f"`&` starts an anchor, so the model gets only {shown(text)}"
            self._warn(key, f"{cause}. To keep it, {QUOTE_IT}")
        elif node.style == '"' and _LIKELY_NO_ESCAPE.search(source):
            cause = f"in double quotes a backslash starts an escape, so the model gets {shown(text)}"
            self._warn(key, f"{cause}. To keep the backslash, use single quotes")

    def _warn_of_comment(self, text: str, key: Key) -> None:
        self._warn(key, f"`#` starts a comment, so the model gets only {shown(text)}. To keep the rest, {QUOTE_IT}")

    def _comment_after(self, node: Node, key: Key) -> bool:
        """Whether a comment stands where the text could have gone on: on its line, or indented on the next."""
        end = node.end_mark
        if _COMMENT.match(self._source[end.line], end.column):
            return True
        below = _COMMENT.match("".join(self._source[end.line + 1 : end.line + 2]))
        if not below:
            return False
        first = self._source[self.lines[key] - 1]
        return below.end() - 1 > len(first) - len(first.lstrip(" " if isinstance(key[-1], int) else " -"))

    def _opens(self, node: Node, *openers: str) -> bool:
        return self._text.startswith(openers, node.start_mark.index)

    def _refuse(self, key: Key, cause: str, line: int | None = None) -> None:
        self.faults.setdefault(key, Problem(keyed(key, cause), self._name, line or self.lines[key]))

    def _warn(self, key: Key, cause: str) -> None:
        self.warnings.append(Problem(keyed(key, cause), self._name, self.lines[key]))


def _is_prose(wanted: dict[str, Schema]) -> bool:
    return "contentMediaType" in wanted.get("string", {})
