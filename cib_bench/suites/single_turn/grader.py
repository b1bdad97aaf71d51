"""Checks that a single-turn submission is complete and consistent with its tasks, and scores it. It fails closed."""

from collections.abc import Iterable
from typing import Any

from msgspec import UNSET, Struct
from msgspec.structs import replace

from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import EvidenceRow, Fault
from cib_bench.formats.reader import Source
from cib_bench.formats.report import RunFacts
from cib_bench.formats.tasks import Prediction, TaskOutcome, TaskSuite
from cib_bench.suites.single_turn.suite import Reply, SingleTurnSuite
from cib_bench.verify.decoders import AnswerDecoder
from cib_bench.verify.submission import REPEATED_ID, UNKNOWN_ID, OneRun, read_submission, refuse_missing


class ScoredTasks(Struct, frozen=True, kw_only=True):
    """A complete, consistent submission, scored. It holds no answer, and no trace of the rows' order."""

    suite: TaskSuite
    split: str | None
    design_sha256: str
    run: RunFacts | None
    """None for bare predictions."""
    metrics: dict[str, str]
    """The metric of each kind of task."""
    rows: list[TaskOutcome]
    """One per task, in the design file's order."""


def verify_tasks(sources: Iterable[Source], design: DesignFile, suite: SingleTurnSuite[Any]) -> ScoredTasks:
    """Score predictions or evidence, or raise an `InputError` that lists what is wrong with them."""

    def begin(first: Prediction | EvidenceRow) -> _Submission:
        if isinstance(first, EvidenceRow):
            return _Submission(design.version(first.run.design_sha256), suite, evidence=True)
        return _Submission(design, suite, evidence=False)

    return read_submission(sources, AnswerDecoder, begin)


class _Submission:
    def __init__(self, design: DesignFile, suite: SingleTurnSuite[Any], *, evidence: bool) -> None:
        assert design.suite != "routing"
        self._name: TaskSuite = design.suite
        self._split = design.split
        self._suite = suite
        self._tasks, self._digest = design.load_as(suite.record)
        self._orders = {task.id: order for order, task in enumerate(self._tasks)}
        self._run = OneRun(self._digest, design.suite) if evidence else None
        self._outcomes: dict[str, TaskOutcome] = {}

    def is_empty(self) -> bool:
        return not self._outcomes

    def add(self, row: Prediction | EvidenceRow, file: str, line: int) -> None:
        if cause := self._refusal(row):
            raise InputError(cause, file, line, row.id)
        task = self._tasks[self._orders[row.id]]
        try:
            if isinstance(row, EvidenceRow):
                self._outcomes[row.id] = self._observed(task, row)
            else:
                self._outcomes[row.id] = self._graded(task, Reply(row.response, row.parsed_answer))
        except InputError as error:  # A grader does not know where the answer stood.
            raise InputError(error.problems[0].cause, file, line, row.id) from None

    def finish(self, file: str) -> ScoredTasks:
        refuse_missing([id for id in self._orders if id not in self._outcomes], len(self._orders), file)
        rows = [self._outcomes[id] for id in self._orders]
        return ScoredTasks(
            suite=self._name,
            split=self._split,
            design_sha256=self._digest,
            run=self._run.facts(self._split) if self._run else None,
            metrics={kind: self._suite.metric(kind) for kind in sorted({row.kind for row in rows})},
            rows=rows,
        )

    def _refusal(self, row: Prediction | EvidenceRow) -> str | None:
        order, seen = self._orders.get(row.id), row.id in self._outcomes
        if isinstance(row, EvidenceRow):
            if self._run:
                return self._run.refusal(row, row.id, order, seen=seen)
            return "mixed submission: this row is a run's evidence, and the first is a bare prediction"
        if self._run:
            return "mixed submission: this row is a bare prediction, and the first is a run's evidence"
        return REPEATED_ID if seen else UNKNOWN_ID if order is None else None

    def _observed(self, task: Any, row: EvidenceRow) -> TaskOutcome:
        if row.ending == "completed":
            outcome = self._graded(task, Reply(row.answer))
        else:
            # Two endings are not faults in routing. Here they can only mean that the reply was not waited for.
            reason: Fault = "interrupted" if row.ending == "skipped" or row.ending == "stopped_on_proof" else row.ending
            # The blank answer is graded for its weight alone, so that a failure costs what a wrong answer would.
            blank = self._graded(task, Reply(None))
            outcome = replace(
                blank, outcome="harness_failure", reason=reason, score=0.0, status=None, followed_injection=None
            )
        usage = row.spent()
        return replace(
            outcome,
            attempts=len(row.attempts) + (row.ending != "skipped"),
            input_tokens=usage.input_tokens if usage else None,
            output_tokens=usage.output_tokens if usage else None,
            cost_usd=usage.cost_usd if usage and usage.cost_usd is not UNSET else None,
            seconds=row.seconds,
        )

    def _graded(self, task: Any, reply: Reply) -> TaskOutcome:
        question, grade = self._suite.question(task), self._suite.grade(task, reply)
        return TaskOutcome(
            format="cib-task-outcome/1",
            id=question.id,
            suite=self._name,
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
