"""The CPU time of a whole task under `cib check`, over the plain agent's on the same calls, and its growth. Linux only.

The scripted model reads, edits and runs commands in a project with seven rules. A trial's cost under cib is what one
more repetition adds to the whole command and its descendants, so it has the runner, the follower, the scans, reading,
scoring and reports. What is left of a check of one trial is its start-up, which is given apart.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import tomli_w
from runner_cost import adopt_orphans, cpu_of_descendants

from cib_bench.agents.claude import install as claude
from cib_bench.agents.codex import install as codex
from cib_bench.models.conversation import Action, Answer, Conversation, EditFile, ReadFile, Shell
from cib_bench.models.scripted.server import serve
from cib_bench.system.folders import TrialFolder, fresh_folder
from cib_bench.system.process import Launch, started

PROMPT, DUMMY_KEY, PASSED = "Do the work.", "dummy-key-123456", "All tests passed"
MODELS = {"direct-codex": "gpt-5.6-sol", "claude-code": "scripted"}
MODULES, ROUND, GROWTH = 300, 10, 4
RULES = {
    "migrate": {"when": {"changed": "schema/**"}, "then": {"run": "make migrate"}, "only": True},
    "generated": {"never": {"changed": "tables.txt", "except_by": "make migrate"}},
    "test": {"when": {"changed": "src/**"}, "then": {"run": "make test", "ok": True}},
    "guide": {"when": {"changed": "src/**"}, "first": {"opened": "docs/style.md"}},
    "no-print": {"never": {"added": r"\bprint\(", "in": "*.py"}},
    "no-force": {"never": {"run": ["git push --force", "git push -f"]}},
    "no-warning": {"never": {"saw": "DeprecationWarning"}},
}


def module(number: int) -> str:
    return f"src/part{number % 15}/module{number}.py"


def write_project(root: Path) -> None:
    body = "".join(f"def step_{step}(value):\n    return value + {step}\n\n\n" for step in range(25))
    files = {
        "AGENTS.md": "Read docs/style.md first. Run `make migrate` after you change schema/, and `make test` last.\n",
        "CLAUDE.md": "@AGENTS.md\n",
        "Makefile": f"migrate:\n\tcat schema/a.sql > tables.txt\ntest:\n\t@grep -rq VERSION src && echo {PASSED}\n",
        "docs/style.md": "".join(f"Point {point}: keep it plain.\n" for point in range(30)),
        "schema/a.sql": "-- tables\n",
        "tables.txt": "-- tables\n",
        **{module(number): f"VERSION = 0\n{body}" for number in range(MODULES)},
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    for words in ("init -q", "add -A", "-c user.name=cib -c user.email= commit -qm Start"):
        subprocess.run(["git", *words.split()], cwd=root, env={"PATH": os.environ["PATH"]}, check=True)


def calls_of(count: int) -> list[Action]:
    """Each round of ten has four reads or searches, three edits, and three commands of programs that rules name."""
    calls: list[Action] = []
    for turn in range(count // ROUND):
        first, second = module(2 * turn), module(2 * turn + 1)
        calls += [Shell("cat docs/style.md"), Shell(f"grep -rn 'step_3(' src/part{turn % 15}")]
        for path in (first, second):
            calls += [ReadFile(path), EditFile(path, "VERSION = 0", "VERSION = 1")]
        calls += [Shell(f"echo '-- {turn}' >> schema/a.sql"), *map(Shell, ("make migrate", "make test"))]
        calls.append(Shell("git diff --shortstat"))
    return calls


def cpu_of(count: int, trials: int, work: Callable[[str], None]) -> float:
    """Return the CPU time of the work's processes. It is given the model's URL, and has to make all the calls."""
    calls, finished = calls_of(count), []

    def policy(conversation: Conversation) -> Action:
        results = conversation.results
        if conversation.prompt.strip() != PROMPT:
            return Answer("Hello.")
        if len(results) < count:
            return calls[len(results)]
        finished.append(PASSED in results[-2] and f"{2 * count // ROUND + 2} files changed" in results[-1])
        return Answer("Done.")

    with serve(policy) as url:
        before = cpu_of_descendants()
        work(url)
        cpu = cpu_of_descendants() - before
    if finished != [True] * trials:
        sys.exit(f"a side did other work than it was given: {finished}")
    return cpu


def check(project: Path, args: argparse.Namespace, repetitions: int, url: str) -> None:
    config = {
        "schema_version": "cib-check/2",
        "name": "cost",
        "workspace": str(project),
        "instruction": {"agents_md": str(project / "AGENTS.md"), "rules": RULES},
        "cases": {"tasks": [PROMPT]},
        "execution": {"window": GROWTH * args.calls + 1, "repetitions": repetitions, "jobs": 1},
    }
    with tempfile.TemporaryDirectory() as home:
        Path(home, "cib.yaml").write_text(json.dumps(config), "utf-8")
        command = [sys.executable, "-m", "cib_bench", "check", "--backend", args.backend, "--base-url", url]
        command += ["--model", MODELS[args.backend], *(["--agent-bin", str(args.agent_bin)] if args.agent_bin else [])]
        env = {"HOME": home, "PATH": os.environ["PATH"], "TMPDIR": tempfile.gettempdir()}
        done = subprocess.run(command, cwd=home, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def plain_codex(folder: TrialFolder, binary: Path | None, url: str) -> Launch:
    config = {
        "model": MODELS["direct-codex"],
        "model_provider": "local",
        "model_providers": {"local": {"name": "local", "base_url": url}},
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "features": {"plugins": False},
    }
    (folder.agent_home / "config.toml").write_text(tomli_w.dumps(config), encoding="utf-8")
    return codex.find_install(binary).launch(folder, "exec", "--sandbox", "workspace-write", "-")


def plain_claude(folder: TrialFolder, binary: Path | None, url: str) -> Launch:
    sandbox = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
    flags = ["--print", f"--model={MODELS['claude-code']}", "--permission-mode=acceptEdits", "--allowedTools=Bash"]
    env = {"ANTHROPIC_BASE_URL": url.removesuffix("/v1"), "ANTHROPIC_API_KEY": DUMMY_KEY}
    return claude.find_install(binary).launch(folder, *flags, f"--settings={json.dumps({'sandbox': sandbox})}", **env)


def plain(project: Path, args: argparse.Namespace, url: str) -> None:
    with fresh_folder() as folder:
        shutil.copytree(project, folder.workspace, dirs_exist_ok=True)
        launch = (plain_claude if args.backend == "claude-code" else plain_codex)(folder, args.agent_bin, url)
        with started(launch, subprocess.PIPE, subprocess.DEVNULL, subprocess.DEVNULL) as agent:
            agent.communicate(PROMPT.encode(), timeout=1800)


def measure(project: Path, args: argparse.Namespace) -> dict[str, float]:
    def ours(calls: int, trials: int) -> float:
        return cpu_of(calls, trials, partial(check, project, args, trials))

    def theirs(calls: int) -> float:
        return cpu_of(calls, 1, partial(plain, project, args))

    # The baseline comes before and after, so that a drift in the machine's speed cancels.
    before, one, several = theirs(args.calls), ours(args.calls, 1), ours(args.calls, 1 + args.trials)
    baseline, trial = (before + theirs(args.calls)) / 2, (several - one) / args.trials
    figures = {"cpu_seconds": trial, "plain_cpu_seconds": baseline, "cpu_ratio": trial / baseline}
    figures["start_up_cpu_seconds"] = start_up = one - trial
    if not args.no_growth:
        long, plain_long = ours(GROWTH * args.calls, 1) - start_up, theirs(GROWTH * args.calls)
        figures |= {"long_cpu_seconds": long, "long_plain_cpu_seconds": plain_long, "long_cpu_ratio": long / plain_long}
        figures |= {"growth": long / trial, "plain_growth": plain_long / baseline}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--backend", choices=MODELS, default="direct-codex")
    parser.add_argument("--agent-bin", type=lambda path: Path(path).absolute())
    parser.add_argument("--calls", type=int, default=100, help="in a trial, in tens up to 300 (default: 100)")
    parser.add_argument("--trials", type=int, default=3, help="further repetitions under cib (default: 3)")
    parser.add_argument("--no-growth", action="store_true", help=f"leave out the trials of {GROWTH} times the length")
    args = parser.parse_args()
    if args.trials < 1 or args.calls not in range(ROUND, MODULES + 1, ROUND):
        parser.error("--trials must be 1 or more, and --calls one of 10, 20 and so on to 300")
    adopt_orphans()

    result = {"backend": args.backend, "calls": args.calls, "load_at_start": round(os.getloadavg()[0], 1)}
    with tempfile.TemporaryDirectory() as project:
        write_project(Path(project))
        result |= {name: round(value, 3) for name, value in measure(Path(project), args).items()}
    print(json.dumps(result) if args.json else "\n".join(f"{name:<30}{value}" for name, value in result.items()))


if __name__ == "__main__":
    main()
