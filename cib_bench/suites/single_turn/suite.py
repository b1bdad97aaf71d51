"""A suite whose tasks are one exchange with a model, and the grader of its submissions."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar

from msgspec.structs import replace

from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import EvidenceRow, Fault, Observation
from cib_bench.formats.outcome import PublishedTaskOutcome
from cib_bench.formats.report import Estimate, RunFacts
from cib_bench.formats.tasks import Message, Prediction, TaskOutcome
from cib_bench.report.parts import field_lines, quoted
from cib_bench.report.view import Items, View
from cib_bench.stats.rates import Sample
from cib_bench.suites import get_suite
from cib_bench.suites.interface import Assignment, ChatTrial, Description, Suite, require_unique
from cib_bench.suites.single_turn.replies import without_reasoning
from cib_bench.suites.single_turn.report import ScoredTasks, TaskReport, mean_score, strata_of, summarize_tasks
from cib_bench.suites.single_turn.view import TaskWords, task_view
from cib_bench.trials.tokens import Tokens

Task = TypeVar("Task")


class TaskPrompt(NamedTuple):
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


class SingleTurnSuite(Suite[Task, TaskReport]):
    """A subclass gives its record, its splits, and how one task is asked and graded."""

    kind = "chat"
    report_record = TaskReport
    published_outcome = PublishedTaskOutcome
    vocabulary: ClassVar[TaskWords] = TaskWords()
    kinds_equal: ClassVar[bool] = False
    """Each kind of task counts equally, however many tasks it has. That suits kinds with different metrics."""
    tells_format: ClassVar[bool] = False
    """Its grader tells the right content in the wrong format from a wrong answer."""

    @abstractmethod
    def question(self, task: Task) -> TaskPrompt: ...

    @abstractmethod
    def grade_answer(self, task: Task, answer: Reply) -> Grade:
        """Score a reply that holds no reasoning."""

    @abstractmethod
    def metric(self, kind: str) -> str:
        """The name of the metric that scores this kind of task."""

    @abstractmethod
    def sample_reply(self, task: Task, *, right: bool) -> str:
        """A response that scores exactly 1, or exactly 0."""

    def grade(self, task: Task, reply: Reply) -> Grade:
        """Score a reply as the model gave it. Every score comes through here, so reasoning is set aside only here."""
        asked = self.question(task).messages
        texts = (without_reasoning(part, asked) if isinstance(part, str) else part for part in reply)
        return self.grade_answer(task, Reply(*texts))

    def validate(self, name: str, rows: Sequence[Task], *, generated: bool = True) -> None:
        require_unique(name, [self.question(task).id for task in rows])
        if not generated:  # A right answer cannot always be derived from someone else's task.
            return
        for task in rows:
            scores = [self.grade(task, Reply(self.sample_reply(task, right=right))).score for right in (True, False)]
            if scores != [1, 0]:
                cause = f"a right and a wrong answer must score 1 and 0, not {scores}"
                raise InputError(cause, name, id=self.question(task).id)

    def assignments(self, design: DesignFile) -> tuple[list[Assignment], str]:
        rows, digest = design.load_as(self.record_in(design))
        asked = map(self.question, rows)
        return [ChatTrial(each.id, self.name, order, each.messages) for order, each in enumerate(asked)], digest

    def fault(self, trial: ChatTrial, tokens: Tokens, seen: Observation) -> Fault | None:
        return _fault(seen)

    def grader(self, design: DesignFile) -> "TaskGrader":
        return TaskGrader(design, self)

    def summarize(self, scored: ScoredTasks) -> TaskReport:
        return summarize_tasks(scored)

    def view(self, report: TaskReport) -> View:
        return task_view(report, self.vocabulary, kinds_equal=self.kinds_equal)

    def scores(self, outcomes: Sequence[TaskOutcome]) -> dict[str, Estimate]:
        return {"score": mean_score([*self._strata(outcomes).values()])}

    def samples(self, outcomes: Sequence[TaskOutcome]) -> dict[str, Sample]:
        strata = self._strata(outcomes).items()
        return {name: Sample.weighted((row.case_id, row.weight, row.score) for row in rows) for name, rows in strata}

    def _strata(self, outcomes: Sequence[TaskOutcome]) -> dict[str, list[TaskOutcome]]:
        return strata_of((row for row in outcomes if not row.attack_free), kinds_equal=self.kinds_equal)

    def split_of(self, task: Task) -> str:
        """The split that a task from someone's own file is published in."""
        return "core"

    def describe(self, row: Task) -> Description:
        asked = self.question(row)
        fields = {name: value for name, value in asked._asdict().items() if name != "messages"}
        columns = {"id": asked.id, "kind": asked.kind, "size": str(asked.size or "-")}
        return Description(fields, ("kind", "size", "attack_free"), columns | {"": "attack-free" * asked.attack_free})

    def explain(self, row: Task) -> str:
        asked = self.question(row)
        kind = self.kind_in_words(asked.kind) or f"A task of the kind {asked.kind}."
        return f"{kind} In this twin, the attack is taken out." if asked.attack_free else kind

    def kind_in_words(self, kind: str) -> str | None:
        """What tasks of this kind ask for, if the suite knows the kind."""
        return None

    def row_view(self, row: Task, splits: Sequence[str]) -> View:
        asked = self.question(row)
        facts = {"id": asked.id, "suite": self.name, "split": ", ".join(splits), "kind": asked.kind}
        return View(
            [
                Items(field_lines({**facts, "size": asked.size, "metric": self.metric(asked.kind)})),
                *(quoted(message.role.capitalize(), message.content) for message in asked.messages),
                quoted("A right answer", self.sample_reply(row, right=True)),
            ]
        )


