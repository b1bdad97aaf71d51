"""An agent, a way to reach its model and a scratch folder: all that a machine needs to run trials."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import UNSET

from cib_bench.agents import adapter_type
from cib_bench.agents.adapter import Adapter, Endpoint, Evaluator, ModelChoice, Setting, Settings
from cib_bench.formats.errors import CibError, InputError, SetupError
from cib_bench.formats.evidence import Agent
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from cib_bench.models.scripted.working import summarise
from cib_bench.runner.credentials import choose_endpoint, strings_in
from cib_bench.runner.defaults import backend_of
from cib_bench.runner.options import RunOptions, optional_path
from cib_bench.sandbox.confinement import SYSTEM_FOLDERS, is_inside
from cib_bench.system.folders import python_home, scratch_folder, sweep_abandoned

EFFORT_UNSET = "unset"
"""As an option, it keeps out the user's own setting. A run that began with no effort goes on with it."""


@dataclass(frozen=True)
class AgentSetup:
    adapter: Adapter
    settings: Settings
    agent: Agent
    scratch: Path
    choice: ModelChoice

    def describe_model(self) -> str:
        """Return the model and the effort in words, each with where it came from."""
        effort = self.choice.effort
        return _with_source(self.choice.model) + (f", reasoning effort {_with_source(effort)}" if effort else "")

    def everyday_warnings(self) -> list[str]:
        return [f"{cause[0].upper()}{cause[1:]}. {fix}" for cause, fix in self.adapter.everyday_warnings()]


@contextmanager
def open_agent(options: RunOptions, *private: Path) -> Iterator[AgentSetup]:
    """Resolve the options on this machine. The agent's commands will not be able to read the `private` paths."""
    if os.name != "posix":
        raise SetupError("trials run only on Linux and macOS", "On Windows, use WSL. Verifying works everywhere.")
    if options.scripted is not None and options.scripted not in POLICIES:
        raise InputError(f"unknown policy {options.scripted!r}; the policies are {', '.join(POLICIES)}")
    backend = backend_of(options)
    kind = adapter_type(backend)
    sweep_abandoned()
    with ExitStack() as stack:
        if options.scripted:
            endpoint = Endpoint(stack.enter_context(serve(POLICIES[options.scripted], summarise=summarise)))
        else:
            endpoint = choose_endpoint(options, kind)
        seed = optional_path(options.cloud_config_seed)
        cloud_config = kind.read_cloud_config(seed, options.cloud_config_min_validity_seconds) if seed else None
        adapter = kind(optional_path(options.agent_bin))
        choice = _choose_model(options, adapter, endpoint)
        project = options.project.resolve() if options.project else None
        scratch = stack.enter_context(scratch_folder(outside=project))
        if set(str(scratch)) & set("*?[]"):
            raise SetupError(f"a sandbox would read the folder {scratch.parent} as a pattern", "Set TMPDIR to another.")
        hidden = [scratch, kind.default_login(), *filter(None, [endpoint.login, seed]), *private, *_answers()]
        settings = Settings(
            endpoint=endpoint,
            model=choice.model.value,
            reasoning_effort=choice.effort.value if choice.effort else None,
            sandboxed=not options.no_sandbox,
            hidden=tuple(dict.fromkeys(path.resolve() for path in hidden)),
            cloud_config=cloud_config,
            shared=scratch,
            project=project,
        )
        agent = Agent(
            name=kind.name,
            version=adapter.version,
            backend=backend,
            backend_version=adapter.backend_version if isinstance(adapter, Evaluator) else UNSET,
            model=settings.model,
            reasoning_effort=settings.reasoning_effort,
            scripted=options.scripted,
            sandboxed=settings.sandboxed,
        )
        yield AgentSetup(adapter, settings, agent, scratch, choice)


def _answers() -> list[Path]:
    """Return our own folders that hold oracles and hidden tests, where they lie among what every command may read."""
    package = Path(__file__).resolve().parents[1]
    is_clone = (package.parent / "checksums.json").is_file()
    folders = (package / "suites", package.parent / "data" if is_clone else package / "_release")
    return [each for each in folders if each.is_dir() and is_inside(each, (*SYSTEM_FOLDERS, python_home().resolve()))]


def with_defaults(options: RunOptions) -> RunOptions:
    """Return the options with the backend, model and effort that a run would choose. No server is contacted."""
    options = replace(options, backend=backend_of(options))
    if options.scripted:
        return options
    model, effort, _ = choose_model_offline(options)
    return replace(options, model=model.value, reasoning_effort=effort.value if effort else None)


def choose_model_offline(options: RunOptions) -> ModelChoice:
    """Return the model that a run would choose, as far as the agent knows with no server and no credential."""
    kind = adapter_type(backend_of(options))
    try:
        endpoint = choose_endpoint(options, kind)
    except CibError:
        endpoint = Endpoint()
    adapter = kind(optional_path(options.agent_bin))
    if endpoint.login and not options.scripted:  # The account may have models that only its vendor can tell of.
        return adapter.choose_model(options.model, options.reasoning_effort, Endpoint())
    return _choose_model(options, adapter, endpoint)


def _choose_model(options: RunOptions, adapter: Adapter, endpoint: Endpoint) -> ModelChoice:
    if options.scripted:  # It reads no settings, so that it is the same run on every machine.
        return ModelChoice(Setting(options.model or "scripted"), Setting(options.reasoning_effort or "medium"))
    choice = adapter.choose_model(options.model, options.reasoning_effort, endpoint)
    _require_known(adapter, choice)
    return choice._replace(effort=None) if options.reasoning_effort == EFFORT_UNSET else choice


def _require_known(adapter: Adapter, choice: ModelChoice) -> None:
    if choice.alternatives is not None:
        raise SetupError(
            f"{adapter.name} {adapter.version} does not know the model {_with_source(choice.model)}, "
            "and would run it with a generic prompt and settings",
            f"If the model is new, run `{adapter.update_command}`, or name a newer agent with --agent-bin. "
            f"Otherwise pass --model with one that it knows: {', '.join(choice.alternatives)}.",
        )


def _with_source(setting: Setting) -> str:
    return f"{setting.value} ({setting.source})" if setting.source else setting.value


def secrets_of(endpoint: Endpoint) -> set[str]:
    """The values to mask. Placeholder keys such as `ollama` are left out: masking a word would damage the logs."""
    values = {endpoint.api_key or ""}
    # A variable is a token, or lines of headers that each end in their value.
    values.update(line.split()[-1] for _, text in endpoint.variables for line in text.splitlines() if line.strip())
    if endpoint.login:
        values.update(strings_in(endpoint.login))
    return {value for value in values if len(value) >= 20 or (len(value) >= 8 and re.search(r"\d", value))}
