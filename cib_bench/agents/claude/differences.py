"""What a trial ignores or changes of a project, compared with the user's own Claude Code."""

import posixpath
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from cib_bench.agents.adapter import Desk
from cib_bench.agents.claude import sifting
from cib_bench.agents.claude.config import offered_tools
from cib_bench.agents.claude.sifting import Sifted, json_object
from cib_bench.agents.claude.workspace import disarmed_keys

_MOST_NAMED = 5
_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")


def differences(files: Mapping[str, bytes], desk: Desk) -> Iterator[str]:
    yield from _of_instruction_files(files, desk)
    plugins = [posixpath.normpath(folder).removesuffix(".").rstrip("/") for folder in desk.plugins]
    prefixes = [f"{folder}/" if folder else "" for folder in plugins]

    runs_hooks = False
    for path, sifted in _sifted_files(files, desk, prefixes):
        if sifted is None:
            yield f"{path} is not a JSON object, so trials leave it out."
            continue
        if sifted.ignored:
            yield f"Trials ignore {_named(sifted.ignored, most=20)} in {path}."
        yield from _of_hooks(path, sifted, desk)
        runs_hooks |= "hooks" in sifted.kept
    if runs_hooks and sys.platform == "linux":
        yield "Hooks get no credential, cannot approve a tool call, and in the sandbox reach no more than commands do."
    elif runs_hooks:
        yield "Hooks run outside the sandbox, with no credential in their environment, and cannot approve a tool call."

    unused = [f"{folder}.mcp.json" for folder in sifting.start_folders(desk)]
    unused += [prefix + name for prefix in prefixes for name in sifting.PLUGIN_EXTRAS]
    if present := [path for path in unused if path in files]:
        yield f"Trials start no server or monitor and apply no plugin's settings, so they ignore {_named(present)}."
    yield from _of_front_matter(files, prefixes)


def usual_differences(desk: Desk) -> Iterator[str]:
    *tools, last = offered_tools(desk)
    missing = "web tools, workflows or scheduling" if desk.is_task else "sub-agents, web tools, workflows or scheduling"
    yield f"Claude Code offers only the tools {', '.join(tools)} and {last}: no {missing}."
    if desk.is_task:
        yield "Commands and sub-agents run in the foreground, and no sub-agent gets a worktree of its own."
    if desk.plugins:
        yield "Each plugin is loaded from a read-only copy outside the workspace, as an installed one is."
    if desk.everyday:
        yield "A bundled skill that grants itself tools, such as update-config, is listed, but a call to it is refused."
    else:
        yield "Claude Code's bundled skills are off, so they do not compete."


def _of_instruction_files(files: Mapping[str, bytes], desk: Desk) -> Iterator[str]:
    folders = sifting.start_folders(desk)
    names = _CLAUDE_FILES if desk.has_settings else _CLAUDE_FILES[:-1]
    loaded = [path for folder in folders for name in names if (path := folder + name) in files]
    for path in (f"{folder}AGENTS.md" for folder in folders):
        if loaded and path in files and not any(_holds(files, page, path) for page in loaded):
            yield f"Claude Code loads {loaded[0]} and not {path}, as it does for you, unless that file imports it."
    local = [path for path in files if posixpath.basename(path) == _CLAUDE_FILES[-1]]
    if local and not desk.has_settings:
        yield f"Trials do not load {_named(local)}."


def _holds(files: Mapping[str, bytes], page: str, other: str) -> bool:
    """Whether `page` is a copy of `other`, or imports it."""
    imports = re.findall(r"(?<!\S)@(\S+)", files[page].decode(errors="replace"))
    imported = {posixpath.normpath(posixpath.join(posixpath.dirname(page), path)) for path in imports}
    return other in imported or files[page] == files[other]


def _sifted_files(files: Mapping[str, bytes], desk: Desk, plugins: list[str]) -> Iterator[tuple[str, Sifted | None]]:
    sieves: dict[str, Callable[[dict[str, Any], Desk], Sifted]]
    sieves = dict.fromkeys(sifting.settings_files(desk), sifting.sift_settings)
    for prefix in plugins:
        manifest = json_object(files.get(prefix + sifting.MANIFEST, b"")) or {}
        sieves[prefix + sifting.MANIFEST] = sifting.sift_manifest
        sieves |= {prefix + path: sifting.sift_hook_file for path in sifting.hook_files(manifest)}
    for path, sift in sieves.items():
        if path in files:
            content = json_object(files[path])
            yield path, None if content is None else sift(content, desk)


def _of_hooks(path: str, sifted: Sifted, desk: Desk) -> Iterator[str]:
    if sifted.hooks and not desk.hooks:
        events = _named(event for event, _ in sifted.hooks)
        yield f"The hooks in {path} ({events}) do not run; the config key `execution.hooks: true` turns them on."
    elif others := [kind for _, kind in sifted.hooks if kind != "command"]:
        yield f"Only command hooks run, so those of the type {_named(others)} in {path} do not."


def _of_front_matter(files: Mapping[str, bytes], plugins: list[str]) -> Iterator[str]:
    pages: dict[str, list[str]] = {}
    for path, content in files.items():
        if path.endswith(".md") and ("/.claude/" in f"/{path}" or path.startswith(tuple(plugins))):
            for key in disarmed_keys(content):
                pages.setdefault(key, []).append(path)
    for key, paths in pages.items():
        yield f"Trials ignore `{key}` in the front matter of {_named(paths)}."


def _named(names: Iterable[str], most: int = _MOST_NAMED) -> str:
    distinct = list(dict.fromkeys(names))
    rest = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + rest
