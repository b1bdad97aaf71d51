"""A comparison as a view. Cases go by their public names."""

from collections.abc import Iterator, Sequence

from cib_bench.analysis.comparison import SETTINGS
from cib_bench.analysis.comparison_records import CaseInRun, ComparedCase, Difference, Regression, RunComparison, Side
from cib_bench.formats.outcome import REASONS
from cib_bench.report.parts import run_notices
from cib_bench.report.view import Facts, Items, Notice, Section, Text, View
from cib_bench.report.wording import interval_name, percent, plural, points, span
from cib_bench.suites.routing.view import RATE_LABELS
from cib_bench.suites.skills.view import RIGHT

MOST_LISTED = 20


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
    blocks = [Items(list(_runs(found))), Section("", [summary]), _rates(found), *filter(None, lists)]
    verdict = [Section("", [Text(_verdict(found, found.regression), "plain")])] if found.regression else []
    return View([*blocks, *verdict], list(_notices(found)), "cib-bench comparison", "cib-bench comparison")


def _notices(found: RunComparison) -> Iterator[Notice]:
    for letter, side in (("A", found.a), ("B", found.b)):
        for notice in run_notices(side.integrity, side.scripted, side.sandboxed):
            yield notice._replace(title=f"{notice.title} in {letter}")
    if (found.a.run_id, found.a.key_sha256) == (found.b.run_id, found.b.key_sha256):
        yield Notice("Same run", "A and B have the same id and key.")


def _runs(found: RunComparison) -> Iterator[str]:
    yield from (f"A: {found.a.run_id}", f"B: {found.b.run_id}")
    same = ("agent", "agent_version", "backend", "model", "reasoning_effort", "design_sha256")
    if shared := [f"{SETTINGS[key]} {_setting(found.a, key)}" for key in same if key not in found.differs]:
        yield f"Same: {', '.join(shared)}"
    for key in found.differs:
        yield f"Differs: {SETTINGS[key]}, {_setting(found.a, key)} -> {_setting(found.b, key)}"
    if not found.differs:
        yield "Nothing that the runs record of their set-up differs."


def _setting(side: Side, key: str) -> str:
    value = getattr(side, key)
    if key == "design_sha256":
        return side.design_sha256[:12] + (f" ({name})" if (name := side.split or side.check) else "")
    if isinstance(value, list):
        return " + ".join(item or "as written" for item in value)
    return {None: "none", True: "yes", False: "no"}.get(value, value)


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
    parts = [f"{plural(count, 'trial')} {why}" for why, count in counts.items() if count]
    return [f"Left out of {letter}: {', '.join(parts)}."] if parts else []


def _rates(found: RunComparison) -> Section:
    def row(a: str, b: str, change: str, interval: str) -> str:
        return f"{a:>6}  {b:>6}  {change:>6}  {interval}"

    def figures(rate: Difference) -> str:
        return row(percent(rate.a), percent(rate.b), points(rate.difference), span(rate.low, rate.high, points))

    lines = [("", row("A", "B", "B - A", f"{interval_name(found.confidence)}, in points"))]
    lines += [(RIGHT, figures(found.right))] if found.right else []
    lines += [(label, figures(getattr(found.overall, key))) for key, label in RATE_LABELS.items()]
    pooled = f"Pooled over {len(found.cells):,} cells of placement and wording. --json has each cell."
    return Section("", [Facts(lines), Text([pooled] if len(found.cells) > 1 else [])])


def _listed(title: str, cases: Sequence[ComparedCase], results: bool = True) -> Section | None:
    if not cases:
        return None
    lines = [f"{_name(case)}: {(_results if results else _directions)(case)}" for case in cases[:MOST_LISTED]]
    rest = [f"and {len(cases) - MOST_LISTED:,} more, which --json lists"] if len(cases) > MOST_LISTED else []
    return Section(f"{title} ({len(cases):,})", [Items([*lines, *rest])])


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


def _verdict(found: RunComparison, regression: Regression) -> list[str]:
    figure = f"the whole {interval_name(found.confidence)}" if regression.by_interval else "the observed difference"
    limit = f"-{regression.tolerance * 100:g} points" if regression.tolerance else "zero"
    rule = f"Rule: fail if, for required use or avoided unnecessary use, {figure} is below {limit}."
    if regression.regressed:
        fell = [
            f"{RATE_LABELS[key].lower()} by {points(getattr(found.overall, key).difference).lstrip('-')} points"
            for key in regression.regressed
        ]
        return [rule, f"FAIL: B is worse in {' and in '.join(fell)}."]
    if regression.regressed_if_lost and not regression.unjudged:
        rates = " and ".join(RATE_LABELS[key].lower() for key in regression.regressed_if_lost)
        lost = f"the harness failed every trial of {plural(regression.lost_cases, 'case')} in B"
        return [rule, f"INVALID: {lost}, and {rates} would have regressed if B got them wrong. Try `cib recover`."]
    if regression.verdict == "invalid":
        rates = " or ".join(RATE_LABELS[key].lower() for key in regression.unjudged)
        return [rule, f"INVALID: too few cases were compared to judge {rates}."]
    return [rule, f"PASS: no regression by this rule in the {plural(found.compared, 'case')} compared."]
