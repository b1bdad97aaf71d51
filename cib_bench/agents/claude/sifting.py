"""Which parts of a project's settings, a plugin's manifest and their hooks a trial keeps.

Each is an allow-list, since the next version of Claude Code may add a key that starts code. Nothing here touches the
disk, so a trial and the list of its differences from real use follow from the same rules.
"""

import posixpath
import shlex
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import orjson

from cib_bench.agents.adapter import Desk

MANIFEST = ".claude-plugin/plugin.json"
PLUGIN_HOOKS = "hooks/hooks.json"
PLUGIN_EXTRAS = (".mcp.json", ".lsp.json", "monitors/monitors.json", "settings.json")
"""A plugin's files that start servers or change the session."""

_HARMLESS_SETTINGS = {
    *("$schema", "attribution", "claudeMdExcludes", "disableAllHooks", "disableBundledSkills"),
    *("disableSkillShellExecution", "includeCoAuthoredBy", "includeGitInstructions", "language", "outputStyle"),
    *("respectGitignore", "skillListingBudgetFraction", "skillListingMaxDescChars", "skillOverrides"),
    *("env.SLASH_COMMAND_TOOL_CHAR_BUDGET", "permissions.deny"),
}
_SECTIONS = ("env", "permissions")
_HARMLESS_IN_MANIFEST = {
    *("$schema", "name", "displayName", "version", "description", "author", "homepage", "repository", "license"),
    *("keywords", "category", "tags", "skills", "commands", "agents", "outputStyles"),
}


class Sifted(NamedTuple):
    kept: dict[str, Any]
    ignored: list[str]
    """The keys that were left out, other than hooks."""
    hooks: list[tuple[str, str]]
    """The event and type of each hook in the file, kept or not."""


def start_folders(desk: Desk) -> list[str]:
    """The workspace's root and each folder down to the one that the agent starts in, as prefixes of paths."""
    names = [name for name in posixpath.normpath(desk.cwd).split("/") if name != "."]
    return ["".join(f"{name}/" for name in names[:depth]) for depth in range(len(names) + 1)]


def settings_files(desk: Desk) -> list[str]:
    """Return the paths of the project's settings, which can run programs, redirect the key and widen the sandbox."""
    names = ("settings.json", "settings.local.json")
    return [f"{folder}.claude/{name}" for folder in start_folders(desk) for name in names]


def json_object(content: bytes) -> dict[str, Any] | None:
    try:
        value = orjson.loads(content.decode("utf-8-sig").strip() or "{}")
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def sift_settings(settings: dict[str, Any], desk: Desk, runner: Sequence[str] = ()) -> Sifted:
    """`runner` is the command that each hook is handed to."""
    harmless = _HARMLESS_SETTINGS if desk.has_settings else {"$schema", "disableAllHooks"}
    sifted = _sift_hooks(settings.get("hooks"), desk, runner)
    for key, value in settings.items():
        if key in _SECTIONS and isinstance(value, dict):
            sifted.kept[key] = {name: each for name, each in value.items() if f"{key}.{name}" in harmless}
            sifted.ignored.extend(f"{key}.{name}" for name in value if name not in sifted.kept[key])
        elif key in harmless:
            sifted.kept[key] = value
        elif key != "hooks":
            sifted.ignored.append(key)
    return sifted


def sift_hook_file(content: dict[str, Any], desk: Desk, runner: Sequence[str] = ()) -> Sifted:
    sifted = _sift_hooks(content.get("hooks"), desk, runner)
    sifted.ignored.extend(key for key in content if key not in ("$schema", "description", "hooks"))
    return sifted


def sift_manifest(manifest: dict[str, Any], desk: Desk, runner: Sequence[str] = ()) -> Sifted:
    """What is kept names no file of hooks. A trial gathers those of `hook_files` in the usual one."""
    events: dict[str, list[Any]] = {}
    for entry in _listed(manifest.get("hooks")):
        for event, group in _groups(entry.get("hooks", entry) if isinstance(entry, dict) else None):
            events.setdefault(event, []).append(group)
    sifted = _sift_hooks(events, desk, runner)
    sifted.kept.update({key: value for key, value in manifest.items() if key in _HARMLESS_IN_MANIFEST})
    sifted.ignored.extend(key for key in manifest if key not in {*_HARMLESS_IN_MANIFEST, "hooks"})
    if isinstance(commands := manifest.get("commands"), dict):  # Each may grant tools.
        sifted.kept["commands"] = {
            name: {key: value for key, value in command.items() if key != "allowedTools"}
            for name, command in commands.items()
            if isinstance(command, dict)
        }
    return sifted


def hook_files(manifest: dict[str, Any]) -> list[str]:
    """The paths, within a plugin, of the files that hold its hooks."""
    named = [posixpath.normpath(entry) for entry in _listed(manifest.get("hooks")) if isinstance(entry, str)]
    return list(dict.fromkeys([PLUGIN_HOOKS, *(path for path in named if not path.startswith(("/", "../")))]))


def plugin_name(folder: str, manifest: dict[str, Any] | None) -> str:
    """The prefix of a plugin's skills."""
    return str((manifest or {}).get("name") or posixpath.basename(posixpath.normpath(f"project/{folder}")))


def _sift_hooks(events: object, desk: Desk, runner: Sequence[str]) -> Sifted:
    """Only commands are kept. The other types call a server or a model from Claude Code's own process."""
    found: list[tuple[str, str]] = []
    kept: dict[str, list[dict[str, Any]]] = {}
    for event, group in _groups(events):
        hooks = [hook for hook in _listed(group.get("hooks")) if isinstance(hook, dict)]
        found += [(event, str(hook.get("type"))) for hook in hooks]
        commands = [_handed_to(runner, hook) for hook in hooks if hook.get("type") == "command"]
        if desk.hooks and commands:
            kept.setdefault(event, []).append({**group, "hooks": commands})
    return Sifted({"hooks": kept} if kept else {}, [], found)


def _groups(events: object) -> Iterator[tuple[str, dict[str, Any]]]:
    for event, groups in events.items() if isinstance(events, dict) else ():
        yield from ((event, group) for group in _listed(groups) if isinstance(group, dict))


def _handed_to(runner: Sequence[str], hook: dict[str, Any]) -> dict[str, Any]:
    command = str(hook.get("command"))
    if "args" not in hook:
        return {**hook, "command": shlex.join([*runner, "bash", "-c", command])}
    words = [*runner, command, *_listed(hook["args"])]
    return {**hook, "command": words[0], "args": words[1:]}


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
