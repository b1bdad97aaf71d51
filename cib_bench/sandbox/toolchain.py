"""The user's tools, as the commands of a task get them.

Installations are read-only, at their own paths. Folders of dependencies and caches of packages lie beneath a layer of
the trial's own. The workspace is also mounted at the project's path, so that a `#!` line or an editable install leads
to the trial's files. Secret files are covered everywhere. Where nothing can be mounted, dependencies are copied.
"""

import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from cib_bench.formats.errors import SetupError
from cib_bench.sandbox.confinement import SYSTEM_FOLDERS, Mount, Sandbox, is_inside, links_outside
from cib_bench.sandbox.dependencies import Dependencies, copy_relocated, find_dependencies, naming
from cib_bench.sandbox.installations import Installations, secrets_in
from cib_bench.sandbox.overlay import Layer, can_lie_beneath
from cib_bench.system.folders import SYSTEM_PATH, TrialFolder
from cib_bench.system.secrets import masked

GIT_SETTINGS = (".git/config", ".git/hooks")
"""They can name programs, so they stay read-only in a repository that commands may otherwise change."""

_OFFLINE = {
    "CARGO_NET_OFFLINE": "true",
    "COREPACK_ENABLE_NETWORK": "0",
    "GOPROXY": "off",
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_NO_INDEX": "1",
    "RUSTUP_AUTO_INSTALL": "0",
    "UV_NO_SYNC": "1",  # Or `uv run` would build the project again, with a build backend that it cannot fetch.
    "UV_OFFLINE": "1",
}
_VERSIONS = ("PYENV_VERSION", "RBENV_VERSION", "RUSTUP_TOOLCHAIN", "GOTOOLCHAIN", "CONDA_DEFAULT_ENV")
_PLACES = (
    *("VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "RBENV_ROOT", "ASDF_DATA_DIR", "VOLTA_HOME", "JAVA_HOME", "GOROOT"),
    *("UV_PROJECT_ENVIRONMENT", "PYTHONPATH", "LD_LIBRARY_PATH"),
)
"""Variables that are passed on with those of their paths that a trial has."""
_SYSTEM_SETTINGS = ("/etc/pip.conf", "/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc")
_WINDOWS_DRIVE = re.compile(r"/mnt/[a-z]/")
"""WSL puts much of Windows on PATH. Those programs would run outside any sandbox."""
_CARGO_TOKEN = re.compile(rb"""(\btoken\s*=\s*)("[^"\n]*"|'[^'\n]*')""")
_IDENTITY = b"[user]\n\tname = user\n\temail = user@localhost\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n"

Secrets = Callable[[Path], Iterable[tuple[Path, bytes | None]]]


@dataclass(frozen=True, kw_only=True)
class Toolchain:
    project: Path | None
    bubblewrap: Path | None
    """None where nothing can be mounted."""
    overlays: bool
    """Without them, dependencies and caches are read-only."""
    has_git: bool
    installations: tuple[Path, ...]
    spellings: tuple[Path, ...]
    dependencies: Dependencies
    caches: Mapping[str, Path]
    """By their paths in a trial's home."""
    home_files: Mapping[str, bytes]
    covers: Mapping[Path, Path]
    """What is shown in place of each secret file or folder."""
    guarded: tuple[Path, ...]
    """Folders of dependencies that hold the agent or its helpers. At the project's path they cannot be changed."""
    settings: Mapping[str, str]
    places: Mapping[str, tuple[Path, ...]]
    """The variables that are lists of paths."""
    is_standard: bool = False
    """Whether commands get cib's own Python and the system's programs, whatever the user has on PATH."""

    @property
    def alias(self) -> list[Path]:
        """The further path of the workspace, if it has one."""
        return [self.project] if self.project and self.bubblewrap else []

    @property
    def readable(self) -> list[Path]:
        """What an agent's own sandbox has to let commands read."""
        return [*self.installations, *(() if self.bubblewrap else self.caches.values())]

    @property
    def links(self) -> list[Path]:
        """The links on the way to all that, which lie outside it."""
        return list(links_outside(self.spellings, (*SYSTEM_FOLDERS, *self.installations, *self.alias)))

    @property
    def unreadable(self) -> list[Path]:
        """What it has to deny them, since it could not be covered."""
        return [] if self.bubblewrap else list(self.covers)

    def variables(self, folder: TrialFolder) -> dict[str, str]:
        """Return the environment of commands. The agent itself must not get it."""

        def in_trial(path: Path) -> Path:
            is_own = self.project and path.is_relative_to(self.project)
            return folder.workspace / path.relative_to(self.project or "") if is_own else path

        path = (folder.tools, *self.places["PATH"]) if self.is_standard else (*self.places["PATH"], folder.tools)
        places = {"PATH": path} if self.is_standard else {**self.places, "PATH": path}
        lists = {name: os.pathsep.join(str(in_trial(path)) for path in paths) for name, paths in places.items()}
        own = {"HOME": str(folder.command_home), "TMPDIR": str(folder.command_tmp), "LANG": "C.UTF-8"}
        return {**_OFFLINE, **self.settings, **lists, **own}

    def add_to_project(self, workspace: Path) -> None:
        """Copy the build products, make the folders that dependencies are mounted on, and have git ignore both."""
        folders, products = self.dependencies
        for path in folders:
            (workspace / path).mkdir(parents=True, exist_ok=True)
        for path in products:
            source = Path(self.project or "", path)
            for file in (each for each in (source, *source.rglob("*")) if each.is_file() and not each.is_symlink()):
                content, copy = file.read_bytes(), workspace / path / file.relative_to(source)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(content if b"\0" in content else masked(content))
                shutil.copymode(file, copy)
        if self.has_git:
            for name in ("info", "hooks"):
                (workspace / ".git" / name).mkdir(exist_ok=True)
            lines = (re.sub(r"[][*?\\ ]", r"\\\g<0>", f"/{path}") + "\n" for path in (*folders, *products))
            (workspace / ".git/info/exclude").write_bytes(os.fsencode("".join(lines)))

    def make_home(self, folder: TrialFolder) -> None:
        for name in (*self.home_files, *self.caches):
            (folder.command_home / name).parent.mkdir(parents=True, exist_ok=True)
        for name, content in self.home_files.items():
            (folder.command_home / name).write_bytes(content)
        for name, cache in () if self.bubblewrap else self.caches.items():
            (folder.command_home / name).symlink_to(cache)

    def copy_what_is_not_mounted(self, folder: TrialFolder) -> None:
        for path in () if self.bubblewrap else self.dependencies.folders:
            copy_relocated(Path(self.project or ""), path, folder.workspace, self.covers)

    def layers(self, folder: TrialFolder) -> Iterator[Layer]:
        """Yield what is mounted within the trial's folders, around the agent and all its sandboxes."""
        sources = {folder.workspace / path: Path(self.project or "", path) for path in self.dependencies.folders}
        sources |= {folder.command_home / name: cache for name, cache in self.caches.items()}
        for number, (place, source) in enumerate(sources.items() if self.bubblewrap else ()):
            # In an earlier turn, a command may have put a link or a file on the way.
            if any(each.is_symlink() or each.is_file() for each in (place, *place.parents)):
                continue
            real = source.resolve()
            yield Layer((real,), folder.root / "layers" / str(number) if self.overlays else None, place)
            for secret in (each for each in self.covers if each.is_relative_to(real)):
                yield Layer((self.covers[secret],), None, place / secret.relative_to(real))

    def mounts(self, folder: TrialFolder) -> Iterator[Mount]:
        """Yield what a sandbox mounts once it has the installations."""
        for project in self.alias:
            yield "--bind", folder.workspace, project
            # A mount cannot be renamed, so no command can put another program at the agent's path.
            on_the_way = {each for path in self.guarded for each in path.parents if project in each.parents}
            yield from (("--bind", folder.workspace / each.relative_to(project), each) for each in sorted(on_the_way))
            yield from (("--ro-bind", path, path) for path in self.guarded)
        for secret, cover in self.covers.items():
            is_shown = is_inside(secret, (*self.installations, *SYSTEM_FOLDERS)) and not is_inside(secret, self.alias)
            if is_shown or is_inside(secret, self.guarded):
                yield "--ro-bind", cover, secret

    def added_to(self, sandbox: Sandbox, folder: TrialFolder) -> Sandbox:
        mounts = tuple(self.mounts(folder))
        return replace(sandbox, installations=self.installations, spellings=self.spellings, further=mounts)

    def confine_own_git(self, folder: TrialFolder, path: str) -> str:
        """Return the agent's own PATH, led by a `git` that runs in a sandbox, or fails where there is none.

        An agent runs git by itself, with its credential. A command can make a repository whose settings name a program.
        """
        script, git = folder.root / "own" / "git", shutil.which("git", path=os.pathsep.join(SYSTEM_PATH))
        words = ["false"]
        if self.bubblewrap and git:
            sandbox = Sandbox(bubblewrap=self.bubblewrap, readable=(folder.workspace,))
            words = ["/usr/bin/env", "-i", "GIT_OPTIONAL_LOCKS=0", *sandbox.command(), git]
        script.parent.mkdir()
        script.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'))
        script.chmod(0o755)
        return f"{script.parent}{os.pathsep}{path}"


def user_path() -> list[Path]:
    """Return the folders on the user's PATH. One that is relative stays so, and then means a folder of the trial's."""
    return _paths_in("PATH")


def find_toolchain(
    project: Path | None,
    files: Collection[str],
    *,
    bubblewrap: Path | None,
    overlays: bool,
    has_git: bool,
    own: Collection[Path],
    hidden: Collection[Path],
    store: Path,
    secrets: Secrets = secrets_in,
    is_standard: bool = False,
) -> Toolchain:
    """`files` are the trial's, and `own` are the agent's programs. The covers of secrets are kept in `store`."""
    found, home, root = Installations(project), Path.home(), project or Path()
    in_project = [project] if project else []
    path = [each for each in user_path() if not is_standard and _may_stay(each, found, in_project)]
    dependencies = find_dependencies(project, files, [*path, *own]) if project else Dependencies()
    folders = [root / each for each in dependencies.folders]
    at_the_top = [each / name for each in folders if each.parent == root for name in ("bin", ".bin")]
    path = list(dict.fromkeys([*path, *filter(Path.is_dir, at_the_top), *map(Path, SYSTEM_PATH)]))
    for programs in (*filter(Path.is_absolute, path), *(each / "bin" for each in folders if (each / "bin").is_dir())):
        found.add_programs(programs)

    def has(program: str) -> bool:
        return bool(shutil.which(program, path=os.pathsep.join(map(str, path))))

    settings = {name: os.environ[name] for name in _VERSIONS if name in os.environ}
    if has("rustup") and (rustup := _place("RUSTUP_HOME", home / ".rustup")).is_dir():
        found.add(rustup)
        settings["RUSTUP_HOME"] = str(rustup)
    if is_inside((home / ".local/bin").resolve(), found.places):
        settings["PYTHONUSERBASE"] = str(home / ".local")
    cargo = _place("CARGO_HOME", home / ".cargo")
    caches = {
        ("cargo", ".cargo/registry"): cargo / "registry",
        ("cargo", ".cargo/git"): cargo / "git",
        ("go", "go/pkg/mod"): _place("GOMODCACHE", _place("GOPATH", home / "go") / "pkg/mod"),
        ("corepack", ".cache/node/corepack"): _place("COREPACK_HOME", home / ".cache/node/corepack"),
    }
    usable = {name: cache.resolve() for (program, name), cache in caches.items() if has(program) and cache.is_dir()}
    usable = {name: cache for name, cache in usable.items() if not found.is_too_wide(cache)}
    home_files = {".gitconfig": _IDENTITY}
    if has("cargo") and (cargo / "config.toml").is_file():  # It may name the mirror under which packages are cached.
        home_files[".cargo/config.toml"] = masked(_CARGO_TOKEN.sub(rb'\1""', (cargo / "config.toml").read_bytes()))

    layered = [*map(Path.resolve, folders), *usable.values()]
    covered = dict(secret for place in (*found.places, *layered) for secret in secrets(place))
    covered |= {each: None if each.is_dir() else b"" for each in hidden if is_inside(each, layered) and each.exists()}
    loose = (*map(Path, _SYSTEM_SETTINGS), cargo / "credentials.toml", cargo / "credentials")
    covered |= {each.resolve(): b"" for each in loose if os.path.isfile(each)}
    present = (*found.places, *SYSTEM_FOLDERS, *in_project)
    places = {name: tuple(each for each in _paths_in(name) if is_inside(each.resolve(), present)) for name in _PLACES}
    toolchain = Toolchain(
        project=project,
        bubblewrap=bubblewrap,
        overlays=bool(overlays and bubblewrap and can_lie_beneath(bubblewrap, layered)),
        has_git=has_git,
        installations=tuple(found.places),
        spellings=tuple(dict.fromkeys(found.spellings)),
        dependencies=dependencies,
        caches=usable,
        home_files=home_files,
        covers=_make_covers(covered, store),
        guarded=tuple(each for each in folders if not each.is_symlink() and any(is_inside(p, [each]) for p in own)),
        settings=settings,
        places={name: paths for name, paths in places.items() if paths} | {"PATH": tuple(path)},
        is_standard=is_standard,
    )
    _require_apart(toolchain, own)
    return toolchain


def _paths_in(variable: str) -> list[Path]:
    return [Path(os.path.normpath(each)) for each in os.environ.get(variable, "").split(os.pathsep) if each]


def _place(variable: str, default: Path) -> Path:
    return next(iter(_paths_in(variable)), default).absolute()


def _may_stay(programs: Path, found: Installations, in_project: list[Path]) -> bool:
    if not programs.is_absolute() or is_inside(programs, in_project):
        return True
    if _WINDOWS_DRIVE.match(str(programs)) or programs in (Path("/tmp"), Path(tempfile.gettempdir())):
        return False
    return os.path.isdir(programs) and not found.is_too_wide(programs.resolve())


def _make_covers(secrets: Mapping[Path, bytes | None], store: Path) -> dict[Path, Path]:
    folders, covers = {path for path, content in secrets.items() if content is None}, dict[Path, Path]()
    for path, content in secrets.items():
        if folders.isdisjoint(path.parents):
            covers[path] = cover = store / str(len(covers))
            if content is None:
                cover.mkdir()
            else:
                cover.write_bytes(content)
                shutil.copymode(path, cover)
    return covers


def _require_apart(toolchain: Toolchain, own: Collection[Path]) -> None:
    """Raise if a path in a trial would lead to the user's own project, or to an agent that commands can rewrite."""
    if not (project := toolchain.project):
        return
    if toolchain.bubblewrap:
        for path in (each for each in own if each.is_relative_to(project) and not is_inside(each, toolchain.guarded)):
            cause = f"the agent needs {path}, which lies among the project's files, where a task could change it"
            raise SetupError(cause, "Install it outside the project, or in its .venv or node_modules.")
        return
    outside = [path for path in toolchain.spellings if not path.is_relative_to(project)]
    links = (path for path in outside if Path(os.path.realpath(path)).is_relative_to(project))
    for path in (*links, *_editable_installs(toolchain.installations, project)):
        fix = "Leave out --no-sandbox" if sys.platform == "linux" else "Run the check on Linux"
        cause = f"{path} leads to your own files, and without bubblewrap a task would use them in place of its own"
        raise SetupError(cause, f"{fix}, or take it off PATH and install the project in its own .venv.")


def _editable_installs(installations: Iterable[Path], project: Path) -> Iterator[Path]:
    names_it = naming(project)
    patterns = [f"{start}site-packages/{name}" for start in ("", "lib/*/") for name in ("*.pth", "__editable__*.py")]
    for place in installations:
        if any(names_it.search(file.read_bytes()) for pattern in patterns for file in place.glob(pattern)):
            yield place
