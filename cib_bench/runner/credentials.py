"""Chooses how to reach the model, and keeps the secrets involved out of what is stored."""

import os
import re
from contextlib import suppress
from pathlib import Path

import orjson

from cib_bench.agents.adapter import Adapter, Endpoint
from cib_bench.formats.errors import SetupError
from cib_bench.runner.options import RunOptions, optional_path


def choose_endpoint(options: RunOptions, adapter: type[Adapter]) -> Endpoint:
    """A flag, else the agent's login, else its key variable. Another endpoint gets only a credential named for it."""
    if auth := optional_path(options.auth):
        return Endpoint(options.base_url, login=_login(auth, adapter))
    if options.api_key_env is not None:
        return Endpoint(options.base_url, api_key=named_key(options.api_key_env))
    if options.base_url:
        return Endpoint(options.base_url)
    if adapter.login_command and adapter.default_login().is_file():
        return Endpoint(login=_login(adapter.default_login(), adapter))
    if key := os.environ.get(adapter.api_key_variable, "").strip():
        return Endpoint(api_key=key)
    if adapter.login_command:
        no_login, first = f"{adapter.default_login()} does not exist", f"Run `{adapter.login_command}`, set"
    else:
        no_login, first = f"trials of {adapter.name} cannot use a login", "Set"
    raise SetupError(
        f"there is no way to reach a model: {no_login} and {adapter.api_key_variable} is not set",
        f"{first} {adapter.api_key_variable}, or pass --base-url URL. "
        "To try the pipeline with no model, pass --scripted logic.",
    )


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
    credential = f"the login in {endpoint.login}" if endpoint.login else "an API key" if endpoint.api_key else "no key"
    return f"{endpoint.base_url} with {credential}" if endpoint.base_url else credential


def secrets_of(endpoint: Endpoint) -> set[str]:
    """The values to mask. Placeholder keys such as `ollama` are left out: masking a word would damage the logs."""
    values = {endpoint.api_key or ""}
    if endpoint.login:
        with suppress(OSError):
            values.update(re.findall(r':\s*"([^"\\]+)"', endpoint.login.read_text("utf-8", errors="replace")))
    return {value for value in values if len(value) >= 20 or (len(value) >= 8 and re.search(r"\d", value))}
