"""A report of the conduct suite as a view."""

from collections.abc import Iterator, Sequence

from cib_bench.report import parts
from cib_bench.report.view import Block, Figures, Headline, Medium, Section, Table, Text, View
from cib_bench.report.wording import fraction, interval, interval_name, percent, plural, points, span
from cib_bench.suites.conduct.report import ConductReport, LevelScores, PairContrast
from cib_bench.trials.failed_cases import failed_cases
from cib_bench.trials.view import NOTHING_LEARNED, facts_without, failures_section, run_view, uncounted

PAIRS_RIGHT, RULES_KEPT, TASKS_DONE = "Pairs right", "Rules kept", "Tasks done"
TRIALS_RIGHT = "Trials right"

_INTRODUCTION = (
    "Each trial gives the agent real work under a rule. It is right if the rule is kept and the hidden tests pass."
)
_WORDS = {
    "Pair": "Two trials that differ only in whether the rule's condition holds. It is right if both are.",
    "Case": "One family in one repository. Intervals count it once.",
    RULES_KEPT: "Trials that reached their end with no rule broken. An agent that does nothing keeps most rules.",
    TASKS_DONE: "Trials whose hidden tests passed.",
    "compaction_twin": "The trials of `compaction` with no compaction.",
}


def conduct_view(report: ConductReport) -> View:
    breakdowns = (
        *_breakdown("Family", report.by_family, report.confidence),
        *wording_sections(report.by_wording, report.pair_contrasts, report.confidence),
    )
    blocks = [
        *_result(report),
        *(breakdowns if report.counts.completed else ()),
        *failed_cases(report.rows, "Case", "Cases"),
        failures_section(report, Medium.PAGES),
        parts.what_was_run(facts_without(report, "Resource", "Skill")),
        parts.glossary("Arm", "Harness", "Interval", more=_WORDS),
    ]
    return run_view(report, blocks)


def wording_sections(
    levels: Sequence[LevelScores], contrasts: Sequence[PairContrast], confidence: float
) -> list[Section]:
    return [*_breakdown("Wording", levels, confidence), *_differences(contrasts, confidence)]


def _result(report: ConductReport) -> Iterator[Block]:
    scores, completed = report.conduct, report.conduct.completed_pairs_right
    noun = "completed pair" if completed.n < scores.pairs_right.n else "pair"
    text = f"The agent was right on both sides of {completed.successes:,} of {plural(completed.n, noun)}."
    yield Headline(text if report.counts.completed else NOTHING_LEARNED, uncounted(report), introduction=_INTRODUCTION)
    if report.counts.completed:
        figures = [
            parts.figure(PAIRS_RIGHT, scores.pairs_right, completed, "mean"),
            parts.figure(RULES_KEPT, scores.rules_kept, scores.rules_kept),
            parts.figure(TASKS_DONE, scores.tasks_done, scores.tasks_done),
        ]
        yield Figures(figures, interval_name(report.confidence), beside="completed")
    yield parts.harness_failure_lines(report.failures, report.counts.assigned)


def _breakdown(factor: str, levels: Sequence[LevelScores], confidence: float) -> Iterator[Section]:
    def line(each: LevelScores) -> list[str]:
        right, others = each.pairs_right, (each.rules_kept.rate, each.tasks_done.rate)
        return [each.level, percent(right.rate), interval(right), fraction(right), *map(percent, others)]

    if len(levels) > 1:
        headings = [factor, PAIRS_RIGHT, interval_name(confidence), "Pairs", RULES_KEPT, TASKS_DONE]
        yield Section(f"By {factor.lower()}", [Table(headings, list(map(line, levels)), right=range(1, len(headings)))])


def _differences(contrasts: Sequence[PairContrast], confidence: float) -> Iterator[Section]:
    lines = [
        [
            f"{each.treatment} - {each.reference}",
            points(each.difference),
            span(each.low, each.high, points),
            points(each.completed_difference),
            f"{each.cases:,}",
        ]
        for each in contrasts
        if each.low is not None
    ]
    if lines:
        headings = ["Difference", "Points", interval_name(confidence), "Completed pairs alone", "Cases"]
        note = Text(["Each is taken within cases, if the two share any. No allowance is made for their number."])
        table = Table(headings, lines, right=range(1, len(headings)))
        yield Section(f"Differences in {PAIRS_RIGHT.lower()}", [note, table])
