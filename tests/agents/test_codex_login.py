"""The real Codex with a ChatGPT login, against a stand-in for its service."""

import json
import os
import socketserver
import subprocess
import threading
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

from cib_bench.cli import main
from cib_bench.models.conversation import Answer, Shell, Verbatim, script
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.runner.agent_setup import open_agent
from cib_bench.runner.trial import run_trial
from cib_bench.trials.tokens import derive_tokens
from cib_bench.trials.trial import trial_of
from tests.support.checks import write_config
from tests.support.designs import pick, write_design
from tests.support.evidence import read_rows
from tests.support.login import UsageLimit, chatgpt
from tests.support.trials import wrapper

pytestmark = pytest.mark.slow

AVOID = pick("smoke", condition_true=False)
DONE = Answer("Done.")
NOON_IN_2040 = 2209032000


@pytest.fixture
def log_in(tmp_path, monkeypatch):
    with ExitStack() as stack:

        def log_in(policy, **settings):
            service = stack.enter_context(chatgpt(policy, tmp_path / "codex", **settings))
            for name, value in service.environment.items():
                monkeypatch.setenv(name, value)
            return service

        yield log_in


def observe_trial(options):
    with open_agent(options) as agent_setup:
        transcript = run_trial(
            agent_setup, trial_of(AVOID), derive_tokens(bytes(32), "test", AVOID.id), 60, lambda: None
        )
    return agent_setup.adapter.reader.read(transcript).seen


def test_codex_talks_to_no_other_host_and_has_no_image_tool(log_in, options, tmp_path):
    elsewhere = []
    tools = {"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": "text(Object.keys(tools).join())"}

    class Proxy(socketserver.StreamRequestHandler):
        def handle(self):
            elsewhere.append(self.rfile.readline())

    service = log_in(script(Verbatim((tools,)), DONE))
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        proxied = f"export ALL_PROXY=http://127.0.0.1:{proxy.server_address[1]} NO_PROXY=127.0.0.1"
        seen = observe_trial(replace(options, agent_bin=wrapper(tmp_path / "agent", options.agent_bin, proxied)))
        proxy.shutdown()
    assert (seen.ending, elsewhere) == ("completed", [])
    assert ("WS", "/backend-api/codex/responses") in service.requests
    assert "exec_command" in seen.steps[0].output
    assert "gen" not in seen.steps[0].output.replace("agent", "")


def test_where_websockets_are_refused_the_trial_goes_on_over_https(log_in, options):
    service = log_in(script(Shell("echo ran"), DONE), websockets=False)
    seen = observe_trial(options)
    assert (seen.ending, seen.answer) == ("completed", "Done.")
    assert service.requests.count(("POST", "/backend-api/codex/responses")) == 2


def test_an_outage_of_the_account_check_is_tried_again(log_in, agent_flags):
    log_in(POLICIES["logic"]).account_statuses = [503] * 12
    design = write_design(Path("design.jsonl"), [AVOID])
    assert main(["run", "--design", str(design), "--output-dir", "run", *agent_flags]) == 0
    (row,) = read_rows(Path("run/evidence.jsonl"))
    assert (row["ending"], {attempt["ending"] for attempt in row["attempts"]}) == ("completed", {"transport"})


@pytest.mark.parametrize("reason", ["workspace_owner_credits_depleted", "workspace_member_usage_limit_reached"])
def test_no_credits_and_a_spend_cap_are_no_credit(log_in, options, reason):
    log_in(script(UsageLimit(reason=reason)))
    assert observe_trial(options).ending == "no_credit"


def test_a_plans_limit_stops_a_check_at_once_says_when_it_resets_and_loses_nothing(
    log_in, agent_flags, monkeypatch, capfd
):
    prompts, refused = set(), []

    def limited(conversation):
        prompts.add(conversation.prompt)
        if len(prompts) == 1:
            return POLICIES["keyword"](conversation)
        refused.append(conversation)
        return UsageLimit(NOON_IN_2040)

    monkeypatch.setenv("TZ", "Asia/Tokyo")
    service = log_in(limited)
    write_config(Path("cib.yaml"), execution={"arms": "selected"})
    command = ["check", "--jobs", "1", "--output-dir", "run", *agent_flags]
    assert main(command) == 2
    said = capfd.readouterr().err
    assert "try again at Jan 1st, 2040 9:00 PM" in said
    assert "--resume" in said
    assert len(refused) == 1
    (paid,) = read_rows(Path("run/evidence.jsonl"))

    service.policy = POLICIES["keyword"]
    assert main([*command, "--resume"]) == 0
    assert read_rows(Path("run/evidence.jsonl"))[0] == paid
    assert not [
        file for file in Path("run").rglob("*") if file.is_file() and service.token.encode() in file.read_bytes()
    ]


def test_the_accounts_own_catalogue_gives_the_default_and_the_known_models(log_in, options, tmp_path):
    ask = [options.agent_bin, "debug", "models", "--bundled"]
    bundled = json.loads(subprocess.check_output(ask, env={"HOME": str(tmp_path), "PATH": os.environ["PATH"]}))[
        "models"
    ]
    log_in(script(DONE), models=[{**bundled[0], "slug": "gpt-99", "priority": 0, "default_reasoning_level": "high"}])
    with open_agent(options) as agent_setup:
        assert (agent_setup.agent.model, agent_setup.agent.reasoning_effort) == ("gpt-99", "high")
