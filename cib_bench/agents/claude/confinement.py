"""What Claude Code, its commands and its hooks can reach.

Claude Code follows links by itself when it loads instruction files, so on Linux the whole agent runs in our sandbox.
It holds the credential and reaches the network, so its commands run in its own sandbox, and its hooks in another of
ours, both nested in the first.
"""

import re
import secrets
import shutil
import sys
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any

from cib_bench.agents.adapter import Desk, Settings
from cib_bench.agents.claude.install import ClaudeInstall
from cib_bench.agents.claude.sifting import start_folders
from cib_bench.agents.claude.workspace import linked_paths, plugins_folder
from cib_bench.formats.errors import SetupError
from cib_bench.sandbox.confinement import SYSTEM_FOLDERS, Sandbox, is_inside, with_libraries
from cib_bench.sandbox.toolchain import GIT_SETTINGS, Toolchain
from cib_bench.system.folders import TrialFolder, python_home
from cib_bench.system.process import Launch

_MACOS_FOLDERS = ("/Library/Developer", "/System", "/opt/homebrew", "/private/etc", "/private/var/select")
_HOOK_DATA = ("session-env", "plugins/data")
"""Where CLAUDE_ENV_FILE and CLAUDE_PLUGIN_DATA point."""
_CERTIFICATE_FILES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY")
_LOADED_NAMES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude")
_PLACEHOLDERS = (
    *(".bash_profile", ".bashrc", ".claude", ".gitconfig", ".gitmodules", ".idea", ".mcp.json", ".profile"),
    *(".ripgreprc", ".vscode", ".zprofile", ".zshrc"),
)
"""If the project has no such file, Claude Code's sandbox mounts a device in its place."""


def ignore_placeholders(folder: TrialFolder) -> None:
    """Have the git of a task's commands ignore the sandbox's devices, on which `git add -A` would fail."""
    ignored = folder.command_home / ".config/git/ignore"
    ignored.parent.mkdir(parents=True, exist_ok=True)
    ignored.write_text("".join(f"{name}\n" for name in _PLACEHOLDERS), encoding="utf-8")


def confine_agent(
    launch: Launch, folder: TrialFolder, settings: Settings, install: ClaudeInstall, tools: Toolchain | None
) -> Launch:
    """Return the launch, changed so that Claude Code sees only its trial and the system."""
    if sys.platform != "linux":
        return launch
    helpers = [path for helper in install.helpers.values() for path in with_libraries(helper)]
    authorities = [Path(path).absolute() for path in launch.env.get("SSL_CERT_DIR", "").split(":") if path]
    sandbox = Sandbox(
        bubblewrap=install.helpers["bwrap"],
        programs=(install.native, *helpers, *authorities),
        hidden=settings.hidden,
        writable=(folder.root,),
        network=True,
    )
    sandbox = tools.added_to(sandbox, folder) if tools else sandbox
    argv = (*sandbox.command(launch.cwd), *launch.argv)
    return replace(launch, argv=argv, env=launch.env | _copy_certificates(launch.env, folder), confined=True)


def command_sandbox(folder: TrialFolder, settings: Settings, install: ClaudeInstall, desk: Desk) -> dict[str, Any]:
    """Return the paths for Claude Code's own sandbox. They are an allow-list, since by default it shows every file."""
    system = (*SYSTEM_FOLDERS, Path("/dev"), *map(Path, _MACOS_FOLDERS))
    # Its `grep`, `find` and `rg` are the binary itself.
    tools = desk.tools
    installed = (*tools.readable, *tools.links) if tools else ()
    programs = [path for path in (*system, python_home(), install.native, *installed) if path.exists()]
    # Denied paths are shown to the model, so name only those that would otherwise be readable.
    hidden = (*settings.hidden, *(tools.unreadable if tools else ()))
    alias = tools.alias if tools else []
    exposed = [path for path in hidden if path.exists() and is_inside(path, programs) and not is_inside(path, alias)]
    own = [folder.tools, folder.workspace, *alias, folder.state, _saved_outputs(folder, desk)]
    own += [plugins_folder(folder)] if desk.plugins else []
    guarded = [
        *_loaded_files(folder),
        *map(str, linked_paths(folder, desk)),
        *map(str, _guarded_in_a_task(folder, desk)),
    ]
    return {
        "denyRead": ["/", *map(str, exposed)],
        "allowRead": [str(path) for path in (*programs, *own)],
        "allowWrite": [str(path) for path in (folder.state, *([folder.workspace] if tools else []), *alias)],
        "denyWrite": guarded if desk.writable else [str(folder.workspace)],
    }


