"""Where each file and link of a trial's workspace lies for the chosen agent."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from cib_bench.agents.adapter import Adapter, Desk
from cib_bench.formats.errors import InputError
from cib_bench.formats.workspace import PROJECT, SKILLS, Workspace, split_place, through_links
from cib_bench.sandbox.trace import StandIns
from cib_bench.skills.folders import PAGE
from cib_bench.trials.commands import stand_ins_for, traced_watches
from cib_bench.trials.tokens import Tokens, render, watch_tokens
from cib_bench.trials.trial import Trial, archived

EXAMINED = (".md", ".json", ".toml", ".yaml")
"""The kinds of file that an agent may load by itself."""


class PlacedFile(NamedTuple):
    path: str
    """Within the workspace."""
    content: bytes
    executable: bool


class Arrangement:
    def __init__(self, adapter: Adapter | type[Adapter], workspace: Workspace) -> None:
        self._adapter, self._workspace = adapter, workspace
        self.plugins_folder = f"{posixpath.dirname(adapter.skills_folder)}/plugins"
        own = {split_place(link): split_place(target)[1] for link, target in (workspace.links or {}).items()}
        self.links = {link: target for (area, link), target in own.items() if area == PROJECT}
        """The target of each link. Both are paths within the workspace, with no link on the way."""
        self._skills = through_links(adapter.skills_folder, self.links)
        self._plugins = through_links(self.plugins_folder, self.links)
        self._in_plugins = {skill for skills in workspace.plugins.values() for skill in skills}
        self.lent = self._lent()
        """Another agent's skills, which this one is given since the project has none for it."""
        linked = {posixpath.basename(path): place for path, place in reversed(self.lent.items())}
        linked |= {} if adapter.loads_plugins else workspace.plugin_skills or {}
        links = {**(workspace.links or {}), **{f"{SKILLS}/{folder}": place for folder, place in linked.items()}}
        self._left_out = set(workspace.left_out or ())
        gone = self._left_out | {place.removesuffix(f"/{PAGE}") for place in self._left_out}
        kept = {link: target for link, target in links.items() if gone.isdisjoint((link, target))}
        self.links = {self.path_of(link): self.path_of(target) for link, target in kept.items()}

    def path_of(self, place: str) -> str:
        """Return where a place in one of the workspace's areas lies."""
        area, rest = split_place(place)
        folder = self._skills if area == SKILLS else self._plugins
        return rest if area == PROJECT else f"{folder}/{rest}"

    def holds(self, place: str) -> bool:
        """A workspace of version 1 has a plugin's skills twice: as a plugin, and for an agent that loads none."""
        area, rest = split_place(place)
        if place in self._left_out:
            return False
        if area == PROJECT or self._workspace.plugin_skills:
            return True
        if area == SKILLS:
            return not self._adapter.loads_plugins or rest.partition("/")[0] not in self._in_plugins
        return self._adapter.loads_plugins

    def spellings(self, paths: Iterable[str]) -> dict[str, str]:
        """Return each of the paths under itself, and under each path that leads to it through one or two links."""
        pointing: dict[str, list[str]] = {}
        for link, target in self.links.items():
            pointing.setdefault(target, []).append(link)

        def through_a_link(path: str) -> Iterator[str]:
            above = path
            while above:
                yield from (link + path[len(above) :] for link in pointing.get(above, ()))
                above = above.rpartition("/")[0]

        found = {path: path for path in paths}
        for _ in range(2 if pointing else 0):
            found |= {other: real for path, real in found.items() for other in through_a_link(path)}
        return found

    def _lent(self) -> dict[str, str]:
        installed = self._workspace.project_skills or {}
        has_own = any(f"/{folder}/" in f"/{path}" for path in installed for folder in self._adapter.skill_folders)
        return {} if has_own else installed


def desk_of(adapter: Adapter | type[Adapter], trial: Trial) -> Desk:
    workspace, traced = trial.workspace, traced_watches(trial.question.watches)
    task = trial.question.task
    plugins = Arrangement(adapter, workspace).plugins_folder if workspace.plugins and adapter.loads_plugins else None
    return Desk(
        writable=trial.writable,
        cwd=workspace.cwd,
        everyday=workspace.everyday,
        project_settings=bool(workspace.project_settings),
        plugins=tuple(f"{plugins}/{name}" for name in workspace.plugins if plugins),
        hooks=workspace.hooks,
        whole_listing=workspace.whole_listing,
        turns=len(trial.turns),
        trace=stand_ins_for(traced) if traced else StandIns() if task and not trial.question.receipts else None,
        is_task=task is not None,
        has_tools=not workspace.no_tools,
    )


def own_files_of(adapter: Adapter | type[Adapter], trial: Trial, tokens: Tokens, receipt: str) -> list[PlacedFile]:
    """Return the files that the trial's row holds."""
    links = Arrangement(adapter, trial.workspace).links if trial.files else {}
    return [
        PlacedFile(through_links(adapter.place(file), links), render(file, tokens, receipt), file.executable)
        for file in trial.files
    ]


def placed_files(
    adapter: Adapter | type[Adapter],
    trial: Trial,
    tokens: Tokens,
    receipt: str = "",
    wanted: Callable[[str], bool] = bool,
) -> Iterator[PlacedFile]:
    """Yield the workspace's files, and then the row's own, which take the place of any with their path."""
    files = {path: (content, executable) for path, content, executable in archived(trial.archive, wanted)}
    for watch in trial.workspace.watches:
        files |= {f.path: (render(f, watch_tokens(tokens, watch.name), receipt), f.executable) for f in watch.files}
    try:
        layout = Arrangement(adapter, trial.workspace)
        # An installed skill wins over the project's own copy.
        places = sorted(filter(layout.holds, files), key=lambda place: place.partition("/")[0])
        paths = {layout.path_of(place): place for place in places}
    except ValueError as error:
        raise InputError(str(error), f"{trial.workspace.archive}.zip") from None
    own = own_files_of(adapter, trial, tokens, receipt)
    taken = {file.path for file in own}
    yield from (PlacedFile(path, *files[place]) for path, place in paths.items() if path not in taken)
    yield from own


def examined_files(adapter: Adapter | type[Adapter], trial: Trial, tokens: Tokens) -> dict[str, bytes]:
    """Return the files that an agent may load by itself, under each path that leads to them."""
    targets = set((trial.workspace.links or {}).values())
    placed = placed_files(adapter, trial, tokens, wanted=lambda place: place.endswith(EXAMINED) or place in targets)
    files = {file.path: file.content for file in placed}
    spellings = Arrangement(adapter, trial.workspace).spellings(files)
    return {path: files[real] for path, real in spellings.items() if path.endswith(EXAMINED)}
