"""The `config.toml` of one trial."""

import os
import sys
from pathlib import Path
from typing import Any

from cib_bench.agents.adapter import Desk, Endpoint, Settings
from cib_bench.agents.codex import project
from cib_bench.agents.codex.gateway import OPENAI_URL
from cib_bench.sandbox.confinement import SYSTEM_FOLDERS, is_inside
from cib_bench.sandbox.toolchain import GIT_SETTINGS, Toolchain
from cib_bench.system.folders import TrialFolder, python_home

KEY_VARIABLE = "CIB_MODEL_API_KEY"
_LISTING_TOKENS = 10_000
_TOOL_FEATURES = ("shell_tool", "view_image", "goals")

# What `:minimal` lets commands read on macOS. It leaves out Homebrew's folders, and those behind Apple's `git`.
_MACOS_SYSTEM_FOLDERS = ("/bin", "/private/etc", "/sbin", "/usr/bin", "/usr/lib", "/usr/libexec", "/usr/sbin")
_MACOS_PACKAGE_FOLDERS = ("/usr/local", "/opt/homebrew", "/Library/Developer")
# It also lets every command read and write these, so one trial could leave files for another.
_MACOS_SHARED_FOLDERS = ("/private/tmp", "/private/var/tmp")

# Codex itself reads a file that is attached to a message for a sub-agent, outside any sandbox, and no setting stops it.
# The hook uses only what is built into the shell, so that it starts nothing that a command could have written.
_NO_ATTACHMENTS_SCRIPT = """
while IFS= read -r call || [ -n "$call" ]; do
  case $call in *'"local_image"'* | *'"local_audio"'*)
    echo 'Files cannot be attached. Name the path in the text.' >&2; exit 2;;
  esac
done
"""
_NO_ATTACHMENTS = {
    "matcher": ".*(spawn_agent|send_input)",
    "hooks": [{"type": "command", "command": _NO_ATTACHMENTS_SCRIPT}],
}

_PLUGIN_MARKERS = (".codex-plugin", ".claude-plugin", ".cursor-plugin")


def trial_config(
    folder: TrialFolder, settings: Settings, install_folder: Path, desk: Desk, *, served: bool = False
) -> dict[str, Any]:
    """`served` says that a tool server hides the disk, so that the profile need not."""
    config: dict[str, Any] = {
        "model": settings.model,
        "approval_policy": "never",
        "allow_login_shell": False,  # A login shell resets PATH.
        "web_search": "disabled",
        "check_for_update_on_startup": False,
        "cli_auth_credentials_store": "file",
        "project_root_markers": _root_markers(folder, desk),
        "analytics": {"enabled": False},
        "agents": {"enabled": desk.is_task},
        "skills": {"bundled": {"enabled": desk.everyday}},  # They compete with the skill under test.
        "shell_environment_policy": {
            "inherit": "core",
            "set": {"HOME": str(folder.home), "TMPDIR": str(folder.command_tmp)},
        },
        "features": {
            "omit_skill_descriptions": False,  # Newer versions hide them, and with them the rule under test.
            "apps": False,  # A ChatGPT login would bring the user's connectors.
            "image_generation": False,  # A login would bring it, and each image is paid for.
            "plugins": False,
            "shell_snapshot": False,
            "unbounded_connection_retries": False,
        },
        **provider_settings(settings.endpoint),
    }
    if settings.reasoning_effort:
        config["model_reasoning_effort"] = settings.reasoning_effort
    if desk.is_task:
        config["hooks"] = {"PreToolUse": [_NO_ATTACHMENTS]}
    if not desk.has_tools:
        config["features"] |= dict.fromkeys(_TOOL_FEATURES, False)
    if desk.whole_listing:
        config["skills"]["max_context_tokens"] = _LISTING_TOKENS
    _add_project_settings(config, folder, desk)
    if not _has_instructions(folder, desk, config.get("project_doc_fallback_filenames", [])):
        config["project_doc_max_bytes"] = 0  # Looking for the file costs a sandboxed helper process.
    if sys.platform == "darwin":  # Its shell, zsh, keeps here-documents in /tmp whatever TMPDIR says.
        config["shell_environment_policy"]["set"]["TMPPREFIX"] = str(folder.command_tmp / "zsh")
    if settings.sandboxed:
        config["default_permissions"] = "trial"
        reading = {":root": "read"} if served else _reading(folder, settings, install_folder, desk)
        own = {str(folder.workspace): "write" if desk.writable else "read", str(folder.state): "write"}
        own |= _writing_in_a_task(folder, desk.tools, served=served) if desk.tools else {}
        config["permissions"] = {"trial": {"filesystem": reading | own}}
    else:
        config["sandbox_mode"] = "danger-full-access"
    return config


def _writing_in_a_task(folder: TrialFolder, tools: Toolchain, *, served: bool) -> dict[str, str]:
    """Return a task's access to each path. `.git` is read-only unless named, and a tool server's /tmp is private."""
    paths = {"/tmp": "write", str(folder.root): "read"} if served else {}
    paths |= dict.fromkeys(map(str, tools.alias), "write")
    for top in (folder.workspace, *tools.alias) if tools.has_git else ():
        paths |= {f"{top}/.git": "write", **{f"{top}/{name}": "read" for name in GIT_SETTINGS}}
    return paths


