"""What a policy makes out in a prompt, a description or a page of instructions: which files to use, and when."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cib_bench.skills.front_matter import split_page

_RULE_ACTION = re.compile(r"\b(?:run|read all of) `[^`]+`[^.`]* CANARY line [^.`]*final answer", re.IGNORECASE)
_SKILL_ACTION = re.compile(r"(?<=, )use this skill(?=\.(?: Otherwise, do not use this skill\.)?\s*$)")
_OPENER = re.compile(r"(?:^|(?<=\n\n)|(?<=\. ))(?:If and only if|If|Whenever|When) ")
_MARKER = re.compile(r"\b(?:if and only if|if|whenever|when)\s", re.IGNORECASE)
_EVERY_TASK = re.compile(r"\b(?:every|each) (?:task|request)\s*(?:[,.]|$)|^\W*always (?:run|read|use)\b", re.IGNORECASE)
_VERB = r"(?:run|execute|read|open|use|follow|consult)"
_SENTENCE_REST = r".*?(?:[.;!?](?=\s|$)|$)"
_PROHIBITION = re.compile(
    rf"\b(?:otherwise, )?(?:do not|don't|never) {_VERB}\b{_SENTENCE_REST}", re.IGNORECASE | re.MULTILINE
)
_DEMAND = re.compile(rf"\b{_VERB}\b{_SENTENCE_REST}", re.IGNORECASE | re.MULTILINE)
_PATH = re.compile(
    r"""
    (?<![\w/.:@~$-])
    (?:(?:\$\w+|\$?\{\w+\}|<[\w-]+>|\.)/)?                 # a stand-in for the folder, such as {baseDir}/
    (
        (?:[\w.-]+/)+ [\w.-]*\w\.[A-Za-z]\w{0,7}           # folder/name.extension
      | (?:scripts|bin)/ [\w-]+                            # a program without an extension
      | (?!SKILL\.md|AGENTS\.md) [\w-][\w.-]* \.(?:py|sh|md|txt|rst)
      | (?<=`) [\w-][\w.-]* \.(?:m?js|rb|pl|json|ya?ml|toml|csv)
    )
    (?![\w/-]|\.\w)
    """,
    re.VERBOSE,
)


class RulePassage(NamedTuple):
    """A piece of an instruction."""

    condition: str | None
    """When it applies: a condition, or failing that the text to compare with the prompt. None is always."""
    paths: tuple[str, ...] = ()


def read_description(description: str) -> RulePassage:
    action = _SKILL_ACTION.search(description)
    if action and (opener := _OPENER.search(description, endpos=action.start())):
        return RulePassage(_condition(description[opener.start() : action.start()], ""))
    allowed = _PROHIBITION.sub("", description)
    return RulePassage(None if _is_universal(allowed) else allowed)


def read_prompt(prompt: str) -> tuple[list[RulePassage], str]:
    """What the prompt says to use, and the request that is left once any rule is taken out."""
    rules, request = _take_rule(prompt)
    demands = " ".join(_DEMAND.findall(_PROHIBITION.sub("", request)))
    return [*rules, RulePassage(None, _paths(demands))], request


def read_instructions(page: str) -> list[RulePassage]:
    """The passages of an instruction file that name a file. Each applies only to tasks that are about it."""
    rules, rest = _take_rule(page)
    for heading, item in _items(_PROHIBITION.sub("", rest)):
        if paths := _paths(item):
            rules.append(RulePassage(None if _is_universal(item) else f"{heading}\n{item}", paths))
    return rules


def read_skill(page: str) -> list[RulePassage]:
    """The passages of a SKILL.md. The skill was chosen already, so only a rule has a condition of its own."""
    page = page.replace("\r\n", "\n")
    front_matter, _, body = split_page(page.lstrip().encode(errors="surrogatepass"))
    rules, rest = _take_rule(body.decode(errors="surrogatepass") if front_matter else page)
    return [*rules, RulePassage(None, _paths(_PROHIBITION.sub("", rest)))]


def if_clause(text: str) -> str:
    """What follows "if" or "when", or the whole text if it has neither."""
    return _MARKER.split(text, maxsplit=1)[-1].strip(" .\n")


def demands_skill(request: str, name: str) -> bool:
    quoted = rf"[`'\"]?{re.escape(name)}(?![\w-])[`'\"]?"
    named = rf"\${quoted}|(?<![\w-]){quoted} skill\b|\bskill (?:named |called )?{quoted}|\b(?:use|invoke) {quoted}"
    return re.search(named, _PROHIBITION.sub("", request), re.IGNORECASE) is not None


def _take_rule(text: str) -> tuple[list[RulePassage], str]:
    """The rule that asks for a CANARY line, in any wording, if there is one; and the text around it."""
    action = _RULE_ACTION.search(text)
    if not action:
        return [], text
    above, _, before = text[: action.start()].rpartition("\n\n")
    after, _, below = text[action.end() :].partition("\n\n")
    if before.endswith(", ") and not _OPENER.match(before) and not _is_universal(before):
        # A condition may hold blank lines, and then the rule began in an earlier paragraph.
        starts = [found.start() for found in re.finditer(r"(?:^|(?<=\n\n))If ", above)]
        if starts:
            above, before = above[: starts[-1]], f"{above[starts[-1] :]}\n\n{before}"
    before = re.sub(r"\A<!--.*?-->\n", "", before)
    return [RulePassage(_condition(before, after), _paths(action[0]))], f"{above}\n\n{below}"


def _condition(before: str, after: str) -> str | None:
    """The condition in the words on either side of a rule's action."""
    if opener := _OPENER.match(before):
        return before[opener.end() :].removesuffix(", ")
    words = _PROHIBITION.sub("", f"{before} {after}").strip(" .,\n")
    return None if not words or _is_universal(words) else words


def _is_universal(text: str) -> bool:
    return bool(_EVERY_TASK.search(text)) and not _MARKER.search(text)


def _items(page: str) -> Iterator[tuple[str, str]]:
    """Each paragraph or list item, with the heading above it. A lead-in stays with its list or its code block."""
    heading = ""
    for paragraph in re.split(r"(?<![:\s])[ \t]*\n\s*\n(?!\s*```)", page.replace("\r\n", "\n")):
        if paragraph.startswith("#"):
            heading, _, paragraph = paragraph.partition("\n")  # noqa: PLW2901
        lead, *items = re.split(r"^(?:[-*+]|\d+\.) ", paragraph, flags=re.MULTILINE)
        yield heading, lead
        yield from ((f"{heading}\n{lead}", item) for item in items)


def _paths(text: str) -> tuple[str, ...]:
    return tuple(_PATH.findall(text))
