"""A task of the lifecycle suite. The record reads our own rows and those of the public CordisBench format."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from cib_bench.formats.fields import Count, TaskId, Text
from cib_bench.formats.tables import MAY_BE_DIGITS
from cib_bench.formats.tasks import optional_format

TaskType = Literal[
    "formal_withdrawal_cone",
    "formal_schedule_prediction",
    "formal_guaranteed_conditions",
    "formal_reachable_conditions",
    "formal_outcome_count_diagnostic",
    "cordis_order_sensitive_slots",
    "cordis_schedule_prediction",
    "cordis_guaranteed_conditions",
    "cordis_reachable_conditions",
    "cordis_reconfiguration_set",
    "cordis_outcome_count_diagnostic",
]
AnswerType = Literal["string_set", "scalar_sequence", "integer"]

RECONFIGURATION: TaskType = "cordis_reconfiguration_set"

Scalar: TypeAlias = int | float | str | bool | None
Answer: TypeAlias = frozenset[str] | tuple[Scalar, ...] | int
SlotValue: TypeAlias = int | str

ANSWER_SHAPES: dict[AnswerType, type[Answer]] = {
    "string_set": frozenset[str],
    "scalar_sequence": tuple[Scalar, ...],
    "integer": int,
}
_DECODERS = {name: msgspec.json.Decoder(shape) for name, shape in ANSWER_SHAPES.items()}


def answer_type_of(task_type: str) -> AnswerType:
    if task_type.endswith("_schedule_prediction"):
        return "scalar_sequence"
    return "integer" if task_type.endswith("_outcome_count_diagnostic") else "string_set"


def decode_answer(text: str, answer_type: AnswerType) -> Answer | None:
    """The value of a JSON text, or None unless it is of that type."""
    try:
        return _DECODERS[answer_type].decode(text)
    except (msgspec.DecodeError, UnicodeError):
        return None


class Provider(Struct, frozen=True, gc=False, kw_only=True):
    """A plugin that provides one service and touches no slot."""

    name: str
    service: str


class Leaf(Struct, frozen=True, gc=False, kw_only=True):
    """A plugin that injects a service. On start it saves the slot and writes `value`; its cleanup restores the slot."""

    name: str
    service: str
    slot: str
    value: SlotValue


class Target(Struct, frozen=True, gc=False, kw_only=True):
    """What must hold at the end of every schedule."""

    slots: dict[str, SlotValue]
    active: Annotated[tuple[str, ...], Meta(description="Plugins of any kind that must still be active.")]


class Spec(Struct, frozen=True, gc=False, kw_only=True):
    """A native world, complete enough to execute."""

    base_slots: dict[str, SlotValue]
    providers: tuple[Provider, ...]
    decoy: Annotated[str, Meta(description="A plugin that injects nothing, provides nothing and touches no slot.")]
    leaves: tuple[Leaf, ...]
    startup_order: tuple[str, ...]
    query_provider: Annotated[str, Meta(description="The provider that is disposed.")]
    schedules: Annotated[dict[str, tuple[str, ...]], Meta(min_length=1, description="Orders in which cleanups finish.")]
    target: Target

    def __post_init__(self) -> None:
        leaves = [leaf.name for leaf in self.leaves]
        providers = [provider.name for provider in self.providers]
        services = [provider.service for provider in self.providers]
        plugins = [*providers, self.decoy, *leaves]
        _check_distinct("the spec", "plugin", plugins)
        _check_distinct("`providers`", "service", services)
        _check_known("`query_provider`", "provider", [self.query_provider], providers)
        _check_known("`leaves`", "service", (leaf.service for leaf in self.leaves), services)
        _check_known("`leaves`", "slot", (leaf.slot for leaf in self.leaves), self.base_slots)
        _check_known("`target.slots`", "slot", self.target.slots, self.base_slots)
        _check_known("`target.active`", "plugin", self.target.active, plugins)
        _check_order("`startup_order`", self.startup_order, leaves, leaves)
        dependents = self.dependents()
        for label, order in self.schedules.items():
            _check_order(f"the schedule {label!r}", order, dependents, leaves)

    def dependents(self) -> list[str]:
        """The leaves that unload when the query provider is disposed."""
        service = next(provider.service for provider in self.providers if provider.name == self.query_provider)
        return [leaf.name for leaf in self.leaves if leaf.service == service]


class LifecycleOracle(Struct, frozen=True, gc=False, kw_only=True):
    """What executing a reconfiguration answer needs."""

    minimum_predisposals: Count
    query_slots: tuple[str, ...]
    spec: Spec

    def __post_init__(self) -> None:
        _check_known("`query_slots`", "target slot", self.query_slots, self.spec.target.slots)


class Metadata(Struct, frozen=True, gc=False, kw_only=True):
    semantic_size: Annotated[Count, Meta(description="Groups of a formal world, or plugins that a provider unloads.")]


class LifecycleTask(Struct, frozen=True, gc=False, kw_only=True):
    """A question about what remains once a provider is withdrawn, with its exact answer."""

    format: Annotated[Literal["cib-lifecycle/1"] | UnsetType, optional_format("cib-lifecycle/1")] = UNSET
    suite: Literal["lifecycle"] = "lifecycle"
    id: TaskId
    case_id: Annotated[TaskId | None, Meta(description="Tasks of one world share it.")] = None
    task_type: TaskType
    prompt: Text
    answer_type: AnswerType
    answer: Annotated[
        str, Meta(description="Compact JSON. For reconfiguration, one of the smallest sets."), MAY_BE_DIGITS
    ]
    metadata: Metadata
    oracle: Annotated[LifecycleOracle | None, Meta(description="For reconfiguration alone.")] = None

    def __post_init__(self) -> None:
        if self.answer_type != (wanted := answer_type_of(self.task_type)):
            raise ValueError(f"the `answer_type` of {self.task_type} is {wanted}, not {self.answer_type}")
        expected = self.expected()
        if self.task_type != RECONFIGURATION:
            return
        if self.oracle is None:
            raise ValueError(f"{RECONFIGURATION} needs an `oracle`, since its answers are executed")
        assert isinstance(expected, frozenset)
        spec, minimum = self.oracle.spec, self.oracle.minimum_predisposals
        _check_known("`answer`", "leaf or decoy", expected, [spec.decoy, *spec.startup_order])
        if len(expected) != minimum:
            raise ValueError(f"`minimum_predisposals` is {minimum}, but `answer` names {len(expected)}")

    @property
    def in_public_format(self) -> bool:
        """The row states no `format`, so it is scored by the public benchmark's rules and by none of ours."""
        return self.format is UNSET

    def expected(self) -> Answer:
        """The value of `answer`."""
        value = decode_answer(self.answer, self.answer_type)
        if value is None:
            raise ValueError(f"`answer` is not the JSON of a value of type {self.answer_type}")
        return value


def _check_known(place: str, noun: str, names: Iterable[str], known: Iterable[str]) -> None:
    if unknown := set(names).difference(known):
        raise ValueError(f"{place} names {min(unknown)!r}, which is no {noun}")


def _check_distinct(place: str, noun: str, names: Collection[str]) -> None:
    if len(set(names)) < len(names):
        raise ValueError(f"{place} has the {noun} {Counter(names).most_common(1)[0][0]!r} more than once")


def _check_order(place: str, order: Collection[str], needed: Iterable[str], leaves: Iterable[str]) -> None:
    _check_known(place, "leaf", order, leaves)
    _check_distinct(place, "leaf", order)
    if missing := set(needed).difference(order):
        raise ValueError(f"{place} leaves out {min(missing)!r}")
