"""Bad input and a broken environment. Any other exception is a bug."""

from typing import NamedTuple, Self


class CibError(Exception):
    """A fault that the user can put right. Its message is complete, so it needs no traceback."""


class Problem(NamedTuple):
    """One thing wrong with the input, and as much of its place as is known."""

    cause: str
    file: str | None = None
    line: int | None = None
    id: str | None = None

    def __str__(self) -> str:
        place = [self.file, self.line and f"line {self.line}", self.id and f"id {self.id}"]
        known = ", ".join(part for part in place if part)
        return f"{known}: {self.cause}" if known else self.cause


class InputError(CibError):
    """A file or an argument is wrong. `problems` lists each fault that was found."""

    def __init__(self, cause: str, file: str | None = None, line: int | None = None, id: str | None = None) -> None:
        super().__init__(cause, file, line, id)
        self.problems = [Problem(cause, file, line, id)]

    @classmethod
    def of(cls, problems: list[Problem]) -> Self:
        error = cls(*problems[0])
        error.problems = problems
        return error

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class SetupError(CibError):
    """The machine, the agent or the credentials cannot do what was asked."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.cause}\nFix: {self.fix}"


class SandboxError(SetupError):
    """The agent's sandbox cannot start on this machine."""


class DiskFullError(SetupError):
    """There is no room to write, which is no fault of the input."""
