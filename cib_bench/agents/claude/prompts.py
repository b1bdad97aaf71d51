"""What Claude Code takes out of a prompt before the model sees it: a leading `/command`, and `@` paths."""

import posixpath
import re

from cib_bench.agents.claude.workspace import skill_names
from cib_bench.agents.trial_folder import TrialFolder

_MENTION = re.compile(r'(?<![^\s\u3001\u3002\uff01\uff1f])@(?:"([^"]+)"|(\S+))')


def as_typed(prompt: str, folder: TrialFolder) -> str:
    """A space keeps a leading `/` from being taken for a command, unless it names one of the project's."""
    if not prompt.startswith("/"):
        return prompt
    command = prompt.split()[0].removeprefix("/")
    in_a_folder = folder.workspace / ".claude/commands" / f"{command.replace(':', '/')}.md"
    is_the_projects = command in skill_names(folder.workspace) or (":" in command and in_a_folder.is_file())
    return prompt if is_the_projects else f" {prompt}"


def prompt_fault(prompt: str) -> str | None:
    """Claude Code reads the file behind an `@` by itself, outside the sandbox."""
    for mention in _MENTION.finditer(prompt):
        path = posixpath.normpath(mention[1] or mention[2])
        if path.startswith(("/", "~")) or path.partition("/")[0] == "..":
            return (
                f"Claude Code would read {mention[0]} from outside the workspace, and send it to the model; "
                "put it in backticks to keep it as text, or name a file in the workspace"
            )
    return None
