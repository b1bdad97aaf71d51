"""A check's rates for each wording. They count trials as the verdict does, so that a page has one figure for each."""

from collections.abc import Iterator

from msgspec.structs import replace

from cib_bench.formats.gate import Decision
from cib_bench.report.view import Medium, Section, Text
from cib_bench.trials.report import Report, comparisons, rates
from cib_bench.trials.tally import Tally
from cib_bench.trials.view import BY_PLACEMENT, Level, arm_name, differences, placement_name, rate_plot


def wording_sections(report: Report, decision: Decision) -> Iterator[Section]:
    judged = (row for row in report.rows if row.judged)
    tally = Tally.of(replace(row, outcome="behavioral_failure") if row.counts_as_miss else row for row in judged)
    confidence, several = decision.confidence or report.confidence, len(report.by_arm) > 1
    levels = []
    for factors, group in tally.groups("placement", "arm"):
        arm, found = factors["arm"], rates(group, confidence)
        label = arm_name(arm) + (" (judged)" if arm == decision.arm else "")
        levels.append(Level(label if several else placement_name(factors["placement"]), found, found))
    if not levels:
        return
    title, note = ("By arm", "Each wording of the rule. The verdict rests on one.") if several else BY_PLACEMENT
    plot = rate_plot("Arm" if several else "Placement", levels, confidence)
    yield Section(title, [Text([note]), plot], media=Medium.PAGES)
    yield from differences([each.contrast(confidence) for each in comparisons(tally)], confidence)
