"""Which server a run's requests go to, and with which of the user's credentials."""

import os
import re
from contextlib import suppress
from pathlib import Path

import orjson

from cib_bench.agents.adapter import Adapter, Endpoint, Gateway
from cib_bench.formats.errors import SetupError
from cib_bench.runner.options import RunOptions, check_url, optional_path


class NoCredentialError(SetupError):
    """The user has neither a login nor a key for an agent."""


def choose_endpoint(options: RunOptions, adapter: type[Adapter]) -> Endpoint:
    """Choose the server and the credential together, so that neither gets what belongs to another.

    `--base-url` gets only a credential that a flag names. Without it, a credential goes where the user's own client
    would send it. A flag names the credential, else it is the agent's login, else its key variable.
    """
    auth = optional_path(options.auth)
    login = _login(auth, adapter) if auth else None
    key = None if options.api_key_env is None else named_key(options.api_key_env)
    if options.base_url:
        return Endpoint(options.base_url, key, login)
    gateway = adapter.own_gateway()
    login_counts = adapter.login_command and not (gateway and gateway.login == "unused")
    if not login and not key and login_counts and adapter.default_login().is_file():
        login = _login(adapter.default_login(), adapter)
        if gateway and gateway.login == "preferred" and _stored_key(login, adapter) not in (None, gateway.api_key):
            raise SetupError(
                f"the API key in {login} may be for either {adapter.vendor} or the server in {gateway.source}",
                f"Pass --auth {login} to send it to {adapter.vendor}, or name the server's key with --api-key-env.",
            )
    if gateway:
        return _beside_gateway(gateway, login, key, adapter)
    if login:
        return Endpoint(login=login, label=adapter.vendor)
    if key := key or os.environ.get(adapter.api_key_variable, "").strip():
        return Endpoint(api_key=key, label=adapter.vendor)
    if adapter.login_command:
        no_login, first = f"{adapter.default_login()} does not exist", f"Run `{adapter.login_command}`, set"
    else:
        no_login, first = f"trials of {adapter.name} cannot use a login", "Set"
    raise NoCredentialError(
        f"there is no way to reach a model: {no_login} and {adapter.api_key_variable} is not set",
        f"{first} {adapter.api_key_variable}, or pass --base-url URL. "
        "To try the pipeline with no model, pass --scripted logic.",
    )


def _beside_gateway(gateway: Gateway, login: Path | None, key: str | None, adapter: type[Adapter]) -> Endpoint:
    """The endpoint for a user who has a gateway. `key` is one that a flag named."""
    if login and gateway.login != "sent":
        if gateway.api_key not in strings_in(login):
            label = f"{adapter.vendor} (not {gateway.source}, where {adapter.name} sends no login)"
            return Endpoint(login=login, label=label)
        login = None  # It only stores the gateway's key, which the vendor must not get.
    check_url(gateway.url, gateway.source)
    label = f"{gateway.url} (from {gateway.source})"
    if login or key:
        return Endpoint(gateway.url, key, login, label=label)
    if gateway.fault:
        raise SetupError(gateway.fault, "Name the server with --base-url, and its key with --api-key-env.")
    return Endpoint(gateway.url, gateway.api_key, variables=gateway.variables, label=label)


def named_key(variable: str) -> str:
    if not (key := os.environ.get(variable, "").strip()):
        # The argument is not repeated, because people pass the key itself here by mistake.
        raise SetupError(
            "the variable named by --api-key-env is not set", "Export the key, and pass the variable's name."
        )
    return key


def _login(path: Path, adapter: type[Adapter]) -> Path:
    if not adapter.login_command:
        raise SetupError(
            f"trials of {adapter.name} cannot use a login", f"Set {adapter.api_key_variable}, and leave out --auth."
        )
    fix = f"Run `{adapter.login_command}`, or name another login with --auth."
    try:
        content = orjson.loads(path.read_bytes())
    except OSError as error:
        raise SetupError(f"the login {path} cannot be read: {error.strerror}", fix) from None
    except ValueError:
        content = None
    if not isinstance(content, dict) or not any(content.values()):
        raise SetupError(f"{path} does not hold a login", fix)
    return path.resolve()


def describe(endpoint: Endpoint) -> str:
    """Where requests go, and with what."""
    credentials = [f"the login in {endpoint.login}"] if endpoint.login else []
    credentials += ["an API key"] if endpoint.api_key else []
    credentials += [name for name, _ in endpoint.variables]
    credential = " and ".join(credentials) or "no key"
    server = endpoint.label or endpoint.base_url
    return f"{server} with {credential}" if server else credential


def _stored_key(login: Path, adapter: type[Adapter]) -> object:
    """The API key of a login that is only a key, and no account."""
    content = orjson.loads(login.read_bytes())
    return None if content.get("tokens") else content.get(adapter.api_key_variable)


def strings_in(login: Path) -> list[str]:
    with suppress(OSError):
        return re.findall(r':\s*"([^"\\]+)"', login.read_text("utf-8", errors="replace"))
    return []
