"""A check with several watches: each one's recall and false fires, and what fired against what was expected."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from cib_bench.formats.gate import Decision, Mixup, WatchFigures
from cib_bench.formats.outcome import OutcomeRow, Result
from cib_bench.report.view import Items, Section, Table, Text
from cib_bench.report.wording import natural, percent, plural

_RESULTS = get_args(Result)


class Tallied(NamedTuple):
    watches: tuple[WatchFigures, ...]
    mixups: tuple[Mixup, ...]


def tally_watches(names: Sequence[str], rows: Sequence[OutcomeRow]) -> Tallied:
    """Over the trials that count in the verdict. A rival from outside `names` appears only where it fired."""
    judged = [row for row in rows if row.judged]
    if not names:
        return Tallied((), ())
    cases = {(name, row.case_id) for row in rows for name in row.watches.expected}
    counts = Counter((name, what) for row in judged for name, what in _counted_as(row))
    watches = (
        WatchFigures(
            name=name,
            cases=sum(owner == name for owner, _ in cases),
            **{key: counts[name, key] for key in ("expected", "fired", "missed", "stolen", "false_fires", "glanced")},
        )
        for name in sorted({*names, *(name for row in judged for name in row.watches.unwanted)}, key=natural)
    )
    pairs = Counter((row.result, row.watches.expected, row.watches.fired, row.watches.unwanted) for row in judged)
    ordered = sorted(pairs, key=lambda pair: (_RESULTS.index(pair[0]), -pairs[pair], pair))
    mixups = (Mixup(result=p[0], expected=p[1], fired=p[2], unwanted=p[3], trials=pairs[p]) for p in ordered)
    return Tallied(tuple(watches), tuple(mixups))


def worst_theft(mixups: Sequence[Mixup]) -> str | None:
    """A sentence for the headline."""
    thefts = Counter[tuple[str, str]]()
    for mixup in (mixup for mixup in mixups if mixup.result == "stolen"):
        victims = (name for name in mixup.expected if name not in mixup.fired)
        thefts.update({(mixup.unwanted[0], victim): mixup.trials for victim in victims})
    if not thefts:
        return None
    ((thief, victim), trials), *_ = thefts.most_common()
    more = f", the most of {len(thefts)} such pairs" if len(thefts) > 1 else ""
    return f"{thief} stole {plural(trials, 'trial')} from {victim}{more}."


def recall_section(decision: Decision) -> Iterator[Section]:
    if tested := [watch for watch in decision.watches if watch.cases or watch.false_fires]:
        headings = ["Name", "Recall", "Fired", "Missed", "Stolen", "False fires", "Lesser contact"]
        untested = [watch.name for watch in decision.watches if not watch.cases]
        notes = [Text([f"Untested, since no trial expects them: {', '.join(untested)}."], "aside")] if untested else []
        tested.sort(key=lambda watch: -(watch.missed + watch.stolen + watch.false_fires))
        yield Section("Recall and false fires", [Table(headings, list(map(_line, tested)), right=range(1, 7)), *notes])


def differences_section(differences: Sequence[str]) -> Section:
    return Section("Differences from real use", [Items(differences, bulleted=True)])


def _counted_as(row: OutcomeRow) -> Iterator[tuple[str, str]]:
    """Yield each watch that the trial counts for, with the figure that it counts in."""
    names = row.watches
    lost = "stolen" if row.reason == "stolen" else "missed"
    yield from ((name, "expected") for name in names.expected)
    yield from ((name, "fired" if name in names.fired else lost) for name in names.expected)
    yield from ((name, "false_fires") for name in names.unwanted)
    yield from ((name, "glanced") for name in names.glanced)


def _line(watch: WatchFigures) -> list[str]:
    recall = percent(watch.fired / watch.expected) if watch.expected else "-"
    counts = (watch.missed, watch.stolen, watch.false_fires, watch.glanced)
    return [watch.name, recall, f"{watch.fired:,} of {watch.expected:,}", *(f"{count:,}" for count in counts)]
