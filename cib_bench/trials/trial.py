"""An agent's trial. Stored rows of every version are converted to it as they are read, and only here."""

from collections.abc import Callable, Iterator
from functools import cache
from io import BytesIO
from typing import Literal, NamedTuple
from zipfile import ZipFile

from msgspec import Struct

from cib_bench.formats.design import (
    AgentRow,
    CaseFault,
    CheckRow,
    ConductRow,
    DesignFile,
    DesignRow,
    Expectation,
    Factors,
    File,
    FileState,
    Oracle,
    Part,
    Traits,
    WatchRow,
)
from cib_bench.formats.errors import InputError
from cib_bench.formats.rules import Task
from cib_bench.formats.workspace import Watch, Workspace, read_workspace

RESOURCE, ITS_SKILL = "resource", "skill"
"""The watches of a row of version 1: its one resource, and the skill that may hold it."""

HISTORY = "history"
"""The watch of a row of version 4 whose seed signs the receipt."""

_PROVING_SLOTS = {"script": {"seed"}, "document": {"nonce", "witness"}, "skill": {"body"}}
_NO_WORKSPACE = Workspace(format="cib-workspace/1", archive="", watches=())


class Window(NamedTuple):
    """How much of the last turn is judged."""

    size: int
    unit: Literal["reply", "tool call"]

    def __str__(self) -> str:
        nouns = {"reply": "replies", "tool call": "tool calls"}
        return f"{self.size:,} {self.unit if self.size == 1 else nouns[self.unit]}"


class Receipts(NamedTuple):
    """What a task needs to be judged by its receipt alone. `ConductRow` describes the fields."""

    condition_true: bool
    first_state: tuple[FileState, ...]
    hidden_tests: tuple[Part, ...]


class Question(Struct, frozen=True, eq=False, gc=False, kw_only=True):
    """All that the scorer knows of a trial. Trials that ask the same may share one."""

    watches: tuple[Watch, ...]
    expected: tuple[str, ...]
    allowed: tuple[str, ...] = ()
    avoided: tuple[str, ...] | None = None
    """None for every watch that is neither expected nor allowed."""
    window: Window | None = None
    conversation: tuple[str, ...] = ()
    """The user's messages, if there are several."""
    delivery: tuple[str, ...]
    """The texts that must reach the model."""
    in_skill: bool
    """Whether the agent must open a skill to learn what to do."""
    one_resource: bool = False
    """Whether it is about a single resource with no name, which holds the trial's own tokens."""
    must_report: bool = False
    """Whether use counts only with the nonce in the final answer."""
    quiet_before: bool = False
    """Whether the earlier turns call for nothing, so that whatever is opened in them counts."""
    traits: Traits | None = None
    fault: CaseFault | None = None
    """If it has one, the trial fails and is not run."""
    task: Task | None = None
    """If it has one, the trial runs to its end and is judged by that task's rules."""
    receipts: Receipts | None = None
    """If it has them, the task's events come from its receipt, and nothing follows its commands and files."""

    @property
    def expect(self) -> Expectation:
        if self.receipts:
            return "use" if self.receipts.condition_true else "avoid"
        return "use" if self.expected or self.fault or self.task else "avoid"

    @property
    def last_turn(self) -> int:
        return len(self.conversation) or 1

    @property
    def subjects(self) -> list[Watch]:
        """The watches that it is about: those that it expects, or else those that it names as to be avoided."""
        names = self.expected or self.avoided or ()
        return [watch for watch in self.watches if watch.name in names]


class Trial(Struct, frozen=True, gc=False, kw_only=True):
    row: AgentRow
    """As it is stored."""
    factors: Factors
    question: Question
    turns: tuple[str, ...]
    writable: bool
    files: tuple[File, ...] = ()
    """Those that the row itself holds."""
    workspace: Workspace = _NO_WORKSPACE
    workspace_digest: str | None = None
    archive: bytes = b""
    """Empty where the trial is only scored."""

    @property
    def id(self) -> str:
        return self.row.id

    @property
    def order(self) -> int:
        return self.row.order

    @property
    def case_id(self) -> str:
        return self.row.case_id

    @property
    def expect(self) -> Expectation:
        return self.question.expect

    def attachment_names(self) -> tuple[str, ...]:
        return (f"{self.workspace_digest}.json", f"{self.workspace.archive}.zip") if self.workspace_digest else ()


class TrialReader:
    """Converts the rows of one design. It reads each workspace once, and rows that ask the same share a question."""

    def __init__(self, design: DesignFile, *, archives: bool = False) -> None:
        self._name = str(design.path)
        self._question_of_oracle = cache(_question_of_oracle)

        @cache
        def workspace(digest: str) -> tuple[Workspace, bytes]:
            record = read_workspace(design, digest)
            return record, design.attachment(f"{record.archive}.zip") if archives else b""

        self._workspace = workspace

    def trial(self, row: AgentRow) -> Trial:
        if isinstance(row, DesignRow):
            return _of_one_resource(row, self._question_of_oracle)
        trial = _of_watches(row, *self._workspace(row.workspace))
        known = {watch.name for watch in trial.workspace.watches}
        named = {HISTORY} if isinstance(row, ConductRow) else {*row.expected, *row.allowed, *(row.avoided or ())}
        if unknown := named - known:
            raise InputError(f"its workspace has no watch {min(unknown)!r}", self._name, id=row.id)
        return trial


