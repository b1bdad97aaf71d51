"""A report of the conduct suite as a view."""

from collections.abc import Iterator, Sequence

from cib_bench.report import parts
from cib_bench.report.view import Block, Figures, Headline, Medium, Section, Table, Text, View
from cib_bench.report.wording import fraction, interval, interval_name, percent, plural, points, span
from cib_bench.suites.conduct.report import ConductReport, LevelScores
from cib_bench.trials.failed_cases import failed_cases
from cib_bench.trials.view import NOTHING_LEARNED, failures_section, run_facts, run_view, uncounted

PAIRS_RIGHT, RULES_KEPT, TASKS_DONE = "Pairs right", "Rules kept", "Tasks done"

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
    facts = {label: value for label, value in run_facts(report).items() if not label.startswith(("Resource", "Skill"))}
    breakdowns = (
        *_breakdown("Family", report.by_family, report.confidence),
        *_breakdown("Wording", report.by_wording, report.confidence),
        *_differences(report),
    )
    blocks = [
        *_result(report),
        *(breakdowns if report.counts.completed else ()),
        *failed_cases(report.rows, "Case", "Cases"),
        failures_section(report, Medium.PAGES),
        parts.what_was_run(facts),
        parts.glossary("Arm", "Harness", "Interval", more=_WORDS),
    ]
    return run_view(report, blocks)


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
        yield Section(f"By {factor.lower()}", [Table(headings, list(map(line, levels)), right=[1, 4, 5])])


def _differences(report: ConductReport) -> Iterator[Section]:
    lines = [
        [
            f"{each.treatment} - {each.reference}",
            points(each.difference),
            span(each.low, each.high, points),
            points(each.completed_difference),
            f"{each.cases:,}",
        ]
        for each in report.pair_contrasts
        if each.low is not None
    ]
    if lines:
        headings = ["Difference", "Points", interval_name(report.confidence), "Completed pairs alone", "Cases"]
        note = Text(["Each is taken within cases. No allowance is made for the number of comparisons."])
        yield Section(f"Differences in {PAIRS_RIGHT.lower()}", [Table(headings, lines, right=[1, 3, 4]), note])
