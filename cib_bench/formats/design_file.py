"""A design as a file: its rows, and the digest that evidence is bound to."""

import hashlib
import os
from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import msgspec

from cib_bench.formats import limits
from cib_bench.formats.design import DesignRow
from cib_bench.formats.errors import InputError
from cib_bench.formats.fields import Suite
from cib_bench.formats.reader import RecordDecoder, clean_bytes, in_memory, read_lines


class _Identified(Protocol):
    @property
    def id(self) -> str: ...


Row = TypeVar("Row", bound=_Identified)


class DesignFile(NamedTuple):
    path: Path
    split: str | None = None
    """Its name, if it is a published split."""
    checksum: str | None = None
    """The digest that it must have, if one was recorded."""
    replaced: tuple["DesignFile", ...] = ()
    """Earlier versions of the split, against which old evidence still verifies."""
    content: bytes | None = None
    """Read in place of `path`, which then only names it."""
    suite: Suite = "routing"

    def recognized(self) -> "DesignFile":
        """The design with its suite, told from the fields of its first row."""
        design = self if self.path.is_file() else self.held()
        with closing(design._lines()) as lines:
            _, line = next(lines, (0, b""))
        try:
            fields = msgspec.json.decode(line, type=dict[str, msgspec.Raw]).keys()
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return design  # Reading it as a routing design says what is wrong.
        return design._replace(
            suite="lifecycle" if "task_type" in fields else "hierarchy" if "metadata" in fields else "routing"
        )

    def held(self) -> "DesignFile":
        """The design as it is now, whatever then happens to its file, which may be a pipe."""
        return self if self.content is not None else self._replace(content=clean_bytes(self.path))

    def version(self, digest: str) -> "DesignFile":
        """The earlier version with this digest, or else this one."""
        return next((old for old in self.replaced if old.checksum == digest), self)

    def scan(self, visit: Callable[[DesignRow], object]) -> str:
        return self.scan_as(DesignRow, visit)

    def scan_as(self, record: type[Row], visit: Callable[[Row], object]) -> str:
        """Pass each row to `visit` and return the digest. Nothing visited can be trusted until this returns.

        The digest is over the lines with LF endings. That is the file's own SHA-256 as we write it, and it
        survives a checkout or an editor that changes the endings.
        """
        name = os.fspath(self.path)
        decode = RecordDecoder(record, name)
        digest = hashlib.sha256()
        ids: set[str] = set()
        fault: InputError | None = None
        for number, line in self._lines():
            digest.update(line + b"\n")
            if fault:
                continue
            try:
                row = decode(line, number)
                if row.id in ids:
                    raise InputError("the design repeats this id", name, number, row.id)
            except InputError as error:
                if not self.checksum:
                    raise
                # In a checksummed file the likelier cause, and the more useful message, is the failed checksum.
                fault = error
                continue
            ids.add(row.id)
            if len(ids) > limits.TRIALS:
                raise InputError(f"the design has more than {limits.TRIALS:,} trials", name, number)
            visit(row)

        actual = digest.hexdigest()
        if self.checksum and actual != self.checksum:
            raise InputError(f"the design fails its checksum: expected {self.checksum}, found {actual}", name)
        if fault:
            raise fault
        if not ids:
            raise InputError("the design has no rows", name)
        return actual

    def load(self) -> tuple[list[DesignRow], str]:
        if self.suite != "routing":
            raise InputError(f"this takes a routing design, and not tasks of the {self.suite} suite", str(self.path))
        return self.load_as(DesignRow)

    def load_as(self, record: type[Row]) -> tuple[list[Row], str]:
        """The rows, in the file's order, and the digest."""
        rows: list[Row] = []
        return rows, self.scan_as(record, rows.append)

    def _lines(self) -> Generator[tuple[int, bytes], None, None]:
        yield from read_lines(self.path if self.content is None else in_memory(self.content, os.fspath(self.path)))
