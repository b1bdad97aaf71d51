"""Finds the answer in a reply, and scores it. Nothing is guessed from prose.

Under each metric a score of 1 means an exact match, or for reconfiguration an executed success.
"""

import re
from collections import deque
from collections.abc import Iterator
from typing import Literal

import msgspec

from cib_bench.suites.lifecycle.execution import Engine, RuntimeFailure
from cib_bench.suites.lifecycle.records import (
    ANSWER_SHAPES,
    RECONFIGURATION,
    Answer,
    AnswerType,
    LifecycleOracle,
    LifecycleTask,
    Scalar,
    answer_type_of,
    decode_answer,
)
from cib_bench.suites.single_turn.replies import plain_characters, unwrapped
from cib_bench.suites.single_turn.suite import Grade, Reply

_LABEL = re.compile(r"answer\*{0,2}:", re.IGNORECASE)
_LANGUAGE = re.compile(r"[A-Za-z]*")
_BRACKETED = re.compile(r"[\s*`$]*(\[[^][]*\]|\{[^{}]*\})\$?[ \t]*(\n|\Z|\()")
_DECORATION = " \t\r\n*`"

# "To check this answer:" speaks of an answer that was given. It gives none.
_REMARK_OR_LABEL = re.compile(
    r"(?P<remark>\b(?:(?:check|verif|confirm|validat|test|explain|explanation|justif|prov(?:e|ing)\b)[a-z]{0,9}"
    r"(?: of| for)?|why|about|behind|notes? on|reason(?:s|ing)? for) (?:this|that|the|my|our) (?:final )?)?"
    r"answer\*{0,2}:|^#{1,6} (?:final )?answer[ \r]*+$",
    re.IGNORECASE | re.MULTILINE,
)
_OPENING_VALUE = re.compile(
    r"[\s*]*+(\$\$.*?\$\$|\\\[.*?\\\]|```.*?```)[ \t\r*.]*+(?:\n|\Z)|[\s*`]*+(\[[^][]*+\]|\{[^{}]*+\})[*`]*+\.\s",
    re.DOTALL,
)
_BOX = re.compile(r"\\boxed ?\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}")

Status = Literal[
    "malformed",
    "invalid_action",
    "runtime_failure",
    "success",
    "nonminimal_success",
    "collateral_change",
    "missed_target",
]

_METRICS = {"string_set": "jaccard", "scalar_sequence": "position_accuracy", "integer": "exact_match"}


def parse_reply(reply: Reply, answer_type: AnswerType, *, strict: bool = False) -> Answer | None:
    """The reply's answer, or None if it holds none of this type. `strict` takes only the public benchmark's forms."""
    given = (reply.response or "") if reply.parsed_answer is None else reply.parsed_answer
    if isinstance(given, float) and given.is_integer() and not strict:
        given = int(given)  # One blank answer makes pandas save a whole column of counts as floats.
    if not isinstance(given, str):  # A row's own `answer` is a string too.
        try:
            return msgspec.convert(given, ANSWER_SHAPES[answer_type])
        except msgspec.ValidationError:
            return None
    for candidate in _public_candidates(given) if strict else _candidates(given):
        bare = candidate.lstrip(_DECORATION).rstrip(_DECORATION + ".")
        if answer_type == "string_set" and bare.startswith("{") and bare.endswith("}"):
            bare = f"[{bare[1:-1]}]"
        if (answer := decode_answer(bare, answer_type)) is not None:
            return answer
    return None


def _public_candidates(text: str) -> Iterator[str]:
    """Where the answer may be. Only the last label and the last fence count, so that a draft is never scored."""
    yield text
    if label := deque(_LABEL.finditer(text), maxlen=1):
        text = text[label[0].end() :]
        yield from _after_label(text)
    yield from _last_fence(text)


