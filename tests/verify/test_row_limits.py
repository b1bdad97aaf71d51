"""A small file whose values would fill the memory is refused before any of them is built."""

import gzip
import io
import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench import InputError, verify
from cib_bench.formats import limits
from cib_bench.formats.reader import has_too_many_values
from cib_bench.serve.service import Service, ServiceError
from tests.support.evidence import perfect_evidence
from tests.support.tasks import DESIGN, SUBMISSION, as_lines, evidence, hierarchy_task, score

TASKS = [hierarchy_task("a")]
LISTS = b"[" + b"[]," * 2_000_000 + b"[]]"
TEXTS = b"[" + b'"ab",' * 1_000_000 + b'""]'
LONG = b'"' + b"," * (limits.REPLY_CHARS + 1) + b'"'
TOO_MANY, TOO_LONG = "more than 250,000 JSON values", "longer than 4,000,000 characters"
PREDICTION, EVIDENCE = {"id": "a", "response": "blue"}, evidence(TASKS, ["blue"])[0]


def with_value(row, key, value):
    return json.dumps(row | {key: "@"}).encode().replace(b'"@"', value)


def peak_of_refusing(content, cause, **design):
    DESIGN.write_bytes(as_lines(TASKS))
    SUBMISSION.write_bytes(gzip.compress(content, 1))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            verify(SUBMISSION, **(design or {"design": DESIGN}))
        return tracemalloc.get_traced_memory()[1] / len(content)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("row", "key", "value", "cause"),
    [
        pytest.param(PREDICTION, "parsed_answer", LISTS, TOO_MANY, id="parsed_answer"),
        pytest.param(PREDICTION, "parsed_answer", LONG, TOO_LONG, id="parsed_answer as text"),
        pytest.param(PREDICTION, "response", LONG, TOO_LONG, id="response"),
        pytest.param({"id": "a"}, "format", LISTS, "neither `response` nor", id="format"),
        pytest.param(EVIDENCE, "delivered", TEXTS, TOO_MANY, id="delivered"),
        pytest.param(EVIDENCE, "answer", LONG, TOO_LONG, id="answer"),
    ],
)
def test_no_field_is_built_before_it_is_refused(row, key, value, cause):
    assert peak_of_refusing(with_value(row, key, value), cause) < 8


def test_a_repeated_key_hides_nothing():
    content = b'{"id": "z", "parsed_answer": ' + LISTS + b', "parsed_answer": 1}'
    assert peak_of_refusing(content, "unknown id") < 8


def test_routing_evidence_has_the_same_limit():
    assert peak_of_refusing(with_value(perfect_evidence()[0], "delivered", TEXTS), TOO_MANY, split="smoke") < 8


def test_the_server_has_the_same_limit():
    with pytest.raises(ServiceError, match=TOO_MANY):
        Service().verify_submission(io.BytesIO(gzip.compress(with_value(PREDICTION, "parsed_answer", LISTS), 1)))


def test_ignored_keys_and_commas_in_texts_do_not_count():
    assert score(TASKS, [PREDICTION | {"logprobs": [0] * 300_000}]).score.rate == 1
    assert score(TASKS, [EVIDENCE | {"delivered": ['\\",[{' * 300_000]}]).score.rate == 1


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(st.text('\\",[{a', max_size=8), min_size=1, max_size=12))
def test_values_are_counted_exactly_whatever_their_texts_hold(texts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "ROW_VALUES", 6)
        patch.setattr("cib_bench.formats.reader._BUFFER_BYTES", 5)
        assert has_too_many_values(json.dumps(texts).encode()) == (len(texts) > 6)
