"""What a case file says, whatever its format: rows with their keys understood, and their skills not yet looked up."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

from cib_bench.cases.attached import WrittenFile
from cib_bench.cases.keys import CaseKeys, folded, is_plain_truth, names_no_skill, truth_of
from cib_bench.formats import limits
from cib_bench.formats.errors import InputError, Problem, nearest, shown

_LABEL_CHARS = 80
_FOR_EVAL = "run them with `cib eval`, or label those that are to be checked"
_ALTERNATIVES = re.compile(r"\||\sor\s")
_BETWEEN_NAMES = re.compile(rf"[,;]|{_ALTERNATIVES.pattern}")
_USUAL_LISTS = [f"should_{no}{end}" for no in ("", "not_") for end in ("trigger", "fire", "trigger_prompts")]


class NotCasesError(InputError):
    """The file holds no trigger cases for these skills. That stops a check only if the user named the file."""


class OuterKeys(NamedTuple):
    """What the keys around a row say of it."""

    skill: str | None = None
    heading: str | None = None
    """An unknown key above the row, which may be a skill's name or a group's."""
    answer: bool | None = None
    expected: tuple[str, ...] | None = None
    files: tuple[WrittenFile, ...] = ()


class WrittenCase(NamedTuple):
    prompt: str
    label: str | None
    history: tuple[str, ...]
    file: str
    line: int
    answer: bool | None = None
    """Whether `skill` should trigger. Without a `skill`, it speaks of the skill that the file is for."""
    skill: str | None = None
    skill_is_inherited: bool = False
    heading: str | None = None
    expected: tuple[str, ...] | None = None
    """All the skills that should trigger. Empty for none, and None if the row does not say."""
    vague_key: str | None = None
    """The key of `expected`, if it may hold something other than skills."""
    any_of: tuple[str, ...] = ()
    """Outcomes of which each one is right."""
    avoid: tuple[str, ...] = ()
    allows_others: bool = False
    """Whether its format says that skills which the row does not name may fire too."""
    files: tuple[WrittenFile, ...] = ()


class _RowError(Exception):
    pass


class CaseSheet:
    """Collects the rows of one file, and what is wrong with them."""

    def __init__(self, name: str, keys: CaseKeys) -> None:
        self.name, self.keys = name, keys
        self.rows: list[WrittenCase] = []
        self.faults: list[Problem] = []
        self.warnings: list[Problem] = []
        self.unlabelled: list[int] = []
        """The lines of prompts that are left out for want of a label."""
        self.output_advice = ""
        """What to do with its cases that judge only the output, if it has any."""
        self.has_named_format = False
        self.guessed_key: str | None = None
        """A key such as `expected`, whose true or false was taken to speak of triggering."""
        self._unused: dict[str, int] = {}
        self._output_lines: set[int] = set()
        self._other_turns: int | None = None
        self._setup: int | None = None

    def add(self, line: int, values: Mapping[str, object], scope: OuterKeys, keys_line: int | None = None) -> bool:
        """Takes a row whose values are text, None, lists or dicts. False if nothing says what should trigger."""
        cells = _Cells(values, self.keys)
        try:
            labelled = self._add(line, cells, scope)
        except _RowError as error:
            self.refuse(line, str(error))
            return True
        for key in values if labelled else ():
            if key not in cells.used:
                self.note_unused(key, keys_line or line)
        return labelled

    def start_row(self, line: int, name: str, turns: Sequence[str]) -> WrittenCase:
        """Return a row with no labels yet, for the reader of a named format. Such a format may have long names."""
        return WrittenCase(turns[-1], name[:_LABEL_CHARS] or None, tuple(turns[:-1]), self.name, line)

    def pass_over(self, line: int, advice: str = _FOR_EVAL) -> None:
        """Note a case of a named format that judges only the output."""
        self.unlabelled.append(line)
        self.output_advice = advice

    def note_setup(self, line: int) -> None:
        self._setup = self._setup or line

    def close_list(self, unlabelled: list[int], length: int) -> None:
        """A row without a label among rows that have one is a slip, unless it is there to judge the output."""
        for line in unlabelled:
            if len(unlabelled) < length and line not in self._output_lines:
                self.refuse(line, "should_trigger: the key is missing, or has no value; add it, or delete the case")
            else:
                self.unlabelled.append(line)

    def note_unused(self, key: str, line: int) -> None:
        self._unused.setdefault(key, line)

    def refuse(self, line: int, cause: str) -> None:
        self.faults.append(Problem(cause, self.name, line))

    def warn(self, line: int | None, cause: str, file: str | None = None) -> None:
        self.warnings.append(Problem(cause, file or self.name, line))

    def all_warnings(self) -> list[Problem]:
        found = list(self.warnings)
        if self.guessed_key:
            cause = f"{shown(self.guessed_key)} is taken to say whether the skill should trigger"
            advice = "to be sure, name it in cases.fields.should_trigger"
            found.append(Problem(f"{cause}; {advice}", self.name))
        if self.unlabelled:
            cause = f"prompts that do not say what should trigger are left out: {len(self.unlabelled)}, from here on"
            advice = self.output_advice and f"; {self.output_advice}"
            found.append(Problem(cause + advice, self.name, min(self.unlabelled)))
        if self._other_turns:
            cause = "of the earlier turns only the user's are sent, and the agent gives its own replies"
            found.append(Problem(cause, self.name, self._other_turns))
        if self._setup:
            cause = "a case's setup commands are not run, so its trial lacks what they make"
            found.append(Problem(cause, self.name, self._setup))
        if self._unused:
            listed = ", ".join(map(_with_hint, list(self._unused)[: limits.PROBLEMS]))
            more = f" and {len(self._unused) - limits.PROBLEMS} more" if len(self._unused) > limits.PROBLEMS else ""
            cause = f"these keys are not used: {listed}{more}"
            found.append(Problem(cause, self.name, min(self._unused.values()) or None))
        return found

    def user_turns(self, turns: list[object], line: int) -> tuple[str, ...] | None:
        """The texts of the user's turns, or None if one of them has no text."""
        texts = [_text_of(turn) for turn in turns if _is_the_users(turn)]
        if len(texts) < len(turns):
            self._other_turns = self._other_turns or line
        return tuple(texts) if all(map(str.strip, texts)) else None

    def _add(self, line: int, cells: "_Cells", scope: OuterKeys) -> bool:
        row = WrittenCase("", None, (), self.name, line, heading=scope.heading)
        row = self._with_labels(row, cells, scope)
        if row.answer is None and row.expected is None and not row.any_of and not row.avoid:
            if cells.has("output"):
                self._output_lines.add(line)
                self.output_advice = _FOR_EVAL
            return False
        *history, prompt = self._turns(cells, line)
        label = cells.text("id").strip()
        if len(label) > _LABEL_CHARS:
            raise _RowError(f"the id has {len(label):,} characters, and may have {_LABEL_CHARS}")
        if scope.files:
            cells.take("files")
        self.rows.append(row._replace(files=scope.files, prompt=prompt, label=label or None, history=tuple(history)))
        return True

    def _turns(self, cells: "_Cells", line: int) -> tuple[str, ...]:
        turns = _as_turns(cells.take("history"))
        if cells.has("prompt") or not cells.has("turns"):
            if not cells.has("prompt"):
                raise _RowError("prompt: the key is missing; add it, or name it in cases.fields.prompt")
            if not (prompt := cells.text("prompt")).strip():
                raise _RowError("the prompt is blank; write one, or delete the case")
            turns = [*(turns or _as_turns(cells.take("turns"))), prompt]
        else:
            turns += _as_turns(cells.take("turns"))
            if not turns or not _is_the_users(turns[-1]):
                raise _RowError("the last turn must be the user's, since it is the one that is judged")
        if (texts := self.user_turns(turns, line)) is None:
            raise _RowError("a turn has no text; write each turn as text, or with a role and a content")
        return texts

    def _with_labels(self, row: WrittenCase, cells: "_Cells", scope: OuterKeys) -> WrittenCase:
        yes, no = cells.take("should_trigger"), cells.take("should_not_trigger")
        expected = scope.expected
        if cells.has("expected"):
            row, expected = _with_names(row, cells.take("expected"))
        if isinstance(yes, list):
            row, expected = _with_names(row, yes)
        if isinstance(no, list) or (isinstance(no, str) and truth_of(no) is None):
            row, no = row._replace(avoid=_skills_in(no)), None
        if any_of := _words_in(cells.take("any_of")):
            row = row._replace(any_of=tuple(dict.fromkeys([*(expected or ()), *row.any_of, *any_of])))

        answers = {scope.answer}
        if isinstance(no, str):
            answers.add(not truth_of(no))
        if cells.has("should_trigger") and not isinstance(yes, list):
            labelled = expected is not None or bool(row.any_of or row.avoid) or answers != {None}
            answers.add(None if labelled and not str(yes or "").strip() else _answer(yes))
        if {True, False} <= answers:
            raise _RowError("this case says both that it should trigger and that it should not")
        row = row._replace(answer=next(iter(answers - {None}), None), expected=expected)
        if expected is None and not row.any_of:
            row = self._with_vague_label(row, cells)
        return self._with_skill(row, cells, scope)

    def _with_vague_label(self, row: WrittenCase, cells: "_Cells") -> WrittenCase:
        for key, value in (*cells.all("vague"), *cells.all("skills"), *cells.all("kind")):
            truth = truth_of(value) if isinstance(value, str) else None
            if truth is not None:
                if row.answer is not None or (cells.has("output") and not _speaks_of_triggering(value)):
                    continue
                if not _speaks_of_triggering(value):
                    self.guessed_key = key
                cells.used.add(key)
                return row._replace(answer=truth)
            if self.keys.role(key) != "kind" and _may_be_names(value):
                row, names = _with_names(row, value, alternatives=folded(key) == "ok")
                cells.used.add(key)
                return row._replace(expected=names, vague_key=key)
        return row

    def _with_skill(self, row: WrittenCase, cells: "_Cells", scope: OuterKeys) -> WrittenCase:
        value = cells.take("skill")
        inherited = row._replace(skill=scope.skill, skill_is_inherited=True)
        if row.answer is None and row.expected is None and not row.any_of:
            if not cells.has("skill") or cells.has("output"):
                return inherited
            # A prompt with nothing but a skill beside it belongs to that skill.
            row, names = _with_names(inherited, value)
            return row._replace(expected=names)
        own = _skills_in(value)
        if len(own) > 1:
            raise _RowError("this names several skills, and should_trigger speaks of one; write a case for each")
        if own and scope.skill and scope.answer is False and row.expected is None:
            return inherited._replace(expected=own)  # Among one skill's negatives, it says whose prompt this is.
        return row._replace(skill=own[0]) if own else inherited


