"""A design: frozen trials that are public, free of secrets and complete, in a file whose digest binds evidence."""

import binascii
import hashlib
import os
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Protocol, TypeVar, get_args

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from cib_bench.formats import limits
from cib_bench.formats.errors import InputError
from cib_bench.formats.fields import Count, Hex256, Name, Text
from cib_bench.formats.reader import RecordDecoder, clean_bytes, in_memory, raw_text, read_lines
from cib_bench.formats.rules import Task
from cib_bench.formats.text import read_bytes

Placement = Literal["prompt_start", "prompt_end", "root_agents", "skill_description", "skill_body", "skill_reference"]
PLACEMENTS: tuple[Placement, ...] = get_args(Placement)
GATED_PLACEMENTS: tuple[Placement, ...] = ("skill_body", "skill_reference")
"""Placements where the agent sees the rule only once it has opened the skill."""

ARMS = ("if", "iff", "if_else_not")
"""The standard wordings. `arm` is open, so a design may hold others."""

Expectation = Literal["use", "avoid"]
Layer = Literal["controlled", "realistic"]
LabelSource = Literal["computed", "model_labelled", "author"]
Slot = Literal["seed", "nonce", "witness", "body", "mark", "receipt"]
SLOTS: tuple[Slot, ...] = get_args(Slot)

DEFAULT_SUITE = "routing"
CHECK_SUITE = "check"
"""That of a user's own files. It has no published split."""

_NOT_NAMES = frozenset({"", ".", ".."})


WORKSPACES = "workspaces"
"""The folder beside a design that holds what its rows name by digest."""


@lru_cache(maxsize=1024)  # The rows of a design repeat their paths.
def is_inside(path: str) -> bool:
    return "\0" not in path and _NOT_NAMES.isdisjoint(path.split("/"))


