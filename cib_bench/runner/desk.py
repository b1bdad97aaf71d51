"""Lays out a trial's workspace as the chosen agent is to find it."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cib_bench.agents.adapter import Adapter, Desk
from cib_bench.formats.design import File
from cib_bench.formats.errors import InputError, SetupError
from cib_bench.formats.workspace import PLUGINS, PROJECT, SKILLS, Workspace, split_place
from cib_bench.skills.folders import PAGE
from cib_bench.system.folders import TrialFolder
from cib_bench.trials.commands import stand_ins_for, traced_watches
from cib_bench.trials.tokens import Tokens, render, watch_tokens
from cib_bench.trials.trial import Trial, archived

_PLUGINS_FOLDER = ".claude/plugins"
_EXAMINED = (".md", ".json", ".toml", ".yaml")
_PROSE = (".md", ".mdc", ".mdx", ".markdown")
_SMALL_BYTES = 2000
_AUTHOR = ("-c", "user.name=user", "-c", "user.email=user@localhost", "-c", "gc.auto=0", "-c", "maintenance.auto=false")


class PlacedFile(NamedTuple):
    path: str
    """Within the workspace."""
    content: bytes
    executable: bool


def desk_of(adapter: Adapter | type[Adapter], trial: Trial) -> Desk:
    workspace, traced = trial.workspace, traced_watches(trial.question.watches)
    return Desk(
        writable=trial.writable,
        cwd=workspace.cwd,
        everyday=workspace.everyday,
        plugins=tuple(f"{_PLUGINS_FOLDER}/{name}" for name in workspace.plugins if adapter.loads_plugins),
        hooks=workspace.hooks,
        whole_listing=workspace.whole_listing,
        turns=len(trial.turns),
        trace=stand_ins_for(traced) if traced else None,
    )


def placed_files(
    adapter: Adapter | type[Adapter], trial: Trial, tokens: Tokens, receipt: str = ""
) -> Iterator[PlacedFile]:
    """No path comes twice with different content."""
    yield from (PlacedFile(adapter.place(f), render(f, tokens, receipt), f.executable) for f in trial.files)
    files = {path: (content, executable) for path, content, executable in archived(trial.archive)}
    for watch in trial.workspace.watches:
        files |= {f.path: (render(f, watch_tokens(tokens, watch.name), receipt), f.executable) for f in watch.files}
    try:
        places = _places(adapter, trial.workspace, list(files))
    except ValueError as error:
        raise InputError(str(error), f"{trial.workspace.archive}.zip") from None
    own = {adapter.place(file) for file in trial.files}
    yield from (PlacedFile(place, *files[path]) for place, path in places.items() if place not in own)


def examined_files(adapter: Adapter | type[Adapter], trial: Trial, tokens: Tokens) -> dict[str, bytes]:
    """The kinds of file that an agent may load by itself."""
    return {file.path: file.content for file in placed_files(adapter, trial, tokens) if file.path.endswith(_EXAMINED)}


def lay_out(adapter: Adapter, folder: TrialFolder, trial: Trial, tokens: Tokens) -> None:
    for file in placed_files(adapter, trial, tokens, str(folder.receipt)):
        path = folder.workspace / file.path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # A skill's own place may also be where this agent keeps skills.
            if not path.is_file() or path.read_bytes() != file.content:
                with path.open("xb") as target:
                    target.write(file.content)
        except (FileExistsError, NotADirectoryError):
            raise InputError(f"the file {file.path!r} collides with another of the trial's", id=trial.id) from None
        path.chmod(0o755 if file.executable else 0o644)
    (folder.workspace / trial.workspace.cwd).mkdir(parents=True, exist_ok=True)


def commit_all(folder: TrialFolder, trial: Trial) -> None:
    """Make a git workspace a repository with a clean tree and a small last commit.

    It has none of the user's history, settings or hooks.
    """
    if not trial.workspace.git:
        return
    if not (git := shutil.which("git")):
        raise SetupError("the workspace is a git repository, and `git` is not installed", "Install git.")
    env = {"HOME": str(folder.home), "GIT_CONFIG_NOSYSTEM": "1"}

    def run(*words: str) -> None:
        command = [git, *_AUTHOR, "-c", "core.compression=0", *words]
        done = subprocess.run(command, cwd=folder.workspace, env=env, capture_output=True, check=False)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip()[-300:]
            raise SetupError(f"git cannot make the trial's repository: {cause}", "Install git 2.28 or later.")

    run("init", "-q", "--template=", "-b", "main")
    last = _file_of_last_commit(folder.workspace, trial.workspace)
    aside = last.rename(folder.root / "aside") if last else None
    run("add", "-A")
    run("commit", "-q", "--allow-empty", "-m", "Start")
    if last and aside:
        aside.rename(last)
        run("add", "-A")
    run("commit", "-q", "--allow-empty", "-m", f"Add {last.name}" if last else "Tidy up")


def _file_of_last_commit(project: Path, workspace: Workspace) -> Path | None:
    """Choose a small file at the top that is no instruction and is not watched, for `git show HEAD` to print."""
    if (project / PAGE).exists():
        return None
    watched = {path for watch in workspace.watches for path in (*(watch.paths or ()), *(f.path for f in watch.files))}
    for path in sorted(project.iterdir()):
        is_plain = not path.name.startswith(".") and not path.name.lower().endswith(_PROSE)
        is_small = path.is_file() and path.stat().st_size <= _SMALL_BYTES
        if is_plain and is_small and f"{PROJECT}/{path.name}" not in watched:
            return path
    return None


def _places(adapter: Adapter | type[Adapter], workspace: Workspace, paths: list[str]) -> dict[str, str]:
    """Each place in the workspace, with the path that fills it. An installed skill wins over the project's own copy."""
    in_plugins = {skill for skills in workspace.plugins.values() for skill in skills} if adapter.loads_plugins else ()
    places = {}
    for (area, rest), path in sorted(((split_place(path), path) for path in paths), key=lambda each: each[0]):
        if area == PROJECT:
            places[rest] = path
        elif area == SKILLS and rest.partition("/")[0] not in in_plugins:
            places[adapter.place(File(role="skill", path=rest, parts=()))] = path
        elif area == PLUGINS and adapter.loads_plugins:
            places[f"{_PLUGINS_FOLDER}/{rest}"] = path
    return places
