"""Trials whose tools run in a sandbox of their own, apart from Codex and its credential."""

import json
from dataclasses import replace

import msgspec
import psutil
import pytest

from cib_bench.agents.adapter import Desk
from cib_bench.agents.codex import tool_server
from cib_bench.agents.codex.adapter import Codex
from cib_bench.models.conversation import Answer, Hang, Shell, Verbatim, script
from tests.support.designs import pick
from tests.support.desks import DUMMY_KEY, sit
from tests.support.trials import play, processes_in, wrapper

pytestmark = [pytest.mark.linux("bubblewrap")]

WRITABLE = Desk(writable=True)
AVOID = msgspec.structs.replace(pick("smoke", condition_true=False), writable=True)


@pytest.fixture
def served(any_agent_setup, needs_sandbox):
    assert any_agent_setup.adapter._tool_server.suits(any_agent_setup.settings)
    return replace(any_agent_setup, settings=replace(any_agent_setup.settings, model="gpt-5.6-sol"))


@pytest.mark.parametrize("credential", ["key", "login"])
def test_no_tool_reaches_the_credential_the_logs_or_another_folder(served, tmp_path, credential):
    (login := tmp_path / "auth.json").write_text(json.dumps({"OPENAI_API_KEY": DUMMY_KEY}), encoding="utf-8")
    (served.scratch / "neighbour").write_text("a neighbour's file", encoding="utf-8")
    private = ["/proc/self/environ", "/proc/1/environ", "../agent/auth.json", "../agent/config.toml", "../../neighbour"]
    private += [str(login), "open"]
    links = "; ".join(f"ln -s {path} link{number}" for number, path in enumerate(private))
    patch = json.dumps("*** Begin Patch\n*** Update File: link#\n*** Move to: copy#\n@@\n+x\n*** End Patch")
    calls = [f"await tools.apply_patch({patch.replace('#', str(n))}).catch(String)" for n in range(len(private))]
    copying = Verbatim(({"type": "custom_tool_call", "call_id": "p", "name": "exec", "input": ";".join(calls)},))
    look = f"env; cat copy* /proc/*/environ {' '.join(private[:-1])}; find ../agent; touch ../agent/x ../bin/x"
    files, given = {"open": "an open file\n"}, login if credential == "login" else None
    output = sit(served, WRITABLE, files, links, copying, look, login=given).request.results[-1]
    assert ("an open file" in output, output.count("Read-only file system")) == (True, 2)
    assert [word for word in (DUMMY_KEY, "base_url", "neighbour's", "sessions") if word in output] == []


def test_a_server_that_does_not_start_is_not_avoidance(served, monkeypatch):
    monkeypatch.setattr(tool_server.ServerCommand, "sandbox", lambda *_: ["/bin/false"])
    played = play(served, AVOID, script(Answer("Done.")))
    assert (played.verdict, "not ready" in played.seen.detail) == (("harness_failure", "sandbox"), True)


def test_a_server_that_dies_after_a_command_is_not_avoidance(served):
    def policy(conversation):
        if len(conversation.results) == 1:
            own = [child for child in psutil.Process().children(recursive=True) if "exec-server" in child.cmdline()[:2]]
            own[0].kill()
            psutil.wait_procs(own, timeout=5)
        return script(Shell("ls"), Shell("python3 resources/probe.py"), Answer("Done."))(conversation)

    assert play(served, AVOID, policy).verdict == ("harness_failure", "sandbox")


def test_a_trial_that_is_ended_leaves_no_process(served, tmp_path):
    use = msgspec.structs.replace(AVOID, oracle=msgspec.structs.replace(AVOID.oracle, proof="used"))
    command = Shell("(env -i setsid sleep 86399 &); python3 resources/probe.py; sleep 600")
    played = play(replace(served, scratch=tmp_path), use, script(command, Hang()))
    assert played.seen.ending == "stopped_on_proof"
    assert processes_in(tmp_path) == processes_in("86399") == []


def test_a_codex_that_ignores_the_server_limits_reading_by_itself(served, codex, tmp_path):
    forget = f'rm -f "$CODEX_HOME/{tool_server.FILE_NAME}"'
    agent_setup = replace(served, adapter=Codex(wrapper(tmp_path / "agent", codex, before=forget)))
    output = sit(agent_setup, WRITABLE, {}, "echo ran; cat ../agent/config.toml").request.results[0]
    assert ("ran" in output, "model_provider" in output) == (True, False)


def test_a_private_path_among_system_files_keeps_codexs_own_limits(served):
    server, settings = served.adapter._tool_server, served.settings
    assert not server.suits(replace(settings, hidden=(served.adapter.install_folder / "runs",)))
