"""The one error of the service. Nothing in it names a path of the server or a hidden answer."""

from collections.abc import Sequence
from typing import Literal, Self

from msgspec import Struct

from cib_bench.formats.errors import CibError, InputError, Problem

Code = Literal[
    "INVALID_JSON",
    "INVALID_REQUEST",
    "INVALID_SUBMISSION",
    "TASKS_NOT_ALLOWED",
    "HOST_NOT_ALLOWED",
    "NOT_FOUND",
    "METHOD_NOT_ALLOWED",
    "REQUEST_TIMEOUT",
    "REQUEST_TOO_LARGE",
    "INTERNAL_ERROR",
    "BUSY",
]


class LineFault(Struct, frozen=True, kw_only=True):
    """One thing wrong with a submission. `line` and `id` are null for a fault of the whole file."""

    line: int | None
    id: str | None
    cause: str


class ErrorDetail(Struct, frozen=True, kw_only=True):
    code: Code
    message: str
    problems: list[LineFault]


class ErrorReply(Struct, frozen=True, kw_only=True):
    error: ErrorDetail


class ServiceError(CibError):
    def __init__(self, code: Code, message: str, problems: Sequence[LineFault] = ()) -> None:
        super().__init__(code, message, problems)
        self.code: Code = code
        self.message = message
        self.problems = list(problems)

    @classmethod
    def of(cls, error: InputError, code: Code = "INVALID_SUBMISSION") -> Self:
        """The same problems without their file, which is a path of the server's."""
        faults = [LineFault(line=each.line, id=each.id, cause=each.cause) for each in error.problems]
        return cls(code, "\n".join(str(Problem(each.cause, None, each.line, each.id)) for each in faults), faults)

    def reply(self) -> ErrorReply:
        return ErrorReply(error=ErrorDetail(code=self.code, message=self.message, problems=self.problems))

    def __str__(self) -> str:
        return self.message
