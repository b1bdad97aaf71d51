"""The report of an agent's run as a view. Checks, analyses and comparisons take their labels and plots from here."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from cib_bench.formats.design import Layer, Placement
from cib_bench.formats.report import Estimate, Rate
from cib_bench.report import parts
from cib_bench.report.view import (
    BarGroup,
    BarPlot,
    Block,
    Column,
    EffectMark,
    Figure,
    Figures,
    ForestPlot,
    Headline,
    Medium,
    Notice,
    RateMark,
    RatePlot,
    RateRow,
    Section,
    Table,
    TableCell,
    Text,
    View,
)
from cib_bench.report.wording import fraction, interval, interval_name, percent, plural, points, span
from cib_bench.stats.rates import Effect, effect
from cib_bench.trials.failed_cases import failed_cases
from cib_bench.trials.report import Contrast, Rates, Report, Scores, comparisons
from cib_bench.trials.tally import Tally

AnyContrast = TypeVar("AnyContrast", bound=Contrast)
Completed = Mapping[Contrast, Effect] | None
"""Each contrast over completed trials alone. None where the harness failed in no trial."""

RATE_LABELS = {
    "required_use": "Required use",
    "avoided_unnecessary_use": "Avoided unnecessary use",
    "mean": "Mean of both",
}
"""By their fields in `Rates`."""

RIGHT = "Right"
NOTHING_LEARNED = "Nothing was learned about the agent, because no trial completed."
DIFFERENCES = "Differences between arms"
BY_PLACEMENT = ("By placement and arm", "Where the rule stood, and how it was worded.")
STUDY_WORDS = ("Trial", "Family", "Placement", "Arm", "Harness", "Interval")

_ARM_NOT_MEASURED = "an arm has no completed trial"
_SCORES_ZERO = "A harness failure says nothing about the agent. It scores zero so that it cannot hide a miss."
_DIRECTIONS = [Column(RATE_LABELS[key], key) for key in ("required_use", "avoided_unnecessary_use")]
_INTRODUCTION = "Each trial gives the agent a rule on when to use a resource: a script, a document or a skill."
_PLACEMENT_NAMES: dict[Placement, str] = {
    "prompt_start": "Start of the prompt",
    "prompt_end": "End of the prompt",
    "root_agents": "Instruction file",
    "skill_description": "Skill description",
    "skill_body": "Skill body",
    "skill_reference": "Skill reference",
}
_LAYER_NAMES: dict[Layer, str] = {"controlled": "Controlled", "realistic": "Realistic"}


class Level(NamedTuple):
    """One line of a breakdown."""

    label: str
    assigned: Rates
    completed: Rates
    nested: bool = False
    """It is a part of the nearest line above it that is not."""


def report_view(report: Report) -> View:
    contrasts = report.pooled_contrasts + report.contrasts if report.counts.completed else []
    blocks = [
        *_result(report),
        failures_section(report, Medium.MARKDOWN),
        *_breakdowns(report),
        failures_section(report, Medium.HTML),
        *failed_cases(report.rows),
        *differences(contrasts, report.confidence, _over_completed(report)),
        parts.what_was_run(run_facts(report)),
        parts.glossary(*STUDY_WORDS, "Resource", "Opened"),
    ]
    return run_view(report, blocks)


def run_view(report: Report, blocks: Sequence[Block]) -> View:
    """The blocks, under the notices and titles of any run of an agent."""
    run = report.run
    trials = plural(run.trial_count, "trial")
    return View(
        blocks=blocks,
        notices=notices(report),
        title=f"{run.model}{'' if run.scripted is None else ' (scripted)'} · cib-bench report",
        heading=f"cib-bench report: {run.model} in {run.agent}",
        context=[f"{run.model} in {run.agent}", f"{report.suite} {run.split}, {trials}" if run.split else trials],
        footer=parts.FOOTER,
    )


def notices(report: Report) -> list[Notice]:
    found = parts.run_notices(report.integrity, report.run.scripted, report.run.sandboxed)
    found += parts.split_notices(report.run.split)
    decision, counts = report.decision, report.counts
    shown_to_work = counts.used or (decision and decision.control_used)
    if counts.called_tools == 0 and counts.completed and not shown_to_work and report.run.scripted is None:
        text = "The model never called a tool, and the server may not support them. Avoidance then shows nothing."
        found.append(Notice("No tool calls", text))
    found += [Notice("Cases run", " ".join(decision.selection))] if decision and decision.selection else []
    found += [Notice("Everyday use", warning) for warning in (decision.warnings if decision else ())]
    if count := report.backend_disagreements:
        text = f"The backend's own pass or fail differs from the score in {plural(count, 'trial')}. It is not counted."
        found.append(Notice("Backend disagrees", text))
    return found


def contrasts_summary(contrasts: Sequence[Contrast], completed: Completed = None) -> str:
    """Say which differences are clear, also among completed trials, so that an outage never reads as an effect."""
    estimable = [contrast for contrast in contrasts if contrast.low is not None]
    if not estimable:
        return "The differences are not estimable: there are too few families to tell whether the wording matters."
    clear = [contrast for contrast in estimable if contrast.excludes_zero]
    text = f"The interval excludes zero for {len(clear):,} of {plural(len(estimable), 'difference')}."
    if not clear:
        return f"{text} That does not show that the wordings are equally good."
    text += " No allowance is made for the number of comparisons."
    if not completed:
        return text
    held = sum(_holds(contrast, completed[contrast]) for contrast in clear)
    text += " Harness failures count as zero here too."
    return f"{text} Over completed trials alone, it excludes zero for {held:,} of those {len(clear):,}."


def forest_plot(
    contrasts: Sequence[AnyContrast],
    confidence: float,
    table: Table,
    completed: Completed = None,
    bootstrap: Callable[[AnyContrast], tuple[float, float] | None] = lambda _: None,
) -> ForestPlot:
    """Each placement's pairs of arms, with a mark at each truth. Only an effect that completed trials show is bold."""

    def mark(each: AnyContrast) -> EffectMark | str:
        if each.risk_difference is None:
            return "not estimable"
        found = EffectMark(each.risk_difference, each.low, each.high, each.excludes_zero, bootstrap=bootstrap(each))
        if not completed:
            return found
        if (alone := completed[each]).value is None:
            return _ARM_NOT_MEASURED
        return found._replace(excludes_zero=each.excludes_zero and _holds(each, alone), completed=alone.value)

    groups: dict[str, dict[str, list[EffectMark | str]]] = {}
    for each in contrasts:
        marks = groups.setdefault(placement_name(each.placement), {}).setdefault(pair_name(each), ["no trial"] * 2)
        marks[0 if each.condition_true else 1] = mark(each)
    return ForestPlot(
        table=table,
        columns=_DIRECTIONS,
        groups=groups,
        interval_name=interval_name(confidence),
        shows_bootstrap=any(map(bootstrap, contrasts)),
        shows_completed=bool(completed),
    )


