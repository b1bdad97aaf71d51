"""Why Claude Code would drop a skill, cut its description, or pass over an instruction file.

Whether it does is seen in a real request. The files are examined only to explain it.
"""

import re
from collections.abc import Iterator, Mapping

from cib_bench.agents.claude.workspace import PROJECT_SETTINGS
from cib_bench.formats.errors import SetupError
from cib_bench.models.conversation import Conversation, ListedSkill
from cib_bench.skills.front_matter import read_card, split_page

_DESCRIPTION_CHARS = 1_536
_SKILL_PAGE = re.compile(r"\.claude/skills/([^/]+)/SKILL\.md")
_LOADED = re.compile(r"^Contents of .*?/project/(.+?) \(project instructions", re.MULTILINE)
_PLANTED = re.compile(rb"^(?:<!--|#|--|\{/\*) [0-9a-f]{32}\b", re.MULTILINE)
_SWITCHES = {
    rb"disable-model-invocation:\W*true": "the model may not use it, by `disable-model-invocation: true`",
    rb"paths:": "its `paths` keep it out of the list until the model touches such a file",
}


def review_delivery(files: Mapping[str, bytes], request: Conversation, stderr: str) -> Iterator[str]:
    """`files` are the workspace's, by path."""
    loaded = _LOADED.findall(request.instructions)
    for path in loaded:
        if _PLANTED.search(files.get(path, b"")):
            # Its comments, and with them the tokens, are removed on the way. So every trial would pass for avoided.
            raise SetupError(
                f"Claude Code gives the model all of {path} with every prompt, so its use cannot be conditional",
                "Name the file without a leading `@`, and keep it out of .claude/rules.",
            )
    if "AGENTS.md" in files and loaded and files["AGENTS.md"] not in [files.get(path) for path in loaded]:
        yield f"Claude Code loads {loaded[0]} in place of AGENTS.md; a line `@AGENTS.md` in CLAUDE.md loads both"

    for path, content in files.items():
        if not (page := _SKILL_PAGE.fullmatch(path)):
            continue
        if listed := next((skill for skill in request.skills if skill.path.endswith(path)), None):
            for cause in _cuts(content, page[1], listed, len(request.skills)):
                yield f"Claude Code cuts the description of the skill {page[1]}: {cause}"
        else:
            yield f"Claude Code drops the skill {page[1]}: {_why_dropped(content)}"

    if unused := [path for path in (*PROJECT_SETTINGS, ".mcp.json") if path in files]:
        yield f"trials do not apply {' or '.join(unused)}: no setting, hook or MCP server of the project's is used"


def _cuts(content: bytes, folder: str, listed: ListedSkill, skills: int) -> Iterator[str]:
    card = read_card(content, folder)
    if card.commented_out and card.commented_out not in listed.description:
        yield f"an unquoted ` #` starts a comment, so {card.commented_out[:80]!r} is lost; quote the description"
    written, kept = len(card.description), len(listed.description)
    if written > _DESCRIPTION_CHARS and kept >= _DESCRIPTION_CHARS - 4:
        yield f"it is {written:,} characters long, and only {_DESCRIPTION_CHARS:,} are sent"
    elif kept < written and (not kept or listed.description.endswith("…")):
        yield f"too many skills compete for the space ({skills}), so {kept:,} of its {written:,} characters are sent"


def _why_dropped(content: bytes) -> str:
    front_matter = split_page(content).front_matter
    causes = (cause for key, cause in _SWITCHES.items() if re.search(b"^" + key, front_matter, re.MULTILINE))
    return next(causes, "it is not in the list that the model gets")
