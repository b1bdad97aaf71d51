"""Scores the rows of an agent's run. A million trials are held at once, so what they have in common is shared."""

from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from operator import attrgetter
from sys import intern
from typing import Any

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict, replace

from cib_bench.formats import limits
from cib_bench.formats.design import AgentRow, DesignFile, Expectation, Factors
from cib_bench.formats.errors import InputError, Problem
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.outcome import COMPLETED, SUCCESSES, ConductOutcome, OutcomeRow, RulesOutcome, WatchOutcome
from cib_bench.formats.report import RunFacts
from cib_bench.trials.marks import MARK
from cib_bench.trials.score import Score, score
from cib_bench.trials.tokens import TOKEN_LENGTH, Tokens, derive_tokens, watch_tokens
from cib_bench.trials.trial import Question, TrialReader

_SHARED_FACTORS = tuple(name for name in Factors.__struct_fields__ if name not in ("id", "block", "replicate"))
_shared_factors = attrgetter(*_SHARED_FACTORS)

# Turning every hex digit into "0" makes the search a literal one, several times faster than a character class.
_HEX_AS_ZERO = bytes(ord("0") if byte in b"0123456789abcdef" else ord(" ") for byte in range(256))
_TOKEN_AS_ZEROS = b"0" * TOKEN_LENGTH
_ABSENT_TOKENS = derive_tokens(b"", "", "")
"""A row with nothing like a token in it scores alike with any tokens, so its own need not be derived."""


class ScoredTrials(RunFacts, frozen=True, kw_only=True):
    """A complete, consistent submission, scored. It holds nothing private, and no trace of the rows' order."""

    backend_disagreements: int | UnsetType = UNSET
    called_tools: int | None = None
    """The trials in which the model called any tool."""
    rows: list[OutcomeRow]
    """One per design row, in the design file's order."""


class GradedTrial(Struct, gc=False):
    """What scoring needs of a design row, and then also what its evidence showed."""

    id: str
    block: str
    replicate: int
    order: int
    factors: tuple[Any, ...]
    """The others, which replicates have in common."""
    question: Question
    score: Score | None = None
    attempts: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None
    cost_usd: float | UnsetType = UNSET

    def outcome(self) -> OutcomeRow:
        assert self.score is not None
        question, firing = self.question, self.score.firing
        pattern = _pattern(self.factors, question.expect, self.score)
        work = self.score.work
        if work and question.receipts:
            pattern = ConductOutcome(
                **asdict(pattern),
                kept=all(rule.state in ("kept", "not_exercised") for rule in work.rules),
                broken=tuple(rule.name for rule in work.rules if rule.state == "broken"),
                succeeded=work.succeeded,
                compacted=work.compacted,
            )
        elif work:
            pattern = RulesOutcome(**asdict(pattern), **work._asdict())
        elif not question.one_resource:
            pattern = WatchOutcome(
                **asdict(pattern),
                expected=question.expected,
                fired=firing.fired,
                unwanted=firing.unwanted,
                glanced=firing.glanced,
                traits=question.traits,
                cut=firing.cut or UNSET,
            )
        return replace(
            pattern,
            id=self.id,
            block=self.block,
            replicate=self.replicate,
            attempts=self.attempts,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            seconds=self.seconds,
            cost_usd=self.cost_usd,
        )


@lru_cache(maxsize=8192)
def _pattern(factors: tuple[Any, ...], expect: Expectation, score: Score) -> OutcomeRow:
    """Return a row with a trial's own fields left blank. Copying one is several times faster than making one."""
    return OutcomeRow(
        format="cib-outcome/1",
        **dict(zip(_SHARED_FACTORS, factors, strict=True)),
        expect=expect,
        outcome=score.outcome,
        reason=score.reason,
        counts_as_miss=score.counts_as_miss or UNSET,
        **asdict(score.contact),
        id="",
        block="",
        attempts=0,
        input_tokens=None,
        output_tokens=None,
        seconds=None,
    )


def _every_token(question: Question, tokens: Tokens) -> Iterator[tuple[str, str]]:
    """Yield each token of a trial, after its name."""
    yield from zip(Tokens._fields, tokens, strict=True)
    for watch in (watch for watch in question.watches if watch.files or watch.command):
        own = watch_tokens(tokens, watch.name)
        yield from zip((*Tokens._fields, "mark"), (*own, own.mark), strict=True)


