"""`report.json` of the skills suite: that of routing, with the share of trials that are right and its breakdowns."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, cast

from msgspec import Struct
from msgspec.structs import asdict

from cib_bench.formats.design import Traits
from cib_bench.formats.outcome import COMPLETED, SUCCESSES, WatchOutcome
from cib_bench.formats.report import Rate
from cib_bench.report.wording import natural
from cib_bench.stats.intervals import CONFIDENCE
from cib_bench.stats.rates import Sample, grouped, rate
from cib_bench.trials.grader import ScoredTrials
from cib_bench.trials.report import Report
from cib_bench.trials.report import summarize as summarize_routing

Factor = Literal["skills_needed", "cue", "library_size", "arm", "style", "repository"]

_MOST_THEFTS = 10


class Share(Struct, frozen=True, kw_only=True):
    """The share of trials that are right."""

    assigned: Rate
    """The benchmark score, in which a harness failure scores zero."""
    completed: Rate


class LevelShare(Share, frozen=True):
    factor: Factor
    level: str


class Theft(Struct, frozen=True, kw_only=True):
    expected: str
    fired: str
    trials: int


class SkillsReport(Report, frozen=True, kw_only=True):
    """The scores of one verified run of the skills suite. docs/reports.md describes its own keys."""

    right: Share
    pairs_right: Rate | None = None
    """Of the matched pairs, those that are right on both sides. Null if the split has none."""
    first_right: Rate | None = None
    """Of the trials that call for a skill, those in which the first to fire was called for."""
    missed: int
    stolen: int
    extra: int
    """With the trials in which a skill fired though none was called for."""
    breakdowns: list[LevelShare]
    thefts: list[Theft]
    """The most frequent."""


def summarize(scored: ScoredTrials) -> SkillsReport:
    report = summarize_routing(scored)
    rows = [row for row in cast(list[WatchOutcome], scored.rows) if row.outcome != "skipped"]
    wrong = Counter(row.result for row in rows if row.outcome == "behavioral_failure")
    return SkillsReport(
        **asdict(report),
        right=_share(rows, report.confidence),
        pairs_right=_pairs_right(rows),
        first_right=_first_right(rows),
        missed=wrong["missed"],
        stolen=wrong["stolen"],
        extra=wrong["extra"],
        breakdowns=list(_breakdowns(rows, report.confidence)),
        thefts=_thefts(rows),
    )


def _share(rows: Sequence[WatchOutcome], confidence: float) -> Share:
    def of(counted: Iterable[WatchOutcome]) -> Rate:
        return rate(Sample(Counter(row.case_id for row in counted), successes), confidence)

    successes = Counter(row.case_id for row in rows if row.outcome in SUCCESSES)
    return Share(assigned=of(rows), completed=of(row for row in rows if row.outcome in COMPLETED))


def _pairs_right(rows: Sequence[WatchOutcome]) -> Rate | None:
    pairs = [each for each in grouped(rows, lambda row: (row.case_id, row.replicate)).values() if len(each) == 2]
    return _rate((first.case_id, {first.outcome, second.outcome} <= SUCCESSES) for first, second in pairs)


def _first_right(rows: Sequence[WatchOutcome]) -> Rate | None:
    return _rate((row.case_id, bool(row.fired) and row.fired[0] in row.expected) for row in rows if row.expected)


def _rate(results: Iterable[tuple[str, bool]]) -> Rate | None:
    sample = Sample.of(results)
    return rate(sample, CONFIDENCE) if sample.trials else None


def _breakdowns(rows: Sequence[WatchOutcome], confidence: float) -> Iterator[LevelShare]:
    """A factor with one level would only repeat the score."""

    def trait(name: str) -> Callable[[WatchOutcome], object]:
        return lambda row: getattr(row.traits or Traits(library_size=0), name)

    factors: dict[Factor, Callable[[WatchOutcome], object]] = {
        "skills_needed": lambda row: len(row.expected),
        "cue": trait("cue"),
        "library_size": trait("library_size"),
        "arm": lambda row: row.arm,
        "style": trait("style"),
        "repository": trait("repository"),
    }
    for factor, level_of in factors.items():
        groups = grouped((row for row in rows if level_of(row) is not None), level_of)
        for level in sorted(groups, key=lambda level: natural(str(level))) if len(groups) > 1 else ():
            yield LevelShare(factor, str(level), **asdict(_share(groups[level], confidence)))


def _thefts(rows: Sequence[WatchOutcome]) -> list[Theft]:
    stolen = (row for row in rows if row.reason == "stolen")
    pairs = Counter((victim, row.unwanted[0]) for row in stolen for victim in row.expected if victim not in row.fired)
    worst = sorted(pairs, key=lambda pair: (-pairs[pair], pair))[:_MOST_THEFTS]
    return [Theft(expected=victim, fired=thief, trials=pairs[victim, thief]) for victim, thief in worst]
