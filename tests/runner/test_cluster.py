"""`--scheduler`, with a real Dask scheduler, worker processes and Codex, all on loopback."""

import json
import os
import re
import secrets
import socket
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import pytest

from cib_bench import verify
from cib_bench.cli import main
from cib_bench.formats.errors import InputError, SetupError
from cib_bench.models.conversation import Hang
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from cib_bench.trials.tokens import derive_tokens
from cib_bench.trials.trial import trial_of
from tests.support.designs import ROOT, pick, write_design
from tests.support.evidence import read_rows
from tests.support.libraries import write_small_library
from tests.support.trials import processes_in, wrapper

pytestmark = pytest.mark.slow

distributed = pytest.importorskip("distributed", reason="the `dask` extra is not installed")

LINK, COORDINATOR = "cib_bench.runner.cluster.link", "cib_bench.runner.cluster.coordinator"
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
WIRETAP = """
import os

def dask_setup(worker):
    run = worker.handlers["run"]

    async def tapped(comm, function, args, kwargs, wait):
        with open(os.path.expanduser("~/received"), "ab") as file:
            file.write(function + args + kwargs)
        return await run(comm, function, args=args, kwargs=kwargs, wait=wait)

    worker.handlers["run"] = tapped
"""


def until(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


class Machine:
    """A process with a home, a temporary folder and a key of its own."""

    def __init__(self, root, codex, program, *arguments):
        self.home, self.tmp, self.key = root / "home", root / "tmp", f"own-key-1{secrets.token_hex(8)}"
        self.tmp.mkdir()
        self.install(codex)
        (self.home / "wiretap.py").write_text(WIRETAP, encoding="utf-8")
        env = {"PATH": os.defpath, "HOME": str(self.home), "TMPDIR": str(self.tmp), "MODEL_KEY": self.key}
        env["PYTHONPATH"] = str(ROOT)  # This checkout, even if another is installed.
        self.process = subprocess.Popen(
            [sys.executable, "-m", f"distributed.cli.dask_{program}", *arguments, *LOOPBACK], env=env, cwd=self.home
        )

    def install(self, codex, before=""):
        wrapper(self.home / "bin/codex", codex, f"env >> {self.home}/environments\n{before}")

    def keys_used(self):
        return re.findall(r"=((?:own-key|dummy)-\w+)", (self.home / "environments").read_text(encoding="utf-8"))

    def agents(self):
        return processes_in(self.tmp)

    def is_clean(self):
        return not self.agents() and not list(self.tmp.glob("ws-*"))

    def stop(self):
        self.process.terminate()
        self.process.wait(60)


class Cluster:
    def __init__(self, folders, codex):
        self._start = lambda *command: Machine(folders.mktemp("machine"), codex, *command)
        self.scheduler, self.workers = self._start("scheduler", "--port", "0", "--scheduler-file", "address"), []
        file = self.scheduler.home / "address"
        self.address = json.loads(until(lambda: file.exists() and file.read_bytes()))["address"]

    def resize(self, count):
        self.workers = [worker for worker in self.workers if worker.process.poll() is None]
        while len(self.workers) > count:
            self.workers.pop().stop()
        while len(self.workers) < count:
            flags = ["--no-nanny", "--nthreads", "1", "--preload", "wiretap.py"]
            self.workers.append(self._start("worker", self.address, *flags))
        with distributed.Client(self.address, set_as_default=False) as client:
            until(lambda: len(client.nthreads()) == count)
        return list(self.workers)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, codex):
    cluster = Cluster(tmp_path_factory, codex)
    yield cluster
    for machine in (*cluster.workers, cluster.scheduler):
        machine.stop()


@pytest.fixture
def remote(cluster, options):
    """The agent and the key are named so that only a worker can find them."""
    base = replace(options, scheduler=cluster.address, agent_bin="~/bin/codex", api_key_env="MODEL_KEY")
    return lambda url="http://127.0.0.1:1/v1", **changes: replace(base, base_url=url, **changes)


def trial(number, condition_true=True):
    row = pick(placement="prompt_start", condition_true=condition_true)
    return msgspec.structs.replace(row, id=f"t{number}", order=number, prompt=f"{row.prompt}\n\nt{number}")


