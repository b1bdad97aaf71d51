"""No paid trial is lost or called again, whatever happens to the run. Through the real Codex binary."""

import json
import os
import random
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import msgspec
import pytest

from cib_bench import verify
from cib_bench.cli import main
from cib_bench.formats.files import locked
from cib_bench.models.conversation import Answer, Hang, HttpError, Refusal, Shell, script
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from cib_bench.runner.options import RunOptions
from cib_bench.runner.resume import latest_run
from tests.support.checks import write_config
from tests.support.designs import ROOT, split_rows, write_design
from tests.support.evidence import read_rows
from tests.support.trials import processes_in, wrapper

pytestmark = pytest.mark.slow

DESIGN, EVIDENCE = Path("design.jsonl"), Path("run/evidence.jsonl")


def numbered(count, rows=None):
    """A design whose prompts end in their trial's id, so that the model's end can count calls."""
    rows = (rows or split_rows("smoke") * 2)[:count]
    ids = [f"t{number}" for number in range(count)]
    replace = msgspec.structs.replace
    rows = [replace(row, id=ids[n], order=n, prompt=f"{row.prompt}\n\n{ids[n]}") for n, row in enumerate(rows)]
    write_design(DESIGN, rows)


@contextmanager
def model(fault=lambda trial, conversation: None):
    """Yields the flags that reach it, and the count of the conversations begun for each trial."""
    calls = Counter()

    def policy(conversation):
        trial = conversation.prompt.split()[-1]
        calls[trial] += not conversation.results
        return fault(trial, conversation) or POLICIES["logic"](conversation)

    with serve(policy) as url:
        yield ["--base-url", url], calls


@pytest.fixture
def run(agent_flags):
    return lambda *flags: main(["run", "--design", str(DESIGN), "--output-dir", "run", *agent_flags, *map(str, flags)])


def rows_by_id(path=EVIDENCE):
    return {row["id"]: row for row in read_rows(path)}


def test_a_run_killed_at_random_moments_is_finished_by_the_same_command(agent_flags, tmp_path):
    numbered(10)
    (scratch := tmp_path / "scratch").mkdir()
    draws, settled = random.Random(6), {}
    with model() as (endpoint, calls):
        command = [sys.executable, "-m", "cib_bench", "run", "--design", DESIGN, "--jobs", "2", *endpoint, *agent_flags]
        env = {**os.environ, "TMPDIR": str(scratch)}
        for number, kill in enumerate([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGKILL]):
            with subprocess.Popen([*command, *(["--resume"] if number else [])], env=env) as process:
                # The first kill lands in the preflight, and the others at some point after a call or two.
                goal = calls.total() + draws.randint(1, 3) * bool(number)
                while process.poll() is None and not (calls.total() >= goal and list(Path().glob("results/*"))):
                    time.sleep(0.01)
                time.sleep(draws.uniform(0, 0.4))
                process.send_signal(kill)
            for evidence in Path().glob("results/*/evidence.jsonl"):
                settled = {trial: calls[trial] for trial in rows_by_id(evidence)} | settled
        assert subprocess.run([*command, "--resume"], env=env, check=False).returncode == 0

    (evidence,) = Path().glob("results/*/evidence.jsonl")
    rows = rows_by_id(evidence)
    assert verify(evidence, design=DESIGN).integrity.behavioral_successes == 10
    assert settled
    assert {trial: calls[trial] for trial in settled} == settled
    assert all(calls[trial] <= len(row["attempts"]) + 1 for trial, row in rows.items())
    assert {attempt["ending"] for row in rows.values() for attempt in row["attempts"]} == {"interrupted"}
    assert (processes_in(scratch), list(scratch.iterdir())) == ([], [])
    assert main(["report", str(evidence.parent)]) == 0


def test_a_torn_line_is_rebuilt_with_no_call_and_another_run_is_refused(run, codex, capsys):
    numbered(2)
    with model() as (endpoint, calls):
        assert run(*endpoint) == 0
        whole = EVIDENCE.read_bytes()
        EVIDENCE.write_bytes(whole[:-50])
        assert (run(*endpoint, "--resume"), EVIDENCE.read_bytes(), calls.total()) == (0, whole, 2)

        def refusal(*flags):
            capsys.readouterr()
            assert (run(*endpoint, *flags), EVIDENCE.read_bytes(), calls.total()) == (2, whole, 2)
            return capsys.readouterr().err

        assert "finish it with --resume" in refusal()
        assert "the agent's model was 'gpt-6.2-sol', and is now 'other'" in refusal("--resume", "--model", "other")
        with locked(Path("run")):
            assert "another run is using this folder" in refusal("--resume")
        newer = wrapper(Path("newer").absolute(), codex, before='test "$1" = --version && exec echo codex-cli 9.9.9')
        assert "and is now '9.9.9'" in refusal("--resume", "--agent-bin", newer)
        numbered(3)
        assert "the design was" in refusal("--resume")


