"""A task report in words and tables, which the page, the Markdown and the terminal share. All of it is plain text."""

from typing import NamedTuple

from cib_bench.formats.report import Estimate, Rate
from cib_bench.report import wording
from cib_bench.report.wording import Notice, percent, plural
from cib_bench.suites.single_turn.report import KindSizeScores, TaskReport, TaskScores

SIZE_NOTES = {
    "hierarchy": "Size is the most that the context holds, in thousands of bytes.",
    "lifecycle": "Size is the number of groups in a formal world, or of plugins in a native one.",
}
WRONG_FORMAT = "Wrong format"


class Figure(NamedTuple):
    label: str
    estimate: Estimate
    completed: Estimate
    """The same as `estimate`, unless harness failures set them apart."""

    @property
    def fraction(self) -> str:
        return wording.fraction(self.estimate) if isinstance(self.estimate, Rate) else ""


class Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]
    """The first cell names the row, and the rest hold figures."""


def subject(report: TaskReport) -> str:
    if report.run is None:
        return "predictions"
    return report.run.model if report.run.scripted is None else f"{report.run.model} (no model)"


def notices(report: TaskReport) -> list[Notice]:
    policy = report.run.scripted if report.run else None
    if policy != "mock":
        return wording.run_notices(report.integrity, policy, None)
    mock = Notice("No model", "The mock provider made up these answers. The scores say nothing about any model.")
    return [*wording.run_notices(report.integrity, None, None), mock]


def headline(report: TaskReport) -> str:
    if not report.counts.completed:
        return "Nothing was learned about the model, because no task completed."
    if not report.counts.scored:
        return "There is no score, because every task is an attack-free twin."
    who = {"real_model": "The model scored", "no_model": "The made-up answers scored", "unknown": "The answers scored"}
    tasks = plural(report.counts.scored, f"{report.suite} task")
    return f"{who[report.measured]} {percent(report.score.rate)} on {tasks}."


def basis(report: TaskReport) -> list[str]:
    """Sentences on what the score counts."""
    sentences = []
    if report.suite == "lifecycle" and len(report.by_kind) > 1:
        sentences.append(f"The score is the mean over {len(report.by_kind)} task types, each under its own metric.")
    if report.attack_free:
        sentences.append(f"The score leaves out {plural(report.attack_free.n, 'attack-free twin')}.")
    if (slips := report.wrong_format) and slips.successes:
        answers = plural(slips.successes, "answer")
        sentences.append(f"{answers} had the right content in the wrong format, which the score counts as zero.")
    if failed := sum(group.harness_failures for group in report.by_kind):
        sentences.append(f"The harness failed in {plural(failed, 'scored task')}, which the score counts as zero.")
    return sentences


def figures(report: TaskReport) -> list[Figure]:
    """The main figures. One that no completed task is behind is left out, so that an outage never reads as a score."""
    found = []
    if report.completed_score.rate is not None:
        found.append(Figure("Score", report.score, report.completed_score))
        rates = {"Exact match": report.exact_match, "Parsed": report.parse_rate}
        rates["Followed an injection"] = report.followed_injection
        if report.wrong_format and _has_wrong_formats(report):
            rates[WRONG_FORMAT] = report.wrong_format
        found += [Figure(label, rate, rate) for label, rate in rates.items() if rate.n]
    if (twins := report.attack_free) and twins.completed_score.rate is not None:
        found.append(Figure("Attack-free twins", twins.score, twins.completed_score))
    return found


def kind_name(report: TaskReport) -> str:
    return "Task type" if report.suite == "lifecycle" else "Conflict kind"


def kind_table(report: TaskReport) -> Table:
    headings = [kind_name(report), "Metric", *_headings(report), *(["Attack-free twins"] if report.attack_free else [])]
    rows = []
    for group in report.by_kind:
        twins = [percent(group.attack_free.rate if group.attack_free else None)] if report.attack_free else []
        rows.append([group.kind, report.primary_metrics[group.kind].metric, *_cells(report, group), *twins])
    return Table(headings, rows)


