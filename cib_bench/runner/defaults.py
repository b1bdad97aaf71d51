"""The agent that a run uses when the user names none."""

from pathlib import Path

from cib_bench.agents import AGENTS, DEFAULT_BACKEND, adapter_type
from cib_bench.formats.errors import CibError
from cib_bench.runner.credentials import NoCredentialError, choose_endpoint
from cib_bench.runner.options import RunOptions

_CLAUDE = "claude-code"


def backend_of(options: RunOptions) -> str:
    """Return the backend that was named, else the one that the other options and the user's credentials point to."""
    if options.backend:
        return options.backend
    if options.agent_bin:
        return _CLAUDE if "claude" in Path(options.agent_bin).name else DEFAULT_BACKEND
    if options.api_key_env and options.api_key_env == adapter_type(_CLAUDE).token_variable:
        return _CLAUDE
    # The user's own credentials play no part in these runs.
    if options.scripted or options.scheduler or options.given("endpoint") or options.cloud_config_seed:
        return DEFAULT_BACKEND
    return max(AGENTS, key=lambda backend: _fitness(backend, options))


def _fitness(backend: str, options: RunOptions) -> tuple[bool, ...]:
    """Return the reasons to choose an agent, with the weightiest first."""
    adapter = adapter_type(backend)
    has_credential = True
    try:
        choose_endpoint(options, adapter)
    except NoCredentialError:
        has_credential = False
    except CibError:
        pass  # The user has set this agent up, and should hear what is wrong with that.
    is_vendors_model = bool(adapter.vendor_models.match(options.model or ""))
    return (
        has_credential and is_vendors_model,
        has_credential and adapter.is_installed(),
        has_credential,
        is_vendors_model,
        not has_credential and adapter.default_login().is_file(),
    )
