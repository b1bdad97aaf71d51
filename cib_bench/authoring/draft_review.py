"""Sorts a model's rules and tasks into those that a config can hold, and the sentences that stay unchecked."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from cib_bench.authoring.draft import prompt_fault
from cib_bench.authoring.exactness import doubts, left_over
from cib_bench.authoring.sentences import Sentence
from cib_bench.check.cases import DRAFTED
from cib_bench.config.records import TaskCase
from cib_bench.formats.errors import InputError, shown
from cib_bench.formats.rule_faults import rule_faults
from cib_bench.formats.rules import EventPattern, WrittenRule, holds_quote
from cib_bench.formats.text import as_read
from cib_bench.formats.yaml_file import Places
from cib_bench.project.copies import Copy
from cib_bench.project.folders import CopiedFile
from cib_bench.project.rule_targets import project_files, watch_targets
from cib_bench.system.secrets import MASK

UncheckedKind = Literal["not_exact", "passed_over", "no_instruction"]

_NOWHERE = Places("", {(): 0})
_PATH = re.compile(r"(?<![\w./:-])(?:[\w.-]+/)+[\w-]+\.\w+")


class UncheckedSentence(Struct, frozen=True, kw_only=True):
    """A sentence that no rule of the draft checks, or none in full."""

    file: str
    line: int
    text: str
    kind: UncheckedKind
    causes: list[str] = []
    attempts: list[str] = []
    """The rules that the model wrote for it and that were not taken, each as JSON."""


class RulesAnswer(Struct):
    """Its items are read one by one, so that a bad one costs only itself."""

    rules: list[dict[str, Any]]
    tasks: list[Any] = []
    unchecked: list[Any] = []
    no_instruction: list[Any] = []


class _Citation(Struct):
    sentences: list[int]
    name: str = ""
    exact: bool = False
    cause: str = ""


class _WrittenTask(Struct):
    prompt: str
    name: str = ""
    history: list[str] = []
    compact: bool = False
    succeeds: str | None = None
    files: list[str] = []
    exercises: list[str] = []


class DraftReview:
    """It runs nothing that the model wrote."""

    def __init__(
        self, sentences: Sequence[Sentence], copy: Copy, page: CopiedFile, warn: Callable[[str], None]
    ) -> None:
        self._sentences, self._copy, self._page, self._warn = sentences, copy, page, warn
        self.rules: dict[str, WrittenRule] = {}
        self.tasks: list[TaskCase] = []
        self.exercised: set[str] = set()
        self._files = project_files(copy)
        self._folders = {path[: slash.start()] for path in self._files for slash in re.finditer("/", path)}
        self._rules_of: defaultdict[int, list[WrittenRule]] = defaultdict(list)
        self._causes: defaultdict[int, list[str]] = defaultdict(list)
        self._attempts: defaultdict[int, list[str]] = defaultdict(list)
        self._dismissed: set[int] = set()

    def take(self, answer: RulesAnswer) -> None:
        names = {str(written.get("name")): self._take_rule(written) for written in answer.rules}
        for written in answer.unchecked:
            if citation := self._citation(written):
                for at in citation.sentences:
                    self._causes[at].append(f"the model says: {citation.cause or 'it cannot be checked'}")
        self._dismissed.update(at for at in answer.no_instruction if isinstance(at, int))
        for written in answer.tasks:
            try:
                self._take_task(msgspec.convert(written, _WrittenTask), names)
            except (msgspec.ValidationError, InputError) as error:
                self._warn(f"a task is left out: {error}")

    def unchecked(self) -> Iterator[UncheckedSentence]:
        for at, sentence in enumerate(self._sentences):
            causes, rules = self._causes[at], self._rules_of[at]
            if rules and not causes:
                causes = [f"no rule is about {shown(span)}" for span in left_over(sentence, rules)]
            if not causes and (rules or sentence.kind == "heading"):
                continue
            unused: UncheckedKind = "no_instruction" if at in self._dismissed else "passed_over"
            yield UncheckedSentence(
                file=sentence.file,
                line=sentence.line,
                text=sentence.text,
                kind="not_exact" if causes else unused,
                causes=[*(["only a part of it has a rule"] if rules else []), *dict.fromkeys(causes)],
                attempts=self._attempts[at],
            )

    def _citation(self, written: object) -> _Citation | None:
        try:
            citation = msgspec.convert(written, _Citation, strict=False)
        except msgspec.ValidationError as error:
            self._warn(f"a part of the answer is left out: {error}")
            return None
        if not citation.sentences or not all(0 <= at < len(self._sentences) for at in citation.sentences):
            self._warn(f"{shown(citation.name or citation.cause)} is left out, since the file has no such sentence")
            return None
        return replace(citation, sentences=sorted(set(citation.sentences)))

    def _take_rule(self, written: dict[str, Any]) -> str | None:
        """Return the rule's name in the config, if it is taken."""
        if not (citation := self._citation(written)):
            return None
        body = {key: value for key, value in written.items() if key not in _Citation.__struct_fields__}
        name, cited = _free_name(citation.name or "rule", self.rules), citation.sentences
        try:
            rule = msgspec.convert({"quote": self._quote(cited), **body}, WrittenRule)
            rule = replace(rule, **{clause: self._without_absent_kinds(each) for clause, each in rule.clauses()})
            causes = self._faults(name, rule) or list(doubts(rule, cited, self._sentences))
        except msgspec.ValidationError as error:
            causes = [f"the rule is malformed: {error}"]
        if not citation.exact:
            causes.insert(0, f"the model says: {citation.cause or 'its rule is not exact'}")
        if causes:
            for at in cited:
                self._causes[at] += causes
            self._attempts[cited[0]].append(msgspec.json.encode(body).decode())
            return None
        name = next((other for other, same in self.rules.items() if same == rule), name)
        self.rules[name] = rule
        for at in cited:
            self._rules_of[at].append(rule)
        return name

    def _without_absent_kinds(self, pattern: EventPattern) -> EventPattern:
        """Drop a glob such as `*.tsx` if there is no such file. Models add them, and a check would warn of it."""
        kinds = {f"*{posixpath.splitext(path)[1]}" for path in self._files}
        kept = tuple(glob for glob in pattern.files if glob in kinds or not re.fullmatch(r"\*\.\w+", glob))
        if not kept or kept == pattern.files:
            return pattern
        return replace(pattern, changed=kept) if pattern.changed else replace(pattern, within=kept)

    def _quote(self, cited: Sequence[int]) -> str:
        """Return the last of the sentences, with those of them that lead up to it without a gap."""
        prose = (at for at in reversed(cited) if self._sentences[at].kind == "prose")
        first = last = next(prose, cited[-1])
        while first - 1 in cited and self._sentences[first - 1].kind == "prose":
            first -= 1
        return " ".join(each.text for each in self._sentences[first : last + 1])

    def _faults(self, name: str, rule: WrittenRule) -> list[str]:
        """Return what a check would refuse or warn of."""
        faults = [str(problem) for problem in rule_faults({name: rule}, _NOWHERE)]
        if any(MASK in text for _, pattern in rule.clauses() for text in pattern.texts):
            faults.append("it holds a masked secret")
        if not faults:
            try:
                watch_targets(self._copy, {name: rule}, [self._page], _NOWHERE, faults.append)
            except InputError as error:
                faults += map(str, error.problems)
        return [fault.removeprefix(f"instruction.rules.{name}").lstrip(".: ") for fault in faults]

    def _take_task(self, task: _WrittenTask, names: dict[str, str | None]) -> None:
        exercised = set(filter(None, map(names.get, task.exercises)))
        if task.exercises and not exercised:
            return  # It would be paid for in every check, for the sake of rules that are not there.
        turns = [turn.strip() for turn in (*task.history, task.prompt)]
        if fault := next(self._task_faults(task, turns), None):
            raise InputError(f"{shown(task.prompt)}, since {fault}")
        self.exercised |= exercised
        self.tasks.append(
            TaskCase(
                label=_free_name(DRAFTED + (task.name or "task"), [each.label for each in self.tasks]),
                prompt=turns[-1],
                history=tuple(turns[:-1]),
                compact=task.compact and bool(task.history),
                succeeds=(task.succeeds or "").strip() or None,
            )
        )

    def _task_faults(self, task: _WrittenTask, turns: Sequence[str]) -> Iterator[str]:
        yield from filter(None, map(prompt_fault, turns))
        if task.succeeds and (MASK in task.succeeds or not " ".join(task.succeeds.split()).isprintable()):
            yield "its `succeeds` is not plain text"
        said = " ".join(turns)
        known = {*self._files, *self._folders}
        missing = [path for path in task.files if posixpath.normpath(path) not in known]
        # A task may make a file, so only the folder of any other path has to be there.
        folders = (posixpath.dirname(posixpath.normpath(path)) for path in _PATH.findall(said))
        missing += [path for path in folders if path and not any(f"/{each}".endswith(f"/{path}") for each in known)]
        yield from (f"the project has no {shown(path)}" for path in missing)
        if any(holds_quote(said, rule.quote or "") for rule in self.rules.values()):
            yield "it repeats a rule, which the agent should get from the file"
        if any(as_read(each.prompt) == as_read(turns[-1]) and each.history == tuple(turns[:-1]) for each in self.tasks):
            yield "it is there already"


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9._-]+", "-", text.lower()).strip("._-")[:56] or "rules"


def _free_name(wanted: str, taken: Collection[str | None]) -> str:
    names = (slug(wanted) + (f"-{number}" if number > 1 else "") for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)
