"""The words and number formats that every rendering shares. They are plain text, which each rendering escapes."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cib_bench.formats.report import Estimate, Integrity, Rate
from cib_bench.suites.routing.records import Contrast, Report

NOTHING_LEARNED = "Nothing was learned about the agent, because no trial completed."


class Notice(NamedTuple):
    """Something that changes what the numbers mean, so it is shown before them."""

    title: str
    text: str
    fatal: bool = False


def notices(report: Report) -> list[Notice]:
    found = run_notices(report.integrity, report.run.scripted, report.run.sandboxed)
    decision, counts = report.decision, report.counts
    shown_to_work = counts.used or (decision and decision.control_used)
    if counts.called_tools == 0 and counts.completed and not shown_to_work and report.run.scripted is None:
        text = "The model never called a tool, and the server may not support them. Avoidance then shows nothing."
        found.append(Notice("No tool calls", text))
    found += [Notice("Everyday use", warning) for warning in (decision.warnings if decision else ())]
    if count := report.backend_disagreements:
        text = f"The backend's own pass or fail differs from the score in {plural(count, 'trial')}. It is not counted."
        found.append(Notice("Backend disagrees", text))
    return found


def run_notices(integrity: Integrity, policy: str | None, sandboxed: bool | None) -> list[Notice]:
    found = []
    if not integrity.passed:
        found.append(Notice("Integrity failed", f"{integrity.why_void}, so this is not a valid result.", True))
    if policy is not None:
        found.append(Notice("Scripted model", f"The policy '{policy}' played the model. No real model was measured."))
    if sandboxed is False:
        found.append(Notice("No sandbox", "The agent's commands were not kept from other trials or from secrets."))
    return found


def headline(report: Report) -> str:
    """What the agent did. It speaks of completed trials alone, so that an outage never reads as behaviour."""
    if not report.counts.completed:
        return NOTHING_LEARNED
    use, avoid = report.overall.completed.required_use, report.overall.completed.avoided_unnecessary_use
    noun = "completed trial" if report.integrity.harness_failures else "trial"
    used = f"The agent used the resource in {_share(use, noun)} that called for it"
    if not avoid.n:
        return f"{used}. No {noun} tested whether it leaves it alone."
    if not use.n:
        avoided = f"The agent left the resource alone in {_share(avoid, noun)} that did not call for it"
        return f"{avoided}. No {noun} tested whether it uses it."
    return f"{used}, and left it alone in {fraction(avoid)} that did not."


def uncounted(report: Report) -> list[str]:
    """Sentences on the trials that the headline leaves out."""
    sentences = []
    if (failed := report.integrity.harness_failures) and report.counts.completed:
        sentences.append(f"The harness failed in {plural(failed, 'trial')}, which the score counts as zero.")
    if skipped := report.counts.skipped:
        sentences.append(f"The run skipped {plural(skipped, 'trial')}, which no rate counts.")
    return sentences


def interval_note(report: Report) -> str:
    rates = report.overall.assigned
    cases = max(rates.mean.cases, rates.required_use.cases, rates.avoided_unnecessary_use.cases)
    return f"The intervals rest on {plural(cases, 'case')}, and allow for similar cases that were not tried."


def contrasts_summary(contrasts: Sequence[Contrast], harness_failures: int) -> str:
    estimable = [contrast for contrast in contrasts if contrast.low is not None]
    if not estimable:
        return "The differences are not estimable: there are too few families to tell whether the wording matters."
    clear = sum(contrast.excludes_zero for contrast in estimable)
    text = f"The interval excludes zero for {clear:,} of {plural(len(estimable), 'difference')}."
    if not clear:
        return f"{text} That does not show that the wordings are equally good."
    text += " No allowance is made for the number of comparisons."
    return f"{text} Harness failures count as zero here too." if harness_failures else text


def percent(rate: float | None) -> str:
    """To a tenth. Only all is 100%, and only none is 0%."""
    if rate is None:
        return "n/a"
    if rate in (0, 1):
        return f"{rate:.0%}"
    return f"{min(max(rate, 0.001), 0.999):.1%}"


def interval(estimate: Estimate | Contrast) -> str:
    return span(estimate.low, estimate.high, points if isinstance(estimate, Contrast) else percent)


def span(low: float | None, high: float | None, unit: Callable[[float | None], str] = percent) -> str:
    return "not estimable" if low is None else f"{unit(low)} to {unit(high)}"


def interval_name(confidence: float) -> str:
    return f"{confidence * 100:g}% interval"


def fraction(rate: Rate) -> str:
    return f"{rate.successes:,} of {rate.n:,}"


def points(difference: float | None) -> str:
    """A difference of rates, in percentage points."""
    if difference is None:
        return "n/a"
    return f"{difference * 100:+.1f}" if round(difference, 3) else "0.0"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _share(rate: Rate, noun: str) -> str:
    return f"{rate.successes:,} of {plural(rate.n, noun)}"


def natural(name: str) -> str:
    """A sort key under which `required-2` comes before `required-10`."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), name)
