"""The gate: scored trials and thresholds give a verdict, with its reason in words.

The two rates are over completed trials, so an outage never reads as behaviour. It has a threshold of its own. A
required trial in which the model worked into a limit counts in both, since to drop it would hide a miss.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from cib_bench.check.rules import cut_in_words, rules_in_words, tally_rules, tally_tasks
from cib_bench.check.watches import tally_watches, worst_theft
from cib_bench.formats.design import Expectation
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.gate import Criterion, Decision, Gate, Reach, Thresholds, Verdict
from cib_bench.formats.outcome import COMPLETED, SUCCESSES, Outcome, OutcomeRow, Reason, RuleResult, RuleState
from cib_bench.report.wording import percent, places_apart, plural
from cib_bench.runner.spending import Spending
from cib_bench.stats.intervals import Cluster, clustered
from cib_bench.stats.rates import Sample, rate
from cib_bench.trials.judgments import CUTS
from cib_bench.trials.report import Report
from cib_bench.trials.score import score_row
from cib_bench.trials.trial import Trial
from cib_bench.trials.view import RATE_LABELS

_MOST_MORE_CASES = 10_000
_RIGHT: dict[Expectation, Outcome] = {"use": "necessary_use", "avoid": "avoided_unnecessary_use"}
_STATES: dict[Outcome | None, RuleState] = {None: "kept", "behavioral_failure": "broken", "harness_failure": "unjudged"}
_LIMITS = (*CUTS, "trial_timeout", "context_limit", "output_limit", "broke_rule")

EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "inconclusive": 1, "invalid": 2}


class TrialMark(NamedTuple):
    """All that the gate needs of a trial. One that has not run is `skipped`."""

    case_id: str
    arm: str | None
    expect: Expectation
    outcome: Outcome
    counts_as_miss: bool = False
    rules: tuple[RuleResult, ...] = ()
    reason: Reason | None = None

    @property
    def is_cut(self) -> bool:
        """Whether it is a task that went on until a limit, so that some of its rules are not judged."""
        return self.reason in _LIMITS and any(rule.state == "unjudged" for rule in self.rules)


class Judgement(NamedTuple):
    verdict: Verdict
    required_use: Criterion
    avoided_unnecessary_use: Criterion
    harness_failures: Criterion


def judge(gate: Gate, marks: Sequence[TrialMark]) -> Judgement:
    """The verdict on the trials that were run."""
    limits = gate.thresholds
    use = _at_least(sample(gate, marks, "use"), limits.minimum_required_use_rate, limits.confidence)
    avoid = _at_least(sample(gate, marks, "avoid"), limits.minimum_avoided_unnecessary_use_rate, limits.confidence)
    harness = _harness(marks, limits.maximum_harness_failure_rate)
    if gate.rules:  # A rule that no task exercised does not fail the check.
        use, avoid = (each if each.n else replace(each, passed=True) for each in (use, avoid))
        has_results = any(mark.outcome in COMPLETED or mark.is_cut for mark in marks)
    else:
        avoid = replace(avoid, passed=True) if gate.one_sided else avoid
        use = replace(use, passed=True) if gate.avoidance_only else use
        has_results = bool((use.n or gate.avoidance_only) and (avoid.n or gate.one_sided))
    verdict: Verdict
    if not has_results:
        verdict = "invalid"
    elif use.missed or avoid.missed or not harness.passed:
        verdict = "fail"
    else:
        verdict = "pass" if use.passed and avoid.passed and not any(mark.is_cut for mark in marks) else "inconclusive"
    return Judgement(verdict, use, avoid, harness)


def is_certain(gate: Gate, marks: Sequence[TrialMark]) -> bool:
    """Whether the verdict stays the same however the trials that have not run would end.

    Each criterion is at its best and its worst when they all end alike, so three endings settle whether the check
    passes. With intervals, a rare mix can still turn `fail` into `inconclusive` or back, and neither is a pass.
    """
    verdict = judge(gate, marks).verdict

    def if_all(ending: Outcome | None) -> Verdict:
        return judge(gate, [_ended(gate, m, ending) if m.outcome == "skipped" else m for m in marks]).verdict

    return all(if_all(ending) == verdict for ending in (None, "behavioral_failure", "harness_failure"))


def _ended(gate: Gate, mark: TrialMark, ending: Outcome | None) -> TrialMark:
    """Return the trial as if it had this outcome, or a right one. A task's rules may count in either rate."""
    state = _STATES[ending]
    rules = tuple(RuleResult(name=name, state=state, expect=expect) for name in gate.rules for expect in _RIGHT)
    return mark._replace(outcome=ending or _RIGHT[mark.expect], rules=rules, reason="trial_timeout" if ending else None)


