"""Evidence from a harness that knows only docs/protocol.md verifies, with the scores that its policy earns."""

from pathlib import Path

import pytest

import cib_bench
from tests.docs.own_harness import run_split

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
