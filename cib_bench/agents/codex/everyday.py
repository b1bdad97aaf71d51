"""Where the user's own Codex would behave otherwise than it does in a trial."""

import tomllib
from pathlib import Path

from cib_bench.agents.codex.install import OFFLINE_CONFIG, CodexInstall
from cib_bench.agents.process import run_briefly
from cib_bench.agents.trial_folder import fresh_folder

_DESCRIPTION = "Use this to sort buttons by their number of holes."


def hides_descriptions(install: CodexInstall, user_config: Path) -> bool:
    """Ask Codex what it would send, with its own default or the one setting of the user's that overrides that."""
    try:
        own = tomllib.loads(user_config.read_text("utf-8"))["features"]["omit_skill_descriptions"]
    except (OSError, ValueError, LookupError, TypeError):
        own = None
    override = f"features.omit_skill_descriptions = {str(own).lower()}\n" if isinstance(own, bool) else ""
    with fresh_folder() as folder:
        (folder.agent_home / "config.toml").write_text(OFFLINE_CONFIG + override, encoding="utf-8")
        skill = folder.workspace / ".agents/skills/buttons/SKILL.md"
        skill.parent.mkdir(parents=True)
        skill.write_text(f"---\nname: buttons\ndescription: {_DESCRIPTION}\n---\n", encoding="utf-8")
        succeeded, model_input = run_briefly(install.launch(folder, "debug", "prompt-input", "Hello."))
    return succeeded and _DESCRIPTION not in model_input
