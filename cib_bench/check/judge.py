"""The gate: scored trials and thresholds give a verdict.

The two rates are over completed trials, so an outage never reads as behaviour. It has a threshold of its own. A
required trial in which the model worked into a limit counts in both, since to drop it would hide a miss.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from cib_bench.formats.design import Expectation
from cib_bench.formats.gate import Criterion, Gate, Verdict
from cib_bench.formats.outcome import COMPLETED, SUCCESSES, Outcome
from cib_bench.report.rates import Sample, rate
from cib_bench.report.statistics import Cluster, clustered

_MOST_MORE_CASES = 10_000
_RIGHT: dict[Expectation, Outcome] = {"use": "necessary_use", "avoid": "avoided_unnecessary_use"}


class TrialMark(NamedTuple):
    """All that the gate needs of a trial. One that has not run is `skipped`."""

    case_id: str
    arm: str | None
    expect: Expectation
    outcome: Outcome
    counts_as_miss: bool = False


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
    verdict: Verdict
    if not use.n or not avoid.n:
        verdict = "invalid"
    elif use.missed or avoid.missed or not harness.passed:
        verdict = "fail"
    else:
        verdict = "pass" if use.passed and avoid.passed else "inconclusive"
    return Judgement(verdict, use, avoid, harness)


def is_certain(gate: Gate, marks: Sequence[TrialMark]) -> bool:
    """Whether the verdict stays the same however the trials that have not run would end.

    Each criterion is at its best and its worst when they all end alike, so three endings settle whether the check
    passes. With intervals, a rare mix can still turn `fail` into `inconclusive` or back, and neither is a pass.
    """
    verdict = judge(gate, marks).verdict

    def if_all(ending: Outcome | None) -> Verdict:
        ended = [m._replace(outcome=ending or _RIGHT[m.expect]) if m.outcome == "skipped" else m for m in marks]
        return judge(gate, ended).verdict

    return all(if_all(ending) == verdict for ending in (None, "behavioral_failure", "harness_failure"))


def sample(gate: Gate, marks: Sequence[TrialMark], expect: Expectation) -> Sample:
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
    outcomes = Counter(mark.outcome for mark in marks)
    count, n = outcomes["harness_failure"], len(marks) - outcomes["skipped"]
    share = count / n if n else None
    return Criterion(rate=share, threshold=maximum, passed=share is not None and share <= maximum, count=count, n=n)
