"""Finds a Codex binary, its version and the folder that it needs."""

import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from cib_bench.agents.process import Launch, run_briefly, started, supervise
from cib_bench.agents.trial_folder import TrialFolder, fresh_folder
from cib_bench.formats.errors import SetupError

_GET_CODEX = 'Run `pip install ".[codex]"` in the cib-bench checkout, or name a Codex binary with --agent-bin.'
_WRAPPER_SECONDS = 20.0

# Asking a binary about itself must reach no service.
OFFLINE_CONFIG = """
model_provider = "none"
model_providers.none = { name = "none", base_url = "http://127.0.0.1:0" }
analytics.enabled = false
features.plugins = false
check_for_update_on_startup = false
"""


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


def inspect_install(install: CodexInstall) -> tuple[str, Path]:
    """The version, and the folder of the native binary and its siblings, which commands must be able to read."""
    with fresh_folder() as folder:
        (folder.agent_home / "config.toml").write_text(OFFLINE_CONFIG, encoding="utf-8")
        succeeded, output = run_briefly(install.launch(folder, "--version"))
        version = re.search(r"^codex\S* (\d\S*)", output, re.MULTILINE)
        if not succeeded or not version:
            raise SetupError(f"{install.binary} does not start as Codex: {output[-300:] or 'no output'}", _GET_CODEX)
        native = _behind_wrapper(install, folder) if _is_script(install.binary) else install.binary.resolve()
    package = native.parent.parent
    return version[1], package if (package / "codex-package.json").is_file() else native.parent


def _bundled() -> str:
    try:
        from codex_cli_bin import bundled_codex_path

        return str(bundled_codex_path())
    except (ImportError, FileNotFoundError):
        raise SetupError("Codex is not installed", _GET_CODEX) from None


def _is_script(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"#!"


def _behind_wrapper(install: CodexInstall, folder: TrialFolder) -> Path:
    """Wrappers differ by package manager, so watch what this one starts. Codex waits on an open stdin."""
    deadline = time.monotonic() + _WRAPPER_SECONDS
    with started(install.launch(folder, "exec", "-"), subprocess.PIPE, subprocess.DEVNULL, subprocess.DEVNULL) as child:

        def native() -> Path | bool | None:
            try:
                wrapper = psutil.Process(child.pid)
                programs = [Path(process.exe()) for process in (wrapper, *wrapper.children(recursive=True))]
            except psutil.Error:
                programs = []
            found = next((path for path in programs if "codex" in path.name), None)
            return found or time.monotonic() > deadline or None

        found = supervise(child, native)
    if not isinstance(found, Path):
        raise SetupError(f"{install.binary} is a script that did not start Codex", _GET_CODEX)
    return found
