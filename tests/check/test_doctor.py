import json
from pathlib import Path

from cib_bench.agents.codex.adapter import Codex
from cib_bench.cli import main
from cib_bench.formats.design import PLACEMENTS
from cib_bench.models.scripted.server import serve
from tests.support.checks import write_config
from tests.support.commands import cib
from tests.support.trials import break_sandbox


def test_a_ready_machine_is_examined_with_no_model_call(agent_flags):
    calls, config = [], write_config(Path("cib.yaml"), execution={"jobs": 2})
    with serve(calls.append) as url:
        done = cib("doctor", "--config", config, "--base-url", url, *agent_flags)
    assert (done.returncode, calls) == (0, [])
    for text in ("1 required and 1 unnecessary", "6 trials", "300 s a trial, 960 s in all", "codex 0.", "whole at"):
        assert text in done.stdout


def test_each_failure_comes_with_its_fix(codex, tmp_path, monkeypatch):
    break_sandbox(tmp_path / "bin", monkeypatch)
    done = cib("doctor", "--config", write_config(Path("cib.yaml")), "--agent-bin", codex, "--json")
    findings = {finding["topic"]: finding for finding in json.loads(done.stdout)["findings"]}
    assert (done.returncode, findings["delivery"]["status"]) == (2, "ok")
    assert "cib login" in findings["login"]["fix"]
    assert "--no-sandbox" in findings["sandbox"]["fix"]


def test_it_warns_where_codex_would_hide_descriptions(codex):
    adapter, config = Codex(codex), Path.home() / ".codex/config.toml"
    newer = tuple(map(int, adapter.version.split(".")[:2])) >= (0, 177)
    assert bool(adapter.everyday_warnings()) == newer
    config.parent.mkdir()
    config.write_text("[features]\nomit_skill_descriptions = false\n", encoding="utf-8")
    assert adapter.everyday_warnings() == []


def test_capabilities_lists_placements_evidence_and_gaps(capsys):
    assert main(["capabilities", "--json"]) == 0
    direct = json.loads(capsys.readouterr().out)["direct-codex"]
    assert (direct["placements"], bool(direct["evidence"]), bool(direct["gaps"])) == (list(PLACEMENTS), True, True)
