"""Lays out a trial's workspace as the chosen agent is to find it."""

import shlex
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cib_bench.agents.adapter import Adapter, Desk
from cib_bench.formats.design import File
from cib_bench.formats.errors import InputError, SetupError
from cib_bench.formats.workspace import PLUGINS, PROJECT, SKILLS, Watch, Workspace, split_place
from cib_bench.system.folders import TrialFolder
from cib_bench.trials.tokens import Tokens, render, watch_tokens
from cib_bench.trials.trial import Trial, archived

_PLUGINS_FOLDER = ".claude/plugins"
_EXAMINED = (".md", ".json", ".toml", ".yaml")
_AUTHOR = ("-c", "user.name=user", "-c", "user.email=user@localhost", "-c", "gc.auto=0", "-c", "maintenance.auto=false")


class PlacedFile(NamedTuple):
    path: str
    """Within the workspace."""
    content: bytes
    executable: bool


def desk_of(adapter: Adapter | type[Adapter], trial: Trial) -> Desk:
    workspace = trial.workspace
    return Desk(
        writable=trial.writable,
        cwd=workspace.cwd,
        everyday=workspace.everyday,
        plugins=tuple(f"{_PLUGINS_FOLDER}/{name}" for name in workspace.plugins if adapter.loads_plugins),
        hooks=workspace.hooks,
        whole_listing=workspace.whole_listing,
        turns=len(trial.turns),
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
    yield from (PlacedFile(place, *files[path]) for place, path in places.items())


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
    _write_stand_ins(folder, trial.workspace, tokens)


def commit_all(folder: TrialFolder, trial: Trial) -> None:
    """Make a git workspace a repository with a clean tree. It has none of the user's history, settings or hooks."""
    if not trial.workspace.git:
        return
    if not (git := shutil.which("git")):
        raise SetupError("the workspace is a git repository, and `git` is not installed", "Install git.")
    env = {"HOME": str(folder.home), "GIT_CONFIG_NOSYSTEM": "1"}
    for words in ("init -q --template= -b main", "add -A", "commit -q --allow-empty -m Start"):
        command = [git, *_AUTHOR, "-c", "core.compression=0", *words.split()]
        done = subprocess.run(command, cwd=folder.workspace, env=env, capture_output=True, check=False)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip()[-300:]
            raise SetupError(f"git cannot make the trial's repository: {cause}", "Install git 2.28 or later.")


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


def _write_stand_ins(folder: TrialFolder, workspace: Workspace, tokens: Tokens) -> None:
    """A stand-in writes the receipt, and then runs the real program. With none installed, it succeeds in silence."""
    programs: defaultdict[str, list[Watch]] = defaultdict(list)
    for watch in (watch for watch in workspace.watches if watch.command):
        programs[watch.command[0]].append(watch)
    for program, watches in programs.items():
        path = folder.tools / program
        real = shutil.which(program, path=folder.environment()["PATH"])
        if path.exists():  # Python is already there.
            real = str(path.rename(path.with_name(f".{program}")))
        lines = [_receipt_code(watch, watch_tokens(tokens, watch.name), folder.receipt) for watch in watches]
        lines += [f'exec {shlex.quote(real)} "$@"' if real else "exit 0"]
        path.write_text("\n".join(["#!/bin/sh", *lines, ""]), encoding="utf-8")
        path.chmod(0o755)


def _receipt_code(watch: Watch, tokens: Tokens, receipt: Path) -> str:
    """The watched arguments must all be given, in their order. Others may stand among them."""
    wanted = watch.command[1:]
    arms = " ".join(f"{shlex.quote(f'{n}:{word}')}) n={n + 1};;" for n, word in enumerate(wanted))
    record = f"echo {tokens.nonce} >> {shlex.quote(str(receipt))}"
    return f'(n=0; for word in "$@"; do case "$n:$word" in {arms} esac; done; [ $n = {len(wanted)} ] && {record})'