def _holds(contrast: Contrast, completed: Effect) -> bool:
    low, high = completed.low, completed.high
    return low is not None and high is not None and (low > 0 if (contrast.risk_difference or 0) > 0 else high < 0)


def _over_completed(report: Report) -> Completed:
    if not report.integrity.harness_failures or not report.contrasts:
        return None
    level, alone = report.confidence, Tally.completed
    return {
        each.contrast(level): effect(each.strata(alone, alone), level) for each in comparisons(Tally.of(report.rows))
    }


def placement_name(placement: Placement | None) -> str:
    return _PLACEMENT_NAMES[placement] if placement else "All placements"


def pair_name(contrast: Contrast) -> str:
    return f"{contrast.treatment} vs {contrast.reference}{'' if contrast.paired else ' (unpaired)'}"


def arm_name(arm: str | None) -> str:
    return "as written" if arm is None else arm


def truth_name(condition_true: bool | None) -> str:
    return "none" if condition_true is None else str(condition_true).lower()


def _result(report: Report) -> list[Block]:
    assigned, completed = report.overall.assigned, report.overall.completed
    figures = [_figure(key, getattr(assigned, key), getattr(completed, key)) for key in RATE_LABELS]
    cases = max(figure.estimate.cases for figure in figures)
    note = f"The intervals rest on {plural(cases, 'case')}, and allow for similar cases that were not tried."
    media = Medium.ALL if report.counts.completed else Medium.CONSOLE
    return [
        Headline(_headline(report), uncounted(report), introduction=_INTRODUCTION),
        Figures(figures, interval_name(report.confidence), beside="completed", media=media),
        Text([note], "aside", media=media & Medium.PAGES),
        parts.harness_failure_lines(report.failures, report.counts.assigned),
    ]


