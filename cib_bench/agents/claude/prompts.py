"""What Claude Code takes out of a prompt before the model sees it: a leading `/command`, and `@` paths."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from cib_bench.agents.trial_folder import TrialFolder
from cib_bench.suites.routing.front_matter import read_card

_MENTION = re.compile(r'(?<![^\s\u3001\u3002\uff01\uff1f])@(?:"([^"]+)"|(\S+))')


def as_typed(prompt: str, folder: TrialFolder) -> str:
    """A space keeps a leading `/` from being taken for a command, unless it names one of the project's."""
    if not prompt.startswith("/"):
        return prompt
    name = prompt.split()[0].removeprefix("/")
    return prompt if name in _project_commands(folder.workspace / ".claude") else f" {prompt}"


def _project_commands(claude: Path) -> Iterator[str]:
    for page in claude.glob("skills/*/SKILL.md"):
        yield from (page.parent.name, read_card(page.read_bytes(), "").name)
    for page in claude.glob("commands/**/*.md"):
        yield from (page.stem, ":".join(page.relative_to(claude / "commands").with_suffix("").parts))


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
