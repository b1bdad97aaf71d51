"""No dropped trial improves a result, and what would change a result's meaning is said beside it."""

from pathlib import Path

import pytest

from cib_bench.check.verdict import decide
from cib_bench.cli import main
from cib_bench.models.conversation import Answer, Hang, Shell, script
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from tests.support.checks import SKILL, gate, outcomes, report_of, write_config, write_files
from tests.support.designs import split_rows, write_design

pytestmark = pytest.mark.slow

CASES = {"required": ["Write release notes.", "Write release notes slowly."], "unnecessary": ["Write a haiku."]}
LENIENT = {"maximum_harness_failure_rate": 0.9}


def wanders_when_slow(conversation):
    return (script(Shell("ls"), Hang()) if "slowly" in conversation.prompt else POLICIES["keyword"])(conversation)


@pytest.mark.parametrize(
    ("marks", "limits", "verdict", "counted"),
    [
        ("++tt", gate(harness=0.5), "fail", (2, 4)),
        ("++!!", gate(harness=0.5), "pass", (2, 2)),
        ("+++t", gate(use=0.75, harness=0.5), "pass", (3, 4)),
        ("+++t", gate(use=0.75), "fail", (3, 4)),
        ("+" * 20 + "!" * 20, gate(use=0.8, avoid=0.5, harness=0.9, confidence=0.95), "pass", (20, 20)),
        ("+" * 20 + "t" * 20, gate(use=0.8, avoid=0.5, harness=0.9, confidence=0.95), "fail", (20, 40)),
    ],
)
def test_a_timeout_at_work_is_a_miss_and_an_outage_is_not(marks, limits, verdict, counted):
    decision = decide(limits, report_of(outcomes("use", marks) + outcomes("avoid", "+" * 5)))
    assert (decision.verdict, (decision.required_use.count, decision.required_use.n)) == (verdict, counted)


def test_misses_that_time_out_fail_a_check_that_stops_early_and_are_a_regression(agent_flags, capfd):
    write_files({"notes/SKILL.md": SKILL})
    sections = {"instruction": {"skill": "notes"}, "cases": CASES, "thresholds": LENIENT}
    write_config(Path("a.yaml"), **sections)
    write_config(Path("b.yaml"), **sections, execution={"stop_early": True, "trial_timeout_seconds": 8, "jobs": 3})
    assert main(["check", "a.yaml", "--scripted", "keyword", "--output-dir", "a", *agent_flags]) == 0
    capfd.readouterr()
    with serve(wanders_when_slow) as url:
        assert main(["check", "b.yaml", "--base-url", url, "--output-dir", "b", *agent_flags]) == 1
    said = capfd.readouterr().out
    assert "Required use was 50.0%" in said
    assert "counts as missed 1 trial that failed with the model at work" in said
    assert "prompt    Write release notes slowly.\n  ran       ls" in said
    assert 'failures="2"' in Path("b/report/junit.xml").read_text("utf-8")

    assert main(["compare", "a", "b", "--fail-on-regression"]) == 1
    assert "1 of 1 right -> 0 of 1 right (the trial ran out of time)" in capfd.readouterr().out


def test_a_model_that_never_calls_a_tool_gets_a_notice_beside_its_score(agent_flags, capfd):
    design = write_design(Path("design.jsonl"), split_rows("smoke")[:2])
    with serve(script(Answer("I would run the script."))) as url:
        assert main(["run", "--design", str(design), "--base-url", url, "--output-dir", "run", *agent_flags]) == 0
    notice = "The model never called a tool, and the server may not support them."
    assert notice in capfd.readouterr().out
    assert all(notice in Path("run/report", name).read_text("utf-8") for name in ("report.md", "report.html"))
