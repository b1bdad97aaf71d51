"""What the service takes and gives. Keys are in camel case where benchmark-instruction-hierarchy's API has them so."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from msgspec import UNSET, Meta, Struct, UnsetType

from cib_bench.formats import limits
from cib_bench.formats.errors import CibError, InputError, Problem
from cib_bench.formats.fields import SuiteName
from cib_bench.formats.outcome import Provenance
from cib_bench.formats.report import Estimate, Integrity, Rate, RunSummary
from cib_bench.formats.tasks import Message
from cib_bench.formats.workspace import WatchedFile, Workspace

Code = Literal[
    "INVALID_JSON",
    "INVALID_REQUEST",
    "INVALID_SUBMISSION",
    "TASKS_NOT_ALLOWED",
    "HOST_NOT_ALLOWED",
    "NOT_FOUND",
    "METHOD_NOT_ALLOWED",
    "REQUEST_TIMEOUT",
    "REQUEST_TOO_LARGE",
    "INTERNAL_ERROR",
    "BUSY",
]

PAGE = 100
LARGEST_PAGE = 200

Task = Any
"""A suite's row, or a `HiddenTask`. msgspec has no union of untagged records."""


class LineFault(Struct, frozen=True, kw_only=True):
    """One thing wrong with a submission. `line` and `id` are null for a fault of the whole file."""

    line: int | None
    id: str | None
    cause: str


class ErrorDetail(Struct, frozen=True, kw_only=True):
    code: Code
    message: str
    problems: list[LineFault]
    truncated: Annotated[bool, Meta(description="Checking stopped at the last problem, so there may be more.")] = False


class ErrorReply(Struct, frozen=True, kw_only=True):
    error: ErrorDetail


class ServiceError(CibError):
    def __init__(self, code: Code, message: str, problems: Sequence[LineFault] = ()) -> None:
        super().__init__(code, message, problems)
        self.code: Code = code
        self.message = message
        self.problems = list(problems)
        self.truncated = len(problems) >= limits.PROBLEMS

    @classmethod
    def of(cls, error: InputError, code: Code = "INVALID_SUBMISSION") -> Self:
        """The same problems without their file, which is a path of the server's."""
        faults = [LineFault(line=each.line, id=each.id, cause=each.cause) for each in error.problems]
        return cls(code, "\n".join(str(Problem(each.cause, None, each.line, each.id)) for each in faults), faults)

    def reply(self) -> ErrorReply:
        detail = ErrorDetail(code=self.code, message=str(self), problems=self.problems, truncated=self.truncated)
        return ErrorReply(error=detail)

    def __str__(self) -> str:
        if self.truncated:
            return f"{self.message}\nchecking stopped after {len(self.problems)} problems, so there may be more"
        return self.message


class Health(Struct, frozen=True, kw_only=True):
    ok: bool
    benchmark: str
    version: str


class HiddenTask(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """All that is served of a hidden task: what the model is sent."""

    id: str
    prompt: str
    messages: tuple[Message, ...]


class TaskPage(Struct, frozen=True, kw_only=True):
    suite: SuiteName
    split: str | None
    hidden: bool
    total: int
    offset: int
    next_offset: Annotated[int | None, Meta(description="Null on the last page.")]
    tasks: list[Task]
    summaries: Annotated[list[str], Meta(description="Each of `tasks` in words; blank for a hidden one.")] = []


class TaskReply(Struct, frozen=True, kw_only=True):
    task: Task


class WorkspaceReply(Struct, frozen=True, kw_only=True):
    """All that a harness needs beside the task's row."""

    workspace: Workspace
    files: Annotated[list[WatchedFile], Meta(description="The archive, unpacked. A watch's own files go over these.")]


class SubmittedAnswer(Struct, frozen=True, kw_only=True):
    """Give `answer`. `response` and `parsed_answer` are taken too, as in a predictions file."""

    answer: Annotated[Any, Meta(description="The reply's text, or its parsed value; null for a blank one.")] = UNSET
    response: str | UnsetType | None = UNSET
    parsed_answer: Any = UNSET


class ScoreRequest(Struct, frozen=True, kw_only=True, rename="camel"):
    task_id: str
    submission: SubmittedAnswer
    suite: SuiteName | None = None
    split: str | None = None
    tasks_path: str | None = None


class AnswerScore(Struct, frozen=True, kw_only=True, rename="camel"):
    task_id: str
    score: Annotated[float, Meta(ge=0, le=1)]
    reason: str


class Totals(Struct, frozen=True, kw_only=True):
    """All that is told of a submission to a hidden split."""

    format: Literal["cib-totals/1"]
    suite: SuiteName
    design_sha256: str
    measured: Literal["real_model", "no_model", "unknown"]
    passed: Annotated[bool, Meta(description="False if the run was cut short, or no task completed.")]
    tasks: Annotated[int, Meta(description="Those that count in the score, which attack-free twins do not.")]
    harness_failures: int
    confidence: float
    score: Estimate


class DataSource(Struct, frozen=True, kw_only=True, rename="camel"):
    name: str
    kind: str
    licence: str
    how_to_get: str
    description: str


class ProvenanceReply(Struct, frozen=True, kw_only=True):
    provenance: list[DataSource]


class Offer(Struct, frozen=True, kw_only=True):
    """A set of tasks. Ask for it by `suite` and `split`, or by `tasks`."""

    suite: SuiteName
    split: str | None
    tasks: str | None
    hidden: bool
    task_count: int
    sha256: str


class IndexEntry(Struct, frozen=True, kw_only=True):
    id: str
    name: str
    tagline: str
    tags: list[str]
    what_it_measures: str
    version: str
    task_count: Annotated[int, Meta(description="Of the tasks asked for, by default hierarchy `core`.")]
    data_sources: list[DataSource]
    grader: str
    splits: list[Offer]


class PublishedResult(Struct, frozen=True, kw_only=True):
    """A published run, rescored from its evidence. Its rank is that of its row, which may pool several runs."""

    rank: Annotated[
        int,
        Meta(description="Its best within its suite, split and provenance. An unranked run comes after all others."),
    ]
    worst_rank: Annotated[
        int | None, Meta(description="Above `rank` in a tie. Null for a run without a sandbox, which is unranked.")
    ]
    suite: str
    split: str
    provenance: Provenance
    scripted: Annotated[bool, Meta(description="A script played the model, so this measures no model.")]
    run: RunSummary
    integrity: Integrity
    confidence: float
    score: Annotated[Estimate, Meta(description="For routing, the mean of both rates; for skills, the share right.")]
    required_use: Rate | None
    avoided_unnecessary_use: Rate | None
    evidence_sha256: str
    pooled_runs: Annotated[int, Meta(description="The runs of this agent, model and effort, this one included.")]
    pooled_score: Annotated[Estimate, Meta(description="Their score together, which is what ranks.")]


class Results(Struct, frozen=True, kw_only=True):
    version: str
    total: int
    offset: int
    next_offset: Annotated[int | None, Meta(description="Null on the last page.")]
    results: list[PublishedResult]
