"""Finds a Claude Code binary, its version and the programs that it needs."""

import re
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from cib_bench.formats.errors import SandboxError, SetupError
from cib_bench.system.folders import TrialFolder, fresh_folder
from cib_bench.system.process import Launch, program_behind, run_briefly

TESTED_VERSION = "2.1.358"
_GET_CLAUDE = f"Run `npm install --global @anthropic-ai/claude-code@{TESTED_VERSION}`, or name it with --agent-bin."
_SANDBOX_PROGRAMS = ("bwrap", "socat")
_LONGEST_TMPDIR = 107 - len("/claude-socks-0123456789abcdef.sock")

STREAM = ("--output-format=stream-json", "--verbose")
BUNDLED_SKILLS_OFF = "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS"
_SWITCHED_OFF = (
    "NONESSENTIAL_TRAFFIC",
    "AUTO_MEMORY",
    "BACKGROUND_TASKS",  # A command's output would arrive apart from its call.
    "IN_PROCESS_SHELL_READS",  # Every command is to pass through the sandbox.
    "NONSTREAMING_FALLBACK",
    "REFUSAL_FALLBACK",  # Another model's answer would count for this one.
    "REFUSAL_RETRY",  # A second try that then does nothing would pass for avoidance.
)
_ENVIRONMENT = {
    **{f"CLAUDE_CODE_DISABLE_{feature}": "1" for feature in _SWITCHED_OFF},
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
    "CLAUDE_CODE_MAX_RETRIES": "100",  # The runner sees each retry, and decides when to give up.
    "DISABLE_TELEMETRY": "1",
    "DISABLE_AUTOUPDATER": "1",
    # With no key it would look for a login. Asking a binary about itself must reach no service.
    "ANTHROPIC_API_KEY": "none",
    "ANTHROPIC_BASE_URL": "http://127.0.0.1:0",
}


@dataclass(frozen=True)
class ClaudeInstall:
    binary: Path
    native: Path
    """The executable itself, behind any link or script. It is all of Claude Code that a sandbox holds."""
    helpers: dict[str, Path]
    """The programs on the user's PATH that Claude Code itself may need, by name."""

    def launch(self, folder: TrialFolder, *arguments: str, **env: str) -> Launch:
        environment = {
            **folder.environment(*(path.parent for path in self.helpers.values())),
            # The search for skills climbs from the workspace, and stops at the home folder.
            "HOME": str(folder.root),
            "CLAUDE_CONFIG_DIR": str(folder.agent_home),
            **_ENVIRONMENT,
            **env,
        }
        return Launch((str(self.native), *arguments), folder.workspace, environment, folder.root)

    def offer_ripgrep(self, tools: Path) -> None:
        """Put `rg` among the tools, unless one is there. Under that name, the binary is ripgrep."""
        if not (tools / "rg").exists():
            (tools / "rg").symlink_to(self.native)

    def require_sandbox(self, folder: TrialFolder) -> None:
        """Raise if the sandbox cannot start.

        Claude Code's own complaints of these say neither the cause nor the fix.
        """
        if sys.platform != "linux":
            return
        if (excess := len(folder.environment()["TMPDIR"].encode()) - _LONGEST_TMPDIR) > 0:
            raise SetupError(
                "the path of the temporary folder is too long for the sockets of Claude Code's sandbox",
                f"Set TMPDIR to a path that is shorter by {excess} or more, such as /tmp.",
            )
        if missing := [name for name in _SANDBOX_PROGRAMS if name not in self.helpers]:
            raise SandboxError(
                f"the sandbox of Claude Code needs {' and '.join(missing)} on PATH",
                "Install the packages bubblewrap and socat, as with `sudo apt-get install bubblewrap socat`.",
            )


def find_install(binary: Path | None) -> ClaudeInstall:
    """The binary named, else the `claude` on PATH."""
    if not binary:
        if not (found := shutil.which("claude")):
            raise SetupError("Claude Code is not installed", _GET_CLAUDE)
    elif not (found := shutil.which(binary.absolute()) or shutil.which(binary)):
        raise SetupError(f"{binary} is not an executable file", "Check --agent-bin.")
    helpers = {name: Path(path).absolute() for name in (*_SANDBOX_PROGRAMS, "node") if (path := shutil.which(name))}
    install = ClaudeInstall(Path(found).absolute(), Path(found).resolve(), helpers)
    with fresh_folder() as folder:
        native = program_behind(install.launch(folder, "--print", "--input-format=stream-json", *STREAM), "claude")
    if not native:
        raise SetupError(f"{install.binary} is a script that did not start Claude Code", _GET_CLAUDE)
    return replace(install, native=native)


def ask_version(install: ClaudeInstall) -> str:
    with fresh_folder() as folder:
        succeeded, output = run_briefly(install.launch(folder, "--version"))
    version = re.search(r"^(\d\S*) \(Claude Code\)", output, re.MULTILINE)
    if not succeeded or not version:
        raise SetupError(f"{install.binary} does not start as Claude Code: {output[-300:] or 'no output'}", _GET_CLAUDE)
    return version[1]
