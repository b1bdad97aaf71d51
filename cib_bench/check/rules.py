"""A check of rules: how each rule and each task fared, as figures, in words and as a grid."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import cast, get_args

from cib_bench.formats.gate import Decision, RuleFigures, TaskFigures
from cib_bench.formats.outcome import OutcomeRow, RulesOutcome, RuleState
from cib_bench.report.view import Medium, Section, Table, TableCell, Text
from cib_bench.report.wording import natural, plural
from cib_bench.stats.rates import grouped

WORDS = {
    "Task": "A piece of real work that the agent is given. Every rule is judged in every task.",
    "Kept": "The rule was exercised, and the agent did as it says.",
    "Broken": "The agent did not do what the rule demands, or did what it forbids.",
    "Not exercised": "What brings the rule into play never happened, so the trial says nothing of it.",
    "Unjudged": "The trial was cut or failed, and had not broken the rule by then.",
    "Work done": "The task's own `succeeds` command passed at the end. It is no part of the verdict.",
}
_WORST_FIRST: tuple[RuleState, ...] = ("broken", "unjudged", "kept")
_MOST_NAMED = 5


def tally_rules(names: Sequence[str], rows: Sequence[OutcomeRow]) -> tuple[RuleFigures, ...]:
    counts = Counter((each.name, each.state) for row in rows if row.outcome != "skipped" for each in row.rule_results)
    states = get_args(RuleState)
    return tuple(RuleFigures(name=name, **{state: counts[name, state] for state in states}) for name in names)


def tally_tasks(rows: Sequence[OutcomeRow]) -> tuple[TaskFigures, ...]:
    run = (row for row in rows if isinstance(row, RulesOutcome) and row.outcome != "skipped")
    return tuple(
        TaskFigures(
            name=name,
            trials=len(trials),
            checked=sum(row.succeeded is not None for row in trials),
            succeeded=sum(row.succeeded is True for row in trials),
        )
        for name, trials in sorted(grouped(run, lambda row: row.case_id).items(), key=lambda each: natural(each[0]))
    )


def rules_in_words(rules: Sequence[RuleFigures], tasks: Sequence[TaskFigures]) -> Iterator[str]:
    """Yield the sentences that the headline adds."""
    if broken := sorted((rule for rule in rules if rule.broken), key=lambda rule: -rule.broken):
        yield f"Broken: {_named([rule.name for rule in broken])}."
    if untested := [rule.name for rule in rules if rule.is_untested]:
        yield f"Untested, since no task exercised {'it' if len(untested) == 1 else 'them'}: {_named(untested)}."
    if checked := sum(task.checked for task in tasks):
        yield f"The work was done in {sum(task.succeeded for task in tasks):,} of {plural(checked, 'checked trial')}."


def cut_in_words(cut: int) -> Iterator[str]:
    if cut:
        yield f"A limit cut {plural(cut, 'trial')}, and a check cannot pass with rules that are not judged."


def rules_section(decision: Decision) -> Section:
    def line(rule: RuleFigures) -> list[str | TableCell]:
        status = next((state for state in _WORST_FIRST if getattr(rule, state)), "untested")
        counts = (rule.kept, rule.broken, rule.not_exercised, rule.unjudged)
        return [rule.name, TableCell("", status=status), *(f"{count:,}" for count in counts[: len(headings) - 2])]

    headings = ["Rule", "Result", "Kept", "Broken", "Not exercised"]
    headings += ["Unjudged"] if any(rule.unjudged for rule in decision.rules) else []
    worst_first = sorted(decision.rules, key=lambda rule: (-rule.broken, -rule.unjudged, not rule.is_untested))
    return Section("Rules", [Table(headings, list(map(line, worst_first)), right=range(2, 6))])


def undone_section(decision: Decision) -> Iterator[Section]:
    """For the console, which has no grid."""
    undone = (task for task in decision.tasks if task.succeeded < task.checked)
    if rows := [[task.name, f"{task.succeeded:,} of {task.checked:,}"] for task in undone]:
        yield Section("Tasks whose `succeeds` failed", [Table(["Task", "Work done"], rows)], media=Medium.CONSOLE)


def grid_section(decision: Decision, rows: Sequence[OutcomeRow], links: Mapping[str, str] = {}) -> Section:
    """`links` are by a trial's id and a rule's name. The longer of the two lists goes down the page."""
    trials = grouped(rows, lambda row: row.case_id)
    tasks, rules = sorted(trials, key=natural), [rule.name for rule in decision.rules]
    cells = {task: [_cell(trials[task], at, links) for at in range(len(rules))] for task in tasks}
    if any(task.checked for task in decision.tasks):
        rules = [*rules, "Work done"]
        cells = {task: [*cells[task], _work_cell(cast(list[RulesOutcome], trials[task]))] for task in tasks}
    if len(tasks) >= len(rules):
        table = Table(["Task", *rules], [[task, *cells[task]] for task in tasks])
    else:
        table = Table(["Rule", *tasks], [[rule, *(cells[task][at] for task in tasks)] for at, rule in enumerate(rules)])
    note = Text(["A dash means that the task did not exercise the rule."])
    return Section("Rules by task", [note, table], media=Medium.PAGES)


def _cell(rows: Sequence[OutcomeRow], at: int, links: Mapping[str, str]) -> TableCell:
    states = Counter(row.rule_results[at].state for row in rows)
    link = next(filter(None, (links.get(f"{row.id} {row.rule_results[at].name}") for row in rows)), None)
    if not (worst := next((state for state in _WORST_FIRST if states[state]), None)):
        return TableCell("-")
    return TableCell(f"{states[worst]} of {len(rows)}" if len(rows) > 1 else "", status=worst, link=link)


def _work_cell(rows: Sequence[RulesOutcome]) -> TableCell:
    checked = [row.succeeded for row in rows if row.succeeded is not None]
    if not checked:
        return TableCell("-")
    count = f"{checked.count(all(checked))} of {len(checked)}" if len(rows) > 1 else ""
    return TableCell(count, status="done" if all(checked) else "not done")


def _named(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
