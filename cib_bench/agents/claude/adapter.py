"""The adapter for the Claude Code CLI."""

import os
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import orjson

from cib_bench.agents.adapter import (
    Capabilities,
    CloudConfig,
    Desk,
    Endpoint,
    Gateway,
    ModelChoice,
    Settings,
    network_environment,
)
from cib_bench.agents.claude import delivery, differences, gateway, logs, models, run_hook
from cib_bench.agents.claude import workspace as prompts
from cib_bench.agents.claude.config import private_variables, trial_arguments, trial_settings
from cib_bench.agents.claude.confinement import confine_agent, hook_sandbox, ignore_placeholders
from cib_bench.agents.claude.install import BUNDLED_SKILLS_OFF, ask_version, find_install
from cib_bench.agents.claude.session import COMPACT
from cib_bench.agents.claude.sifting import start_folders
from cib_bench.agents.claude.workspace import disarm, install_plugins
from cib_bench.agents.reader import LogReader
from cib_bench.formats.design import PLACEMENTS, File
from cib_bench.formats.errors import InputError
from cib_bench.models import messages
from cib_bench.sandbox.toolchain import Toolchain
from cib_bench.sandbox.trace import StandIns, start_trace
from cib_bench.system.folders import TrialFolder
from cib_bench.system.process import Launch

_LISTING_CHARS = 40_000


