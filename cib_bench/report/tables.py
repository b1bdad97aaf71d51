"""Which tables a report has and what stands in them, so that the page and the Markdown say the same."""

from collections.abc import Sequence
from typing import NamedTuple

from cib_bench.formats.design import Layer, Placement
from cib_bench.report.wording import plural
from cib_bench.suites.routing.records import Contrast, Rates, Report, Scores

PLACEMENT_NAMES: dict[Placement, str] = {
    "prompt_start": "Start of the prompt",
    "prompt_end": "End of the prompt",
    "root_agents": "Instruction file",
    "skill_description": "Skill description",
    "skill_body": "Skill body",
    "skill_reference": "Skill reference",
}
_LAYER_NAMES: dict[Layer, str] = {"controlled": "Controlled", "realistic": "Realistic"}


class Line(NamedTuple):
    label: str
    rates: Rates
    completed: Rates | None = None
    """The rates over completed trials, where harness failures set them apart."""
    nested: bool = False
    """It is a part of the nearest line above it that is not."""


class Breakdown(NamedTuple):
    title: str
    note: str
    factor: str
    lines: list[Line]


def breakdowns(report: Report) -> list[Breakdown]:
    """Rates by each factor. A table that would only repeat another is left out."""
    if not report.counts.completed:
        return []
    note = "Where the rule stood, and how it was worded."
    tables = [Breakdown("By placement and arm", note, "Placement", _placement_lines(report))]
    if len(report.by_arm) > 1 and len(report.by_placement) > 1:
        lines = [_line(arm_name(group.arm), group) for group in report.by_arm]
        tables.append(Breakdown("By arm", "Each wording, over all placements.", "Arm", lines))
    if len(report.by_terms) > 1:
        lines = [_line(plural(group.terms, "term"), group) for group in report.by_terms]
        tables.append(Breakdown("By size of the condition", "How many facts the condition tests.", "Size", lines))
    if len(report.by_layer) > 1:
        lines = [_line(_LAYER_NAMES[group.layer], group) for group in report.by_layer]
        note = "Controlled conditions are stated facts. Realistic ones take judgement."
        tables.append(Breakdown("By layer", note, "Layer", lines))
    if lines := [Line(PLACEMENT_NAMES[group.placement], group.opened) for group in report.by_placement if group.opened]:
        note = "A rule inside a skill is seen only once the skill is opened. These are the completed trials that did."
        tables.append(Breakdown("Once the skill was opened", note, "Placement", lines))
    return tables


def forest(contrasts: Sequence[Contrast]) -> dict[str, list[dict[bool | None, Contrast]]]:
    """The lines of a forest plot under each placement's name. A line is one pair of arms, at each truth."""
    groups: dict[str, dict[tuple[str, str], dict[bool | None, Contrast]]] = {}
    for contrast in contrasts:
        pairs = groups.setdefault(placement_name(contrast.placement), {})
        pairs.setdefault((contrast.treatment, contrast.reference), {})[contrast.condition_true] = contrast
    return {name: list(pairs.values()) for name, pairs in groups.items()}


def run_facts(report: Report) -> list[tuple[str, str]]:
    """What was run, as labels and values."""
    run, counts, tokens = report.run, report.counts, report.tokens
    trials = [f"{counts.assigned:,} assigned", f"{counts.completed:,} completed"]
    rarer = {"skipped": counts.skipped, "repeated": counts.repeated, "model-labelled": counts.model_labelled}
    trials += [f"{count:,} {name}" for name, count in rarer.items() if count]
    usage = "not reported"
    if tokens.trials:
        usage = f"{tokens.input_tokens:,} in, {tokens.output_tokens:,} out, over {plural(tokens.trials, 'trial')}"
    limits = None
    if run.timeouts:
        limits = f"{run.timeouts.trial_seconds:,.10g} s a trial, {run.timeouts.study_seconds:,.10g} s in all"
    facts = {
        "Model": run.model if run.scripted is None else f"{run.model} (scripted: {run.scripted})",
        "Reasoning effort": run.reasoning_effort,
        "Agent": f"{run.agent} {run.agent_version}",
        "Backend": f"{run.backend}, {'sandboxed' if run.sandboxed else 'not sandboxed'}",
        "Split": run.split or "none: a design of its own",
        "Trials": ", ".join(trials),
        "Instruction delivered": plural(counts.delivered, "trial"),
        "Skill opened": plural(counts.opened, "trial"),
        "Resource looked at": plural(counts.read, "trial"),
        "Resource used": plural(counts.used, "trial"),
        "Tokens": usage,
        "Time limits": limits,
        "Run": run.run_id,
        "Parent run": run.parent_run_id,
        "Design SHA-256": run.design_sha256,
        "Key SHA-256": run.key_sha256,
    }
    return [(label, value) for label, value in facts.items() if value]


def _placement_lines(report: Report) -> list[Line]:
    lines = []
    for group in report.by_placement:
        lines.append(_line(PLACEMENT_NAMES[group.placement], group))
        arms = [part for part in report.by_placement_and_arm if part.placement == group.placement]
        if [part.arm for part in arms] != [None]:
            lines += [_line(arm_name(part.arm), part, nested=True) for part in arms]
    return lines


def _line(label: str, scores: Scores, *, nested: bool = False) -> Line:
    return Line(label, scores.assigned, scores.completed if scores.harness_failures else None, nested)


def placement_name(placement: Placement | None) -> str:
    return PLACEMENT_NAMES[placement] if placement else "All placements"


def pair_name(contrast: Contrast) -> str:
    return f"{contrast.treatment} vs {contrast.reference}{'' if contrast.paired else ' (unpaired)'}"


def arm_name(arm: str | None) -> str:
    return "as written" if arm is None else arm
