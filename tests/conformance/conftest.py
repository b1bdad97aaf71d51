"""Every test here runs on every backend, with its real binary.

pip brings only the bundled Codex. `.ci/install-agents DIR` installs the others, and CIB_TEST_AGENTS=DIR turns them on.

Promptfoo only starts Codex, at several times the cost. A test of how Codex's own logs are read or scored is therefore
marked `not_on("promptfoo")`. Tests of starting, stopping, turns, faults and isolation run on it. A whole check that
tests the runner, and not the reading of logs, needs only one version of Codex and one kind of model.
"""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pytest

from cib_bench.runner.agent_setup import open_agent


class Subject(NamedTuple):
    backend: str
    model: str
    binary: str | None = None
    """Within CIB_TEST_AGENTS; None for the bundled Codex."""
    path: tuple[str, ...] = ()
    """Folders within CIB_TEST_AGENTS that it needs on PATH."""


NEWER_CODEX = "codex/node_modules/.bin/codex"

# Codex gives an unknown model a shell tool, and a known one only a JavaScript tool.
SUBJECTS = {
    "bundled-unknown": Subject("direct-codex", "unknown-model"),
    "bundled-known": Subject("direct-codex", "gpt-5.6-sol"),
    "npm-unknown": Subject("direct-codex", "unknown-model", NEWER_CODEX, ("node/bin",)),
    "npm-known": Subject("direct-codex", "gpt-5.6-sol", NEWER_CODEX, ("node/bin",)),
    "promptfoo": Subject("promptfoo-codex-sdk", "gpt-5.6-sol", None, ("node/bin", "promptfoo/node_modules/.bin")),
    "claude": Subject("claude-code", "scripted", "claude/node_modules/.bin/claude", ("node/bin", "sandbox/bin")),
}


def pytest_collection_modifyitems(items):
    """Leave out the subjects that a test's `not_on` marks name."""

    def is_wanted(item):
        subject = item.callspec.params.get("subject") if hasattr(item, "callspec") else None
        return not any(subject in mark.args for mark in item.iter_markers("not_on"))

    items[:] = filter(is_wanted, items)


@pytest.fixture
def tmp_path():
    """Trials run in it, and pytest's own is too long for the sockets of Claude Code's sandbox."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder).resolve()


@pytest.fixture(scope="module", params=SUBJECTS)
def subject(request, options):
    """Options for one backend, with what it needs on PATH."""
    chosen, agents = SUBJECTS[request.param], os.environ.get("CIB_TEST_AGENTS")
    if chosen.path and not agents:
        pytest.skip("it needs an agent from npm: run `.ci/install-agents DIR` and set CIB_TEST_AGENTS=DIR")
    with pytest.MonkeyPatch.context() as patch:
        for folder in reversed(chosen.path):
            patch.setenv("PATH", str(Path(agents, folder)), prepend=os.pathsep)
        binary = Path(agents, chosen.binary) if chosen.binary else options.agent_bin
        yield replace(options, backend=chosen.backend, model=chosen.model, agent_bin=binary)


@pytest.fixture(scope="module")
def agent_setup(subject):
    with open_agent(replace(subject, scripted="never")) as agent_setup:
        yield agent_setup


@pytest.fixture
def agent_flags(subject):
    flags = ["--backend", subject.backend, "--model", subject.model, "--agent-bin", str(subject.agent_bin)]
    return flags + ["--no-sandbox"] * subject.no_sandbox