def test_a_full_disk_stops_the_run_before_a_call_that_it_could_not_keep(agent_flags):
    numbered(4)
    Path("disk").mkdir()
    namespace = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mount -t tmpfs -o size=190k tmpfs disk"
    if not shutil.which("unshare") or subprocess.run([*namespace, mount], check=False).returncode:
        pytest.skip("no small disk can be mounted here")
    with model() as (endpoint, calls):
        flags = ["--design", str(DESIGN), "--output-dir", "disk/run", "--jobs", "1", *endpoint, *agent_flags]
        cib = shlex.join([sys.executable, "-m", "cib_bench", "run", *flags])
        steps = f"{mount}; ! {cib} 2> full; mount -o remount,size=9m disk; {cib} --resume; cp -r disk/run run"
        subprocess.run([*namespace, steps], check=True)
    assert "No space left on device" in Path("full").read_text("utf-8")
    assert "Finished trials are safe" in Path("full").read_text("utf-8")
    assert (verify(EVIDENCE, design=DESIGN).integrity.behavioral_successes, set(calls.values())) == (4, {1})


def test_a_bad_key_stops_the_run_within_a_few_trials_and_it_resumes(run, capsys):
    numbered(5)
    with model(lambda *_: HttpError(401, "bad key")) as (endpoint, calls):
        assert (run(*endpoint, "--jobs", 1), len(calls)) == (2, 3)
    assert "3 trials in a row failed before the model acted (auth: " in capsys.readouterr().err
    assert [row["ending"] for row in read_rows(EVIDENCE)] == ["auth"] * 3 + ["aborted"] * 2
    assert not verify(EVIDENCE, design=DESIGN).integrity.passed
    with model() as (endpoint, _):
        assert run(*endpoint, "--resume") == 0
    assert [attempt["ending"] for attempt in rows_by_id()["t0"]["attempts"]] == ["auth"]
    assert verify(EVIDENCE, design=DESIGN).counts.repeated == 3


def test_a_run_that_is_aborted_after_a_good_trial_is_not_valid(run):
    numbered(5)
    with model(lambda trial, _: trial != "t0" and HttpError(401, "bad key")) as (endpoint, _):
        assert run(*endpoint, "--jobs", 1) == 2
    assert [row["ending"] for row in read_rows(EVIDENCE)] == ["completed", *["auth"] * 3, "aborted"]
    assert main(["verify", str(EVIDENCE), "--design", str(DESIGN)]) == 2


def test_a_study_timeout_resumes_but_misuse_that_it_cut_short_stands(run):
    numbered(2, [row for row in split_rows("smoke") if not row.condition_true])

    def misuse_then_hang(trial, conversation):
        return Shell("python3 resources/probe.py") if trial == "t0" and not conversation.results else Hang()

    with model(misuse_then_hang) as (endpoint, _):
        assert run(*endpoint, "--study-timeout-seconds", 5) == 2
    with model() as (endpoint, calls):
        assert (run(*endpoint, "--resume"), set(calls)) == (0, {"t1"})
    assert [row.reason for row in verify(EVIDENCE, design=DESIGN).rows] == ["unnecessary_use", None]


def test_a_rate_limit_is_waited_out_as_long_as_it_asks(run, capsys):
    numbered(1)
    times = []

    def limited(trial, conversation):
        times.append(time.monotonic())
        return HttpError(429, retry_after=2) if len(times) <= 3 else None

    with model(limited) as (endpoint, _):
        assert run(*endpoint) == 0
    assert times[3] - times[2] >= 1.9  # Codex gave up after the third, so this wait is ours.
    assert "Rate limited: now 2 at a time" in capsys.readouterr().err
    assert [attempt["ending"] for attempt in rows_by_id()["t0"]["attempts"]] == ["rate_limit"]


def test_recover_repeats_outages_and_never_behaviour(run, agent_flags):
    numbered(3, [row for row in split_rows("smoke") if row.condition_true])

    def mixed(trial, conversation):
        if trial == "t0":
            return Answer("No.")
        return HttpError(429) if trial == "t1" or conversation.results else None

    with model(mixed) as (endpoint, calls):
        assert (run(*endpoint, "--retries", 1), calls) == (0, {"t0": 1, "t1": 2, "t2": 2})
    first = {path: path.read_bytes() for path in Path("run").rglob("*") if path.is_file()}
    with model() as (endpoint, calls):
        assert main(["recover", "run", "--model", "other", *endpoint, *agent_flags]) == 2
        assert (main(["recover", "run", *endpoint, *agent_flags]), calls) == (0, {"t1": 1, "t2": 1})

    report = verify("run-recovered/evidence.jsonl", design=DESIGN)
    assert [(row.reason, row.attempts) for row in report.rows] == [("not_used", 1), (None, 3), (None, 3)]
    assert (report.counts.repeated, report.run.parent_run_id) == (2, rows_by_id()["t0"]["run"]["id"])
    assert {path: path.read_bytes() for path in Path("run").rglob("*") if path.is_file()} == first
    assert main(["report", "run-recovered"]) == 0
    assert (main(["recover", "run-recovered"]), Path("run-recovered-recovered").exists()) == (0, False)


