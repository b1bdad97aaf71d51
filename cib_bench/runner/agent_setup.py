"""An agent, a way to reach its model and a scratch folder: all that a machine needs to run trials."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import orjson
from msgspec import UNSET

from cib_bench.agents import adapter_type
from cib_bench.agents.adapter import Adapter, Endpoint, Evaluator, Gateway, Settings
from cib_bench.formats.errors import InputError, SetupError
from cib_bench.formats.evidence import Agent
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from cib_bench.runner.options import RunOptions, check_url, optional_path
from cib_bench.system.folders import scratch_folder, sweep_abandoned


@dataclass(frozen=True)
class AgentSetup:
    adapter: Adapter
    settings: Settings
    agent: Agent
    scratch: Path

    def everyday_warnings(self) -> list[str]:
        return [f"{cause[0].upper()}{cause[1:]}. {fix}" for cause, fix in self.adapter.everyday_warnings()]


@contextmanager
def open_agent(options: RunOptions, *private: Path) -> Iterator[AgentSetup]:
    """Resolve the options on this machine. The agent's commands will not be able to read the `private` paths."""
    if os.name != "posix":
        raise SetupError("trials run only on Linux and macOS", "On Windows, use WSL. Verifying works everywhere.")
    if options.scripted is not None and options.scripted not in POLICIES:
        raise InputError(f"unknown policy {options.scripted!r}; the policies are {', '.join(POLICIES)}")
    kind = adapter_type(options.backend)
    sweep_abandoned()
    with ExitStack() as stack:
        if options.scripted:
            endpoint = Endpoint(stack.enter_context(serve(POLICIES[options.scripted])))
        else:
            endpoint = choose_endpoint(options, kind)
        seed = optional_path(options.cloud_config_seed)
        cloud_config = kind.read_cloud_config(seed, options.cloud_config_min_validity_seconds) if seed else None
        adapter = kind(optional_path(options.agent_bin))
        scratch = stack.enter_context(scratch_folder())
        if set(str(scratch)) & set("*?[]"):
            raise SetupError(f"a sandbox would read the folder {scratch.parent} as a pattern", "Set TMPDIR to another.")
        hidden = [scratch, kind.default_login(), *filter(None, [endpoint.login, seed]), *private]
        settings = Settings(
            endpoint=endpoint,
            model=options.model or ("scripted" if options.scripted else kind.default_model),
            reasoning_effort=options.reasoning_effort,
            sandboxed=not options.no_sandbox,
            hidden=tuple(dict.fromkeys(path.resolve() for path in hidden)),
            cloud_config=cloud_config,
            shared=scratch,
        )
        agent = Agent(
            name=kind.name,
            version=adapter.version,
            backend=options.backend,
            backend_version=adapter.backend_version if isinstance(adapter, Evaluator) else UNSET,
            model=settings.model,
            reasoning_effort=settings.reasoning_effort,
            scripted=options.scripted,
            sandboxed=settings.sandboxed,
        )
        yield AgentSetup(adapter, settings, agent, scratch)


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
    raise SetupError(
        f"there is no way to reach a model: {no_login} and {adapter.api_key_variable} is not set",
        f"{first} {adapter.api_key_variable}, or pass --base-url URL. "
        "To try the pipeline with no model, pass --scripted logic.",
    )


def _beside_gateway(gateway: Gateway, login: Path | None, key: str | None, adapter: type[Adapter]) -> Endpoint:
    """The endpoint for a user who has a gateway. `key` is one that a flag named."""
    if login and gateway.login != "sent":
        if gateway.api_key not in _strings_in(login):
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


def _strings_in(login: Path) -> list[str]:
    with suppress(OSError):
        return re.findall(r':\s*"([^"\\]+)"', login.read_text("utf-8", errors="replace"))
    return []


def secrets_of(endpoint: Endpoint) -> set[str]:
    """The values to mask. Placeholder keys such as `ollama` are left out: masking a word would damage the logs."""
    values = {endpoint.api_key or ""}
    # A variable is a token, or lines of headers that each end in their value.
    values.update(line.split()[-1] for _, text in endpoint.variables for line in text.splitlines() if line.strip())
    if endpoint.login:
        values.update(_strings_in(endpoint.login))
    return {value for value in values if len(value) >= 20 or (len(value) >= 8 and re.search(r"\d", value))}
