"""The arguments and settings of one trial."""

import os
import re
import uuid
from itertools import chain
from pathlib import Path
from typing import Any

from cib_bench.agents.adapter import Desk, Settings, network_environment
from cib_bench.agents.claude.gateway import GATEWAY_VARIABLES
from cib_bench.agents.claude.sifting import start_folders
from cib_bench.agents.claude.workspace import plugins_folder, skill_rules
from cib_bench.formats.errors import InputError
from cib_bench.models.messages import NO_EFFORT
from cib_bench.system.folders import TrialFolder, python_home

_EFFORTS = ("low", "medium", "high", "xhigh", "max", NO_EFFORT)

_SYSTEM_FOLDERS = (
    *("/bin", "/etc", "/lib", "/lib64", "/nix/store", "/run/current-system", "/sbin", "/usr"),
    *("/Library/Developer", "/System", "/dev", "/opt/homebrew", "/private/etc", "/private/var/select"),
)
_INSTRUCTION_FILES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/**")
_HOOK_DATA = ("session-env", "plugins/data")
"""Where CLAUDE_ENV_FILE and CLAUDE_PLUGIN_DATA point."""


def trial_arguments(
    folder: TrialFolder, settings: Settings, desk: Desk, settings_file: Path, plugins: list[Path]
) -> list[str]:
    effort = settings.reasoning_effort or NO_EFFORT
    if effort not in _EFFORTS:
        raise InputError(f"Claude Code has no reasoning effort {effort!r}; it has {', '.join(_EFFORTS)}")
    tools = "Bash,Read,Edit,Write,Skill" if _has_file_writers(desk) else "Bash,Read,Skill"
    sources = "project,local" if desk.everyday or desk.hooks else "project"
    return [
        *("--print", "--output-format=stream-json", "--verbose", f"--model={settings.model}"),
        f"--session-id={_session_id(settings_file.parent)}",
        *([] if effort == NO_EFFORT else [f"--effort={effort}"]),
        # File tools work outside the sandbox. So none is allowed by name, which would open the whole disk to it.
        *(f"--tools={tools}", "--allowedTools=Bash", "--permission-mode=dontAsk"),
        *(f"--setting-sources={sources}", "--strict-mcp-config", f"--settings={settings_file}"),
        *([f"--add-dir={folder.workspace}"] if start_folders(desk)[-1] else []),
        *(f"--plugin-dir={plugin}" for plugin in plugins),
    ]


def trial_settings(folder: TrialFolder, settings: Settings, binary: Path, desk: Desk) -> dict[str, Any]:
    # By name, so that a skill which the model writes can be opened only if it grants nothing.
    allowed = skill_rules(folder, desk)
    if _has_file_writers(desk):
        allowed.append(f"Edit(/{folder.workspace}/**)")  # It covers Write.
    if desk.plugins:
        allowed.append(f"Read(/{plugins_folder(folder)}/**)")
    config: dict[str, Any] = {
        "permissions": {"allow": allowed},
        # The search for these stops at neither the home folder nor a repository's root.
        "claudeMdExcludes": [str(above / name) for above in folder.workspace.parents for name in _INSTRUCTION_FILES],
    }
    if not desk.hooks:
        config["disableAllHooks"] = True
    if not desk.everyday:
        config["enabledPlugins"] = {"cc-plugin-plugin-authoring@builtin": False}  # It brings a skill.
    if not settings.sandboxed:
        return config
    config["sandbox"] = {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        # Not CLAUDE_CODE_SUBPROCESS_ENV_SCRUB, which makes /tmp writable and fills the workspace with empty files.
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in GATEWAY_VARIABLES]},
        "network": {"deniedDomains": ["*"], "strictAllowlist": True},
        "filesystem": _filesystem(folder, settings, binary, desk),
    }
    return config


def hook_setup(folder: TrialFolder, settings: Settings, binary: Path, desk: Desk, bwrap: Path | None) -> dict[str, Any]:
    """What `run_hook.py` withholds from a hook, and the command that confines it."""
    withheld = [*GATEWAY_VARIABLES, *network_environment(None)]
    if not settings.sandboxed or not bwrap:
        return {"withheld": withheld, "sandbox": []}
    programs, exposed = _programs(settings, binary)
    readable = (folder.tools, own_tools(folder), plugins_folder(folder), folder.agent_home / "projects")
    # Claude Code acts on these outside any sandbox, and the model may have changed a hook's script.
    guarded = [folder.workspace / prefix / name for prefix in start_folders(desk) for name in (".claude", ".git")]
    mounts: list[tuple[str | Path, ...]] = [
        *(("--ro-bind", path, path) for path in programs if path != Path("/dev")),
        *(("--tmpfs", path) if path.is_dir() else ("--ro-bind", os.devnull, path) for path in exposed),
        ("--dev", "/dev", "--proc", "/proc", "--dir", "/tmp", "--dir", folder.root / "tmp"),
        ("--dir", folder.state),  # Not the real one: what a hook runs is no use by the model.
        ("--bind" if desk.writable else "--ro-bind", folder.workspace, folder.workspace),
        *(("--ro-bind-try", path, path) for path in (*readable, *guarded)),
        *(("--bind-try", folder.agent_home / name, folder.agent_home / name) for name in _HOOK_DATA),
    ]
    command = [bwrap, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", *chain(*mounts), "--"]
    return {"withheld": withheld, "sandbox": list(map(str, command))}


def own_tools(folder: TrialFolder) -> Path:
    """What Claude Code and its hooks have on PATH, where the trial's tools hold a stand-in."""
    return folder.agent_home / "bin"


def _has_file_writers(desk: Desk) -> bool:
    return desk.everyday and desk.writable


def _programs(settings: Settings, binary: Path) -> tuple[list[Path], list[Path]]:
    """What commands may read outside the trial, and the private paths that lie within that."""
    # Its `grep` and `find` are the binary itself.
    programs = [path for path in (*map(Path, _SYSTEM_FOLDERS), python_home(), binary.resolve()) if path.exists()]
    # Denied paths are shown to the model, so name only those that would otherwise be readable.
    exposed = [path for path in settings.hidden if path.exists() and any(map(path.is_relative_to, programs))]
    return programs, exposed


def _filesystem(folder: TrialFolder, settings: Settings, binary: Path, desk: Desk) -> dict[str, list[str]]:
    """An allow-list, because by default commands can read the whole disk."""
    programs, exposed = _programs(settings, binary)
    own = [folder.tools, folder.workspace, folder.state, _saved_outputs(folder, desk)]
    own += [plugins_folder(folder)] if desk.plugins else []
    return {
        "denyRead": ["/", *map(str, exposed)],
        "allowRead": [str(path) for path in (*programs, *own)],
        "allowWrite": [str(folder.state)],
        "denyWrite": [] if desk.writable else [str(folder.workspace)],
    }


def _session_id(agent_home: Path) -> uuid.UUID:
    """Chosen here, so that the session's folder is known before it starts. Each trial's home has a random name."""
    return uuid.uuid5(uuid.NAMESPACE_URL, agent_home.as_uri())


def _saved_outputs(folder: TrialFolder, desk: Desk) -> Path:
    """Where Claude Code saves large output, and tells the model to look. The session's logs lie outside it."""
    project = re.sub(r"[^A-Za-z0-9]", "-", str(folder.workspace / desk.cwd))
    return folder.agent_home / "projects" / project / str(_session_id(folder.agent_home)) / "tool-results"
