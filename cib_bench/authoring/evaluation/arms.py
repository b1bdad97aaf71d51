"""The workspaces of an evaluation's two arms, made from the desk at which a check would try the skill."""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache

from msgspec import UNSET
from msgspec.structs import replace

from cib_bench.formats.canonical import json_line, sha256
from cib_bench.formats.workspace import PROJECT, Watch, Workspace, through_links
from cib_bench.skills.folders import PAGE
from cib_bench.skills.front_matter import read_card, split_page
from cib_bench.trials.freezing import Frozen, pack
from cib_bench.trials.trial import Trial, archived

OldFiles = Mapping[str, tuple[bytes, bool]]
"""Each file's content and whether it is executable, by its path within the skill. An instruction file's is empty."""

_PACKED = (".skill", ".zip", ".tar.gz", ".tgz")
_SHORTEST_COPY = 200
_MOST_LINKS = 8
"""That lead to one another."""
_MANIFESTS = (".claude-plugin/", ".codex-plugin/")


def watch_of(desk: Trial, name: str) -> Watch:
    return next(watch for watch in desk.workspace.watches if watch.name == name)


def reached_from(
    place: str, files: Collection[str], links: Mapping[str, str], above: tuple[str, ...] = ()
) -> Iterator[tuple[str, str]]:
    """Yield each file at or below the place, through links too: its path from there, and where it really lies."""
    for _ in range(_MOST_LINKS):
        place = through_links(place, links)
    if place in files:
        yield "", place
    folder = f"{place}/".lstrip("/")
    if any(each.startswith(folder) for each in above):  # The link leads back up.
        return
    yield from ((name.removeprefix(folder), name) for name in files if name.startswith(folder))
    for link in (link for link in links if link.startswith(folder)):
        for name, real in reached_from(link, files, links, (*above, link)):
            yield f"{link.removeprefix(folder)}/{name}".rstrip("/"), real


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


def with_old(desk: Trial, name: str, old: OldFiles) -> Frozen | None:
    """Return the workspace with the old version in each place of today's, or None if the two are the same."""
    files, links, watch = _files(desk.archive), desk.workspace.links or {}, watch_of(desk, name)
    pages, spared = [place for place in _pages(desk, watch) if place in files], _spared(desk, watch)
    roots = [posixpath.dirname(page) if watch.kind == "skill" else page for page in pages]

    def placed(root: str, version: OldFiles) -> OldFiles:
        every = {f"{root}/{path}".rstrip("/"): file for path, file in version.items()}
        return {place: file for place, file in every.items() if not place.startswith(spared)}

    today = {path: files[real] for path, real in reached_from(roots[0], files, links)}
    if placed(roots[0], old) == placed(roots[0], today):
        return None
    gone, folders = set(_places(desk, watch)), tuple(f"{root}/" for root in roots)
    files = {place: file for place, file in files.items() if place not in gone}
    files |= {place: file for root in roots for place, file in placed(root, old).items()}
    archive = pack((place, *files[place]) for place in sorted(files))
    # The old version has a file in place of each link of its own. Other links stay if they still lead somewhere.
    kept = {
        link: target
        for link, target in links.items()
        if link not in gone or (not link.startswith(folders) and any(reached_from(target, files, {})))
    }
    watches = tuple(replace(each, offered_by=()) if each is watch else each for each in desk.workspace.watches)
    return _frozen(replace(desk.workspace, archive=sha256(archive), links=kept or UNSET, watches=watches), archive)


def _places(desk: Trial, watch: Watch) -> list[str]:
    """Return the files and links of every copy: in any version, packed, or quoted whole in another file."""
    files, pages = _files(desk.archive), _pages(desk, watch)
    body = split_page(next(files[page][0] for page in pages if page in files), lenient=True).body.strip()
    others, folders, spared = _other_pages(desk, watch), _folders(desk, watch), _spared(desk, watch)
    packed = tuple(f"/{name.rpartition(':')[2]}{suffix}" for name in watch.invoked_as for suffix in _PACKED)

    def is_a_copy(place: str) -> bool:
        if place in pages or (f"{place}/".startswith(folders) and not place.startswith(spared)):
            return True
        is_quoted = len(body) >= _SHORTEST_COPY and place in files and body in files[place][0]
        return place not in others and (is_quoted or place.endswith(packed))

    links = desk.workspace.links or {}
    return sorted({*filter(is_a_copy, files), *(each for each in links if is_a_copy(each) or is_a_copy(links[each]))})


def _spared(desk: Trial, watch: Watch) -> tuple[str, ...]:
    """Return the folders in a skill's that are not its own, as when it is at the top of its plugin."""
    folders = _folders(desk, watch)
    inner = [f"{posixpath.dirname(page)}/" for page in _other_pages(desk, watch) if page.startswith(folders)]
    return (*inner, *(folder + manifest for folder in folders for manifest in _MANIFESTS))


def _folders(desk: Trial, watch: Watch) -> tuple[str, ...]:
    return tuple(f"{posixpath.dirname(page)}/" for page in _pages(desk, watch) if watch.kind == "skill")


def _other_pages(desk: Trial, watch: Watch) -> set[str]:
    every = {path for each in desk.workspace.watches if each.kind == "skill" for path in each.paths or ()}
    return every - set(watch.paths or ())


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
