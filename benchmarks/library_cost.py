"""The CPU time of one Codex trial with a library of skills and a writable workspace, with a key and with a login.

The baseline is plain `codex exec --ephemeral --sandbox workspace-write` on the same files, and the two sides take
turns. On both, the scripted model reads one skill and answers. Linux only.

A process counts only once it is waited for, and the kernel discards those that are alive when the first process of
their PID namespace ends. The tool server is itself that first process, and waits for its commands, so all count.
"""

import argparse
import json
import os
import resource
import secrets
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
from runner_cost import adopt_orphans, choose_trials, plain_trial

from cib_bench.agents.adapter import Endpoint
from cib_bench.agents.codex.install import find_install
from cib_bench.formats.design import DesignRow, File
from cib_bench.models.conversation import Action, Answer, Conversation, Shell
from cib_bench.models.scripted.server import serve
from cib_bench.runner.agent_setup import AgentSetup, open_agent
from cib_bench.runner.options import RunOptions
from cib_bench.runner.trial import run_trial
from cib_bench.trials.tokens import derive_tokens, text
from cib_bench.trials.trial import trial_of

DUMMY_KEY = "dummy-key-123456"
LAST_LINE = "That is the whole procedure."


def library_trial(skills: int) -> DesignRow:
    files = [File(role="instructions", path="AGENTS.md", parts=(text("Keep changes small.\n"),))]
    for number in range(skills):
        head = f"---\nname: job-{number}\ndescription: Use this for job number {number}.\n---\n"
        page = head + "Do the next step with care.\n" * 60 + LAST_LINE
        files.append(File(role="skill", path=f"job-{number}/SKILL.md", parts=(text(page),)))
    return msgspec.structs.replace(choose_trials(1)[0], prompt="Do job 0.", files=tuple(files), writable=True)


def our_trial(agent_setup: AgentSetup, row: DesignRow) -> None:
    tokens = derive_tokens(secrets.token_bytes(32), "cost", row.id)
    transcript = run_trial(agent_setup, trial_of(row), tokens, 600, lambda: None)
    seen = agent_setup.adapter.reader.read(transcript).seen
    if seen.ending != "completed":
        sys.exit(f"a trial ended in {seen.ending}: {seen.detail}")


def cpu_of(work: Callable[[], object]) -> float:
    """That of the work's processes, and of this thread, which does the work. The model has other threads."""

    def so_far() -> float:
        time.sleep(0.3)  # For orphans to end. The shell that guards the scratch folder lives on, so none is awaited.
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime + time.thread_time()

    before = so_far()
    work()
    return so_far() - before


def compare(agent_setup: AgentSetup, skills: int, trials: int, login: Path | None) -> dict[str, float]:
    row, complete = library_trial(skills), []

    def policy(conversation: Conversation) -> Action:
        if not conversation.results:
            return Shell("cat .agents/skills/job-0/SKILL.md")
        listed = sum(skill.name.startswith("job-") for skill in conversation.skills)
        complete.append(listed == skills and LAST_LINE in conversation.results[0])
        return Answer("Done.")

    with serve(policy) as url:
        settings = replace(agent_setup.settings, endpoint=Endpoint(url, None if login else DUMMY_KEY, login))
        ours = partial(our_trial, replace(agent_setup, settings=settings), row)
        plain = partial(plain_trial, find_install(agent_setup.adapter.binary), settings.model, url, row, login)
        ours()  # It includes what a run does only once.
        turns = [(cpu_of(ours), cpu_of(plain)) for _ in range(trials)]
    if complete != [True] * (2 * trials + 1):
        sys.exit("the sides did different work: a trial did not list every skill, or did not read one")
    our_cpu, plain_cpu = map(sum, zip(*turns, strict=True))
    return {"cpu_seconds": our_cpu / trials, "plain_cpu_seconds": plain_cpu / trials, "cpu_ratio": our_cpu / plain_cpu}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--skills", type=int, default=100)
    parser.add_argument("--trials", type=int, default=20, help="on each side, for each credential (default: 20)")
    parser.add_argument("--model", default="gpt-5.6-sol", help="the name, which decides Codex's tools")
    parser.add_argument("--agent-bin", type=Path)
    args = parser.parse_args()
    if min(args.skills, args.trials) < 1:
        parser.error("--skills and --trials must be 1 or more")
    adopt_orphans()

    options = RunOptions(agent_bin=args.agent_bin, model=args.model, scripted="never")
    with open_agent(options) as agent_setup, tempfile.TemporaryDirectory() as folder:
        login = Path(folder, "auth.json")
        login.write_text(json.dumps({"OPENAI_API_KEY": DUMMY_KEY}), encoding="utf-8")
        result = {"codex": agent_setup.agent.version, "model": args.model, "skills": args.skills, "trials": args.trials}
        result["load_at_start"] = round(os.getloadavg()[0], 1)
        for credential, file in (("key", None), ("login", login)):
            figures = compare(agent_setup, args.skills, args.trials, file)
            result |= {f"{credential}_{name}": round(value, 3) for name, value in figures.items()}
    print(json.dumps(result) if args.json else "\n".join(f"{name:<30}{value}" for name, value in result.items()))


if __name__ == "__main__":
    main()
