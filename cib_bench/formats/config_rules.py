"""Which keys of a config go together. The rules are JSON Schema, so an editor and the reader apply the same ones."""

from collections.abc import Iterator
from itertools import combinations

from cib_bench.formats.schemas import Schema

_SUBJECTS = ("condition", "skill", "agents_md")
_MINIMUMS = ("minimum_required_use_rate", "minimum_avoided_unnecessary_use_rate")
_TEXT: Schema = {"type": "string"}
_SET: Schema = {"not": {"enum": [None, []]}}


def config_rules() -> Schema:
    return {"allOf": [*_subject_rules(), *_case_rules(), *_confidence_rules()]}


def _subject_rules() -> Iterator[Schema]:
    condition, skill, agents_md = subjects = [_has(f"instruction.{key}", _TEXT) for key in _SUBJECTS]
    yield _refuse("instruction", "needs one of `condition`, `skill` and `agents_md`", {"not": {"anyOf": subjects}})
    for first, second in combinations(_SUBJECTS, 2):
        cause = f"cannot stand beside `{first}`; a check tests exactly one of `condition`, `skill` and `agents_md`"
        yield _refuse(f"instruction.{second}", cause, _has(f"instruction.{first}", _TEXT), value=_TEXT)

    cause = "needs `resource` beside it: the script or document that the file routes to"
    yield _refuse("instruction.agents_md", cause, {"not": _has("instruction.resource", _TEXT)}, value=_TEXT)

    own: Schema = {"anyOf": [skill, agents_md]}
    cause = "goes only with `skill` or `agents_md`; a `condition` is tried on files that cib makes"
    for key in (
        "instruction.resource",
        "instruction.workspace",
        "instruction.other_skills",
        "workspace",
        "other_skills",
    ):
        yield _refuse(key, cause, condition, {"not": own})
    cause = "goes only with `condition`; your own file is tested as it is written, so delete this key"
    for key in ("instruction.placement", "instruction.policy"):
        yield _refuse(key, cause, own, {"not": condition})
    for key in ("workspace", "other_skills"):
        yield _refuse(f"instruction.{key}", "is also at the top level; give it once", _has(key, _SET))


def _case_rules() -> Iterator[Schema]:
    no_file = {"not": _has("cases.file", _TEXT)}
    one_short = {"not": _has("cases", {"required": ["required", "unnecessary"]})}
    yield _refuse("cases", "needs both `required` and `unnecessary`, or a `file`", no_file, one_short)
    for kind in ("required", "unnecessary"):
        yield _refuse(f"cases.{kind}", "the list is empty", no_file, value={"const": []})
    yield _refuse("cases.encoding", "goes only with `file`", no_file)


def _confidence_rules() -> Iterator[Schema]:
    number: Schema = {"type": "number"}
    cause = "no interval can clear a minimum of 1.0"
    for key in _MINIMUMS:
        advice = f"{cause}; write a lower one, such as 0.8, or leave `confidence` out"
        yield _refuse(f"thresholds.{key}", advice, _has("thresholds.confidence", number), value={"const": 1})
    both = " and ".join(f"`{key}: 0.8`" for key in _MINIMUMS)
    advice = f"{cause}, which is the default; give both minimums, such as {both}, or leave `confidence` out"
    yield _refuse("thresholds.confidence", advice, {"not": _has("thresholds", {"required": list(_MINIMUMS)})})


def _refuse(key: str, cause: str, *when: Schema, value: Schema = _SET) -> Schema:
    """If all of `when` hold, `key` may not have such a `value`. The reader gives the description as the cause."""
    then: Schema = {"not": value, "description": cause}
    for part in reversed(key.split(".")):
        then = {"properties": {part: then}}
    return {"if": {"allOf": list(when)}, "then": then}


def _has(key: str, value: Schema) -> Schema:
    for part in reversed(key.split(".")):
        value = {"type": "object", "required": [part], "properties": {part: value}}
    return value
