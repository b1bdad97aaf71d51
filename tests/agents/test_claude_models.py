"""The model and effort of a run on Claude Code, which the real binary is asked for."""

import json
import os
from pathlib import Path

import pytest

from cib_bench.formats.errors import SetupError
from cib_bench.models.prices import list_price
from cib_bench.runner.agent_setup import open_agent
from cib_bench.runner.options import RunOptions
from tests.support.checks import write_files


@pytest.fixture
def choose(monkeypatch):
    if not (agents := os.environ.get("CIB_TEST_AGENTS")):
        pytest.skip("it needs Claude Code: run `.ci/install-agents DIR` and set CIB_TEST_AGENTS=DIR")

    def choose(settings, variables, **flags):
        write_files({Path.home() / ".claude/settings.json": json.dumps(settings)})
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        binary = Path(agents, "claude/node_modules/.bin/claude")
        with open_agent(RunOptions(backend="claude-code", agent_bin=binary, **flags)) as agent_setup:
            return agent_setup

    return choose


KEY = {"ANTHROPIC_API_KEY": "dummy"}
OWN = {"model": "sonnet", "modelSettings": {"claude-sonnet-5-6": {"effortLevel": "high"}}}


@pytest.mark.parametrize(
    ("settings", "variables", "flags", "said"),
    [
        ({}, {}, {}, "claude-opus-5-6 (Claude Code's default), reasoning effort medium (Claude Code's default)"),
        (OWN, {}, {}, "claude-sonnet-5-6 (from SETTINGS), reasoning effort high (from SETTINGS)"),
        (
            OWN,
            {"ANTHROPIC_MODEL": "haiku", "CLAUDE_CODE_EFFORT_LEVEL": "low"},
            {},
            "claude-haiku-5-5 (from ANTHROPIC_MODEL), reasoning effort low (from CLAUDE_CODE_EFFORT_LEVEL)",
        ),
        (
            {"effortLevel": "low"},
            {},
            {"model": "claude-opus-4-7"},
            "claude-opus-4-7, reasoning effort low (from SETTINGS)",
        ),
        (OWN, {}, {"model": "opus", "reasoning_effort": "max"}, "claude-opus-5-6, reasoning effort max"),
        (
            {"model": "sonnet", "env": {"ANTHROPIC_DEFAULT_SONNET_MODEL": "claude-sonnet-4-5"}},
            {},
            {},
            "claude-sonnet-4-5 (from SETTINGS), reasoning effort none (Claude Code's default)",
        ),
    ],
)
def test_the_model_is_the_users_own_by_its_full_name_and_has_a_price(choose, settings, variables, flags, said):
    agent_setup = choose(settings, KEY | variables, **flags)
    assert agent_setup.describe_model() == said.replace("SETTINGS", str(Path.home() / ".claude/settings.json"))
    assert list_price(agent_setup.agent.model)


def test_a_subscriber_has_another_default_which_also_has_a_price(choose):
    model = choose({}, {"CLAUDE_CODE_OAUTH_TOKEN": "dummy"}).agent.model
    assert model == "claude-sonnet-5-6"
    assert list_price(model)


def test_only_a_vendors_model_is_refused_for_being_unknown(choose):
    with pytest.raises(SetupError, match=r"(?s)does not know the model claude-opus-99.*claude update.*claude-opus-5-6"):
        choose({}, KEY, model="claude-opus-99")
    assert choose({}, KEY, model="qwen3").agent.model == "qwen3"
