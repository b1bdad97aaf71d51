"""What a run uses where the user names no backend, model or effort. The real Codex is asked."""

from dataclasses import replace
from pathlib import Path

import pytest

from cib_bench.cli import main
from cib_bench.formats.errors import SetupError
from cib_bench.models.conversation import Answer, Edited
from cib_bench.models.prices import list_price
from cib_bench.models.scripted.server import serve
from cib_bench.runner.agent_setup import open_agent
from cib_bench.runner.defaults import backend_of
from cib_bench.runner.options import RunOptions
from tests.support.checks import write_files
from tests.support.designs import pick, write_design
from tests.support.evidence import read_rows
from tests.support.trials import executable

NOWHERE = "http://127.0.0.1:0/v1"
OWN = 'model = "gpt-6-sol"\nmodel_reasoning_effort = "ultra"'
PROFILE = 'profile = "p"\nmodel = "gpt-6-sol"\n[profiles.p]\nmodel = "gpt-6-luna"'


CODEX, CLAUDE = "direct-codex", "claude-code"
OPENAI, ANTHROPIC, TOKEN = "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"


@pytest.mark.parametrize(
    ("credentials", "flags", "backend"),
    [
        ([], {}, CODEX),
        ([OPENAI], {}, CODEX),
        ([ANTHROPIC], {}, CLAUDE),
        ([TOKEN], {}, CLAUDE),
        ([".claude/.credentials.json"], {}, CLAUDE),  # To be told of `claude setup-token`.
        ([".claude/.credentials.json", OPENAI], {}, CODEX),
        ([".claude/.credentials.json", ANTHROPIC, OPENAI], {}, CODEX),
        ([".codex/auth.json", TOKEN], {}, CODEX),
        ([OPENAI, TOKEN], {"model": "sonnet"}, CLAUDE),
        ([OPENAI], {"model": "claude-sonnet-5"}, CODEX),  # Through a gateway, perhaps.
        ([OPENAI, TOKEN], {"api_key_env": TOKEN}, CLAUDE),
        ([OPENAI], {"agent_bin": "bin/claude"}, CLAUDE),
        ([TOKEN], {"base_url": NOWHERE}, CODEX),
        ([TOKEN], {"scripted": "logic"}, CODEX),
        ([TOKEN], {"backend": CODEX}, CODEX),
    ],
)
def test_with_no_backend_it_is_the_agent_that_the_user_has_a_credential_for(credentials, flags, backend, monkeypatch):
    monkeypatch.setenv("PATH", str(executable(Path.home() / "bin/claude", "exit 1").parent))
    for name in credentials:
        if name.endswith(".json"):
            write_files({Path.home() / name: '{"tokens": {"access_token": "dummy"}}'})
        else:
            monkeypatch.setenv(name, "dummy")
    assert backend_of(RunOptions(**flags)) == backend


def chosen(options, config="", **flags):
    write_files({Path.home() / ".codex/config.toml": config})
    with open_agent(replace(options, base_url=NOWHERE, **flags)) as agent_setup:
        return agent_setup.agent.model, agent_setup.agent.reasoning_effort


@pytest.mark.parametrize(
    ("config", "flags", "expected"),
    [
        (OWN, {}, ("gpt-6-sol", "ultra")),
        (OWN, {"reasoning_effort": "low"}, ("gpt-6-sol", "low")),
        (OWN, {"model": "gpt-6-luna"}, ("gpt-6-luna", "medium")),  # It has no `ultra`.
        (PROFILE, {}, ("gpt-6-luna", "medium")),
        ("", {"model": "gpt-6.1-sol-2026-09-01"}, ("gpt-6.1-sol-2026-09-01", "low")),
        ("", {"model": "gpt-oss:20b"}, ("gpt-oss:20b", None)),
        ("", {"model": "openai/gpt-4o"}, ("openai/gpt-4o", None)),
    ],
)
def test_a_flag_beats_the_users_settings_and_those_beat_the_default(options, config, flags, expected):
    assert chosen(options, config, **flags) == expected


def test_a_vendors_model_that_codex_does_not_know_is_refused_with_the_fix(options):
    with pytest.raises(SetupError, match=r"does not know the model gpt-99 \(from .*config.toml\)") as caught:
        chosen(options, 'model = "gpt-99"')
    assert "@openai/codex@latest" in caught.value.fix
    assert "gpt-6.2-sol" in caught.value.fix


def test_a_scripted_run_reads_no_settings(options):
    write_files({Path.home() / ".codex/config.toml": OWN})
    with open_agent(replace(options, scripted="never")) as agent_setup:
        assert agent_setup.agent.model == "scripted"


def test_the_default_is_codexs_own_and_is_printed_and_priced_with_its_cache_writes(agent_flags, capfd):
    def with_cache_writes(events):
        counts = {"input_tokens": 20_000, "output_tokens": 100, "total_tokens": 20_100}
        details = {"cached_tokens": 5000, "cache_write_tokens": 12_000}
        events[-1]["response"]["usage"] = {**counts, "input_tokens_details": details}
        return events

    design = write_design(Path("design.jsonl"), [pick("smoke", condition_true=False)])
    with serve(lambda _: Edited(Answer("Done."), with_cache_writes)) as url:
        assert main(["run", "--design", str(design), "--base-url", url, "--output-dir", "run", *agent_flags]) == 0
    (row,) = read_rows(Path("run/evidence.jsonl"))
    model, effort = row["agent"]["model"], row["agent"]["reasoning_effort"]
    assert f"Model: {model} (Codex's default), reasoning effort {effort} (Codex's default)" in capfd.readouterr().err
    price, _ = list_price(model)
    assert price.cache_write > price.input
    cost = 3000 * price.input + 5000 * price.cached_input + 12_000 * price.cache_write + 100 * price.output
    assert row["cost_usd"] == pytest.approx(cost / 1e6)


def test_the_doctor_says_where_the_model_came_from_even_with_no_credential(agent_flags, capfd):
    write_files({Path.home() / ".codex/config.toml": OWN})
    assert main(["doctor", *agent_flags]) == 2
    assert f"model gpt-6-sol (from {Path.home()}/.codex/config.toml)" in capfd.readouterr().out


def test_cib_login_runs_the_login_of_the_codex_that_trials_use(tmp_path):
    codex = executable(tmp_path / "codex", f'echo "$@" > {tmp_path}/arguments')
    assert main(["login", "--device-auth", "--agent-bin", str(codex)]) == 0
    assert Path("arguments").read_text("utf-8") == 'login --config cli_auth_credentials_store="file" --device-auth\n'
