"""Bad input and a broken environment, and how a message words them. Any other exception is a bug."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import NamedTuple, Self

_SHOWN_CHARS = 60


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


class TooLargeError(InputError):
    """A file, or a line of it, has more bytes than may be read."""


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


class CostCapError(SetupError):
    """A run has spent what it may, and can be resumed."""


class PlanLimitError(SetupError):
    """A subscription has no usage left for now, and the run can be resumed when it has."""


class DiskFullError(SetupError):
    """There is no room to write, which is no fault of the input."""


def nearest(word: str, choices: Collection[str], cutoff: float = 0.6) -> str | None:
    folded = {_folded(choice): choice for choice in choices}
    close = get_close_matches(_folded(word), folded, n=1, cutoff=cutoff)
    return folded[close[0]] if close else None


def did_you_mean(meant: str | None) -> str:
    """Return the end of a message that suggests what was meant, if anything is near."""
    return f"; did you mean {meant}?" if meant else ""


def advise(word: str, choices: Collection[str]) -> str:
    """The end of a message: the nearest choice, if one is near, and then all of them."""
    if len(choices) == 1:
        return f"write {next(iter(choices))}"
    listed = ", ".join(choices)
    close = nearest(word, choices)
    return f"did you mean {close}? The choices are {listed}" if close else f"the choices are {listed}"


def shown(text: str) -> str:
    """A user's text in a message: quoted, on one line, and cut in the middle if it is long."""
    half = _SHOWN_CHARS // 2
    return repr(text if len(text) <= _SHOWN_CHARS else f"{text[:half]}...{text[-half:]}")


def _folded(word: str) -> str:
    return word[:_SHOWN_CHARS].casefold().replace("-", "_")
