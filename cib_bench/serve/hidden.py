"""Everything that is told of a hidden split. Each record is built field by field, so a new field stays private."""

from typing import Any, cast

from cib_bench.formats.design_file import DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.reader import Source
from cib_bench.formats.tasks import TaskSuite
from cib_bench.report.tasks.summary import summarize_tasks
from cib_bench.serve.records import HiddenTask, Totals
from cib_bench.suites.single_turn import Grade, Reply, SingleTurnSuite, single_turn_suite
from cib_bench.verifier.tasks import verify_tasks


def without_answer(task: Any) -> HiddenTask:
    return HiddenTask(id=task.id, prompt=task.prompt, messages=single_turn_suite(task.suite).question(task).messages)


def totals(source: Source, design: DesignFile) -> Totals:
    suite = _Discreet(single_turn_suite(cast(TaskSuite, design.suite)))
    report = summarize_tasks(verify_tasks([source], design, cast(SingleTurnSuite[Any], suite)))
    return Totals(
        format="cib-totals/1",
        suite=report.suite,
        design_sha256=report.design_sha256,
        measured=report.measured,
        passed=report.integrity.passed,
        tasks=report.counts.scored,
        harness_failures=report.integrity.harness_failures,
        confidence=report.confidence,
        score=report.score,
    )


class _Discreet:
    """A suite whose grader gives no reason for failing, since its reasons quote the oracle."""

    def __init__(self, suite: SingleTurnSuite[Any]) -> None:
        self._suite = suite

    def __getattr__(self, name: str) -> Any:
        return getattr(self._suite, name)

    def grade(self, task: Any, reply: Reply) -> Grade:
        try:
            return self._suite.grade(task, reply)
        except InputError:
            raise InputError("this answer could not be graded") from None
