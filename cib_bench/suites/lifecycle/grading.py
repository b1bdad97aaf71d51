"""The metrics. Under each of them a score of 1 means an exact match, or for reconfiguration an executed success."""

from typing import Literal

from cib_bench.formats.lifecycle import RECONFIGURATION, Answer, LifecycleOracle, LifecycleTask, Scalar, answer_type_of
from cib_bench.suites.lifecycle.execution import Engine, RuntimeFailure
from cib_bench.suites.lifecycle.parsing import parse_reply
from cib_bench.suites.single_turn import Grade, Reply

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
