"""Why Claude Code would drop a skill, cut its description, or pass over an instruction file.

Whether it does is seen in a real request. The files are examined only to explain it.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from cib_bench.agents.adapter import Absence
from cib_bench.agents.claude.sifting import MANIFEST, json_object, plugin_name
from cib_bench.models.conversation import Conversation, ListedSkill
from cib_bench.skills.front_matter import read_card, split_page

_DESCRIPTION_CHARS = 1_536
_SKILL_PAGE = re.compile(r"(?P<above>(?:.+/)?)\.claude/skills/(?P<name>[^/]+)/SKILL\.md")
_LOADED = re.compile(r"^Contents of .*?/project/(.+?) \(project instructions", re.MULTILINE)
_SETTINGS = re.compile(r"(?:.+/)?\.claude/settings(?:\.local)?\.json")
_UNLISTED = "it is not in the list that the model gets"
_SWITCHES = {
    rb"disable-model-invocation:\W*true": Absence(
        "the model may not use it, by `disable-model-invocation: true`", "manual"
    ),
    rb"paths:": Absence("its `paths` keep it out of the list until the model touches such a file", "later"),
}


def review_delivery(files: Mapping[str, bytes], request: Conversation, stderr: str) -> Iterator[str]:
    """`files` are the workspace's, by path."""
    loaded = _LOADED.findall(request.instructions)
    if "AGENTS.md" in files and loaded and files["AGENTS.md"] not in [files.get(path) for path in loaded]:
        yield f"Claude Code loads {loaded[0]} in place of AGENTS.md; a line `@AGENTS.md` in CLAUDE.md loads both"

    listing = {skill.name: skill for skill in request.skills}
    for path, name in _skill_pages(files, listing):
        if name in listing:
            for cause in _cuts(files[path], name, listing[name], len(listing)):
                yield f"Claude Code cuts the description of the skill {name}: {cause}"
        else:
            yield f"Claude Code drops the skill {name}: {why_unlisted({path: False}, files, stderr).cause}"


def why_unlisted(pages: Mapping[str, bool], files: Mapping[str, bytes], stderr: str) -> Absence:
    for path in pages:
        page = _SKILL_PAGE.fullmatch(path)
        if not page and not _plugin_of(path, files):
            continue
        if found := _switch(files[path]) or (page and _overridden(page["name"], files)):
            return found
        if page and page["above"]:
            return Absence(f"it lies in {page['above']}, and is listed only once Claude Code works there", "later")
        if page or path.startswith(".claude/plugins/"):
            return Absence(_UNLISTED)
    return Absence(f"it is at {next(iter(pages), 'no path')}, and Claude Code looks only at .claude/skills/*/SKILL.md")


def _skill_pages(files: Mapping[str, bytes], listing: Mapping[str, ListedSkill]) -> Iterator[tuple[str, str]]:
    """Yield each skill's page, with the name that it is listed under."""
    prefixes = {name.partition(":")[0] for name in listing if ":" in name}
    for path in files:
        if page := _SKILL_PAGE.fullmatch(path):
            yield path, page["name"]
        elif path.endswith("/SKILL.md") and (plugin := _plugin_of(path, files)) in prefixes:
            yield path, f"{plugin}:{path.split('/')[-2]}"


def _overridden(skill: str, files: Mapping[str, bytes]) -> Absence | None:
    for path in filter(_SETTINGS.fullmatch, files):
        overrides = (json_object(files[path]) or {}).get("skillOverrides")
        if isinstance(overrides, dict) and overrides.get(skill) in ("off", "user-invocable-only"):
            return Absence(f"`skillOverrides` in {path} hides it", "dropped" if overrides[skill] == "off" else "manual")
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


def _switch(content: bytes) -> Absence | None:
    """What in a skill's front matter keeps it out of the list."""
    front_matter = split_page(content).front_matter
    causes = (cause for key, cause in _SWITCHES.items() if re.search(b"^" + key, front_matter, re.MULTILINE))
    return next(causes, None)
