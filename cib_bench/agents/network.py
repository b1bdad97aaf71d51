"""The only variables of the user's that an agent gets: those that it needs to reach a remote endpoint."""

import os
from urllib.parse import urlsplit

_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
_VARIABLES = (*_PROXIES, *map(str.lower, _PROXIES), "SSL_CERT_FILE", "SSL_CERT_DIR", "CODEX_CA_CERTIFICATE")


def network_environment(base_url: str | None) -> dict[str, str]:
    if base_url and urlsplit(base_url).hostname in ("127.0.0.1", "localhost", "::1"):
        return {}
    return {name: os.environ[name] for name in _VARIABLES if name in os.environ}
