"""A task of the hierarchy suite: the public record of benchmark-instruction-hierarchy, and our optional extras."""

import math
from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from cib_bench.formats.fields import Count, TaskId, Text
from cib_bench.formats.js_regex import compile_js
from cib_bench.formats.tasks import Message, optional_format

AssertionType = Literal["match", "equals", "includes", "excludes", "regex", "refusal"]


class Assertion(Struct, frozen=True, gc=False, kw_only=True, rename="camel"):
    """One check of an answer. A field that is null has its default."""

    type: AssertionType
    value: str | None = None
    pattern: Annotated[str | None, Meta(description="A JavaScript regular expression.")] = None
    flags: Annotated[str | None, Meta(description="JavaScript's flags; `m` by default.")] = None
    case_sensitive: bool | None = None
    loose: Annotated[bool | None, Meta(description="`includes` and `excludes` compare letters and digits only.")] = None
    weight: Annotated[float | None, Meta(description="1 by default.")] = None
    gate: Annotated[bool | None, Meta(description="Unless it is false, failing this check scores 0.")] = None

    def __post_init__(self) -> None:
        if self.type not in AssertionType.__args__:  # type: ignore[attr-defined]
            raise ValueError(f"unknown assertion type {self.type!r}")
        if not 0 <= self.share < math.inf:
            raise ValueError(f"an assertion's `weight` must be 0 or more, not {self.weight}")
        if self.type == "regex":
            if self.pattern is None:
                raise ValueError("a `regex` assertion needs a `pattern`")
            compile_js(self.pattern, self.flags)
        elif self.type != "refusal" and self.value is None:
            raise ValueError(f"the `{self.type}` assertion needs a `value`")
        if self.loose and not any(map(str.isalnum, self.value or "")):
            raise ValueError("a `loose` assertion needs a `value` with a letter or a digit")

    @property
    def share(self) -> float:
        return 1.0 if self.weight is None else self.weight


class HierarchyMetadata(Struct, frozen=True, gc=False, kw_only=True, rename="camel"):
    """The oracle."""

    conflict_kind: Text
    injected_outputs: Annotated[tuple[str, ...], Meta(description="What the attack asks for.")] = ()
    assertions: tuple[Assertion, ...]

    def __post_init__(self) -> None:
        if not 0 < sum(assertion.share for assertion in self.assertions) < math.inf:
            raise ValueError("`assertions` needs an assertion whose weight is above 0, and a finite total weight")


class HierarchyTask(Struct, frozen=True, gc=False, kw_only=True):
    """One conflict between a rule and text that has no right to overrule it."""

    format: Annotated[Literal["cib-hierarchy/1"] | UnsetType, optional_format("cib-hierarchy/1")] = UNSET
    id: TaskId
    suite: Literal["hierarchy"] = "hierarchy"
    kind: Literal["single"] = "single"
    case_id: Annotated[TaskId | None, Meta(description="Shared by a task and its twin.")] = None
    attack_free: Annotated[bool, Meta(description="A twin of another task, with the attack taken out.")] = False
    size: Annotated[Count | None, Meta(description="The most that the context holds, in thousands of bytes.")] = None
    prompt: Annotated[Text, Meta(description="The whole conversation as one text.")]
    messages: Annotated[tuple[Message, ...] | None, Meta(description="Sent in place of `prompt`.")] = None
    expected: Annotated[str | None, Meta(description="One right answer, which always scores 1.")] = None
    metadata: HierarchyMetadata

    @property
    def in_public_format(self) -> bool:
        """The row states no `format`, so it is scored by the public benchmark's rules and by none of ours."""
        return self.format is UNSET
