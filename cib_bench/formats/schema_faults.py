"""Validates values against a record's schema, and words each fault for the person who typed the file."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from cib_bench.formats.errors import advise, nearest, shown
from cib_bench.formats.schemas import Schema, alternatives
from cib_bench.formats.yaml_values import Key

_KINDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list, with `- ` before each item",
    "object": "keys with values",
}
_BOUNDS = {"minimum": "at least", "maximum": "at most", "exclusiveMinimum": "above", "exclusiveMaximum": "below"}


def schema_faults(value: object, root: Schema) -> Iterator[tuple[Key, str]]:
    """Each fault's key and cause. One may come more than once."""
    shape = {word: part for word, part in root.items() if word != "allOf"}
    return _faults(Draft202012Validator(shape).iter_errors(value), root)


def broken_rules(value: object, root: Schema) -> Iterator[tuple[Key, str]]:
    """Faults against the rules that span several keys. Each rule words its own."""
    for rule in root.get("allOf", ()):
        for error in Draft202012Validator(rule).iter_errors(value):
            broken: Any = error.schema
            yield tuple(error.absolute_path), broken["description"]


def _faults(errors: Iterable[ValidationError], root: Schema) -> Iterator[tuple[Key, str]]:
    for error in errors:
        key = tuple(error.absolute_path)
        schema: Any = error.schema
        found: Any = error.instance
        if error.validator == "anyOf":
            # Only the member of the value's own type has anything useful to say.
            inner = [each for each in error.context or () if each.path or each.validator != "type"]
            yield from _faults(inner, root) if inner else [(key, _wrong_type(found, alternatives(schema, root)))]
        elif error.validator in ("required", "additionalProperties"):
            yield from _wrong_keys(found, schema, key, root)
        else:
            yield key, _wrong_value(error, found, schema)


def _wrong_keys(found: dict[str, object], schema: Schema, key: Key, root: Schema) -> Iterator[tuple[Key, str]]:
    properties = schema["properties"]
    choices = [name for name, each in properties.items() if not each.get("deprecated")]
    closed = schema.get("additionalProperties") is False
    unknown = [name for name in found if closed and name not in properties]
    for name in unknown:
        if home := _home_of(name, root, root):
            yield (*key, name), f"unknown key here; it belongs {home}"
        else:
            hint = ". If this is text, quote it" if " " in name else ""
            yield (*key, name), f"unknown key; {advise(name, choices)}{hint}"
    mistyped = {nearest(name, choices) for name in unknown}
    for name in schema["required"]:
        if name not in found and name not in mistyped:
            values = properties[name].get("enum")
            yield (*key, name), "the key is missing" + (f"; add `{name}: {values[-1]}`" if values else "")


def _home_of(name: str, schema: Schema, root: Schema, path: tuple[str, ...] = ()) -> str | None:
    """Where a key that is indented wrongly should stand."""
    properties = alternatives(schema, root).get("object", {}).get("properties", {})
    if name in properties:
        return f"under {'.'.join(path)}" if path else "at the top level, with no indentation"
    return next(filter(None, (_home_of(name, each, root, (*path, part)) for part, each in properties.items())), None)


def _wrong_value(error: ValidationError, found: Any, schema: Schema) -> str:
    rule, limit = str(error.validator), error.validator_value
    if rule == "type":
        return _wrong_type(found, {str(limit): schema})
    if rule == "enum":
        return f"{_described(found)} is not valid; {advise(str(found), schema['enum'])}"
    if rule in _BOUNDS:
        return f"must be {_BOUNDS[rule]} {limit}, not {found}{_as_number(str(found), schema)}"
    if rule == "pattern":
        return f"{shown(found)} is not valid. {schema.get('description', '')}" if found.strip() else "must not be blank"
    if rule == "maxLength":
        return f"has {len(found):,} characters, and may have {limit}"
    if rule == "minItems" and not found:
        return "the list is empty"
    return error.message


def _wrong_type(found: object, wanted: dict[str, Schema]) -> str:
    kinds = " or ".join(_KINDS[kind] for kind in wanted if kind in _KINDS)
    if found is None:
        return f"has no value; expected {kinds}"
    hint = _as_number(found, wanted["number"]) if isinstance(found, str) and "number" in wanted else ""
    if isinstance(found, str) and "object" in wanted and re.match(r"\w+:\S", found):
        hint = "; put a space after the colon"
    return f"expected {kinds}, found {_described(found)}{hint}"


def _as_number(text: str, schema: Schema) -> str:
    """The number that a percentage or a decimal comma probably means."""
    is_share = 1 in (schema.get("maximum"), schema.get("exclusiveMaximum"))
    if not is_share or not (found := re.fullmatch(r"([0-9]+(?:[.,][0-9]+)?) ?(%?)", text)):
        return ""
    number = float(found[1].replace(",", "."))
    share = number / 100 if found[2] or number >= 2 else number
    return f"; did you mean {share:g}?" if Draft202012Validator(schema).is_valid(share) else ""


def _described(value: object) -> str:
    if isinstance(value, str):
        return shown(value)
    if isinstance(value, dict | list):
        return _KINDS["object"] if isinstance(value, dict) else "a list"
    return "an empty value" if value is None else str(value)
