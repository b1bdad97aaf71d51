"""What a trial takes from a project's own Codex settings, and what it does otherwise than the user's Codex.

Codex is never told to trust the project, whose settings could then widen the sandbox, name another server or start
programs. The few keys that only shape what the model is sent are copied into the trial's own config.
"""

import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from cib_bench.agents.adapter import Desk

Key = tuple[str, ...]

CONFIG = ".codex/config.toml"
INSTRUCTION_NAMES = ("AGENTS.override.md", "AGENTS.md")
FALLBACK_NAMES: Key = ("project_doc_fallback_filenames",)
MAX_BYTES: Key = ("project_doc_max_bytes",)


def _is_size(value: object) -> bool:
    return type(value) is int and 0 <= value < 2**63


def _is_switch(value: object) -> bool:
    return isinstance(value, bool)


def _are_file_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) and not set(name) & set("/\0") for name in value)


_COPIED: dict[Key, Callable[[object], bool]] = {
    ("developer_instructions",): lambda value: isinstance(value, str),
    FALLBACK_NAMES: _are_file_names,
    MAX_BYTES: _is_size,
    ("skills", "bundled", "enabled"): _is_switch,
    ("skills", "include_instructions"): _is_switch,
    ("skills", "max_context_tokens"): lambda value: _is_size(value) and value != 0,
    ("tool_output_token_limit",): _is_size,
}
_OPENED = {("features",), ("skills",), ("skills", "bundled")}
"""The tables whose keys are taken or ignored one by one."""

_REASONS: dict[Key, str] = {
    **{(key,): "the run chooses the model" for key in ("model", "model_reasoning_effort")},
    **{
        (key,): "a project never chooses the server"
        for key in ("model_provider", "model_providers", "openai_base_url", "chatgpt_base_url")
    },
    **{
        (key,): "a project never changes the sandbox"
        for key in ("approval_policy", "default_permissions", "permissions", "sandbox_mode", "sandbox_workspace_write")
    },
    **{(key,): "a project's settings never start programs" for key in ("hooks", "mcp_servers", "notify", "plugins")},
    ("skills", "config"): "Codex takes it only from a user's own config.toml",
    ("features", "omit_skill_descriptions"): "skill descriptions are always sent",
}


def folders_down_to(cwd: str) -> list[PurePosixPath]:
    """The folders whose instructions, skills and settings Codex loads, from the workspace's root to `cwd`."""
    return [*reversed(PurePosixPath(cwd).parents), PurePosixPath(cwd)]


def read_settings(workspace: Path, desk: Desk) -> dict[Key, Any]:
    """The project's settings that apply to a trial in this workspace."""
    paths = [path for path in _config_paths(desk) if (workspace / path).is_file()]
    return copied_settings({path: (workspace / path).read_bytes() for path in paths}, desk)


def copied_settings(files: Mapping[str, bytes], desk: Desk) -> dict[Key, Any]:
    """The settings that are safe to copy. Of two files, the one nearer to the working folder wins."""
    tables = [_parse(files.get(path, b"")) or {} for path in _config_paths(desk) if desk.has_settings]
    return {key: value for table in tables for key, value in _entries(table) if key in _COPIED and _COPIED[key](value)}


def usual_differences(desk: Desk) -> Iterator[str]:
    if desk.is_task:
        yield "A sub-agent of Codex's that is still at work when a turn ends is stopped, and none is sent an image."
    if not desk.everyday:
        yield "Codex's bundled skills are switched off."


def differences(files: Mapping[str, bytes], desk: Desk) -> Iterator[str]:
    """One sentence for each thing that a trial ignores or changes. `files` are the workspace's, by path."""
    for path in _config_paths(desk):
        if path in files:
            yield from _ignored_settings(path, files[path], desk)
    yield from _unloaded_instructions(files, desk)
    yield from _unloaded_extras(files, desk)


def _config_paths(desk: Desk) -> list[str]:
    return [str(folder / CONFIG) for folder in folders_down_to(desk.cwd)]


def _parse(content: bytes) -> dict[str, Any] | None:
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None


def _entries(table: Mapping[str, Any], within: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in table.items():
        key = (*within, name)
        if key in _OPENED and isinstance(value, dict):
            yield from _entries(value, key)
        else:
            yield key, value


def _ignored_settings(path: str, content: bytes, desk: Desk) -> Iterator[str]:
    table = _parse(content)
    if table is None:
        yield f"{path} is ignored, because it is not valid TOML."
        return
    for key, value in _entries(table):
        if key == ("features", "omit_skill_descriptions") and value is False:
            continue  # Every trial has this setting.
        if key not in _COPIED:
            reason = _REASONS.get(key, "it is not among the settings that a trial takes from a project")
        elif not desk.has_settings:
            reason = "these trials take no settings from the project"
        elif not _COPIED[key](value):
            reason = "its value is not one that a trial can use"
        else:
            continue
        yield f"`{'.'.join(key)}` in {path} is ignored, because {reason}."


def _unloaded_instructions(files: Mapping[str, bytes], desk: Desk) -> Iterator[str]:
    """Codex loads one file from each folder on the way to its working folder: the first name that exists there."""
    names = [*INSTRUCTION_NAMES, *copied_settings(files, desk).get(FALLBACK_NAMES, ())]
    folders = folders_down_to(desk.cwd)
    for path in map(PurePosixPath, sorted(files)):
        if path.name not in (*names, "CLAUDE.md", "CLAUDE.local.md"):
            continue
        first = next((path.parent / name for name in names if str(path.parent / name) in files), None)
        if path.name not in names:
            yield f"Codex does not load {path}, because it looks for AGENTS.md."
        elif path != first:
            yield f"Codex does not load {path}, because {first} takes its place."
        elif path.parent not in folders:
            start = desk.cwd or "the workspace's root"
            yield f"Codex does not load {path} by itself, because the trial starts in {start}."


def _unloaded_extras(files: Mapping[str, bytes], desk: Desk) -> Iterator[str]:
    for folder in folders_down_to(desk.cwd):
        if str(hooks := folder / ".codex/hooks.json") in files:
            yield f"The hooks in {hooks} do not run, because trials of Codex run no hooks."
        if any(path.startswith(f"{folder / '.claude/rules'}/") for path in files):
            yield f"Codex does not load {folder / '.claude/rules'}, because it looks for AGENTS.md."
        for name, what in (("rules", "command rules"), ("agents", "sub-agents")):
            if any(path.startswith(f"{folder / '.codex' / name}/") for path in files):
                yield f"The {what} in {folder / '.codex' / name} are not loaded."
    manifests = [path for path in map(PurePosixPath, files) if path.match(".codex-plugin/plugin.json")]
    for plugin in sorted({*map(PurePosixPath, desk.plugins), *(path.parent.parent for path in manifests)}):
        place = plugin if plugin.name else "the workspace's root"
        yield f"The plugin in {place} is not loaded as a plugin, so its hooks and MCP servers do not start."
    if desk.hooks:
        yield "Hooks were asked for, but trials of Codex run none."
