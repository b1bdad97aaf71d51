"""What a task is given of the user's disk."""

import os
import subprocess
from pathlib import Path

import pytest

from cib_bench.formats.errors import SetupError
from cib_bench.sandbox.toolchain import find_toolchain
from cib_bench.system.folders import fresh_folder
from tests.support.checks import write_files
from tests.support.trials import executable

TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def home(tmp_path, monkeypatch):
    (home := tmp_path.resolve() / "home").mkdir()
    monkeypatch.chdir(home)
    monkeypatch.setenv("HOME", str(home))
    for name in ("CARGO_HOME", "RUSTUP_HOME"):
        monkeypatch.delenv(name, raising=False)
    write_files({"work/shop/main.py": ""})
    return home


@pytest.fixture
def find(home, tmp_path_factory, monkeypatch):
    def find(*path, bubblewrap=Path("bwrap"), own=()):
        with monkeypatch.context() as patch:
            patch.setenv("PATH", os.pathsep.join(map(str, path)))
            fixed = {"overlays": False, "has_git": True, "hidden": (), "store": tmp_path_factory.mktemp("covers")}
            return find_toolchain(home / "work/shop", {"main.py"}, bubblewrap=bubblewrap, own=own, **fixed)

    return find


def test_a_folder_on_path_brings_its_installation_and_never_its_surroundings(home, find):
    files = ("lib/x", ".local/share/keyrings/x", ".local/lib/python3.12/x", ".local/share/uv/tools/ruff/pyvenv.cfg")
    write_files(dict.fromkeys((*files, "other/lib/x", "other/notes", ".aws/credentials", ".pyenv/versions/x"), "x"))
    for program in ("bin/a", ".local/bin/b", ".local/share/uv/tools/ruff/bin/ruff", "other/bin/c", ".pyenv/shims/d"):
        executable(home / program, ":")
    Path(".local/bin/ruff").symlink_to("../share/uv/tools/ruff/bin/ruff")
    Path("bin/keys").symlink_to("../.aws/credentials")
    Path("bin/all").symlink_to("..")
    Path("work/shop/node_modules").symlink_to(home / ".aws")
    wide = ("/", home, home / "work", home / "bin/all", home / ".local/share", "/tmp")
    tools = find(*(home / each for each in ("bin", ".local/bin", "other/bin", ".pyenv/shims")), *wide, "", ".")
    assert {str(path.relative_to(home)) for path in tools.installations if path.is_relative_to(home)} == {
        *("bin", ".local/bin", ".local/lib/python3.12", ".local/share/uv/tools/ruff"),
        *("other/bin", "other/lib", ".pyenv"),
    }
    assert not set(map(Path, wide)) & {*tools.places["PATH"], *tools.installations}
    assert tools.dependencies.folders == ()


def test_secrets_are_covered_and_what_packages_need_is_not(home, find):
    venv, packages = "work/shop/.venv", "work/shop/.venv/lib/python3/site-packages"
    settings = f'[registries.own]\nindex = "sparse+https://own.example"\ntoken = "private"\n# {TOKEN}\n'
    write_files(
        {
            f"{venv}/pyvenv.cfg": "",
            f"{venv}/bin/activate": f"export KEY={TOKEN}\n",
            f"{venv}/server.key": "private",
            f"{packages}/own/.env": "private",
            f"{packages}/certifi/cacert.pem": "public",
            ".cargo/credentials.toml": "private",
            ".cargo/config.toml": settings,
            ".cargo/registry/index/x": "",
        }
    )
    tools = find(executable(home / ".cargo/bin/cargo", ":").parent)
    covers = {path.name: cover.read_text() for path, cover in tools.covers.items() if path.is_relative_to(home)}
    assert covers.pop("activate").startswith("export KEY=CIB_MASKED")
    assert covers == {"server.key": "", ".env": "", "credentials.toml": ""}
    assert tools.caches == {".cargo/registry": home / ".cargo/registry"}
    copied = tools.home_files[".cargo/config.toml"].decode()
    assert ("own.example" in copied, "private" in copied, TOKEN in copied) == (True, False, False)


def test_a_path_that_leads_back_to_the_project_is_refused_where_nothing_can_be_mounted(home, find):
    write_files({"env/pyvenv.cfg": "", "env/lib/python3/site-packages/shop.pth": f"{home}/work/shop/src\n"})
    programs = executable(home / "env/bin/pytest", ":").parent
    assert home / "env" in find(programs).installations
    with pytest.raises(SetupError, match="env leads to your own files"):
        find(programs, bubblewrap=None)


def test_an_agent_in_the_project_is_kept_from_the_tasks_commands(home, find):
    write_files({"work/shop/.venv/pyvenv.cfg": ""})
    assert find(own=[home / "work/shop/.venv/bin/codex"]).guarded == (home / "work/shop/.venv",)
    with pytest.raises(SetupError, match="where a task could change it"):
        find(own=[home / "work/shop/tools/codex"])


@pytest.mark.linux("bubblewrap")
def test_the_agents_own_git_keeps_a_repositorys_programs_in_a_sandbox(find, any_agent_setup, needs_sandbox):
    with fresh_folder() as folder:

        def git(path, *words):
            env = {"PATH": path, "KEY": "private"}
            return subprocess.run(["git", *words], cwd=folder.workspace, env=env, capture_output=True, check=True)

        plain = os.environ["PATH"]
        git(plain, "init")
        git(plain, "config", "alias.own", f"!echo key:$KEY; touch {folder.state}/ran; true")
        confined = find(bubblewrap=any_agent_setup.adapter.bubblewrap).confine_own_git(folder, plain)
        assert (git(confined, "own").stdout, (folder.state / "ran").exists()) == (b"key:\n", False)
        assert (git(plain, "own").stdout, (folder.state / "ran").exists()) == (b"key:private\n", True)
