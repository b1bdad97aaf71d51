"""Why Codex would drop a skill, or cut its description or AGENTS.md.

Whether it does is seen in a real request. The files are examined only to explain it.
"""

import codecs
import re
from collections.abc import Iterator, Mapping

from cib_bench.agents.adapter import Absence, Desk
from cib_bench.agents.codex import project
from cib_bench.formats.limits import DESCRIPTION_CHARS, INSTRUCTIONS_BYTES
from cib_bench.models.conversation import Conversation, ListedSkill
from cib_bench.skills.front_matter import read_card

_SKILL_PAGE = re.compile(r"\.agents/skills/([^/]+)/SKILL\.md")
_LISTED_PAGE = re.compile(r"\.(?:agents|codex)/skills/([^/]+)/SKILL\.md$")
_SEARCHED = re.compile(r"(?:^|/)\.(?:agents|codex)/skills/")


def review_delivery(files: Mapping[str, bytes], request: Conversation, stderr: str) -> Iterator[str]:
    """`files` are the workspace's, by path."""
    listing = {page[1]: skill for skill in request.skills if (page := _LISTED_PAGE.search(skill.path))}
    for path, content in files.items():
        if not (page := _SKILL_PAGE.fullmatch(path)):
            continue
        folder = page[1]
        if listed := listing.get(folder):
            for cause in _cuts(content, folder, listed, len(request.skills)):
                yield f"Codex cuts the description of the skill {folder}: {cause}"
        else:
            yield f"Codex drops the skill {folder}: {why_unlisted({path: False}, files, stderr).cause}"

    if "AGENTS.md" in files and "AGENTS.override.md" in files:
        yield "Codex loads the workspace's AGENTS.override.md in place of AGENTS.md"
        return
    size = len(files.get("AGENTS.md", b""))
    limit = _instructions_limit(files, size, request)
    if size > limit:
        line = files["AGENTS.md"].count(b"\n", 0, limit) + 1
        cause = f"it has {size:,} bytes, and only {limit:,} are loaded"
        yield f"Codex cuts AGENTS.md in line {line:,}: {cause}"


def _instructions_limit(files: Mapping[str, bytes], size: int, request: Conversation) -> int:
    """The project's own limit or Codex's, whichever explains how much of the file was sent."""
    own: int = project.copied_settings(files, Desk(everyday=True)).get(project.MAX_BYTES, INSTRUCTIONS_BYTES)
    sent = len(request.instructions.encode())
    return min(INSTRUCTIONS_BYTES, own, key=lambda limit: abs(min(size, limit) - sent))


def _cuts(content: bytes, folder: str, listed: ListedSkill, skills: int) -> Iterator[str]:
    card = read_card(content, folder)
    if card.commented_out and card.commented_out not in listed.description:
        yield f"an unquoted ` #` starts a comment, so {card.commented_out[:80]!r} is lost; quote the description"
    written, kept = len(card.description), len(listed.description)
    if kept < min(written, DESCRIPTION_CHARS - 4):
        yield f"too many skills compete for the space ({skills}), so {kept:,} of its {written:,} characters are sent"
    elif written > DESCRIPTION_CHARS:
        yield f"it is {written:,} characters long, and only {DESCRIPTION_CHARS:,} are sent"


def why_unlisted(pages: Mapping[str, bool], files: Mapping[str, bytes], stderr: str) -> Absence:
    if not (path := next(filter(_SEARCHED.search, pages), None)):
        return Absence(f"it is at {next(iter(pages), 'no path')}, and Codex looks only in .agents/skills")
    if pages[path]:
        return Absence("its SKILL.md is a symlink; use the file itself, or link the whole folder")
    settings = files.get(path.replace("SKILL.md", "agents/openai.yaml"), b"")
    if files[path].startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return Absence("its SKILL.md starts with a byte-order mark; save it as UTF-8 without one")
    if complaint := re.search(rf"(?:{'|'.join(map(re.escape, pages))}): (.+)", stderr):
        return Absence(f"its front matter is bad ({complaint[1]})")
    if re.search(rb"^[^#\n]*allow_implicit_invocation\W+false", settings, re.MULTILINE | re.IGNORECASE):
        cause = "implicit use is switched off, by `allow_implicit_invocation: false` in its agents/openai.yaml"
        return Absence(cause, "manual")
    if path.split("/")[-2].startswith("."):
        return Absence("its folder's name starts with a dot")
    return Absence("it is not in the list that the model gets, as happens when there are too many skills")