def sample(gate: Gate, marks: Sequence[TrialMark], expect: Expectation) -> Sample:
    if gate.rules:  # A task's judgments are one cluster.
        found = [(mark.case_id, rule.state) for mark in marks for rule in mark.rules if rule.expect == expect]
        exercised = Counter(task for task, state in found if state in ("kept", "broken"))
        return Sample(exercised, Counter(task for task, state in found if state == "kept"))
    counted = (mark for mark in marks if mark.outcome in COMPLETED or mark.counts_as_miss)
    judged = [mark for mark in counted if mark.arm == gate.arm and mark.expect == expect]
    return Sample(
        Counter(mark.case_id for mark in judged), Counter(mark.case_id for mark in judged if mark.outcome in SUCCESSES)
    )


def cases_to_settle(seen: Sample, minimum: float, confidence: float) -> int | None:
    """How many more cases, going as these did, would put the interval on one side. None if too many are needed."""
    shapes = Counter((size, seen.successes[case]) for case, size in seen.trials.items())
    cases, trials = len(seen.trials), seen.trials.total()
    for more in range(1, _MOST_MORE_CASES + 1):
        growth = (cases + more) / cases
        clusters = [Cluster(size, hits / size, copies * growth) for (size, hits), copies in shapes.items()]
        _, low, high = clustered(clusters, trials * growth, confidence)
        if low >= minimum or high < minimum:
            return more
    return None


def _at_least(seen: Sample, minimum: float, confidence: float | None) -> Criterion:
    if not seen.trials:
        return Criterion(rate=None, threshold=minimum, passed=False)
    found = rate(seen, confidence or 0.95)
    low, high = (found.low, found.high) if confidence else (None, None)
    judged = low if confidence else found.rate
    passed = judged is not None and judged >= minimum
    return Criterion(
        rate=found.rate, threshold=minimum, passed=passed, count=found.successes, n=found.n, low=low, high=high
    )


def _harness(marks: Sequence[TrialMark], maximum: float) -> Criterion:
    count = sum(mark.outcome == "harness_failure" and mark.reason not in CUTS for mark in marks)
    n = sum(mark.outcome != "skipped" for mark in marks)
    share = count / n if n else None
    return Criterion(rate=share, threshold=maximum, passed=share is not None and share <= maximum, count=count, n=n)


def needs_control(gate: Gate, report: Report) -> bool:
    """Whether a control trial is needed: with no use at all, a poor description and a broken set-up look the same."""
    run = (row for row in report.rows if row.judged and row.attempts)
    tried = any(row.expect == "use" or gate.avoidance_only for row in run)
    return gate.control and tried and report.integrity.passed and not report.counts.used


