"""From YAML text to PyYAML's nodes, within limits, with syntax errors worded for people."""

import re
from collections import deque
from collections.abc import Collection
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
_QUOTED_CHARS = 200


def compose(text: str, name: str, keys: Collection[str]) -> yaml.Node:
    """The root of the file's one document. Scalars are left as text. The valid `keys` only sharpen messages."""
    if found := _UNWRITABLE.search(text):
        code = f"{ord(found[0]):04X}"
        cause = f"the invisible character U+{code} cannot stand in YAML; delete it, or write \\u{code} in double quotes"
        raise InputError(cause, name, text.count("\n", 0, found.start()) + 1)
    composer = _Composer(text, name, keys)
    try:
        return composer.only_document()
    except yaml.MarkedYAMLError as error:
        raise composer.explain(error) from None
    except (ValueError, OverflowError):
        raise InputError("an escape here names no character", name, composer.line + 1) from None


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


class _Composer(yaml.BaseLoader):
    """PyYAML's own parser and not libyaml, which some installations lack, so that a file reads alike everywhere."""

    def __init__(self, text: str, name: str, keys: Collection[str]) -> None:
        super().__init__(text)
        self._keys = keys
        self._file = name
        self._lines = text.split("\n")
        self._spaced = _AFTER_INDENTATION.sub(lambda line: (line[1] or "") + line[2].replace("\t", " "), text) + "\0"
        self._depth = self._values = self._chars = 0
        self._anchored: dict[str, tuple[int, int]] = {}
        self._quoted_lines = (0, 0)

    def peek(self, index: int = 0) -> str:
        """YAML allows a tab anywhere but in indentation, and PyYAML does not. Values are still cut from the text."""
        return self._spaced[self.pointer + index]

    def fetch_flow_scalar(self, style: str) -> None:
        """Note where the latest quoted text opens and closes, since a stray quote shows only after the next one."""
        opens = self.line
        super().fetch_flow_scalar(style)
        self._quoted_lines = (opens, self.line)

    def only_document(self) -> yaml.Node:
        root = None
        while self.check_node():
            line = self._next_event().start_mark.line
            node = self.get_node()
            if node is None or node.value == "":  # As after a closing `---`.
                continue
            if root:
                raise self._fault("a second document starts here; the file must hold only one", line)
            root = node
        if root is None:
            raise InputError("the file is empty", self._file)
        return root

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        event = self._next_event()
        line = event.start_mark.line
        if getattr(event, "tag", None):
            raise self._fault(f"`!` starts a YAML tag, and tags are not read. {self._if_text(line)}", line)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchored:
                cause = f"`*{event.anchor}` is an alias, but no complete anchor above has that name"
                raise self._fault(f"{cause}. {self._if_text(line)}", line)
            self._grow(*self._anchored[event.anchor], line)
            return super().compose_node(parent, index)

        if self._depth >= limits.YAML_DEPTH:
            raise self._fault(f"the file is nested more than {limits.YAML_DEPTH} levels deep", line)
        values, chars = self._values, self._chars
        self._grow(1, len(getattr(event, "value", "")), line)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if event.anchor:
            self._anchored[event.anchor] = (self._values - values, self._chars - chars)
        return node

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
            cause = f"YAML reads {_culprit(_lead_and_value(source, self._keys)[1])} as syntax. {self._if_text(line)}"
        else:
            cause = (
                f"this line does not fit those above it ({problem}). Check the indentation, and that each key has a "
                "colon and a space after it. Text of several lines goes under `|`"
            )
        return self._fault(cause, line)

    def _next_event(self) -> Any:
        return self.peek_event()  # type: ignore[no-untyped-call]

    def _grow(self, values: int, chars: int, line: int) -> None:
        self._values += values
        self._chars += chars
        if self._values > limits.YAML_VALUES or self._chars > limits.YAML_BYTES:
            most = f"{limits.YAML_VALUES:,} values or {limits.YAML_BYTES // limits.MIB} MiB of text"
            raise self._fault(f"the file holds more than {most}, counting each alias in full", line)

    def _if_text(self, line: int) -> str:
        return f"If this is text, {quoting(self._lines[line], self._keys)}"

    def _fault(self, cause: str, line: int) -> InputError:
        return InputError(cause, self._file, line + 1)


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
