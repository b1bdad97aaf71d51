"""Reads the trigger test sets that skill authors already have. A file's content tells its format."""

import csv
import io
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec import Struct

from cib_bench.config.yaml_file import Places, parse_yaml, refuse
from cib_bench.config.yaml_values import Key
from cib_bench.formats import limits
from cib_bench.formats.errors import InputError, Problem, shown
from cib_bench.formats.fields import Prose, Text
from cib_bench.formats.text import as_read, decode_text, legacy_encoding, read_bytes

# A spreadsheet saves TRUE and FALSE in its own language. `x` is not here: it means yes to some and no to others.
_YES = """
    true yes y t 1 1.0 1,0 1.00 1,00 wahr vrai verdadero verdadeiro vero waar sant sand sann tosi prawda pravda igaz
    doğru dogru adevărat истина істина αληθές αληθες ja oui sí si sì sim tak да 是 はい
"""
_NO = """
    false no n f 0 0.0 0,0 0.00 0,00 falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis
    yanl\u0131ş yanliş fals ложь хибність ψευδές ψευδες nein nee nej nei non não nie нет 否 いいえ
"""
_ANSWERS = {word.casefold(): words is _YES for words in (_YES, _NO) for word in words.split()}
_LABEL_CHARS = 80

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\n])', re.IGNORECASE)
_PROMPT, _ANSWER, _ID = ("prompt", "query"), ("shouldtrigger", "shouldfire"), ("id",)
_HEADER_WITHIN_LINES = 100
_QUOTE_IT = "put the whole cell in double quotes, and write each quote inside it twice"

_FIRST_KEY = re.compile(
    r"""(?:^|[{,-])[ \t]*+["']?(?:skills|query|should_trigger|should_(?:not_)?(?:fire|trigger_prompts))["']?[ \t]*:""",
    re.MULTILINE,
)
_FORMATS = (
    "expected a CSV whose header has should_trigger and prompt, a JSON list of query and should_trigger, "
    "or YAML with skills or should_trigger_prompts"
)


class CaseRow(NamedTuple):
    prompt: str
    label: str | None
    required: bool
    line: int


