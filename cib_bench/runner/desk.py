"""Gives a trial its workspace and starts the agent's set-up in it.

What all trials of a workspace share is its base, which is made once for a run, with its git repository. A trial gets a
large base through an overlay where that works, and else a copy. A task always gets a copy, since real work may rename a
folder, which an overlay refuses.
"""

import dataclasses
import os
import posixpath
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from msgspec.structs import replace

from cib_bench.agents.adapter import Adapter, Desk
from cib_bench.formats.errors import InputError, SetupError
from cib_bench.formats.workspace import PROJECT, Workspace
from cib_bench.runner.agent_setup import AgentSetup
from cib_bench.runner.layout import EXAMINED, Arrangement, PlacedFile, desk_of, own_files_of, placed_files
from cib_bench.runner.tools import toolchain_of
from cib_bench.sandbox.overlay import Layer, overlaid, overlay_works
from cib_bench.sandbox.toolchain import Toolchain
from cib_bench.skills.folders import PAGE
from cib_bench.system.folders import TrialFolder, fresh_folder
from cib_bench.system.process import Launch
from cib_bench.trials.tokens import Tokens
from cib_bench.trials.trial import Trial

_PROSE = (".md", ".mdc", ".mdx", ".markdown")
_SMALL_BYTES = 2000
_MOST_COPIED = 500
"""Up to this many files, a copy costs little, and behaves more like a real disk than an overlay does."""
_AUTHOR = ("-c", "user.name=user", "-c", "user.email=user@localhost", "-c", "gc.auto=0", "-c", "maintenance.auto=false")
_ONE_PACK = ("-c", "core.compression=0", "-c", "core.bigFileThreshold=1")
_MAKING_A_BASE = Lock()


class ReadyDesk(NamedTuple):
    launch: Launch
    folder: TrialFolder
    cwd: str
    bubblewrap: Path | None
    tools: Toolchain | None
    beneath: Path | None = None
    """The files that an overlay shows under those in the trial's folder."""

    def layers(self) -> list[Layer]:
        workspace = self.folder.workspace
        files = [Layer((self.beneath,), workspace, workspace)] if self.beneath else []
        return [*files, *(self.tools.layers(self.folder) if self.tools else ())]

    def with_files(self, launch: Launch) -> Launch:
        """Return the launch, changed so that it finds the whole workspace."""
        return overlaid(launch, self.bubblewrap, self.layers()) if self.bubblewrap else launch


def set_up(agent_setup: AgentSetup, folder: TrialFolder, trial: Trial, tokens: Tokens) -> ReadyDesk:
    adapter, workspace, beneath = agent_setup.adapter, trial.workspace, None
    desk = dataclasses.replace(desk_of(adapter, trial), tools=toolchain_of(agent_setup, trial))
    # Tokens, and the commands of hooks, differ from trial to trial.
    if workspace.project_settings and not workspace.hooks:
        base = _base(agent_setup, trial, tokens, desk)
        source = base / "top" if (base / "top").exists() else base / "all"
        beneath = base / "all" if source.name == "top" else None
        shutil.copytree(source, folder.workspace, symlinks=True, dirs_exist_ok=True)
        _write(folder.workspace, own_files_of(adapter, trial, tokens, str(folder.receipt)), trial, replacing=True)
        launch = _prepare(agent_setup, folder, desk)
    else:
        launch = _set_up_whole(agent_setup, folder, trial, tokens, desk)
    if desk.tools:
        desk.tools.copy_what_is_not_mounted(folder)
    return ReadyDesk(launch, folder, desk.cwd, adapter.bubblewrap, desk.tools, beneath)


def _prepare(agent_setup: AgentSetup, folder: TrialFolder, desk: Desk) -> Launch:
    if desk.tools:
        desk.tools.make_home(folder)
    return agent_setup.adapter.prepare(folder, agent_setup.settings, desk)


def _set_up_whole(agent_setup: AgentSetup, folder: TrialFolder, trial: Trial, tokens: Tokens, desk: Desk) -> Launch:
    lay_out(agent_setup.adapter, folder, trial, tokens)
    launch = _prepare(agent_setup, folder, desk)
    commit_all(folder, trial)
    if desk.tools:
        desk.tools.add_to_project(folder.workspace)
    return launch


