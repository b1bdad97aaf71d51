"""What the runner, the verifier, releases and servers need of a suite."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Generic, Literal, NamedTuple, Protocol, TypeVar

from msgspec import Raw

from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import Observation
from cib_bench.formats.money import Cost
from cib_bench.formats.outcome import Reason
from cib_bench.formats.report import Estimate, Integrity, RunFacts, RunSummary
from cib_bench.formats.tasks import Message
from cib_bench.report.view import View
from cib_bench.stats.rates import Sample
from cib_bench.trials.tokens import Tokens
from cib_bench.trials.trial import Trial


class SuiteReport(Protocol):
    """What every suite's report has."""

    @property
    def suite(self) -> str: ...
    @property
    def measured(self) -> str: ...
    @property
    def run(self) -> RunSummary | None: ...
    @property
    def integrity(self) -> Integrity: ...
    @property
    def confidence(self) -> float: ...
    @property
    def cost(self) -> Cost: ...
    @property
    def rows(self) -> Sequence[Any]: ...


Row = TypeVar("Row")
AnyReport = TypeVar("AnyReport", bound=SuiteReport)


class ChatTrial(NamedTuple):
    """A task for a model with no agent around it. It comes without its oracle."""

    id: str
    suite: str
    order: int
    messages: tuple[Message, ...]


Assignment = Trial | ChatTrial
"""What the runner is given to do."""


class Description(NamedTuple):
    """A design row in a list."""

    fields: dict[str, Any]
    """For programs."""
    main_fields: tuple[str, ...]
    columns: dict[str, str]
    """For people, by their headings."""


class Grader(Protocol):
    """Scores the rows of one submission, once the verifier has found that they belong to it."""

    digest: str
    """The design's."""

    def __len__(self) -> int: ...

    def find(self, trial_id: str) -> tuple[str, int | None, bool]:
        """The design's own copy of the id, the trial's order (None if there is none), and whether it has a row."""

    def add(self, row: Any, file: str, line: int) -> None: ...

    def missing(self) -> list[str]: ...

    def finish(self, run: RunFacts | None) -> Any:
        """What `Suite.summarize` takes. `run` is None for bare predictions."""


class Suite(ABC, Generic[Row, AnyReport]):
    name: ClassVar[str]
    kind: ClassVar[Literal["agent", "chat"]]
    """Whether its trials are an agent's or a chat model's. Only the second kind may be submitted as predictions."""
    origin: ClassVar[str]
    """Where its tasks come from, in a sentence or two."""
    record: type[Row]
    report_record: type[AnyReport]
    published_outcome: ClassVar[type]
    filters: ClassVar[tuple[str, ...]] = ()
    """The fields of `describe` that its rows can be listed by."""

    @abstractmethod
    def recognizes(self, fields: Mapping[str, Raw]) -> bool:
        """Whether a design whose first row has these fields is of this suite."""

    @abstractmethod
    def splits(self) -> Mapping[str, Callable[[], list[Row]]]:
        """The generators of its published splits. Import them here, so that scoring never pays for them."""

    @abstractmethod
    def validate(self, name: str, rows: Sequence[Row], *, generated: bool = True) -> None:
        """Raise `InputError` unless the rows are fit to be a published split."""

    @abstractmethod
    def assignments(self, design: DesignFile) -> tuple[list[Assignment], str]:
        """Return a design's trials and its digest. Raise `InputError` for a row that cannot be run."""

    @abstractmethod
    def fault(self, trial: Any, tokens: Tokens, seen: Observation) -> Reason | None:
        """Why an attempt that was not skipped shows nothing of the model, or None if it shows something."""

    @abstractmethod
    def grader(self, design: DesignFile) -> Grader: ...

    @abstractmethod
    def summarize(self, scored: Any) -> AnyReport: ...

    @abstractmethod
    def view(self, report: AnyReport) -> View: ...

    @abstractmethod
    def scores(self, outcomes: Sequence[Any]) -> dict[str, Estimate]:
        """The figures of the results table, by name, from the rows of one or more runs. The first one ranks."""

    @abstractmethod
    def samples(self, outcomes: Sequence[Any]) -> dict[str, Sample]:
        """The trials behind the score that ranks, in the strata within which two results are paired."""

    @abstractmethod
    def describe(self, row: Row) -> Description: ...

    @abstractmethod
    def explain(self, row: Row) -> str:
        """What a row asks for, in a sentence or two for someone who does not know the suite's codes."""

    @abstractmethod
    def row_view(self, row: Row, splits: Sequence[str]) -> View:
        """One row in full, with its oracle."""

    def attachments(self, split: str) -> Mapping[str, bytes]:
        """The files that the rows of a generated split name by digest."""
        return {}

    def record_in(self, design: DesignFile) -> type[Any]:
        """The record of this design's rows, for a suite that has had several."""
        return self.record

    def qualified(self, split: str, separator: str) -> str:
        """A split's name where the suites share one space of names."""
        return f"{self.name}{separator}{split}"

    def with_engine(self, engine: str) -> AbstractContextManager["Suite[Row, AnyReport]"]:
        """The suite with another engine to execute its answers."""
        raise InputError(f"an engine is for the lifecycle suite, and this design is of {self.name}")


def require_unique(name: str, ids: Sequence[str]) -> None:
    for trial_id, count in Counter(ids).items():
        if count > 1:
            raise InputError("the split repeats this id", name, id=trial_id)
