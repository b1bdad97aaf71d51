"""From a config and a scope to the design that a check runs, or that a dry run shows."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from cib_bench.check.baseline import open_baseline, with_baseline
from cib_bench.check.changes import changed_since
from cib_bench.check.design import CheckDesign, check_design, only_cases, warn_if_too_few
from cib_bench.check.listing import as_listed, unlisted_in_words
from cib_bench.check.scope import Scope
from cib_bench.config.load import LoadedConfig
from cib_bench.formats.errors import InputError
from cib_bench.project.library import CheckCase
from cib_bench.report.wording import plural
from cib_bench.runner.options import RunOptions
from cib_bench.runner.run import Run


class CheckPlan(NamedTuple):
    design: CheckDesign
    baseline: Run | None


def plan_check(
    loaded: LoadedConfig, scope: Scope, options: RunOptions, warn: Callable[[str], None], left_out: Sequence[Path] = ()
) -> CheckPlan:
    """`loaded` has had `scope.applied`. The design has no trial if no change can have affected one."""
    if scope.chooses and scope.since is not None:
        raise InputError("--changed-since chooses the cases itself, so it takes no --skill or --case")
    design = whole = check_design(loaded, warn, left_out=left_out)
    earlier = open_baseline(scope.baseline) if scope.baseline else None
    if scope.chooses:
        design = _as_chosen(loaded, whole, scope)
    elif scope.since is not None:
        design = changed_since(loaded, whole, scope.since, options)
    design = as_listed(design, options)
    for sentence in unlisted_in_words(design):
        warn(sentence)
    if earlier and design.trials:
        design = with_baseline(design, earlier, whole.trials)
    warn_if_too_few(design, warn)
    return CheckPlan(design, earlier)


def _as_chosen(loaded: LoadedConfig, whole: CheckDesign, scope: Scope) -> CheckDesign:
    if whole.own:
        cases, watches = whole.own.questions.cases, whole.own.questions.judged
    else:
        cases, watches = [CheckCase(name, (prompt,), (), ()) for name, prompt, _ in loaded.config.cases.named()], ()
    chosen = scope.chosen(cases, watches)
    design = only_cases(whole, {case.name for case in chosen})
    flags = " and ".join(flag for flag, given in (("--skill", scope.skills), ("--case", scope.cases)) if given)
    said = f"{flags} chose {len(chosen):,} of {plural(len(cases), 'case')}, and the verdict is on those alone."
    return design.with_selection(said)
