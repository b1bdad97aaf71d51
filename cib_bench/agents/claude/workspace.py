"""Keeps a trial's workspace and prompt from loosening Claude Code's confinement, or from being taken for commands."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from cib_bench.skills.front_matter import read_card, split_page
from cib_bench.system.folders import TrialFolder

PROJECT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
"""They load together with the project's skills, and can run programs, redirect the key and widen the sandbox."""

_GRANT = re.compile(rb"""(?:^|(?<=[{,]))([ \t]*["']?)allowed[-_]?tools(?=["']?\s*:)""", re.MULTILINE | re.IGNORECASE)

_MENTION = re.compile(r'(?<![^\s\u3001\u3002\uff01\uff1f])@(?:"([^"]+)"|(\S+))')


def disarm(workspace: Path) -> None:
    """A skill's `allowed-tools` would open the whole disk to Read, which works outside the sandbox.

    Claude Code's own setting against that, `blockReadsOutsideWorkingDirectories`, also refuses everyday commands.
    """
    for name in PROJECT_SETTINGS:
        if (path := workspace / name).is_file():
            path.unlink()
    for page in filter(Path.is_file, workspace.glob("**/.claude/**/*.md")):
        content = page.read_bytes()
        front_matter, _, body = split_page(content, lenient=True)
        harmless = _GRANT.sub(rb"\1usual-tools", front_matter) + body
        if harmless != content:
            page.write_bytes(harmless)


def skill_names(workspace: Path) -> list[str]:
    """Those in the two folders that commands cannot change."""
    skills = [page.parent.name for page in workspace.glob(".claude/skills/*/SKILL.md")]
    return sorted(skills + [page.stem for page in workspace.glob(".claude/commands/*.md")])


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