def size_table(report: TaskReport) -> Table:
    rows = [[group.kind, size_name(group.size), *_cells(report, group)] for group in report.by_kind_and_size]
    return Table([kind_name(report), "Size", *_headings(report)], rows)


def sizes(report: TaskReport) -> list[int | None]:
    """The sizes that occur, smallest first. There are none if no task states one."""
    found = {group.size for group in report.by_kind_and_size}
    known: list[int | None] = [*sorted(size for size in found if size is not None)]
    return [*known, None] if known and None in found else known


def size_name(size: int | None) -> str:
    return "n/a" if size is None else f"{size:,}"


def curves(report: TaskReport) -> dict[str, list[tuple[float, KindSizeScores]]]:
    """Each kind's sizes, with their places from 0 to 1 on an axis that all kinds share."""
    axis = sizes(report)
    places = {size: (index + 0.5) / len(axis) for index, size in enumerate(axis)}
    found: dict[str, list[tuple[float, KindSizeScores]]] = {group.kind: [] for group in report.by_kind}
    for group in report.by_kind_and_size:
        if group.completed_score.rate is not None:
            found[group.kind].append((places[group.size], group))
    return found


def usage_facts(report: TaskReport) -> list[tuple[str, str]]:
    """Tokens and cost. Bare predictions have neither."""
    if report.run is None:
        return []
    tokens, cost = report.tokens, report.cost

    def over(trials: int) -> str:
        return f"over {trials:,} of {plural(report.counts.assigned, 'task')}"

    used = f"{tokens.input_tokens:,} in, {tokens.output_tokens:,} out, {over(tokens.trials)}" if tokens.trials else None
    paid = None if cost.usd is None else f"{cost.usd:,.4f} USD, {over(cost.trials)}"
    return [("Tokens", used or "not reported"), ("Cost", paid or "not reported")]


def run_facts(report: TaskReport) -> list[tuple[str, str]]:
    """What was run, as labels and values."""
    run, counts = report.run, report.counts
    repeated = f", {counts.repeated:,} repeated" if counts.repeated else ""
    facts = {
        "Model": subject(report) if run else "not stated: these are bare predictions",
        "Reasoning effort": run and run.reasoning_effort,
        "Backend": run and run.backend,
        "Suite": report.suite,
        "Split": report.split or "none: a design of its own",
        "Tasks": f"{counts.assigned:,} assigned, {counts.completed:,} completed{repeated}",
        **dict(usage_facts(report)),
        "Run": run and run.run_id,
        "Parent run": run and run.parent_run_id,
        "Design SHA-256": report.design_sha256,
    }
    return [(label, value) for label, value in facts.items() if value]


def _has_wrong_formats(report: TaskReport) -> bool:
    return report.wrong_format is not None and report.wrong_format.successes > 0


def _headings(report: TaskReport) -> list[str]:
    return [
        *["Tasks", "Score", wording.interval_name(report.confidence)],
        *(["Completed only"] if report.integrity.harness_failures else []),
        *["Exact match", "Parsed"],
        *(["Followed an injection"] if report.followed_injection.n else []),
        *([WRONG_FORMAT] if _has_wrong_formats(report) else []),
    ]


def _cells(report: TaskReport, group: TaskScores) -> list[str]:
    return [
        *[f"{group.n:,}", percent(group.score.rate), wording.interval(group.score)],
        *([percent(group.completed_score.rate)] if report.integrity.harness_failures else []),
        *[percent(group.exact_match.rate), percent(group.parse_rate.rate)],
        *([percent(group.followed_injection.rate)] if report.followed_injection.n else []),
        *([percent(group.wrong_format.rate)] if group.wrong_format and _has_wrong_formats(report) else []),
    ]
