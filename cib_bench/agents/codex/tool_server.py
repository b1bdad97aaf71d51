"""Runs Codex's tools in a sandbox of their own, which shows them only the trial's files and the system's.

Under a profile that limits reading, Codex starts a sandboxed helper for each look at the workspace, and a skill
takes many looks. It can instead leave commands and files to `codex exec-server`. That server is started here inside
bubblewrap, so the profile may allow reading everything. Codex stays outside, with its credential and its logs.

Putting Codex itself inside would be a little cheaper, and unsafe: `apply_patch` would then read files in Codex's own
process, so a link to `/proc/self/environ` would copy the API key into the workspace.
"""

import os
import shlex
import shutil
import sys
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from threading import Lock

import tomli_w

from cib_bench.agents.adapter import Desk, Settings
from cib_bench.agents.codex.config import trial_extras
from cib_bench.agents.codex.install import OFFLINE_CONFIG, CodexInstall
from cib_bench.formats.errors import SetupError
from cib_bench.sandbox.confinement import SYSTEM_FOLDERS, Sandbox, is_inside
from cib_bench.sandbox.overlay import WHOLE_DISK
from cib_bench.sandbox.toolchain import Toolchain
from cib_bench.system.folders import TrialFolder, fresh_folder, python_home
from cib_bench.system.process import Launch, run_briefly

FILE_NAME = "environments.toml"

_PROBE_TEXT = "Seen through the server."
_PROBE_CONFIG = OFFLINE_CONFIG + "skills.bundled.enabled = false\nproject_root_markers = []\n"


@dataclass(frozen=True)
class ServerCommand:
    native: Path
    install_folder: Path
    bubblewrap: Path

    def sandbox(self, folder: TrialFolder, desk: Desk, path: str, hidden: tuple[Path, ...] = ()) -> list[str]:
        """Return the start of a command line that runs a program as the server is run.

        The server ends when Codex closes its input.
        """
        sandbox = Sandbox(
            bubblewrap=self.bubblewrap,
            programs=(self.install_folder,),
            empty=(folder.root / "tmp", folder.agent_home, folder.home),
            readable=(folder.tools, folder.workspace, *trial_extras(folder, desk)),
            writable=(folder.state, folder.workspace) if desk.writable else (folder.state,),
        )
        if desk.tools:
            sandbox = desk.tools.added_to(replace(sandbox, hidden=hidden), folder)
        # Bubblewrap's own --clearenv would leave the key in the environment of bubblewrap itself.
        variables = {**folder.environment(), "PATH": path, "CODEX_HOME": str(folder.agent_home)}
        cleared = ["/usr/bin/env", "-i", *(f"{name}={value}" for name, value in variables.items())]
        return [*cleared, *sandbox.command(folder.workspace)]

    def configure(self, folder: TrialFolder, sandbox: list[str]) -> None:
        program, *arguments = (*sandbox, str(self.native), "exec-server", "--listen", "stdio")
        server = {"id": "trial", "program": program, "args": arguments, "initialize_timeout_sec": 120}
        table = {"default": "trial", "include_local": False, "environments": [server]}
        (folder.agent_home / FILE_NAME).write_text(tomli_w.dumps(table), encoding="utf-8")


class ToolServer:
    """Tried once, at first use. Where it does not work, Codex limits reading by itself."""

    def __init__(self, install: CodexInstall, native: Path, install_folder: Path) -> None:
        self._install = install
        bubblewrap = shutil.which("bwrap") or str(install_folder / "codex-resources" / "bwrap")
        self.bubblewrap = Path(bubblewrap).absolute()
        self._command = ServerCommand(native, install_folder, self.bubblewrap)
        self._trying = Lock()
        self._works: bool | None = None

    def suits(self, settings: Settings) -> bool:
        if sys.platform != "linux" or not settings.sandboxed:
            return False
        readable = [place.resolve() for place in (*SYSTEM_FOLDERS, python_home(), self._command.install_folder)]
        if any(is_inside(path, readable) for path in settings.hidden):
            return False
        with self._trying:
            if self._works is None:
                self._works = self._try()
            return self._works

    def configure(self, folder: TrialFolder, settings: Settings, desk: Desk, path: str) -> None:
        for place in trial_extras(folder, desk):
            place.mkdir(exist_ok=True)
        self._command.configure(folder, self._command.sandbox(folder, desk, path, settings.hidden))

    def _try(self) -> bool:
        """Whether Codex reads through the server, and its own sandbox starts inside ours.

        A Codex that ignored the server would run commands that can read the whole disk. So it has to find a text
        that stands in AGENTS.md only inside the server's sandbox.
        """
        with fresh_folder() as folder:
            launch = self._install.launch(folder, "debug", "prompt-input", "Hello.")
            (folder.agent_home / "config.toml").write_text(_PROBE_CONFIG, encoding="utf-8")
            outside, inside = folder.workspace / "AGENTS.md", folder.root / "inside"
            outside.touch()
            inside.write_text(_PROBE_TEXT, encoding="utf-8")
            *sandbox, end = self._command.sandbox(folder, Desk(), launch.env["PATH"])
            nested = (*sandbox, end, str(self._command.native), "sandbox", "--", "/bin/sh", "-c", ":")
            if not run_briefly(replace(launch, argv=nested))[0]:
                return False
            self._command.configure(folder, [*sandbox, "--ro-bind", str(inside), str(outside), end])
            return _PROBE_TEXT in run_briefly(launch)[1]


def with_mounts(launch: Launch, folder: TrialFolder, settings: Settings, tools: Toolchain) -> Launch:
    """Return the launch, changed so that Codex has a task's mounts. Its own sandbox can only pass paths on as they are.

    The program is a script, since Promptfoo is given no more than a program's path.
    """
    if not tools.bubblewrap:
        return launch
    if (login := settings.endpoint.login) and is_inside(login.resolve(), tools.alias):
        raise SetupError(f"the login {login} lies in the project, which tasks replace", "Move CODEX_HOME out of it.")
    words = (tools.bubblewrap, *WHOLE_DISK, *chain.from_iterable(tools.mounts(folder)), "--", launch.argv[0])
    script = folder.agent_home / "codex"
    script.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n'))
    script.chmod(0o755)
    return replace(launch, argv=(str(script), *launch.argv[1:]), confined=True)
