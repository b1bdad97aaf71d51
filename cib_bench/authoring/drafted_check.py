"""`cib check --draft`: cases for the skills that have none, then the check. And the price of that, beforehand."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from cib_bench.authoring.draft import CASES_OF_A_SKILL, DEFAULT_FILE, draft, untested
from cib_bench.check.design import as_a_case, check_design, check_options
from cib_bench.check.estimate import CostEstimate
from cib_bench.check.pricing import price_trials
from cib_bench.check.resuming import find_begun
from cib_bench.check.run import CHECKS, is_finished
from cib_bench.check.scope import Scope
from cib_bench.config.load import load_config
from cib_bench.config.records import Config
from cib_bench.formats.errors import CibError, CostCapError, InputError
from cib_bench.project.library import NoCasesError, find_library, require_cases
from cib_bench.report.parts import cost_in_words
from cib_bench.report.wording import dollars, plural
from cib_bench.runner.options import Progress


class DraftingOffer(Struct, frozen=True, kw_only=True):
    """What `cib check --draft --dry-run --json` prints."""

    format: Literal["cib-draft-estimate/1"] = "cib-draft-estimate/1"
    skills: int
    trials: int
    estimate: CostEstimate | None
    """Of the draft and the check together. Null if the agent cannot be started here."""

    def __str__(self) -> str:
        found, price = self.estimate, "an unknown price; --price gives a model's"
        if found and found.low_usd is not None and found.high_usd is not None:
            price = f"{dollars(found.low_usd)} to {dollars(found.high_usd)} on {found.model}"
        writes = f"Your agent writes {CASES_OF_A_SKILL} cases for each of {plural(self.skills, 'skill')}"
        return f"{writes}, and the check runs {plural(self.trials, 'trial')}, for {price}."


def draft_first(config: Path, flags: Mapping[str, Any], scope: Scope, progress: Progress) -> Mapping[str, Any]:
    """Write the cases, and return the flags for the check, whose cost cap is what the draft has left of it."""
    begun = find_begun(config, flags, CHECKS.name, **scope.arguments())
    # New cases would need a new check, and a folder that has a run takes no other.
    if begun and (flags.get("output_dir") or not is_finished(begun.run)):
        return flags
    loaded = scope.applied(load_config(config))
    _require_draftable(config, loaded.config, flags, scope)
    with suppress(NoCasesError):  # Any other fault would stop the check, once the cases had been paid for.
        require_cases(find_library(loaded, lambda _: None), loaded.path.parent)
    base = (config if config.is_dir() else config.parent) / DEFAULT_FILE
    names = (base if number == 1 else base.with_stem(f"{base.stem}-{number}") for number in count(1))
    own_flags = {name: value for name, value in flags.items() if name not in ("output_dir", "run_id")}
    found = draft(config, next(name for name in names if not name.exists()), own_flags, progress, scope)
    if not found.file:
        return flags
    wrote = f"Wrote {plural(len(found.cases), 'model-written case')} to {found.file}"
    progress.note(f"{wrote}. Cost: {cost_in_words(found.cost, found.scripted)}")
    cap, spent = check_options(loaded, flags).max_cost_usd, found.cost.usd or 0
    if cap and spent >= cap:
        cause = f"{dollars(spent)} is spent on the cases, and --max-cost-usd is {cap:g}"
        raise CostCapError(cause, "The cases are kept. Raise the cap, and check again.")
    return {**flags, "max_cost_usd": cap - spent} if cap else flags


def drafting_offer(config: Path, flags: Mapping[str, Any], scope: Scope) -> DraftingOffer | None:
    """What `--draft` would do. None if it has nothing to do, or cannot be used with this config."""
    try:
        loaded = scope.applied(load_config(config))
        _require_draftable(config, loaded.config, flags, scope)
        design = check_design(loaded, lambda _: None, need_cases=False)
        skills = untested(design.own, scope) if design.own else []
    except InputError:
        return None
    if not (skills and design.desks):
        return None
    new = len(skills) * CASES_OF_A_SKILL * loaded.config.execution.repetitions
    trials = [*[as_a_case(design.desks[0], loaded)] * new, *([] if scope.skills else design.trials)]
    options, estimate = check_options(loaded, flags), None
    with suppress(CibError):
        estimate = price_trials(trials, options, requests=len(skills))
    return DraftingOffer(skills=len(skills), trials=len(trials), estimate=estimate)


def _require_draftable(config: Path, written: Config, flags: Mapping[str, Any], scope: Scope) -> None:
    """Before anything is paid for, the check must be sure to read the cases that are written."""
    base = config if config.is_dir() else config.parent
    if not any((base / folder).resolve() == base.resolve() for folder in written.instruction.library):
        raise InputError("--draft needs a folder of skills, or a config that lies in its `library`", str(config))
    if written.cases.file or any(written.cases.listed()):
        raise InputError("this config names its own cases, so --draft cannot add any; use `cib draft`", str(config))
    if scope.cases or scope.since is not None or "shard" in flags:
        raise InputError("--draft takes no --case, --changed-since or --shard; use `cib draft` first")