class CaseRows:
    """Collects the cases of one file, and what is wrong with them."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rows: list[CaseRow] = []
        self.faults: list[Problem] = []
        self.warnings: list[Problem] = []

    def add(self, line: int, prompt: str | None, answer: str | bool, id: str | None) -> None:
        required = answer if isinstance(answer, bool) else truth_of(answer)
        label = (id or "").strip()
        if required is None:
            found = f"is {shown(str(answer))}" if str(answer).strip() else "is blank"
            self.refuse(line, f"should_trigger {found}; write true or false, or delete the case")
        elif not prompt or not prompt.strip():
            self.refuse(line, "the prompt is blank; write one, or delete the case")
        elif len(label) > _LABEL_CHARS:
            self.refuse(line, f"the id has {len(label):,} characters, and may have {_LABEL_CHARS}")
        else:
            self.rows.append(CaseRow(prompt, label or None, required, line))

    def refuse(self, line: int, cause: str) -> None:
        self.faults.append(Problem(cause, self.name, line))

    def warn(self, line: int, cause: str) -> None:
        self.warnings.append(Problem(cause, self.name, line))


def truth_of(answer: str) -> bool | None:
    return _ANSWERS.get(as_read(answer).casefold())


class Header(NamedTuple):
    line: int
    separator: str
    cells: list[str]

    def columns(self, names: tuple[str, ...]) -> list[int]:
        """Those that bear the first of the names to occur."""
        folded = [re.sub(r"[\W_]", "", cell).casefold() for cell in self.cells]
        name = next((name for name in names if name in folded), None)
        return [index for index, cell in enumerate(folded) if cell == name]

    @property
    def missing(self) -> list[str]:
        return [name for name, names in (("should_trigger", _ANSWER), ("prompt", _PROMPT)) if not self.columns(names)]


def find_header(text: str) -> Header | None:
    """The first row that names both columns, or else the first that names one."""
    lines = list(islice(io.StringIO(text), _HEADER_WITHIN_LINES))
    declared = _SEPARATOR_LINE.match(text)
    partial = None
    for index, line in enumerate(lines):
        for separator in (each for each in (declared[1] if declared else "") + _SEPARATORS if each in line):
            try:
                cells = next(csv.reader(lines[index:], delimiter=separator))
            except csv.Error:
                continue
            header = Header(index + 1, separator, cells)
            if not header.missing:
                return header
            if len(header.missing) == 1:
                partial = partial or header
    return partial


def read_table(text: str, header: Header, cases: CaseRows) -> None:
    if header.missing:
        found = shown(header.separator.join(header.cells))
        cases.refuse(header.line, f"the header {found} has no {header.missing[0]} column; add it, or rename one")
    elif twice := next((found for found in map(header.columns, (_PROMPT, _ANSWER, _ID)) if len(found) > 1), None):
        cases.refuse(header.line, f"two columns are named {shown(header.cells[twice[0]])}; rename one")
    else:
        _Table(header, cases).read(list(io.StringIO(text)))


class _Table:
    def __init__(self, header: Header, cases: CaseRows) -> None:
        self._header, self._cases = header, cases
        self._prompt, self._answer = header.columns(_PROMPT)[0], header.columns(_ANSWER)[0]
        self._id = next(iter(header.columns(_ID)), None)
        self._named = [index for index, cell in enumerate(header.cells) if cell.strip()]
        # Space around a prompt is part of it, unless the whole table is typed as `id, should_trigger, prompt`.
        self._padded = all(header.cells[index].startswith(" ") for index in self._named[1:])

    def read(self, lines: list[str]) -> None:
        for number, above in enumerate(lines[: self._header.line - 1], 1):
            if self._is_a_case(above):
                self._cases.refuse(
                    number, f"this case stands above the header; move line {self._header.line} to the top"
                )
        rows = list(self._rows(lines))[1:]
        ragged = len({len(cells) for _, cells in rows}) > 1 or len(rows) == 1
        for line, cells in rows:
            if cells == ["```"]:
                self._cases.refuse(line, "this is a Markdown code fence; delete it")
                continue
            if self._spills(cells, ragged):
                separator = self._header.separator
                cause = f"the row has more cells than the header names, as when a prompt holds {separator!r}"
                self._cases.refuse(line, f"{cause}; {_QUOTE_IT}")
                continue
            prompt = _cell(cells, self._prompt)
            self._cases.add(
                line, prompt.strip(" ") if self._padded else prompt, _cell(cells, self._answer), _cell(cells, self._id)
            )
            self._warn_if_misread(line, cells)

    def _rows(self, lines: list[str]) -> Iterator[tuple[int, list[str]]]:
        """From the header on, each row that is not empty, with the line that it starts on."""
        first = line = self._header.line
        separator = self._header.separator
        reader = csv.reader(lines[first - 1 :], delimiter=separator, skipinitialspace=self._padded, strict=True)
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    yield line, cells
                line = first + reader.line_num
        except csv.Error as error:
            if "field limit" in str(error):
                cause = f"a cell has more than {csv.field_size_limit():,} characters, or its quote is not closed"
            elif "end of data" in str(error) or first + reader.line_num - 1 > line:
                cause = "a quote opens in this row and is not closed where its cell ends"
            else:
                cause = "a cell goes on after its closing quote"
            self._cases.refuse(line, f"{cause}; {_QUOTE_IT}")

    def _spills(self, cells: list[str], ragged: bool) -> bool:
        """Whether a cell seems to have been split, which moves the rest of its row to the right."""
        after = self._prompt + 1
        if any(map(str.strip, cells[self._named[-1] + 1 :])):
            return True
        # Empty cells past the end are harmless if every row has them, or if nothing follows the prompt.
        pushed = ragged and len(cells) > len(self._header.cells)
        return bool(_cell(cells, after).strip()) and (pushed or after not in self._named)

    def _warn_if_misread(self, line: int, cells: list[str]) -> None:
        """Valid CSV that may not say what its author thinks."""
        prompt, following = _cell(cells, self._prompt), _cell(cells, self._prompt + 1)
        if following.startswith(" ") and following.strip() and self._prompt + 1 != self._answer:
            cause = f"the model gets only {shown(prompt)}. If {shown(following)} is part of the prompt"
            self._cases.warn(line, f"{cause}, {_QUOTE_IT}")
        inner = (part for cell in cells for part in cell.split("\n")[1:])
        if swallowed := next(filter(self._is_a_case, inner), None):
            cause = f"a cell of several lines holds {shown(swallowed)}"
            self._cases.warn(line, f"{cause}. If that is a case of its own, close the quote that opens in this row")

    def _is_a_case(self, line: str) -> bool:
        cells = line.split(self._header.separator)
        answer = _cell(cells, self._answer).strip('" \n')
        return truth_of(answer) is not None and bool(_cell(cells, self._prompt).strip())


def _cell(cells: list[str], index: int | None) -> str:
    return cells[index] if index is not None and index < len(cells) else ""


class _Query(Struct, frozen=True, kw_only=True):
    """An item of skill-creator's list."""

    query: Prose | None
    should_trigger: str
    id: str | None = None


class _Prompt(Struct, frozen=True, kw_only=True):
    prompt: Prose | None
    id: str | None = None


_Prompts = tuple[Prose | _Prompt, ...] | None


class _Skill(Struct, frozen=True, kw_only=True):
    """An entry of doesitfire's `skills`."""

    path: Text
    should_fire: _Prompts = None
    should_not_fire: _Prompts = None


