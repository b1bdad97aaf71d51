"""Takes from a trial's copy of a project whatever would loosen its confinement."""

import re
from pathlib import Path

PROJECT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
"""They load together with the project's skills, and can run programs, redirect the key and widen the sandbox."""

# As lenient as Claude Code, which also reads front matter after a byte-order mark.
_FRONT_MATTER = re.compile(rb"\A\W*?---.*?\n---", re.DOTALL)
_GRANT = re.compile(rb"""(?:^|(?<=[{,]))([ \t]*["']?)allowed[-_]?tools(?=["']?\s*:)""", re.MULTILINE | re.IGNORECASE)


def disarm(workspace: Path) -> None:
    """A skill's `allowed-tools` would open the whole disk to Read, which works outside the sandbox.

    Claude Code's own setting against that, `blockReadsOutsideWorkingDirectories`, also refuses everyday commands.
    """
    for name in PROJECT_SETTINGS:
        if (path := workspace / name).is_file():
            path.unlink()
    for page in filter(Path.is_file, workspace.glob("**/.claude/**/*.md")):
        content = page.read_bytes()
        harmless = _FRONT_MATTER.sub(lambda found: _GRANT.sub(rb"\1usual-tools", found[0]), content)
        if harmless != content:
            page.write_bytes(harmless)


def skill_names(workspace: Path) -> list[str]:
    """Those in the two folders that commands cannot change."""
    skills = [page.parent.name for page in workspace.glob(".claude/skills/*/SKILL.md")]
    return sorted(skills + [page.stem for page in workspace.glob(".claude/commands/*.md")])
