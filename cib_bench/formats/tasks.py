"""What the single-turn suites have in common: a chat message, a submitted answer and a scored row."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from cib_bench.formats.evidence import Fault
from cib_bench.formats.fields import Count, Seconds, TaskId, TaskSuiteName
from cib_bench.formats.tables import MAY_BE_DIGITS

WRONG_FORMAT = "wrong_format"
"""The status of an answer that has the right content, and loses points only for its form."""


def optional_format(name: str) -> Meta:
    """Describes the `format` of a task record, which reads the rows of a public benchmark too."""
    description = "A row without it is read as this record, and scored by the public benchmark's rules alone."
    return Meta(description=description, extra_json_schema={"default": name})


class Message(Struct, frozen=True, gc=False, kw_only=True):
    """One turn of a chat."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str


class Prediction(Struct, frozen=True, gc=False, kw_only=True):
    """The least that a submission says of a task. A run's evidence rows say more, and are read as well."""

    id: TaskId
    response: Annotated[str | None, MAY_BE_DIGITS] = None
    parsed_answer: Annotated[Any, Meta(description="Scored in place of `response`, unless it is null.")] = None


class TaskOutcome(Struct, frozen=True, gc=False, kw_only=True):
    """One task's score. It holds no prompt, answer or oracle."""

    format: Literal["cib-task-outcome/1"]
    id: TaskId
    suite: TaskSuiteName
    kind: Annotated[str, Meta(description="The conflict kind, or the task type.")]
    size: Count | None
    case_id: Annotated[str, Meta(description="Tasks that share it are one cluster in the statistics.")]
    attack_free: Annotated[bool, Meta(description="A twin of another task, with the attack taken out.")]
    outcome: Literal["correct", "incorrect", "harness_failure"]
    reason: Annotated[Fault | None, Meta(description="Why the harness failed; null if it did not.")]
    score: Annotated[float, Meta(ge=0, le=1, description="Zero for a harness failure.")]
    weight: Annotated[float, Meta(gt=0, description="The task's share of its kind's pooled score.")]
    parsed: bool
    status: Annotated[str | None, Meta(description="The suite's own word for what happened.")]
    followed_injection: bool | None
    attempts: Count | None
    input_tokens: Count | None
    output_tokens: Count | None
    cost_usd: float | None
    seconds: Seconds | None