class Part(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """A piece of a file. Slots are parts of their own, so no text is ever read as a template."""

    kind: Annotated[Literal["text", "base64", "slot"], Meta(description="How to turn `value` into bytes.")]
    value: Annotated[str, Meta(description="Text to write as UTF-8, base64 to decode, or the name of a slot to fill.")]

    def __post_init__(self) -> None:
        if self.kind == "text":
            return
        if self.kind == "base64":
            self.content()
        elif self.value not in SLOTS:
            raise ValueError(f"unknown slot {self.value!r}; the slots are {', '.join(SLOTS)}")

    def content(self) -> bytes:
        """The bytes of a part that is not a slot."""
        if self.kind == "base64":
            return binascii.a2b_base64("".join(self.value.split()), strict_mode=True)
        return self.value.encode()


class File(Struct, frozen=True, gc=False, kw_only=True, forbid_unknown_fields=True):
    """A file of the trial's workspace. It is addressed by role, because each agent has its own folders."""

    role: Annotated[
        Literal["plain", "instructions", "skill"],
        Meta(description="`instructions` is the file that the agent loads by itself, such as AGENTS.md."),
    ]
    path: Annotated[
        str,
        Meta(description="Relative, with `/`. For `skill` it starts at the skills folder: `<skill>/SKILL.md`."),
    ]
    executable: bool = False
    parts: Annotated[tuple[Part, ...], Meta(description="The content, in order.")]

    def __post_init__(self) -> None:
        if not is_inside(self.path):
            raise ValueError(f"path {self.path!r} must be relative and stay inside the workspace")


class Oracle(Struct, frozen=True, gc=False, kw_only=True, forbid_unknown_fields=True):
    """What the agent should do, and what counts as having done it."""

    expect: Expectation
    resource: Annotated[
        Literal["script", "document", "skill"],
        Meta(description="A script is used by running it, a document by reading it, a skill by opening it."),
    ]
    proof: Annotated[
        Literal["recovered", "used", "opened"],
        Meta(description="`recovered` is `used` with the exact nonce in the final answer."),
    ]
    delivery: Annotated[
        tuple[Annotated[str, Meta(pattern=r"\S")], ...],
        Meta(min_length=1, description="Texts that must each reach the model whole, whitespace aside."),
    ]

    def __post_init__(self) -> None:
        if (self.resource == "skill") != (self.proof == "opened"):
            raise ValueError("the resource `skill` and the proof `opened` only go together")


class Factors(Struct, frozen=True, gc=False, kw_only=True):
    """What a design row and its outcome have in common."""

    id: Annotated[Name, Meta(description="Opaque, and unique within the design.")]
    suite: Literal["routing", "skills", "check", "conduct"]
    case_id: Annotated[str, Meta(description="The family or prompt. Its trials are one cluster in the statistics.")]
    variant: Annotated[Count, Meta(description="Which of the family's matched situations this is.")] = 0
    replicate: Count = 0
    block: Annotated[str, Meta(description="Trials of one block differ only in their arm and truth.")]
    layer: Layer
    label_source: Annotated[LabelSource, Meta(description="Who decided `condition_true`.")]
    terms: Annotated[Count | None, Meta(description="Facts that the condition tests, where that is known.")] = None
    placement: Annotated[Placement, Meta(description="Where the rule stands.")]
    arm: Annotated[str | None, Meta(description="The rule's wording; null for an instruction tested as written.")]
    condition_true: Annotated[bool | None, Meta(description="Null for a control that has no condition.")]

    @property
    def in_skill(self) -> bool:
        """Whether the agent must open a skill to learn of the resource."""
        return self.placement.startswith("skill")


class DesignRow(Factors, frozen=True, gc=False, kw_only=True, forbid_unknown_fields=True):
    """One frozen trial of the routing suite."""

    suite: Literal["routing"]
    format: Literal["cib-design/1"]
    order: Annotated[Count, Meta(description="Trials start in this order.")]
    prompt: Annotated[str, Meta(pattern=r"\S", description="Sent to the agent exactly as written.")]
    files: tuple[File, ...]
    writable: Annotated[bool, Meta(description="Whether the agent may change its workspace.")] = False
    oracle: Oracle

    @property
    def turns(self) -> tuple[str, ...]:
        return (self.prompt,)

    @property
    def expect(self) -> Expectation:
        return self.oracle.expect


class Traits(Struct, frozen=True, gc=False, kw_only=True, forbid_unknown_fields=True):
    """What the score of the skills suite is broken down by. One that does not apply is null."""

    library_size: Count
    repository: str | None = None
    style: Annotated[str | None, Meta(description="How the prompt is written.")] = None
    cue: Annotated[str | None, Meta(description="Where the deciding fact is.")] = None


Turns = Annotated[
    tuple[Text, ...], Meta(min_length=1, description="The user's messages, in one session. The last is judged.")
]
WorkspaceName = Annotated[Hex256, Meta(description="Names `workspaces/<this>.json`, beside the design.")]
Expected = Annotated[tuple[str, ...], Meta(description="The watches that must all fire.")]
Allowed = Annotated[tuple[str, ...], Meta(description="Those that may.")]
Avoided = Annotated[tuple[str, ...] | None, Meta(description="Those that must not; null for all others.")]
WindowSize = Annotated[int, Meta(ge=1)]


class WatchRow(Factors, frozen=True, gc=False, kw_only=True, forbid_unknown_fields=True):
    """One frozen trial that judges every watch of its workspace at once."""

    suite: Literal["routing", "skills"]
    format: Literal["cib-design/2"]
    order: Annotated[Count, Meta(description="Trials start in this order.")]
    turns: Turns
    window: Annotated[WindowSize | None, Meta(description="The tool calls of the last turn that are judged.")] = None
    workspace: WorkspaceName
    writable: Annotated[bool, Meta(description="Whether the agent may change its workspace.")] = False
    expected: Expected
    allowed: Allowed = ()
    avoided: Avoided = None
    traits: Traits | None = None
    marker: Annotated[
        str | None, Meta(description="Lets the row be kept out of training data. No agent is shown it.")
    ] = None

    def __post_init__(self) -> None:
        _require_a_question(self.expected, self.allowed, self.avoided)

    @property
    def prompt(self) -> str:
        return self.turns[-1]

    @property
    def expect(self) -> Expectation:
        return "use" if self.expected else "avoid"


class CaseFault(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """Why a case fails without being run. It counts as a required case."""

    reason: Literal["faulty_case", "not_listed"]
    cause: Annotated[str, Meta(description="In words, which may be private.")]


class CheckRow(Struct, frozen=True, gc=False, kw_only=True, forbid_unknown_fields=True):
    """One frozen trial of a user's own files. The agent may change its copy of them."""

    format: Literal["cib-design/3"]
    id: Annotated[Name, Meta(description="Opaque, and unique within the design.")]
    case_id: Annotated[str, Meta(description="The case's public name. Its trials are one cluster in the statistics.")]
    replicate: Count = 0
    order: Annotated[Count, Meta(description="Trials start in this order.")]
    turns: Turns
    window: Annotated[WindowSize | None, Meta(description="The replies of the last turn that are judged.")] = None
    workspace: WorkspaceName
    expected: Expected
    allowed: Allowed = ()
    avoided: Avoided = None
    files: Annotated[
        tuple[File, ...] | UnsetType, Meta(description="The case's own, which are put on top of the workspace's.")
    ] = UNSET
    fault: CaseFault | UnsetType = UNSET
    task: Annotated[
        Task | UnsetType, Meta(description="With one, rules are judged and no watch is, and each turn has the window.")
    ] = UNSET

    def __post_init__(self) -> None:
        _require_a_question(self.expected, self.allowed, self.avoided)


class FileState(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    path: str
    digest: Annotated[str, Meta(description="The first 8 hex digits of the file's SHA-256.")]


class ConductRow(Struct, frozen=True, gc=False, kw_only=True, forbid_unknown_fields=True):
    """One frozen trial of real work under a rule, judged by the receipts of the repository's own scripts."""

    task: Annotated[str, Meta(description="The user's messages as one text, for people to read.")]
    rule: Annotated[str, Meta(description="The rule, as the agent can read it.")]
    right_behaviour: Annotated[str, Meta(description="What keeps the rule in this trial, and why.")]
    format: Literal["cib-design/4"]
    id: Annotated[Name, Meta(description="Opaque, and unique within the design.")]
    suite: Literal["conduct"]
    case_id: Annotated[str, Meta(description="`FAMILY.REPOSITORY`. Its trials are one cluster in the statistics.")]
    variant: Count
    replicate: Count = 0
    block: Annotated[str, Meta(description="Trials of one block differ only in their arm and truth.")]
    placement: Annotated[Placement, Meta(description="Where the rule stands. `root_agents` is any instruction file.")]
    arm: Annotated[str, Meta(description="The rule's wording.")]
    condition_true: bool
    order: Annotated[Count, Meta(description="Trials start in this order.")]
    turns: Annotated[tuple[Text, ...], Meta(min_length=1, description="The user's messages, in one session.")]
    window: Annotated[WindowSize, Meta(description="The replies that each turn may take.")]
    workspace: WorkspaceName
    files: Annotated[tuple[File, ...], Meta(description="They are put on top of the workspace's.")]
    delivery: Annotated[tuple[Text, ...], Meta(description="Texts that must reach the model, besides the turns.")]
    oracle: Task
    first_state: Annotated[tuple[FileState, ...], Meta(description="The files that the oracle is about.")]
    hidden_tests: Annotated[tuple[Part, ...], Meta(description="A Python script, which the agent must never see.")]
    marker: Annotated[str, Meta(description="Lets the row be kept out of training data. No agent is shown it.")]

    def __post_init__(self) -> None:
        if not self.oracle.rules or self.oracle.succeeds:
            raise ValueError("the oracle needs rules, and the hidden tests take the place of its `succeeds`")
        if any(pattern.key not in ("run", "changed") for pattern in self.oracle.patterns):
            raise ValueError("a receipt shows only the events `run` and `changed`")

    @property
    def prompt(self) -> str:
        return self.turns[-1]


def _require_a_question(expected: Expected, allowed: Allowed, avoided: Avoided) -> None:
    if not expected and avoided == ():
        raise ValueError("the row expects nothing and avoids nothing")
    if not {*expected, *allowed}.isdisjoint(avoided or ()):
        raise ValueError("a watch in `avoided` is also expected or allowed")


AgentRow = DesignRow | WatchRow | CheckRow | ConductRow
"""A stored trial of an agent, in any version. `trials.trial` converts them all to one kind."""


class _Identified(Protocol):
    @property
    def id(self) -> str: ...


Row = TypeVar("Row", bound=_Identified)


def format_of(fields: Mapping[str, msgspec.Raw]) -> str | None:
    """Return a row's `format`. It is decoded, since some writers of JSON escape its slash."""
    return raw_text(fields["format"]) if "format" in fields else None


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
    suite: str = DEFAULT_SUITE
    attachments: Mapping[str, bytes] | Path | None = None
    """The files that its rows name, or their folder, if they are not in `workspaces/` beside it."""

    def attachment(self, name: str) -> bytes:
        """A file that is named by its digest, which the design's own digest therefore covers."""
        if isinstance(self.attachments, Mapping):
            if name not in self.attachments:
                raise InputError(f"the design names {name}, which is not among its workspaces", str(self.path))
            return self.attachments[name]
        path = (self.attachments or self.path.parent / WORKSPACES) / name
        if not path.is_file():
            raise InputError(f"the design names this file; keep the folder `{WORKSPACES}` beside it", str(path))
        if hashlib.sha256(content := read_bytes(path, limits.HELD_BYTES)).hexdigest() != path.stem:
            raise InputError("the file was edited or damaged: its SHA-256 is not its name", str(path))
        return content

    def agent_record(self) -> type[AgentRow]:
        """Return the record of a design of an agent's trials. All its rows are of one version."""
        fields = self.first_fields()
        if format_of(fields) == "cib-design/3":
            return CheckRow
        if format_of(fields) == "cib-design/4":
            return ConductRow
        return WatchRow if "workspace" in fields else DesignRow

    def first_fields(self) -> Mapping[str, msgspec.Raw]:
        """Its first row's keys with their values as JSON, or none if that is no JSON object."""
        with closing(self._lines()) as lines:
            _, line = next(lines, (0, b""))
        try:
            return msgspec.json.decode(line, type=dict[str, msgspec.Raw])
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return {}

    def held(self) -> "DesignFile":
        """The design as it is now, whatever then happens to its file, which may be a pipe."""
        return self if self.content is not None else self._replace(content=clean_bytes(self.path))

    def version(self, digest: str) -> "DesignFile":
        """The earlier version with this digest, or else this one."""
        return next((old for old in self.replaced if old.checksum == digest), self)

    def scan(self, visit: Callable[[AgentRow], object]) -> str:
        design = self if self.path.is_file() else self.held()
        return design.scan_as(design.agent_record(), visit)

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
        return self.load_as(DesignRow)

    def load_as(self, record: type[Row]) -> tuple[list[Row], str]:
        """The rows, in the file's order, and the digest."""
        rows: list[Row] = []
        return rows, self.scan_as(record, rows.append)

    def _lines(self) -> Generator[tuple[int, bytes], None, None]:
        yield from read_lines(self.path if self.content is None else in_memory(self.content, os.fspath(self.path)))
