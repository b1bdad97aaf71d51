"""Knows the files in which secrets are usually kept."""

import re
from contextlib import suppress
from pathlib import Path, PurePosixPath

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
