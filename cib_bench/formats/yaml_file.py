"""The one reader of YAML. It gives a typed record, or every fault with its file, line and key."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from cib_bench.formats import limits
from cib_bench.formats.errors import InputError, Problem
from cib_bench.formats.schema_faults import broken_rules, schema_faults
from cib_bench.formats.schemas import json_schema
from cib_bench.formats.text import decode_text, read_bytes
from cib_bench.formats.yaml_nodes import parse_nodes
from cib_bench.formats.yaml_values import Key, Values, keyed

T = TypeVar("T")


@dataclass(frozen=True)
class Places:
    """Where each value of a file stands, so that a later check can name the line too."""

    file: str
    lines: dict[Key, int]

    def line(self, key: Key) -> int:
        """For a key that was left out, the line of the nearest one above it."""
        return self.lines[key] if key in self.lines else self.line(key[:-1])

    def problem(self, key: Key, cause: str) -> Problem:
        return Problem(keyed(key, cause), self.file, self.line(key))


@dataclass(frozen=True)
class YamlFile(Generic[T]):
    record: T
    content: bytes
    """The file as it was read."""
    places: Places
    warnings: list[Problem]


def read_yaml(path: Path, record: type[T]) -> YamlFile[T]:
    name, content = os.fspath(path), read_bytes(path, limits.YAML_BYTES)
    parsed, places, warnings = parse_yaml(decode_text(content, name), name, record)
    return YamlFile(parsed, content, places, warnings)


def parse_yaml(text: str, name: str, record: Any) -> tuple[Any, Places, list[Problem]]:
    """The record, which may be of any type that `msgspec` takes, with its places and warnings."""
    schema = json_schema(record)
    root, text = parse_nodes(text, name)
    values = Values(text, name, schema)
    value = values.read(root, schema)
    places = Places(name, values.lines)

    faults = dict(values.faults)
    for key, cause in schema_faults(value, schema):
        if len(faults) > limits.PROBLEMS:
            break
        if key[:-1] not in values.faults:  # What could not be read has no parts to find fault with.
            faults.setdefault(key, places.problem(key, cause))
    # A mistyped key or value may be what a rule misses, so a rule speaks only of what is sound in itself.
    unsound = {key[:length] for key in faults for length in range(len(key) + 1)}
    for key, cause in broken_rules(value, schema):
        if key not in unsound:
            faults.setdefault(key, places.problem(key, cause))
    refuse(list(faults.values()))
    return msgspec.convert(value, record), places, values.warnings


def refuse(problems: list[Problem]) -> None:
    """Raise the problems, if there are any, in the order of their files and lines."""
    if not problems:
        return
    listed = sorted(problems, key=lambda problem: (problem.file != problems[0].file, problem.line or 0))[
        : limits.PROBLEMS
    ]
    if len(problems) > len(listed):
        listed.append(Problem("there are more faults than these", listed[0].file))
    raise InputError.of(listed)
