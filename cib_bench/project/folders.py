"""Reads the folders of the user's that a trial gets a copy of. Nothing here writes."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from cib_bench.formats import limits
from cib_bench.formats.errors import InputError
from cib_bench.formats.text import read_bytes
from cib_bench.project.ignore_rules import Choice, IgnoreRules
from cib_bench.skills.folders import is_a_run

_FOLDERS = {".ssh", ".gnupg", ".azure", ".password-store", ".secrets"}
_SETTINGS_FILES = ("json", "yml", "yaml", "toml", "ini")
# Each is matched against the end of a path in lower case.
_FILES = (
    *(".env", ".env.*", ".env-*", ".env_*", "*.env", ".envrc", ".envrc.*", ".flaskenv", ".dev.vars", ".dev.vars.*"),
    *("*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.keytab", "*.kdbx", "*.ovpn"),
    *(f"id_{kind}" for kind in ("rsa", "dsa", "ecdsa", "ecdsa_sk", "ed25519", "ed25519_sk")),
    *(".netrc", "_netrc", ".git-credentials", ".htpasswd", ".pgpass", ".my.cnf", ".mylogin.cnf", ".secrets"),
    *(".npmrc", ".pypirc", ".gem/credentials", ".cargo/credentials", ".m2/settings.xml", ".composer/auth.json"),
    *(".aws/credentials", ".aws/sso/cache/*", ".aws/cli/cache/*", ".s3cfg", ".boto", "rclone.conf", ".databrickscfg"),
    *(".docker/config.json", ".dockercfg", ".kube/config", "kubeconfig", "*.kubeconfig", "gh/hosts.yml"),
    *("*.tfstate", "*.tfstate.backup", "terraform.tfvars", "*.auto.tfvars", ".terraformrc", "credentials.tfrc.json"),
    *(".vault-token", ".vault_pass", ".vault_pass.txt", "huggingface/token", "kaggle.json", ".codex/auth.json"),
    *("client_secret*.json", "service[-_]account.json", "*_credentials.json", "gcloud/*.db"),
    *(f"{name}.{kind}" for name in ("secrets", ".secrets", "credentials", ".credentials") for kind in _SETTINGS_FILES),
)
_SAMPLE = re.compile(r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|schema)(?:$|[._-])|\.(?:md|d\.ts)$")
_KEY_HEADER = rb"-----BEGIN [A-Z ]*PRIVATE KEY"
_PRIVATE_KEY = re.compile(rb'\A\s*%s|\A\s*\{[^{}]*"private_key"\s*:\s*"%s' % (_KEY_HEADER, _KEY_HEADER))
_HEAD_BYTES = 4096

_NEVER_COPIED = {".git", ".venv", "venv", "node_modules", "__pycache__", ".DS_Store"}
_CACHES = "history, installed packages and caches"
_ANSWERS = "the config, the cases and earlier runs"
_UNCHOSEN = "what `include` and `exclude` do not choose"
_MOST_NAMED = 30


def may_hold_secrets(path: Path) -> bool:
    """By its name, or for a private key under any name, by how it begins. A page about keys is neither."""
    name = path.name.lower()
    if path.is_dir():
        return name in _FOLDERS
    lowered = PurePosixPath(path.as_posix().lower())
    # A site's key may well be called example.com.key.
    is_sample = _SAMPLE.search(name) and ("env" in name or ".vars" in name)
    if not is_sample and any(map(lowered.match, _FILES)):
        return True
    with suppress(OSError):  # Copying it will say why it cannot be read.
        if path.is_file():
            with path.open("rb") as file:
                return _PRIVATE_KEY.search(file.read(_HEAD_BYTES)) is not None
    return False


class CopiedFile(NamedTuple):
    content: bytes
    executable: bool
    source: Path
    """With links resolved."""


class Copier:
    """Holds all that is copied for one trial to the limits."""

    def __init__(
        self,
        project: Path,
        left_out: Collection[Path],
        warn: Callable[[str], None],
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        replaced: Mapping[Path, bytes] = {},
    ) -> None:
        """A link is followed only within its own folder or the `project`, since the model may be sent its target.

        `replaced` has other contents for some files, by their paths with links resolved.
        """
        self._replaced = replaced
        self._project = project.resolve()
        self._left_out = {path.resolve() for path in left_out}
        self._warn = warn
        self._choice = Choice(include, exclude)
        self._read: dict[Path, CopiedFile] = {}
        self._bytes = 0
        self._told: set[Path] = set()
        self._untold: dict[str, list[str]] = {}
        self.differences: list[str] = []
        """All that the copy changes or leaves out, in words that name no path outside the project."""

    def differ(self, difference: str) -> None:
        """For a difference that may well change a verdict, and so is also told before any call."""
        self.differences.append(difference)
        self._warn(difference)

    def tell_left_out(self) -> None:
        """Once all is copied, so that each reason is given once. Only those that may surprise get a warning too."""
        for reason, names in self._untold.items():
            more = [f"and {len(names) - _MOST_NAMED:,} more"] if len(names) > _MOST_NAMED else []
            tell = self.differences.append if reason in (_CACHES, _ANSWERS, _UNCHOSEN) else self.differ
            tell(f"trials leave out {reason}: {', '.join([*names[:_MOST_NAMED], *more])}")
        self._untold.clear()

    def shown(self, path: Path) -> str:
        return within(path, self._project) or path.name

    def file(self, path: Path) -> CopiedFile:
        if path.exists() and not path.is_file():
            raise InputError("this must be a file", os.fspath(path))
        if (real := path.resolve()) not in self._read:
            content = self._replaced.get(real) or read_bytes(path, limits.WORKSPACE_BYTES)
            self._read[real] = CopiedFile(content, bool(path.stat().st_mode & 0o100), real)
            self._bytes += len(content)
            _require_room(len(self._read), self._bytes, path)
        return self._read[real]

    def folder(self, root: Path, without: Collection[Path] = (), *, chosen: bool = False) -> dict[str, CopiedFile]:
        """Its files by relative path. All that is left out is told, but for `without`, which the caller has.

        With `chosen`, only what the config's `include` and `exclude` choose.
        """
        if not root.is_dir():
            raise InputError("there is no such folder", os.fspath(root))
        taken = {path.resolve() for path in without}
        files: dict[str, Path] = {}
        size = 0
        choice = self._choice if chosen else Choice()
        for path, reason in self._walk(root, IgnoreRules(root.resolve()), (root.resolve(),), choice):
            name, place = path.relative_to(root).as_posix(), path.parent.resolve() / path.name
            if taken and Path(os.path.realpath(path)) in taken:
                continue
            if reason is None:
                files[name], size = path, size + path.stat().st_size
                _require_room(len(files), size, root)
            elif place not in self._told:  # A skill inside the workspace is walked twice.
                self._told.add(place)
                shown = posixpath.normpath(f"{self.shown(root)}/{name}")
                self._untold.setdefault(reason, []).append(f"{shown}/" if os.path.isdir(path) else shown)
        return {name: self.file(path) for name, path in files.items()}

    def _walk(
        self, folder: Path, rules: IgnoreRules, above: tuple[Path, ...], choice: Choice, place: str = ""
    ) -> Iterator[tuple[Path, str | None]]:
        """Each file to copy, and each file or folder to leave out with the reason."""
        try:
            entries = sorted(folder.iterdir())
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", os.fspath(folder)) from None
        for path in entries:
            real = Path(os.path.realpath(path))
            reason = self._reason_to_leave_out(path, real, rules, above)
            reason = reason or (None if choice.takes(place + path.name, real.is_dir()) else _UNCHOSEN)
            if reason is None and real.is_dir():
                yield from self._walk(path, rules, (*above, real), choice, f"{place}{path.name}/")
            else:
                yield path, reason

    def _reason_to_leave_out(self, path: Path, real: Path, rules: IgnoreRules, above: tuple[Path, ...]) -> str | None:
        if path.name in _NEVER_COPIED:
            return _CACHES
        if not os.path.exists(real) or not (real.is_relative_to(above[0]) or real.is_relative_to(self._project)):
            return "links to nothing, or to outside the project"
        if real in above:
            return "links to a folder that holds them"
        if real in self._left_out or is_a_run(real):
            return _ANSWERS
        if rules.ignores(real):
            return "what git's ignore files name"
        if _may_lead_to_secrets(path, real, above[0]):
            return "what may hold secrets"
        return None if real.is_dir() or real.is_file() else "what is neither a file nor a folder"


def within(path: Path, folder: Path) -> str | None:
    """The path from the folder, as it was written if that leads there, or else with links resolved."""
    for settle in (os.path.abspath, os.path.realpath):
        if Path(settle(path)).is_relative_to(settle(folder)):
            return Path(settle(path)).relative_to(settle(folder)).as_posix()
    return None


def _require_room(files: int, size: int, path: Path) -> None:
    if files > limits.WORKSPACE_FILES or size > limits.WORKSPACE_BYTES:
        most = f"{limits.WORKSPACE_FILES:,} files and {limits.WORKSPACE_BYTES // limits.MIB} MiB"
        raise InputError(f"a trial holds at most {most}; choose fewer with `include` or `exclude`", os.fspath(path))


def _may_lead_to_secrets(path: Path, real: Path, root: Path) -> bool:
    """A link is judged by its own name, by its target, and by the folders on the way there."""
    if not path.is_symlink():
        return may_hold_secrets(real)
    on_the_way = (folder for folder in real.parents if not root.is_relative_to(folder))
    return any(map(may_hold_secrets, (path, real, *on_the_way)))
