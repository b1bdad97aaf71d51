"""A report of the skills suite as a view."""

from collections.abc import Iterator
from itertools import groupby

from cib_bench.report import parts
from cib_bench.report.view import (
    Block,
    Column,
    Facts,
    Figures,
    Headline,
    Medium,
    RateMark,
    RatePlot,
    RateRow,
    Section,
    Table,
    Text,
    View,
)
from cib_bench.report.wording import fraction, interval, interval_name, percent, plural
from cib_bench.suites.skills.report import Factor, LevelShare, SkillsReport
from cib_bench.trials.failed_cases import failed_cases
from cib_bench.trials.view import NOTHING_LEARNED, RIGHT, facts_without, failures_section, run_view, uncounted

_INTRODUCTION = (
    "Each trial gives the agent a library of skills and a request. "
    "It is right if the agent opens the skills that the request calls for, and no other."
)
_PAIRS, _FIRST = "Pairs right", "First skill right"
_WORDS = {
    _PAIRS: "Of the pairs of trials that differ in one fact, those that are right on both sides.",
    _FIRST: "Of the trials that call for a skill, those in which the first to fire was called for.",
}
_FACTORS: dict[Factor, tuple[str, str]] = {
    "skills_needed": ("Skills needed", "How many skills the request calls for."),
    "cue": ("Deciding fact", "Where the agent had to find the fact that decides."),
    "library_size": ("Library size", "How many skills the agent had to choose from."),
    "arm": ("Wording", 'A description says "if", "if and only if" (iff), or "if" with "otherwise, do not".'),
    "style": ("Style", "How the request is written."),
    "repository": ("Repository", "Each has a library of its own."),
}


def skills_view(report: SkillsReport) -> View:
    blocks = [
        *_result(report),
        *(_breakdowns(report) if report.counts.completed else ()),
        *_thefts(report),
        *failed_cases(report.rows, "Case", "Cases"),
        failures_section(report, Medium.PAGES),
        parts.what_was_run(facts_without(report, "Resource", "Skill")),
        parts.glossary("Case", "Trial", "Fired", "Harness", "Interval", more=_WORDS),
    ]
    return run_view(report, blocks)


def _result(report: SkillsReport) -> Iterator[Block]:
    right, completed = report.right.assigned, report.right.completed
    noun = "completed trial" if report.integrity.harness_failures else "trial"
    text = f"The agent opened exactly the right skills in {completed.successes:,} of {plural(completed.n, noun)}."
    yield Headline(text if completed.n else NOTHING_LEARNED, uncounted(report), introduction=_INTRODUCTION)
    if completed.n:
        others = {_PAIRS: report.pairs_right, _FIRST: report.first_right}
        figures = [parts.figure(label, each, each, "mean") for label, each in others.items() if each]
        figures = [parts.figure(RIGHT, right, completed, "mean"), *figures]
        yield Figures(figures, interval_name(report.confidence), beside="completed")
        wrong = (
            ("Missed", report.missed, "a skill that was called for did not fire, and no other did"),
            ("Stolen", report.stolen, "another skill fired instead"),
            ("False fire", report.extra, "a skill fired that was not called for"),
        )
        yield Facts([(label, f"{count:>5,}  {meaning}") for label, count, meaning in wrong], media=Medium.CONSOLE)
        lines = [[label, f"{count:,}", meaning] for label, count, meaning in wrong]
        yield Table(["Result", "Trials", "Meaning"], lines, wraps=True, media=Medium.PAGES)
    yield parts.harness_failure_lines(report.failures, report.counts.assigned)


def _breakdowns(report: SkillsReport) -> Iterator[Section]:
    def mark(share: LevelShare) -> RateMark | str:
        basis = f"{share.assigned.successes:,}/{share.assigned.n:,}"
        return RateMark(share.assigned, share.completed, basis) if share.completed.n else "no trial completed"

    def name(share: LevelShare) -> str:
        return share.level.replace("_", " ") if share.factor == "cue" else share.level

    for factor, group in groupby(report.breakdowns, lambda share: share.factor):
        (title, note), shares = _FACTORS[factor], list(group)
        cells = [[name(s), percent(s.assigned.rate), interval(s.assigned), fraction(s.assigned)] for s in shares]
        plot = RatePlot(
            table=Table([title, RIGHT, interval_name(report.confidence), "Trials"], cells, right=[1]),
            factor=title,
            columns=[Column(RIGHT, "mean")],
            rows=[RateRow(name(share), [mark(share)]) for share in shares],
            interval_name=interval_name(report.confidence),
            shows_completed=any(share.completed != share.assigned for share in shares),
        )
        yield Section(f"By {title.lower()}", [Text([note]), plot], media=Medium.PAGES)


def _thefts(report: SkillsReport) -> Iterator[Section]:
    if rows := [[theft.expected, theft.fired, f"{theft.trials:,}"] for theft in report.thefts]:
        table = Table(["Called for", "Fired instead", "Trials"], rows, right=[2])
        yield Section("The most frequent thefts", [table], media=Medium.PAGES)
