"""The skills suite on every backend."""

import json
from pathlib import Path

import pytest

import cib_bench
from cib_bench.cli import main
from cib_bench.formats.canonical import json_lines
from cib_bench.suites.skills.splits import published
from tests.support.checks import write_files


@pytest.mark.not_on("promptfoo")
def test_logic_finds_each_deciding_fact_among_100_skills_and_a_comparison_sees_it(subject, agent_flags, capfd):
    if subject.model == "gpt-5.6-sol" and subject.backend == "direct-codex":
        pytest.skip("a known model has more room for skills, so the unknown one is the harder case")
    rows, attachments = published("challenge")
    large = [row for row in rows if row.traits.library_size == 100 and row.arm == "if_else_not" and row.expected]
    chosen = {row.traits.cue: row for row in large if not row.variant}.values()
    write_files({"design.jsonl": json_lines(chosen), **{f"workspaces/{name}": a for name, a in attachments.items()}})
    assert main(["run", "--design", "design.jsonl", "--scripted", "logic", "--output-dir", "a", *agent_flags]) == 0
    assert "exactly the right skills in 4 of 4 trials" in capfd.readouterr().out
    report = cib_bench.verify("a/evidence.jsonl", design="design.jsonl")
    assert [share.level for share in report.breakdowns] == ["command", "earlier_turn", "file", "prompt"]
    assert "By deciding fact" in Path("a/report/report.html").read_text("utf-8")

    if subject.backend == "direct-codex":
        assert main(["run", "--design", "design.jsonl", "--scripted", "never", "--output-dir", "b", *agent_flags]) == 0
        capfd.readouterr()
        assert main(["compare", "a", "b", "--json"]) == 0
        assert json.loads(capfd.readouterr().out)["right"]["difference"] == -1