def _base(agent_setup: AgentSetup, trial: Trial, tokens: Tokens, desk: Desk) -> Path:
    """Return the folder that has the workspace in `all`. For an overlay, `top` has what a trial still needs copied."""
    kind = "task" if desk.tools else "base"
    adapter, base = agent_setup.adapter, agent_setup.scratch / f"{kind}-{trial.workspace_digest}"
    if base.exists():
        return base
    with _MAKING_A_BASE, fresh_folder(agent_setup.scratch) as folder:
        if base.exists():
            return base
        _set_up_whole(agent_setup, folder, replace(trial, files=()), tokens, desk)
        made = folder.root / "base"
        made.mkdir()
        whole = folder.workspace.rename(made / "all")
        paths = _files_in(whole)
        may_overlay = len(paths) > _MOST_COPIED and agent_setup.settings.sandboxed and not desk.tools
        if may_overlay and adapter.bubblewrap and overlay_works(adapter.bubblewrap, agent_setup.scratch):
            _copy_for_the_adapter(
                whole, made / "top", paths, Arrangement(adapter, trial.workspace), trial.workspace.cwd
            )
        return made.rename(base)


def _files_in(root: Path) -> list[str]:
    """Return the path of each file and link."""
    found, waiting = [], [""]
    while waiting:
        for entry in os.scandir(root / (folder := waiting.pop())):
            if not entry.is_dir(follow_symlinks=False):
                found.append(folder + entry.name)
            elif entry.name != ".git":
                waiting.append(f"{folder}{entry.name}/")
    return found


def _copy_for_the_adapter(whole: Path, top: Path, paths: list[str], layout: Arrangement, cwd: str) -> None:
    """Copy what an adapter reads or changes as it prepares a trial, which it does outside the overlay."""

    def is_needed(path: str) -> bool:
        is_agents = ("/.claude/" in f"/{path}" or "/.codex/" in f"/{path}") and path.endswith(EXAMINED)
        is_on_the_way = f"{cwd}/".startswith(path[: path.rfind("/") + 1]) and path.endswith(".md")
        return is_agents or is_on_the_way or path.startswith(".claude/plugins/")

    links = {path for path in paths if os.path.islink(f"{whole}/{path}")}
    needed = links | {real for path, real in layout.spellings(paths).items() if is_needed(path)}
    folders = [os.path.relpath((whole / link).resolve(), whole) for link in links if (whole / link).is_dir()]
    for path in (*map(posixpath.dirname, needed), cwd, *folders):
        (top / path).mkdir(parents=True, exist_ok=True)
    for path in needed:
        shutil.copy2(whole / path, top / path, follow_symlinks=False)


def lay_out(adapter: Adapter, folder: TrialFolder, trial: Trial, tokens: Tokens) -> None:
    _write(folder.workspace, placed_files(adapter, trial, tokens, str(folder.receipt)), trial)
    (folder.workspace / trial.workspace.cwd).mkdir(parents=True, exist_ok=True)
    try:
        _link(folder.workspace, Arrangement(adapter, trial.workspace).links)
    except (FileExistsError, NotADirectoryError):
        raise InputError("a link collides with another of the trial's files", id=trial.id) from None


def _write(root: Path, files: Iterable[PlacedFile], trial: Trial, *, replacing: bool = False) -> None:
    made = set()
    for file in files:
        path = root / file.path
        try:
            if path.parent not in made:
                path.parent.mkdir(parents=True, exist_ok=True)
                made.add(path.parent)
            # A skill's own place may also be where this agent keeps skills.
            if not path.is_file() or path.read_bytes() != file.content:
                with path.open("wb" if replacing else "xb") as target:
                    target.write(file.content)
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            raise InputError(f"the file {file.path!r} collides with another of the trial's", id=trial.id) from None
        path.chmod(0o755 if file.executable else 0o644)


def _link(root: Path, links: Mapping[str, str]) -> None:
    """Make the links. All their folders come first, so that no link lies behind another and leads out of `root`."""
    for link in links:
        (root / link).parent.mkdir(parents=True, exist_ok=True)
    for link, target in links.items():
        (root / link).symlink_to(posixpath.relpath(f"/{target}", posixpath.dirname(f"/{link}")))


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
        command = [git, *_AUTHOR, *_ONE_PACK, *words]
        done = subprocess.run(command, cwd=folder.workspace, env=env, capture_output=True, check=False)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip()[-300:]
            raise SetupError(f"git cannot make the trial's repository: {cause}", "Install git 2.28 or later.")

    run("init", "-q", "--template=", "-b", "main")
    # Else git would read every file of a copy again, since its inode is not the one in the index.
    with (folder.workspace / ".git/config").open("a", encoding="utf-8") as config:
        config.write("[core]\n\tcheckStat = minimal\n\ttrustctime = false\n")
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
        is_small = path.is_file() and not path.is_symlink() and path.stat().st_size <= _SMALL_BYTES
        if is_plain and is_small and f"{PROJECT}/{path.name}" not in watched:
            return path
    return None
