"""Checks that evidence is complete and consistent with a frozen design, and scores it. It fails closed."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any, NamedTuple

from cib_bench.formats import limits
from cib_bench.formats.design import DesignRow, Factors, Oracle
from cib_bench.formats.design_file import DesignFile
from cib_bench.formats.errors import InputError, Problem
from cib_bench.formats.evidence import EvidenceRow, shard_of
from cib_bench.formats.outcome import OutcomeRow
from cib_bench.formats.reader import RecordDecoder, Source, read_lines, source_name
from cib_bench.suites.routing.score import score
from cib_bench.suites.routing.tokens import derive_tokens
from cib_bench.verifier.one_run import OneRun
from cib_bench.verifier.scored import Scored
from cib_bench.verifier.stray_tokens import StrayTokens

_FACTORS = tuple(name for name in Factors.__struct_fields__ if name != "id")
_factors_of = attrgetter(*_FACTORS)


class _Assignment(NamedTuple):
    """What scoring needs of a design row. Prompts and files are dropped, so that large designs fit in memory."""

    factors: tuple[Any, ...]
    oracle: Oracle
    in_skill: bool
    order: int


def verify_evidence(sources: Iterable[Source], design: DesignFile) -> Scored:
    """Score the evidence in `sources`, or raise an `InputError` that lists what is wrong with it."""
    submission: _Submission | None = None
    problems: list[Problem] = []
    names = []
    for source in sources:
        names.append(name := source_name(source))
        decode = RecordDecoder(EvidenceRow, name)
        for number, line in read_lines(source):
            try:
                row = decode(line, number)
                submission = submission or _Submission(design.version(row.run.design_sha256))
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


class _Submission:
    def __init__(self, design: DesignFile) -> None:
        self._split = design.split
        # An assignment gives way to its outcome, so that the design's order is kept at no cost.
        self._trials: dict[str, _Assignment | OutcomeRow] = {}
        oracles: dict[Oracle, Oracle] = {}

        def assign(row: DesignRow) -> None:
            oracle = oracles.setdefault(row.oracle, row.oracle)
            self._trials[row.id] = _Assignment(_factors_of(row), oracle, row.placement.startswith("skill"), row.order)

        self._digest = design.scan(assign)
        self._run = OneRun(self._digest)
        self._strays = StrayTokens()

    def is_empty(self) -> bool:
        return self._run.first is None

    def add(self, row: EvidenceRow, file: str, line: int) -> None:
        trial = self._trials.get(row.id)
        if isinstance(trial, OutcomeRow):
            raise InputError(self._run.conflict(row) or "repeated id: an earlier row has it", file, line, row.id)
        if cause := self._run.admit(row):
            raise InputError(cause, file, line, row.id)
        if trial is None:
            raise InputError("unknown id: the design has no such trial", file, line, row.id)
        if row.run.shard != "1/1" and row.run.shard != (due := shard_of(trial.order, row.run.shard)):
            raise InputError(f"the trial belongs to shard {due}, not {row.run.shard}", file, line, row.id)
        if row.ending == "skipped" and self._split:
            raise InputError("a trial of a published split cannot be skipped", file, line, row.id)

        tokens = derive_tokens(self._run.key, self._digest, row.id)
        self._strays.collect(row, tokens, file, line)
        outcome, reason, contact = score(trial.oracle, tokens, row, in_skill=trial.in_skill)
        self._trials[row.id] = OutcomeRow(
            format="cib-outcome/1",
            id=row.id,
            **dict(zip(_FACTORS, trial.factors, strict=True)),
            expect=trial.oracle.expect,
            outcome=outcome,
            reason=reason,
            delivered=contact.delivered,
            opened=contact.opened,
            read=contact.read,
            used=contact.used,
            recovered=contact.recovered,
            attempts=len(row.attempts) + (row.ending != "skipped"),
            input_tokens=row.usage.input_tokens if row.usage else None,
            output_tokens=row.usage.output_tokens if row.usage else None,
            seconds=row.seconds,
        )

    def finish(self, file: str) -> Scored:
        first = self._run.first
        assert first is not None
        rows = [trial for trial in self._trials.values() if isinstance(trial, OutcomeRow)]
        if len(rows) < len(self._trials):
            missing = [id for id, trial in self._trials.items() if not isinstance(trial, OutcomeRow)]
            listed = ", ".join(missing[:5]) + (", ..." if len(missing) > 5 else "")
            raise InputError(f"missing ids: {len(missing)} of {len(self._trials)} trials have no row: {listed}", file)
        if problems := self._strays.foreign(self._run.key, self._digest, self._trials):
            raise InputError.of(problems)
        return Scored(
            run_id=first.run.id,
            parent_run_id=first.run.parent,
            split=self._split,
            design_sha256=self._digest,
            key_sha256=first.run.key_sha256,
            agent=first.agent,
            timeouts=self._run.timeouts(),
            study_timed_out=any(row.reason == "study_timeout" for row in rows),
            rows=rows,
        )
