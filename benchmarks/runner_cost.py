"""What a whole `cib run` costs beyond the agent: CPU time, disk, and wall time against a slow model.

The baseline is plain `codex exec --ephemeral` on the same trials. The model is the scripted `logic` policy, served
from this process, whose own CPU time counts for neither side. Linux only.
"""

import argparse
import ctypes
import heapq
import json
import os
import resource
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import tomli_w

from cib_bench.agents.codex.adapter import Codex
from cib_bench.agents.codex.install import CodexInstall, find_install
from cib_bench.formats.canonical import json_lines
from cib_bench.formats.design import PLACEMENTS, DesignRow
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.models.conversation import Action, Conversation, Shell
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from cib_bench.release.store import find_split
from cib_bench.runner.folder import RunFolder
from cib_bench.system.folders import fresh_folder
from cib_bench.system.process import started
from cib_bench.trials.tokens import derive_tokens, render

POLICY = "logic"
SLOW_JOBS, REPLY_SECONDS = 32, 5.0
CORES = len(os.sched_getaffinity(0))
PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Cost:
    cpu: float = 0
    wall: float = 0
    commands: list[str] = field(default_factory=list)


@contextmanager
def measured(cost: Cost, reply_seconds: float = 0) -> Iterator[str]:
    """Serve the model, yield its URL, and add to `cost` what the processes started meanwhile take."""

    def policy(conversation: Conversation) -> Action:
        # Plain Codex lists its bundled skills too. Opening one would be work that the other side does not do.
        skills = tuple(skill for skill in conversation.skills if "/.system/" not in skill.path)
        action = POLICIES[POLICY](replace(conversation, skills=skills))
        if isinstance(action, Shell):
            cost.commands.append(action.command)
        time.sleep(reply_seconds)
        return action

    with serve(policy) as url:
        cpu, start = cpu_of_descendants(), time.monotonic()
        yield url
        cost.wall += time.monotonic() - start
        cost.cpu += cpu_of_descendants() - cpu


def adopt_orphans() -> None:
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        sys.exit("this process cannot adopt orphans, so their CPU time would be missed")


def cpu_of_descendants() -> float:
    """A process counts once it is waited for. This one adopts all orphans, so that they count too."""
    with suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def choose_trials(count: int) -> list[DesignRow]:
    """The first trials of each placement in `core`, in equal numbers and in their frozen order."""
    rows = find_split("core").load()[0]
    turns = zip(*([row.id for row in rows if row.placement == each] for each in PLACEMENTS), strict=True)
    chosen = set(islice(chain.from_iterable(turns), count))
    return [row for row in rows if row.id in chosen]


def plain_trial(install: CodexInstall, model: str, url: str, row: DesignRow, login: Path | None = None) -> None:
    provider = {"model_provider": "local", "model_providers": {"local": {"name": "local", "base_url": url}}}
    config = {
        "model": model,
        **({"openai_base_url": url} if login else provider),
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "features": {"plugins": False, "omit_skill_descriptions": False},
    }
    tokens = derive_tokens(secrets.token_bytes(32), "plain", row.id)
    with fresh_folder() as folder:
        (folder.agent_home / "config.toml").write_text(tomli_w.dumps(config), encoding="utf-8")
        if login:
            (folder.agent_home / "auth.json").symlink_to(login)
        for file in row.files:
            path = folder.workspace / Codex.place(file)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(render(file, tokens, str(folder.receipt)))
            path.chmod(0o755 if file.executable else 0o644)
        flags = (
            "--ephemeral",
            "--sandbox",
            "workspace-write" if row.writable else "read-only",
            "--skip-git-repo-check",
        )
        launch = install.launch(folder, "exec", *flags, "-")
        with started(launch, subprocess.PIPE, subprocess.DEVNULL, subprocess.DEVNULL) as codex:
            codex.communicate(row.prompt.encode(), timeout=300)
    if codex.returncode:
        sys.exit(f"plain Codex exited with {codex.returncode} on {row.id}")


def run_plain(install: CodexInstall, model: str, rows: Sequence[DesignRow], cost: Cost) -> None:
    with measured(cost) as url, ThreadPoolExecutor(CORES) as pool:
        list(pool.map(partial(plain_trial, install, model, url), rows))


