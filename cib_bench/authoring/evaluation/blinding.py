"""Takes out of a trial's calls and answer what would tell the judge that the agent had read a skill."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from msgspec import Struct

from cib_bench.authoring.calls import commands_of
from cib_bench.formats.evidence import Step
from cib_bench.formats.workspace import Watch
from cib_bench.trials.output_lines import shown_lines
from cib_bench.trials.trial import archived

_SHORTEST_LINE, _LINES_OF_A_READ = 12, 4
"""Fewer or shorter lines than these may be in a skill and in the work by chance."""
_WORD_SO_FAR = r"""(?<![^\s"'`=])[^\s"'`=]*"""
_IN_A_SKILL = r"(?:\.(?:agents|claude|codex)/(?:skills|plugins)|<trial>/(?:agent|plugins)|<agent>)"
_SKILL_FOLDER = re.compile(rf"{_WORD_SO_FAR}{_IN_A_SKILL}(?:/(?:[\w.:-]+/)*?skills)?/[\w.:-]+")
_LOOKS = re.compile(r"\s*\(?\s*(?:\S*/)?(?:cd|cat|sed|head|tail|nl|less|more|ls|find|rg|grep|wc|awk|tree|file|stat)\s")
_LOOKING_TOOLS = ("Read", "Glob", "Grep", "view_image")
_SKILL_FILE = re.compile(r"SKILL\.md|\w\.skill\b")
_SEPARATOR = re.compile(r"&&|\|\||;|\n")
_FLOWS = re.compile(r"<\w+>|\d?>\s*(?:&\d|/dev/null)")
"""What has a `>` and writes no file."""
_SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=\w))+[.!?]?")
_USE = r"\b(?P<verb>us(?:e|ed|ing)|follow(?:s|ed|ing)?|load(?:ed|ing)?|appl(?:y|ied|ying)|per) "
_MOST_IDLE_WORDS = 3
"""A sentence with no more than these beside its mention of the skill says nothing else."""


class ShownCall(Struct, frozen=True):
    input: str
    output: str


def without_skill_paths(text: str) -> str:
    return _SKILL_FOLDER.sub("tools", text)


def without_credit(answer: str, skill: str) -> str:
    """Return the answer with no word of having used the skill. What else such a sentence says is kept to be graded."""
    name = rf"[`*$/]*(?:[\w-]+:)?{re.escape(skill.rpartition(':')[2])}[`*]*"
    credit = re.compile(rf"{_USE}(?:(?:the |my |your )?{name}|the) skill\b(?!'s)", re.IGNORECASE)

    def cleaned(sentence: re.Match[str]) -> str:
        rest, mentions = credit.subn("", sentence[0])
        if mentions and len(re.findall(r"[\w']+", rest)) <= _MOST_IDLE_WORDS:
            return ""
        return credit.sub(r"\g<verb> the usual approach", sentence[0])

    return _SENTENCE.sub(cleaned, answer)


def blinded(step: Step, skill_lines: frozenset[str]) -> ShownCall | None:
    """Return the call without its reads of skills, or None if it is nothing else. A run of a skill's script is work."""
    if step.skill or step.tool == "prompt":
        return None
    given = "\n".join(commands_of(step))
    parts = [part for part in _SEPARATOR.split(given) if part.strip()]
    reads = list(_reads(parts, step.tool))
    if reads and len(reads) == len(parts):
        return None
    for read in map(re.escape, reads):
        given = re.sub(rf"{read}(?:{_SEPARATOR.pattern})|(?:{_SEPARATOR.pattern})?{read}", "", given, count=1)
    runs_a_script = any(map(_SKILL_FOLDER.search, parts)) and not all(_LOOKS.match(part) for part in parts)
    output: list[str] = []
    for is_a_skills, group in groupby(shown_lines(step.output), lambda line: _unnumbered(line) in skill_lines):
        lines = list(group)
        telling = sum(len(_unnumbered(line)) >= _SHORTEST_LINE for line in lines)
        if not is_a_skills or telling < (1 if reads else _LINES_OF_A_READ):
            named = (line for line in lines if not _SKILL_FILE.search(line))
            output += (line for line in named if (runs_a_script and not reads) or not _SKILL_FOLDER.search(line))
    return ShownCall(*(without_skill_paths(text).strip() for text in (given, "\n".join(output))))


def _reads(parts: Sequence[str], tool: str) -> Iterator[str]:
    """Yield the commands that only look at a skill, by its path or after a `cd` into it."""
    is_inside = False
    for part in parts:
        names_one = bool(_SKILL_FOLDER.search(part) or _SKILL_FILE.search(part))
        is_inside = names_one if part.split()[0] == "cd" else is_inside
        only_looks = (tool in _LOOKING_TOOLS or _LOOKS.match(part)) and ">" not in _FLOWS.sub("", part)
        if only_looks and (names_one or is_inside):
            yield part


@lru_cache(maxsize=4)
def lines_of_skills(archive: bytes, skills: tuple[Watch, ...]) -> frozenset[str]:
    folders = tuple(f"{path.rpartition('/')[0]}/" for skill in skills for path in skill.paths or ())
    pages = archived(archive, lambda place: place.startswith(folders) and place.endswith(".md"))
    lines = (line for _, content, _ in pages for line in content.decode(errors="replace").splitlines())
    return frozenset(map(_unnumbered, lines))


def _unnumbered(line: str) -> str:
    return re.sub(r"^(?:\S+\.md[:-])?\s*\d+[\t\u2192:-]|^\S+\.md:", "", line).strip()
