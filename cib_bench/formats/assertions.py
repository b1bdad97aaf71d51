"""What an output case asserts about the agent's work."""

from typing import Literal

from msgspec import Struct

from cib_bench.formats.rules import WrittenRule


class TextPattern(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A regular expression."""

    source: str
    js_flags: str | None = None
    """Its flags if it is JavaScript's, and None if it is Python's."""


class CallPattern(Struct, frozen=True, kw_only=True, omit_defaults=True):
    tool: str
    """By Claude Code's name for it."""
    input: TextPattern | None = None
    """For the call's input, as JSON."""


class Search(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An exact assertion that no event expresses: something is counted, and the count must lie within bounds.

    `answer`, `trace`, `new_paths` and `contents` count the matches of `pattern` in that text. `files` and `new_files`
    count the files that `files` names, and `calls` the calls that fit. `order` counts nothing: it holds if the first
    call that fits the first of `calls` comes before the first that fits the second.
    """

    of: Literal["answer", "trace", "new_paths", "contents", "files", "new_files", "calls", "order"]
    files: tuple[str, ...] = ()
    """Patterns for the files that it reads in the final workspace. Each starts with `/`, and must fit a whole path."""
    pattern: TextPattern | None = None
    calls: tuple[CallPattern, ...] = ()
    least: int = 1
    most: int | None = None


class OutputAssertion(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """It has at most one of the last four fields. With none of them, `text` is a sentence for the judge."""

    text: str
    weight: float = 1
    with_only: bool = False
    """Whether only the arm with the skill can meet it, so that it stays out of the gain."""
    rule: WrittenRule | None = None
    """An event that must happen, or must not."""
    search: Search | None = None
    script: str | None = None
    """One of the skill's that must run, by its path from the skill's folder."""
    unknown: str | None = None
    """Why it cannot be graded, such as a type that is not known. It is named, and counts in neither arm."""

    @property
    def is_sentence(self) -> bool:
        return not (self.rule or self.search or self.script or self.unknown)
