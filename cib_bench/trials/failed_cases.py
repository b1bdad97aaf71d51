"""What went wrong in each case, in words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from cib_bench.formats.outcome import COMPLETED, REASONS, ConductOutcome, OutcomeRow
from cib_bench.report.view import Medium, Section, Table, Text
from cib_bench.report.wording import natural
from cib_bench.stats.rates import grouped

_MOST_CASES = 20


def in_words(row: OutcomeRow) -> str:
    """Why a trial failed. Among several watches, it names those that are at fault."""
    words = REASONS[row.reason] if row.reason else ""
    names = row.watches.unwanted or row.watches.missing or [r.name for r in row.rule_results if r.state == "broken"]
    names = row.broken if isinstance(row, ConductOutcome) else names
    link = " of" if row.reason == "bundled_skill" else ":"
    return f"{words}{link} {', '.join(names)}" if names and row.outcome == "behavioral_failure" else words


def what_went_wrong(rows: Iterable[OutcomeRow]) -> str:
    counts = sorted(Counter((row.reason, in_words(row)) for row in rows if row.reason).items())
    return "; ".join(words + (f" ({count} times)" if count > 1 else "") for (_, words), count in counts)


def failed_cases(rows: Sequence[OutcomeRow], noun: str = "Family", nouns: str = "Families") -> Iterator[Section]:
    """The cases in which the agent went wrong, the worst first. A harness failure is no fault of a case."""
    wrong = grouped((row for row in rows if row.outcome == "behavioral_failure"), lambda row: row.case_id)
    if not wrong:
        return
    completed = Counter(row.case_id for row in rows if row.outcome in COMPLETED)
    worst = sorted(wrong, key=lambda case: (-len(wrong[case]) / completed[case], natural(case)))[:_MOST_CASES]
    lines = [[case, f"{len(wrong[case]):,} of {completed[case]:,}", what_went_wrong(wrong[case])] for case in worst]
    notes = [f"{nouns} with a wrong trial: {len(wrong):,} of {len(completed):,}. Only completed trials are counted."]
    if len(wrong) > len(worst):
        notes.append(f"These are the worst {len(worst)}, and the run's outcomes.jsonl has all.")
    table = Table([noun, "Wrong trials", "What went wrong"], lines, wraps=True)
    yield Section(f"{nouns} that failed", [Text(notes), table], media=Medium.PAGES)
