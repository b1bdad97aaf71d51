"""A check's result as views: the public report, the console's account, the private page of failures, and JUnit."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from cib_bench.check.watches import watch_blocks
from cib_bench.formats.design import Expectation
from cib_bench.formats.evidence import EvidenceRow, Step
from cib_bench.formats.gate import Criterion, Decision
from cib_bench.formats.outcome import REASONS, SUCCESSES, OutcomeRow, WatchOutcome
from cib_bench.formats.report import Estimate
from cib_bench.report import escape
from cib_bench.report.parts import HARNESS_FAILURES
from cib_bench.report.view import (
    Block,
    Card,
    Excerpt,
    Facts,
    Figure,
    Figures,
    Headline,
    Items,
    Medium,
    Notice,
    Section,
    Table,
    TableCell,
    Text,
    Threshold,
    View,
)
from cib_bench.report.wording import interval_name, natural, percent, plural, span
from cib_bench.runner.folder import RunFolder
from cib_bench.suites.routing.report import Report
from cib_bench.suites.routing.view import RATE_LABELS, notices, report_view

CRITERIA = ("required_use", "avoided_unnecessary_use", "harness_failures")
"""Their fields in `Decision`."""

_MOST_FAILURES = 8
_MOST_STEPS = 4
_MOST_CHARS = 200
_SCRIPTED_COMMAND = re.compile(r'tools\.exec_command\(\{\s*"?cmd"?:\s*"((?:[^"\\]|\\.)*)"')


class CaseResult(NamedTuple):
    """One case in the arm that is judged."""

    name: str
    expect: Expectation
    rows: list[OutcomeRow]

    @property
    def judged(self) -> int:
        return sum(row.judged for row in self.rows)

    @property
    def successes(self) -> int:
        return sum(row.outcome in SUCCESSES for row in self.rows)

    @property
    def status(self) -> str:
        if not self.judged:
            return "skipped" if all(row.outcome == "skipped" for row in self.rows) else "not measured"
        return "right" if self.successes == self.judged else "missed"

    @property
    def reasons(self) -> str:
        counts = sorted(Counter((row.reason, _in_words(row)) for row in self.rows if row.reason).items())
        return "; ".join(words + (f" ({count} times)" if count > 1 else "") for (_, words), count in counts)


class FailedTrial(NamedTuple):
    outcome: OutcomeRow
    prompt: str
    evidence: EvidenceRow
    counts: bool
    """False for a miss in a wording that the check does not judge."""

    @property
    def title(self) -> str:
        reason = self.outcome.reason
        return f"{self.outcome.case_id}: {_in_words(self.outcome)} ({reason})" if reason else self.outcome.case_id


def _in_words(row: OutcomeRow) -> str:
    """Among several watches, it names those that are at fault."""
    words = REASONS[row.reason] if row.reason else ""
    if not isinstance(row, WatchOutcome) or row.outcome != "behavioral_failure":
        return words
    names = row.unwanted or [name for name in row.expected if name not in row.fired]
    return f"{words}: {', '.join(names)}"


def case_results(report: Report, decision: Decision) -> list[CaseResult]:
    """Required cases first, each kind in natural order."""
    found: dict[str, CaseResult] = {}
    for row in report.rows:
        if row.arm == decision.arm:
            found.setdefault(row.case_id, CaseResult(row.case_id, row.expect, [])).rows.append(row)
    return sorted(found.values(), key=lambda case: (case.expect != "use", natural(case.name)))


def verdict_headline(decision: Decision) -> Headline:
    return Headline(decision.headline, verdict=decision.verdict, name=decision.name, introduction=_basis(decision))


def public_view(report: Report, decision: Decision) -> View:
    """It names cases only by their public names."""
    contact, cases = _contact(decision), case_results(report, decision)
    evidence = f"{decision.evidence_strength.replace('_', ' ')}. {_basis(decision)}"
    blocks: list[Block] = [
        verdict_headline(decision),
        Figures(_figures(decision), beside="threshold"),
        Facts([*contact, ("Evidence", evidence)], media=Medium.CONSOLE),
        Text(
            [_basis(decision), *(f"{label}: {text}." for label, text in contact)],
            one_per_line=True,
            media=Medium.MARKDOWN,
        ),
    ]
    blocks += watch_blocks(decision)
    if wrong := [[c.name, c.expect, f"{c.successes} of {c.judged}", c.reasons] for c in cases if c.reasons]:
        blocks.append(Table(["Case", "Should", "Right", "What went wrong"], wrong, right=[2], media=Medium.MARKDOWN))
    if report.counts.assigned:
        blocks.append(_every_case(cases, in_skill=bool(contact)))
    return report_view(report, blocks)


def failure_blocks(folder: RunFolder, failures: Sequence[FailedTrial]) -> Iterator[Block]:
    """For the console: where the files are, and why each trial that counts against the check failed."""
    private = [("Failed trials, private", str(folder.failures))] if failures else []
    yield Facts([("Report", str(folder.report / "report.html")), *private])
    # Repetitions that failed alike are told once, and so is an outage.
    alike: dict[tuple[object, ...], list[FailedTrial]] = {}
    for trial in (trial for trial in failures if trial.counts):
        case = trial.outcome.case_id if trial.outcome.judged else None
        alike.setdefault((case, trial.outcome.reason), []).append(trial)
    for first, *others in list(alike.values())[:_MOST_FAILURES]:
        more = f", and {plural(len(others), 'more trial')} alike" if others else ""
        yield Section(f"Case {first.title}{more}", [Items([f"{label:<10}{text}" for label, text in _in_brief(first)])])
    if len(alike) > _MOST_FAILURES:
        yield Section("", [Text([f"{len(alike) - _MOST_FAILURES} more are on the private page."])])


def private_view(report: Report, decision: Decision, failures: Sequence[FailedTrial]) -> View:
    """What happened in each failed trial, for the author's eyes only."""
    titles = {True: "Failed trials", False: "Misses in other wordings, which are not judged"}
    cards = {title: [_card(trial) for trial in failures if trial.counts == counts] for counts, title in titles.items()}
    return View(
        [Headline(decision.headline), *(Section(title, blocks) for title, blocks in cards.items() if blocks)],
        [Notice("Private", "This page shows your prompts, and what the agent ran and answered."), *notices(report)],
        title=f"{decision.name} · failed trials",
        context=[decision.name or ""],
    )


