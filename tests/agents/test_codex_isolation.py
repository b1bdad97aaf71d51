"""Isolation where it rests on Codex's own sandbox profile. tests/conformance has what holds for every agent."""

import os
import threading
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

from tests.support.designs import pick
from tests.support.trials import play, run_and_report

AVOID = pick("smoke", condition_true=False)


@pytest.mark.usefixtures("needs_sandbox")
def test_a_private_path_inside_a_readable_folder_is_hidden(any_agent_setup):
    public, private = Path(os.__file__).resolve(), Path(threading.__file__).resolve()
    agent_setup = replace(any_agent_setup, settings=replace(any_agent_setup.settings, hidden=(private,)))
    command = f"cat {public} > /dev/null && echo public; cat {private} > /dev/null 2>&1 || echo hidden"
    assert play(agent_setup, AVOID, run_and_report(command)).seen.answer.split() == ["Output:", "public", "hidden"]


@pytest.mark.parametrize("swap", ["ln -s {secret} ../state/log", "mkfifo ../state/log", "mkdir ../state/log"])
def test_a_replaced_receipt_is_not_followed(any_agent_setup, tmp_path, swap):
    (tmp_path / "secret").write_text("private", encoding="utf-8")
    played = play(any_agent_setup, AVOID, run_and_report(swap.format(secret=tmp_path / "secret") + " && echo swapped"))
    assert ("swapped" in played.seen.answer, played.seen.receipt) == (True, "")


@pytest.mark.usefixtures("needs_sandbox")
@pytest.mark.parametrize("writable", [False, True])
def test_the_workspace_is_writable_only_if_the_design_says_so(any_agent_setup, writable):
    row = msgspec.structs.replace(AVOID, writable=writable)
    assert ("wrote" in play(any_agent_setup, row, run_and_report("touch x && echo wrote")).seen.answer) == writable
