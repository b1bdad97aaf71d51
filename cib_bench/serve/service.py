"""What the HTTP routes and the MCP tools do. It knows neither protocol.

Tasks are chosen by `suite` and `split`, by default hierarchy `core`, or by `tasks`: an allowed file's path or name.
Every method gives a record and raises only `ServiceError`. Each may be called from any thread.
"""

import threading
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any, TypeVar, cast

import msgspec
from msgspec import UNSET

from cib_bench.formats.canonical import json_line
from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.reader import Source
from cib_bench.release.store import Release
from cib_bench.serve import about
from cib_bench.serve.catalog import Catalog, FilePath, TaskSet, recognize, require_known, require_same_design, unpacked
from cib_bench.serve.records import (
    LARGEST_PAGE,
    PAGE,
    AnswerScore,
    Health,
    HiddenTask,
    IndexEntry,
    ProvenanceReply,
    PublishedResult,
    Results,
    ServiceError,
    SubmittedAnswer,
    TaskPage,
    TaskReply,
    Totals,
    WorkspaceReply,
)
from cib_bench.serve.workspaces import served_workspace
from cib_bench.suites import get_suite
from cib_bench.suites.interface import SuiteReport
from cib_bench.suites.single_turn.report import TaskReport
from cib_bench.suites.single_turn.suite import Grade, Reply, SingleTurnSuite, single_turn_suite
from cib_bench.verify.submission import score_submission

__all__ = ["Service", "ServiceError"]

T = TypeVar("T")


class Service:
    def __init__(
        self,
        release: FilePath | None = None,
        task_files: Iterable[FilePath] = (),
        hidden_files: Iterable[FilePath] = (),
    ) -> None:
        """Reads every file now, and raises `InputError` for one that cannot be served."""
        self._release = Release.open(release)
        self._catalog = Catalog(self._release, task_files, hidden_files)
        self._results: dict[str, PublishedResult] | None = None
        self._results_lock = threading.Lock()

    def health(self) -> Health:
        return Health(ok=True, benchmark=about.BENCHMARK, version=self._release.manifest.version)

    def list_tasks(
        self,
        suite: str | None = None,
        split: str | None = None,
        tasks: str | None = None,
        offset: int = 0,
        limit: int = PAGE,
        search: str = "",
    ) -> TaskPage:
        """A page of the tasks that have `search` in their id, their summary or what the model is asked."""
        chosen = self._catalog.choose(suite, split, tasks)
        phrase = _folded(search)
        found = [row for row in chosen.rows.values() if not phrase or phrase in _searched_text(chosen, row)]
        rows, next_offset = _page(found, offset, limit)
        return TaskPage(
            suite=chosen.offer.suite,
            split=chosen.offer.split,
            hidden=chosen.offer.hidden,
            total=len(found),
            offset=offset,
            next_offset=next_offset,
            tasks=[_served(chosen, row) for row in rows],
            summaries=[_summary(chosen, row) for row in rows],
        )

    def get_task(
        self, task_id: str, suite: str | None = None, split: str | None = None, tasks: str | None = None
    ) -> TaskReply:
        chosen = self._catalog.choose(suite, split, tasks)
        return TaskReply(task=_served(chosen, _row(chosen, task_id)))

    def get_workspace(self, digest: str) -> WorkspaceReply:
        """The workspace that a task names."""
        return served_workspace(self._catalog.with_workspace(digest), digest)

    def score_answer(
        self,
        task_id: str,
        submission: SubmittedAnswer | Mapping[str, Any],
        suite: str | None = None,
        split: str | None = None,
        tasks: str | None = None,
    ) -> AnswerScore:
        chosen = self._open(suite, split, tasks)
        if not (grader := single_turn_suite(chosen.design.suite)):
            raise ServiceError(
                "INVALID_REQUEST",
                f"{chosen.design.suite} scores what an agent did, which a bare answer cannot show; run the split with "
                "`cib run`, and verify its whole evidence.jsonl",
            )
        task, reply = _row(chosen, task_id), _reply(submission)
        try:
            grade = grader.grade(task, reply)
        except InputError as error:
            raise ServiceError.of(error) from None
        return AnswerScore(task_id=task_id, score=float(grade.score), reason=grade.status or _in_a_word(grade))

    def verify_submission(
        self, source: Source, suite: str | None = None, split: str | None = None, tasks: str | None = None
    ) -> SuiteReport | Totals:
        """The report of `cib verify`, or a hidden split's totals. What is left out is told from the submission."""
        chosen = self._catalog.choose(suite, split, tasks) if tasks is not None or (suite and split) else None
        try:
            with unpacked(source) as submission:
                chosen = chosen or recognize(self._catalog, submission, suite, split)
                require_same_design(self._catalog, submission, chosen)
                if chosen.offer.hidden:
                    return _totals(submission.file, chosen)
                return score_submission([submission.file], chosen.design)
        except InputError as error:
            raise ServiceError.of(error) from None

    def provenance(self, suite: str | None = None) -> ProvenanceReply:
        require_known(suite)
        return ProvenanceReply(provenance=[each for each in about.data_sources() if suite in (None, each.name)])

    def index_entry(self, suite: str | None = None, split: str | None = None, tasks: str | None = None) -> IndexEntry:
        count = self._catalog.choose(suite, split, tasks).offer.task_count
        return about.index_entry(self._release.manifest.version, count, [each.offer for each in self._catalog])

    def results(
        self, suite: str | None = None, split: str | None = None, offset: int = 0, limit: int = PAGE
    ) -> Results:
        """The published results, of every suite and split unless one is given."""
        require_known(suite)
        ranked = self._ranked().values()
        wanted = [each for each in ranked if suite in (None, each.suite) and split in (None, each.split)]
        rows, next_offset = _page(wanted, offset, limit)
        version = self._release.manifest.version
        return Results(version=version, total=len(wanted), offset=offset, next_offset=next_offset, results=rows)

    def get_evidence(self, digest: str) -> bytes:
        """The gzipped evidence of the published result with this `evidence_sha256`."""
        path = next((path for path, result in self._ranked().items() if result.evidence_sha256 == digest), None)
        if path is None:
            raise ServiceError("NOT_FOUND", f"no published result has the evidence {digest[:256]!r}")
        try:
            return self._release.read(path)
        except InputError as error:
            raise _damaged(error) from None

    def design(self, suite: str | None = None, split: str | None = None, tasks: str | None = None) -> DesignFile:
        """The tasks to run. A hidden split is refused, because a run's folder holds the answers."""
        return self._open(suite, split, tasks).design

    def _open(self, suite: str | None, split: str | None, tasks: str | None) -> TaskSet:
        chosen = self._catalog.choose(suite, split, tasks)
        if chosen.offer.hidden:
            raise ServiceError("TASKS_NOT_ALLOWED", "this split is hidden, so it only verifies whole submissions")
        return chosen

    def _ranked(self) -> dict[str, PublishedResult]:
        with self._results_lock:
            if self._results is None:
                designs = {key: design for each in self._catalog.published for key, design in each.versions.items()}
                try:
                    self._results = about.published_results(self._release, designs)
                except InputError as error:
                    raise _damaged(error) from None
            return self._results