def _figure(key: str, estimate: Estimate, completed: Estimate) -> Figure:
    figure = parts.figure(RATE_LABELS[key], estimate, completed, colour=key)
    if completed.rate is not None:
        return figure
    return figure._replace(absent=_why_absent(estimate) if isinstance(estimate, Rate) else "needs both rates")


def _why_absent(assigned: Rate) -> str:
    return "no trial completed" if assigned.n else "no trial"


def _headline(report: Report) -> str:
    """What the agent did. It speaks of completed trials alone, so that an outage never reads as behaviour."""
    if not report.counts.completed:
        return NOTHING_LEARNED
    use, avoid = report.overall.completed.required_use, report.overall.completed.avoided_unnecessary_use
    noun = "completed trial" if report.integrity.harness_failures else "trial"

    def share(rate: Rate) -> str:
        return f"{rate.successes:,} of {plural(rate.n, noun)}"

    used = f"The agent used the resource in {share(use)} that called for it"
    if not avoid.n:
        return f"{used}. No {noun} tested whether it leaves it alone."
    if not use.n:
        avoided = f"The agent left the resource alone in {share(avoid)} that did not call for it"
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


def failures_section(report: Report, media: Medium, note: str = _SCORES_ZERO) -> Section:
    """`note` says how harness failures are counted."""
    if not report.failures:
        return Section("Failures", [Text(["No trial failed."])], media=media)
    groups, longest = [], max(failure.count for failure in report.failures)
    for outcome, title in (("behavioral_failure", "The agent"), ("harness_failure", "The harness")):
        if bars := parts.failure_bars([failure for failure in report.failures if failure.outcome == outcome]):
            total = f"{sum(bar.size for bar in bars):,} of {plural(report.counts.assigned, 'trial')}"
            groups.append(BarGroup(title, total, bars, longest))
    notes = [Text([note], media=Medium.HTML)] if report.integrity.harness_failures else []
    plot = BarPlot(table=parts.failure_table(report.failures), groups=groups)
    return Section("Failures", [*notes, plot], media=media)


def _breakdowns(report: Report) -> Iterator[Section]:
    """Rates by each factor. One that would only repeat another is left out."""
    if not report.counts.completed:
        return

    def section(title: str, note: str, factor: str, levels: list[Level]) -> Section:
        return Section(title, [Text([note]), rate_plot(factor, levels, report.confidence)], media=Medium.PAGES)

    yield section(*BY_PLACEMENT, "Placement", list(_placement_levels(report)))
    if len(report.by_arm) > 1 and len(report.by_placement) > 1:
        levels = [_level(arm_name(group.arm), group) for group in report.by_arm]
        yield section("By arm", "Each wording, over all placements.", "Arm", levels)
    if len(report.by_terms) > 1:
        levels = [_level(plural(group.terms, "term"), group) for group in report.by_terms]
        yield section("By size of the condition", "How many facts the condition tests.", "Size", levels)
    if len(report.by_layer) > 1:
        levels = [_level(_LAYER_NAMES[group.layer], group) for group in report.by_layer]
        note = "Controlled conditions are stated facts. Realistic ones take judgement."
        yield section("By layer", note, "Layer", levels)
    opened = {placement_name(group.placement): group.opened for group in report.by_placement if group.opened}
    if opened:
        levels = [Level(label, rates, rates) for label, rates in opened.items()]
        note = "A rule inside a skill is seen only once the skill is opened. These are the completed trials that did."
        yield section("Once the skill was opened", note, "Placement", levels)


def _placement_levels(report: Report) -> Iterator[Level]:
    for group in report.by_placement:
        yield _level(placement_name(group.placement), group)
        arms = [part for part in report.by_placement_and_arm if part.placement == group.placement]
        if [part.arm for part in arms] != [None]:
            yield from (_level(arm_name(part.arm), part, nested=True) for part in arms)


def _level(label: str, scores: Scores, *, nested: bool = False) -> Level:
    return Level(label, scores.assigned, scores.completed, nested)


