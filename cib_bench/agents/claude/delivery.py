"""Why Claude Code would drop a skill, cut its description, or pass over an instruction file.

Whether it does is seen in a real request. The files are examined only to explain it.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from cib_bench.agents.claude.sifting import MANIFEST, json_object, plugin_name
from cib_bench.models.conversation import Conversation, ListedSkill
from cib_bench.skills.front_matter import read_card, split_page

_DESCRIPTION_CHARS = 1_536
_SKILL_PAGE = re.compile(r"(?P<above>(?:.+/)?)\.claude/skills/(?P<name>[^/]+)/SKILL\.md")
_LOADED = re.compile(r"^Contents of .*?/project/(.+?) \(project instructions", re.MULTILINE)
_SETTINGS = re.compile(r"(?:.+/)?\.claude/settings(?:\.local)?\.json")
_UNUSED = (".claude/settings.json", ".claude/settings.local.json", ".mcp.json")
_BUNDLED_SKILLS = {"update-config", "keybindings-help"}
_UNLISTED = "it is not in the list that the model gets"
_SWITCHES = {
    rb"disable-model-invocation:\W*true": "the model may not use it, by `disable-model-invocation: true`",
    rb"paths:": "its `paths` keep it out of the list until the model touches such a file",
}


def review_delivery(files: Mapping[str, bytes], request: Conversation, stderr: str) -> Iterator[str]:
    """`files` are the workspace's, by path."""
    loaded = _LOADED.findall(request.instructions)
    if "AGENTS.md" in files and loaded and files["AGENTS.md"] not in [files.get(path) for path in loaded]:
        yield f"Claude Code loads {loaded[0]} in place of AGENTS.md; a line `@AGENTS.md` in CLAUDE.md loads both"

    listing = {skill.name: skill for skill in request.skills}
    for path, name, otherwise in _skill_pages(files, listing):
        if name in listing:
            for cause in _cuts(files[path], name, listing[name], len(listing)):
                yield f"Claude Code cuts the description of the skill {name}: {cause}"
        else:
            yield f"Claude Code drops the skill {name}: {_switch(files[path]) or otherwise}"

    # A trial with the bundled skills also has the harmless settings, and `differences` names the rest.
    unused = [path for path in _UNUSED if path in files]
    if unused and not _BUNDLED_SKILLS & listing.keys():
        yield f"trials do not apply {' or '.join(unused)}: no setting or MCP server of the project's is used"


def _skill_pages(files: Mapping[str, bytes], listing: Mapping[str, ListedSkill]) -> Iterator[tuple[str, str, str]]:
    """Each skill's page, the name that it is listed under, and what to say if it is missing for no known cause."""
    prefixes = {name.partition(":")[0] for name in listing if ":" in name}
    for path in files:
        if page := _SKILL_PAGE.fullmatch(path):
            nested = f"it lies in {page['above']}, and is listed only once Claude Code starts or works there"
            otherwise = nested if page["above"] else _UNLISTED
            yield path, page["name"], _overridden(page["name"], files) or otherwise
        elif path.endswith("/SKILL.md") and (plugin := _plugin_of(path, files)) in prefixes:
            yield path, f"{plugin}:{path.split('/')[-2]}", _UNLISTED


def _overridden(skill: str, files: Mapping[str, bytes]) -> str | None:
    for path in filter(_SETTINGS.fullmatch, files):
        overrides = (json_object(files[path]) or {}).get("skillOverrides")
        if isinstance(overrides, dict) and overrides.get(skill) in ("off", "user-invocable-only"):
            return f"`skillOverrides` in {path} hides it"
    return None


def _plugin_of(page: str, files: Mapping[str, bytes]) -> str | None:
    """The name of the plugin that would hold the page: by the nearest manifest, else by the folder above `skills/`."""
    folders = PurePosixPath(page).parents
    for folder in folders:
        if (manifest := files.get(str(folder / MANIFEST))) is not None:
            return plugin_name(str(folder), json_object(manifest))
    return plugin_name(str(folders[2]), None) if len(folders) > 2 and folders[1].name == "skills" else None


def _cuts(content: bytes, folder: str, listed: ListedSkill, skills: int) -> Iterator[str]:
    card = read_card(content, folder)
    if card.commented_out and card.commented_out not in listed.description:
        yield f"an unquoted ` #` starts a comment, so {card.commented_out[:80]!r} is lost; quote the description"
    written, kept = len(card.description), len(listed.description)
    if written > _DESCRIPTION_CHARS and kept >= _DESCRIPTION_CHARS - 4:
        yield f"it is {written:,} characters long, and only {_DESCRIPTION_CHARS:,} are sent"
    elif kept < written and (not kept or listed.description.endswith("…")):
        yield f"too many skills compete for the space ({skills}), so {kept:,} of its {written:,} characters are sent"


def _switch(content: bytes) -> str | None:
    """What in a skill's front matter keeps it out of the list."""
    front_matter = split_page(content).front_matter
    causes = (cause for key, cause in _SWITCHES.items() if re.search(b"^" + key, front_matter, re.MULTILINE))
    return next(causes, None)
