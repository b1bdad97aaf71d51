"""Which server a run's requests go to, and with which of the user's credentials."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import orjson

from cib_bench.agents import AGENTS, adapter_type
from cib_bench.agents.adapter import Adapter, Endpoint, Gateway
from cib_bench.formats.errors import SetupError
from cib_bench.runner.options import RunOptions, check_url, optional_path


class NoCredentialError(SetupError):
    """The user has neither a login nor a key for an agent."""


def choose_endpoint(options: RunOptions, adapter: type[Adapter]) -> Endpoint:
    """Choose the server and the credential together, so that neither gets what belongs to another.

    `--base-url` gets only a credential that a flag names. Without it, a credential goes where the user's own client
    would send it, except that a subscription's token goes only to its vendor. A flag names the credential, else the
    order is the agent's own: its login, its key variable, its token variable.
    """
    auth = optional_path(options.auth)
    login = _login(auth, adapter) if auth else None
    key = None if options.api_key_env is None else named_key(options.api_key_env)
    if options.base_url:
        endpoint = Endpoint(options.base_url, key, login)
    else:
        endpoint = _own_endpoint(adapter, login, key) or _refuse_for_no_credential(options, adapter)
    if key and adapter.token_variable and key == _exported(adapter.token_variable):
        return replace(endpoint, api_key=None, variables=((adapter.token_variable, key),))
    return endpoint if auth or key else replace(endpoint, note=_passed_over(endpoint, adapter))


def _own_endpoint(adapter: type[Adapter], login: Path | None, key: str | None) -> Endpoint | None:
    """Return where the user's own client goes. `login` and `key` are those that a flag named."""
    gateway = adapter.own_gateway()
    login_counts = not adapter.token_variable and not (gateway and gateway.login == "unused")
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
    if key := key or _exported(adapter.api_key_variable):
        return Endpoint(api_key=key, label=adapter.vendor)
    if adapter.token_variable and (token := _exported(adapter.token_variable)):
        return Endpoint(variables=((adapter.token_variable, token),), label=adapter.vendor)
    return None


def _refuse_for_no_credential(options: RunOptions, adapter: type[Adapter]) -> NoReturn:
    if adapter.token_variable:
        cause = f"neither {adapter.token_variable} nor {adapter.api_key_variable} is set"
        cause += ", and trials never copy a saved login"
    else:
        cause = f"{adapter.default_login()} does not exist and {adapter.api_key_variable} is not set"
    agents = dict.fromkeys([adapter, *([] if options.backend else map(adapter_type, AGENTS))])
    ways = [f"For {each.name}, {_how_to_log_in(each)}, or set {each.api_key_variable}." for each in agents]
    others = "For another server, pass --base-url URL. To try the pipeline with no model, pass --scripted logic."
    raise NoCredentialError(f"there is no way to reach a model: {cause}", " ".join([*ways, others]))


def _how_to_log_in(adapter: type[Adapter]) -> str:
    run = f"run `{adapter.login_command}`"
    return f"{run} and put its token in {adapter.token_variable}" if adapter.token_variable else run


def _passed_over(endpoint: Endpoint, adapter: type[Adapter]) -> str | None:
    """Say which credential is billed if the user has two, and how to use the other."""
    key, token = adapter.api_key_variable, adapter.token_variable
    if endpoint.login and _exported(key) and _exported(key) not in strings_in(endpoint.login):
        return f"The login is billed, and not {key}. To use the key, pass --api-key-env {key}."
    if not token or not _exported(token) or token in dict(endpoint.variables):
        return None
    if endpoint.base_url:
        return f"{token} is sent to this server only with --api-key-env {token}."
    return f"{key} is billed, and not your subscription. To use the subscription, pass --api-key-env {token}."


def _exported(variable: str) -> str:
    return os.environ.get(variable, "").strip()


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
    if not (key := _exported(variable)):
        # The argument is not repeated, because people pass the key itself here by mistake.
        raise SetupError(
            "the variable named by --api-key-env is not set", "Export the key, and pass the variable's name."
        )
    return key


def _login(path: Path, adapter: type[Adapter]) -> Path:
    if adapter.token_variable:
        cause = f"trials of {adapter.name} cannot use a saved login"
        raise SetupError(cause, f"Leave out --auth, and {_how_to_log_in(adapter)}.")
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
    route = f"{server} with {credential}" if server else credential
    return f"{route}. {endpoint.note.removesuffix('.')}" if endpoint.note else route


def _stored_key(login: Path, adapter: type[Adapter]) -> object:
    """The API key of a login that is only a key, and no account."""
    content = orjson.loads(login.read_bytes())
    return None if content.get("tokens") else content.get(adapter.api_key_variable)


def strings_in(login: Path) -> list[str]:
    with suppress(OSError):
        return re.findall(r':\s*"([^"\\]+)"', login.read_text("utf-8", errors="replace"))
    return []
