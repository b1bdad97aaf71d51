"""Reads which skills a plugin of Claude Code or Codex, or a marketplace of plugins declares."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from cib_bench.formats import limits
from cib_bench.formats.errors import InputError, Problem
from cib_bench.formats.text import decode_text, read_bytes
from cib_bench.skills.folders import PAGE

MANIFESTS = {".claude-plugin", ".codex-plugin"}
"""The folders that hold them."""
CLAUDE_MANIFEST, CODEX_MANIFEST = ".claude-plugin/plugin.json", ".codex-plugin/plugin.json"
_MARKETPLACE = ".claude-plugin/marketplace.json"
T = TypeVar("T")


class Plugin(NamedTuple):
    name: str
    folder: Path
    """It has no plugin.json if only a marketplace declares it, and several such plugins may share one folder."""


class _PluginEntry(Struct, frozen=True, kw_only=True):
    """A plugin.json, or an item of a marketplace's `plugins`."""

    name: str | None = None
    source: Any = None
    skills: str | list[str] | None = None


class _MarketplaceSettings(Struct, frozen=True, kw_only=True, rename="camel"):
    plugin_root: str = ""


class _Marketplace(Struct, frozen=True, kw_only=True):
    plugins: list[_PluginEntry] = []
    metadata: _MarketplaceSettings = _MarketplaceSettings()


def declared_skills(folder: Path, warn: Callable[[Problem], None]) -> Iterator[tuple[str, Plugin]]:
    """The real path of each skill that the folder's manifests declare, with its plugin. The first mention holds."""
    manifests = [
        each for name in (CLAUDE_MANIFEST, CODEX_MANIFEST) if (each := _read(folder / name, _PluginEntry, warn))
    ]
    for own in manifests:
        yield from _skills_of(folder, _PluginEntry(name=manifests[0].name, skills=own.skills), _PluginEntry())
    marketplace = _read(folder / _MARKETPLACE, _Marketplace, warn) or _Marketplace()
    for entry in marketplace.plugins:
        if isinstance(entry.source, str):  # Any other source is fetched from elsewhere.
            base = folder if entry.source.startswith(".") else folder / marketplace.metadata.plugin_root
            source = Path(os.path.normpath(base / entry.source))
            # The walk reaches that manifest too, and reports its faults then.
            manifest = _read(source / CLAUDE_MANIFEST, _PluginEntry, lambda _: None)
            yield from _skills_of(source, manifest, entry)


def plugin_names(plugin: Plugin) -> list[str]:
    """Return what each agent puts before the names of a plugin's skills."""
    for_codex = _read(plugin.folder / CODEX_MANIFEST, _PluginEntry, lambda _: None)
    return list(dict.fromkeys([plugin.name, (for_codex and for_codex.name) or plugin.name]))


def _skills_of(folder: Path, manifest: _PluginEntry | None, entry: _PluginEntry) -> Iterator[tuple[str, Plugin]]:
    own = manifest or _PluginEntry()
    plugin = Plugin(own.name or entry.name or Path(os.path.abspath(folder)).name, folder)
    places = [*_listed(own.skills), *_listed(entry.skills)]
    # Entries that share a folder divide its skills among them by their lists.
    if manifest or not places:
        places.append("skills" if os.path.isdir(folder / "skills") else ".")
    for place in places:
        if os.path.lexists(folder / place / PAGE):
            yield os.path.realpath(folder / place), plugin
        elif place != "." or own.skills or entry.skills:
            yield from ((os.path.realpath(page.parent), plugin) for page in (folder / place).glob(f"*/{PAGE}"))


def _listed(paths: str | list[str] | None) -> list[str]:
    return [paths] if isinstance(paths, str) else paths or []


def _read(path: Path, record: type[T], warn: Callable[[Problem], None]) -> T | None:
    if not os.path.isfile(path):
        return None
    try:
        return msgspec.json.decode(decode_text(read_bytes(path, limits.YAML_BYTES), path.name), type=record)
    except (InputError, msgspec.DecodeError, RecursionError) as error:
        cause = error.problems[0].cause if isinstance(error, InputError) else str(error)
        warn(Problem(f"this manifest is not read, so it makes no skill part of a plugin: {cause}", os.fspath(path)))
        return None
