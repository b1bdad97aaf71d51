"""No call is made after cib has gone, every call is counted, and a trial that a full disk spoiled is repeated."""

import json
import os
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest

from cib_bench.cli import main
from cib_bench.models.conversation import Answer, Edited, Hang, Shell, script
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from tests.support.checks import write_config, write_files
from tests.support.designs import pick
from tests.support.evidence import read_rows
from tests.support.libraries import write_small_library
from tests.support.trials import play, processes_in

pytestmark = pytest.mark.slow


def costing_a_dollar(events):
    for event in events:
        for usage in (event.get("message", {}).get("usage"), event.get("response", {}).get("usage")):
            if usage:
                usage["input_tokens"] = 50_000
    return events


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.not_on("bundled-unknown", "npm-unknown", "npm-known")
def test_a_kill_ends_the_agents_and_what_they_spent_counts_towards_the_cap(agent_flags, tmp_path, capfd):
    write_small_library()
    (temporary := tmp_path / "t").mkdir()
    stuck, killed = threading.Event(), threading.Event()

    def policy(conversation):
        if killed.is_set():
            return POLICIES["keyword"](conversation)
        if len(conversation.results) < 3:
            return Edited(Shell("true"), costing_a_dollar)
        stuck.set()
        return Hang()

    def noted():
        return [json.loads(path.read_bytes())["usage"]["input_tokens"] for path in Path("run").rglob("*.usage")]

    with serve(policy) as url:
        command = ["check", "library", "--base-url", url, "--price", "20,0", "--output-dir", "run", *agent_flags]
        command += ["--jobs", "1", "--max-cost-usd"]
        env = {**os.environ, "TMPDIR": str(temporary)}
        with subprocess.Popen([sys.executable, "-m", "cib_bench", *command, "100"], env=env) as first:
            try:
                until(lambda: stuck.is_set() and noted() == [150_000])
            finally:
                first.kill()
        until(lambda: not processes_in(temporary) and not os.listdir(temporary))
        killed.set()

        assert main([*command, "2.5", "--resume"]) == 2
        assert "$3.00 is spent" in capfd.readouterr().err
        assert read_rows(Path("run/evidence.jsonl")) == []
        assert main([*command, "100", "--resume"]) == 1
    spent = sum(row["usage"]["input_tokens"] for row in read_rows(Path("run/evidence.jsonl"))) * 20 / 1e6
    assert json.loads(Path("run/check-result.json").read_bytes())["cost"]["usd"] == pytest.approx(3 + spent)


@pytest.mark.not_on("promptfoo", "bundled-unknown", "npm-unknown", "npm-known")
def test_the_cap_ends_trials_that_are_under_way_and_resuming_repeats_them(agent_flags, capfd):
    write_small_library()
    paid = []

    def dawdler(conversation):
        paid.append(conversation.prompt)
        return Edited(Shell("sleep 0.3"), costing_a_dollar)

    def policy(conversation):
        return (POLICIES["keyword"] if is_resumed else dawdler)(conversation)

    is_resumed = False
    with serve(policy) as url:
        command = ["check", "library", "--base-url", url, "--price", "20,0", "--output-dir", "run", *agent_flags]
        command += ["--jobs", "2", "--max-cost-usd"]
        assert main([*command, "2"]) == 2
        assert "stopped by its cost cap" in capfd.readouterr().out
        assert len(set(paid)) <= 2
        assert 2 <= len(paid) <= 3 + 2 * 6  # Their windows would allow 50.
        assert read_rows(Path("run/evidence.jsonl")) == []
        is_resumed = True
        assert main([*command, "100", "--resume"]) == 1
    assert {row["ending"] for row in read_rows(Path("run/evidence.jsonl"))} == {"completed"}


@pytest.mark.linux("ptrace")
@pytest.mark.not_on("promptfoo", "bundled-unknown", "npm-unknown", "npm-known")
def test_a_task_that_the_cap_ends_before_it_tidies_up_is_repeated(needs_sandbox, agent_flags):
    write_files({"project/AGENTS.md": "Leave no scratch file behind.\n"})
    instruction = {"agents_md": "AGENTS.md", "rules": {"tidy": {"never": {"changed": "scratch"}}}}
    tasks = [{"prompt": "Do the work.", "succeeds": "true"}]
    write_config(Path("project/cib.yaml"), instruction=instruction, cases={"tasks": tasks})
    work = script(Shell("echo a > scratch"), *[Shell("sleep 0.3")] * 9, Shell("rm scratch"), Answer("Done."))
    with serve(lambda conversation: Edited(work(conversation), costing_a_dollar)) as url:
        flags = ["--base-url", url, "--price", "20,0", "--output-dir", "run", *agent_flags, "--max-cost-usd"]
        assert main(["check", "project/cib.yaml", *flags, "1"]) == 2
        assert read_rows(Path("run/evidence.jsonl")) == []
        assert main(["check", "project/cib.yaml", *flags, "100", "--resume"]) == 0
    assert read_rows(Path("run/outcomes.jsonl"))[0]["succeeded"]


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "d").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "none", disk], check=False).returncode:
        pytest.skip("only root can mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_trial_that_met_a_full_disk_is_open_to_another_try(agent_setup, small_disk):
    freeing = threading.Timer(0.5, (small_disk / "filler").unlink)

    def policy(conversation):
        if not conversation.results:
            with pytest.raises(OSError, match="No space"):
                (small_disk / "filler").write_bytes(bytes(32 << 20))
            freeing.start()
        return script(Shell("sleep 1"), Answer("Done."))(conversation)

    played = play(replace(agent_setup, scratch=small_disk), pick("smoke", condition_true=False), policy)
    freeing.join()
    assert (played.verdict, played.seen.blameless) == (("harness_failure", "interrupted"), True)
    assert "disk was full" in played.seen.detail
