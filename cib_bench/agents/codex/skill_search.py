"""Spares Codex a sandbox for every step of its search for the workspace's skills.

Under a profile that limits reading, each look at a project's skills starts a sandboxed helper: 29 for one skill, which
is three times the rest of a trial's CPU time. Codex reads `~/.agents/skills` directly, and lists a folder only once. So
with the workspace as its own `HOME` it finds the same skills at the same paths, and sends the same request.
"""

from pathlib import Path

from cib_bench.agents.trial_folder import TrialFolder

_PLUGIN_MARKERS = (".codex-plugin", ".claude-plugin", ".cursor-plugin")


def home_of_codex(folder: TrialFolder, *, writable: bool) -> Path:
    """The workspace, where reading it outside the sandbox changes nothing. Commands always get the empty home."""
    if writable:  # Commands could leave a link there for Codex to follow.
        return folder.home
    if [path.name for path in folder.workspace.glob(".*")] != [".agents"]:  # A dotfile would become a user's setting.
        return folder.home
    # A plugin above the workspace, which the sandbox hides, would put its name before the skills'.
    if any((parent / marker).exists() for parent in folder.root.parents for marker in _PLUGIN_MARKERS):
        return folder.home
    return folder.workspace
