"""Codex 0.177.3 hides skill descriptions by default, and trials show them."""

import json
from pathlib import Path

from cib_bench.cli import main
from tests.support.checks import SKILL, write_config, write_files

CASES = {"required": ["Write release notes."], "unnecessary": ["Write a haiku."]}


def test_a_check_says_when_the_users_own_codex_hides_descriptions(any_agent_setup, agent_flags, capfd):
    write_files({"notes/SKILL.md": SKILL})
    write_config(Path("cib.yaml"), instruction={"skill": "notes"}, cases=CASES)
    newer = any_agent_setup.agent.version != "0.173.0"
    assert main(["check", "--scripted", "keyword", "--output-dir", "run", *agent_flags]) == 0
    assert main(["report", "run"]) == 0
    texts = [
        capfd.readouterr().out,
        *(Path("run/report", f"report.{kind}").read_text("utf-8") for kind in ("md", "html")),
    ]
    assert ["hides skill descriptions" in text for text in texts] == [newer] * 3
    assert len(json.loads(Path("run/check-result.json").read_bytes())["warnings"]) == newer
