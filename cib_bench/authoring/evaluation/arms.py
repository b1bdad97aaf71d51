"""The workspaces of an evaluation's two arms, made from the desk at which a check would try the skill."""

import posixpath
from collections.abc import Iterable, Mapping
from functools import lru_cache

from msgspec.structs import replace

from cib_bench.formats.canonical import json_line, sha256
from cib_bench.formats.workspace import PROJECT, Watch, Workspace
from cib_bench.skills.folders import PAGE
from cib_bench.skills.front_matter import read_card, split_page
from cib_bench.trials.freezing import Frozen, pack
from cib_bench.trials.trial import Trial, archived

OldFiles = Mapping[str, tuple[bytes, bool]]
"""Each file's content and whether it is executable, by its path within the skill. An instruction file's is empty."""

_PACKED = (".skill", ".zip", ".tar.gz", ".tgz")
_SHORTEST_COPY = 200
_MANIFESTS = (".claude-plugin/", ".codex-plugin/")


def watch_of(desk: Trial, name: str) -> Watch:
    return next(watch for watch in desk.workspace.watches if watch.name == name)


def files_of(desk: Trial, name: str) -> dict[str, tuple[bytes, bool]]:
    """Return the files of a skill or an instruction file, in the form of `OldFiles`."""
    files, watch = _files(desk.archive), watch_of(desk, name)
    first = next(place for place in watch.paths or () if place in files)
    if watch.kind != "skill":
        return {"": files[first]}
    folder = f"{posixpath.dirname(first)}/"
    return {place.removeprefix(folder): files[place] for place in _places(desk, watch) if place.startswith(folder)}


def file_watch(desk: Trial, skill: str, path: str, *, is_script: bool) -> Watch | None:
    """Return a watch for a file that an assertion names, in the skill or else in the project."""
    files, pages = _files(desk.archive), watch_of(desk, skill).paths or ()
    own = [posixpath.normpath(f"{posixpath.dirname(page)}/{path}") for page in pages]
    for paths in (own, [posixpath.normpath(f"{PROJECT}/{desk.workspace.cwd}/{path}")]):
        if not files.keys().isdisjoint(paths):
            return Watch(name=path, kind="script" if is_script else "document", paths=tuple(paths))
    return None


def with_watches(desk: Trial, watches: Iterable[Watch]) -> Frozen:
    return _frozen(replace(desk.workspace, watches=(*desk.workspace.watches, *watches)), desk.archive)


def without(desk: Trial, name: str) -> Frozen:
    """Return the workspace with no copy of the skill or file. It stays watched, so that a read of it would show."""
    watch = watch_of(desk, name)
    unknown = replace(watch, offered_by=(), invoked_as=())
    watches = tuple(unknown if each is watch else each for each in desk.workspace.watches)
    return _frozen(replace(desk.workspace, watches=watches, left_out=tuple(_places(desk, watch))), desk.archive)


def with_old(desk: Trial, name: str, old: OldFiles) -> Frozen:
    """Return the workspace with the old version in each place of today's."""
    files, watch = dict(_files(desk.archive)), watch_of(desk, name)
    pages = [place for place in _pages(desk, watch) if place in files]
    for place in _places(desk, watch):
        files.pop(place, None)
    for page in pages:
        files |= {f"{posixpath.dirname(page)}/{path}" if path else page: file for path, file in old.items()}
    archive = pack((place, *files[place]) for place in sorted(files))
    watches = tuple(replace(each, offered_by=()) if each is watch else each for each in desk.workspace.watches)
    return _frozen(replace(desk.workspace, archive=sha256(archive), watches=watches), archive)


def _places(desk: Trial, watch: Watch) -> list[str]:
    """Return the files and links of every copy: in any version, packed, or quoted whole in another file."""
    files, pages = _files(desk.archive), _pages(desk, watch)
    body = split_page(next(files[page][0] for page in pages if page in files), lenient=True).body.strip()
    others = {path for each in desk.workspace.watches if each.kind == "skill" for path in each.paths or ()} - set(pages)
    folders = tuple(f"{posixpath.dirname(page)}/" for page in pages if watch.kind == "skill")
    # A skill at the top of its plugin shares its folder with the plugin's other parts.
    inner = [f"{posixpath.dirname(page)}/" for page in others if page.startswith(folders)]
    spared = (*inner, *(folder + manifest for folder in folders for manifest in _MANIFESTS))
    packed = tuple(f"/{name.rpartition(':')[2]}{suffix}" for name in watch.invoked_as for suffix in _PACKED)

    def is_a_copy(place: str) -> bool:
        if place in pages or (f"{place}/".startswith(folders) and not place.startswith(spared)):
            return True
        is_quoted = len(body) >= _SHORTEST_COPY and place in files and body in files[place][0]
        return place not in others and (is_quoted or place.endswith(packed))

    links = desk.workspace.links or {}
    return sorted({*filter(is_a_copy, files), *(each for each in links if is_a_copy(each) or is_a_copy(links[each]))})


def _pages(desk: Trial, watch: Watch) -> list[str]:
    """Return the watch's own paths, and for a skill the unwatched pages of its name, which are other versions."""
    files, paths = _files(desk.archive), list(watch.paths or ())
    watched = {path for each in desk.workspace.watches for path in each.paths or ()}
    for place in (place for place in files if place.endswith(f"/{PAGE}") and place not in watched):
        name = read_card(files[place][0], posixpath.basename(posixpath.dirname(place))).name
        paths += [place] if name in (each.rpartition(":")[2] for each in watch.invoked_as) else []
    return paths


@lru_cache(maxsize=2)
def _files(archive: bytes) -> dict[str, tuple[bytes, bool]]:
    return {place: (content, executable) for place, content, executable in archived(archive)}


def _frozen(workspace: Workspace, archive: bytes) -> Frozen:
    record = json_line(workspace)
    return Frozen(sha256(record), {f"{sha256(record)}.json": record, f"{workspace.archive}.zip": archive})