def junit_xml(decision: Decision, cases: Sequence[CaseResult]) -> bytes:
    """It has a failure exactly when the check failed, and an error when it was invalid."""
    name = f"cib.{decision.name or 'check'}"
    scripted = f" (scripted: {decision.scripted})" if decision.scripted else ""
    suite = ElementTree.Element("testsuite", name=escape.terminal(name + scripted))

    def add(group: str, test: str, problem: str | None, message: str) -> None:
        element = ElementTree.SubElement(suite, "testcase", classname=f"{name}.{group}", name=escape.terminal(test))
        if problem:
            ElementTree.SubElement(element, problem, message=escape.terminal(message))

    if decision.verdict == "invalid":
        add("thresholds", "A valid run", "error", decision.headline)
    else:
        for figure in _figures(decision):
            assert figure.threshold is not None
            _, status, demand = figure.threshold
            message = f"{percent(figure.estimate.rate)} ({figure.fraction}); {status}: {demand}"
            add("thresholds", figure.label, {"met": None, "no cases": "skipped"}.get(status, "failure"), message)
        for case in cases:
            criterion = decision.required_use if case.expect == "use" else decision.avoided_unnecessary_use
            if case.status == "missed" and not criterion.passed:
                add("cases", case.name, "failure", case.reasons)
            elif case.status == "missed":
                add("cases", case.name, "skipped", f"missed, within the threshold: {case.reasons}")
            else:
                add("cases", case.name, None if case.judged else "skipped", case.reasons or "not run")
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
        demand = f"{'at least' if key in RATE_LABELS else 'at most'} {percent(criterion.threshold)}"
        if criterion.low is not None:
            demand += f", and the interval is {span(criterion.low, criterion.high)}"
        return Figure(
            label=RATE_LABELS.get(key, HARNESS_FAILURES),
            estimate=Estimate(rate=criterion.rate, low=criterion.low, high=criterion.high, cases=0),
            fraction=f"{criterion.count:,} of {criterion.n:,}",
            threshold=Threshold(criterion.threshold, _status(criterion), demand),
            colour=key,
        )

    return [figure(key, getattr(decision, key)) for key in CRITERIA]


