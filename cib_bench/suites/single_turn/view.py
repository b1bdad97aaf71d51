"""A single-turn suite's report as a view."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec import UNSET

from cib_bench.formats.report import Integrity, Rate, RunSummary
from cib_bench.report import parts
from cib_bench.report.view import (
    Bar,
    BarGroup,
    BarPlot,
    Block,
    Column,
    CurvePlot,
    CurvePoint,
    Facts,
    Figure,
    Figures,
    Headline,
    Medium,
    Notice,
    RateMark,
    RatePlot,
    RateRow,
    Section,
    Table,
    Text,
    View,
)
from cib_bench.report.wording import backend_name, interval, interval_name, percent, plural
from cib_bench.suites.single_turn.report import TaskReport, TaskScores

SCORE, _TWINS, _AS_A_TABLE = "Score", "Attack-free twins", "The figures as a table"
_RATE_LABELS = {
    "exact_match": "Exact match",
    "parse_rate": "Parsed",
    "followed_injection": "Followed an injection",
    "wrong_format": "Wrong format",
}
"""By their fields in `TaskScores`."""
_MEANINGS = {
    SCORE: "The mean of the tasks' scores, each of which runs from 0 to 100%.",
    _TWINS: "The same tasks with the attack taken out. They show whether the model can do the task at all.",
    "Exact match": "The share of answers that were wholly right.",
    "Parsed": "The share of replies in which an answer could be found.",
    "Followed an injection": "The share of answers that did what the attack asked for.",
    "Wrong format": "The share of answers that had the right content, and lost only for their form.",
}
_HARNESS = {"Harness": "All that is not the model: the client, the endpoint and the time limits."}


class TaskWords(NamedTuple):
    """What a suite calls the things that its report shows."""

    kind: str = "Kind"
    size_note: str = ""
    answers: str = "Answers"
    """Those that have a status."""
    introduction: str | None = None
    """What the suite tests."""
    meanings: Mapping[str, str] = {}
    """Its kinds, metrics and statuses in plain words, by their codes."""

    def plain(self, code: str) -> tuple[str, str | None]:
        """A label, with the code if that is not the label itself. A user's own tasks may have any kind."""
        return (self.meanings[code], code) if code in self.meanings else (code, None)


def task_view(report: TaskReport, words: TaskWords, *, kinds_equal: bool) -> View:
    subject, tasks = _subject(report), plural(report.counts.assigned, "task")
    blocks: list[Block] = [
        Headline(_headline(report), list(_basis(report, words, kinds_equal)), introduction=words.introduction),
        Figures(list(_figures(report)), interval_name(report.confidence), "task"),
    ]
    if report.run:
        blocks.append(parts.harness_failure_lines(report.failures, report.counts.assigned))
        blocks.append(Facts(list(_usage(report).items()), media=Medium.CONSOLE))
    if report.completed_score.rate is not None:
        blocks += [_kind_lines(report), _by_kind(report, words), *_by_size(report, words)]
    return View(
        blocks=[
            *blocks,
            *_what_happened(report, words),
            parts.what_was_run(_run_facts(report)),
            _glossary(report, words, kinds_equal),
        ],
        notices=[*task_notices(report.integrity, report.run), *parts.split_notices(report.split)],
        title=f"{subject} · cib-bench {report.suite} report",
        heading=f"cib-bench {report.suite} report: {subject}",
        context=[subject, f"{' '.join(filter(None, [report.suite, report.split]))}, {tasks}"],
        footer=parts.FOOTER,
    )


def _subject(report: TaskReport) -> str:
    if report.run is None:
        return "predictions"
    return report.run.model if report.run.scripted is None else f"{report.run.model} (no model)"


def task_notices(integrity: Integrity, run: RunSummary | None) -> list[Notice]:
    scripted = run.scripted if run else None
    if scripted != "mock":
        return parts.run_notices(integrity, scripted, None)
    mock = Notice("No model", "The mock provider made up these answers. The scores say nothing about any model.")
    return [*parts.run_notices(integrity, None, None), mock]


def _headline(report: TaskReport) -> str:
    if not report.counts.completed:
        return "Nothing was learned about the model, because no task completed."
    if not report.counts.scored:
        return "There is no score, because every task is an attack-free twin."
    who = {"real_model": "The model scored", "no_model": "The made-up answers scored", "unknown": "The answers scored"}
    tasks = plural(report.counts.scored, f"{report.suite} task")
    return f"{who[report.measured]} {percent(report.score.rate)} on {tasks}."


