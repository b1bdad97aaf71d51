import msgspec
import pytest

from cib_bench.agents.readings import corrected_reply
from cib_bench.formats.evidence import EvidenceRow
from tests.support.tasks import evidence, hierarchy_task

RAW = {"answer": "<think>8</think>\n7"}
LOST = {"ending": "transport", "detail": "the reply has no content", "answer": None}
UNREAD = {"ending": "unknown_format", "detail": "got `object` - at `$.usage.cost`", "answer": None}
CODEX = {"name": "codex", "version": "1", "backend": "direct-codex", "model": "m", "scripted": None, "sandboxed": True}
AGENTS = {"suite": "routing", "agent": CODEX}


@pytest.mark.parametrize(
    ("stored", "today", "follows"),
    [
        ({}, RAW, True),
        ({"answer": ""}, LOST, True),
        (UNREAD, {"usage": {"input_tokens": 1, "output_tokens": 1}}, True),
        ({}, {"ending": "context_limit", "detail": "the server cut the prompt", "answer": None}, True),
        ({"answer": "8"}, RAW, False),
        ({}, LOST, False),
        (LOST, {}, False),
        (AGENTS, RAW | AGENTS, False),
    ],
)
def test_only_what_the_first_reader_wrote_is_corrected(stored, today, follows):
    row = evidence([hierarchy_task("a")], ["7"])[0]
    stored, today = (msgspec.convert(row | change, EvidenceRow) for change in (stored, today))
    assert (corrected_reply(stored, today) == today) is follows
