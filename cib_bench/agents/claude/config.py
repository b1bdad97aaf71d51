"""The arguments and settings of one trial."""

from pathlib import Path
from typing import Any

from cib_bench.agents.adapter import Desk, Settings, network_environment
from cib_bench.agents.claude.confinement import command_sandbox, session_id
from cib_bench.agents.claude.gateway import GATEWAY_VARIABLES, SUBSCRIPTION_TOKEN
from cib_bench.agents.claude.install import STREAM, ClaudeInstall
from cib_bench.agents.claude.sifting import start_folders
from cib_bench.agents.claude.workspace import linked_paths, plugins_folder, skill_rules
from cib_bench.formats.errors import InputError
from cib_bench.models.messages import NO_EFFORT
from cib_bench.system.folders import TrialFolder

_EFFORTS = ("low", "medium", "high", "xhigh", "max", NO_EFFORT)
_INSTRUCTION_FILES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/**")


def trial_arguments(
    folder: TrialFolder, settings: Settings, desk: Desk, settings_file: Path, plugins: list[Path]
) -> list[str]:
    effort = settings.reasoning_effort or NO_EFFORT
    if effort not in _EFFORTS:
        raise InputError(f"Claude Code has no reasoning effort {effort!r}; it has {', '.join(_EFFORTS)}")
    tools = ",".join(offered_tools(desk)) if desk.has_tools else ""
    sources = "project,local" if desk.has_settings or desk.hooks else "project"
    return [
        *("--print", *STREAM, f"--model={settings.model}"),
        f"--session-id={session_id(folder)}",
        *([] if effort == NO_EFFORT else [f"--effort={effort}"]),
        # File tools work outside the sandbox. So none is allowed by name, which would open the whole disk to it.
        *(f"--tools={tools}", "--allowedTools=Bash", "--permission-mode=dontAsk"),
        *(f"--setting-sources={sources}", "--strict-mcp-config", f"--settings={settings_file}"),
        *([f"--add-dir={folder.workspace}"] if start_folders(desk)[-1] else []),
        *(f"--plugin-dir={plugin}" for plugin in plugins),
    ]


def trial_settings(folder: TrialFolder, settings: Settings, install: ClaudeInstall, desk: Desk) -> dict[str, Any]:
    # By name, so that a skill which the model writes can be opened only if it grants nothing.
    allowed = skill_rules(folder, desk)
    if _has_file_writers(desk):
        allowed.append(f"Edit(/{folder.workspace}/**)")  # It covers Write.
    if desk.plugins:
        allowed.append(f"Read(/{plugins_folder(folder)}/**)")
    denied = [f"Edit(/{path}{below})" for path in linked_paths(folder, desk) for below in ("", "/**")]
    if desk.is_task:  # Claude Code would run git outside the commands' sandbox, and the work would be in another tree.
        denied += ["Agent(isolation:worktree)", "Agent(isolation:remote)"]
    config: dict[str, Any] = {
        "permissions": {"allow": allowed, **({"deny": denied} if denied else {})},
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
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in private_variables()]},
        "network": {"deniedDomains": ["*"], "strictAllowlist": True},
        "filesystem": command_sandbox(folder, settings, install, desk),
    }
    return config


def private_variables() -> list[str]:
    """The variables of Claude Code's that neither commands nor hooks get."""
    return [*GATEWAY_VARIABLES, SUBSCRIPTION_TOKEN, *network_environment(None)]


def offered_tools(desk: Desk) -> tuple[str, ...]:
    """Return the model's tools. A sub-agent has no others, whatever its definition asks for."""
    tools = ("Bash", "Read", "Edit", "Write", "Skill") if _has_file_writers(desk) else ("Bash", "Read", "Skill")
    return (*tools, "Agent") if desk.is_task else tools


def _has_file_writers(desk: Desk) -> bool:
    return (desk.everyday or desk.is_task) and desk.writable
