"""What an output case asserts about the agent's work."""

from msgspec import Struct

from cib_bench.formats.rules import WrittenRule


class Search(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An exact assertion that no event expresses."""

    files: tuple[str, ...] = ()
    """Patterns for the files that it reads in the final workspace."""


class Assertion(Struct, frozen=True, kw_only=True, omit_defaults=True):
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