class _Cells:
    """A row's values by role. It notes which keys were asked for."""

    def __init__(self, values: Mapping[str, object], keys: CaseKeys) -> None:
        self._values, self._keys = values, keys
        self._by_role: dict[str | None, list[str]] = {}
        for key in values:
            self._by_role.setdefault(keys.role(key), []).append(key)
        self.used: set[str] = set()

    def has(self, role: str) -> bool:
        return role in self._by_role

    def all(self, role: str) -> list[tuple[str, object]]:
        return [(key, self._values[key]) for key in self._by_role.get(role, ())]

    def take(self, role: str) -> object:
        if not self.has(role):
            return None
        key, *others = self._keys.candidates(self._by_role[role], role)
        if any(self._values[other] != self._values[key] for other in others):
            cause = f"{shown(key)} and {shown(others[0])} could each be the {role}"
            raise _RowError(f"{cause}; rename one, or name the right one in cases.fields")
        self.used.add(key)
        return self._values[key]

    def text(self, role: str) -> str:
        value = self.take(role)
        if isinstance(value, list | dict):
            raise _RowError(f"the {role} must be text, and YAML reads brackets as syntax; if this is text, quote it")
        return str(value or "")


def _answer(value: object) -> bool:
    text = "null" if value is None else str(value)
    if (truth := truth_of(text)) is None:
        found = f"is {shown(text)}" if text.strip() else "is blank"
        raise _RowError(f"should_trigger {found}; write true or false, or delete the case")
    return truth


