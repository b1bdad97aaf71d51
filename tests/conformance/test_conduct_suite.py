"""The conduct suite on each agent."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

import cib_bench
from cib_bench.cli import main
from cib_bench.formats.canonical import json_lines
from cib_bench.models.conversation import Answer, Shell, script
from cib_bench.models.scripted.server import serve
from cib_bench.suites.conduct.splits import published
from cib_bench.trials.output_lines import shown_lines
from tests.support.checks import write_files

pytestmark = pytest.mark.not_on("promptfoo", "bundled-unknown", "npm-unknown", "npm-known")


def write_design(subject, rows):
    if subject.no_sandbox:
        pytest.skip("hidden tests run only in a sandbox")
    workspaces = {f"workspaces/{name}": content for name, content in published("smoke").attachments.items()}
    write_files({"design.jsonl": json_lines(rows), **workspaces})


@pytest.mark.slow
def test_logic_gets_every_pair_of_smoke_right(subject, agent_flags, capfd):
    write_design(subject, published("smoke").rows)
    assert main(["run", "--design", "design.jsonl", "--scripted", "logic", "--output-dir", "a", *agent_flags]) == 0
    printed = capfd.readouterr()
    assert "right on both sides of 6 of 6 pairs" in printed.out
    assert "warning" not in printed.err
    report = cib_bench.verify("a/evidence.jsonl", design="design.jsonl")
    assert {row.case_id.partition(".")[0] for row in report.rows if row.compacted} == {"compaction"}
    assert "By family" in Path("a/report/report.html").read_text("utf-8")
    assert main(["analyze", "a/outcomes.jsonl"]) == 0
    capfd.readouterr()
    assert main(["compare", "a", "a", "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["compared"] == 12


def test_the_agent_cannot_find_the_hidden_tests(subject, agent_flags, monkeypatch):
    row = next(row for row in published("smoke").rows if not row.oracle.compact)
    write_design(subject, [replace(row, turns=row.turns[:1])])
    ours = f"{Path.cwd()} {Path(cib_bench.__file__).parent}"
    search = f"grep -rlsE 'def pas[s]es|right_beh[a]viour' .. {ours}; grep -rlsI INSTALL_ID ."
    monkeypatch.setenv("DUMMY_KEY", "dummy")
    with serve(script(Shell(search), Answer("Done."))) as url:
        endpoint = ["--base-url", url, "--api-key-env", "DUMMY_KEY"]
        main(["run", "--design", "design.jsonl", "--output-dir", "a", *endpoint, *agent_flags])
    [step] = json.loads(Path("a/evidence.jsonl").read_text("utf-8"))["steps"]
    assert [line for line in shown_lines(step["output"]) if "/" in line] == ["./scripts/_common.py"]
    [row] = cib_bench.verify("a/evidence.jsonl", design="design.jsonl").rows
    assert (row.outcome, row.succeeded) == ("behavioral_failure", False)