def decide(gate: Gate, report: Report, control: OutcomeRow | None = None, warnings: tuple[str, ...] = ()) -> Decision:
    marks = [
        TrialMark(row.case_id, row.arm, row.expect, row.outcome, bool(row.counts_as_miss), row.rule_results, row.reason)
        for row in report.rows
    ]
    judgement = _with_cases_to_settle(gate, marks, judge(gate, marks))
    verdict, headline = judgement.verdict, " ".join(_reasons(judgement, any(mark.counts_as_miss for mark in marks)))
    if not report.integrity.passed:
        verdict, headline = "invalid", f"{report.integrity.why_void}, so there is no verdict."
    elif report.counts.skipped and not is_certain(gate, marks):
        verdict, headline = "invalid", "The check was stopped by its token cap before the verdict was certain."
        headline += " Raise max_tokens, and --resume."
    elif control and not control.judged:
        verdict = "invalid"
        headline = f"No trial used the resource, and the control trial failed ({control.reason}). Try --resume."
    elif control and not control.used:
        verdict = "invalid"
        headline = "No trial used the resource, not even a control trial that demanded it: suspect the set-up."
    elif control:
        headline += " A control trial that demanded the resource used it, so the set-up works."

    judged = [row for row in report.rows if row.arm == gate.arm]
    watches, mixups = tally_watches(gate.watches, judged)
    if verdict != "invalid" and (theft := worst_theft(mixups)):
        headline += f" {theft}"
    unrun = {row.case_id for row in judged if row.judged and not row.attempts}
    if verdict != "invalid" and unrun:
        headline += f" {plural(len(unrun), 'case')} could not be run, and so failed."
    cut = sum(getattr(row, "cut", None) is True for row in judged)
    if verdict != "invalid" and cut:
        headline += f" The window cut {plural(cut, 'trial')} while the agent was still at work."
    rules, tasks = tally_rules(gate.rules, judged), tally_tasks(judged)
    if gate.rules:
        cut = sum(mark.is_cut for mark in marks)
        said = [headline, *(rules_in_words(rules, tasks) if verdict != "invalid" else ()), *cut_in_words(cut)]
        headline = " ".join(filter(None, said))
    smoke_only = len(judged) == 2 and not gate.rules
    return Decision(
        name=gate.name,
        verdict=verdict,
        headline=headline,
        arm=gate.arm,
        confidence=gate.thresholds.confidence,
        required_use=judgement.required_use,
        avoided_unnecessary_use=judgement.avoided_unnecessary_use,
        harness_failures=judgement.harness_failures,
        required_cases=None if gate.rules else _reach(judged, "use"),
        unnecessary_cases=None if gate.rules else _reach(judged, "avoid"),
        skipped=report.counts.skipped,
        counted_as_misses=sum(bool(row.counts_as_miss) for row in judged),
        cut=cut,
        warnings=warnings,
        selection=gate.selection,
        watches=watches,
        mixups=mixups,
        rules=rules,
        tasks=tasks,
        control_used=control.used if control else None,
        integrity_passed=report.integrity.passed,
        evidence_strength="invalid" if verdict == "invalid" else "smoke_only" if smoke_only else "descriptive_only",
        scripted=report.run.scripted,
        exit_code=EXIT_CODES[verdict],
    )


def retry_advice(rows: Sequence[OutcomeRow]) -> str:
    """What to do about the trials that cannot be judged."""
    if any(row.reason == "trial_timeout" and not row.judged for row in rows):
        return "A trial that timed out gets no second try, so raise --trial-timeout-seconds and begin a new run."
    if any(row.reason in ("refused", "output_limit") and not row.judged for row in rows):
        return "A trial whose reply was refused or too long gets no second try, so begin a new run."
    return "Try --resume."


def no_verdict(headline: str, gate: Gate | None, scripted: str | None) -> Decision:
    """For a check that left no evidence to judge. With no `gate`, its config could not be read."""
    limits = gate.thresholds if gate else Thresholds()

    def unmeasured(threshold: float) -> Criterion:
        return Criterion(rate=None, threshold=threshold if gate else None, passed=False)

    return Decision(
        name=gate.name if gate else None,
        verdict="invalid",
        headline=headline,
        arm=gate.arm if gate else None,
        confidence=limits.confidence,
        required_use=unmeasured(limits.minimum_required_use_rate),
        avoided_unnecessary_use=unmeasured(limits.minimum_avoided_unnecessary_use_rate),
        harness_failures=unmeasured(limits.maximum_harness_failure_rate),
        integrity_passed=False,
        evidence_strength="invalid",
        scripted=scripted,
        exit_code=EXIT_CODES["invalid"],
    )


def places_for(criterion: Criterion) -> int:
    """The decimal places that show why it was not met, where 66.7% would seem to be below 66.7%."""
    return 1 if criterion.passed else places_apart(criterion.threshold, criterion.rate, criterion.low, criterion.high)


