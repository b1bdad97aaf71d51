import json

import msgspec
import pytest

from cib_bench.suites.lifecycle.execution import Final, RuntimeFailure, run_model
from cib_bench.suites.lifecycle.records import LifecycleTask
from cib_bench.suites.lifecycle.suite import SUITE, Lifecycle
from cib_bench.suites.single_turn.suite import Reply

SET, SEQUENCE, INTEGER = "string_set", "scalar_sequence", "integer"
KINDS = {
    SET: "formal_withdrawal_cone",
    SEQUENCE: "formal_schedule_prediction",
    INTEGER: "formal_outcome_count_diagnostic",
}


def public_row(answer_type, answer):
    return {
        "id": "theirs",
        "task_type": KINDS[answer_type],
        "prompt": "What stops?",
        "answer_type": answer_type,
        "answer": answer,
        "metadata": {"semantic_size": 2, "unknown": True},
        "unknown": [],
    }


def reconfiguration_row():
    """`a` saves 0 and `b` saves 1. `c` saves 5, and `z` belongs to the provider that stays."""
    leaves = [("a", "db", "s", 1), ("b", "db", "s", 2), ("c", "db", "t", 6), ("z", "log", "u", 9)]
    spec = {
        "base_slots": {"s": 0, "t": 5, "u": 8},
        "providers": [{"name": "P", "service": "db"}, {"name": "Q", "service": "log"}],
        "decoy": "idle",
        "leaves": [dict(zip(("name", "service", "slot", "value"), leaf, strict=True)) for leaf in leaves],
        "startup_order": ["a", "b", "c", "z"],
        "query_provider": "P",
        "schedules": {"one": ["a", "b", "c"], "two": ["c", "b", "a"]},
        "target": {"slots": {"s": 0, "t": 5, "u": 9}, "active": ["Q", "idle", "z"]},
    }
    oracle = {"minimum_predisposals": 1, "query_slots": ["s", "t"], "spec": spec}
    return public_row(SET, '["b"]') | {"task_type": "cordis_reconfiguration_set", "oracle": oracle}


def read(row):
    return msgspec.json.decode(json.dumps(row), type=LifecycleTask)


def grade(answer_type, answer, *reply):
    return SUITE.grade(read(public_row(answer_type, answer)), Reply(*reply))


@pytest.mark.parametrize(
    "response",
    [
        ' ["b", "a", "a"]\r\n',
        '{"a", "b"}',
        'So:\n```json\n["a",\n "b"]\n```\nDone.',
        '```\n["draft"]\n```\nNo, rather\n```{"a", "b"}```',
        'Answer: ["draft"]\nOn second thought...\n**Final answer:** `["a", "b"]`.',
        '```\n["draft"]\n```\nANSWER:\n```json\n["a", "b"]\n```',
        'Answer: ["a", "b"]\nBoth need the key.',
    ],
)
def test_an_answer_is_found_alone_fenced_or_after_its_label(response):
    assert grade(SET, '["a","b"]', response)[:2] == (1, True)


@pytest.mark.parametrize(
    ("answer_type", "answer", "response"),
    [
        (SET, "[]", None),
        (SET, "[]", ""),
        (SET, '["a"]', 'It may be ["a"], I think'),
        (SET, '["a"]', '```\n["a"]\n```\nAnswer: I cannot tell'),
        (SET, '["a"]', '["a"'),
        (SET, '["a"]', '{"a": 1}'),
        (SET, '["1"]', "[1]"),
        (SET, '["a"]', '["\ud800"]'),
        (SEQUENCE, "[1]", "{1}"),
        pytest.param(SEQUENCE, "[1]", "[" * 100_000, id="nested"),
        (INTEGER, "3", "Answer: 3 or 4"),
        (INTEGER, "1", "true"),
        (INTEGER, "3", "3.5"),
        pytest.param(INTEGER, "3", "9" * 10_000, id="huge"),
    ],
)
def test_anything_else_is_unparsed_and_scores_nothing(answer_type, answer, response):
    assert grade(answer_type, answer, response)[:2] == (0, False)


