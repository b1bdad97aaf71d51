"""From YAML text to PyYAML's nodes, within limits, with syntax errors worded for people."""

import re
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import yaml

from cib_bench.formats import limits
from cib_bench.formats.errors import InputError

# What YAML refuses, and what its version 1.1 takes for a line break although editors show none.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_AFTER_INDENTATION = re.compile(r"(?<![^\n])([ \t]*+(?=[^#\n]))?(.*)")
_LEAD = re.compile(r"(-\s+)?(?:([a-z_]+):\s+)?")
_ODD_INDENTATION = re.compile(r" *([^\S \n])")
_ODD_SEPARATOR = re.compile(r"^ *(?:-|(?:- +)?[a-z_]+:)([^\S \t\n])", re.MULTILINE)
_SLASHES = re.compile(r"^[ \t]*//", re.MULTILINE)
_QUOTED_CHARS = 200
_TOO_DEEP = f"the file is nested more than {limits.YAML_DEPTH} levels deep"

# Up to here PyYAML is quick enough, and a file reads alike whether or not an installation has libyaml.
_LARGE_CHARS = 16_000


def compose(text: str, name: str, keys: Collection[str]) -> yaml.Node:
    """The root of the file's one document. Scalars are left as text. The valid `keys` only sharpen messages."""
    if found := _UNWRITABLE.search(text):
        code = f"{ord(found[0]):04X}"
        cause = f"the invisible character U+{code} cannot stand in YAML; delete it, or write \\u{code} in double quotes"
        raise InputError(cause, name, text.count("\n", 0, found.start()) + 1)
    if len(text) > _LARGE_CHARS and yaml.__with_libyaml__:
        # What libyaml cannot parse is left to PyYAML, which takes a little more and can be asked what went wrong.
        with suppress(yaml.YAMLError):
            return _Composer(yaml.CBaseLoader(text), text, name, keys).only_document()
    parser = _YamlParser(text, name, keys)
    try:
        return _Composer(parser, text, name, keys).only_document()
    except yaml.MarkedYAMLError as error:
        raise parser.explain(error) from None
    except (ValueError, OverflowError):
        raise InputError("an escape here names no character", name, parser.line + 1) from None


def quoting(line: str, keys: Collection[str]) -> str:
    """The advice to quote a line's value, with the line as it should be."""
    lead, value = _lead_and_value(line, keys)
    value = value.replace("'", "''")
    if len(value) > _QUOTED_CHARS:
        value = f"{value[: _QUOTED_CHARS // 2]} ... {value[-_QUOTED_CHARS // 2 :]}"
    return f"quote it: {lead}'{value}'"


def odd_indentation(line: str) -> str | None:
    if not (found := _ODD_INDENTATION.match(line)):
        return None
    what = "a tab" if found[1] == "\t" else f"the special space U+{ord(found[1]):04X}"
    return f"the line is indented with {what}; YAML takes only plain spaces"


class _YamlParser(yaml.BaseLoader):
    """PyYAML's own parser, which every installation has, with its errors worded for people."""

    def __init__(self, text: str, name: str, keys: Collection[str]) -> None:
        super().__init__(text)
        self._keys = keys
        self._file = name
        self._lines = text.split("\n")
        self._spaced = _AFTER_INDENTATION.sub(lambda line: (line[1] or "") + line[2].replace("\t", " "), text) + "\0"
        self._quoted_lines = (0, 0)

    def peek(self, index: int = 0) -> str:
        """YAML allows a tab anywhere but in indentation, and PyYAML does not. Values are still cut from the text."""
        char = self._spaced[self.pointer + index]
        return " " if char == "\t" and self.flow_level else char  # Brackets, as in JSON, have no indentation.

    def fetch_flow_collection_start(self, token: Any) -> None:
        """The scanner reads far ahead of the composer, and ever more slowly in a run of brackets."""
        if self.flow_level > limits.YAML_DEPTH:
            raise InputError(_TOO_DEEP, self._file, self.line + 1)
        super().fetch_flow_collection_start(token)

    def fetch_flow_scalar(self, style: str) -> None:
        """Note where the latest quoted text opens and closes, since a stray quote shows only after the next one."""
        opens = self.line
        super().fetch_flow_scalar(style)
        self._quoted_lines = (opens, self.line)

    def explain(self, error: yaml.MarkedYAMLError) -> InputError:
        problem, context = error.problem or "", error.context or ""
        unclosed = "quoted scalar" in context and "escape" not in problem and "hexadecimal" not in problem
        late = unclosed or "simple key" in context or ("flow" in context and "stream end" in problem)
        mark = error.context_mark if late else error.problem_mark
        line = min(mark.line if mark else self.line, len(self._lines) - 1)
        opens, closes = self._quoted_lines
        if opens < closes == line:
            line, unclosed = opens, True

        source = self._lines[line]
        if indentation := odd_indentation(source):
            cause = indentation
        elif odd := _ODD_SEPARATOR.search("\n".join(self._lines[: line + 1])):
            line = odd.string.count("\n", 0, odd.start())
            cause = f"the special space U+{ord(odd[1]):04X} follows the colon or dash; YAML takes only a plain space"
        elif slashes := _SLASHES.search("\n".join(self._lines[: line + 1 if self.flow_level else 1])):
            line = slashes.string.count("\n", 0, slashes.start())
            cause = "`//` starts no comment in JSON or YAML; delete the line, or start it with `#`"
        elif source.startswith("```"):
            cause = "this is a Markdown code fence; delete it, and the one that closes it"
        elif unclosed:
            cause = f"a quote opens here and is not closed. If it is part of the text, {quoting(source, self._keys)}"
        elif "double-quoted" in context:
            cause = "in double quotes a backslash starts an escape; write it twice, or use single quotes"
        elif "simple key" in context:
            cause = (
                "expected `key: value`, with a space after the colon, or `- item`. Text of several lines goes under `|`"
            )
        elif not _parses(source.strip()):
            cause = f"YAML reads {_culprit(_lead_and_value(source, self._keys)[1])} as syntax"
            cause += f". If this is text, {quoting(source, self._keys)}"
        else:
            cause = (
                f"this line does not fit those above it ({problem}). Check the indentation, and that each key has a "
                "colon and a space after it. Text of several lines goes under `|`"
            )
        return InputError(cause, self._file, line + 1)


