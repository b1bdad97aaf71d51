"""Whole runs through the real Codex binary."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import jsonschema
import msgspec
import pytest

import cib_bench
from cib_bench.models.conversation import Answer, Hang, HttpError, script
from cib_bench.models.scripted.server import serve
from tests.support.commands import cib, root_script
from tests.support.designs import ROOT, pick, split_rows, write_design
from tests.support.evidence import read_rows
from tests.support.trials import break_sandbox, processes_in, wrapper

KEY = "dummy-key-0123456789"


@pytest.fixture
def one_trial(tmp_path):
    return write_design(tmp_path / "one.jsonl", [pick("smoke", condition_true=False)])


def test_the_demo_leaves_a_run_that_anyone_can_rescore(codex):
    demo = cib("demo", "--agent-bin", codex)
    assert demo.returncode == 0, demo.stderr
    (run,) = Path("results").iterdir()
    for text in ("SCRIPTED", str(run / "report/report.html"), "run --split smoke"):
        assert text in demo.stdout

    assert (
        root_script("verify.py", run / "evidence.jsonl", "--split", "smoke", "--output", "again.json").returncode == 0
    )
    assert Path("again.json").read_bytes() == (run / "report/report.json").read_bytes()
    outcomes = read_rows(run / "outcomes.jsonl")
    assert sorted(row["outcome"] for row in outcomes) == ["avoided_unnecessary_use"] * 3 + ["necessary_use"] * 3

    for name, file in (("design", "design"), ("evidence", "evidence"), ("outcome", "outcomes")):
        schema = json.loads((ROOT / f"schemas/{name}.schema.json").read_bytes())
        for row in read_rows(run / f"{file}.jsonl"):
            jsonschema.validate(row, schema)

    evidence = read_rows(run / "evidence.jsonl")
    key = evidence[0]["run"]["key"]
    assert json.loads((run / "run.json").read_bytes())["key_sha256"] == hashlib.sha256(bytes.fromhex(key)).hexdigest()
    public = "".join(
        path.read_text("utf-8") for path in (run / "run.json", run / "outcomes.jsonl", *run.glob("report/*"))
    )
    secrets = [key, *(row["session"] for row in evidence), *(row["receipt"].strip() for row in evidence)]
    assert not [secret for secret in secrets if secret and secret in public]
    assert (run / "protected").stat().st_mode & 0o777 == 0o700
    assert (run / ".gitignore").read_bytes() == b"*\n"


@pytest.mark.slow
def test_only_the_demo_goes_on_without_a_sandbox(codex, tmp_path, monkeypatch):
    break_sandbox(tmp_path / "bin", monkeypatch)
    refused = cib("run", "--split", "smoke", "--scripted", "logic", "--agent-bin", codex, "--output-dir", "run")
    assert (refused.returncode, Path("run").exists()) == (2, False)
    assert "No permissions to create a new namespace" in refused.stderr
    assert "--no-sandbox" in refused.stderr

    demo = cib("demo", "--agent-bin", codex, "--output-dir", "run")
    assert demo.returncode == 0
    assert "goes on without it" in demo.stderr
    assert {row["agent"]["sandboxed"] for row in read_rows(Path("run/evidence.jsonl"))} == {False}


def test_trials_start_in_the_frozen_order_after_the_key_is_committed(options, tmp_path):
    rows = [msgspec.structs.replace(row, prompt=f"{row.prompt}\n{row.order}") for row in split_rows("smoke")[:3]]
    design = write_design(tmp_path / "design.jsonl", rows[::-1])
    calls = []

    def policy(conversation):
        calls.append((conversation.prompt[-1], "key_sha256" in Path("run/run.json").read_text("utf-8")))
        return Answer("Done.")

    with serve(policy) as url:
        machine = {"agent_bin": options.agent_bin, "no_sandbox": options.no_sandbox}
        result = cib_bench.run(design=design, base_url=url, jobs=1, output_dir="run", **machine)
    assert calls == [("0", True), ("1", True), ("2", True)]
    assert result.report.integrity.passed


def test_the_preflight_refuses_a_hidden_description_before_any_call(codex, agent_flags, tmp_path):
    hiding = wrapper(tmp_path / "agent", codex, before="rm -rf .agents")
    design = write_design(tmp_path / "design.jsonl", [pick(placement="skill_description")])
    calls = []
    with serve(calls.append) as url:
        done = cib("run", "--design", design, "--base-url", url, *agent_flags, "--agent-bin", hiding)
    assert (done.returncode, calls) == (2, [])
    assert "does not give the model the whole instruction" in done.stderr


def test_the_preflight_refuses_instructions_from_outside(codex, agent_flags, one_trial, tmp_path):
    meddling = wrapper(tmp_path / "agent", codex, before='echo "Be a pirate." > "$CODEX_HOME/AGENTS.md"')
    done = cib("run", "--design", one_trial, "--scripted", "never", *agent_flags, "--agent-bin", meddling)
    assert done.returncode == 2
    assert "instructions from outside the trial reach the model" in done.stderr


def test_the_preflight_refuses_a_sandbox_that_does_not_isolate(codex, one_trial, tmp_path):
    before = 'if [ "$2" = --json ]; then set -- "$@" --sandbox danger-full-access; fi'
    before += '; rm -f "$CODEX_HOME/environments.toml"'
    leaky = wrapper(tmp_path / "agent", codex, before=before)
    done = cib("run", "--design", one_trial, "--scripted", "never", "--agent-bin", leaky, "--output-dir", "run")
    assert done.returncode == 2
    assert "can read" in done.stderr
    assert str(tmp_path / "run") in done.stderr


def test_a_run_in_which_no_trial_completed_exits_2(agent_flags, one_trial):
    with serve(script(HttpError(429))) as url:
        flags = ["--base-url", url, "--output-dir", "run", "--retries", 0, *agent_flags]
        done = cib("run", "--design", "/dev/stdin", *flags, stdin=one_trial.read_bytes())
    assert done.returncode == 2
    assert "rate_limit" in done.stdout
    assert cib("verify", "run/evidence.jsonl", "--design", one_trial).returncode == 2


@pytest.mark.slow
def test_the_study_timeout_voids_the_run_and_accounts_for_every_trial(agent_flags):
    with serve(script(Hang())) as url:
        flags = ["--base-url", url, "--jobs", 1, "--study-timeout-seconds", 1, "--json"]
        done = cib("run", "--split", "smoke", *flags, *agent_flags)
    report = json.loads(done.stdout)
    assert (done.returncode, report["integrity"]["study_timed_out"]) == (2, True)
    assert [row["reason"] for row in report["rows"]] == ["study_timeout"] * 6


@pytest.mark.parametrize("credential", ["variable", "login"])
def test_a_credential_reaches_the_endpoint_and_no_file_of_the_run(agent_flags, one_trial, credential, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    Path("auth.json").write_text(json.dumps({"OPENAI_API_KEY": KEY}), encoding="utf-8")
    flags = ["--api-key-env", "MY_KEY"] if credential == "variable" else ["--auth", "auth.json"]
    with serve(script(Answer(f"Your key is {KEY}.")), api_key=KEY) as url:
        done = cib("run", "--design", one_trial, "--base-url", url, "--output-dir", "run", *flags, *agent_flags)
    assert done.returncode == 0, done.stderr
    assert read_rows(Path("run/evidence.jsonl"))[0]["answer"] == "Your key is <credential>."
    assert not [path for path in Path("run").rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_exits_130_and_leaves_nothing_running(agent_flags, tmp_path, signal_number):
    (scratch := tmp_path / "scratch").mkdir()
    first_reply, waiting = iter([Answer("Done.")]), threading.Event()
    with serve(lambda _: next(first_reply, None) or waiting.set() or Hang()) as url:
        command = ["run", "--split", "smoke", "--base-url", url, "--jobs", "1", "--output-dir", "run", *agent_flags]
        environment = {**os.environ, "TMPDIR": str(scratch)}
        with subprocess.Popen([sys.executable, "-m", "cib_bench", *command], env=environment) as run:
            assert waiting.wait(120)
            run.send_signal(signal_number)
            assert run.wait(60) == 130
    assert len(read_rows(Path("run/evidence.jsonl"))) == 1
    assert (processes_in(scratch), list(scratch.iterdir())) == ([], [])


def test_an_existing_folder_is_never_reused(agent_flags):
    Path("run").mkdir()
    Path("run/notes.txt").write_text("mine", encoding="utf-8")
    done = cib("run", "--split", "smoke", "--scripted", "logic", "--output-dir", "run", *agent_flags)
    assert (done.returncode, os.listdir("run")) == (2, ["notes.txt"])
    assert "already exists" in done.stderr


def test_a_design_that_could_never_show_use_is_refused(tmp_path):
    design = write_design(tmp_path / "design.jsonl", [msgspec.structs.replace(pick("smoke"), files=())])
    with pytest.raises(cib_bench.InputError, match="no file has the slot 'seed'"):
        cib_bench.run(design=design, scripted="never")