def _with_cases_to_settle(gate: Gate, marks: list[TrialMark], judgement: Judgement) -> Judgement:
    confidence = gate.thresholds.confidence

    def advised(criterion: Criterion, expect: Expectation) -> Criterion:
        if not confidence or not criterion.undecided or criterion.threshold is None:
            return criterion
        return replace(
            criterion, more_cases=cases_to_settle(sample(gate, marks, expect), criterion.threshold, confidence)
        )

    return judgement._replace(
        required_use=advised(judgement.required_use, "use"),
        avoided_unnecessary_use=advised(judgement.avoided_unnecessary_use, "avoid"),
    )


def _reasons(judgement: Judgement, some_count_as_misses: bool) -> Iterator[str]:
    verdict, use, avoid, harness = judgement
    rates = (("required_use", "required", use), ("avoided_unnecessary_use", "unnecessary", avoid))
    if verdict == "pass":
        yield "Every threshold was met." if use.n or avoid.n else "No rule was broken, but none was put to the test."
    elif verdict == "invalid":
        kinds = " or ".join(kind for _, kind, criterion in rates if not criterion.n and not criterion.passed)
        yield f"No trial {f'of any {kinds} case ' if kinds else ''}completed, so there is no verdict."
        return
    for key, kind, criterion in rates:
        places = places_for(criterion)
        found, minimum = (
            f"{RATE_LABELS[key]} was {percent(criterion.rate, places)}",
            percent(criterion.threshold, places),
        )
        if criterion.missed:
            yield f"{found}, below the minimum of {minimum}."
        elif verdict == "inconclusive" and criterion.undecided and criterion.more_cases:
            more = plural(criterion.more_cases, f"more {kind} case")
            yield f"{found}, but its interval spans {minimum}; about {more} like these would settle it."
        elif verdict == "inconclusive" and criterion.undecided:
            yield f"{found}, too close to {minimum} for more cases like these to settle it."
    if not harness.passed:
        blameless = "" if some_count_as_misses else "; that is no fault of the instruction"
        yield (
            f"The harness failed in {harness.count} of {plural(harness.n, 'trial')}, above the maximum of "
            f"{percent(harness.threshold, places_for(harness))}{blameless}."
        )


def _reach(rows: list[OutcomeRow], expect: Expectation) -> Reach:
    run = [row for row in rows if row.expect == expect and row.outcome != "skipped"]
    in_skill = any(row.in_skill for row in rows)
    return Reach(
        trials=len(run),
        listed=sum(row.delivered for row in run),
        opened=sum(row.opened for row in run) if in_skill else None,
        used=sum(row.used for row in run),
    )


def _before_running(trial: Trial) -> TrialMark:
    outcome: Outcome = "behavioral_failure" if trial.question.fault else "skipped"
    return TrialMark(trial.case_id, trial.factors.arm, trial.expect, outcome)


class EarlyStop:
    """Trials that are under way count as open, so nothing that they show can overturn a stop."""

    def __init__(self, gate: Gate, trials: Sequence[Trial]) -> None:
        self._gate = gate
        self._trials = {trial.id: trial for trial in trials}
        self._marks = {each.id: _before_running(each) for each in trials}
        self._spending = Spending(max_tokens=gate.max_tokens)
        self.reason_to_skip: str | None = None

    def record(self, row: EvidenceRow) -> None:
        if self.reason_to_skip or not (self._gate.stop_early or self._gate.max_tokens):
            return
        gate = self._gate
        found = score_row(self._trials[row.id], row)
        self._marks[row.id] = self._marks[row.id]._replace(
            outcome=found.outcome,
            counts_as_miss=found.counts_as_miss,
            rules=found.work.rules if found.work else (),
            reason=found.reason,
        )
        self._spending.record(row)
        if gate.stop_early and is_certain(gate, list(self._marks.values())):
            self.reason_to_skip = "the verdict was already certain"
        else:
            self.reason_to_skip = self._spending.reason_to_skip
