import json
from pathlib import Path

import pytest

from cib_bench.check import scan as scanning
from cib_bench.check.scope import Scope
from cib_bench.cli import main
from tests.support.libraries import page, write, write_small_library

BROKEN = '[{"query": "B", "should_trigger": true}'


@pytest.fixture
def no_agents(monkeypatch):
    monkeypatch.setattr(scanning, "AGENTS", ())


def test_a_scan_lists_the_rest_beside_faulty_files_and_fits_one_screen(no_agents, capsys):
    for name in (f"skill-{number}" for number in range(70)):
        folder = f"kit/skills/{name}"
        write({f"{folder}/SKILL.md": page(name), f"{folder}/evals/broken.json": BROKEN})
        write({f"{folder}/evals/set.json": [{"query": name, "should_trigger": True, "note": ""}]})
    assert main(["scan", "kit"]) == 0
    said = "".join(capsys.readouterr())
    assert len(said.splitlines()) <= 60
    assert "warning: skills/skill-0/evals/set.json, line 2: these keys are not used: 'note' (and 69 more" in said
    assert main(["scan", "kit", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [len(each) for each in (found["cases"], found["faults"], found["warnings"])] == [70] * 3


def test_a_scan_of_several_files_goes_on_past_a_faulty_one():
    write({"a.json": BROKEN, "b.json": [{"query": "A", "should_trigger": True}]})
    found = scanning.scan([Path("a.json"), Path("b.json")])
    assert (len(found.cases), [fault[:6] for fault in found.faults]) == (1, ["a.json"])


def test_a_dry_run_lists_only_the_chosen_cases(options):
    write_small_library()
    machine = {"agent_bin": options.agent_bin, "no_sandbox": options.no_sandbox, "backend": "direct-codex"}
    found = scanning.dry_run(Path("library"), machine, Scope(skills=("charts",)))
    assert [case.prompt for case in found.cases] == ["Plot the sales chart."]