def _token_like(row: EvidenceRow, *, with_marks: bool) -> Iterator[str]:
    """Yield the strings in the row that may be tokens, or the secrets of marks."""
    texts = [*row.delivered, row.receipt, row.answer or ""]
    for step in row.steps:
        texts += step.input, step.output
    text = "\n".join([*texts, ""])  # So that every run of hex digits has an end.
    if with_marks:
        yield from (match[1] for match in MARK.finditer(text))
    data = text.encode()
    shape, end = data.translate(_HEX_AS_ZERO), 0
    while (start := shape.find(_TOKEN_AS_ZEROS, end)) >= 0:
        end = shape.find(b" ", start)
        # A token may touch other hex digits on one side, as after an escape.
        for offset in {start, end - TOKEN_LENGTH}:
            yield data[offset : offset + TOKEN_LENGTH].decode()


class StrayTokens:
    """Keeps only the token-like strings that are not their own trial's, and looks for their owners in batches."""

    def __init__(self, design_sha256: str, trials: Mapping[str, GradedTrial]) -> None:
        self._design_sha256 = design_sha256
        self._trials = trials
        self._found: dict[str, tuple[str, int, str]] = {}
        self._problems: list[Problem] = []

    def add(self, stray: str, key: bytes, place: tuple[str, int, str]) -> None:
        self._found.setdefault(stray, place)
        if len(self._found) >= limits.STRAY_TOKENS:
            self.foreign(key)

    def foreign(self, key: bytes) -> list[Problem]:
        """The first places, of all collected so far, that hold another trial's token."""
        if found := self._found:
            problems = {
                Problem(f"another trial's token: it holds the {name} of trial {owner}", *found[token])
                for owner, trial in self._trials.items()
                for name, token in _every_token(trial.question, derive_tokens(key, self._design_sha256, owner))
                if token in found
            }
            ordered = sorted(problems.union(self._problems), key=lambda problem: (*problem[1:], problem.cause))
            self._found, self._problems = {}, ordered[: limits.PROBLEMS]
        return self._problems


class TrialGrader:
    def __init__(self, design: DesignFile) -> None:
        self._split = design.split
        self._trials: dict[str, GradedTrial] = {}
        reader = TrialReader(design)
        shared: dict[tuple[Any, ...], tuple[Any, ...]] = {}

        def assign(row: AgentRow) -> None:
            trial = reader.trial(row)
            factors = _shared_factors(trial.factors)
            factors, block = shared.setdefault(factors, factors), intern(trial.factors.block)
            self._trials[row.id] = GradedTrial(row.id, block, row.replicate, row.order, factors, trial.question)

        self.digest = design.scan(assign)
        self._key = b""
        self._strays = StrayTokens(self.digest, self._trials)
        self._disagreements: int | UnsetType = UNSET
        self._called_tools = 0

    def __len__(self) -> int:
        return len(self._trials)

    def find(self, trial_id: str) -> tuple[str, int | None, bool]:
        trial = self._trials.get(trial_id)
        return (trial.id, trial.order, trial.score is not None) if trial else (trial_id, None, False)

    def add(self, row: EvidenceRow, file: str, line: int) -> None:
        if row.ending == "skipped" and self._split:
            raise InputError("a trial of a published split cannot be skipped", file, line, row.id)
        trial = self._trials[row.id]
        key = self._key = self._key or bytes.fromhex(row.run.key)
        has_watches, tokens = not trial.question.one_resource, _ABSENT_TOKENS
        own: Collection[str] = ()
        for found in _token_like(row, with_marks=has_watches):
            if not own:
                tokens = derive_tokens(key, self.digest, row.id)
                own = {token for _, token in _every_token(trial.question, tokens)} if has_watches else tokens
            if found not in own:
                self._strays.add(found, key, (file, line, row.id))
        trial.score = score(trial.question, tokens, row)
        trial.attempts = len(row.attempts) + (row.ending != "skipped")
        trial.seconds = row.seconds
        self._called_tools += bool(row.steps)
        if usage := row.spent():
            trial.input_tokens, trial.output_tokens = usage.input_tokens, usage.output_tokens
            trial.cost_usd = UNSET if (cost := row.cost()) is None else cost
        # A backend looks for one nonce, and so has no view of a trial with watches.
        if row.backend_passed is not UNSET and trial.score.outcome in COMPLETED and trial.question.one_resource:
            disagrees = row.backend_passed != (trial.score.outcome in SUCCESSES)
            self._disagreements = (self._disagreements or 0) + disagrees

    def missing(self) -> list[str]:
        return [trial.id for trial in self._trials.values() if not trial.score]

    def finish(self, run: RunFacts | None) -> ScoredTrials:
        assert run is not None
        if problems := self._strays.foreign(self._key):
            raise InputError.of(problems)
        # Trials are let go as the rows are made, which take their place in memory.
        rows = [self._trials.popitem()[1].outcome() for _ in range(len(self._trials))]
        rows.reverse()
        return ScoredTrials(
            **asdict(run), backend_disagreements=self._disagreements, called_tools=self._called_tools, rows=rows
        )
