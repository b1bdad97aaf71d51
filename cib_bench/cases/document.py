"""A JSON or YAML document for the readers of named formats: its values by key, each with its line."""

from pathlib import Path
from typing import Self

from msgspec import Struct
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from cib_bench.cases.attached import WrittenFile
from cib_bench.cases.keys import truth_of
from cib_bench.formats import limits
from cib_bench.formats.errors import InputError, shown
from cib_bench.formats.fields import Prose
from cib_bench.formats.schemas import json_schema
from cib_bench.formats.text import decode_text, read_bytes
from cib_bench.formats.yaml_file import refuse
from cib_bench.formats.yaml_nodes import Document, line_of, parse_nodes
from cib_bench.formats.yaml_values import Key, Values, keyed


class _Leaves(Struct, frozen=True, kw_only=True):
    prose: Prose | None
    word: str | None


class Branch:
    """One value. A key that is absent gives an empty part, and a value of the wrong type raises `InputError`."""

    def __init__(self, node: Node | None, key: Key, line: int, values: Values, file: str) -> None:
        self.node, self.line, self.values, self.file, self._key = node, line, values, file, key
        self._entries: dict[str, tuple[Node, Node]] | None = None

    @classmethod
    def of(cls, document: Document, file: str) -> Self:
        return cls(document.root, (), line_of(document.root), Values(document.text, file, _SCHEMA), file)

    @classmethod
    def load(cls, path: Path) -> Self:
        file = str(path)
        return cls.of(parse_nodes(decode_text(read_bytes(path, limits.YAML_BYTES), file), file), file)

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, SequenceNode)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, MappingNode)

    def names(self) -> list[str]:
        """Return its keys. What is no mapping has none."""
        return list(self._mapping())

    def __contains__(self, name: str) -> bool:
        return name in self._mapping()

    def __getitem__(self, name: str) -> "Branch":
        label, node = self._mapping().get(name, (None, None))
        return Branch(node, (*self._key, name), line_of(label) if label else self.line, self.values, self.file)

    def items(self) -> list["Branch"]:
        """Return the items of a list. A single value stands for a list of one."""
        if isinstance(self.node, SequenceNode):
            nodes = enumerate(self.node.value)
            return [Branch(node, (*self._key, index), line_of(node), self.values, self.file) for index, node in nodes]
        return [self] if self.is_mapping or self.word() else []

    def word(self) -> str:
        return self.text().strip()

    def words(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (item.word() for item in self.items()))))

    def text(self, shape: str = "word") -> str:
        if self.node is None:
            return ""
        if not isinstance(self.node, ScalarNode):
            raise self.error("expected text, and found a list or a mapping; if this is text, quote it")
        self.values.lines[self._key] = self.line
        text = self.values.read(self.node, _SCHEMA["$defs"][_Leaves.__name__]["properties"][shape], self._key)
        self._raise_faults()
        return str(text or "")

    def plain(self) -> object:
        """Return it as text, lists and dicts."""
        if self.is_mapping:
            return {name: self[name].plain() for name in self.names()}
        return [item.plain() for item in self.items()] if self.is_list else self.text()

    def prompt(self) -> str:
        if not (text := self.text("prose")).strip():
            raise self.error("the prompt is missing or blank; write one, or delete the case")
        return text

    def truth(self) -> bool | None:
        if self.node is not None and truth_of(self.word()) is None:
            raise self.error(f"expected true or false, found {shown(self.word())}")
        return truth_of(self.word())

    def files(self, base: Path | None = None) -> tuple[WrittenFile, ...]:
        """Return a list in which each item is a path, or has a `path` with a `content` or a `source`."""
        return tuple(item._file(base) for item in self.items())

    def error(self, cause: str) -> InputError:
        return InputError(keyed(self._key, cause), self.file, self.line)

    def _file(self, base: Path | None) -> WrittenFile:
        if not self.is_mapping:
            return WrittenFile(self.word(), base=base)
        if not (path := self["path"].word()):
            raise self["path"].error("the key is missing; say where the file goes")
        if "content" in self:
            return WrittenFile(target=path, content=self["content"].text())
        return WrittenFile(self["source"].word() or path, path, base=base)

    def _mapping(self) -> dict[str, tuple[Node, Node]]:
        if self._entries is None:
            self._entries = self.values.entries(self.node, self._key) if isinstance(self.node, MappingNode) else {}
            self._raise_faults()
        return self._entries

    def _raise_faults(self) -> None:
        """Each is raised once, so that a reader can go on to the next case."""
        faults = list(self.values.faults.values())
        self.values.faults.clear()
        refuse(faults)


_SCHEMA = json_schema(_Leaves)
