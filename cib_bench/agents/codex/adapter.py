"""The adapter for the Codex CLI."""

import os
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import tomli_w

from cib_bench.agents.adapter import Capabilities, Desk, Endpoint, Gateway, ModelChoice, Settings, network_environment
from cib_bench.agents.codex import cloud_config, debug_log, delivery, gateway, models, project, run_compaction
from cib_bench.agents.codex.config import KEY_VARIABLE, home_of_codex, trial_config
from cib_bench.agents.codex.install import (
    EmptyDatabases,
    find_install,
    hides_descriptions,
    inspect_install,
    is_installed,
)
from cib_bench.agents.codex.logs import SUB_AGENT, CodexReader, sandbox_complaint
from cib_bench.agents.codex.tool_server import ToolServer, with_mounts
from cib_bench.agents.reader import LogReader
from cib_bench.formats.design import PLACEMENTS, File
from cib_bench.models import responses
from cib_bench.sandbox.trace import StandIns, start_trace, write_home_files
from cib_bench.system.folders import TrialFolder
from cib_bench.system.process import Launch, run_briefly

_ID_CHARS = 36


class Codex:
    name: ClassVar[str] = "codex"
    vendor: ClassVar[str] = "OpenAI"
    vendor_models: ClassVar[re.Pattern[str]] = models.VENDOR_MODELS
    update_command: ClassVar[str] = "npm install --global @openai/codex@latest"
    api_key_variable: ClassVar[str] = "OPENAI_API_KEY"
    login_command: ClassVar[str] = "cib login"
    token_variable: ClassVar[str | None] = None
    skills_folder: ClassVar[str] = ".agents/skills"
    skill_folders: ClassVar[tuple[str, ...]] = (skills_folder, ".codex/skills")
    skill_sign: ClassVar[str] = "$"
    loads_plugins: ClassVar[bool] = False
    runs_tasks: ClassVar[bool] = True
    reader: ClassVar[type[LogReader]] = CodexReader
    capabilities: ClassVar[Capabilities] = Capabilities(
        placements=PLACEMENTS,
        evidence=(
            "delivery: the instructions as sent, from Codex's own record",
            "opened: a file's own text, or a published split's marks, in tool results and in skills that are loaded",
            "ran: the trace of commands, or a published split's nonce",
            "session, final answer, token usage, and the cause of a fault",
        ),
        gaps=(
            "Plugins, hooks, apps and web search are switched off, and commands have no network.",
            "Only a task has sub-agents, and they are Codex's own kinds.",
            "Bundled skills apply only where a trial asks for them. Of a project's settings, the harmless ones do.",
            "Skill descriptions are always sent, though newer versions hide them by default; see `cib doctor`.",
            "Codex gives the cause of a failed request only in words, from which its reason is derived.",
        ),
    )

    def __init__(self, binary: Path | None) -> None:
        self._install = find_install(binary)
        self.binary = self._install.binary
        self.version, self._native, self.install_folder = inspect_install(self._install)
        self._databases = EmptyDatabases(self._install)
        self._tool_server = ToolServer(self._install, self._native, self.install_folder)
        self.bubblewrap: Path | None = self._tool_server.bubblewrap

    is_installed = staticmethod(is_installed)
    listed_skills = staticmethod(responses.listed_skills)
    review_delivery = staticmethod(delivery.review_delivery)
    why_unlisted = staticmethod(delivery.why_unlisted)
    usual_differences = staticmethod(project.usual_differences)
    differences = staticmethod(project.differences)
    read_cloud_config = staticmethod(cloud_config.read_cloud_config)

    @staticmethod
    def default_login() -> Path:
        return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "auth.json"

    @classmethod
    def own_gateway(cls) -> Gateway | None:
        return gateway.own_gateway(cls.default_login().with_name("config.toml"))

    def choose_model(self, model: str | None, effort: str | None, endpoint: Endpoint) -> ModelChoice:
        return models.choose_model(
            self._install, self.default_login().with_name("config.toml"), model, effort, endpoint
        )

    def everyday_warnings(self) -> list[tuple[str, str]]:
        user_config = self.default_login().with_name("config.toml")
        if not hides_descriptions(self._install, user_config):
            return []
        cause = "this Codex hides skill descriptions from the model, so one that routes well in trials will not for you"
        return [(cause, "Set `omit_skill_descriptions = false` under `[features]` in Codex's config.toml.")]

    @staticmethod
    def place(file: File) -> str:
        return {"plain": file.path, "instructions": "AGENTS.md", "skill": f".agents/skills/{file.path}"}[file.role]

    def prepare(self, folder: TrialFolder, settings: Settings, desk: Desk) -> Launch:
        # The only hook is the one in the trial's own config. The project is not trusted, so none of its own is loaded.
        hooks = ["--dangerously-bypass-hook-trust"] if desk.is_task else []
        launch = self._install.launch(folder, "exec", "--json", "--skip-git-repo-check", *hooks, "-")
        cwd = folder.workspace / desk.cwd
        cwd.mkdir(parents=True, exist_ok=True)
        endpoint = settings.endpoint
        env = {**launch.env, **network_environment(endpoint.base_url), "RUST_LOG": debug_log.FILTER}
        served = self._tool_server.suits(settings)
        config = trial_config(folder, settings, self.install_folder, desk, served=served)
        variables = config["shell_environment_policy"]["set"]
        if desk.tools:
            variables |= desk.tools.variables(folder)
        if desk.trace:
            variables |= self._start_trace(folder, desk.trace, variables.get("PATH", env["PATH"]), variables["HOME"])
        (folder.agent_home / "config.toml").write_text(tomli_w.dumps(config), encoding="utf-8")
        self._databases.copy_to(folder.agent_home)
        if settings.cloud_config:
            seed = folder.agent_home / cloud_config.FILE_NAME
            seed.touch(mode=0o600)
            seed.write_bytes(settings.cloud_config.content)
        if endpoint.login:
            # A link and not a copy. A refresh token works once, so a copy that refreshed would log the user out.
            (folder.agent_home / "auth.json").symlink_to(endpoint.login)
            if "TZ" in os.environ:  # Codex says when a plan's limit resets in local time, and names no zone.
                env["TZ"] = os.environ["TZ"]
        if served:
            self._tool_server.configure(folder, settings, desk, env["PATH"])
        elif settings.sandboxed:
            env["HOME"] = str(home_of_codex(folder, desk))
        if endpoint.api_key:
            env[KEY_VARIABLE] = endpoint.api_key
        if desk.tools and settings.sandboxed:
            env["PATH"] = desk.tools.confine_own_git(folder, env["PATH"])
            launch = launch if served else with_mounts(launch, folder, settings, desk.tools)
        return replace(launch, cwd=cwd, env=env)

    def _start_trace(self, folder: TrialFolder, stand_ins: StandIns, path: str, home: str) -> dict[str, str]:
        """Return the variables for commands. A PATH from the config lacks Codex's `apply_patch` and `rg`."""
        (folder.tools / "apply_patch").symlink_to(self._native)
        if (ripgrep := self.install_folder / "codex-path" / "rg").exists():
            (folder.tools / "rg").symlink_to(ripgrep)
        variables = start_trace(folder, stand_ins, path)
        write_home_files(Path(home), variables)
        return variables

    @staticmethod
    def as_typed(prompt: str, folder: TrialFolder) -> str:
        return prompt

    def next_turn(self, launch: Launch, session: str) -> Launch:
        return replace(launch, argv=(*launch.argv[:-1], "resume", session, "-"))

    def compaction(self, launch: Launch, session: str) -> tuple[Launch, str]:
        argv = (sys.executable, "-I", "-S", run_compaction.__file__, launch.argv[0])
        return replace(launch, argv=argv, env={**launch.env, "NO_COLOR": "1"}), session

    @staticmethod
    def prompt_fault(prompt: str) -> str | None:
        return None

    def own_logs(self, folder: TrialFolder) -> dict[str, Path]:
        """A name ends with its thread's id, and ids sort by age. The oldest thread is the main agent's."""
        rollouts = sorted(folder.agent_files("sessions/**/rollout-*.jsonl"), key=lambda path: path.stem[-_ID_CHARS:])
        return {f"{SUB_AGENT}{path.stem}" if place else "rollout": path for place, path in enumerate(rollouts)}

    def probe_sandbox(self, launch: Launch) -> str | None:
        works, output = run_briefly(replace(launch, argv=(launch.argv[0], "sandbox", "--", "/bin/sh", "-c", ":")))
        return None if works else sandbox_complaint(output) or output[-500:] or "it exits with an error"
