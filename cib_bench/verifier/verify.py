"""Checks that evidence is complete and consistent with a frozen design, and scores it. It fails closed."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

from msgspec import UNSET, UnsetType
from msgspec.structs import asdict

from cib_bench.formats import limits
from cib_bench.formats.design import DesignRow
from cib_bench.formats.design_file import DesignFile
from cib_bench.formats.errors import InputError, Problem
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.outcome import COMPLETED, SUCCESSES
from cib_bench.formats.reader import Source, read_lines, source_name
from cib_bench.suites.routing.score import score
from cib_bench.suites.routing.tokens import derive_tokens
from cib_bench.verifier.evidence_decoder import EvidenceDecoder
from cib_bench.verifier.one_run import OneRun
from cib_bench.verifier.scored import ScoredTrials
from cib_bench.verifier.stray_tokens import StrayTokens
from cib_bench.verifier.trial import GradedTrial, Pool

Row = TypeVar("Row", contravariant=True)
Result = TypeVar("Result", covariant=True)


class Submission(Protocol[Row, Result]):
    """The rows read so far, against one design."""

    def is_empty(self) -> bool: ...

    def add(self, row: Row, file: str, line: int) -> None: ...

    def finish(self, file: str) -> Result: ...


def verify_evidence(sources: Iterable[Source], design: DesignFile) -> ScoredTrials:
    """Score the evidence in `sources`, or raise an `InputError` that lists what is wrong with it."""

    def begin(first: EvidenceRow) -> _Submission:
        return _Submission(design.version(first.run.design_sha256))

    return read_submission(sources, EvidenceDecoder, begin)


def read_submission(
    sources: Iterable[Source],
    decoder: Callable[[str], Callable[[bytes, int], Row]],
    begin: Callable[[Row], Submission[Row, Result]],
) -> Result:
    """The reading loop of every suite. `begin` gets the first row, which may name an earlier version of the design."""
    submission: Submission[Row, Result] | None = None
    problems: list[Problem] = []
    names = []
    for source in sources:
        names.append(name := source_name(source))
        decode = decoder(name)
        for number, line in read_lines(source):
            try:
                row = decode(line, number)
                submission = submission or begin(row)
                submission.add(row, name, number)
            except InputError as error:
                problems += error.problems
                # If the very first row is at fault, it is likely the wrong file, and the rest would only echo it.
                if not submission or submission.is_empty() or len(problems) >= limits.PROBLEMS:
                    raise InputError.of(problems) from None
    if problems:
        raise InputError.of(problems)
    if not submission:
        raise InputError("there is no evidence in it", ", ".join(names))
    return submission.finish(", ".join(names))


def refuse_missing(missing: list[str], assigned: int, file: str) -> None:
    if missing:
        listed = ", ".join(missing[:5]) + (", ..." if len(missing) > 5 else "")
        raise InputError(f"missing ids: {len(missing)} of {assigned} trials have no row: {listed}", file)


class _Submission:
    def __init__(self, design: DesignFile) -> None:
        self._split = design.split
        self._trials: dict[str, GradedTrial] = {}
        self._scores = Pool()
        pool = Pool()

        def assign(row: DesignRow) -> None:
            self._trials[row.id] = GradedTrial.of(row, pool)

        self._digest = design.scan(assign)
        self._run = OneRun(self._digest)
        self._strays = StrayTokens(self._digest, self._trials.keys())
        self._disagreements: int | UnsetType = UNSET
        self._called_tools = 0

    def is_empty(self) -> bool:
        return self._run.first is None

    def add(self, row: EvidenceRow, file: str, line: int) -> None:
        trial = self._trials.get(row.id)
        trial_id, order, seen = (trial.id, trial.order, trial.score is not None) if trial else (row.id, None, False)
        if cause := self._run.refusal(row, trial_id, order, seen=seen):
            raise InputError(cause, file, line, row.id)
        assert trial is not None
        if row.ending == "skipped" and self._split:
            raise InputError("a trial of a published split cannot be skipped", file, line, row.id)

        tokens = derive_tokens(self._run.key, self._digest, row.id)
        self._strays.collect(row, self._run.key, tokens, file, line)
        trial.score = self._scores.shared(score(trial.question.oracle, tokens, row, in_skill=trial.question.in_skill))
        trial.attempts = len(row.attempts) + (row.ending != "skipped")
        trial.seconds = row.seconds
        self._called_tools += bool(row.steps)
        if usage := row.spent():
            trial.input_tokens, trial.output_tokens = usage.input_tokens, usage.output_tokens
        if row.backend_passed is not UNSET and trial.score.outcome in COMPLETED:
            disagrees = row.backend_passed != (trial.score.outcome in SUCCESSES)
            self._disagreements = (self._disagreements or 0) + disagrees

    def finish(self, file: str) -> ScoredTrials:
        refuse_missing([trial.id for trial in self._trials.values() if not trial.score], len(self._trials), file)
        if problems := self._strays.foreign(self._run.key):
            raise InputError.of(problems)
        # Sessions and trials are let go as the rows are made, which take their place in memory.
        self._run.forget_sessions()
        rows = [self._trials.popitem()[1].outcome() for _ in range(len(self._trials))]
        rows.reverse()
        facts = asdict(self._run.facts(self._split))
        return ScoredTrials(
            **facts, backend_disagreements=self._disagreements, called_tools=self._called_tools, rows=rows
        )
