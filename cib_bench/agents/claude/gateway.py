"""The server other than Anthropic's, if any, that the user's own Claude Code talks to."""

import os
from pathlib import Path
from typing import Any

import orjson

from cib_bench.agents.adapter import Gateway
from cib_bench.formats.errors import SetupError

_URL, _KEY = "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"
_TOKEN, _HEADERS = "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS"
SUBSCRIPTION_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"
GATEWAY_VARIABLES = (_KEY, _URL, _TOKEN, _HEADERS)
ANTHROPIC_URL = "https://api.anthropic.com"


def own_gateway(user_settings: Path) -> Gateway | None:
    """As in Claude Code, `env` in the user's settings beats the environment.

    A project's settings are not read, since a repository could then have the user's key sent anywhere.
    """
    configured = settings_env(read_user_settings(user_settings))
    values = {name: str(configured.get(name, os.environ.get(name)) or "").strip() for name in GATEWAY_VARIABLES}
    url = values[_URL].rstrip("/")
    if url.removesuffix("/v1") in ("", ANTHROPIC_URL):
        return None
    source = f"{_URL} in {user_settings}" if _URL in configured else _URL
    variables = tuple((name, values[name]) for name in (_TOKEN, _HEADERS) if values[name])
    return Gateway(url, source, values[_KEY] or None, login="unused", variables=variables)


def read_user_settings(user_settings: Path) -> dict[str, Any]:
    try:
        settings = orjson.loads(user_settings.read_text("utf-8-sig").strip() or "{}")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise SetupError(
            f"{user_settings} cannot be read, so it is not known which server and model your Claude Code uses: {error}",
            "Correct the file.",
        ) from None
    return settings if isinstance(settings, dict) else {}


def settings_env(settings: dict[str, Any]) -> dict[str, object]:
    env = settings.get("env")
    return env if isinstance(env, dict) else {}