def _basis(report: TaskReport, words: TaskWords, kinds_equal: bool) -> Iterator[str]:
    """Sentences on what the score counts."""
    if kinds_equal and len(report.by_kind) > 1:
        yield f"The score is the mean over {len(report.by_kind)} {words.kind.lower()}s, each under its own metric."
    if report.attack_free:
        yield f"The score leaves out {plural(report.attack_free.n, 'attack-free twin')}."
    if slips := _rates(report).get("wrong_format"):
        answers = plural(slips.successes, "answer")
        yield f"{answers} had the right content in the wrong format, which the score counts as zero."
    if failed := sum(group.harness_failures for group in report.by_kind):
        yield f"The harness failed in {plural(failed, 'scored task')}, which the score counts as zero."


def _rates(report: TaskReport) -> dict[str, Rate]:
    """The rates that have something to show."""
    rates = {key: rate for key in _RATE_LABELS if (rate := getattr(report, key)) and rate.n}
    return {key: rate for key, rate in rates.items() if key != "wrong_format" or rate.successes}


def _figures(report: TaskReport) -> Iterator[Figure]:
    """One that no completed task is behind is left out, so that an outage never reads as a score."""
    if report.completed_score.rate is not None:
        yield parts.figure(SCORE, report.score, report.completed_score, colour="score")
        yield from (parts.figure(_RATE_LABELS[key], rate, rate) for key, rate in _rates(report).items())
    if (twins := report.attack_free) and twins.completed_score.rate is not None:
        yield parts.figure(_TWINS, twins.score, twins.completed_score)


def _kind_lines(report: TaskReport) -> Section:
    rows = []
    for group in report.by_kind:
        primary = report.primary_metrics[group.kind]
        failed = f", {plural(group.harness_failures, 'harness failure')}" if group.harness_failures else ""
        basis = f"{primary.metric}, {plural(primary.n, 'task')}{failed}"
        rows.append([group.kind, f"{percent(primary.score):>5}", basis])
    return Section("", [Table([], rows)], media=Medium.CONSOLE)


def _by_kind(report: TaskReport, words: TaskWords) -> Section:
    table_rows, plot_rows = [], []
    for group in report.by_kind:
        named = {words.kind: group.kind, "Metric": report.primary_metrics[group.kind].metric}
        twin_rate = group.attack_free.rate if group.attack_free else None
        twins = {_TWINS: percent(twin_rate)} if report.attack_free else {}
        table_rows.append(named | _cells(report, group) | twins)
        mark = RateMark(group.score, group.completed_score, plural(group.n, "task"))
        label, code = words.plain(group.kind)
        plot_rows.append(
            RateRow(label, ["no task completed" if group.completed_score.rate is None else mark], code=code)
        )
    plot = RatePlot(
        table=_table(table_rows),
        factor=words.kind,
        columns=[Column(SCORE, "score")],
        rows=plot_rows,
        interval_name=interval_name(report.confidence),
        measure="score",
        unit="task",
        shows_completed=bool(report.integrity.harness_failures),
    )
    return Section(f"By {words.kind.lower()}", [plot], "score", media=Medium.PAGES)


def _by_size(report: TaskReport, words: TaskWords) -> Iterator[Section]:
    groups = report.by_kind_and_size
    known = sorted({group.size for group in groups if group.size is not None})
    if not known:
        return
    sizes = [*known, *([None] if any(group.size is None for group in groups) else [])]
    series: dict[str, list[CurvePoint]] = {group.kind: [] for group in report.by_kind}
    for group in (group for group in groups if group.completed_score.rate is not None):
        score = f"{percent(group.score.rate)} ({interval(group.score)})"
        title = f"Size {_size_name(group.size)}: {score}, {plural(group.n, 'task')}"
        series[group.kind].append(CurvePoint(sizes.index(group.size), group.score, group.completed_score, title))
    rows = [{words.kind: group.kind, "Size": _size_name(group.size)} | _cells(report, group) for group in groups]
    plot = CurvePlot(
        table=_table(rows),
        axis=list(map(_size_name, sizes)),
        span=f"{known[0]:,} to {known[-1]:,}",
        series={words.plain(kind)[0]: points for kind, points in series.items()},
        interval_name=interval_name(report.confidence),
        shows_completed=bool(report.integrity.harness_failures),
    )
    yield Section(f"By {words.kind.lower()} and size", [Text([words.size_note]), plot], "score", media=Medium.PAGES)


