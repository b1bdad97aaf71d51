"""The arguments and settings of one trial."""

import re
import uuid
from pathlib import Path
from typing import Any

from cib_bench.agents.adapter import Settings
from cib_bench.agents.claude.gateway import GATEWAY_VARIABLES
from cib_bench.agents.claude.workspace import skill_names
from cib_bench.formats.errors import InputError
from cib_bench.models.messages import NO_EFFORT
from cib_bench.system.folders import TrialFolder, python_home

_EFFORTS = ("low", "medium", "high", "xhigh", "max", NO_EFFORT)

_SYSTEM_FOLDERS = (
    *("/bin", "/etc", "/lib", "/lib64", "/nix/store", "/run/current-system", "/sbin", "/usr"),
    *("/Library/Developer", "/System", "/dev", "/opt/homebrew", "/private/etc", "/private/var/select"),
)
_INSTRUCTION_FILES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/**")


def trial_arguments(settings: Settings, settings_file: Path) -> list[str]:
    effort = settings.reasoning_effort or NO_EFFORT
    if effort not in _EFFORTS:
        raise InputError(f"Claude Code has no reasoning effort {effort!r}; it has {', '.join(_EFFORTS)}")
    return [
        *("--print", "--output-format=stream-json", "--verbose", f"--model={settings.model}"),
        f"--session-id={_session_id(settings_file.parent)}",
        *([] if effort == NO_EFFORT else [f"--effort={effort}"]),
        # File tools work outside the sandbox. So none writes, and Read is not allowed by name, which would open the
        # whole disk to it.
        *("--tools=Bash,Read,Skill", "--allowedTools=Bash", "--permission-mode=dontAsk"),
        *("--setting-sources=project", "--strict-mcp-config", f"--settings={settings_file}"),
    ]


def trial_settings(folder: TrialFolder, settings: Settings, binary: Path, *, writable: bool) -> dict[str, Any]:
    config: dict[str, Any] = {
        "disableAllHooks": True,
        # By name, so that a skill which the model writes can be opened only if it grants nothing.
        "permissions": {"allow": [f"Skill({name})" for name in skill_names(folder.workspace)]},
        "enabledPlugins": {"cc-plugin-plugin-authoring@builtin": False},  # It brings a skill.
        # The search for these stops at neither the home folder nor a repository's root.
        "claudeMdExcludes": [str(above / name) for above in folder.workspace.parents for name in _INSTRUCTION_FILES],
    }
    if not settings.sandboxed:
        return config
    config["sandbox"] = {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        # Not CLAUDE_CODE_SUBPROCESS_ENV_SCRUB, which makes /tmp writable and fills the workspace with empty files.
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in GATEWAY_VARIABLES]},
        "network": {"deniedDomains": ["*"], "strictAllowlist": True},
        "filesystem": _filesystem(folder, settings, binary, writable),
    }
    return config


def _filesystem(folder: TrialFolder, settings: Settings, binary: Path, writable: bool) -> dict[str, list[str]]:
    """An allow-list, because by default commands can read the whole disk."""
    # Its `grep` and `find` are the binary itself.
    programs = [path for path in (*map(Path, _SYSTEM_FOLDERS), python_home(), binary.resolve()) if path.exists()]
    # Denied paths are shown to the model, so name only those that would otherwise be readable.
    exposed = [path for path in settings.hidden if path.exists() and any(map(path.is_relative_to, programs))]
    own = (folder.tools, folder.workspace, folder.state, _saved_outputs(folder))
    return {
        "denyRead": ["/", *map(str, exposed)],
        "allowRead": [str(path) for path in (*programs, *own)],
        "allowWrite": [str(folder.state)],
        "denyWrite": [] if writable else [str(folder.workspace)],
    }


def _session_id(agent_home: Path) -> uuid.UUID:
    """Chosen here, so that the session's folder is known before it starts. Each trial's home has a random name."""
    return uuid.uuid5(uuid.NAMESPACE_URL, agent_home.as_uri())


def _saved_outputs(folder: TrialFolder) -> Path:
    """Where Claude Code saves large output, and tells the model to look. The session's logs lie outside it."""
    project = re.sub(r"[^A-Za-z0-9]", "-", str(folder.workspace))
    return folder.agent_home / "projects" / project / str(_session_id(folder.agent_home)) / "tool-results"
