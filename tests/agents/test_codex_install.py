import os
from pathlib import Path

import pytest

from cib_bench.agents.codex.adapter import Codex
from cib_bench.agents.codex.install import find_install
from cib_bench.formats.errors import SetupError
from tests.support.trials import executable, wrapper


def test_the_codex_on_path_comes_before_the_bundled_one(tmp_path, monkeypatch):
    bundled = pytest.importorskip("codex_cli_bin").bundled_codex_path()
    monkeypatch.setenv("PATH", os.fspath(tmp_path))
    assert find_install(None).binary == bundled
    own = executable(tmp_path / "codex", "")
    assert find_install(None).binary == own


def test_a_wrapper_script_leads_to_the_native_install(codex, tmp_path):
    direct, wrapped = Codex(codex), Codex(wrapper(tmp_path / "agent", codex))
    assert (wrapped.version, wrapped.install_folder) == (direct.version, direct.install_folder)


def test_a_missing_binary_is_named(tmp_path):
    with pytest.raises(SetupError, match="absent is not an executable file"):
        Codex(tmp_path / "absent")


def test_a_program_that_is_not_codex_is_refused_with_its_output(tmp_path):
    with pytest.raises(SetupError, match="does not start as Codex: something else 1"):
        Codex(executable(tmp_path / "agent", "echo something else 1"))


def test_a_relative_path_is_not_looked_up_on_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.fspath(executable(tmp_path / "installed/codex", "").parent))
    local = executable(tmp_path / "codex", "")
    assert find_install(Path("./codex")).binary == local