def _status(criterion: Criterion) -> str:
    if criterion.rate is None:
        return "no cases" if criterion.passed else "not measured"
    if criterion.passed:
        return "met"
    return "undecided" if criterion.undecided else "missed"


def _basis(decision: Decision) -> str:
    arm = f" in the {decision.arm!r} wording" if decision.arm else ""
    sentences = [f"The two rates are over completed trials{arm}."]
    if missed := decision.counted_as_misses:
        sentences.append(
            f"Required use also counts as missed {plural(missed, 'trial')} that failed with the model at work."
        )
    if decision.confidence:
        sentences.append(f"Their {interval_name(decision.confidence)}s are judged, clustered by case.")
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


def _every_case(cases: Sequence[CaseResult], *, in_skill: bool) -> Section:
    facts = {"Listed": "delivered", "Opened": "opened", "Used": "used"} if in_skill else {}
    rows: list[list[str | TableCell]] = [
        [
            *(case.name, case.expect),
            *(str(sum(getattr(row, fact) for row in case.rows)) for fact in facts.values()),
            *(f"{case.successes} of {case.judged}", TableCell(case.reasons, status=case.status)),
        ]
        for case in cases
    ]
    note = "This page holds no prompt. What the agent ran and answered is in the run's protected/failures.html."
    table = Table(["Case", "Should", *facts, "Right", "Result"], rows, wraps=True)
    return Section("Cases", [Text([note]), table], media=Medium.HTML)


def _in_brief(trial: FailedTrial) -> Iterator[tuple[str, str]]:
    evidence = trial.evidence
    if not trial.outcome.judged:
        yield from [("cause", _shortened(evidence.detail))] if evidence.detail else []
        return
    yield "prompt", _shortened(trial.prompt)
    commands = [command for step in evidence.steps for command in _commands(step)] or ["nothing"]
    yield from (("ran", _shortened(command)) for command in commands[:_MOST_STEPS])
    if len(commands) > _MOST_STEPS:
        yield "", f"and {len(commands) - _MOST_STEPS} more"
    yield "answered", _shortened(evidence.answer or "nothing")


def _commands(step: Step) -> list[str]:
    """Some models run commands from a script of JavaScript, which would bury them."""
    try:
        return [json.loads(f'"{command}"') for command in _SCRIPTED_COMMAND.findall(step.input)] or [step.input]
    except ValueError:
        return [step.input]


def _shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _MOST_CHARS else f"{line[: _MOST_CHARS // 2]} ... {line[-_MOST_CHARS // 2 :]}"


def _card(trial: FailedTrial) -> Card:
    evidence, ran = trial.evidence, []
    for step in evidence.steps:
        ran += [
            Excerpt(_commands(step)),
            Excerpt([step.output], "output" if step.seen else "output, not shown to the model"),
        ]
    excerpts = [
        *([("Cause", [Excerpt([evidence.detail])])] if evidence.detail else []),
        ("Prompt", [Excerpt([trial.prompt])]),
        ("Ran", ran),
        ("Answered", [Excerpt([evidence.answer])] if evidence.answer else []),
        ("Was given", [Excerpt(evidence.delivered, plural(len(evidence.delivered), "text"))]),
    ]
    return Card(trial.title, trial.outcome.arm or "", trial.outcome.id, excerpts)