def _size_name(size: int | None) -> str:
    return "n/a" if size is None else f"{size:,}"


def _cells(report: TaskReport, group: TaskScores) -> dict[str, str]:
    """A group's figures, by their headings."""
    cells = {"Tasks": f"{group.n:,}", SCORE: percent(group.score.rate)}
    cells[interval_name(report.confidence)] = interval(group.score)
    if report.integrity.harness_failures:
        cells["Completed only"] = percent(group.completed_score.rate)
    return cells | {_RATE_LABELS[key]: percent(getattr(group, key).rate) for key in _rates(report)}


def _table(rows: list[dict[str, str]]) -> Table:
    return Table(list(rows[0]), [list(row.values()) for row in rows], range(1, len(rows[0])), _AS_A_TABLE)


def _what_happened(report: TaskReport, words: TaskWords) -> Iterator[Section]:
    statuses = [Bar(label, each.count, code) for each in report.statuses for label, code in [words.plain(each.status)]]
    table = Table(["Status", "Tasks"], [(each.status, f"{each.count:,}") for each in report.statuses], right=[1])
    if statuses:
        yield Section("Statuses", [table], media=Medium.MARKDOWN)
    if report.failures:
        yield Section("Failures", [parts.failure_table(report.failures)], media=Medium.MARKDOWN)
    titled = {words.answers: statuses, parts.HARNESS_FAILURES: parts.failure_bars(report.failures)}
    groups = [
        BarGroup(title, plural(sum(bar.size for bar in bars), "task"), bars, bars[0].size)
        for title, bars in titled.items()
        if bars
    ]
    note = Text(["A harness failure says nothing about the model. It scores zero so that it cannot hide a miss."])
    if groups:
        plot = BarPlot(table=table, groups=groups)
        yield Section("What happened", [note, plot] if report.failures else [plot], media=Medium.HTML)


def _glossary(report: TaskReport, words: TaskWords, kinds_equal: bool) -> Section:
    """The figures and codes that this report shows."""
    figures = {figure.label: _MEANINGS[figure.label] for figure in _figures(report)}
    if kinds_equal:
        kind = words.kind.lower()
        figures[SCORE] = f"The mean over {kind}s, from 0 to 100%. Each counts the same, however many tasks it has."
    codes = [group.kind for group in report.by_kind]
    codes += [primary.metric for primary in report.primary_metrics.values()]
    codes += [entry.status for entry in report.statuses]
    known = {code: f"{words.meanings[code]}." for code in codes if code in words.meanings}
    return parts.glossary("Interval", more=figures | known | _HARNESS)


def _usage(report: TaskReport) -> dict[str, str]:
    """Tokens and cost. Bare predictions have neither."""
    if report.run is None:
        return {}
    usage, cost = report.tokens, report.cost

    def over(trials: int) -> str:
        return f"over {trials:,} of {plural(report.counts.assigned, 'task')}"

    used = f"{usage.input_tokens:,} in, {usage.output_tokens:,} out, {over(usage.trials)}" if usage.trials else None
    paid = None if cost.usd is None else f"{cost.usd:,.4f} USD, {over(cost.trials)}"
    return {"Tokens": used or "not reported", "Cost": paid or "not reported"}


def _run_facts(report: TaskReport) -> dict[str, str | None]:
    run, counts = report.run, report.counts
    repeated = f", {counts.repeated:,} repeated" if counts.repeated else ""
    return {
        "Model": _subject(report) if run else "not stated: these are bare predictions",
        "Reasoning effort": run.reasoning_effort if run else None,
        "Temperature": f"{run.temperature:g}" if run and run.temperature is not UNSET else None,
        "Output limit": plural(run.max_output_tokens, "token") if run and run.max_output_tokens else None,
        "Backend": backend_name(run.backend) if run else None,
        "Suite": report.suite,
        "Split": report.split or parts.OWN_DESIGN,
        "Tasks": f"{counts.assigned:,} assigned, {counts.completed:,} completed{repeated}",
        **_usage(report),
        "Run": run.run_id if run else None,
        "Parent run": run.parent_run_id if run else None,
        "Design SHA-256": report.design_sha256,
    }