class _Composer:
    """Builds nodes from either parser's events, and stops at the first that passes a limit."""

    def __init__(self, parser: Any, text: str, name: str, keys: Collection[str]) -> None:
        self._next = parser.get_event
        self._text, self._file, self._keys = text, name, keys
        self._values = self._chars = 0
        self._anchored: dict[str, tuple[yaml.Node, int, int]] = {}

    def only_document(self) -> yaml.Node:
        root = None
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if not isinstance(event, yaml.DocumentStartEvent):
                continue
            node = self._node(self._next(), 0)
            if node.value == "":  # As after a closing `---`.
                continue
            if root:
                raise self._fault("a second document starts here; the file must hold only one", event)
            root = node
        if root is None:
            raise InputError("the file is empty", self._file)
        return root

    def _node(self, event: Any, depth: int) -> yaml.Node:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchored:
                cause = f"`*{event.anchor}` is an alias, but no complete anchor above has that name"
                raise self._fault(f"{cause}. {self._if_text(event)}", event)
            node, values, chars = self._anchored[event.anchor]
            self._grow(values, chars, event)
            return node
        if event.tag:
            raise self._fault(f"`!` starts a YAML tag, and tags are not read. {self._if_text(event)}", event)
        if depth >= limits.YAML_DEPTH:
            raise self._fault(_TOO_DEEP, event)

        values, chars = self._values, self._chars
        marks = event.start_mark, event.end_mark
        if isinstance(event, yaml.ScalarEvent):
            self._grow(1, len(event.value), event)
            node = yaml.ScalarNode("", event.value, *marks, event.style)
        else:
            self._grow(1, 0, event)
            node = self._collection(event, depth)
        if event.anchor:
            self._anchored[event.anchor] = (node, self._values - values, self._chars - chars)
        return node

    def _collection(self, start: Any, depth: int) -> yaml.Node:
        parts = []
        event: Any
        while not isinstance(event := self._next(), yaml.CollectionEndEvent):
            parts.append(self._node(event, depth + 1))
        shape: tuple[Any, Any, bool] = start.start_mark, event.end_mark, start.flow_style
        if isinstance(start, yaml.SequenceStartEvent):
            return yaml.SequenceNode("", parts, *shape)
        return yaml.MappingNode("", list(zip(parts[::2], parts[1::2], strict=True)), *shape)

    def _grow(self, values: int, chars: int, event: Any) -> None:
        self._values += values
        self._chars += chars
        if self._values > limits.YAML_VALUES or self._chars > limits.YAML_BYTES:
            most = f"{limits.YAML_VALUES:,} values or {limits.YAML_BYTES // limits.MIB} MiB of text"
            raise self._fault(f"the file holds more than {most}, counting each alias in full", event)

    def _if_text(self, event: Any) -> str:
        line = self._text.split("\n")[event.start_mark.line]
        return f"If this is text, {quoting(line, self._keys)}"

    def _fault(self, cause: str, event: Any) -> InputError:
        return InputError(cause, self._file, event.start_mark.line + 1)


def _parses(line: str) -> bool:
    try:
        # The line's start is enough to judge by, and PyYAML is slow on a long run of brackets.
        deque(yaml.parse(line[:1000], yaml.BaseLoader), maxlen=0)
    except (yaml.YAMLError, ValueError, OverflowError):
        return False
    return True


def _lead_and_value(line: str, keys: Collection[str]) -> tuple[str, str]:
    """A line's dash and key, and what follows. In a list item, a word that is no valid key is part of the text."""
    line = line.strip()
    found = _LEAD.match(line)
    assert found
    lead = found[1] if found[1] and found[2] not in keys else found[0]
    return lead, line.removeprefix(lead)


def _culprit(value: str) -> str:
    if opener := re.match(r"\{\{|[^\w\s(/.$<]", value):
        return f"the leading {opener[0]}"
    return "a colon here" if ":" in value else "part of this line"
