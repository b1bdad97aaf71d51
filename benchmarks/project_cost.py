"""What a large repository costs a check, each beside its baseline in the same run. Linux only.

python benchmarks/project_cost.py (trial | dry-run | refusal) [--backend NAME] [--agent-bin PATH]

trial    The CPU time of a trial in a git repository of 20,000 files, over that in one with the skill alone. The
         scripted model reads the skill. The first trial, which makes the run's base, is given apart.
dry-run  The CPU time of `cib check --dry-run` on 1,000 published skills with a case each, over that on 250.
refusal  The CPU time in which `cib check --dry-run` refuses 50,100 files, and 1,100 nested folders, beside that of
         `cib --version`.
"""

import argparse
import json
import os
import secrets
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from library_cost import cpu_of
from runner_cost import adopt_orphans

from cib_bench.check.design import check_design
from cib_bench.config.load import load_config
from cib_bench.runner.agent_setup import AgentSetup, open_agent
from cib_bench.runner.options import RunOptions
from cib_bench.runner.trial import run_trial
from cib_bench.trials.tokens import derive_tokens
from cib_bench.trials.trial import Trial


def write_skill(folder: Path) -> None:
    (folder / "evals").mkdir(parents=True)
    body = "".join(f"Step {step} of {folder.name}: do it with care.\n" for step in range(40))
    description = f"Use this to handle {folder.name}. " + "It reads the input, checks it, and writes a report. " * 4
    (folder / "SKILL.md").write_text(f"---\nname: {folder.name}\ndescription: {description}\n---\n{body}", "utf-8")
    (folder / "evals/triggers.csv").write_text(f"prompt,should_trigger\nHandle {folder.name}.,true\n", "utf-8")


def write_project(root: Path, files: int, size: int) -> Path:
    write_skill(root / ".agents/skills/invoices")
    for folder in range(files // 100):
        (root / f"src/part{folder}").mkdir(parents=True)
        for number in range(100):
            (root / f"src/part{folder}/file{number}.py").write_text(secrets.token_hex(size // 2), "utf-8")
    for command in (["init", "-q"], ["-c", "core.bigFileThreshold=1", "-c", "core.compression=0", "add", "-A"]):
        subprocess.run(["git", *command], cwd=root, check=True)
    return root


def one_trial(agent_setup: AgentSetup, trial: Trial) -> None:
    transcript = run_trial(agent_setup, trial, derive_tokens(b"", "", trial.id), 600, lambda: None)
    if transcript.imposed != "stopped_on_proof":
        sys.exit(f"a trial did not open the skill: {transcript.logs['stderr'][-500:]}")


def measure_trial(scratch: Path, args: argparse.Namespace) -> dict[str, object]:
    projects = write_project(scratch / "large", 20_000, 1000), write_project(scratch / "empty", 0, 0)
    trials = [check_design(load_config(project), lambda _: None).trials[0] for project in projects]
    with open_agent(RunOptions(backend=args.backend, agent_bin=args.agent_bin, scripted="always")) as agent_setup:
        sides = [partial(one_trial, agent_setup, trial) for trial in trials]
        first, _ = map(cpu_of, sides)
        large, empty = map(sum, zip(*([*map(cpu_of, sides)] for _ in range(args.trials)), strict=True))
        top = [path for base in agent_setup.scratch.glob("base-*/top") for path in base.rglob("*")]
        return {
            "overlay": any(agent_setup.scratch.glob("base-*/top")),
            "copied_for_a_trial_kb": sum(path.lstat().st_size for path in top) // 1000,
            "first_trial_cpu_seconds": first,
            "cpu_seconds": large / args.trials,
            "empty_cpu_seconds": empty / args.trials,
            "cpu_ratio": large / empty,
        }


def cib(*words: object, says: str = "") -> float:
    def run() -> None:
        done = subprocess.run([sys.executable, "-m", "cib_bench", *map(str, words)], capture_output=True, check=False)
        if done.returncode != (2 if says else 0) or says.encode() not in done.stderr:
            sys.exit(f"cib ended otherwise than expected: {done.stderr.decode()[-500:]}")

    return cpu_of(run)


def measure_dry_run(scratch: Path, args: argparse.Namespace) -> dict[str, object]:
    flags = ["--backend", args.backend, *(["--agent-bin", args.agent_bin] if args.agent_bin else [])]
    seconds = []
    for count in (250, 1000):
        for number in range(count):
            write_skill(scratch / f"of{count}/skills/job-{number}")
        seconds.append(cib("check", scratch / f"of{count}", "--dry-run", "--scripted", "never", *flags))
    return {"cpu_seconds_250": seconds[0], "cpu_seconds_1000": seconds[1], "cpu_ratio": seconds[1] / seconds[0]}


def measure_refusal(scratch: Path, args: argparse.Namespace) -> dict[str, object]:
    wide, deep = write_project(scratch / "wide", 50_100, 0), write_project(scratch / "deep", 0, 0)
    nested = "/".join("d" * 1100)
    subprocess.run(f"mkdir -p {nested} && touch {nested}/file && git add -A", shell=True, cwd=deep, check=True)
    try:
        return {
            "start_cpu_seconds": cib("--version"),
            "files_cpu_seconds": cib("check", wide, "--dry-run", says="at most 50,000 files"),
            "folders_cpu_seconds": cib("check", deep, "--dry-run", says="at most 100 levels"),
        }
    finally:
        subprocess.run(["rm", "-rf", deep / "d"], check=True)  # Python's own removal recurses.


def main() -> None:
    measures = {"trial": measure_trial, "dry-run": measure_dry_run, "refusal": measure_refusal}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--backend", default="direct-codex")
    parser.add_argument("--agent-bin", type=Path)
    parser.add_argument("--trials", type=int, default=10, help="on each side, in turns (default: 10)")
    args = parser.parse_args()
    adopt_orphans()
    with tempfile.TemporaryDirectory() as scratch:
        figures = {"load_at_start": os.getloadavg()[0], **measures[args.measure](Path(scratch), args)}
    print(json.dumps({name: round(each, 2) if isinstance(each, float) else each for name, each in figures.items()}))


if __name__ == "__main__":
    main()