def _damaged(error: InputError) -> ServiceError:
    return ServiceError("INTERNAL_ERROR", f"the release's evidence is damaged: {error.problems[0].cause}")


def _page(rows: Sequence[T], offset: int, limit: int) -> tuple[list[T], int | None]:
    if offset < 0 or not 1 <= limit <= LARGEST_PAGE:
        raise ServiceError("INVALID_REQUEST", f"`offset` must be 0 or more, and `limit` from 1 to {LARGEST_PAGE}")
    end = offset + limit
    return list(rows[offset:end]), end if end < len(rows) else None


def _row(chosen: TaskSet, task_id: str) -> Any:
    if task_id not in chosen.rows:
        raise ServiceError("NOT_FOUND", f"{chosen.name} has no task with the id {task_id[:256]!r}")
    return chosen.rows[task_id]


def _reply(submission: SubmittedAnswer | Mapping[str, Any]) -> Reply:
    try:
        given = msgspec.convert(submission, SubmittedAnswer)
        json_line(given)  # The graders write a parsed answer out, which a huge or very deep one does not survive.
    except (msgspec.ValidationError, TypeError, UnicodeError, RecursionError) as error:
        raise ServiceError("INVALID_REQUEST", f"`submission` cannot be read: {error}") from None
    if given.answer is not UNSET:
        return Reply(given.answer) if isinstance(given.answer, str) else Reply(None, given.answer)
    if given.response is UNSET and given.parsed_answer is UNSET:
        raise ServiceError("INVALID_REQUEST", "`submission` needs an `answer`")
    return Reply(given.response or None, None if given.parsed_answer is UNSET else given.parsed_answer)


def _in_a_word(grade: Grade) -> str:
    if not grade.parsed:
        return "unparsed"
    if grade.score == 1:
        return "correct"
    return "partial" if grade.score else "incorrect"


def _served(chosen: TaskSet, row: Any) -> Any:
    """A hidden task is built field by field, so that a new field stays private."""
    if not chosen.offer.hidden:
        return row
    return HiddenTask(id=row.id, prompt=row.prompt, messages=_hidden_suite(chosen).question(row).messages)


def _summary(chosen: TaskSet, row: Any) -> str:
    return "" if chosen.offer.hidden else get_suite(chosen.design.suite).explain(row)


def _searched_text(chosen: TaskSet, row: Any) -> str:
    """Only what is served is searched, or the number of matches would give a hidden answer away."""
    task = _served(chosen, row)
    messages = [message.content for message in getattr(task, "messages", None) or ()]
    asked = messages or getattr(task, "turns", [task.prompt])
    return _folded(" ".join([task.id, _summary(chosen, row), *asked]))


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _totals(source: Source, chosen: TaskSet) -> Totals:
    """All that is told of a submission to a hidden split."""
    suite = copy(_hidden_suite(chosen))
    grade_answer = suite.grade_answer

    def without_reasons(task: Any, answer: Reply) -> Grade:
        try:
            return grade_answer(task, answer)
        except InputError:  # Its reason would quote the oracle.
            raise InputError("this answer could not be graded") from None

    suite.grade_answer = without_reasons  # type: ignore[method-assign]
    report = cast(TaskReport, score_submission([source], chosen.design, suite))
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


def _hidden_suite(chosen: TaskSet) -> SingleTurnSuite[Any]:
    suite = single_turn_suite(chosen.design.suite)
    assert suite is not None  # The catalog hides no other kind.
    return suite