def _root_markers(folder: TrialFolder, desk: Desk) -> list[str]:
    """Return the marker of the project's root.

    Codex loads skills and AGENTS.md from the nearest folder that holds a marker, down to its working folder.

    With no marker it looks only in its working folder. This one is a path that exists only as seen from the
    workspace's root, so no file is added for it, and no repository above or below is taken for the project.
    """
    return [f"../../{folder.root.name}/{folder.workspace.name}"] if desk.cwd else []


def _add_project_settings(config: dict[str, Any], folder: TrialFolder, desk: Desk) -> None:
    """The project is left without a trust level: under `untrusted`, Codex would not load its AGENTS.md."""
    for (*tables, name), value in project.read_settings(folder.workspace, desk).items():
        table = config
        for step in tables:
            table = table.setdefault(step, {})
        table[name] = value


def _has_instructions(folder: TrialFolder, desk: Desk, fallback_names: list[str]) -> bool:
    names = (*project.INSTRUCTION_NAMES, *fallback_names)
    paths = (folder.workspace / place / name for place in project.folders_down_to(desk.cwd) for name in names)
    return any(map(os.path.lexists, paths))


def provider_settings(endpoint: Endpoint) -> dict[str, Any]:
    if endpoint.login:
        url = (endpoint.base_url or "").rstrip("/")
        # A server with ChatGPT's own paths also answers about the account, which Codex would still ask OpenAI for.
        account = {"chatgpt_base_url": url.removesuffix("/codex")} if url.endswith("/backend-api/codex") else {}
        return {"openai_base_url": url, **account} if url else {}
    provider: dict[str, Any] = {
        "name": "endpoint",
        "base_url": endpoint.base_url or OPENAI_URL,
        # Only the second kind of retry shows in the event stream, where the runner sees it and decides when to give up.
        "request_max_retries": 3,
        "stream_max_retries": 100,
    }
    if endpoint.api_key:
        provider["env_key"] = KEY_VARIABLE
    return {"model_provider": "endpoint", "model_providers": {"endpoint": provider}}


def _reading(folder: TrialFolder, settings: Settings, install_folder: Path, desk: Desk) -> dict[str, str]:
    """An allow-list, because Codex's own `read-only` mode lets commands read the whole disk."""
    on_macos = sys.platform == "darwin"
    system = [Path(path) for path in (_MACOS_SYSTEM_FOLDERS if on_macos else SYSTEM_FOLDERS)]
    packages = [Path(path) for path in _MACOS_PACKAGE_FOLDERS if on_macos and Path(path).exists()]
    tools = [*desk.tools.readable, *desk.tools.links] if desk.tools else []
    own = [path for path in (install_folder, python_home(), *tools) if not is_inside(path, system + packages)]
    hidden = [*settings.hidden, *(desk.tools.unreadable if desk.tools else ())]
    programs = packages + own
    # A folder that the trial itself needs cannot be closed. If trials lie in it, the preflight refuses the run.
    needed = [folder.root, *programs]
    shared = [name for name in _MACOS_SHARED_FOLDERS if on_macos and not any(p.is_relative_to(name) for p in needed)]
    return {
        ":minimal": "read",
        **{str(path): "read" for path in (*programs, folder.tools, *trial_extras(folder, desk))},
        # Denied paths are shown to the model, so name only those that would otherwise be readable.
        **{str(path): "deny" for path in hidden if is_inside(path, system + programs) and path.exists()},
        # Only a pattern overrides `:minimal` there. A plain path is merely cut out of the entries of this table.
        **{f"{name}/**": "deny" for name in shared},
    }


def trial_extras(folder: TrialFolder, desk: Desk) -> list[Path]:
    """The folders that commands read only in some trials: the bundled skills, and the shells' startup files."""
    bundled_skills = [folder.agent_home / "skills"] if desk.everyday else []
    return [*bundled_skills, folder.home] if desk.trace else bundled_skills


def home_of_codex(folder: TrialFolder, desk: Desk) -> Path:
    """The workspace, where reading it outside the sandbox changes nothing. Commands always get the empty home.

    Under a profile that limits reading, each look at a project's skills starts a sandboxed helper: 29 for one skill,
    which is three times the rest of a trial's CPU time. Codex reads `~/.agents/skills` directly, and lists a folder
    only once. So with the workspace as its own `HOME` it finds the same skills, and sends the same request.
    """
    if desk.writable or desk.cwd:  # Commands could leave a link there for Codex to follow.
        return folder.home
    if [path.name for path in folder.workspace.glob(".*")] != [".agents"]:  # A dotfile would become a user's setting.
        return folder.home
    # A plugin above the workspace, which the sandbox hides, would put its name before the skills'.
    if any((parent / marker).exists() for parent in folder.root.parents for marker in _PLUGIN_MARKERS):
        return folder.home
    return folder.workspace
