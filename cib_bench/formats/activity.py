"""What a task's commands and tools did, as seen from outside the agent. It is a part of the private transcript."""

from msgspec import Struct


class Process(Struct, frozen=True, gc=False, kw_only=True):
    """A program that one of the model's commands started. Times are in seconds since 1970."""

    words: tuple[str, ...]
    folder: str
    by: str
    """The name of the program that started it."""
    within: int | None
    """The place in the list of the nearest process that started it, or that it took the place of."""
    start: float
    end: float | None = None
    status: int | None = None
    """Null if it had not ended with the trial."""


class Change(Struct, frozen=True, gc=False, kw_only=True):
    """A file was made, edited or deleted. A version is named by a digest, which is empty where there is no file."""

    path: str
    at: float
    before: str
    after: str


class Activity(Struct, frozen=True, kw_only=True):
    """Both lists are in the order of time. A change is never out of order with the start or end of a process."""

    processes: tuple[Process, ...] = ()
    changes: tuple[Change, ...] = ()
    ignored: dict[str, str] = {}
    """The final version of each new file that git ignores, if the work is kept to be graded. No rule counts them."""
    texts: dict[str, str | None] = {}
    """The versions by digest, if lines were wanted. Null for one that is no text. One too large is absent."""
    binaries: dict[str, bytes] = {}
    """The final versions that their texts do not give back."""


EMPTY_FILE = "empty"
"""The digest of a file with no content."""
