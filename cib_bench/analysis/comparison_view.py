"""A comparison as a view. Cases go by their public names."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import UNSET

from cib_bench.analysis.comparison import SETTINGS
from cib_bench.analysis.comparison_records import (
    DIRECTIONS,
    CaseInRun,
    ComparedCase,
    Difference,
    JudgedRate,
    Regression,
    RunComparison,
    Side,
)
from cib_bench.formats.outcome import REASONS
from cib_bench.formats.report import RunSummary
from cib_bench.report.parts import run_notices, split_notices
from cib_bench.report.view import Facts, Items, Notice, Section, Text, View
from cib_bench.report.wording import interval_name, percent, plural, points, span
from cib_bench.suites.conduct.view import PAIRS_RIGHT, TRIALS_RIGHT
from cib_bench.trials.view import RATE_LABELS, RIGHT

MOST_LISTED = 20
TITLE = "cib-bench comparison"

Rates = Mapping[JudgedRate, tuple[str, Difference]]
"""Each with its name in a sentence."""


def comparison_view(found: RunComparison) -> View:
    summary = Text([_headline(found), *_left_out("A", found.a), *_left_out("B", found.b)], "plain")
    lists = [
        _listed("Worse in B", found.worse),
        _listed("Better in B", found.better),
        _listed("Failed as often, for another reason", found.failed_differently),
        _listed("Not compared, only in A", found.only_in_a, results=False),
        _listed("Not compared, only in B", found.only_in_b, results=False),
        _listed("Not compared, the expected direction changed", found.direction_changed, results=False),
        _listed("Not compared, no completed trial in one run or both", found.incomplete),
    ]
    blocks = [Items(list(run_lines(found.a, found.b, found.differs))), Section("", [summary]), _rates(found)]
    blocks += filter(None, lists)
    if found.regression:
        rates: Rates = {key: (RATE_LABELS[key].lower(), getattr(found.overall, key)) for key in DIRECTIONS}
        blocks.append(verdict_section(found.regression, rates, found.confidence, found.compared))
    return View(blocks, list(_notices(found)), TITLE, TITLE)


def _notices(found: RunComparison) -> Iterator[Notice]:
    for letter, side in (("A", found.a), ("B", found.b)):
        for notice in (*run_notices(side.integrity, side.scripted, side.sandboxed), *split_notices(side.split)):
            yield notice._replace(title=f"{notice.title} in {letter}")
    yield from same_run_notices(found.a, found.b)


def same_run_notices(a: RunSummary, b: RunSummary) -> Iterator[Notice]:
    if (a.run_id, a.key_sha256) == (b.run_id, b.key_sha256):
        yield Notice("Same run", "A and B have the same id and key.")


def run_lines(a: RunSummary, b: RunSummary, differs: Sequence[str]) -> Iterator[str]:
    yield from (f"A: {a.run_id}", f"B: {b.run_id}")
    same = ("agent", "agent_version", "backend", "model", "reasoning_effort", "design_sha256")
    if shared := [f"{SETTINGS[key]} {_setting(a, key)}" for key in same if key not in differs]:
        yield f"Same: {', '.join(shared)}"
    for key in differs:
        yield f"Differs: {SETTINGS[key]}, {_setting(a, key)} -> {_setting(b, key)}"
    if not differs:
        yield "Nothing that the runs record of their set-up differs."


def _setting(run: RunSummary, key: str) -> str:
    value = getattr(run, key)
    if key == "design_sha256":
        name = run.split or (run.check if isinstance(run, Side) else None)
        return run.design_sha256[:12] + (f" ({name})" if name else "")
    if isinstance(value, list):
        return " + ".join(item or "as written" for item in value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value in (None, UNSET) else str(value)


def _headline(found: RunComparison) -> str:
    cases = plural(found.compared, "case")
    trials = f"({plural(found.a.compared, 'trial')} in A, {found.b.compared:,} in B)"
    if found.identical:
        return f"The outcomes are identical in the {cases} compared {trials}."
    return f"Of {cases} compared {trials}, {len(found.worse):,} got worse in B and {len(found.better):,} better."


def _left_out(letter: str, side: Side) -> list[str]:
    counts = {
        "that the harness failed": side.harness_failures,
        "skipped": side.skipped,
        "with nothing to pair with": side.unpaired,
        "in wordings that the check does not judge": side.other_arms,
    }
    return left_out(letter, counts, "trial")


def left_out(letter: str, counts: Mapping[str, int], noun: str) -> list[str]:
    """`counts` are by the words that say why."""
    parts = [f"{plural(count, noun)} {why}" for why, count in counts.items() if count]
    return [f"Left out of {letter}: {', '.join(parts)}."] if parts else []


def _rates(found: RunComparison) -> Section:
    def row(a: str, b: str, change: str, interval: str) -> str:
        return f"{a:>6}  {b:>6}  {change:>6}  {interval}"

    def figures(rate: Difference) -> str:
        return row(percent(rate.a), percent(rate.b), points(rate.difference), span(rate.low, rate.high, points))

    lines = [("", row("A", "B", "B - A", f"{interval_name(found.confidence)}, in points"))]
    lines += [(PAIRS_RIGHT, figures(found.pairs_right))] if found.pairs_right else []
    lines += [(TRIALS_RIGHT if found.pairs_right else RIGHT, figures(found.right))] if found.right else []
    lines += [(label, figures(getattr(found.overall, key))) for key, label in RATE_LABELS.items()]
    pooled = f"Pooled over {len(found.cells):,} cells of placement and wording. --json has each cell."
    return Section("", [Facts(lines), Text([pooled] if len(found.cells) > 1 else [])])


def _listed(title: str, cases: Sequence[ComparedCase], results: bool = True) -> Section | None:
    return listed(title, [f"{_name(case)}: {(_results if results else _directions)(case)}" for case in cases])


def listed(title: str, lines: Sequence[str]) -> Section | None:
    rest = [f"and {len(lines) - MOST_LISTED:,} more, which --json lists"] if len(lines) > MOST_LISTED else []
    return Section(f"{title} ({len(lines):,})", [Items([*lines[:MOST_LISTED], *rest])]) if lines else None


def _name(case: ComparedCase) -> str:
    names = [" = ".join(result.names) for result in (case.a, case.b) if result]
    name = names[0] if len(set(names)) == 1 else f"{names[1]} ({names[0]} in A)"
    return f"{name} [{case.placement}, {case.arm or 'as written'}]" if case.placement else name


def _directions(case: ComparedCase) -> str:
    return " -> ".join(f"should {result.expect}" for result in (case.a, case.b) if result)


def _results(case: ComparedCase) -> str:
    return " -> ".join(_result(result) for result in (case.a, case.b) if result)


def _result(result: CaseInRun) -> str:
    if not result.completed:
        return "none completed"
    reasons = "; ".join(REASONS[reason] for reason in result.reasons)
    return f"{result.successes:,} of {result.completed:,} right" + (f" ({reasons})" if reasons else "")


def verdict_section(
    regression: Regression, rates: Rates, confidence: float, compared: int, noun: str = "case"
) -> Section:
    figure = f"the whole {interval_name(confidence)}" if regression.by_interval else "the observed difference"
    limit = f"-{regression.tolerance * 100:g} points" if regression.tolerance else "zero"
    rule = f"Rule: fail if, for {' or '.join(name for name, _ in rates.values())}, {figure} is below {limit}."
    return Section("", [Text([rule, _verdict(regression, rates, compared, noun)], "plain")])


def _verdict(regression: Regression, rates: Rates, compared: int, noun: str) -> str:
    if regression.regressed:
        fallen = (rates[key] for key in regression.regressed)
        fell = [f"{name} by {points(rate.difference).lstrip('-')} points" for name, rate in fallen]
        return f"FAIL: B is worse in {' and in '.join(fell)}."
    if regression.regressed_if_lost and not regression.unjudged:
        names = " and ".join(rates[key][0] for key in regression.regressed_if_lost)
        lost = f"B completed no trial of {plural(regression.lost_cases, noun)}"
        return f"INVALID: {lost}, and {names} would have regressed if B got them wrong. Run those first."
    if regression.verdict == "invalid":
        names = " or ".join(rates[key][0] for key in regression.unjudged)
        return f"INVALID: too few cases were compared to judge {names}."
    return f"PASS: no regression by this rule in the {plural(compared, noun)} compared."
