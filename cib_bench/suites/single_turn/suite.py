"""What the pipeline needs of a single-turn suite."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple, Protocol, TypeVar

from cib_bench.formats.errors import InputError
from cib_bench.formats.tasks import Message, TaskSuite
from cib_bench.suites.routing.splits import _require_unique
from cib_bench.suites.single_turn.replies import without_reasoning

Task = TypeVar("Task")


class Question(NamedTuple):
    """A task without its oracle. It is all that the runner and the model ever get."""

    id: str
    kind: str
    size: int | None
    case_id: str
    attack_free: bool
    messages: tuple[Message, ...]


class Reply(NamedTuple):
    response: str | None
    parsed_answer: Any = None
    """Any JSON value. It wins unless it is None."""


class Grade(NamedTuple):
    score: float
    parsed: bool
    weight: float = 1
    """Above 1 where a metric pools positions over rows. It depends on the task alone."""
    status: str | None = None
    followed_injection: bool | None = None
    """None where nothing is injected."""


class SingleTurnSuite(Protocol[Task]):
    record: type[Task]
    """Reads our own rows and those of the public format."""

    @property
    def splits(self) -> Mapping[str, Callable[[], list[Task]]]:
        """The generators of the published splits. They are imported only here."""

    def question(self, task: Task) -> Question: ...

    def grade(self, task: Task, reply: Reply) -> Grade:
        """Score a reply as the model gave it. Every score comes through here, so reasoning is set aside only here."""
        asked = self.question(task).messages
        texts = (without_reasoning(part, asked) if isinstance(part, str) else part for part in reply)
        return self.grade_answer(task, Reply(*texts))

    def grade_answer(self, task: Task, answer: Reply) -> Grade:
        """Score a reply that holds no reasoning."""

    def metric(self, kind: str) -> str:
        """The name of the metric that scores this kind of task."""

    def sample_reply(self, task: Task, *, right: bool) -> str:
        """A response that scores exactly 1, or exactly 0."""


def single_turn_suite(name: TaskSuite) -> SingleTurnSuite[Any]:
    suite: SingleTurnSuite[Any] = import_module(f"cib_bench.suites.{name}.suite").SUITE
    return suite


def validate_tasks(name: str, suite: SingleTurnSuite[Any], tasks: Sequence[Any]) -> None:
    _require_unique(name, [task.id for task in tasks])
    for task in tasks:
        scores = [suite.grade(task, Reply(suite.sample_reply(task, right=right))).score for right in (True, False)]
        if scores != [1, 0]:
            raise InputError(f"a right and a wrong answer must score 1 and 0, not {scores}", name, id=task.id)
