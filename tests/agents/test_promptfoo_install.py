"""Promptfoo is optional and pinned. A wrong installation is refused before anything of it is started."""

import json

import pytest

from cib_bench.agents.promptfoo import install
from cib_bench.cli import main
from tests.support.designs import ROOT
from tests.support.trials import executable

PACKAGES = "promptfoo@0.126.0 @openai/codex-sdk@0.169.0"


def lay_out(root, monkeypatch, promptfoo="0.126.0", sdk="0.169.0", node="v22.22.0"):
    """The folders of `npm install --global`, with nothing in the packages but their versions."""
    (root / "bin").mkdir()
    for name, version in (("promptfoo", promptfoo), (install.SDK, sdk)):
        if version:
            (package := root / "lib/node_modules" / name).mkdir(parents=True)
            (package / "package.json").write_text(json.dumps({"name": name, "version": version}), encoding="utf-8")
    if promptfoo:
        (root / "bin/promptfoo").symlink_to(executable(root / "lib/node_modules/promptfoo/dist/start.js", "exit 1"))
    if node:
        executable(root / "bin/node", f"echo {node}")
    monkeypatch.setenv("PATH", str(root / "bin"))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"promptfoo": None}, "no `promptfoo` on PATH"),
        ({"promptfoo": "0.127.0"}, "promptfoo 0.127.0"),
        ({"sdk": None}, "@openai/codex-sdk is not installed"),
        ({"sdk": "0.170.0"}, "@openai/codex-sdk 0.170.0"),
        ({"node": None}, "no `node` on PATH"),
        ({"node": "v22.9.0"}, "v22.9.0"),
    ],
)
def test_a_wrong_installation_is_refused_with_both_ways_out(tmp_path, monkeypatch, capsys, fault, cause):
    lay_out(tmp_path, monkeypatch, **fault)
    command = ["run", "--split", "smoke", "--scripted", "logic", "--backend", "promptfoo-codex-sdk"]
    assert main([*command, "--output-dir", "run"]) == 2
    said = " ".join(capsys.readouterr().err.split())
    assert cause in said
    assert f"npm install --global {PACKAGES}" in said
    assert "--backend direct-codex" in said
    assert not (tmp_path / "run").exists()


def test_a_global_installation_is_found_behind_its_link(tmp_path, monkeypatch):
    lay_out(tmp_path, monkeypatch, node="v24.0.1")
    assert install.find_install().package == (tmp_path / "lib/node_modules/promptfoo").resolve()


@pytest.mark.parametrize("file", [".ci/install-agents", "docs/backends.md"])
def test_the_same_versions_are_named_everywhere(file):
    assert PACKAGES in (ROOT / file).read_text(encoding="utf-8")
