"""The server other than OpenAI's, if any, that the user's key or login belongs to."""

import os
import tomllib
from pathlib import Path
from typing import Any

from cib_bench.agents.adapter import Gateway
from cib_bench.formats.errors import SetupError

_URL_VARIABLE, _KEY_VARIABLE = "OPENAI_BASE_URL", "OPENAI_API_KEY"
OPENAI_URL = "https://api.openai.com/v1"
_UNSUPPORTED = ("auth", "aws", "query_params", "http_headers", "env_http_headers")


def own_gateway(user_config: Path) -> Gateway | None:
    """The server in Codex's config, else the one in OPENAI_BASE_URL.

    Codex no longer reads that variable, so it gets no login. OpenAI's libraries do, so it gets the key beside it.
    """
    config = read_user_config(user_config)
    name = config.get("model_provider")
    provider = _table(_table(config, "model_providers"), name)
    exported = _url(os.environ.get(_URL_VARIABLE))
    key_variable, key = _KEY_VARIABLE, _exported(_KEY_VARIABLE)
    if url := _url(provider.get("base_url")):
        source = f"the provider {name} in {user_config}"
        takes_login = bool(provider.get("requires_openai_auth")) and "env_key" not in provider
        if not takes_login:
            key_variable = str(provider.get("env_key", ""))
            key = _exported(key_variable) or provider.get("experimental_bearer_token")
        fault = _provider_fault(provider, source, key)
        gateway = Gateway(url, source, key, login="sent" if takes_login else "unused", fault=fault)
    elif url := _url(config.get("openai_base_url")):
        gateway = Gateway(url, f"openai_base_url in {user_config}", key, login="sent")
    else:
        return Gateway(exported, _URL_VARIABLE, key, login="preferred") if exported else None
    if exported and exported != url and key and key_variable == _KEY_VARIABLE:
        cause = f"{_URL_VARIABLE} and {gateway.source} name different servers, and {_KEY_VARIABLE} may be for either"
        return gateway._replace(fault=cause)
    return gateway


def _provider_fault(provider: dict[str, Any], source: str, key: str | None) -> str | None:
    if unsupported := [setting for setting in _UNSUPPORTED if provider.get(setting)]:
        return f"{source} has {' and '.join(unsupported)}, which trials do not apply"
    if "env_key" in provider and not key:
        return f"the variable that {source} names as its env_key is not set"
    return None


def read_user_config(user_config: Path) -> dict[str, Any]:
    """The config, with its default profile applied."""
    try:
        config = tomllib.loads(user_config.read_text("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise SetupError(
            f"{user_config} cannot be read, so it is not known which server and model your Codex uses: {error}",
            "Correct the file, or give --base-url, --model and --reasoning-effort.",
        ) from None
    return config | _table(_table(config, "profiles"), config.get("profile"))


def _table(parent: dict[str, Any], key: object) -> dict[str, Any]:
    found = parent.get(key) if isinstance(key, str) else None
    return found if isinstance(found, dict) else {}


def _url(value: object) -> str | None:
    """None for OpenAI's own."""
    url = value.strip().rstrip("/") if isinstance(value, str) else ""
    return None if url in ("", OPENAI_URL) else url


def _exported(variable: str) -> str | None:
    return os.environ.get(variable, "").strip() or None
