import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench.suites.lifecycle.grading import parse_reply
from cib_bench.suites.single_turn.suite import Reply
from tests.support.tasks import lifecycle_task, predictions, score

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)

VALUES = st.one_of(
    st.tuples(st.just("integer"), st.integers(-9, 10**20)),
    st.tuples(st.just("scalar_sequence"), st.lists(st.integers(-9, 99), max_size=4).map(tuple)),
    st.tuples(st.just("string_set"), st.frozensets(st.sampled_from(["c_1", "p7", "s-2"]))),
)
WRAPPERS = st.sampled_from(
    [
        *["@", "**@**", "`@`", "$@$", "$$@$$", r"\(@\)", r"\( @ \).", "\n\\[\n@\n\\]", "\n```text\n@\n```"],
        *[r"\boxed{@}", r"$\boxed{@}$.", r"**\(\boxed{\text{@}}\)**", "\n$$\n\\boxed{@}\n$$"],
    ]
)
LABELS = st.sampled_from(["", "Answer: ", "Answer: 99\nNo.\n**Final answer:** ", "So.\n### Answer\n", "Answer\uff1a"])
REMARKS = st.sampled_from(
    ["", "\n\nTo check this answer: add 1 and 2.", "\nVerifying the answer:\n```\n98\n```", "\nWhy this answer: 97"]
)


@seeded
@given(VALUES, LABELS, WRAPPERS, REMARKS)
def test_decoration_and_closing_remarks_change_nothing(typed, label, wrapper, remark):
    answer_type, value = typed
    written = json.dumps(sorted(value) if isinstance(value, frozenset) else value)
    assert parse_reply(Reply(label + wrapper.replace("@", written) + remark), answer_type) == value


@seeded
@given(st.lists(st.sampled_from([*"${}[]`*\n. 3\\", "\\boxed{", "Answer:", "check the answer:", "```"])).map("".join))
def test_no_text_raises_and_whatever_the_public_rules_read_is_read(text):
    public, own = (parse_reply(Reply(text), "integer", strict=strict) for strict in (True, False))
    assert public is None or own is not None


@pytest.mark.parametrize(
    ("text", "answer_type", "value"),
    [
        (r"The final answer is $\boxed{3}$.", "integer", 3),
        ("Answer: 3. To check this answer: count them.", "integer", 3),
        ("Answer: 3\nTo check this answer: count. Wrong!\nAnswer: 4", "integer", 4),
        (r'Answer: $\{\text{"a\_1"},\ "b"\}$', "string_set", {"a_1", "b"}),
        ("Answer: [\u201ca\u20111\u201d]. Nothing else stops.", "string_set", {"a-1"}),
        (r"Answer: $\emptyset$", "string_set", set()),
        (r"Answer: $\left[1,\, 2\right]$", "scalar_sequence", (1, 2)),
        (r"Answer: \[1, 2\]", "scalar_sequence", (1, 2)),
        (r"Answer: \boxed{3} or \boxed{4}", "integer", None),
        ("\\boxed{3}\nAnswer: I cannot tell", "integer", None),
        ("Answer: 3\nThat is wrong. The real answer: unknown", "integer", None),
        (r"Answer: $3 \cdot 4$", "integer", None),
        ("Answer: 3\u00b2", "integer", None),
    ],
)
def test_what_is_and_is_not_an_answer(text, answer_type, value):
    assert parse_reply(Reply(text), answer_type) == value


@pytest.mark.parametrize(("extras", "wanted"), [({"format": "cib-lifecycle/1"}, 1), ({}, 0)])
def test_a_task_in_the_public_format_keeps_the_public_rules(extras, wanted):
    assert score([lifecycle_task("a", [1], **extras)], predictions(a=r"Answer: \boxed{[1]}")).score.rate == wanted


@pytest.mark.parametrize("unit", ["\\boxed{", "$", "```", "check the answer:", "\\text{", " ", "[", "\\["])
def test_a_model_that_repeats_itself_costs_little_time(unit):
    start = time.process_time()
    assert parse_reply(Reply("Answer:" + unit * 50_000 + "?"), "integer") is None
    assert time.process_time() - start < 3
