"""Finds the toolchain of a task, once for each workspace of a run."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from io import BytesIO
from pathlib import Path
from threading import Lock
from zipfile import ZipFile

from cib_bench.formats.errors import SetupError
from cib_bench.formats.workspace import PROJECT
from cib_bench.runner.agent_setup import AgentSetup
from cib_bench.sandbox.dependencies import find_dependencies
from cib_bench.sandbox.installations import secrets_in
from cib_bench.sandbox.overlay import overlay_works
from cib_bench.sandbox.toolchain import Toolchain, find_toolchain, user_path
from cib_bench.system.folders import python_home
from cib_bench.trials.trial import Trial

_MOST_NAMED = 8
_FINDING = Lock()
_FOUND: dict[tuple[object, ...], Toolchain] = {}


def bubblewrap_of(agent_setup: AgentSetup) -> Path | None:
    """Return the bubblewrap that can confine and mount for this run, if there is one."""
    found = agent_setup.adapter.bubblewrap
    return found if sys.platform == "linux" and agent_setup.settings.sandboxed and found and found.exists() else None


def project_files(trial: Trial) -> set[str]:
    """Return the paths of the files and links that a trial has from the project."""
    with ZipFile(BytesIO(trial.archive)) as archive:
        places = (*archive.namelist(), *(trial.workspace.links or ()))
    return {place.removeprefix(f"{PROJECT}/") for place in places if place.startswith(f"{PROJECT}/")}


def toolchain_of(agent_setup: AgentSetup, trial: Trial) -> Toolchain | None:
    """Return None for a trial whose work is not judged."""
    if not (task := trial.question.task) or not (task.rules or task.keeps_work):
        return None
    key = (agent_setup.scratch, agent_setup.settings.project, trial.workspace_digest, os.environ.get("PATH"))
    with _FINDING:
        if key not in _FOUND:
            _FOUND[key] = _find(agent_setup, trial)
        return _FOUND[key]


def tool_differences(project: Path | None, trial: Trial) -> Iterator[str]:
    """Yield what a task's tools have and lack, in words that name no path outside the project."""
    folders, products = find_dependencies(project.resolve(), project_files(trial), user_path()) if project else ((), ())
    yield (
        "tasks have the programs on your PATH, read-only and offline, without your home folder, secret files, "
        "environment variables or build caches; git has none of your hooks or remotes, and .git/config is read-only"
    )
    if folders:
        yield (
            f"tasks still use your installed packages, and cannot change your copy: {_some(folders)}. "
            "The programs of those in the top folder are last on PATH, unless you have them earlier"
        )
    if products:
        yield f"tasks have copies of these build products, as they were last built: {_some(products)}"


def _some(paths: Sequence[str]) -> str:
    more = [f"and {len(paths) - _MOST_NAMED:,} more"] if len(paths) > _MOST_NAMED else []
    return ", ".join([*paths[:_MOST_NAMED], *more])


def _find(agent_setup: AgentSetup, trial: Trial) -> Toolchain:
    adapter, settings, scratch = agent_setup.adapter, agent_setup.settings, agent_setup.scratch
    if settings.project and not settings.project.is_dir():
        raise SetupError(
            f"tasks need the tools of the project {settings.project}, and this machine has no such folder",
            "Put the project there, with its dependencies installed.",
        )
    bubblewrap, files = bubblewrap_of(agent_setup), project_files(trial)
    helpers = [Path(path).absolute() for path in map(shutil.which, ("node", "socat", "bwrap")) if path]
    own = [adapter.binary, adapter.install_folder, python_home(), *helpers]
    return find_toolchain(
        settings.project if files else None,  # A published skill is tried in an empty project.
        files,
        bubblewrap=bubblewrap,
        overlays=bool(bubblewrap and overlay_works(bubblewrap, scratch)),
        has_git=trial.workspace.git,
        own=[*own, *map(Path.resolve, own)],
        hidden=settings.hidden,
        store=Path(tempfile.mkdtemp(prefix="covers", dir=scratch)),
        secrets=partial(_secrets_in, scratch),
        is_standard=bool(trial.question.receipts),
    )


@lru_cache(maxsize=256)
def _secrets_in(run: Path, place: Path) -> list[tuple[Path, bytes | None]]:
    """Search an installation once for each run."""
    return list(secrets_in(place))