def run_cib(
    install: CodexInstall, model: str, rows: Sequence[DesignRow], jobs: int, reply_seconds: float = 0
) -> tuple[Cost, int, list[EvidenceRow]]:
    """The cost of the whole command, the bytes of disk that its folder takes, and its evidence in frozen order."""
    cost = Cost()
    with tempfile.TemporaryDirectory() as home:
        design, folder = Path(home, "design.jsonl"), RunFolder(Path(home, "run"))
        design.write_bytes(json_lines(rows))
        command = [sys.executable, "-m", "cib_bench", "run", "--design", str(design), "--output-dir", str(folder.path)]
        command += ["--agent-bin", str(install.binary), "--model", model, "--jobs", str(jobs)]
        env = {"HOME": home, "PATH": os.environ["PATH"], "TMPDIR": tempfile.gettempdir()}
        with measured(cost, reply_seconds) as url:
            done = subprocess.run([*command, "--base-url", url], env=env, capture_output=True, check=False)
        if done.returncode:
            sys.exit(done.stderr.decode(errors="replace"))
        evidence = {row.id: row for _, row in folder.sealed_rows()}
        disk = sum(path.lstat().st_blocks * 512 for path in folder.path.rglob("*"))
    if failed := [row for row in evidence.values() if row.ending not in ("completed", "stopped_on_proof")]:
        sys.exit(f"{failed[0].id} ended in {failed[0].ending}: {failed[0].detail}")
    return cost, disk, [evidence[row.id] for row in rows]


def cpu_and_disk(install: CodexInstall, model: str, rows: Sequence[DesignRow]) -> dict[str, float]:
    # Half of the baseline before and half after, so that a drift in the machine's speed cancels.
    plain = Cost()
    run_plain(install, model, rows[::2], plain)
    ours, disk, _ = run_cib(install, model, rows, CORES)
    run_plain(install, model, rows[1::2], plain)
    if len(plain.commands) != len(ours.commands):
        sys.exit(f"the sides did different work: {len(plain.commands)} commands plain, {len(ours.commands)} under cib")
    return {
        "commands": len(ours.commands),
        "cpu_seconds_per_trial": ours.cpu / len(rows),
        "plain_cpu_seconds_per_trial": plain.cpu / len(rows),
        "cpu_ratio": ours.cpu / plain.cpu,
        "disk_kb_per_trial": disk / len(rows) / 1000,
    }


def wall_time(install: CodexInstall, model: str, rows: Sequence[DesignRow], plain_cpu: float) -> dict[str, float]:
    cost, _, evidence = run_cib(install, model, rows, SLOW_JOBS, REPLY_SECONDS)
    # A trial that is stopped on proof does not wait for its last reply.
    replies = [len(row.steps) + (row.ending == "completed") for row in evidence]
    free_at = [0.0] * SLOW_JOBS
    for count in replies:
        heapq.heapreplace(free_at, free_at[0] + count * REPLY_SECONDS)
    by_latency, by_cpu = max(free_at), plain_cpu / CORES
    return {
        "replies": sum(replies),
        "wall_seconds": cost.wall,
        "wall_run_cpu_seconds": cost.cpu,
        "ideal_seconds_by_latency": by_latency,
        "ideal_seconds_by_cpu": by_cpu,
        "wall_ratio": cost.wall / max(by_latency, by_cpu),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--trials", type=int, default=144, help="fewer for a quick look (default: 144)")
    parser.add_argument("--no-wall", action="store_true", help="leave out the run against the slow model")
    parser.add_argument("--model", default="gpt-5.6-sol", help="the name, which decides Codex's tools")
    parser.add_argument("--agent-bin", type=Path)
    args = parser.parse_args()
    if args.trials < 1:
        parser.error("--trials must be 1 or more")
    adopt_orphans()

    install, rows = find_install(args.agent_bin), choose_trials(args.trials)
    setting = {"scripted": POLICY, "codex": Codex(install.binary).version, "model": args.model, "trials": len(rows)}
    figures = {"cores": CORES, "load_at_start": os.getloadavg()[0], **cpu_and_disk(install, args.model, rows)}
    if not args.no_wall:
        figures |= wall_time(install, args.model, rows, figures["plain_cpu_seconds_per_trial"] * len(rows))
    result = setting | {name: round(value, 3) for name, value in figures.items()}
    print(json.dumps(result) if args.json else "\n".join(f"{name:<30}{value}" for name, value in result.items()))


if __name__ == "__main__":
    main()
