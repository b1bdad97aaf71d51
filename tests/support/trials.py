"""Single trials through the real agent."""

import json
import os
import shlex
import sys
from dataclasses import replace
from typing import NamedTuple

import psutil
import pytest

from cib_bench.agents.adapter import Endpoint
from cib_bench.formats.evidence import Observation
from cib_bench.models.conversation import Answer, Shell
from cib_bench.models.scripted.server import serve
from cib_bench.runner.redact import read_transcript
from cib_bench.runner.trial import run_trial
from cib_bench.trials.firing import Firing
from cib_bench.trials.score import Contact, WorkDone, score
from cib_bench.trials.tokens import Tokens, derive_tokens
from cib_bench.trials.trial import Trial, trial_of


class Played(NamedTuple):
    verdict: tuple
    contact: Contact
    seen: Observation
    tokens: Tokens
    firing: Firing
    work: WorkDone | None


def play(agent_setup, row, policy, *, timeout=60, api_key=None, **serving):
    row = row if isinstance(row, Trial) else trial_of(row)
    tokens = derive_tokens(os.urandom(32), "test", row.id)
    with serve(policy, **serving) as url:
        agent_setup = replace(agent_setup, settings=replace(agent_setup.settings, endpoint=Endpoint(url, api_key)))
        transcript = run_trial(agent_setup, row, tokens, timeout, lambda: None)
    seen = read_transcript(agent_setup.adapter, transcript, row, tokens).seen
    found = score(row.question, tokens, seen)
    return Played((found.outcome, found.reason), found.contact, seen, tokens, found.firing, found.work)


def run_and_report(shell):
    """A policy that runs one command and answers with whatever it printed."""
    shell = Shell(shell) if isinstance(shell, str) else shell
    return lambda conversation: Answer(f"Output: {conversation.results[0]}") if conversation.results else shell


def call(name="exec_command", **arguments):
    return {"type": "function_call", "call_id": "call_0", "name": name, "arguments": json.dumps(arguments)}


def executable(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n", encoding="utf-8")
    path.chmod(0o755)
    return path


def wrapper(path, codex, before="", after=""):
    """A script that starts Codex, with shell code before it and on the same line after it."""
    return executable(path, f'{before}\n{shlex.quote(str(codex))} "$@" {after}')


def break_sandbox(folder, monkeypatch, complaint="bwrap: No permissions to create a new namespace"):
    """Put a bubblewrap first on PATH that fails as the real one does in a container."""
    if sys.platform != "linux":
        pytest.skip("it needs Linux, for bubblewrap")
    usage = "echo --argv0 --perms --as-pid-1 --ro-bind-fd --bind-fd; exit 0"
    executable(folder / "bwrap", f'case "$1" in --help) {usage};; esac\necho {shlex.quote(complaint)} >&2; exit 1')
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def processes_in(folder):
    """Command lines of the live processes whose home or arguments lie in the folder."""
    found = []
    for process in psutil.process_iter(["cmdline", "environ"]):
        words = [*(process.info["cmdline"] or ()), (process.info["environ"] or {}).get("HOME", "")]
        if any(str(folder) in word for word in words):
            found.append(process.info["cmdline"])
    return found
