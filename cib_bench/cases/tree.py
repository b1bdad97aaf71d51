"""Cases in JSON, JSON Lines or YAML. One walk serves every shape, since the table of keys says what each key is."""

import re

from msgspec import Struct
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from cib_bench.cases.document import Branch
from cib_bench.cases.keys import PARTS, folded, truth_of
from cib_bench.cases.sheet import CaseSheet, OuterKeys, expected_in
from cib_bench.formats.errors import shown
from cib_bench.formats.fields import Prose
from cib_bench.formats.schemas import json_schema
from cib_bench.formats.yaml_nodes import Document, line_of, parse_nodes
from cib_bench.formats.yaml_values import Key, Values

_TEXTS = ("prompt", "history", "turns")
_LISTS = {"should_trigger": True, "should_not_trigger": False}
_Entries = dict[str, tuple[Node, Node]]


class _Prompt(Struct, frozen=True, kw_only=True):
    prompt: Prose | None
    id: str | None = None


class _Shapes(Struct, frozen=True, kw_only=True):
    """The schemas that single values are read by. YAML's traps are warned of only in what the model gets."""

    item: Prose | _Prompt
    prose: Prose | None
    word: str | None


def read_tree(document: Document, sheet: CaseSheet) -> None:
    tree = _CaseTree(document.text, sheet)
    tree.visit(document.root, (), OuterKeys())
    sheet.faults += tree.values.faults.values()
    sheet.warnings += tree.values.warnings


def plain_tree(text: str, sheet: CaseSheet) -> object:
    """A whole document as text, None, lists and dicts."""
    root, text = parse_nodes(text, sheet.name)
    tree = _CaseTree(text, sheet)
    value = tree.plain(root, (0,), "word")
    sheet.faults += tree.values.faults.values()
    return value