class ClaudeCode:
    name: ClassVar[str] = "claude-code"
    vendor: ClassVar[str] = "Anthropic"
    vendor_models: ClassVar[re.Pattern[str]] = models.VENDOR_MODELS
    update_command: ClassVar[str] = "claude update"
    api_key_variable: ClassVar[str] = "ANTHROPIC_API_KEY"
    login_command: ClassVar[str] = "claude setup-token"
    token_variable: ClassVar[str | None] = gateway.SUBSCRIPTION_TOKEN
    skills_folder: ClassVar[str] = ".claude/skills"
    skill_folders: ClassVar[tuple[str, ...]] = (skills_folder,)
    skill_sign: ClassVar[str] = "/"
    loads_plugins: ClassVar[bool] = True
    runs_tasks: ClassVar[bool] = True
    reader: ClassVar[type[LogReader]] = logs.ClaudeReader
    capabilities: ClassVar[Capabilities] = Capabilities(
        placements=PLACEMENTS,
        evidence=(
            "delivery: the instructions as sent, from Claude Code's own record",
            "opened: a file's own text, or a published split's marks, in tool results and in skills that are loaded",
            "ran: the trace of commands, or a published split's nonce",
            "session, final answer, token usage, and the cause of a fault",
        ),
        gaps=(
            "A subscription needs the token of `claude setup-token`. --auth and --cloud-config-seed are refused.",
            "The reasoning efforts are low, medium, high, xhigh and max, or none for a model that takes none.",
            "The tools are Bash, Read and Skill, for a library also Edit and Write, and for a task also Agent.",
            "Commands have no network. Sub-agents run in the foreground, and never in a worktree of their own.",
            "MCP servers and a skill's allowed-tools are switched off, and hooks run only if a config asks for them.",
            "Only a library meets the bundled skills. Of a project's settings, only the harmless ones apply.",
            "A document that CLAUDE.md imports is always loaded, so it is refused as a resource.",
        ),
    )

    def __init__(self, binary: Path | None) -> None:
        self._install = find_install(binary)
        self.binary = self._install.binary
        self.version = ask_version(self._install)
        self.install_folder = self._install.native.parent
        self.bubblewrap = self._install.helpers.get("bwrap")

    as_typed = staticmethod(prompts.as_typed)
    prompt_fault = staticmethod(prompts.prompt_fault)
    listed_skills = staticmethod(messages.listed_skills)
    review_delivery = staticmethod(delivery.review_delivery)
    why_unlisted = staticmethod(delivery.why_unlisted)
    usual_differences = staticmethod(differences.usual_differences)
    differences = staticmethod(differences.differences)

    @staticmethod
    def is_installed() -> bool:
        return bool(shutil.which("claude"))

    def choose_model(self, model: str | None, effort: str | None, endpoint: Endpoint) -> ModelChoice:
        user_settings = self.default_login().with_name("settings.json")
        return models.choose_model(self._install, user_settings, model, effort, endpoint)

    @staticmethod
    def default_login() -> Path:
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / ".credentials.json"

    @classmethod
    def own_gateway(cls) -> Gateway | None:
        return gateway.own_gateway(cls.default_login().with_name("settings.json"))

    @staticmethod
    def read_cloud_config(path: Path, min_validity_seconds: float) -> CloudConfig:
        raise InputError("--cloud-config-seed is for Codex; the backend claude-code has no such cache")

    def everyday_warnings(self) -> list[tuple[str, str]]:
        return []

    @staticmethod
    def place(file: File) -> str:
        return {"plain": file.path, "instructions": "CLAUDE.md", "skill": f".claude/skills/{file.path}"}[file.role]

    def prepare(self, folder: TrialFolder, settings: Settings, desk: Desk) -> Launch:
        if settings.sandboxed:
            self._install.require_sandbox(folder)
        self._install.offer_ripgrep(folder.tools)
        for prefix in start_folders(desk) if desk.hooks or desk.tools else ():
            (folder.workspace / prefix / ".claude").mkdir(exist_ok=True)  # Only what exists can be made read-only.
        runner = self._hook_runner(folder, settings, desk) if desk.hooks else []
        plugins = install_plugins(folder, desk, runner)
        disarm(folder, desk, runner)
        settings_file = folder.agent_home / "trial.json"
        settings_file.write_bytes(orjson.dumps(trial_settings(folder, settings, self._install, desk)))
        endpoint = settings.endpoint
        env = network_environment(endpoint.base_url)
        # Claude Code adds the `/v1` itself.
        env["ANTHROPIC_BASE_URL"] = (endpoint.base_url or gateway.ANTHROPIC_URL).rstrip("/").removesuffix("/v1")
        if endpoint.api_key:
            env[self.api_key_variable] = endpoint.api_key
        elif {"ANTHROPIC_AUTH_TOKEN", self.token_variable} & dict(endpoint.variables).keys():
            env[self.api_key_variable] = ""  # The placeholder key would be tried before the token.
        env.update(endpoint.variables)
        if not desk.everyday:
            env[BUNDLED_SKILLS_OFF] = "1"
        if desk.whole_listing:
            env["SLASH_COMMAND_TOOL_CHAR_BUDGET"] = str(_LISTING_CHARS)
        launch = self._install.launch(folder, *trial_arguments(folder, settings, desk, settings_file, plugins), **env)
        launch = replace(launch, cwd=folder.workspace / desk.cwd)
        if desk.trace:
            # It reads this file before each of the model's commands, and not for its own `git` or for hooks.
            launch.env["CLAUDE_ENV_FILE"] = _start_commands(folder, desk.trace, desk.tools, launch.env["PATH"])
        if not settings.sandboxed:
            return launch
        if desk.tools:
            ignore_placeholders(folder)
            launch.env["PATH"] = desk.tools.confine_own_git(folder, launch.env["PATH"])
        return confine_agent(launch, folder, settings, self._install, desk.tools)

    def next_turn(self, launch: Launch, session: str) -> Launch:
        argv = (f"--resume={session}" if word.startswith("--session-id=") else word for word in launch.argv)
        return replace(launch, argv=tuple(argv))

    def compaction(self, launch: Launch, session: str) -> tuple[Launch, str]:
        return self.next_turn(launch, session), COMPACT

    def _hook_runner(self, folder: TrialFolder, settings: Settings, desk: Desk) -> list[str]:
        """Set up the command that each hook is handed to."""
        setup = {"withheld": private_variables(), "sandbox": hook_sandbox(folder, settings, self._install, desk)}
        setup_file = folder.agent_home / "hooks.json"
        setup_file.write_bytes(orjson.dumps(setup))
        # A copy, since the model is shown a hook's command, and this package may lie anywhere.
        script = shutil.copy(run_hook.__file__, folder.agent_home)
        return [str(folder.tools / "python3"), "-I", "-S", str(script), str(setup_file)]

    def own_logs(self, folder: TrialFolder) -> dict[str, Path]:
        """A sub-agent, or a skill with `context: fork`, runs in a conversation of its own."""
        sessions = folder.agent_files("projects/*/*.jsonl")
        main = {logs.SESSION: sessions[0]} if sessions else {}
        forks = folder.agent_files("projects/*/*/subagents/*.jsonl")
        return main | {f"{logs.FORK}{path.stem}": path for path in forks}

    def probe_sandbox(self, launch: Launch) -> str | None:
        """Return None, since Claude Code records the result of every command."""
        return None


def _start_commands(folder: TrialFolder, stand_ins: StandIns, tools: Toolchain | None, path: str) -> str:
    """Return the script that gives a command the trace, and in a task the variables of its tools."""
    variables = tools.variables(folder) if tools else {}
    script = Path(start_trace(folder, stand_ins, variables.get("PATH", path))["BASH_ENV"])
    if not variables:
        return str(script)
    exports = shlex.join(["export", *(f"{name}={value}" for name, value in variables.items())])
    whole = folder.agent_home / "commands.sh"
    whole.write_bytes(os.fsencode(f"{exports}\n") + script.read_bytes())
    return str(whole)