class _Lists(Struct, frozen=True, kw_only=True):
    """doesitfire has `skills`, and waza the rest."""

    skills: tuple[_Skill, ...] | None = None
    skill: str | None = None
    should_trigger_prompts: _Prompts = None
    should_not_trigger_prompts: _Prompts = None


def read_case_file(path: Path, skill: Path | None, encoding: str | None = None) -> CaseRows:
    """The cases for the skill in that folder. `encoding` serves for a file that is not Unicode."""
    name = os.fspath(path)
    content = read_bytes(path, limits.YAML_BYTES)
    legacy = legacy_encoding(content, encoding)
    guess = None if encoding else legacy
    advice = "save the file as UTF-8, or name its encoding in cases.encoding"
    text = decode_text(content, name, legacy, advice)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError("text cannot hold a zero byte; delete it, or save the file as CSV, JSON or YAML", name, line)

    cases, header = CaseRows(name), find_header(text)
    # A prompt may hold a CSV's header or YAML's keys, so whichever comes first decides.
    key = _FIRST_KEY.search(text)
    key_line = text.count("\n", 0, key.start()) + 1 if key else None
    if header and not header.missing and (key_line is None or header.line < key_line):
        read_table(text, header, cases)
    elif key or text.lstrip().startswith(("[", "{")):
        _read_yaml(text, skill, cases)
    elif header:
        read_table(text, header, cases)
    refuse(cases.faults)
    if not cases.rows:
        raise InputError(f"no cases were found; {_FORMATS}", name)

    if guess and (row := next((row for row in cases.rows if not f"{row.prompt}{row.label}".isascii()), None)):
        affected = row.label if row.label and row.prompt.isascii() else row.prompt
        start = next(index for index, char in enumerate(affected) if not char.isascii())
        cause = f"the file is not UTF-8, so it is read as {guess}, which gives {shown(affected[max(0, start - 20) :])}"
        cases.warn(row.line, f"{cause}. To be sure, {advice}")
    return cases


def _read_yaml(text: str, skill: Path | None, cases: CaseRows) -> None:
    record: tuple[_Query, ...] | _Lists
    record, places, warnings = parse_yaml(text, cases.name, tuple[_Query, ...] | _Lists)
    cases.warnings += warnings
    if isinstance(record, tuple):
        for index, item in enumerate(record):
            cases.add(places.line((index,)), item.query, item.should_trigger, item.id)
        return

    lists: list[tuple[Key, _Prompts, bool]] = [
        (("should_trigger_prompts",), record.should_trigger_prompts, True),
        (("should_not_trigger_prompts",), record.should_not_trigger_prompts, False),
    ]
    subject: tuple[Key, str | None] = ("skill",), record.skill
    if record.skills:
        index = _entry_for(skill, record.skills, places)
        entry = record.skills[index]
        lists.append((("skills", index, "should_fire"), entry.should_fire, True))
        lists.append((("skills", index, "should_not_fire"), entry.should_not_fire, False))
        subject = ("skills", index, "path"), entry.path
    if skill and subject[1] and not _fit(subject[1], skill, cases.name):
        cause = f"these cases were written for {shown(subject[1])}, and the skill under test is {skill}"
        cases.warnings.append(places.problem(subject[0], cause))
    for key, prompts, required in lists:
        for index, given in enumerate(prompts or ()):
            prompt = _Prompt(prompt=given) if isinstance(given, str) else given
            cases.add(places.line((*key, index)), prompt.prompt, required, prompt.id)


def _entry_for(skill: Path | None, entries: tuple[_Skill, ...], places: Places) -> int:
    if len(entries) == 1:
        return 0
    fits = [_fit(entry.path, skill, places.file) if skill else 0 for entry in entries]
    closest = max(fits)
    best = [index for index, fit in enumerate(fits) if fit == closest]
    if len(best) == 1:
        return best[0]
    listed = ", ".join(shown(entries[index].path) for index in best[: limits.PROBLEMS])
    if skill is None:
        cause = f"there are cases for several skills ({listed}); name one in instruction.skill, or keep only one"
    elif closest:
        cause = f"several entries fit the skill under test ({listed}); keep one, or give its path from this file"
    else:
        cause = f"no entry is for the skill under test, {skill}; the paths are {listed}"
    raise InputError.of([places.problem(("skills",), cause)])


def _fit(written: str, skill: Path, file: str) -> int:
    """2 if the path leads from the case file to the skill, 1 if it only ends in the skill's name, or else 0."""
    path = PurePosixPath(written.replace("\\", "/"))
    folder = path.parent if path.name == "SKILL.md" else path
    if os.path.realpath(Path(file).parent / os.path.expanduser(folder)) == os.path.realpath(skill):
        return 2
    return int(folder.name == os.path.basename(os.path.abspath(skill)))
