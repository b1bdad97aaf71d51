"""The Python API. The command line is a thin layer over it."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import cib_bench.check  # noqa: F401 (if it were loaded later, the package would take the place of the function)
from cib_bench.analysis.designs import folder_design, named_split, own_design
from cib_bench.formats.design import DEFAULT_SUITE, DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.gate import Decision
from cib_bench.formats.reader import Source, in_memory, read_records
from cib_bench.release.store import Release, find_split, with_release_workspaces
from cib_bench.suites import get_suite, recognized
from cib_bench.trials.report import Report
from cib_bench.verify.opening import open_submission
from cib_bench.verify.submission import score_submission

if TYPE_CHECKING:
    from datasets import Dataset

    from cib_bench.check.scan import Scan
    from cib_bench.formats.evaluation import Evaluation, SkillEffect
    from cib_bench.suites.single_turn.report import TaskReport

OptionalPath = str | os.PathLike[str] | None


class RunResult(NamedTuple):
    folder: Path
    report: "Report | TaskReport | None"
    """None for a shard, which is scored only together with the others."""


class CheckOutcome(NamedTuple):
    folder: Path
    decision: Decision
    report: Report | None
    """None if `changed_since` left nothing to run."""
    warnings: list[str]

    @property
    def passed(self) -> bool:
        return self.decision.verdict == "pass"

    def __bool__(self) -> bool:
        """So that `assert cib_bench.check(".")` cannot pass for a check that did not."""
        return self.passed

    def __repr__(self) -> str:
        return f"<{self.decision.verdict.upper()}: {self.decision.headline} See {self.folder}>"


class EvaluationOutcome(NamedTuple):
    folder: Path
    result: "Evaluation"
    warnings: list[str]

    @property
    def skills(self) -> "list[SkillEffect]":
        return self.result.skills

    def __bool__(self) -> bool:
        """Whether the command would exit 0."""
        return not self.result.exit_code

    def __repr__(self) -> str:
        return f"<{self.result.headline} See {self.folder}>"


def verify(
    evidence: Source | Sequence[Source],
    split: str | None = None,
    *,
    suite: str | None = None,
    design: OptionalPath = None,
    release: OptionalPath = None,
    engine: str | None = None,
) -> "Report | TaskReport":
    """Score evidence, or a single-turn suite's predictions, against a published `split` or a `design` file.

    `evidence` is a path, an open binary file or a run's folder, or a list of them that together hold one run.
    With neither `split` nor `design`, the submission itself tells which it is for. So it does for `suite`.
    `release` is the folder of a downloaded release, to use in place of the installed one.
    `engine` executes the lifecycle suite's reconfiguration answers: `python` (the default) or `cordis`.
    Raises `InputError`, and gives no partial score, unless it is complete and consistent with the design.
    """
    given = list(evidence) if isinstance(evidence, Sequence) and not isinstance(evidence, str) else [evidence]
    folder = next(filter(None, map(_as_folder, given)), None)
    if not given:
        raise InputError("give at least one file or folder to verify")
    first, *others = map(_evidence_in, given)
    opened = open_submission(first)
    if split is None and design is None:
        chosen = folder_design(folder, Release.open(release)) if folder else own_design(opened, Release.open(release))
    elif split is not None and design is None and not suite:
        chosen = named_split(opened, split, Release.open(release))
    else:
        chosen = choose_design(split, suite, design, release)
    scorer = get_suite(chosen.suite)
    if design is not None:
        _check_first_row(chosen, scorer.record_in(chosen))
    if suite and suite != chosen.suite:
        raise InputError(f"the design is of the {chosen.suite} suite, not of {suite!r}", str(chosen.path))
    with scorer.with_engine(engine) if engine else nullcontext(scorer) as scorer:
        return cast("Report | TaskReport", score_submission([opened, *others], chosen, scorer))


def run(
    split: str | None = None,
    *,
    suite: str | None = None,
    design: OptionalPath = None,
    release: OptionalPath = None,
    limit: int | None = None,
    **options: Any,
) -> RunResult:
    """Execute a published `split` or a `design` file, and return the run's folder and its report.

    `options` are the flags of `cib run`, such as `model="..."`, `jobs=8` or `scripted="logic"`.
    `suite` is by default `routing`. With a `provider` and no split or design, the run is of hierarchy's `core`.
    For a single-turn suite, `respond=` may be any function from a list of chat messages to the reply's text.
    """
    # Imported here, so that verifying never pays for the runner.
    from cib_bench.runner.options import Progress, RunOptions
    from cib_bench.runner.run import Run
    from cib_bench.study.sample import sampled

    chosen, progress = design_to_run(split, suite, design, release, options.get("provider")), Progress()
    started = Run.start(chosen if limit is None else sampled(chosen, limit), RunOptions(**options), progress)
    return RunResult(started.folder.path, cast("Report | TaskReport | None", started.conclude(progress).report))


def check(
    config: str | os.PathLike[str] = "cib.yaml",
    *,
    baseline: OptionalPath = None,
    changed_since: str | None = None,
    skill: str | Sequence[str] = (),
    case: str | Sequence[str] = (),
    repetitions: int | None = None,
    window: int | None = None,
    **options: Any,
) -> CheckOutcome:
    """Check a config, or a folder of skills. `options` are the flags of `cib check`, such as `scripted="keyword"`.

    A missed threshold is a result. Whatever keeps the check from running raises `InputError` or `SetupError`.
    """
    from cib_bench.authoring.author_page import explained
    from cib_bench.authoring.invocation import Invocation
    from cib_bench.check.run import run_check
    from cib_bench.check.scope import Scope
    from cib_bench.runner.options import Progress, optional_path

    if options.get("shard", "1/1") != "1/1":
        raise InputError("a shard has no verdict; run it with `cib check --shard`")
    progress = Progress()
    scope = Scope(optional_path(baseline), changed_since, _several(skill), _several(case), repetitions, window)
    concluded = explained(run_check(Path(config), options, progress, scope), Invocation.given(Path(config), options))
    if concluded.error:
        raise concluded.error
    report = cast(Report | None, concluded.report)
    assert concluded.folder is not None
    return CheckOutcome(concluded.folder, cast(Decision, concluded.summary), report, progress.warnings)


def evaluate(
    config: str | os.PathLike[str] = "cib.yaml",
    *,
    skill: str | Sequence[str] = (),
    case: str | Sequence[str] = (),
    against: str | None = None,
    repetitions: int | None = None,
    **options: Any,
) -> EvaluationOutcome:
    """Run each output case with its skill and without it. `options` are the flags of `cib eval`.

    A skill that hurts is a result. Whatever keeps the evaluation from running raises `InputError` or `SetupError`.
    """
    from cib_bench.authoring.evaluation.run import evaluate as run_evaluation
    from cib_bench.check.scope import Scope
    from cib_bench.runner.options import Progress

    progress, scope = Progress(), Scope(skills=_several(skill), cases=_several(case), repetitions=repetitions)
    concluded = run_evaluation(Path(config), options, progress, scope, against)
    return EvaluationOutcome(cast(Path, concluded.folder), cast("Evaluation", concluded.summary), progress.warnings)


def scan(*paths: str | os.PathLike[str], backends: Sequence[str] = (), **options: Any) -> "Scan":
    """The skills and cases in folders, configs or case files, and what each agent is sent. No model is called.

    With no `backends`, each agent that is installed is asked. `options` are flags of `cib check`, such as `model`.
    """
    from cib_bench.check.scan import scan as scan_paths

    return scan_paths([Path(path) for path in paths or ["."]], backends, options)


def load_split(
    split: str,
    config: str = "routing",
    *,
    release: OptionalPath = None,
    repo: str | None = None,
    revision: str | None = None,
) -> "Dataset":
    """A checksum-verified split of a config: a suite, `workspaces` or `outcomes` (published results).

    It comes from the installed release, from the folder `release`, or from the Hub repository `repo` at `revision`.
    Raises `InputError` for an unknown name or a damaged file, and `SetupError` if the Hub cannot be used.
    """
    from cib_bench.release.dataset import load_dataset_split

    return load_dataset_split(split, config, release, repo, revision)


def _several(given: str | Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _as_folder(source: Source) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) and source != "-" and os.path.isdir(source) else None


def _evidence_in(source: Source) -> Source:
    if not (folder := _as_folder(source)):
        return source
    from cib_bench.runner.folder import RunFolder

    if not (evidence := RunFolder(folder).evidence).exists():
        raise InputError(f"not a run's folder: it has no {evidence.name}", str(folder))
    return evidence


def _check_first_row(design: DesignFile, record: type) -> None:
    """A damaged task file is taken for a design of the default suite, and good predictions would then get the blame."""
    name = os.fspath(design.path)
    if next(read_records(design.path if design.content is None else in_memory(design.content, name), record), None):
        return
    raise InputError("the design has no rows", name)


def design_to_run(
    split: str | None, suite: str | None, design: OptionalPath, release: OptionalPath, provider: str | None
) -> DesignFile:
    """The command of benchmark-instruction-hierarchy names a provider and no tasks, since it has one set of them."""
    if provider and split is None and design is None and suite in (None, "hierarchy"):
        return find_split("core", "hierarchy", release)
    if split is None and design is None:
        splits = ", ".join(Release.open(release).splits(get_suite(suite or DEFAULT_SUITE).name))
        raise InputError(f"give either a split or a design file; the splits are {splits}")
    return choose_design(split, suite, design, release)


def choose_design(split: str | None, suite: str | None, design: OptionalPath, release: OptionalPath) -> DesignFile:
    if design is not None and split is None:
        return with_release_workspaces(recognized(DesignFile(Path(design))), release)
    if split is not None and design is None:
        return find_split(split, suite or DEFAULT_SUITE, release)
    raise InputError("give either a split or a design file (--split or --design)")