class _CaseTree:
    def __init__(self, text: str, sheet: CaseSheet) -> None:
        schema = json_schema(_Shapes)
        self._shapes = schema["$defs"][_Shapes.__name__]["properties"]
        self.values = Values(text, sheet.name, schema)
        self._sheet, self._role = sheet, sheet.keys.role

    def visit(self, node: Node, key: Key, scope: OuterKeys) -> None:
        self.values.lines.setdefault(key, line_of(node))
        if isinstance(node, SequenceNode):
            self._list(node, key, scope)
        elif isinstance(node, MappingNode):
            entries = self._entries(node, key)
            if self._has_a_prompt(entries) and not self._holds_lists(entries):
                self._sheet.close_list([] if self._row(node, entries, key, scope) else [line_of(node)], 1)
            else:
                self._section(entries, key, scope)

    def plain(self, node: Node, key: Key, shape: str) -> object:
        self.values.lines.setdefault(key, line_of(node))
        if isinstance(node, SequenceNode):
            return [self._plain_item(item, (*key, index), shape) for index, item in enumerate(node.value)]
        if isinstance(node, MappingNode):
            entries = self.values.entries(node, key)
            return {name: self.plain(value, (*key, name), shape) for name, (_, value) in entries.items()}
        return self.values.read(node, self._shapes[shape], key)

    def _plain_item(self, node: Node, key: Key, shape: str) -> object:
        is_text = shape == "prose" and may_be_text_with_a_colon(node)
        return (is_text and self._as_text(node, key)) or self.plain(node, key, shape)

    def _list(self, node: SequenceNode, key: Key, scope: OuterKeys) -> None:
        labelled = scope.answer is not None or scope.expected is not None
        if labelled:
            self.values.warn_of_commas(node, key)
        unlabelled, strays, rows = [], [], 0
        for index, item in enumerate(node.value):
            place, before = (*key, index), self._found()
            self.values.lines[place] = line_of(item)
            entries = self._entries(item, place) if isinstance(item, MappingNode) else {}
            is_row = self._has_a_prompt(entries) and not any(self._is_a_section(*each) for each in entries.items())
            if is_row and not (labelled and may_be_text_with_a_colon(item)):
                rows += 1
                if not self._row(item, entries, place, scope):
                    unlabelled.append(line_of(item))
            elif labelled and not self._holds_lists(entries):
                self._labelled_item(item, place, scope)
            else:
                self.visit(item, place, scope)
                if self._found() == before:
                    strays.append((item, any(map(_is_a_label, entries))))
        self._sheet.close_list(unlabelled, rows)
        for item, has_label in strays:
            if has_label or rows > len(unlabelled):
                self._refuse_for_its_prompt(item)

    def _labelled_item(self, node: Node, key: Key, scope: OuterKeys) -> None:
        text = self._as_text(node, key)
        if text is not None or isinstance(node, ScalarNode):
            self._sheet.add(line_of(node), {self._sheet.keys.prompt_key: text}, scope)
        elif key not in self.values.faults:
            self._refuse_for_its_prompt(node)

    def _as_text(self, node: Node, key: Key) -> str | None:
        text = self.values.read(node, self._shapes["item"], key)
        return text if isinstance(text, str) else None

    def _refuse_for_its_prompt(self, node: Node) -> None:
        cause = "prompt: the key is missing; add it, or name it in cases.fields.prompt. If this is text, quote it"
        self._sheet.refuse(line_of(node), cause)

    def _row(self, node: Node, entries: _Entries, key: Key, scope: OuterKeys) -> bool:
        values: dict[str, object] = {}
        for name, (label, value) in entries.items():
            role = self._role(name)
            self.values.lines[*key, name] = line_of(label)
            # Beside skill-creator's `query`, a `prompt` is something else.
            if (
                name == "prompt"
                and entries.keys() >= {"query", "should_trigger"}
                and self._sheet.keys.prompt_key != name
            ):
                self._sheet.note_unused(name, line_of(label))
            elif role == "files" and isinstance(value, SequenceNode):
                listed = Branch(value, (*key, name), line_of(label), self.values, self._sheet.name)
                values[name], scope = None, scope._replace(files=listed.files())
            elif role in (None, "output", "cases", "set_aside", "files"):
                values[name] = None
            else:
                values[name] = self.plain(value, (*key, name), "prose" if role in _TEXTS else "word")
        return self._sheet.add(line_of(node), values, scope)

    def _section(self, entries: _Entries, key: Key, scope: OuterKeys, named_by: tuple[str, ...] = ()) -> None:
        """A mapping that is no case, and may hold some."""
        scope, used = self._narrowed(entries, key, scope, named_by)
        for name, (label, value) in entries.items():
            place, role, before = (*key, name), self._role(name), self._found()
            self.values.lines[place] = line_of(label)
            if name in used:
                continue
            if role in _LISTS and isinstance(value, ScalarNode):
                self._refuse_a_lone_prompt(name, value, place)
                continue
            if role in _LISTS:
                self.visit(value, place, scope._replace(answer=_LISTS[role]))
                continue
            if role == "skills":
                self._skills(value, place, scope)
            elif role == "cases":
                self.visit(value, place, scope)
            elif role not in ("set_aside", "output", *_TEXTS):
                self._unknown(name, value, place, scope, beside_cases=self._holds_lists(entries))
            if self._found() == before:
                self._sheet.note_unused(name, line_of(label))

    def _unknown(self, name: str, value: Node, key: Key, scope: OuterKeys, beside_cases: bool) -> None:
        if beside_cases:  # Such as `tags` beside `prompts`, to which the label of those does not reach.
            scope = scope._replace(answer=None, expected=None)
        is_a_case = isinstance(value, MappingNode) and self._has_a_prompt(self._entries(value, key))
        self.visit(value, key, scope if is_a_case or scope.skill else scope._replace(heading=name))

    def _narrowed(
        self, entries: _Entries, key: Key, scope: OuterKeys, named_by: tuple[str, ...]
    ) -> tuple[OuterKeys, set[str]]:
        """The scope of what a section holds, and the keys that gave it."""
        words = {
            name: self.plain(value, (*key, name), "word")
            for name, (_, value) in entries.items()
            if isinstance(value, ScalarNode) or self._role(name) == "expected"
        }
        used = set()
        names = [name for name in named_by if name in words] or self._sheet.keys.candidates(words, "skill")
        if names and isinstance(skill := words[names[0]], str) and skill.strip():
            scope = scope._replace(skill=skill.strip(), heading=None)
            used.add(names[0])
        for name, word in words.items():
            role = self._role(name)
            if role in _LISTS and (truth := truth_of(str(word))) is not None and self._holds(entries, "cases"):
                scope = scope._replace(answer=truth == _LISTS[role])
                used.add(name)
            elif role == "expected" and (expected := expected_in(word)) is not None:
                scope = scope._replace(expected=expected)
                used.add(name)
        return scope, used

    def _skills(self, node: Node, key: Key, scope: OuterKeys) -> None:
        """A map from each skill to its cases, or a list whose items name their skill."""
        if isinstance(node, MappingNode):
            for name, (_, value) in self.values.entries(node, key).items():
                self.visit(value, (*key, name), OuterKeys(skill=name, answer=scope.answer))
        for index, item in enumerate(node.value if isinstance(node, SequenceNode) else ()):
            if isinstance(item, MappingNode):
                self.values.lines[*key, index] = line_of(item)
                entries = self._entries(item, (*key, index))
                if self._holds_lists(entries) or not self._has_a_prompt(entries):
                    self._section(entries, (*key, index), scope, ("path", "skill", "name", "id"))
                else:
                    self.visit(item, (*key, index), scope)

    def _refuse_a_lone_prompt(self, name: str, node: ScalarNode, key: Key) -> None:
        text = self.plain(node, key, "word")
        if isinstance(text, str) and " " in text.strip() and _is_a_label(name):
            self._sheet.refuse(
                line_of(node), f"{name}: expected a list, with `- ` before each item, found {shown(text)}"
            )
        elif text is not None:
            self._sheet.note_unused(name, line_of(node))

    def _entries(self, node: MappingNode, key: Key) -> _Entries:
        """A case may keep its prompt or its label one level down, as in `expected: {should_trigger: true}`."""
        entries = self.values.entries(node, key)
        inner: _Entries = {}
        parts = [
            name for name, (_, value) in entries.items() if folded(name) in PARTS and isinstance(value, MappingNode)
        ]
        for name in parts:
            inner |= self.values.entries(entries[name][1], (*key, name))  # type: ignore[arg-type]
        own = {name: entry for name, entry in entries.items() if name not in parts}
        return inner | own if self._has_a_prompt(inner | own) else entries

    def _has_a_prompt(self, entries: _Entries) -> bool:
        return any(
            self._role(name) == "turns" or (self._role(name) == "prompt" and not _is_a_block(value))
            for name, (_, value) in entries.items()
        )

    def _is_a_section(self, name: str, entry: tuple[Node, Node]) -> bool:
        """Whether a key of a list's item holds cases of its own, as a group's does."""
        items = entry[1].value if isinstance(entry[1], SequenceNode) else ()
        return self._role(name) in ("cases", *_LISTS) and any(
            isinstance(item, MappingNode) and any(self._role(str(label.value)) == "prompt" for label, _ in item.value)
            for item in items
        )

    def _holds_lists(self, entries: _Entries) -> bool:
        return self._holds(entries, "cases", *_LISTS)

    def _holds(self, entries: _Entries, *roles: str) -> bool:
        return any(
            self._role(name) in roles and not isinstance(value, ScalarNode) for name, (_, value) in entries.items()
        )

    def _found(self) -> int:
        return len(self._sheet.rows) + len(self._sheet.faults) + len(self._sheet.unlabelled)


def _is_a_block(node: Node) -> bool:
    """Text in brackets is not one, since it may be a prompt that lacks its quotes."""
    return isinstance(node, MappingNode | SequenceNode) and not node.flow_style


def _is_a_label(key: str) -> bool:
    """Whether it can only be a case's. `trigger` or `positive` may be a key of any file."""
    return folded(key).startswith(("should", "expectedskill"))


def may_be_text_with_a_colon(node: Node) -> bool:
    """As `- Question: why?` is. A key is one word in lower case."""
    if not isinstance(node, MappingNode) or node.flow_style or len(node.value) != 1:
        return False
    return not re.fullmatch(r"[a-z]\w*|<<", str(node.value[0][0].value))
