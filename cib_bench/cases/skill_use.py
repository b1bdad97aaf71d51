"""Finds the assertions that are about a skill's own use, which only the arm with the skill can meet.

A judge is shown no read of a skill, so a sentence that says only that becomes exact. In doubt, a sentence that speaks
of the skill or its files is kept out of the gain, where it would make any skill look helpful.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath

import regex
from msgspec.structs import replace

from cib_bench.cases.skill_names import SkillNames, bare_name, folder_name
from cib_bench.formats import limits
from cib_bench.formats.assertions import OutputAssertion
from cib_bench.formats.js_regex import compile_js
from cib_bench.formats.rules import EventPattern, WrittenRule, each_of
from cib_bench.skills.discovery import Skill
from cib_bench.skills.folders import PAGE, relative, walk

_WHO = r"(?:the )?(?:(?:agent|assistant|model|claude|codex) )?"
_NOT = r"(?P<not>not |never )?"
_HOW = r"(?:(?:correctly|successfully|first) )?"
_DOES = rf"{_WHO}(?:(?:should|must|does|did|do) )?{_NOT}{_HOW}"
_OPENS = r"(?:reads?|(?:load|open|trigger|select|consult)(?:s|ed)?|(?:activat|invok|us)(?:e|es|ed))"
_FIRES = r"(?:trigger(?:s|ed)?|(?:activat|fir)(?:e|es|ed))"
_OPENED = r"(?:read|loaded|opened|triggered|selected|consulted|activated|invoked|used|fired)"
_WHY = (
    r"(?: (?:before (?:answering|responding|replying|(?:providing|giving) \w+)"
    r"|(?:to (?:understand|learn)|for (?:this|the|an?)|in response to|from the)"
    r"(?: (?!and |but |or |then |before |only )[\w'-]+)+))?"
)
"""An ending that demands nothing more."""
_WHAT = r"(?:the |this |its )?(?P<what>[\w./:$-]+(?:'s)?(?: skill(?:'s)?)?(?: skill\.md)?(?: file)?)"
_ONLY_OPENING = [
    re.compile(each, re.IGNORECASE)
    for each in (
        rf"{_DOES}{_OPENS}(?: \(\w+\)| or {_OPENS})? {_WHAT}{_WHY}",
        rf"{_WHAT} (?:is|was|gets|should|must) {_NOT}(?:be )?{_HOW}{_OPENED}{_WHY}",
        rf"{_WHAT} (?:(?:should|must|does|did) )?{_NOT}{_FIRES}{_WHY}",
        rf"(?P<what>){_DOES}{_FIRES} (?:on|for|from) (?:[\w'-]+ ){{0,6}}(?:phrasing|wording)",
    )
]
_ONLY_RUNNING = re.compile(
    rf"{_WHO}(?:(?:should|must) )?{_HOW}(?:runs?|ran|call(?:s|ed)?|(?:execut|invok)(?:e|es|ed)) (?:the )?"
    r"(?:(?:python3?|bash|sh|node) )?(?P<what>[\w./-]+)(?: script)?",
    re.IGNORECASE,
)
_ANY_SKILL = re.compile(
    r"\b(?:(?:the|this|its|that) skill\b(?!s)|skill's|skill[- ](?:content|guidance|instructions|docs|documentation)"
    r"|skill\.md|skill tool|the bundled)|^skill\b"
    rf"|\b(?:{_OPENS}|{_OPENED}|(?:read|load|activat|invok|trigger)ing) (?:[\w/-]+ ){{0,3}}skills?\b"
    rf"|\bskills? (?:[\w-]+ ){{0,3}}(?:{_OPENED}|triggers?|activates?|fires?)\b",
    re.IGNORECASE,
)
_A_PRODUCT = re.compile(
    r"\b(?:generated|created|new|target|resulting) (?:skill\.md|skill(?: skill\.md)?)", re.IGNORECASE
)
"""A skill that the agent was asked to write."""
_A_REFERENCE = re.compile(r"\breferences/[\w./-]+\.md")
_PATH = re.compile(r"[\w./-]*\w\.\w+|[\w.-]+/[\w./-]*\w")
_EVERYDAY_NAMES = {"readme", "index", "main", "setup", "package", "requirements", "config", "__init__", "app"}


class SkillUse:
    def __init__(self, skill: Skill, names: SkillNames, turns: Sequence[str]) -> None:
        self._skill, self._names, self._prompt = skill, names, "\n".join(turns)
        own = {bare_name(skill.name), folder_name(skill.folder)}
        # A name of one word, such as `launch`, is most often just that word.
        spelled = (
            re.escape(name) if "-" in name else rf"(?:[/$`]{re.escape(name)}|{re.escape(name)}(?=`? skill))"
            for name in own
        )
        self._name = re.compile(rf"(?<![\w-])(?:{'|'.join(spelled)})(?![\w-]|\.\w)", re.IGNORECASE)

    def sorted_out(self, assertion: OutputAssertion) -> OutputAssertion:
        """Return it as it is to be graded."""
        if assertion.is_sentence:
            return self._sentence(assertion)
        rule, search = assertion.rule, assertion.search
        if rule and rule.then and rule == WrittenRule(then=EventPattern(run=rule.then.run)):
            script = self._file(rule.then.texts[0]) if len(rule.then.texts) == 1 else None
            if script and "/" in rule.then.texts[0]:
                return replace(assertion, rule=None, script=script, with_only=True)
        commands = each_of(rule.demand.succeeds) if rule else ()
        for path in (path for command in commands for path in _PATH.findall(command)):
            if "/" in path and path == self._file(path) and path not in self._prompt:
                return replace(assertion, rule=None, unknown=f"its command needs the skill's own {path}, not the work")
        texts = [text for _, pattern in (rule.clauses() if rule else ()) for text in pattern.texts]
        if search:
            patterns = (search.pattern, *(call.input for call in search.calls))
            texts = [re.sub(r"\\(?=[./-])", "", each.source) for each in patterns if each and not search.files]
        is_about_it = any(self._name.search(text) or PAGE in text or self._names_a_file(text) for text in texts)
        is_opening = bool(rule) and self._skill.name in texts
        return (
            replace(assertion, with_only=True)
            if is_about_it or is_opening or self._is_met_by_reading(assertion)
            else assertion
        )

    def script_runs(self, written: str) -> OutputAssertion:
        return OutputAssertion(text=f"The agent ran {written}.", script=self._file(written) or written, with_only=True)

    def _sentence(self, assertion: OutputAssertion) -> OutputAssertion:
        text = " ".join(re.sub(r"[`*\"]", "", assertion.text).replace("n't ", " not ").split()).rstrip(".")
        for found in filter(None, (each.fullmatch(text) for each in _ONLY_OPENING)):
            if opened := self._opened(found["what"] or "skill", text):
                event = EventPattern(opened=opened)
                rule = WrittenRule(never=event) if found["not"] else WrittenRule(then=event)
                return replace(assertion, rule=rule, with_only=True)
        if (ran := _ONLY_RUNNING.fullmatch(text)) and (script := self._own_file(ran["what"])):
            return replace(assertion, script=script, with_only=True)
        own = _A_PRODUCT.sub("work", text)
        is_about_it = _ANY_SKILL.search(own) or self._name.search(assertion.text) or self._names_a_file(own)
        names_a_reference = own == text and _A_REFERENCE.search(text)
        return replace(assertion, with_only=True) if is_about_it or names_a_reference else assertion

    def _opened(self, what: str, sentence: str) -> str | None:
        """Return the name of the skill, or the path of the skill's document, that the words stand for."""
        word, *rest = what.replace("'s", "").removesuffix(" file").split()
        if word.lower() in ("skill", "skill.md"):
            return self._skill.name
        if skill := self._names.find(word, os.fspath(self._skill.folder / PAGE)):
            # `Uses react-query` may be about a library, which its skill is named after.
            is_a_skill = rest or word.endswith(PAGE) or re.search(r"activat|trigger|\bfire", sentence, re.IGNORECASE)
            is_called = "-" in word and re.search(r"invok|select|load|read", sentence, re.IGNORECASE)
            return skill.name if is_a_skill or is_called else None
        is_read = re.search(r"\b(?:read|load|open|consult)", sentence, re.IGNORECASE)
        return self._own_file(word) if is_read and not rest and word.endswith(".md") else None

    def _names_a_file(self, text: str) -> bool:
        return any(map(self._own_file, _PATH.findall(text)))

    def _own_file(self, written: str) -> str | None:
        """A bare name counts only if the work would have no such file of its own."""
        path = self._file(written)
        if not path or "/" in written:
            return path
        is_everyday = PurePosixPath(written).stem.lower() in _EVERYDAY_NAMES or written in self._prompt
        is_guidance = path.startswith(("scripts/", "bin/")) or path.endswith(".md")
        return path if is_guidance and not is_everyday else None

    def _file(self, written: str) -> str | None:
        """Return the path, from the skill's folder, of its file that has this path or this name."""
        written = written.removeprefix("./")
        fitting = (
            path for path in self._files if f"/{written}".endswith(f"/{path}") and ("/" in path or path == written)
        )
        named = (path for path in self._files if "/" not in written and path.endswith(f"/{written}"))
        return next(fitting, None) or next(named, None)

    @cached_property
    def _files(self) -> list[str]:
        files = []
        for listing in walk(self._skill.folder, lambda _: None):
            listing.folders[:] = [name for name in listing.folders if name != "evals"]
            files += [relative(listing.folder / name, self._skill.folder) for name in listing.files]
        return files

    def _is_met_by_reading(self, assertion: OutputAssertion) -> bool:
        """Whether it searches all that the agent was shown for something that the skill's page has."""
        pattern = assertion.search.pattern if assertion.search and assertion.search.of == "trace" else None
        clauses = assertion.rule.clauses() if assertion.rule else ()
        seen = [text for _, each in clauses if each.saw for text in each.texts]
        if not pattern and not seen:
            return False
        with suppress(OSError, TimeoutError):
            page = (self._skill.folder / PAGE).read_text("utf-8", "replace")
            if pattern:
                return compile_js(pattern.source, pattern.js_flags).search(page, limits.PATTERN_SECONDS)
            return any(regex.search(each, page, regex.MULTILINE, timeout=limits.PATTERN_SECONDS) for each in seen)
        return True
