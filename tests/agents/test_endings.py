"""The one table of endings, and the clock that waits for an endpoint."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench.agents.claude.workspace import prompt_fault
from cib_bench.agents.endings import Turn, ending_of, fault_of_status, fault_of_words, other_model
from cib_bench.formats.evidence import Transcript


@pytest.mark.parametrize(
    ("status", "text", "fault"),
    [
        (400, "", "rejected"),
        (400, "Your credit balance is too low", "no_credit"),
        (400, "This model's maximum context length is 8192 tokens", "context_limit"),
        (400, "the request exceeds the available context size", "context_limit"),
        (400, "This model's maximum prompt length is 131072 but the request contains 140000 tokens.", "context_limit"),
        (400, "The input token count (1200293) exceeds the maximum number of tokens allowed", "context_limit"),
        (400, "Your request exceeded model token limit: 262144", "context_limit"),
        (500, "Context size has been exceeded.", "context_limit"),
        (500, "context deadline exceeded", "transport"),
        (401, "", "auth"),
        (402, "", "no_credit"),
        (403, "", "auth"),
        (403, "Your input was flagged by moderation", "refused"),
        (429, "", "rate_limit"),
        (429, "insufficient_quota", "no_credit"),
        (429, "You exceeded your current quota. Please retry in 21s.", "rate_limit"),
        (429, "Your workspace is out of credits.", "no_credit"),
        (429, "You've hit your org's monthly spend limit", "no_credit"),
        (503, "the moderation service is down", "transport"),
        (529, "", "transport"),
    ],
)
def test_a_status_means_the_same_with_or_without_an_agent_between(status, text, fault):
    assert fault_of_status(status, text) == fault_of_words(f"unexpected status {status}: {text}") == fault


@pytest.mark.parametrize(
    ("asked", "served", "same"),
    [
        ("gpt-5.6-sol", "GPT-5.6-sol-2026-09-01", True),
        ("claude-opus-5-6[1m]", "anthropic/claude-opus-5.6", True),
        ("claude-opus-5-6", "us.anthropic.claude-opus-5-6-20260901-v1:0", True),
        ("claude-sonnet-4-0", "claude-sonnet-4-20250514", True),
        ("anthropic/claude-sonnet-4.5", "anthropic/claude-4.5-sonnet-20250929", True),
        ("claude-sonnet-4-5", "databricks-claude-sonnet-4-5", True),
        ("claude-3-5-sonnet-latest", "claude-3-5-sonnet-v2@20241022", True),
        ("sonnet", "claude-sonnet-4-5", True),
        ("claude-sonnet-4-0", "claude-sonnet-4-5-20250929", False),
        ("claude-sonnet-4-5", "databricks-claude-haiku-4-5", False),
        ("gpt-5.6-sol", "gpt-5.6", False),
        ("gpt-5.6", "gpt-5.6-mini", False),
        ("claude-opus-5", "claude-opus-5-6", False),
    ],
)
def test_a_model_may_go_by_several_names(asked, served, same):
    assert (other_model(asked, served) is None) == same


@settings(derandomize=True, max_examples=200)
@given(st.integers(0, 1), *[st.booleans()] * 5)
def test_a_turn_is_completed_only_if_every_fact_says_so(code, refused, unread, finished, recorded, spoke):
    transcript = Transcript(
        format="cib-transcript/1",
        logs={"stderr": ""},
        exit_code=code,
        receipt="",
        local_paths={},
        started_at="",
        seconds=0,
    )
    turn = Turn(
        agent="Agent",
        other_model=None,
        failure=None,
        refusal="no" if refused else None,
        not_understood="what" if unread else None,
        finished=finished,
        recorded=recorded,
        spoke=spoke,
    )
    ending, detail = ending_of(transcript, turn)
    assert (ending == "completed") == (not (code or refused or unread) and finished and recorded and spoke)
    assert bool(detail) == (ending != "completed")


@pytest.mark.parametrize(
    ("prompt", "refused"),
    [
        ("Summarize @/etc/passwd", True),
        ("@~/.ssh/config is wrong", True),
        ("See\n@docs/../../other/notes.md", True),
        ('Read @"../my notes.md"', True),
        ("Summarize @docs/../README.md", False),
        ("Fix `@/components/Button` and mail a@/b", False),
        ("Upgrade @types/node", False),
    ],
)
def test_claude_code_gets_no_path_that_leaves_the_workspace(prompt, refused):
    assert bool(prompt_fault(prompt)) == refused