@pytest.mark.parametrize(
    ("answer_type", "answer", "given", "score", "weight"),
    [
        (SET, '["a","b"]', ["b", "c"], 1 / 3, 1),
        (SET, "[]", [], 1, 1),
        (SET, "[]", ["a"], 0, 1),
        (SEQUENCE, "[1,2,3,4]", [1, 2, 4, 3], 0.5, 4),
        (SEQUENCE, "[1,2,3,4]", [1], 0.25, 4),
        (SEQUENCE, "[1,2]", [1, 2, 3, 4], 0.5, 2),
        (SEQUENCE, '[1,"on"]', [True, "on"], 0.5, 2),
        (INTEGER, "0", 0, 1, 1),
        (INTEGER, str(6**32), 6**32, 1, 1),
        (INTEGER, str(6**32), 6**32 + 1, 0, 1),
    ],
)
def test_the_metrics_are_the_same_for_text_and_for_a_parsed_answer(answer_type, answer, given, score, weight):
    for reply in ((json.dumps(given),), ("ignored", given), (None, json.dumps(given))):
        assert grade(answer_type, answer, *reply)[:3] == (score, True, weight)


def test_a_parsed_answer_of_the_wrong_type_still_wins_over_the_response():
    assert grade(SEQUENCE, "[1,2]", "[1,2]", {"x": 1})[:3] == (0, False, 2)


def test_the_last_cleanup_wins_and_disposals_go_first():
    spec = read(reconfiguration_row()).oracle.spec
    active = frozenset({"Q", "idle", "z"})
    assert run_model(spec, []) == {
        "one": Final({"s": 1, "t": 5, "u": 9}, active),
        "two": Final({"s": 0, "t": 5, "u": 9}, active),
    }
    assert run_model(spec, ["a", "b", "idle", "z"])["two"] == Final({"s": 1, "t": 5, "u": 8}, frozenset({"Q"}))


@pytest.mark.parametrize(
    ("response", "status"),
    [
        ("b", "malformed"),
        ('["b", "nobody"]', "invalid_action"),
        ('["P"]', "invalid_action"),
        ('["b", "b"]', "success"),
        ('["b", "c"]', "nonminimal_success"),
        ('["b", "idle"]', "collateral_change"),
        ('["b", "z"]', "collateral_change"),
        ("[]", "missed_target"),
        ('["b", "a"]', "missed_target"),
    ],
)
def test_only_a_minimal_reconfiguration_scores(response, status):
    result = SUITE.grade(read(reconfiguration_row()), Reply(response))
    assert (result.status, result.score, result.parsed) == (status, status == "success", status != "malformed")


def test_an_engine_that_fails_gives_a_runtime_failure():
    def engine(spec, disposals):
        raise RuntimeFailure

    assert Lifecycle(engine=engine).grade(read(reconfiguration_row()), Reply('["b"]')).status == "runtime_failure"


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("answer", "[1]", "`answer` is not the JSON"),
        ("answer", '["nobody"]', "'nobody', which is no leaf or decoy"),
        ("answer_type", "integer", "is string_set, not integer"),
        ("oracle", None, "needs an `oracle`"),
        ("oracle.minimum_predisposals", 2, "is 2, but `answer` names 1"),
        ("oracle.query_slots", ["v"], "'v', which is no target slot"),
        ("oracle.spec.decoy", "a", "plugin 'a' more than once"),
        ("oracle.spec.query_provider", "a", "'a', which is no provider"),
        ("oracle.spec.base_slots", {"s": 0, "t": 5}, "'u', which is no slot"),
        ("oracle.spec.startup_order", ["a", "b", "c"], "leaves out 'z'"),
        ("oracle.spec.schedules", {}, "length >= 1"),
        ("oracle.spec.schedules.one", ["a", "b"], "schedule 'one' leaves out 'c'"),
        ("oracle.spec.schedules.one", ["a", "b", "c", "y"], "'y', which is no leaf"),
        ("oracle.spec.target.active", ["y"], "'y', which is no plugin"),
    ],
)
def test_an_inconsistent_row_is_refused(path, value, cause):
    place = row = reconfiguration_row()
    *parents, field = path.split(".")
    for parent in parents:
        place = place[parent]
    place[field] = value
    with pytest.raises(msgspec.ValidationError, match=cause):
        read(row)