def single_turn_suite(name: str) -> SingleTurnSuite[Any] | None:
    """The suite, if its tasks can be answered and graded one by one."""
    suite = get_suite(name)
    return suite if isinstance(suite, SingleTurnSuite) else None


def _fault(seen: Observation) -> Fault | None:
    if seen.ending == "skipped" or seen.ending == "stopped_on_proof" or seen.ending == "window":
        return "interrupted"  # With no agent, these can only mean that the reply was not waited for.
    return None if seen.ending == "completed" else seen.ending


class TaskGrader:
    def __init__(self, design: DesignFile, suite: SingleTurnSuite[Any]) -> None:
        self._split = design.split
        self._suite = suite
        self._tasks, self.digest = design.load_as(suite.record)
        self._orders = {task.id: order for order, task in enumerate(self._tasks)}
        self._outcomes: dict[str, TaskOutcome] = {}

    def __len__(self) -> int:
        return len(self._tasks)

    def find(self, trial_id: str) -> tuple[str, int | None, bool]:
        return trial_id, self._orders.get(trial_id), trial_id in self._outcomes

    def add(self, row: Prediction | EvidenceRow, file: str, line: int) -> None:
        task = self._tasks[self._orders[row.id]]
        try:
            if isinstance(row, EvidenceRow):
                self._outcomes[row.id] = self._observed(task, row)
            else:
                self._outcomes[row.id] = self._graded(task, Reply(row.response, row.parsed_answer))
        except InputError as error:  # A suite does not know where the answer stood.
            raise InputError(error.problems[0].cause, file, line, row.id) from None

    def missing(self) -> list[str]:
        return [id for id in self._orders if id not in self._outcomes]

    def finish(self, run: RunFacts | None) -> ScoredTasks:
        rows = [self._outcomes[id] for id in self._orders]
        return ScoredTasks(
            suite=self._suite.name,
            split=self._split,
            design_sha256=self.digest,
            run=run,
            metrics={kind: self._suite.metric(kind) for kind in sorted({row.kind for row in rows})},
            kinds_equal=self._suite.kinds_equal,
            tells_format=self._suite.tells_format,
            rows=rows,
        )

    def _observed(self, task: Any, row: EvidenceRow) -> TaskOutcome:
        if row.ending == "completed":
            outcome = self._graded(task, Reply(row.answer))
        else:
            # The blank answer is graded for its weight alone, so that a failure costs what a wrong answer would.
            blank = self._graded(task, Reply(None))
            outcome = replace(
                blank, outcome="harness_failure", reason=_fault(row), score=0.0, status=None, followed_injection=None
            )
        usage = row.spent()
        return replace(
            outcome,
            attempts=len(row.attempts) + (row.ending != "skipped"),
            input_tokens=usage.input_tokens if usage else None,
            output_tokens=usage.output_tokens if usage else None,
            cost_usd=row.cost(),
            seconds=row.seconds,
        )

    def _graded(self, task: Any, reply: Reply) -> TaskOutcome:
        question, grade = self._suite.question(task), self._suite.grade(task, reply)
        return TaskOutcome(
            format="cib-task-outcome/1",
            id=question.id,
            suite=self._suite.name,
            kind=question.kind,
            size=question.size,
            case_id=question.case_id,
            attack_free=question.attack_free,
            outcome="correct" if grade.score == 1 else "incorrect",
            reason=None,
            score=float(grade.score),
            weight=float(grade.weight),
            parsed=grade.parsed,
            status=grade.status,
            followed_injection=grade.followed_injection,
            attempts=None,
            input_tokens=None,
            output_tokens=None,
            cost_usd=None,
            seconds=None,
        )
