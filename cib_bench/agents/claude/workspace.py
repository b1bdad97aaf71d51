"""Keeps a trial's workspace and prompt from loosening Claude Code's confinement, or from being taken for commands."""

import os
import posixpath
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import orjson

from cib_bench.agents.adapter import Desk
from cib_bench.agents.claude import sifting
from cib_bench.formats.errors import InputError
from cib_bench.skills.front_matter import read_card, split_page
from cib_bench.system.folders import TrialFolder

_KEY = rb"""(?:^|(?<=[{,]))([ \t]*["']?)(%s)(?=["']?\s*:)"""
_GRANT = re.compile(_KEY % rb"allowed[-_]?tools", re.MULTILINE | re.IGNORECASE)
_CODE = re.compile(_KEY % rb"hooks|isolation|mcpServers|memory|permissionMode", re.MULTILINE)

_MENTION = re.compile(r'(?<![^\s\u3001\u3002\uff01\uff1f])@(?:"([^"]+)"|(\S+))')


def disarm(folder: TrialFolder, desk: Desk, runner: Sequence[str]) -> None:
    """Take from the workspace what could loosen the confinement. `runner` is the command that runs a hook."""
    for claude in _own_folders(folder, desk):
        _unlink(claude)
        for path in list(claude.iterdir()) if claude.is_dir() else ():
            _unlink(path)
    for path in filter(Path.is_file, map(folder.workspace.joinpath, sifting.settings_files(desk))):
        settings = sifting.json_object(path.read_bytes())
        if settings is None or not (desk.has_settings or desk.hooks):
            path.unlink()
        elif (kept := sifting.sift_settings(settings, desk, runner).kept) != settings:
            _write_json(path, kept)
    _disarm_pages((path for path in _below(folder.workspace.glob("**/.claude")) if path.suffix == ".md"), desk)


def _unlink(path: Path) -> None:
    """Put a copy in the place of a link to a file, and a folder of links in that of a link to a folder.

    Claude Code's sandbox keeps commands from changing what is in `.claude`, but lets them replace a link there.
    """
    if not (path.is_symlink() and path.exists()):
        return
    target = path.resolve()
    path.unlink()
    if target.is_file():
        shutil.copy2(target, path)
        return
    path.mkdir()
    for entry in target.iterdir():
        (path / entry.name).symlink_to(os.path.relpath(entry, path))


def _own_folders(folder: TrialFolder, desk: Desk) -> list[Path]:
    """Return each `.claude` that Claude Code would load."""
    return [folder.workspace / prefix / ".claude" for prefix in sifting.start_folders(desk)]


def linked_paths(folder: TrialFolder, desk: Desk) -> list[Path]:
    """Return what the links in Claude Code's own folders lead to. Like those folders, it must not be changed."""
    return sorted({path.resolve() for path in _below(_own_folders(folder, desk)) if path.is_symlink()})


def _below(folders: Iterable[Path]) -> Iterator[Path]:
    """Yield the folders and all that is in them, through links too."""
    waiting, seen = list(folders), set()
    while waiting:
        yield (path := waiting.pop())
        if path.is_dir() and (real := path.resolve()) not in seen:
            seen.add(real)
            waiting += path.iterdir()


def plugins_folder(folder: TrialFolder) -> Path:
    return folder.root / "plugins"