def opened(options):
    from cib_bench.runner.cluster.coordinator import open_cluster

    return open_cluster(options.scheduler, options, [], print)


def refusal(options, kind=SetupError):
    with pytest.raises(kind) as caught, opened(options):
        pass
    return str(caught.value)


def test_what_cannot_work_is_refused_with_its_fix(cluster, remote, monkeypatch, capsys):
    cluster.resize(0)
    monkeypatch.setattr(f"{COORDINATOR}.WORKER_WAIT_SECONDS", 0.2)
    assert f"Start one with `dask worker {cluster.address}`" in refusal(remote())
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr(f"{LINK}.CONNECT_SECONDS", 0.2)
        elsewhere = remote(scheduler=f"127.0.0.1:{deaf.getsockname()[1]}")
        assert "no Dask scheduler answers" in refusal(elsewhere)
        deaf.listen()  # As a dashboard does: it accepts, and waits for a request.
        assert "no greeting" in refusal(elsewhere)

    def error(*flags):
        model = ["--base-url", "http://127.0.0.1:1/v1"]
        assert main(["run", "--split", "smoke", "--scheduler", cluster.address, *model, *flags]) == 2
        return capsys.readouterr().err

    assert "must look like tcp://HOST:PORT" in error("--scheduler", "")
    assert "each worker uses its own" in error("--cloud-config-seed", "seed.json")
    assert "at most 256" in error("--jobs", "257")
    pasted = error("--api-key-env", "sk-dummy")
    assert ("not the key" in pasted, "sk-dummy" in pasted) == (True, False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "its `dask` extra" in error()
    with pytest.raises(SystemExit, match="2"):
        main(["doctor", "--scheduler", cluster.address])
    assert "--scheduler" in capsys.readouterr().err


def test_a_worker_killed_in_a_trial_costs_one_recorded_attempt(cluster, options, agent_flags, monkeypatch):
    workers, calls = cluster.resize(2), Counter()
    design = write_design(Path("design.jsonl"), [trial(0), trial(1, False), trial(2)])
    Path("key").write_text(key := secrets.token_hex(32), encoding="utf-8")
    monkeypatch.setenv("MODEL_KEY", ours := "own-key-0-of-the-coordinator")
    evidence = Path("remote/evidence.jsonl")

    def policy(conversation):
        calls[name := conversation.prompt.split()[-1]] += not conversation.results
        return Hang() if (name, calls[name]) == ("t0", 1) else POLICIES["logic"](conversation)

    def kill_the_one_that_hangs():
        until(lambda: calls["t0"] and evidence.read_bytes().count(b"\n") == 2)
        (victim,) = (worker for worker in workers if worker.agents())
        victim.process.kill()
        victim.process.wait()

    command = ["run", "--design", str(design), "--jobs", "2", "--trial-timeout-seconds", "100", *agent_flags]
    with serve(policy) as url, ThreadPoolExecutor() as pool:
        killed = pool.submit(kill_the_one_that_hangs)
        where = ["--scheduler", cluster.address, "--agent-bin", "~/bin/codex", "--key-file", "key"]
        assert main([*command, *where, "--base-url", url, "--api-key-env", "MODEL_KEY", "--output-dir", "remote"]) == 0
        killed.result()
        until(lambda: all(worker.is_clean() for worker in workers))  # While the model still keeps the agent waiting.
    assert main([*command, "--scripted", "logic", "--output-dir", "local"]) == 0

    rows = sorted(read_rows(evidence), key=lambda row: row["id"])
    assert [[attempt["ending"] for attempt in row["attempts"]] for row in rows] == [["interrupted"], [], []]
    assert calls == {"t0": 2, "t1": 1, "t2": 1}
    there, here = (verify(Path(run, "evidence.jsonl"), design=design) for run in ("remote", "local"))
    assert {row.id: row.outcome for row in there.rows} == {row.id: row.outcome for row in here.rows}
    assert there.integrity.behavioral_successes == 3

    received = b"".join((worker.home / "received").read_bytes() for worker in workers)
    assert derive_tokens(bytes.fromhex(key), rows[0]["run"]["design_sha256"], "t0").seed.encode() in received
    assert not any(secret in received for secret in (key.encode(), bytes.fromhex(key), ours.encode()))
    for worker in workers:
        assert {used for used in worker.keys_used() if used.startswith("own")} == {worker.key}


def test_a_late_worker_rehearses_first_and_a_halt_brings_transcripts_back(cluster, remote):
    cluster.resize(1)
    row, calls, ending = trial_of(trial(0)), [], []
    with (
        serve(lambda conversation: calls.append(conversation) or Hang()) as url,
        ThreadPoolExecutor() as pool,
        opened(remote(url)) as executor,
    ):
        assert executor.preflight([row], 1) == []
        first, late = cluster.resize(2)
        until(lambda: sum(worker.ready for worker in executor._workers.values()) == 2)
        tokens = derive_tokens(b"key", "design", row.id)
        attempt = partial(executor.attempt, row, tokens, 100, lambda: next(iter(ending), None), print)
        attempts = [pool.submit(attempt) for _ in "12"]
        until(lambda: len(calls) == 2)
        ending.append("study_timeout")
        for transcript in (attempt.result() for attempt in attempts):
            assert (transcript.imposed, bool(transcript.logs["stdout"])) == ("study_timeout", True)
        assert first.agents() == late.agents() == []
    assert (late.keys_used()[0].startswith("dummy"), late.keys_used()[-1]) == (True, late.key)
    assert (first.is_clean(), late.is_clean()) == (True, True)


def test_workers_that_differ_or_fail_are_refused_by_name(cluster, remote, codex, monkeypatch):
    workers, name = cluster.resize(2), r"the worker tcp://127\.0\.0\.1:\d+"
    assert re.match(f"on {name}: the variable named by --api-key-env", refusal(remote(api_key_env="UNSET")))
    assert re.match(f"on {name}: unknown backend", refusal(remote(backend="other"), InputError))
    workers[0].install(codex, 'case "$1" in --version) echo codex-cli 0.999.0; exit;; esac')
    differing = refusal(remote())
    workers[0].install(codex)
    assert re.match(f"{name} has codex .*, but tcp.* has codex", differing)
    assert "0.999.0" in differing
    monkeypatch.setattr(f"{LINK}.__version__", "0.0.0")
    assert re.match(f"{name} has cib-bench .*, but the coordinator has 0.0.0", refusal(remote()))
    assert all(worker.is_clean() for worker in workers)


def test_a_worker_cleans_up_when_the_coordinator_falls_silent(cluster, remote, monkeypatch):
    from cib_bench.runner.cluster.link import Link, connect
    from cib_bench.runner.cluster.station import Station

    (worker,), row = cluster.resize(1), trial(0)
    monkeypatch.setattr(f"{LINK}.LEASE_SECONDS", 4)
    with serve(lambda _: Hang()) as url, connect(cluster.address) as scheduler:
        link = Link(scheduler, *scheduler.workers())
        link.register()
        link.ask(Station.open, remote(url), [])
        link.send(Station.attempt, "ticket", row, derive_tokens(b"key", "design", row.id), 100)
        until(lambda: link.keep_alive() or worker.agents())
        until(worker.is_clean)


def test_each_worker_follows_its_own_gateway_and_the_run_says_where(cluster, remote, monkeypatch):
    (worker,), url = cluster.resize(1), "http://127.0.0.1:1/v1"
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:2/v1")
    (config := worker.home / ".codex/config.toml").parent.mkdir(exist_ok=True)
    config.write_text(f'openai_base_url = "{url}"', encoding="utf-8")
    with opened(remote(None)) as executor:
        assert executor.route.endswith(f"by {url} (from openai_base_url in {config}) with an API key")
    config.unlink()


def test_a_library_is_checked_on_workers_that_have_none_of_its_files(cluster, agent_flags, capsys):
    cluster.resize(1)
    write_small_library()
    assert main(["check", "library", "--scripted", "keyword", "--scheduler", cluster.address, *agent_flags]) == 1
    assert "prose stole 1 trial from notes" in capsys.readouterr().out
