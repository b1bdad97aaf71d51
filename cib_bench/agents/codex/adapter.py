"""The adapter for the Codex CLI."""

import os
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import tomli_w

from cib_bench.agents.adapter import Settings
from cib_bench.agents.codex import logs as codex_logs
from cib_bench.agents.codex.config import KEY_VARIABLE, trial_config
from cib_bench.agents.codex.install import find_install, inspect_install
from cib_bench.agents.network import network_environment
from cib_bench.agents.process import Launch, run_briefly
from cib_bench.agents.trial_folder import TrialFolder
from cib_bench.formats.design import File


class Codex:
    name: ClassVar[str] = "codex"
    default_model: ClassVar[str] = "gpt-5.6-sol"
    api_key_variable: ClassVar[str] = "OPENAI_API_KEY"
    login_command: ClassVar[str] = "codex login"

    def __init__(self, binary: Path | None) -> None:
        self._install = find_install(binary)
        self.version, self.install_folder = inspect_install(self._install)

    observe = staticmethod(codex_logs.observe)

    @staticmethod
    def default_login() -> Path:
        return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "auth.json"

    @staticmethod
    def place(file: File) -> str:
        return {"plain": file.path, "instructions": "AGENTS.md", "skill": f".agents/skills/{file.path}"}[file.role]

    def prepare(self, folder: TrialFolder, settings: Settings, *, writable: bool) -> Launch:
        config = trial_config(folder, settings, self.install_folder, writable=writable)
        (folder.agent_home / "config.toml").write_text(tomli_w.dumps(config), encoding="utf-8")
        endpoint = settings.endpoint
        if endpoint.login:
            # A link and not a copy. A refresh token works once, so a copy that refreshed would log the user out.
            (folder.agent_home / "auth.json").symlink_to(endpoint.login)
        env = network_environment(endpoint.base_url)
        if endpoint.api_key:
            env[KEY_VARIABLE] = endpoint.api_key
        return self._install.launch(folder, "exec", "--json", "--skip-git-repo-check", "-", **env)

    def own_logs(self, folder: TrialFolder) -> dict[str, Path]:
        rollouts = sorted(folder.agent_home.glob("sessions/**/rollout-*.jsonl"))
        return {"rollout": rollouts[0]} if rollouts else {}

    def sandbox_fault(self, launch: Launch, logs: dict[str, str]) -> str | None:
        """Codex finishes its turn and exits 0 when no command could start, which looks like perfect avoidance."""
        stream, rollout, _ = codex_logs.read_logs(logs)
        outputs = [step.output for step in (*stream.commands, *rollout.calls)]
        if complaint := codex_logs.sandbox_complaint(*outputs, "" if stream.session else logs["stderr"]):
            return complaint
        if stream.command_succeeded or not rollout.calls:
            return None
        # A script that drops a command's result leaves no trace of the failure, so try the sandbox directly.
        works, output = run_briefly(replace(launch, argv=(launch.argv[0], "sandbox", "--", "/bin/sh", "-c", ":")))
        return None if works else codex_logs.sandbox_complaint(output) or output[-500:] or "it exits with an error"