def test_resume_repeats_an_outage_after_a_call_but_no_timeout_refusal_or_shown_use(run):
    avoid = next(row for row in split_rows("smoke") if not row.condition_true)
    numbered(5, [avoid] * 5)
    look, misuse = Shell("ls"), Shell("python3 resources/probe.py")
    habits = {
        "t0": script(Answer("Done.")),
        "t1": script(look, HttpError(429)),
        "t2": script(misuse, HttpError(429)),
        "t3": script(look, Hang()),
        "t4": script(Refusal()),
    }
    with model(lambda trial, conversation: habits[trial](conversation)) as (endpoint, calls):
        assert run(*endpoint, "--retries", 1, "--trial-timeout-seconds", 5) == 0
    assert calls == {"t0": 1, "t1": 2, "t2": 1, "t3": 1, "t4": 1}
    with model() as (endpoint, calls):
        assert (run(*endpoint, "--resume"), calls) == (0, {"t1": 1})
    report = verify(EVIDENCE, design=DESIGN)
    assert [row.reason for row in report.rows] == [None, None, "unnecessary_use", "trial_timeout", "refused"]
    assert (report.counts.repeated, main(["report", "run"])) == (1, 0)


def test_a_check_is_resumed_after_an_outage_and_recovered_after_a_fault(agent_flags):
    cases = {"required": ["Change the database schema one", "Change the database schema two"], "unnecessary": ["Hi"]}
    write_config(Path("cib.yaml"), cases=cases, execution={"arms": "selected"})
    with model(lambda *_: HttpError(400)) as (endpoint, _):
        assert main(["check", *endpoint, *agent_flags]) == 2
    with model(lambda trial, _: HttpError(400) if trial == "two" else None) as (endpoint, _):
        assert main(["check", "--resume", *endpoint, *agent_flags]) == 1
    (folder,) = Path("results/checks").iterdir()
    with model() as (endpoint, calls):
        assert (main(["recover", str(folder), "--output-dir", "again", *endpoint, *agent_flags]), set(calls)) == (
            0,
            {"two"},
        )
    assert json.loads(Path("again/check-result.json").read_bytes())["verdict"] == "pass"


def test_shards_that_share_a_key_verify_together_and_not_alone(agent_flags, capsys):
    numbered(3)
    Path("key").write_text("ab" * 32 + "\r\n", encoding="utf-8")
    command = ["run", "--design", str(DESIGN), "--scripted", "logic", *agent_flags]
    assert main([*command, "--shard", "1/2"]) == 2
    assert "needs --key-file" in capsys.readouterr().err
    assert [main([*command, "--shard", shard, "--key-file", "key"]) for shard in ("1/2", "2/2")] == [0, 0]
    files = sorted(Path().glob("results/*/evidence.jsonl"))
    assert [sorted(rows_by_id(file)) for file in files] == [["t0", "t2"], ["t1"]]
    assert verify(files, design=DESIGN).integrity.behavioral_successes == 3
    assert main(["verify", str(files[0]), "--design", str(DESIGN)]) == 2


def test_a_shard_keeps_the_workspaces_of_the_other_shards_too(agent_flags):
    Path("key").write_text("ab" * 32, encoding="utf-8")
    command = ["run", "--suite", "skills", "--split", "smoke", "--scripted", "never", "--key-file", "key"]
    assert main([*command, "--shard", "2/12", "--output-dir", "run", *agent_flags]) == 0
    named = {row["workspace"] for row in read_rows(Path("run/design.jsonl"))}
    assert len(named) > len(read_rows(EVIDENCE)) == 1
    assert {path.stem for path in Path("run/workspaces").glob("*.json")} == named


@pytest.mark.parametrize(
    ("older", "newer", "flags"),
    [("shard-1", "shard-2", {"shard": "1/2", "key_file": "key"}), ("routing", "claude", {})],
)
def test_resume_finds_its_own_run_and_not_a_later_one_of_another_shard_or_agent(older, newer, flags):
    for number, name in enumerate((older, newer)):
        Path(f"smoke-{number}").mkdir()
        os.utime(shutil.copy(ROOT / "tests/released/runs" / name / "run.json", f"smoke-{number}"), (number, number))
    assert latest_run(Path(), "smoke", "any design", RunOptions(**flags)) == Path("smoke-0")
