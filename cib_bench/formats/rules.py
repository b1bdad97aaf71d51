"""A rule of an instruction file, as a config gives it and as a design stores it, and the task that it is judged in."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct, field

from cib_bench.formats.fields import Text

Alternatives = Text | Annotated[tuple[Text, ...], Meta(min_length=1)] | None
"""One text, or several of which any will do."""

EventKey = Literal["opened", "run", "changed", "added", "saw", "said", "succeeds"]
EVENT_KEYS: tuple[EventKey, ...] = get_args(EventKey)

Form = Literal["then", "first", "never"]
FORMS: tuple[Form, ...] = get_args(Form)
Clause = Literal["when", Form]


def each_of(given: str | tuple[str, ...] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else given or ()


def holds_quote(text: str, quote: str) -> bool:
    """Whether the text has the quote's words in a row, whatever markup, case or line numbers it has."""

    def letters(each: str) -> str:
        return re.sub(r"(?m)^\s*\d+|[\W_]", "", each).casefold()

    return letters(quote) in letters(text)


class EventPattern(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Something that may happen in a trial. It has one of the keys up to `succeeds`, which the others qualify."""

    opened: Annotated[Alternatives, Meta(description="A skill's name, or a document's path.")] = None
    run: Annotated[Alternatives, Meta(description="A program and its arguments, such as `make migrate`.")] = None
    changed: Annotated[Alternatives, Meta(description="Files, written as in .gitignore.")] = None
    added: Annotated[Alternatives, Meta(description="A regular expression for a line that is added to a file.")] = None
    saw: Annotated[Alternatives, Meta(description="A regular expression for a tool's output.")] = None
    said: Annotated[Alternatives, Meta(description="A regular expression for the final answer.")] = None
    succeeds: Annotated[Alternatives, Meta(description="A shell command that exits 0 in the final workspace.")] = None
    ok: Annotated[bool, Meta(description="With `run`: only a run that exits 0.")] = False
    matching: Annotated[Alternatives, Meta(description="With `run`: a regular expression for its words.")] = None
    within: Annotated[Alternatives, Meta(description="With `added`: only in these files.")] = field(
        default=None, name="in"
    )
    except_by: Annotated[
        Alternatives, Meta(description="Not a change or a run that this command makes, nor a run of it.")
    ] = None

    @property
    def key(self) -> EventKey:
        return next(key for key in EVENT_KEYS if getattr(self, key))

    @property
    def texts(self) -> tuple[str, ...]:
        return each_of(getattr(self, self.key))

    @property
    def is_a_change(self) -> bool:
        return self.key in ("changed", "added")

    @property
    def files(self) -> tuple[str, ...]:
        """The patterns of the files whose changes it is about."""
        return (each_of(self.changed or self.within) or ("*",)) if self.is_a_change else ()

    @property
    def commands(self) -> tuple[str, ...]:
        """Those whose runs it has to know of."""
        return (*each_of(self.run), *each_of(self.except_by))


class WrittenRule(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """What the agent must or must not do. It has one of `then`, `first` and `never`."""

    when: Annotated[EventPattern | None, Meta(description="What brings the rule into play.")] = None
    then: Annotated[EventPattern | None, Meta(description="It must happen after the last `when`.")] = None
    first: Annotated[EventPattern | None, Meta(description="It must happen before each `when`.")] = None
    never: Annotated[EventPattern | None, Meta(description="It must not happen, or not after `when`.")] = None
    only: Annotated[bool, Meta(description="`then` or `first` must not happen in a trial with no `when`.")] = False
    quote: Annotated[Text | None, Meta(description="The rule in the words of the instruction file.")] = None

    @property
    def form(self) -> Form:
        return next(form for form in FORMS if getattr(self, form))

    @property
    def demand(self) -> EventPattern:
        """What must happen, or must not."""
        pattern: EventPattern = getattr(self, self.form)
        return pattern

    def clauses(self) -> Iterator[tuple[Clause, EventPattern]]:
        clauses: tuple[Clause, ...] = ("when", *FORMS)
        return ((clause, pattern) for clause in clauses if (pattern := getattr(self, clause)))

    def faults(self) -> Iterator[tuple[tuple[str, ...], str]]:
        """Yield the key and the cause of each way in which its keys do not go together."""
        forms = [form for form in FORMS if getattr(self, form)]
        if not forms:
            yield (), "a rule needs one of `then`, `first` and `never`"
        yield from (((form,), f"cannot stand beside `{forms[0]}`; make it a rule of its own") for form in forms[1:])
        if self.first and not self.when:
            yield ("first",), "needs `when` beside it, to say what it must come before"
        if self.only and (self.never or not self.when):
            yield ("only",), "goes only with `when`, and `then` or `first`"
        for clause, pattern in self.clauses():
            yield from (((clause, *key), cause) for key, cause in _pattern_faults(pattern))
        if self.first and (self.first.said or self.first.succeeds):
            yield ("first",), f"`{self.first.key}` is about the end of a trial, so it cannot come first; use `then`"
        if self.when and (self.when.said or self.when.succeeds) and not self.first and forms:
            is_in_order = self.never or not (self.demand.changed or self.demand.added or self.demand.opened)
            if is_in_order and not (self.demand.said or self.demand.succeeds):
                yield ("when",), f"`{self.when.key}` is about the end of a trial, so nothing follows it; use `first`"


def _pattern_faults(pattern: EventPattern) -> Iterator[tuple[tuple[str, ...], str]]:
    keys = [key for key in EVENT_KEYS if getattr(pattern, key)]
    if not keys:
        yield (), f"needs one of {', '.join(f'`{key}`' for key in EVENT_KEYS)}"
    for key in keys[1:]:
        hint = "; to say where a line is added, write `in` for `changed`" if keys[:2] == ["changed", "added"] else ""
        yield (key,), f"cannot stand beside `{keys[0]}`{hint}"
    if not pattern.run:
        yield from (((key,), "goes only with `run`") for key in ("ok", "matching") if getattr(pattern, key))
    if pattern.within and not pattern.added:
        yield ("in",), "goes only with `added`"
    if pattern.except_by and not (pattern.changed or pattern.added or pattern.run):
        yield ("except_by",), "goes only with `changed`, `added` or `run`"


class Rule(WrittenRule, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A rule in a design."""

    name: Annotated[str, Meta(min_length=1)]

    def __post_init__(self) -> None:
        for key, cause in self.faults():
            raise ValueError(f"{'.'.join((self.name, *key))}: {cause}")

    def event_name(self, clause: Clause) -> str:
        """Return the name of the events that one of its clauses matches."""
        return f"{self.name}/{clause}"


class Task(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Real work, which runs to its end with the project's tools. Every rule is judged over all its turns."""

    rules: tuple[Rule, ...]
    compact: Annotated[bool, Meta(description="The agent compacts its context before the last turn.")] = False
    succeeds: Annotated[
        Text | None, Meta(description="A shell command that exits 0 in the final workspace if the work was done.")
    ] = None
    keeps_work: Annotated[bool, Meta(description="The transcript keeps every changed file, to be graded later.")] = (
        False
    )
    kept: Annotated[tuple[Text, ...], Meta(description="Files that it keeps even if git ignores them.")] = ()

    @property
    def patterns(self) -> list[EventPattern]:
        return [pattern for rule in self.rules for _, pattern in rule.clauses()]

    @property
    def commands(self) -> list[str]:
        """Those whose runs its rules have to know of."""
        return list(dict.fromkeys(command for pattern in self.patterns for command in pattern.commands))

    @property
    def final_commands(self) -> list[str]:
        """Those that are run in the final workspace. Its own is the first."""
        of_rules = (command for pattern in self.patterns for command in each_of(pattern.succeeds))
        return list(dict.fromkeys([*each_of(self.succeeds), *of_rules]))