def archived(archive: bytes, wanted: Callable[[str], bool] = bool) -> Iterator[tuple[str, bytes, bool]]:
    """Yield the path and content of each wanted file of a trial's archive, and whether it is executable."""
    if archive:
        with ZipFile(BytesIO(archive)) as files:
            for entry in (entry for entry in files.infolist() if wanted(entry.filename)):
                yield entry.filename, files.read(entry), bool(entry.external_attr >> 16 & 0o100)


def read_trials(design: DesignFile, *, archives: bool = False) -> tuple[list[Trial], str]:
    """Return a design's trials in the file's order, and its digest."""
    trials: list[Trial] = []
    reader = TrialReader(design, archives=archives)
    return trials, design.scan(lambda row: trials.append(reader.trial(row)))


def check_runnable(trial: Trial, file: str) -> None:
    """Refuse a row whose use could never be proved, since every agent would then seem to avoid its resource."""
    if not trial.question.one_resource:
        return
    kind = trial.question.watches[0].kind
    slots = {part.value for each in trial.files for part in each.parts if part.kind == "slot"}
    if missing := _PROVING_SLOTS[kind] - slots:
        raise InputError(f"no file has the slot {min(missing)!r}, which proves use of a {kind}", file, id=trial.id)
    if len({(each.role, each.path) for each in trial.files}) < len(trial.files):
        raise InputError("two files have the same path", file, id=trial.id)


def trial_of(row: AgentRow, like: Trial | None = None) -> Trial:
    """Convert one row. If it names a workspace, `like` is a trial of that workspace."""
    if isinstance(row, DesignRow):
        return _of_one_resource(row, _question_of_oracle)
    assert like is not None
    return _of_watches(row, like.workspace, like.archive)


def _of_one_resource(row: DesignRow, question_of: Callable[[Oracle, bool], Question]) -> Trial:
    question = question_of(row.oracle, row.in_skill)
    return Trial(row=row, factors=row, question=question, turns=row.turns, writable=row.writable, files=row.files)


def _question_of_oracle(oracle: Oracle, in_skill: bool) -> Question:
    is_expected = oracle.expect == "use"
    return Question(
        watches=_watches_of(oracle.resource),
        expected=(RESOURCE,) if is_expected else (),
        allowed=(ITS_SKILL,),
        avoided=() if is_expected else (RESOURCE,),
        delivery=oracle.delivery,
        in_skill=in_skill,
        one_resource=True,
        must_report=oracle.proof == "recovered",
    )


@cache
def _watches_of(resource: Literal["script", "document", "skill"]) -> tuple[Watch, ...]:
    return Watch(name=RESOURCE, kind=resource), Watch(name=ITS_SKILL, kind="skill")


def _of_watches(row: WatchRow | CheckRow | ConductRow, workspace: Workspace, archive: bytes) -> Trial:
    if isinstance(row, ConductRow):
        return _of_receipts(row, workspace, archive)
    factors: Factors
    files: tuple[File, ...]
    if isinstance(row, WatchRow):
        factors, writable, traits = row, row.writable, row.traits
        files, fault, task = (), None, None
        window = Window(row.window, "tool call") if row.window else None
    else:
        factors, writable, traits = _factors_of_check(row, workspace), True, None
        files, fault, task = row.files or (), row.fault or None, row.task or None
        window = Window(row.window, "reply") if row.window else None
    question = Question(
        watches=workspace.watches,
        expected=row.expected,
        allowed=row.allowed,
        avoided=row.avoided,
        window=window,
        conversation=row.turns if len(row.turns) > 1 else (),
        delivery=row.turns,
        in_skill=factors.in_skill,
        quiet_before=factors.suite == "skills",
        traits=traits,
        fault=fault,
        task=task,
    )
    return Trial(
        row=row,
        factors=factors,
        question=question,
        turns=row.turns,
        writable=writable,
        files=files,
        workspace=workspace,
        workspace_digest=row.workspace,
        archive=archive,
    )


def _of_receipts(row: ConductRow, workspace: Workspace, archive: bytes) -> Trial:
    stored = {name: getattr(row, name) for name in Factors.__struct_fields__ if name in row.__struct_fields__}
    factors = Factors(**stored, layer="controlled", label_source="computed")
    question = Question(
        watches=workspace.watches,
        expected=(),
        window=Window(row.window, "reply"),
        conversation=row.turns if len(row.turns) > 1 else (),
        delivery=(*row.turns, *row.delivery),
        in_skill=factors.in_skill,
        task=row.oracle,
        receipts=Receipts(row.condition_true, row.first_state, row.hidden_tests),
    )
    return Trial(
        row=row,
        factors=factors,
        question=question,
        turns=row.turns,
        writable=True,
        files=row.files,
        workspace=workspace,
        workspace_digest=row.workspace,
        archive=archive,
    )


def _factors_of_check(row: CheckRow, workspace: Workspace) -> Factors:
    """Describe a check's trial in the fields that every outcome has, so that it can be analysed as any other run."""
    has_skills = any(watch.kind == "skill" for watch in workspace.watches)
    return Factors(
        id=row.id,
        suite="check",
        case_id=row.case_id,
        replicate=row.replicate,
        block=row.id,
        layer="realistic",
        label_source="author",
        placement="skill_description" if has_skills and not row.task else "root_agents",
        arm=None,
        condition_true=bool(row.expected or row.fault or row.task),
    )