def _candidates(text: str) -> Iterator[str]:
    """The same places and the last box, each as it stands and then undecorated. Closing remarks are passed over."""
    labelled, stated = _statement(plain_characters(text))
    yield text
    places = [*(_after_label(stated) if labelled else [stated]), *_last_fence(stated), *_last_box(stated)]
    for place in places:
        yield place
        yield unwrapped(place)
        yield unwrapped(place.replace("\\[", "[").replace("\\]", "]"))  # Markdown's escapes, and not LaTeX's.
    if labelled and (opening := _OPENING_VALUE.match(stated)):
        yield unwrapped(opening[1] or opening[2])
    yield from _public_candidates(text)


def _statement(text: str) -> tuple[bool, str]:
    """Whether there is a label, and the text from the last one up to the sentence that remarks on the answer."""
    start, end = 0, len(text)
    for found in _REMARK_OR_LABEL.finditer(text):
        if not found["remark"]:
            start, end = found.end(), len(text)
        elif end == len(text):
            end = max(start, *(text.rfind(mark, start, found.start()) for mark in ("\n", ". ")))
    return start > 0, text[start:end]


def _after_label(text: str) -> Iterator[str]:
    yield text
    yield text.lstrip(_DECORATION).partition("\n")[0]
    if closed := _BRACKETED.match(text):
        yield closed[1]


def _last_fence(text: str) -> Iterator[str]:
    if blocks := text.split("```")[1:-1:2]:
        yield _LANGUAGE.sub("", blocks[-1], count=1)


def _last_box(text: str) -> Iterator[str]:
    """Two boxes on one line that differ are a hedge, and no answer."""
    start = text.rfind("\\boxed")
    if start < 0 or not (box := _BOX.match(text, start)):
        return
    line_before = text[text.rfind("\n", 0, start) + 1 : start]
    if "\\boxed" not in line_before.replace(box[0], ""):
        yield box[0]


def metric(kind: str) -> str:
    return "executed_success" if kind == RECONFIGURATION else _METRICS[answer_type_of(kind)]


def grade(task: LifecycleTask, reply: Reply, engine: Engine) -> Grade:
    given = parse_reply(reply, task.answer_type, strict=task.in_public_format)
    parsed = given is not None
    if task.task_type == RECONFIGURATION:
        assert task.oracle is not None
        status = _execute(task.oracle, given, engine) if isinstance(given, frozenset) else "malformed"
        return Grade(float(status == "success"), parsed, status=status)
    expected = task.expected()
    weight = max(1, len(expected)) if isinstance(expected, tuple) else 1
    return Grade(_similarity(expected, given), parsed, weight)


def _similarity(expected: Answer, given: Answer | None) -> float:
    if isinstance(expected, frozenset) and isinstance(given, frozenset) and (union := expected | given):
        return len(expected & given) / len(union)
    if isinstance(expected, tuple) and isinstance(given, tuple) and (positions := max(len(expected), len(given))):
        # Over the longer of the two, or else extra values would leave a wrong answer with the score of an exact one.
        return sum(map(_same, expected, given)) / positions
    return float(expected == given)


def _same(expected: Scalar, given: Scalar) -> bool:
    return expected == given and isinstance(expected, bool) == isinstance(given, bool)  # To Python, true is 1.


def _execute(oracle: LifecycleOracle, names: frozenset[str], engine: Engine) -> Status:
    spec, target = oracle.spec, oracle.spec.target
    if not names.issubset([spec.decoy, *spec.startup_order]):
        return "invalid_action"
    try:
        by_label = engine(spec, sorted(names))
    except RuntimeFailure:
        return "runtime_failure"
    finals = [by_label[label] for label in spec.schedules]
    wrong_slots = {slot for final in finals for slot, value in target.slots.items() if final.slots[slot] != value}
    if not wrong_slots and all(final.active.issuperset(target.active) for final in finals):
        return "success" if len(names) <= oracle.minimum_predisposals else "nonminimal_success"
    return "collateral_change" if wrong_slots.isdisjoint(oracle.query_slots) else "missed_target"
