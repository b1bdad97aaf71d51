"""Cases in a CSV, as spreadsheets save it and people type it."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from cib_bench.formats.case_rows import CaseRows, truth_of
from cib_bench.formats.choices import shown

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\n])', re.IGNORECASE)
_PROMPT, _ANSWER, _ID = ("prompt", "query"), ("shouldtrigger", "shouldfire"), ("id",)
_HEADER_WITHIN_LINES = 100
_QUOTE_IT = "put the whole cell in double quotes, and write each quote inside it twice"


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
