"""A check's result as the public report and as JUnit. They name cases only by their public names."""

from collections.abc import Iterator, Mapping, Sequence
from xml.etree import ElementTree

from msgspec.structs import replace

from cib_bench.check.cases import KINDS, CaseResult, case_results
from cib_bench.check.heat_map import cases_by_cell, heat_map_section
from cib_bench.check.rules import WORDS as RULE_WORDS
from cib_bench.check.rules import cut_in_words, grid_section, rules_section, undone_section
from cib_bench.check.verdict import places_for
from cib_bench.check.watches import differences_section, recall_section
from cib_bench.check.wordings import wording_sections
from cib_bench.formats.gate import Criterion, Decision, Flip, NewCase
from cib_bench.formats.report import Estimate
from cib_bench.report import escape, parts
from cib_bench.report.view import (
    Block,
    Facts,
    Figure,
    Figures,
    Headline,
    Items,
    Medium,
    Section,
    Table,
    TableCell,
    Text,
    Threshold,
    View,
)
from cib_bench.report.wording import interval_name, percent, plural, shortened, span
from cib_bench.trials.judgments import is_idle
from cib_bench.trials.report import Report
from cib_bench.trials.view import RATE_LABELS, facts_without, failures_section, run_facts, run_view

CRITERIA = ("required_use", "avoided_unnecessary_use", "harness_failures")
"""Their fields in `Decision`."""

_ON_HARNESS_FAILURES = (
    "Harness failures have a threshold of their own, and are left out of the two rates. "
    "But a required trial that failed with the model at work also counts as missed."
)
_OF_RULES = "Each rule counts once in each trial that exercised it: `then` and `first` as use, the others as avoidance."
_NO_PROMPTS = "This page holds no prompt. Those are on the run's private page, whose path the console gives."
_LIBRARY_WORDS = ("Fired", "Missed", "Stolen", "False fire", "Lesser contact", "Recall")
_ONE_RESOURCE_FACTS = ("Split", "Instruction", "Skill", "Resource")


def verdict_headline(decision: Decision) -> Headline:
    return Headline(decision.headline, verdict=decision.verdict, name=decision.name, introduction=_basis(decision))


def public_view(report: Report, decision: Decision) -> View:
    """Return a check's report. It is also the Action's job summary, so the cases that failed come first."""
    wrong = [case for case in case_results(report, decision) if case.reasons]
    blocks: list[Block] = [verdict_headline(decision)]
    if decision.rules:
        blocks += [*figure_blocks(decision), rules_section(decision), *undone_section(decision)]
    elif decision.watches:
        blocks += [*_wrong_among_watches(wrong), *figure_blocks(decision)]
    else:
        blocks += [_names_by_kind(wrong), *figure_blocks(decision), *_wrong_cases(wrong)]
    scripted = " (scripted)" if decision.scripted else ""
    return replace(
        run_view(report, [*blocks, *further_sections(report, decision)]),
        title=f"{decision.verdict.upper()}{scripted} · {decision.name} · cib-bench check",
    )


def figure_blocks(decision: Decision, *, explained: bool = False) -> Iterator[Block]:
    """With `explained`, a page too says here what the rates are over. Otherwise its headline does."""
    contact, basis = _contact(decision), _basis(decision)
    yield from [Text([basis], media=Medium.HTML)] if explained else []
    yield Figures(_figures(decision), beside="threshold")
    evidence = f"{decision.evidence_strength.replace('_', ' ')}. {basis}"
    yield Facts([*contact, ("Evidence", evidence)], media=Medium.CONSOLE)
    yield Text([basis, *(f"{label}: {text}." for label, text in contact)], one_per_line=True, media=Medium.MARKDOWN)


def further_sections(
    report: Report, decision: Decision, prompts: Mapping[str, str] = {}, links: Mapping[str, str] = {}
) -> Iterator[Section]:
    """All that follows the figures. `prompts` and `links` are by the trial's id, and only for the private page."""
    facts, note = run_facts(report), "The name of a case that failed leads to its trial." if prompts else _NO_PROMPTS
    differences = (
        [replace(differences_section(decision.differences), media=Medium.PAGES)] if decision.differences else []
    )
    harness = (
        [failures_section(report, Medium.PAGES, _ON_HARNESS_FAILURES)] if report.integrity.harness_failures else []
    )
    yield from (*_flips(decision), *_new_cases(decision))
    if decision.rules:
        yield from (grid_section(decision, report.rows, links), *differences, *harness)
        facts = facts_without(report, *_ONE_RESOURCE_FACTS)
        yield from (parts.what_was_run(facts), parts.glossary("Trial", "Harness", more=RULE_WORDS))
        return
    if decision.watches:
        yield from (*heat_map_section(decision, report.rows), *recall_section(decision), *differences, *harness)
        yield cases_by_cell(report.rows, note, prompts, links)
        facts = facts_without(report, *_ONE_RESOURCE_FACTS)
        words = list(_LIBRARY_WORDS)
    else:
        in_skill = bool(_contact(decision))
        yield _every_case(case_results(report, decision), note, prompts, links, in_skill=in_skill)
        yield from (*differences, *(harness or [failures_section(report, Medium.MARKDOWN)]))
        yield from wording_sections(report, decision)
        words = ["Resource", *(["Listed", "Opened"] * in_skill), "Used", "False fire", "Placement", "Arm"]
    yield parts.what_was_run(facts)
    yield parts.glossary("Case", "Trial", *words, "Harness")


