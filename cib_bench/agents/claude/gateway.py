"""The server other than Anthropic's, if any, that the user's own Claude Code talks to."""

import os
from pathlib import Path

import orjson

from cib_bench.agents.adapter import Gateway
from cib_bench.formats.errors import SetupError

_URL, _KEY = "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"
_TOKEN, _HEADERS = "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS"
GATEWAY_VARIABLES = (_KEY, _URL, _TOKEN, _HEADERS)
_ANTHROPIC_URL = "https://api.anthropic.com"


def own_gateway(user_settings: Path) -> Gateway | None:
    """As in Claude Code, `env` in the user's settings beats the environment.

    A project's settings are not read, since a repository could then have the user's key sent anywhere.
    """
    configured = _configured(user_settings)
    values = {name: str(configured.get(name, os.environ.get(name)) or "").strip() for name in GATEWAY_VARIABLES}
    url = values[_URL].rstrip("/")
    if url.removesuffix("/v1") in ("", _ANTHROPIC_URL):
        return None
    source = f"{_URL} in {user_settings}" if _URL in configured else _URL
    variables = tuple((name, values[name]) for name in (_TOKEN, _HEADERS) if values[name])
    return Gateway(url, source, values[_KEY] or None, login="unused", variables=variables)


def _configured(user_settings: Path) -> dict[str, object]:
    try:
        settings = orjson.loads(user_settings.read_text("utf-8-sig").strip() or "{}")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise SetupError(
            f"{user_settings} cannot be read, so it is not known where your Claude Code sends its key: {error}",
            "Correct the file, or name the server with --base-url.",
        ) from None
    env = settings.get("env") if isinstance(settings, dict) else None
    return env if isinstance(env, dict) else {}