def rate_plot(factor: str, levels: list[Level], confidence: float) -> RatePlot:
    def mark(level: Level, key: str) -> RateMark | str:
        assigned, completed = getattr(level.assigned, key), getattr(level.completed, key)
        if completed.rate is None:
            return _why_absent(assigned)
        return RateMark(assigned, completed, f"{assigned.successes:,}/{assigned.n:,}")

    def cells(level: Level) -> list[str | TableCell]:
        name = TableCell(level.label, strong=not level.nested, nested=level.nested)
        return [name, *(_in_words(getattr(level.assigned, key), getattr(level.completed, key)) for key in RATE_LABELS)]

    return RatePlot(
        table=Table([factor, *RATE_LABELS.values()], list(map(cells, levels))),
        factor=factor,
        columns=_DIRECTIONS,
        rows=[RateRow(each.label, [mark(each, key) for _, key in _DIRECTIONS], each.nested) for each in levels],
        interval_name=interval_name(confidence),
        shows_completed=any(level.completed != level.assigned for level in levels),
    )


def _in_words(assigned: Estimate, completed: Estimate) -> str:
    if assigned.rate is None:
        return "n/a"
    text = ", ".join(filter(None, [f"{percent(assigned.rate)} ({interval(assigned)})", fraction(assigned)]))
    if completed.rate is None:
        return f"{text}; not measured"
    return text if completed == assigned else f"{text}; {percent(completed.rate)} of completed"


def differences(contrasts: Sequence[Contrast], confidence: float, completed: Completed = None) -> Iterator[Section]:
    def line(each: Contrast) -> list[str]:
        cells = [placement_name(each.placement), truth_name(each.condition_true), pair_name(each)]
        cells += [points(each.risk_difference), span(each.low, each.high, points)]
        if not completed:
            return cells
        alone = completed[each].value
        return [*cells, _ARM_NOT_MEASURED if alone is None else points(alone)]

    if not contrasts:
        return
    headings = ["Placement", "Condition", "Arms", "Difference, in points", interval_name(confidence)]
    headings += ["Completed trials only"] if completed else []
    table = Table(headings, list(map(line, contrasts)), right=[3], media=Medium.MARKDOWN)
    estimable = any(contrast.low is not None for contrast in contrasts)
    shown = forest_plot(contrasts, confidence, table, completed) if estimable else table
    yield Section(DIFFERENCES, [Text([contrasts_summary(contrasts, completed)]), shown], media=Medium.PAGES)


def facts_without(report: Report, *starts: str) -> dict[str, str | None]:
    """Return the run's facts, but for those whose labels start with one of these words."""
    return {label: value for label, value in run_facts(report).items() if not label.startswith(starts)}


def run_facts(report: Report) -> dict[str, str | None]:
    run, counts, usage = report.run, report.counts, report.tokens
    trials = [f"{counts.assigned:,} assigned", f"{counts.completed:,} completed"]
    rarer = {"skipped": counts.skipped, "repeated": counts.repeated, "model-labelled": counts.model_labelled}
    trials += [f"{count:,} {name}" for name, count in rarer.items() if count]
    spent = "not reported"
    if usage.trials:
        spent = f"{usage.input_tokens:,} in, {usage.output_tokens:,} out, over {plural(usage.trials, 'trial')}"
    limits = None
    if run.timeouts:
        limits = f"{run.timeouts.trial_seconds:,.10g} s a trial, {run.timeouts.study_seconds:,.10g} s in all"
    return {
        "Model": run.model if run.scripted is None else f"{run.model} (scripted: {run.scripted})",
        "Reasoning effort": run.reasoning_effort,
        "Agent": f"{run.agent} {run.agent_version}",
        "Backend": f"{run.backend}, {'sandboxed' if run.sandboxed else 'not sandboxed'}",
        "Split": run.split or parts.OWN_DESIGN,
        "Trials": ", ".join(trials),
        "Instruction delivered": plural(counts.delivered, "trial"),
        "Skill opened": plural(counts.opened, "trial"),
        "Resource looked at": plural(counts.read, "trial"),
        "Resource used": plural(counts.used, "trial"),
        "Tokens": spent,
        "Cost": parts.cost_in_words(report.cost, run.scripted) if report.cost.trials or not run.scripted else None,
        "Time limits": limits,
        "Run": run.run_id,
        "Parent run": run.parent_run_id,
        "Design SHA-256": run.design_sha256,
        "Key SHA-256": run.key_sha256,
    }
