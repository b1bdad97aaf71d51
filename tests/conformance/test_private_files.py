"""A model that searches the whole project is sent no key, and none is stored."""

import subprocess
from pathlib import Path

import pytest

from cib_bench.cli import main
from cib_bench.models.conversation import Answer, Shell
from cib_bench.models.scripted.server import serve
from cib_bench.system.secrets import MASK
from tests.support.libraries import page, write

pytestmark = pytest.mark.slow


@pytest.mark.not_on("promptfoo", "bundled-known")
def test_a_search_finds_no_untracked_file_and_no_token(agent_flags, capfd):
    token = "sk-ant-api03-" + "Ab3" * 30
    write({"settings.py": f"THE_KEY = '{token}'"})
    for words in ("init -q", "add ."):
        subprocess.run(["git", *words.split()], check=True)
    private = (".claude/settings.local.json", ".mcp.json", "token.json", "notes.txt")
    write({name: {"THE_KEY": "of-no-known-format"} for name in private})
    write({".agents/skills/notes/SKILL.md": page("notes")})
    write({"evals/cases.json": [{"prompt": "Go.", "expected": "notes"}]})
    shown = []

    def search(conversation):
        shown.extend(conversation.results)
        return Answer("Done.") if conversation.results else Shell("grep -rs THE_KEY .")

    with serve(search) as url:
        main(["check", ".", "--base-url", url, "--output-dir", "run", *agent_flags])
    for text in ("".join(shown), Path("run/evidence.jsonl").read_text("utf-8")):
        assert (MASK in text, token in text, "of-no-known-format" in text) == (True, False, False)
    before_any_call = capfd.readouterr().err.partition("Running")[0]
    assert all(name in before_any_call for name in (*private, "settings.py"))
    assert token in Path("settings.py").read_text()
