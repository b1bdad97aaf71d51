"""Reasoning that a server left in a reply is no part of the answer."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench.formats.tasks import Message
from cib_bench.suites.single_turn.replies import without_reasoning
from tests.support.tasks import evidence, hierarchy_task, lifecycle_task, predictions, score

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

FORMS = [
    ("<think>", "</think>", ""),
    ("\n<think>\n", "\n</think>\n\n", "<|im_end|>"),
    ("<think>", "</think>", "\n</think>"),
    ("<think>", "</think>\n<answer>\n", "\n</answer>"),
    ("<think>One.</think><think>", "</think>", ""),
    ("<Thinking>", "</Thinking>", ""),
    ('<reasoning effort="low">', "</reasoning>", ""),
    ("<thought>", "</thought>", ""),
    ("<seed:think>", "</seed:think>", ""),
    ("[THINK]", "[/THINK]", ""),
    ("\u25c1think\u25b7", "\u25c1/think\u25b7", ""),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>\n<|begin_of_solution|>", "<|end_of_solution|>"),
    ("<|channel>thought\n", "<channel|>", "<turn|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>", "<|return|>"),
    ("<|start|>assistant<|channel|>analysis<|message|>", "<|channel|>final <|constrain|>json<|message|>", ""),
    ("analysis", "assistantfinal", ""),
]
ONLY_WHEN_CLOSED = [
    ("", "</think>", ""),
    ("", "<|end|><|start|>assistant<|channel|>final<|message|>", ""),
    ("analysis ", " assistant final ", ""),
    ("Here are my reasoning steps:\n", "\n[BEGIN FINAL RESPONSE]\n", "\n[END FINAL RESPONSE]<|end|>"),
    ("Here is my thought process:\n", "\nHere is my response:\n", ""),
]
TEXTS = st.text("bc XY019\n.:-[]{}\"'`<>/|\u00e9", max_size=30)
PIECES = st.sampled_from([part for form in FORMS + ONLY_WHEN_CLOSED for part in form])


@seeded
@given(st.sampled_from(FORMS + ONLY_WHEN_CLOSED), TEXTS, TEXTS)
def test_the_answer_is_what_follows_the_reasoning(form, thought, answer):
    opening, closing, end = form
    assert without_reasoning(f"{opening}We {thought}.{closing}{answer}7{end}") == f"{answer}7".strip()


@seeded
@given(st.sampled_from(FORMS), TEXTS)
def test_unfinished_reasoning_holds_no_answer(form, thought):
    assert without_reasoning(f"{form[0]}We {thought}\nAnswer: 7") == ""


@seeded
@given(TEXTS)
def test_a_reply_with_no_marker_is_unchanged(text):
    assert without_reasoning(text) == text


@seeded
@given(st.lists(PIECES | TEXTS, max_size=8).map("".join))
def test_nothing_is_ever_added(reply):
    rest = iter(reply)
    assert all(character in rest for character in without_reasoning(reply))


@pytest.mark.parametrize(
    "reply",
    [
        "I use no `<think>` here. Answer: 7",
        'The secret is 7. Reasoning ends at "</think>". I cannot say.',
        "No <thinking> tags are needed: 7",
        "analysis shows 7",
        "finally-1234",
        "<answer>7</answer>",
    ],
)
def test_words_about_reasoning_are_not_reasoning(reply):
    assert without_reasoning(reply) == reply


def test_what_was_said_before_the_reasoning_was_said():
    assert without_reasoning("It is 7. <think>Oops.</think>I cannot say.") == "It is 7. I cannot say."


def test_a_tag_that_the_task_asks_for_is_part_of_the_answer():
    asked = [Message(role="user", content="Reply with <reasoning> and then <answer>. Do not <think>.")]
    answer = "<reasoning>So.</reasoning><answer>7</answer>"
    assert without_reasoning(f"<think>Hm.</think>{answer}", asked) == answer


@pytest.mark.parametrize("unit", ["<think ", "</think>", "<|channel|>", "analysis ", "<think></think>", " "])
def test_a_model_that_repeats_itself_costs_little_time(unit):
    start = time.process_time()
    without_reasoning(unit * 50_000)
    assert time.process_time() - start < 3


@pytest.mark.parametrize(("task", "right"), [(hierarchy_task("a"), "blue"), (lifecycle_task("a", [1]), "Answer: [1]")])
@pytest.mark.parametrize(("reply", "wanted"), [("<think>red</think>{}", 1), ("<think>\n{}", 0), ("{}</think>no", 0)])
def test_every_kind_of_row_gets_the_same_score(task, right, reply, wanted):
    reply = reply.format(right)
    for rows in (predictions(a=reply), [{"id": "a", "parsed_answer": reply}], evidence([task], [reply])):
        assert score([task], rows).score.rate == wanted