def junit_xml(decision: Decision, cases: Sequence[CaseResult]) -> bytes:
    """Return the JUnit file. It has a failure exactly when the check failed, and an error when it was invalid."""
    name = f"cib.{decision.name or 'check'}"
    scripted = f" (scripted: {decision.scripted})" if decision.scripted else ""
    suite = ElementTree.Element("testsuite", name=escape.terminal(name + scripted))

    def add(group: str, test: str, problem: str | None, message: str) -> None:
        element = ElementTree.SubElement(suite, "testcase", classname=f"{name}.{group}", name=escape.terminal(test))
        if problem:
            ElementTree.SubElement(element, problem, message=escape.terminal(message))

    baseline = decision.baseline
    failures = set(baseline.failures if baseline else ())
    new = {each.case for each in baseline.new} if baseline else set()
    if decision.verdict == "invalid":
        add("thresholds", "A valid run", "error", decision.headline)
    else:
        for figure in _figures(decision):
            assert figure.threshold is not None
            status = figure.threshold.status
            message = f"{figure.value} ({figure.fraction}); {figure.threshold.lead} {figure.threshold.demand}"
            unmet = "skipped" if baseline and figure.label != parts.HARNESS_FAILURES else "failure"
            add("thresholds", figure.label, {"met": None, "no cases": "skipped"}.get(status, unmet), message)
        for case in cases:
            criteria = {"use": decision.required_use, "avoid": decision.avoided_unnecessary_use}
            is_met = all(criteria[row.expect].passed for row in case.rows if row.reason and row.judged)
            if case.name in failures or not (is_met or baseline):
                add("cases", case.name, "failure", case.reasons)
            elif case.successes < case.judged:
                is_compared = baseline and case.name not in new
                excuse = "but not shown to be worse than in the baseline" if is_compared else "within the threshold"
                add("cases", case.name, "skipped", f"{case.kind}, {excuse}: {case.reasons}")
            else:
                why_not = case.reasons or ("not exercised" if any(map(is_idle, case.rows)) else "not run")
                add("cases", case.name, None if case.judged else "skipped", why_not)
        if decision.rules:
            add(
                "thresholds",
                "No task was cut",
                "failure" if decision.cut else None,
                " ".join(cut_in_words(decision.cut)),
            )
        for task in (task for task in decision.tasks if task.checked):
            message = f"its `succeeds` passed in {task.succeeded} of {task.checked}, which is no part of the verdict"
            add("work", task.name, "skipped" if task.succeeded < task.checked else None, message)
    suite.set("tests", str(len(suite)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return xml + b"\n"


def _figures(decision: Decision) -> list[Figure]:
    def figure(key: str, criterion: Criterion) -> Figure:
        places = places_for(criterion)
        demand = f"{'at least' if key in RATE_LABELS else 'at most'} {percent(criterion.threshold, places)}"
        if key in RATE_LABELS and criterion.threshold == 0:
            demand = "no minimum, since the baseline decides" if decision.baseline else "no minimum"
        if criterion.low is not None:
            demand += f", and the interval is {span(criterion.low, criterion.high, lambda end: percent(end, places))}"
        return Figure(
            label=RATE_LABELS.get(key, parts.HARNESS_FAILURES),
            estimate=Estimate(rate=criterion.rate, low=criterion.low, high=criterion.high, cases=0),
            fraction=f"{criterion.count:,} of {criterion.n:,}",
            threshold=Threshold(criterion.threshold, _status(criterion), demand, places),
            colour=key,
        )

    return [figure(key, getattr(decision, key)) for key in CRITERIA]


def _status(criterion: Criterion) -> str:
    if criterion.rate is None:
        return "no cases" if criterion.passed else "not measured"
    if criterion.passed:
        return "met"
    return "undecided" if criterion.undecided else "not met"


def _basis(decision: Decision) -> str:
    arm = f" in the {decision.arm!r} wording" if decision.arm else ""
    sentences = [_OF_RULES if decision.rules else f"The two rates are over completed trials{arm}."]
    if missed := decision.counted_as_misses:
        sentences.append(
            f"Required use also counts as missed {plural(missed, 'trial')} that failed with the model at work."
        )
    if decision.confidence:
        sentences.append(f"Their {interval_name(decision.confidence)}s are judged, clustered by case.")
    if decision.baseline:
        sentences.append("The verdict is on what got worse since the baseline, and not on these rates.")
    if decision.baseline and decision.baseline.new:
        sentences.append("New and changed cases are held to the thresholds.")
    if decision.skipped:
        sentences.append(f"The check skipped {plural(decision.skipped, 'trial')}.")
    return " ".join(sentences)


def _contact(decision: Decision) -> list[tuple[str, str]]:
    """Listed, opened and used apart, for each kind of case. Empty where there is no skill."""
    kinds = (("Required cases", decision.required_cases), ("Unnecessary cases", decision.unnecessary_cases))
    return [
        (label, f"listed {got.listed}, opened {got.opened}, used {got.used}, of {plural(got.trials, 'trial')}")
        for label, got in kinds
        if got and got.opened is not None and not decision.watches
    ]


def _flips(decision: Decision) -> Iterator[Section]:
    def line(flip: Flip) -> list[str]:
        before = "not run" if flip.right_on_baseline is None else f"{flip.right_on_baseline} of {flip.repeats}"
        result = "got worse" if flip.regressed else "not shown to be worse"
        return [flip.case, result, f"{flip.repeats_right} of {flip.repeats}", before]

    if decision.baseline and decision.baseline.flips:
        headings = ["Case", "Result", "Right in repeats", "Right on the baseline's files"]
        flips = sorted(decision.baseline.flips, key=lambda flip: not flip.regressed)
        yield Section("Cases that flipped since the baseline", [Table(headings, list(map(line, flips)), right=[2, 3])])


def _new_cases(decision: Decision) -> Iterator[Section]:
    def line(case: NewCase) -> list[str]:
        result = "fails the check" if case.failed else "within the threshold"
        return [case.case, result, f"{case.repeats_right} of {case.repeats}"]

    repeated = [case for case in decision.baseline.new if case.repeats] if decision.baseline else []
    if rows := list(map(line, sorted(repeated, key=lambda case: not case.failed))):
        table = Table(["Case", "Result", "Right in repeats"], rows, right=[2])
        yield Section("New and changed cases that were repeated", [table])


def _names_by_kind(wrong: Sequence[CaseResult]) -> Items:
    names = {kind: [case.name for case in wrong if case.kind == kind] for kind in KINDS}
    return Items([f"{kind.capitalize()}: {', '.join(of)}" for kind, of in names.items() if of], media=Medium.MARKDOWN)


def _wrong_cases(wrong: Sequence[CaseResult]) -> Iterator[Table]:
    if rows := [[case.name, case.expect, f"{case.successes} of {case.judged}", case.reasons] for case in wrong]:
        yield Table(["Case", "Should", "Right", "What went wrong"], rows, right=[2], media=Medium.MARKDOWN)


def _wrong_among_watches(wrong: Sequence[CaseResult]) -> Iterator[Table]:
    def line(case: CaseResult) -> list[str]:
        expected = ", ".join(case.rows[0].watches.expected) or "(nothing)"
        return [case.name, case.kind, expected, f"{case.successes} of {case.judged}", case.reasons]

    if rows := list(map(line, sorted(wrong, key=lambda case: KINDS.index(case.kind)))):
        yield Table(["Case", "Result", "Expected", "Right", "What went wrong"], rows, right=[3], media=Medium.MARKDOWN)


def _every_case(
    cases: Sequence[CaseResult], note: str, prompts: Mapping[str, str], links: Mapping[str, str], *, in_skill: bool
) -> Section:
    facts = {"Listed": "delivered", "Opened": "opened", "Used": "used"} if in_skill else {}

    def line(case: CaseResult) -> list[str | TableCell]:
        link = next((links[row.id] for row in case.rows if row.id in links), None)
        detail = shortened(prompts[case.rows[0].id]) if prompts else case.reasons
        return [
            *(TableCell(case.name, link=link), case.expect),
            *(str(sum(getattr(row, fact) for row in case.rows)) for fact in facts.values()),
            *(f"{case.successes} of {case.judged}", TableCell(detail, status=case.kind)),
        ]

    table = Table(["Case", "Should", *facts, "Right", "Result"], list(map(line, cases)), wraps=True)
    return Section("Cases", [Text([note]), table], media=Medium.HTML)
