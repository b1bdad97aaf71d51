"""Cases in a CSV file, as people type it and as spreadsheets save it.

The separator is a comma, a semicolon, a tab, `|` or what a `sep=` line names. Title rows and empty rows and columns are
passed over. A blank prompt, a blank or unknown label, more cells than the header names, an unclosed quote and a case
above the header are refused. A cell that seems split by an unquoted comma, or to hold another row, gets a warning.
"""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from cib_bench.cases.keys import LABELS, CaseKeys, truth_of
from cib_bench.cases.sheet import CaseSheet, NotCasesError, OuterKeys
from cib_bench.formats.errors import shown

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\n])', re.IGNORECASE)
_HEADER_WITHIN_LINES = 100
_QUOTE_IT = "put the whole cell in double quotes, and write each quote inside it twice"


class Header(NamedTuple):
    line: int
    separator: str
    cells: list[str]
    has_prompt: bool
    has_label: bool
    may_have_label: bool
    """Whether a column such as `expected` may turn out to hold labels."""

    def columns(self, keys: CaseKeys, role: str) -> list[int]:
        names = keys.candidates(self.cells, role)
        return [index for index, cell in enumerate(self.cells) if cell in names]

    @property
    def is_whole(self) -> bool:
        return self.has_prompt and (self.has_label or self.may_have_label)


def find_header(text: str, keys: CaseKeys) -> Header | None:
    """The first row that names a prompt and its label, or else the first that comes closest."""
    lines = list(islice(io.StringIO(text), _HEADER_WITHIN_LINES))
    declared = _SEPARATOR_LINE.match(text)
    partial = []
    for index, line in enumerate(lines):
        for separator in (each for each in (declared[1] if declared else "") + _SEPARATORS if each in line):
            try:
                cells = next(csv.reader(lines[index:], delimiter=separator))
            except csv.Error:
                continue
            roles = {keys.role(cell) for cell in cells if ":" not in cell.rstrip(": ")}
            has_label, may_have_label = not roles.isdisjoint(LABELS), not roles.isdisjoint(("vague", "kind", "skill"))
            header = Header(index + 1, separator, cells, "prompt" in roles, has_label, may_have_label)
            if header.has_prompt and header.has_label:
                return header
            if header.has_prompt or header.has_label:
                partial.append(header)
    return max(partial, key=lambda header: header.is_whole, default=None)


def read_table(text: str, header: Header, sheet: CaseSheet) -> None:
    if not header.is_whole:
        missing = "should_trigger" if header.has_prompt else "prompt"
        cause = f"the header {shown(header.separator.join(header.cells))} has no {missing} column"
        cause += f"; add it, or name it in cases.fields.{missing}"
        if header.has_prompt:
            raise NotCasesError(cause, sheet.name, header.line)
        sheet.refuse(header.line, cause)
        return
    for role in ("prompt", "id", "skill", "history", *LABELS):
        if len(found := header.columns(sheet.keys, role)) > 1:
            first, second = (shown(header.cells[index]) for index in found[:2])
            cause = f"two columns, {first} and {second}, could be the {role}"
            sheet.refuse(header.line, f"{cause}; rename one, or name the right one in cases.fields")
            return
    _Table(header, sheet).read(list(io.StringIO(text)))


class _Table:
    def __init__(self, header: Header, sheet: CaseSheet) -> None:
        self._header, self._sheet = header, sheet
        self._prompt = header.columns(sheet.keys, "prompt")[0]
        self._answer = next(iter(header.columns(sheet.keys, "should_trigger")), None)
        self._named = [index for index, cell in enumerate(header.cells) if cell.strip()]
        # Space around a prompt is part of it, unless the whole table is typed as `id, should_trigger, prompt`.
        self._padded = all(header.cells[index].startswith(" ") for index in self._named[1:])

    def read(self, lines: list[str]) -> None:
        for number, above in enumerate(lines[: self._header.line - 1], 1):
            if self._is_a_case(above):
                self._sheet.refuse(
                    number, f"this case stands above the header; move line {self._header.line} to the top"
                )
        rows = list(self._rows(lines))[1:]
        ragged = len({len(cells) for _, cells in rows}) > 1 or len(rows) == 1
        unlabelled: list[int] = []
        for line, cells in rows:
            if cells == ["```"]:
                self._sheet.refuse(line, "this is a Markdown code fence; delete it")
                continue
            if self._spills(cells, ragged):
                separator = self._header.separator
                cause = f"the row has more cells than the header names, as when a prompt holds {separator!r}"
                self._sheet.refuse(line, f"{cause}; {_QUOTE_IT}")
                continue
            values = {self._header.cells[index].strip(): _cell(cells, index) for index in self._named}
            if self._padded:
                values = {key: value.strip(" ") for key, value in values.items()}
            if not self._sheet.add(line, values, OuterKeys(), keys_line=self._header.line):
                unlabelled.append(line)
            self._warn_if_misread(line, cells)
        self._sheet.close_list(unlabelled, len(rows))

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
            self._sheet.refuse(line, f"{cause}; {_QUOTE_IT}")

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
        if following.startswith(" ") and following.strip() and not self._is_a_label(self._prompt + 1):
            cause = f"the model gets only {shown(prompt)}. If {shown(following)} is part of the prompt"
            self._sheet.warn(line, f"{cause}, {_QUOTE_IT}")
        inner = (part for cell in cells for part in cell.split("\n")[1:])
        if swallowed := next(filter(self._is_a_case, inner), None):
            cause = f"a cell of several lines holds {shown(swallowed)}"
            self._sheet.warn(line, f"{cause}. If that is a case of its own, close the quote that opens in this row")

    def _is_a_label(self, column: int) -> bool:
        return self._sheet.keys.role(_cell(self._header.cells, column)) in LABELS

    def _is_a_case(self, line: str) -> bool:
        cells = line.split(self._header.separator)
        answer = _cell(cells, self._answer).strip('" \n')
        return truth_of(answer) is not None and bool(_cell(cells, self._prompt).strip())


def _cell(cells: list[str], index: int | None) -> str:
    return cells[index] if index is not None and index < len(cells) else ""
