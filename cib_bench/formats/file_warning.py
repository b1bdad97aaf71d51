"""A warning about a user's file. It has a code for its kind, so that many of one kind can be shown as one."""

import os
from pathlib import Path
from typing import NamedTuple, Self

from cib_bench.formats.errors import Problem


class FileWarning(NamedTuple):
    code: str
    """The same for all warnings of one kind, whatever their wording."""
    cause: str
    file: str | None = None
    line: int | None = None

    @classmethod
    def of(cls, code: str, problem: Problem) -> Self:
        return cls(code, problem.cause, problem.file, problem.line)

    def seen_from(self, folder: Path) -> Self:
        return self._replace(file=self.file and relative(self.file, folder))

    def __str__(self) -> str:
        return str(Problem(self.cause, self.file, self.line))


def relative(path: str | Path, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()
