"""Machines that are unlike the one that the tests run on."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from cib_bench.agents.adapter import Desk
from cib_bench.agents.codex import config
from cib_bench.formats.errors import SandboxError
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.runner.agent_setup import open_agent
from cib_bench.runner.preflight import Preflight
from cib_bench.system import folders as trial_folder
from cib_bench.system.folders import TrialFolder, fresh_folder, python_home
from cib_bench.trials.trial import trial_of
from tests.support.designs import pick
from tests.support.trials import executable, play

USE = pick("smoke", condition_true=True)


@pytest.fixture
def macos(monkeypatch):
    monkeypatch.setattr(config, "sys", SimpleNamespace(platform="darwin"))


@pytest.mark.usefixtures("macos")
def test_on_macos_homebrew_is_readable_and_the_shared_temporary_folders_are_not(any_agent_setup):
    def entries(root):
        codex = Path("/usr/local/Cellar/codex/1/bin")
        trial = config.trial_config(TrialFolder(Path(root)), any_agent_setup.settings, codex, Desk())
        return trial["permissions"]["trial"]["filesystem"]

    usual = entries("/private/var/folders/x/T/trial")
    assert (usual["/usr/local"], usual["/private/tmp/**"], usual["/private/var/tmp/**"]) == ("read", "deny", "deny")
    assert "/private/tmp/**" not in entries("/private/tmp/trial")


@pytest.mark.usefixtures("macos", "needs_sandbox")
def test_codex_accepts_the_config_that_macos_gets(any_agent_setup):
    assert play(any_agent_setup, USE, POLICIES["logic"]).verdict == ("necessary_use", None)


def test_a_python_that_needs_its_library_path_gets_it_and_no_other_folder(tmp_path, monkeypatch):
    library = python_home() / "lib"
    interpreter = executable(tmp_path / "moved python", 'echo "$LD_LIBRARY_PATH" "$@"')
    moved = SimpleNamespace(base_prefix=sys.base_prefix, executable=interpreter, path=sys.path)
    monkeypatch.setattr(trial_folder, "sys", moved)
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{tmp_path}{os.pathsep}{library}")
    with fresh_folder() as folder:
        assert subprocess.check_output(["python3", "a"], env=folder.environment(), text=True) == f"{library} a\n"


@pytest.mark.linux("bubblewrap")
def test_missing_bubblewrap_is_answered_with_how_to_install_it(any_agent_setup, options, tmp_path, monkeypatch):
    native = next(path for path in any_agent_setup.adapter.install_folder.glob("**/codex") if path.is_file())
    (alone := tmp_path / "alone").mkdir()
    try:
        os.link(native, alone / "codex")
    except OSError:
        shutil.copy(native, alone)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(trial_folder, "SYSTEM_PATH", ())
    lone = replace(options, agent_bin=alone / "codex", scripted="never", no_sandbox=False)
    with open_agent(lone) as agent_setup, pytest.raises(SandboxError) as caught:
        Preflight(agent_setup).check_commands(trial_of(USE))
    assert "install bubblewrap" in caught.value.fix
    assert "namespaces" not in caught.value.fix


def test_logs_are_found_though_a_folder_vanishes_during_the_search(tmp_path, monkeypatch):
    folder, scandir = TrialFolder(tmp_path), os.scandir
    for day in ("gone", "kept"):
        (folder.agent_home / day).mkdir(parents=True)
    (log := folder.agent_home / "kept/log.jsonl").touch()

    def scan_too_late(path):
        if Path(path).name == "gone" and Path(path).exists():
            Path(path).rmdir()
        return scandir(path)

    monkeypatch.setattr(os, "scandir", scan_too_late)
    assert folder.agent_files("**/*.jsonl") == [log]
    assert not (folder.agent_home / "gone").exists()
