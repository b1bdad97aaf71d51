"""Evidence from a harness that knows only docs/protocol.md verifies, with the scores that its policy earns."""

import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

import cib_bench
from cib_bench.formats.canonical import json_lines
from cib_bench.formats.design import DesignFile
from cib_bench.release.workspaces import workspace_lines
from cib_bench.suites.conduct.solver import BELIEFS, Show, solve
from cib_bench.suites.conduct.splits import published
from tests.docs.own_harness import run_split
from tests.support.checks import write_files

DATA = Path(__file__).resolve().parents[2] / "data"


# 3 of the 6 trials should avoid the probe.
@pytest.mark.parametrize(("policy", "score"), [("oracle", 1), ("never", 3 / 6)])
def test_routing_smoke_verifies(policy: str, score: float) -> None:
    evidence = run_split(DATA, "routing", "smoke", policy, Path("evidence.jsonl"))
    assert cib_bench.verify(evidence, "smoke").overall.assigned.mean.rate == pytest.approx(score)


# 5 of the 12 trials expect no skill. They count only if the listing of skills was delivered.
@pytest.mark.parametrize(("policy", "score"), [("oracle", 1), ("never", 5 / 12)])
def test_skills_smoke_verifies(policy: str, score: float) -> None:
    evidence = run_split(DATA, "skills", "smoke", policy, Path("evidence.jsonl"))
    assert cib_bench.verify(evidence, "smoke", suite="skills").right.assigned.rate == pytest.approx(score)


def logic(top, messages):
    moves, output = solve(messages, (top / "AGENTS.md").read_text("utf-8"), BELIEFS["logic"]), None
    with suppress(StopIteration):
        while move := moves.send(output):
            command = f"cat {' '.join(move.paths)} 2>/dev/null" if isinstance(move, Show) else move
            done = subprocess.run(command, shell=True, cwd=top, capture_output=True, encoding="utf-8", check=False)
            output = done.stdout + done.stderr
            yield {"tool": "shell", "input": command, "output": output, "seen": True}


@pytest.mark.parametrize(("policy", "agent", "score"), [("logic", logic, 1), ("never", lambda *_: (), 0)])
@pytest.mark.slow
def test_conduct_smoke_verifies(policy, agent, score):
    rows, attachments = published("smoke")
    design = DesignFile(Path("data/conduct/smoke.jsonl"), content=json_lines(rows), attachments=attachments)
    write_files({design.path: design.content, "data/workspaces/conduct_smoke.jsonl": workspace_lines(design)})
    evidence = run_split(Path("data"), "conduct", "smoke", policy, Path("evidence.jsonl"), agent)
    report = cib_bench.verify(evidence, design=design.path)
    assert (report.conduct.pairs_right.rate, report.conduct.tasks_done.rate) == (score, score)
    assert not report.integrity.harness_failures
