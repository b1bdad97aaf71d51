"""The words and number formats that every rendering shares. They are plain text, which each rendering escapes."""

import re
from collections.abc import Callable

from cib_bench.formats.report import Estimate, Rate

_MOST_PLACES = 12


def percent(rate: float | None, places: int = 1) -> str:
    """Only all is 100%, and only none is 0%."""
    if rate is None:
        return "n/a"
    if rate in (0, 1):
        return f"{rate:.0%}"
    least = 10 ** -(places + 2)
    return f"{min(max(rate, least), 1 - least):.{places}%}"


def places_apart(limit: float | None, *rates: float | None) -> int:
    """The fewest decimal places at which no rate looks like a limit that it is not equal to."""
    others = [rate for rate in rates if rate != limit]
    apart = (n for n in range(1, _MOST_PLACES) if all(percent(rate, n) != percent(limit, n) for rate in others))
    return next(apart, _MOST_PLACES)


def interval(estimate: Estimate) -> str:
    return span(estimate.low, estimate.high)


def span(low: float | None, high: float | None, unit: Callable[[float | None], str] = percent) -> str:
    return "not estimable" if low is None else f"{unit(low)} to {unit(high)}"


def interval_name(confidence: float) -> str:
    return f"{confidence * 100:g}% interval"


def fraction(estimate: Estimate) -> str:
    """Blank for an estimate that is no count of trials, such as a mean."""
    return f"{estimate.successes:,} of {estimate.n:,}" if isinstance(estimate, Rate) else ""


def points(difference: float | None) -> str:
    """A difference of rates, in percentage points."""
    if difference is None:
        return "n/a"
    return f"{difference * 100:+.1f}" if round(difference, 3) else "0.0"


def dollars(usd: float) -> str:
    """To a cent, or for less than ten cents to a hundredth of one."""
    return f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${max(usd, 0.0001):.4f}"


def backend_name(backend: str) -> str:
    """`openai` names an API that many servers speak, local ones too, and says nothing of who hosted the model."""
    return "a Chat Completions endpoint" if backend == "openai" else backend


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, most: int = 200) -> str:
    """On one line, without its middle if it is long."""
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[: most // 2]} ... {line[-most // 2 :]}"


def natural(name: str) -> str:
    """A sort key under which `required-2` comes before `required-10`."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), name)
