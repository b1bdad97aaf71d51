"""An agent, a way to reach its model and a scratch folder: all that a machine needs to run trials."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec import UNSET

from cib_bench.agents import adapter_type
from cib_bench.agents.adapter import Adapter, Endpoint, Evaluator, Settings
from cib_bench.agents.scratch import scratch_folder, sweep_abandoned
from cib_bench.agents.scripted.policies import POLICIES
from cib_bench.agents.scripted.server import serve
from cib_bench.formats.errors import InputError, SetupError
from cib_bench.formats.evidence import Agent
from cib_bench.runner.credentials import choose_endpoint
from cib_bench.runner.options import RunOptions, optional_path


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
