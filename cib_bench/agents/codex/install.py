"""Finds a Codex binary, and asks it about itself: its version, its folder, its databases and its defaults."""

import re
import shutil
import tomllib
from contextlib import closing
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from threading import Lock

from cib_bench.formats.errors import SetupError
from cib_bench.system.folders import TrialFolder, fresh_folder
from cib_bench.system.process import Launch, program_behind, run_briefly

_GET_CODEX = 'Run `pip install ".[codex]"` in the cib-bench checkout, or name a Codex binary with --agent-bin.'

QUIET_CONFIG = """
analytics.enabled = false
features.plugins = false
check_for_update_on_startup = false
cli_auth_credentials_store = "file"
"""
# Asking a binary about itself must reach no service.
OFFLINE_CONFIG = f"""{QUIET_CONFIG}
model_provider = "none"
model_providers.none = {{ name = "none", base_url = "http://127.0.0.1:0" }}
"""

_DESCRIPTION = "Use this to sort buttons by their number of holes."


@dataclass(frozen=True)
class CodexInstall:
    binary: Path
    helpers: tuple[Path, ...]
    """Folders of programs on the user's PATH that Codex itself may need."""

    def launch(self, folder: TrialFolder, *arguments: str, **env: str) -> Launch:
        environment = {**folder.environment(*self.helpers), "CODEX_HOME": str(folder.agent_home), **env}
        return Launch((str(self.binary), *arguments), folder.workspace, environment, folder.root)


def find_install(binary: Path | None) -> CodexInstall:
    """The binary named, else the Codex on PATH, else the one that the `codex` extra brings."""
    if binary:
        found = shutil.which(binary.absolute()) or shutil.which(binary)
        if not found:
            raise SetupError(f"{binary} is not an executable file", "Check --agent-bin.")
    else:
        found = shutil.which("codex") or _bundled()
    # npm's wrapper needs Node. A system bubblewrap may be the only one that AppArmor lets make namespaces.
    helpers = [Path(path).absolute().parent for name in ("node", "bwrap") if (path := shutil.which(name))]
    return CodexInstall(Path(found).absolute(), tuple(helpers))


def is_installed() -> bool:
    return bool(shutil.which("codex") or find_spec("codex_cli_bin"))


def inspect_install(install: CodexInstall) -> tuple[str, Path, Path]:
    """The version, the native binary, and the folder of it and its siblings, which commands must be able to read."""
    with fresh_folder() as folder:
        (folder.agent_home / "config.toml").write_text(OFFLINE_CONFIG, encoding="utf-8")
        succeeded, output = run_briefly(install.launch(folder, "--version"))
        version = re.search(r"^codex\S* (\d\S*)", output, re.MULTILINE)
        if not succeeded or not version:
            raise SetupError(f"{install.binary} does not start as Codex: {output[-300:] or 'no output'}", _GET_CODEX)
        if not (native := program_behind(install.launch(folder, "exec", "-"), "codex")):
            raise SetupError(f"{install.binary} is a script that did not start Codex", _GET_CODEX)
    package = native.parent.parent
    return version[1], native, package if (package / "codex-package.json").is_file() else native.parent


def _bundled() -> str:
    try:
        from codex_cli_bin import bundled_codex_path

        return str(bundled_codex_path())
    except (ImportError, FileNotFoundError):
        raise SetupError("Codex is not installed", _GET_CODEX) from None


class EmptyDatabases:
    """Made at first use, by a Codex that is given no prompt, so they can carry nothing from one trial to another."""

    def __init__(self, install: CodexInstall) -> None:
        self._install = install
        self._making = Lock()
        self._files: dict[str, bytes] | None = None

    def copy_to(self, home: Path) -> None:
        with self._making:
            if self._files is None:
                self._files = _make(self._install)
        for name, content in self._files.items():
            (home / name).write_bytes(content)


def _make(install: CodexInstall) -> dict[str, bytes]:
    """No files if anything fails: each trial then makes its own."""
    try:
        import sqlite3
    except ImportError:  # Python can be built without it.
        return {}
    try:
        with fresh_folder() as folder:
            config = OFFLINE_CONFIG + "skills.bundled.enabled = false\n"
            (folder.agent_home / "config.toml").write_text(config, encoding="utf-8")
            # The server opens its databases, finds its input closed, and exits.
            succeeded, _ = run_briefly(install.launch(folder, "app-server"))
            paths = sorted(folder.agent_home.glob("*.sqlite")) if succeeded else []
            for path in paths:
                with closing(sqlite3.connect(path)) as database:
                    database.execute("PRAGMA synchronous = OFF")
                    if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                        return {}  # Still in use, so part of it is in its log.
            return {path.name: path.read_bytes() for path in paths}
    except (OSError, sqlite3.Error):
        return {}


def hides_descriptions(install: CodexInstall, user_config: Path) -> bool:
    """Ask Codex what it would send, with its own default or the one setting of the user's that overrides that."""
    try:
        own = tomllib.loads(user_config.read_text("utf-8"))["features"]["omit_skill_descriptions"]
    except (OSError, ValueError, LookupError, TypeError):
        own = None
    override = f"features.omit_skill_descriptions = {str(own).lower()}\n" if isinstance(own, bool) else ""
    with fresh_folder() as folder:
        (folder.agent_home / "config.toml").write_text(OFFLINE_CONFIG + override, encoding="utf-8")
        skill = folder.workspace / ".agents/skills/buttons/SKILL.md"
        skill.parent.mkdir(parents=True)
        skill.write_text(f"---\nname: buttons\ndescription: {_DESCRIPTION}\n---\n", encoding="utf-8")
        succeeded, model_input = run_briefly(install.launch(folder, "debug", "prompt-input", "Hello."))
    return succeeded and _DESCRIPTION not in model_input