def _guarded_in_a_task(folder: TrialFolder, desk: Desk) -> list[Path]:
    """Return what Claude Code acts on outside its sandbox. It does not know that the project's path leads there too."""
    if not desk.tools:
        return []
    own = [(folder.workspace / start / ".claude").resolve() for start in start_folders(desk)]
    paths = [path.relative_to(folder.workspace) for path in (*own, *linked_paths(folder, desk))]
    settings = GIT_SETTINGS if desk.tools.has_git else ()
    return [top / path for top in (folder.workspace, *desk.tools.alias) for path in (*paths, *settings)]


def hook_sandbox(folder: TrialFolder, settings: Settings, install: ClaudeInstall, desk: Desk) -> list[str]:
    """Return the start of the command line that confines a hook. It is empty where there is no bubblewrap."""
    if not settings.sandboxed or "bwrap" not in install.helpers:
        return []
    own = (folder.workspace, folder.tools, plugins_folder(folder), folder.agent_home / "projects")
    guarded = (folder.workspace / start / name for start in start_folders(desk) for name in (".claude", ".git"))
    data = tuple(folder.agent_home / name for name in _HOOK_DATA)
    sandbox = Sandbox(
        bubblewrap=install.helpers["bwrap"],
        programs=(install.native,),
        hidden=settings.hidden,
        empty=(folder.root / "tmp", folder.state),  # Not the real state: what a hook runs is no use by the model.
        readable=own,
        writable=(folder.workspace, *data) if desk.writable else data,
        # Claude Code acts on these outside a hook's sandbox, and the model may have changed a hook's script.
        guarded=(*map(Path.resolve, guarded), *linked_paths(folder, desk)),
    )
    if not (tools := desk.tools):
        return sandbox.command()
    # The agent's own sandbox, in which this one starts, has covered the secrets.
    sandbox = replace(
        sandbox, installations=tools.installations, spellings=tools.spellings, readable=(*tools.alias, *own)
    )
    variables = (f"{name}={value}" for name, value in tools.variables(folder).items())
    return [*replace(sandbox, empty=(*sandbox.empty, folder.command_tmp)).command(), "/usr/bin/env", *variables]


def session_id(folder: TrialFolder) -> uuid.UUID:
    """Choose the session's id, so that its folder is known before it starts. Each trial's home has a random name."""
    return uuid.uuid5(uuid.NAMESPACE_URL, folder.agent_home.as_uri())


def _saved_outputs(folder: TrialFolder, desk: Desk) -> Path:
    """Where Claude Code saves large output, and tells the model to look. The session's logs lie outside it."""
    project = re.sub(r"[^A-Za-z0-9]", "-", str(folder.workspace / desk.cwd))
    return folder.agent_home / "projects" / project / str(session_id(folder)) / "tool-results"


def _loaded_files(folder: TrialFolder) -> list[str]:
    """Return patterns for the files that Claude Code loads by itself, if commands must not write them.

    On macOS no sandbox can hold another, so Claude Code would follow a link of such a name to any file. The patterns
    cover every folder that commands write to, since one could be moved, and every case, as the disk ignores it.
    """
    if sys.platform == "linux":
        return []
    names = [re.sub("[A-Za-z]", lambda c: f"[{c[0].lower()}{c[0].upper()}]", name) for name in _LOADED_NAMES]
    return [f"{folder.root}/**/{name}{below}" for name in names for below in ("", "/**")]


def _copy_certificates(env: dict[str, str], folder: TrialFolder) -> dict[str, str]:
    """Copy the files that TLS needs into the sandbox, and return the variables that name the copies.

    One may be a private key. A link must name its target, so each copy has a random name in a folder that commands
    cannot list.
    """
    copies = {}
    for variable in filter(env.get, _CERTIFICATE_FILES):
        copies[variable] = str(folder.agent_home / f"{secrets.token_hex(16)}.pem")
        try:
            shutil.copyfile(env[variable], copies[variable])
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            cause = f"{variable} names {env[variable]}, which cannot be read: {error.strerror}"
            raise SetupError(cause, "Correct the variable, or unset it.") from None
    return copies
