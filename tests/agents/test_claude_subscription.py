"""The real Claude Code with a subscription's token, and behind a company's certificates."""

import json
import os
import ssl
import tempfile
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from cib_bench.cli import main
from cib_bench.models.conversation import Answer, HttpError, Shell, script
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import _ModelServer, serve
from cib_bench.runner.agent_setup import open_agent
from cib_bench.runner.trial import run_trial
from cib_bench.trials.tokens import derive_tokens
from cib_bench.trials.trial import trial_of
from tests.action.job import Job
from tests.action.test_action import this_python
from tests.support.checks import write_config, write_files
from tests.support.designs import pick
from tests.support.evidence import read_rows
from tests.support.login import tls_context

VARIABLE, TOKEN = "CLAUDE_CODE_OAUTH_TOKEN", "dummy-token-123456"
AVOID = pick("smoke", condition_true=False)
DONE = Answer("Done.")
LIMIT = {"status": "rejected", "reset": "2209032000", "representative-claim": "five_hour"}


@pytest.fixture
def tmp_path():
    """Pytest's own is too long for the sockets of Claude Code's sandbox."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder).resolve()


@pytest.fixture
def claude(options, monkeypatch):
    if not (agents := os.environ.get("CIB_TEST_AGENTS")):
        pytest.skip("it needs Claude Code: run `.ci/install-agents DIR` and set CIB_TEST_AGENTS=DIR")
    monkeypatch.setenv("PATH", f"{agents}/sandbox/bin", prepend=os.pathsep)
    monkeypatch.setenv(VARIABLE, TOKEN)
    return replace(options, agent_bin=Path(agents, "claude/node_modules/.bin/claude"), api_key_env=VARIABLE)


def check(claude, url, *flags):
    agent = ["--agent-bin", str(claude.agent_bin), *["--no-sandbox"] * claude.no_sandbox]
    return main(["check", "--base-url", url, "--api-key-env", VARIABLE, "--output-dir", "run", *agent, *flags])


def stored():
    return b"".join(file.read_bytes() for file in Path("run").rglob("*") if file.is_file())


@pytest.mark.usefixtures("needs_sandbox")
def test_the_token_signs_requests_and_reaches_no_command_hook_or_record(claude):
    # In hex, so that masking could not hide a leak.
    look = "{ env; cat /proc/*/environ; } 2> /dev/null | tr '\\0' '\\n' | grep -a 'OAUTH\\|dummy' | od -An -tx1"
    write_files({"project/look.sh": f'echo "$1 saw [$({look})]"'})
    hook = {"SessionStart": [{"hooks": [{"type": "command", "command": "sh look.sh hook"}]}]}
    write_files({"project/.claude/settings.json": json.dumps({"hooks": hook})})
    write_files({"project/.claude/skills/notes/SKILL.md": "---\nname: notes\ndescription: Write notes.\n---\nWrite.\n"})
    cases = {"required": ["Write notes."], "unnecessary": ["Sing."]}
    instruction = {"skill": "project/.claude/skills/notes"}
    write_config(Path("cib.yaml"), instruction=instruction, workspace="project", cases=cases, execution={"hooks": True})
    with serve(script(Shell("sh look.sh command"), DONE), api_key=TOKEN) as url:
        check(claude, url)
    rows = read_rows(Path("run/evidence.jsonl"))
    assert {row["steps"][0]["output"] for row in rows} == {"command saw []"}
    assert b"hook saw []" in stored()
    assert TOKEN.encode() not in stored()


def test_a_plans_limit_stops_a_check_at_once_and_says_when_it_resets(claude, capfd):
    headers = tuple((f"anthropic-ratelimit-unified-{name}", value) for name, value in LIMIT.items())
    refused = []

    def limited(conversation):
        refused.append(conversation)
        return HttpError(429, code="rate_limit_error", headers=headers)

    write_config(Path("cib.yaml"), execution={"arms": "selected"})
    with serve(limited, api_key=TOKEN) as url:
        assert check(claude, url, "--jobs", "1") == 2
    assert "resets Jan 1, 2040" in capfd.readouterr().err
    assert len(refused) == 1
    with serve(POLICIES["keyword"], api_key=TOKEN) as url:
        assert check(claude, url, "--resume") == 0


def test_the_action_takes_the_token(claude, tmp_path):
    write_config(Path("cib.yaml"), execution={"arms": "selected"})
    with serve(POLICIES["keyword"], api_key=TOKEN) as url:
        inputs = {"base-url": url, "agent-bin": str(claude.agent_bin), "no-sandbox": str(claude.no_sandbox)}
        job = Job(tmp_path / "runner", {"claude-code-oauth-token": TOKEN, **inputs}, install=this_python).run()
    assert job.outputs["verdict"] == "pass", job.log
    assert f"with {VARIABLE}" in job.log
    assert [name for name, given in job.given.items() if TOKEN in str(given)] == ["check"]
    assert TOKEN not in job.log


def test_a_trial_trusts_the_users_authority_and_shows_their_client_certificate(claude, tmp_path, monkeypatch):
    context = tls_context(tmp_path)
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(tmp_path / "authority.pem")
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", "authority.pem")
    monkeypatch.setenv("CLAUDE_CODE_CLIENT_CERT", "server.pem")
    monkeypatch.setenv("CLAUDE_CODE_CLIENT_KEY", "server.key")
    with _ModelServer(script(DONE), TOKEN) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        with open_agent(replace(claude, base_url=f"https://127.0.0.1:{server.server_address[1]}")) as agent_setup:
            transcript = run_trial(
                agent_setup, trial_of(AVOID), derive_tokens(bytes(32), "test", AVOID.id), 30, lambda: None
            )
        server.shutdown()
    assert agent_setup.adapter.reader.read(transcript).seen.answer == "Done."
