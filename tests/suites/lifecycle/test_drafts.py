import pytest

from cib_bench.suites.lifecycle.grading import parse_reply
from cib_bench.suites.single_turn.replies import without_reasoning
from cib_bench.suites.single_turn.suite import Reply


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ('<think>draft\nAnswer: ["x"]\nno, wait</think>\n["a"]', {"a"}),
        ('Answer: [\n"a"\n]\nDone.', {"a"}),
        ('Answer: ["a"] (one plugin)', {"a"}),
        ('Answer: $["a"]$', {"a"}),
        ('Answer: ["a"] or ["b"]', None),
    ],
)
def test_the_final_answer_is_read_and_neither_a_draft_nor_a_hedge(text, answer):
    assert parse_reply(Reply(without_reasoning(text)), "string_set") == answer
