"""Finds secrets: the files that usually hold them, and tokens of known formats in any other. Entropy is never used."""

import codecs
import re
from contextlib import suppress
from pathlib import Path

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
    *("client_secret*.json", "service-account.json", "service_account.json", "*_credentials.json", "gcloud/*.db"),
    *(f"{name}.{kind}" for name in ("secrets", ".secrets", "credentials", ".credentials") for kind in _SETTINGS_FILES),
)
_SAMPLE = re.compile(r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|schema)(?:$|[._-])|\.(?:md|d\.ts)$")
_KEY_HEADER = rb"-----BEGIN [A-Z ]*PRIVATE KEY"
_PRIVATE_KEY = re.compile(rb'\A\s*%s|\A\s*\{[^{}]*"private_key"\s*:\s*"%s' % (_KEY_HEADER, _KEY_HEADER))
_HEAD_BYTES = 4096

MASK = "CIB_MASKED"
"""How each mask begins. It is filled up to the secret's length."""

_TOKENS = (
    r"sk-(?:ant-[a-z]+\d\d|proj|svcacct|admin|or-v1)-[\w-]{20,}",  # Anthropic, OpenAI and OpenRouter
    r"sk-[A-Za-z0-9]{32,}",
    r"(?:gsk_|xai-|pplx-|r8_|hf_|npm_|gh[pousr]_)[A-Za-z0-9]{30,}",  # Model hosts, npm and GitHub
    r"github_pat_\w{40,}",
    r"gl(?:pat|ptt|rt|dt)-[\w-]{20,}(?:\.[0-9a-z]{2}\.?[0-9a-z]{7,9})?",  # GitLab
    r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])",  # AWS
    r"AIza[\w-]{35,}|GOCSPX-[\w-]{24,}|ya29\.[\w.-]{30,}|1//0[\w-]{40,}",  # Google
    r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{18,}",  # Slack
    r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{20,}",  # Stripe
    r"SG\.[\w-]{22}\.[\w-]{43,}",  # SendGrid
    r"pypi-AgE[\w-]{50,}",
    r"(?:do[opr]_v1_|shp(?:at|ca|pa|ss)_|dapi|sbp_)[0-9a-f]{32,}",  # DigitalOcean, Shopify, Databricks and Supabase
    r"(?:lin_api_|ntn_)[A-Za-z0-9]{40,}",  # Linear and Notion
    r"(?:hvs\.|sntry[su]_|dckr_pat_|sb_secret_|ATATT3)[\w=-]{24,}",  # Vault, Sentry, Docker, Supabase and Atlassian
    r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    r"(?<![_-])eyJ[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{10,}",  # A signed JSON Web Token
)
# In a string or a URL, a token may follow an escape such as `\n` or `%20`.
_AT_A_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_LONG_ENOUGH = r"(?=[\w./=-]{20})"
"""No token is shorter. It spares most words the whole list of formats."""
_FORMATS = [
    re.compile(pattern.encode())
    for pattern in (
        rf"{_AT_A_START}{_LONG_ENOUGH}({'|'.join(_TOKENS)})",
        r"(?i:secret_?access_?key)\W{1,8}([A-Za-z0-9/+]{40})(?![A-Za-z0-9/+])",
        r"AccountKey=([A-Za-z0-9/+]{86}==)",
        r"hooks\.slack\.com/services/(T\w+/B\w+/\w{20,})",
        r"://[\w.%+-]{0,64}:(?=[^\s@/]{0,128}\d)([\w.%+~!=-]{10,128})@",  # A password in a URL
        r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:[\s\"'+,]|\\[nr]|[\w-]+: [\w,-]+)*+"
        r"([A-Za-z0-9/+]{40,}+(?:(?:[\s\"',]|\\[nr])++(?:[A-Za-z0-9/+=]{40,}+|[A-Za-z0-9/+=]++(?=\W*(?:n\W*)?-----END)))*)",
    )
]
_PLACEHOLDER = re.compile(rb"(?i)x{12}|0{16}|EXAMPLE(?:KEY)?$")
_LAYOUT_OR_SECRET = re.compile(rb"(\\[nr]|[\s\"',])|.")
_SECRET_FILE = re.compile(rf"/(?:{'|'.join(map(re.escape, _FILES))})\Z".replace(r"\*", "[^/]*"))


def may_hold_secrets(path: Path) -> bool:
    """By its name, or for a private key under any name, by how it begins. A page about keys is neither."""
    name = path.name.lower()
    if path.is_dir():
        return name in _FOLDERS
    # A site's key may well be called example.com.key.
    is_sample = _SAMPLE.search(name) and ("env" in name or ".vars" in name)
    if not is_sample and _SECRET_FILE.search(f"/{path.as_posix().lower()}"):
        return True
    with suppress(OSError):  # Copying it will say why it cannot be read.
        if path.is_file():
            with path.open("rb") as file:
                return _PRIVATE_KEY.search(file.read(_HEAD_BYTES)) is not None
    return False


def masked(content: bytes) -> bytes:
    """The content with each secret overwritten. Its length, its lines and all its other bytes stay."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # As PowerShell writes a file.
        wide, low = bytearray(content), slice(2 if content.startswith(codecs.BOM_UTF16_LE) else 3, None, 2)
        wide[low] = masked(content[low])
        return bytes(wide)
    for pattern in _FORMATS:
        content = pattern.sub(_mask, content)
    return content


def _mask(found: re.Match[bytes]) -> bytes:
    if _PLACEHOLDER.search(found[1]):
        return found[0]
    filled = _LAYOUT_OR_SECRET.sub(lambda each: each[1] or b"x", found[1])
    before, after = found.string[found.start() : found.start(1)], found.string[found.end(1) : found.end()]
    return before + MASK.encode() + filled[len(MASK) :] + after
