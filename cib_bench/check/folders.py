"""Reads the folders of the user's that a trial gets a copy of. Nothing here writes."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from cib_bench.check.ignore_rules import IgnoreRules
from cib_bench.formats import limits
from cib_bench.formats.errors import InputError
from cib_bench.formats.text import read_bytes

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

    def __init__(self, project: Path, left_out: Collection[Path], warn: Callable[[str], None]) -> None:
        """A link is followed only within its own folder or the `project`, since the model may be sent its target."""
        self._project = project.resolve()
        self._left_out = {path.resolve() for path in left_out}
        self._warn = warn
        self._files = self._bytes = 0
        self._told: set[Path] = set()

    def file(self, path: Path) -> CopiedFile:
        if path.exists() and not path.is_file():
            raise InputError("this must be a file", os.fspath(path))
        content = read_bytes(path, limits.WORKSPACE_BYTES)
        self._files, self._bytes = self._files + 1, self._bytes + len(content)
        if self._files > limits.WORKSPACE_FILES or self._bytes > limits.WORKSPACE_BYTES:
            most = f"{limits.WORKSPACE_FILES:,} files and {limits.WORKSPACE_BYTES // limits.MIB} MiB"
            raise InputError(f"a trial holds at most {most}; name a smaller workspace", os.fspath(path))
        return CopiedFile(content, bool(path.stat().st_mode & 0o100), path.resolve())

    def folder(self, root: Path, without: Collection[Path] = ()) -> dict[str, CopiedFile]:
        """Its files by relative path. All that is left out is told, but for `without`, which the caller has."""
        if not root.is_dir():
            raise InputError("there is no such folder", os.fspath(root))
        taken = {path.resolve() for path in without}
        files: dict[str, CopiedFile] = {}
        left_out: dict[str, list[str]] = {}
        for path, reason in self._walk(root, IgnoreRules(root.resolve()), (root.resolve(),)):
            name, place = path.relative_to(root).as_posix(), path.parent.resolve() / path.name
            if Path(os.path.realpath(path)) in taken:
                continue
            if reason is None:
                files[name] = self.file(path)
            elif place not in self._told:  # A skill inside the workspace is walked twice.
                self._told.add(place)
                left_out.setdefault(reason, []).append(f"{name}/" if os.path.isdir(path) else name)
        for reason, names in left_out.items():
            self._warn(f"trials leave out {reason} (in {root}): {', '.join(names)}")
        return files

    def _walk(self, folder: Path, rules: IgnoreRules, above: tuple[Path, ...]) -> Iterator[tuple[Path, str | None]]:
        """Each file to copy, and each file or folder to leave out with the reason."""
        try:
            entries = sorted(folder.iterdir())
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", os.fspath(folder)) from None
        for path in entries:
            real = Path(os.path.realpath(path))
            reason = self._reason_to_leave_out(path, real, rules, above)
            if reason is None and real.is_dir():
                yield from self._walk(path, rules, (*above, real))
            else:
                yield path, reason

    def _reason_to_leave_out(self, path: Path, real: Path, rules: IgnoreRules, above: tuple[Path, ...]) -> str | None:
        if path.name in _NEVER_COPIED:
            return "history, installed packages and caches"
        if not os.path.exists(real) or not (real.is_relative_to(above[0]) or real.is_relative_to(self._project)):
            return "links to nothing, or to outside the project"
        if real in above:
            return "links to a folder that holds them"
        if real in self._left_out or _is_a_run(real):
            return "the config, the cases and earlier runs"
        if rules.ignores(real):
            return "what git's ignore files name"
        if _may_lead_to_secrets(path, real, above[0]):
            return "what may hold secrets"
        return None if real.is_dir() or real.is_file() else "what is neither a file nor a folder"


def _may_lead_to_secrets(path: Path, real: Path, root: Path) -> bool:
    """A link is judged by its own name, by its target, and by the folders on the way there."""
    if not path.is_symlink():
        return may_hold_secrets(real)
    on_the_way = (folder for folder in real.parents if not root.is_relative_to(folder))
    return any(map(may_hold_secrets, (path, real, *on_the_way)))


def _is_a_run(path: Path) -> bool:
    """An earlier run's folder holds the cases with their answers."""
    signs = (["check-result.json"], [".gitignore", "protected"])
    return any(all(os.path.exists(path / name) for name in names) for names in signs)
