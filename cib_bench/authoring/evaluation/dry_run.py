"""What an evaluation would do and cost, with no model call."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from cib_bench.authoring.evaluation.judge import sentences_of
from cib_bench.authoring.evaluation.run import prepare
from cib_bench.check.design import differences_for
from cib_bench.check.estimate import CostEstimate
from cib_bench.check.pricing import price_trials
from cib_bench.check.scan_view import estimate_in_words
from cib_bench.check.scope import Scope
from cib_bench.check.watches import differences_section
from cib_bench.formats.evaluation import PlannedCase
from cib_bench.report.alike import in_few_lines
from cib_bench.report.view import Block, Facts, Items, Section, Table, View
from cib_bench.report.wording import natural, plural
from cib_bench.runner.defaults import backend_of
from cib_bench.runner.options import Progress
from cib_bench.stats.rates import grouped
from cib_bench.trials.trial import read_trials

_MOST_ROWS, _MOST_DIFFERENCES = 12, 4
_FEWEST_TO_SETTLE = 4


class SkillToEvaluate(Struct, frozen=True, kw_only=True):
    name: str
    cases: int
    """Those that would be run. The other figures are of their assertions."""
    exact: int
    model_judged: int
    ungraded: list[str]
    """Each with the cause."""
    not_run: dict[str, str]


class EvaluationScan(Struct, frozen=True, kw_only=True):
    """What `cib eval --dry-run --json` prints."""

    format: Literal["cib-evaluation-scan/1"] = "cib-evaluation-scan/1"
    skills: list[SkillToEvaluate]
    trials: int
    judge_calls: int
    """Neither counts the cases that would be run again with their skill demanded."""
    estimate: CostEstimate | None
    differences: list[str]
    warnings: list[str]


def dry_run(
    path: Path, flags: Mapping[str, Any], scope: Scope, against: str | None, progress: Progress
) -> EvaluationScan:
    _, options, design = prepare(path, flags, scope, against, progress)
    plan, estimate, differences = design.plan, None, []
    trials = read_trials(design.file, archives=True)[0] if design.file.content else []
    run = [case for case in plan.cases if not case.not_run]
    calls = (2 * bool(sentences_of(c, in_gain=True)) + bool(sentences_of(c, in_gain=False)) for c in run)
    judged = plan.repetitions * sum(calls)
    if trials:
        estimate = price_trials(trials, options, requests=judged)
        differences = [*design.desks.gate.selection, *differences_for(design.desks, backend_of(options)).specific]
    by_skill = sorted(grouped(plan.cases, lambda case: case.skill).items(), key=lambda each: natural(each[0]))
    return EvaluationScan(
        skills=[_skill(name, cases) for name, cases in by_skill],
        trials=len(trials),
        judge_calls=judged,
        estimate=estimate,
        differences=differences,
        warnings=progress.warnings,
    )


def dry_run_view(found: EvaluationScan) -> View:
    cases, unrun = (sum(skill.cases for skill in found.skills), sum(len(skill.not_run) for skill in found.skills))
    facts = [
        ("Skills", f"{len(found.skills):,}"),
        ("Cases", f"{cases:,}" + (f", and {unrun:,} that cannot be run" if unrun else "")),
        ("Trials", f"{found.trials:,}, and {plural(found.judge_calls, 'call')} of the judge. No model was called."),
        *([("Estimated cost", estimate_in_words(found.estimate))] if found.estimate else []),
    ]
    shown = found.skills[:_MOST_ROWS]
    rows = [[s.name, *(f"{n:,}" for n in (s.cases, s.exact, s.model_judged, len(s.ungraded)))] for s in shown]
    notes = [f"and {len(found.skills) - len(shown):,} more, which --json lists"] * (len(found.skills) > len(shown))
    if few := sum(0 < skill.cases < _FEWEST_TO_SETTLE for skill in found.skills):
        notes.append(f"Fewer than {_FEWEST_TO_SETTLE} cases can never show a gain, and {few:,} of these have so few.")
    table = Table(["Name", "Cases", "Exact", "Model-judged", "Not graded"], rows, right=range(1, 5))
    blocks: list[Block] = [Facts(facts), Section("Assertions", [table, Items(notes)])]
    if ungraded := [each for skill in found.skills for each in skill.ungraded]:
        lines = in_few_lines(ungraded, _MOST_DIFFERENCES, "--json has them all")
        blocks.append(Section("Assertions that cannot be graded", [Items(lines, bulleted=True)]))
    if found.differences:
        blocks.append(differences_section(in_few_lines(found.differences, _MOST_DIFFERENCES, "--json has them all")))
    return View(blocks)


def _skill(name: str, cases: list[PlannedCase]) -> SkillToEvaluate:
    assertions = [(case, each) for case in cases if not case.not_run for each in case.assertions]
    return SkillToEvaluate(
        name=name,
        cases=sum(not case.not_run for case in cases),
        exact=sum(not (each.is_sentence or each.unknown) for _, each in assertions),
        model_judged=sum(each.is_sentence for _, each in assertions),
        ungraded=[f"{case.name}: {each.unknown}" for case in cases for each in case.assertions if each.unknown],
        not_run={case.name: case.not_run for case in cases if case.not_run},
    )