def install_plugins(folder: TrialFolder, desk: Desk, runner: Sequence[str]) -> list[Path]:
    """Copy each plugin out of the workspace, as installing it does.

    Commands cannot change the copy. And Claude Code lets no file tool write inside a plugin, which may be the whole
    workspace.
    """
    installed = []
    for number, plugin in enumerate(desk.plugins, 1):
        source = Path(posixpath.normpath(folder.workspace / plugin))
        if not source.is_dir() or not source.is_relative_to(folder.workspace):
            raise InputError(f"the plugin {plugin!r} is not a folder of the trial's workspace")
        copy = plugins_folder(folder) / str(number) / source.name
        shutil.copytree(source, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        _disarm_plugin(copy, desk, runner)
        installed.append(copy)
    return installed


def _disarm_plugin(plugin: Path, desk: Desk, runner: Sequence[str]) -> None:
    manifest = _read_json(plugin / sifting.MANIFEST)
    events: dict[str, list[Any]] = {}
    for name in sifting.hook_files(manifest):
        kept = sifting.sift_hook_file(_read_json(plugin / name), desk, runner).kept
        for event, groups in kept.get("hooks", {}).items():
            events.setdefault(event, []).extend(groups)
    for path in filter(Path.is_file, map(plugin.joinpath, (*sifting.PLUGIN_EXTRAS, sifting.PLUGIN_HOOKS))):
        path.unlink()
    if events:
        _write_json(plugin / sifting.PLUGIN_HOOKS, {"hooks": events})
    # Without a manifest, a folder of plugins would be loaded as each of them.
    named = {"name": sifting.plugin_name(plugin.name, manifest)}
    _write_json(plugin / sifting.MANIFEST, sifting.sift_manifest(manifest, desk, runner).kept | named)
    _disarm_pages(plugin.rglob("*.md"), desk)


def _disarm_pages(pages: Iterable[Path], desk: Desk) -> None:
    """Rename the keys in skills' front matter that would reach past the sandbox.

    A skill's `allowed-tools` would open the whole disk to Read, which works outside the sandbox.

    Claude Code's own setting against that, `blockReadsOutsideWorkingDirectories`, also refuses everyday commands.
    """
    for page in filter(Path.is_file, pages):
        content = page.read_bytes()
        front_matter, _, body = split_page(content, lenient=True)
        harmless = _GRANT.sub(rb"\1usual-tools", front_matter)
        if desk.has_settings or desk.hooks or desk.plugins or desk.is_task:
            harmless = _CODE.sub(rb"\1usual-\2", harmless)
        if harmless != front_matter:
            page.write_bytes(harmless + body)


def disarmed_keys(page: bytes) -> list[str]:
    """The keys of a page's front matter that have no effect in a trial."""
    front_matter = split_page(page, lenient=True).front_matter
    return list(dict.fromkeys(key.decode() for keys in (_GRANT, _CODE) for _, key in keys.findall(front_matter)))


def _read_json(path: Path) -> dict[str, Any]:
    return (sifting.json_object(path.read_bytes()) if path.is_file() else None) or {}


def _write_json(path: Path, content: dict[str, Any]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(orjson.dumps(content, option=orjson.OPT_INDENT_2))


def skill_rules(folder: TrialFolder, desk: Desk) -> list[str]:
    """What lets the model open the skills in the folders that commands cannot change."""
    names = []
    for claude in _own_folders(folder, desk):
        names += [page.parent.name for page in claude.glob("skills/*/SKILL.md")]
        names += [page.stem for page in claude.glob("commands/*.md")]
    names += _plugin_commands(folder)
    return [f"Skill({name})" for name in sorted(set(names))]


def as_typed(prompt: str, folder: TrialFolder) -> str:
    """Return the prompt for stdin. A leading `/` gets a space, unless it names a project's or a plugin's command."""
    if not prompt.startswith("/"):
        return prompt
    name = prompt.split()[0].removeprefix("/")
    own = [command for claude in folder.workspace.glob("**/.claude") for command in _project_commands(claude)]
    own += [each for command in _plugin_commands(folder) for each in (command, command.partition(":")[2])]
    return prompt if name in own else f" {prompt}"


def _plugin_commands(folder: TrialFolder) -> Iterator[str]:
    """Yield the commands and skills of every plugin, as `plugin:name`. Its skills may lie in any folder."""
    for plugin in plugins_folder(folder).glob("*/*"):
        prefix = sifting.plugin_name(plugin.name, _read_json(plugin / sifting.MANIFEST))
        names = set(_project_commands(plugin))
        names.update(name for page in plugin.rglob("SKILL.md") for name in _skill_names(page))
        yield from (f"{prefix}:{name}" for name in names if name)


def _skill_names(page: Path) -> tuple[str, str]:
    return page.parent.name, read_card(page.read_bytes(), "").name


def _project_commands(claude: Path) -> Iterator[str]:
    for page in claude.glob("skills/*/SKILL.md"):
        yield from _skill_names(page)
    for page in claude.glob("commands/**/*.md"):
        yield from (page.stem, ":".join(page.relative_to(claude / "commands").with_suffix("").parts))


def prompt_fault(prompt: str) -> str | None:
    """Say why a prompt cannot be sent, if so.

    Claude Code reads the file behind an `@` by itself, outside the sandbox.
    """
    for mention in _MENTION.finditer(prompt):
        path = posixpath.normpath(mention[1] or mention[2])
        if path.startswith(("/", "~")) or path.partition("/")[0] == "..":
            return (
                f"Claude Code would read {mention[0]} from outside the workspace, and send it to the model; "
                "put it in backticks to keep it as text, or name a file in the workspace"
            )
    return None