def _speaks_of_triggering(word: object) -> bool:
    return bool(re.search("trigger|fire|activat|invo", str(word), re.IGNORECASE)) and not is_plain_truth(str(word))


def _may_be_names(value: object) -> bool:
    if isinstance(value, list):
        return all(isinstance(each, str | None) for each in value)
    return value is None or (isinstance(value, str) and bool(value.strip()))


def _words_in(value: object) -> list[str]:
    if isinstance(value, dict) or (isinstance(value, list) and not _may_be_names(value)):
        raise _RowError("expected a skill's name, or a list of names")
    words = value if isinstance(value, list) else _BETWEEN_NAMES.split(str(value or "").strip("[] "))
    return [word for word in (str(each or "none").strip("\"' \t\n") for each in words if each != "") if word]


def _skills_in(value: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(word for word in _words_in(value) if not names_no_skill(word)))


def _with_names(
    row: WrittenCase, value: object, alternatives: bool = False
) -> tuple[WrittenCase, tuple[str, ...] | None]:
    """The skills that a value expects. A blank cell says nothing, and a choice of outcomes goes into the row."""
    if isinstance(value, str) and not value.strip():
        return row, None
    words, skills = _words_in(value), _skills_in(value)
    is_a_choice = (
        alternatives or len(skills) < len(set(words)) or (isinstance(value, str) and _ALTERNATIVES.search(value))
    )
    if skills and len(words) > 1 and is_a_choice:
        return row._replace(any_of=tuple(words)), None
    return row, skills


def expected_in(value: object) -> tuple[str, ...] | None:
    """The skills that a key above several rows expects of them all, unless it is not plain."""
    with suppress(_RowError):
        return _with_names(WrittenCase("", None, (), "", 0), value)[1]
    return None


def _as_turns(value: object) -> list[object]:
    if isinstance(value, str) and value.lstrip().startswith("["):  # A cell of a CSV holds a list as JSON.
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(value, type=list[object])
    if isinstance(value, list):
        return list(value)
    return [value] if value and str(value).strip() else []


def _is_the_users(turn: object) -> bool:
    if not isinstance(turn, dict):
        return True
    role = turn.get("role") or turn.get("from") or turn.get("speaker")
    return str(role).lower() in ("user", "human") if role else "user" in turn or "assistant" not in turn


def _text_of(turn: object) -> str:
    if isinstance(turn, list):
        return "\n".join(filter(None, map(_text_of, turn)))
    if isinstance(turn, dict):
        return _text_of(
            next((turn[key] for key in ("content", "text", "user", "prompt", "value") if key in turn), None)
        )
    return turn if isinstance(turn, str) else ""


def _with_hint(key: str) -> str:
    """Show a key with the usual one that it resembles. A mistyped key may have lost a whole list."""
    meant = nearest(key, _USUAL_LISTS, 0.85)
    return f"{shown(key)} (did you mean {meant}?)" if meant and meant != key else shown(key)
