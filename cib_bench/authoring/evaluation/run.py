"""An evaluation from end to end: one more design through the one pipeline, with grading at its end."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mode
from typing import Any

from cib_bench.authoring.evaluation.effects import effect_of
from cib_bench.authoring.evaluation.export import skill_creator_files
from cib_bench.authoring.evaluation.grading import LEAKED, Grading, grade
from cib_bench.authoring.evaluation.plan import EvaluationDesign, for_evaluation, plan_evaluation
from cib_bench.authoring.evaluation.view import FINDINGS, console_view, private_view, public_view
from cib_bench.check.design import check_options, differences_for
from cib_bench.check.resuming import Begun, find_begun, source_files, store_caveat, stored_caveats
from cib_bench.check.scope import WHOLE, Scope
from cib_bench.check.told import stored_warnings, warnings_file
from cib_bench.config.load import LoadedConfig, load_config
from cib_bench.formats.canonical import json_document
from cib_bench.formats.errors import InputError
from cib_bench.formats.evaluation import Evaluation, EvaluationPlan, SkillEffect
from cib_bench.formats.files import write_file
from cib_bench.formats.money import Cost
from cib_bench.formats.reader import read_document
from cib_bench.report.html import render_html
from cib_bench.report.markdown import render_markdown
from cib_bench.report.view import Facts, Headline, View
from cib_bench.report.wording import natural, plural
from cib_bench.runner.defaults import backend_of
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.naming import output_folder
from cib_bench.runner.options import Progress, RunOptions
from cib_bench.runner.run import Conclusion, Run
from cib_bench.runner.spending import Spending
from cib_bench.stats.rates import grouped

_EVALS = "evals"


def prepare(
    path: Path, flags: Mapping[str, Any], scope: Scope, against: str | None, progress: Progress
) -> tuple[LoadedConfig, RunOptions, EvaluationDesign]:
    loaded = scope.applied(for_evaluation(load_config(path)))
    options = check_options(loaded, flags)
    design = plan_evaluation(loaded, scope, against, options, progress.warn)
    for case in (case for case in design.plan.cases if case.not_run):
        progress.warn(f"the case {case.name} is not run, since {case.not_run}")
    return loaded, replace(options, project=design.project), design


def evaluate(
    path: Path, flags: Mapping[str, Any], progress: Progress, scope: Scope = WHOLE, against: str | None = None
) -> Conclusion:
    arguments = {**scope.arguments(), "against": against}
    if (begun := find_begun(path, flags, _EVALS, **arguments)) and _goes_on(begun, flags, progress):
        if caveat := begun.caveat(begun.edited_files()):
            progress.warn(caveat)
        options = begun.options(flags)
        spending = Spending(options.max_cost_usd, begun.limits().max_tokens)
        run = Run.start(begun.run.design, options, progress, stop=spending, spending=spending)
        store_caveat(run.folder, caveat)
        return conclude_evaluation(run, progress)
    loaded, options, design = prepare(path, flags, scope, against, progress)
    if not design.plan.cases:
        return _nothing_changed(design.plan, options)
    if not design.file.content:
        raise InputError("no case can be run, for the causes above", str(path))
    differences = differences_for(design.desks, backend_of(options))
    for difference in differences.specific:
        progress.warn(difference)

    def extra_files(folder: RunFolder) -> dict[Path, bytes]:
        sources = source_files(folder, path, loaded, design.desks.own, **arguments)
        return {
            **sources,
            **warnings_file(folder, progress.warnings, path),
            folder.evaluation: json_document(design.plan),
        }

    spending = Spending(options.max_cost_usd, loaded.config.execution.max_tokens)
    with output_folder(options, _EVALS, loaded.config.name) as folder:
        run = Run.start(
            design.file,
            replace(options, output_dir=folder),
            progress,
            extra_files=extra_files,
            differences=[*design.desks.gate.selection, *differences.every],
            stop=spending,
            spending=spending,
        )
    return conclude_evaluation(run, progress)


def _goes_on(begun: Begun, flags: Mapping[str, Any], progress: Progress) -> bool:
    """Whether it goes on from its frozen copy. One that has a valid result must not answer for edited files."""
    folder = begun.run.folder
    if not folder.evaluation.exists():
        raise InputError("this is no evaluation's folder; choose another --output-dir", str(folder.path))
    is_finished = (
        folder.evaluation_result.exists() and read_document(folder.evaluation_result, Evaluation).exit_code < 2
    )
    if not (is_finished and (edited := begun.edited_files())):
        return True
    cause = f"the evaluation had finished, and {edited[0]} has changed since"
    if flags.get("output_dir"):
        raise InputError(f"{cause}; choose another --output-dir to try today's files", str(folder.path))
    progress.note(f"{folder.path}: {cause}, so its result is not used")
    return False


def _nothing_changed(plan: EvaluationPlan, options: RunOptions) -> Conclusion:
    """Every case was left out, since its two arms would be the same. That passes."""
    what = "No skill of these cases has" if plan.subject == "skills" else "The instruction file has not"
    result = Evaluation(
        name=plan.name,
        subject=plan.subject,
        against=plan.against,
        headline=f"{what} changed since {plan.against}, so nothing was run.",
        skills=[],
        trials=0,
        harness_failures=0,
        cut=0,
        leaks=0,
        model="",
        agent="",
        scripted=options.scripted,
        differences=(),
        cost=Cost(trials=0, usd=None),
        exit_code=0,
    )
    with output_folder(options, _EVALS, plan.name) as path:
        if not (folder := RunFolder(path)).is_free():
            raise InputError("already exists; choose another --output-dir", str(path))
        folder.forget_results()
        write_file(path / ".gitignore", b"*\n")
        write_file(folder.evaluation_result, json_document(result))
    view = View([Headline(result.headline), Facts([("Result", str(folder.evaluation_result))])])
    return Conclusion(path, None, view, result, 0)


def conclude_evaluation(run: Run, progress: Progress) -> Conclusion:
    """Grade the run and write its results. One that was only opened calls no model."""
    plan, folder = read_document(run.folder.evaluation, EvaluationPlan), run.folder
    grading = grade(run, plan, progress)
    result = _result(run, plan, grading)
    public = public_view(result)
    files = [("Report", folder.report / "report.html")]
    write_file(folder.evaluation_result, json_document(result))
    write_file(folder.report / "report.md", render_markdown(public).encode())
    write_file(folder.report / "report.html", render_html(public).encode())
    if not folder.elsewhere:  # Another folder gets nothing private.
        files.append(("Both arms, private", folder.protected / "evaluation.html"))
        write_file(files[-1][1], render_html(private_view(result, grading.trials, stored_warnings(folder))).encode())
        by_skill, exported = grouped(grading.trials, lambda trial: trial.case.skill), folder.protected / "skill-creator"
        for skill in result.skills:
            for path, content in skill_creator_files(
                result, skill, by_skill.get(skill.name, ()), run.record.created_at
            ):
                write_file(exported / path, content)
        files += [("For skill-creator", exported)] if exported.exists() else []
    view = console_view(result).plus(run.cost_facts(result.cost), Facts([(label, str(path)) for label, path in files]))
    return Conclusion(folder.path, None, view, result, result.exit_code)


def _result(run: Run, plan: EvaluationPlan, grading: Grading) -> Evaluation:
    trials, agent = grading.trials, run.record.agent
    by_skill = grouped(trials, lambda trial: trial.case.skill)
    names = sorted({case.skill for case in plan.cases}, key=natural)
    skills = [effect_of(plan, name, by_skill.get(name, ())) for name in names]
    failures = [trial for trial in trials if trial.why_ungraded]
    is_valid = len(failures) < len(trials) and len(failures) / len(trials) <= plan.maximum_harness_failure_rate
    said = list(_findings(skills))
    if failures:
        cause = mode(trial.why_ungraded for trial in failures)
        lost = f"{len(failures):,} of {plural(len(trials), 'trial')} have no grade, mostly since {cause}"
        advice = " Try --resume." if any(trial.fault for trial in failures) else ""
        said = [*said, f"{lost}."] if is_valid else [f"There is no valid result: {lost}.{advice}", *said]
    if is_valid and not any(skill.gain.cases for skill in skills):
        is_valid, said = False, ["There is no valid result: no assertion that counts was graded in both arms.", *said]
    is_wrong = any(skill.finding == "hurt" or skill.missed for skill in skills)
    return Evaluation(
        name=plan.name,
        subject=plan.subject,
        against=plan.against,
        headline=" ".join([*said, *stored_caveats(run)]).strip(),
        skills=skills,
        trials=len(trials),
        harness_failures=len(failures),
        cut=sum(trial.finished.is_cut for trial in trials),
        leaks=sum(trial.fault == LEAKED for trial in failures),
        model=agent.model,
        agent=f"{agent.name} {agent.version}",
        scripted=agent.scripted,
        differences=run.record.differences,
        cost=grading.cost,
        exit_code=2 if not is_valid else int(is_wrong),
    )


def _findings(skills: Sequence[SkillEffect]) -> Iterator[str]:
    for finding, words in FINDINGS.items():
        if names := [skill.name for skill in skills if skill.finding == finding]:
            label = f"{words} to tell" if finding == "too_few_cases" else words
            yield f"{label.capitalize()}: {', '.join(names) if len(names) <= 3 else plural(len(names), 'skill')}."
    if missed := sum(bool(skill.missed) for skill in skills):
        yield f"A threshold was not met by {missed:,} of {len(skills):,}."
