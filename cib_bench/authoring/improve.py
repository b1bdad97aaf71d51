"""Proposes a better description: run the training cases, rewrite once from their failures, and compare once."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, cast

import msgspec
from msgspec import Struct

from cib_bench.authoring.ask import answers_of, described, read_answer, request, requests_design
from cib_bench.authoring.author_page import explained
from cib_bench.authoring.failures import failed_trials
from cib_bench.authoring.frozen_library import FrozenLibrary, changed_from, design_of, frozen_library, redescribed
from cib_bench.authoring.holdout import gain, held_out, sample_of
from cib_bench.authoring.improve_pages import write_description
from cib_bench.authoring.improvement import HeldOut, Improvement, Proposal
from cib_bench.authoring.invocation import Invocation
from cib_bench.check.baseline import harness_faults
from cib_bench.check.design import CheckDesign, check_design, check_options, only_cases
from cib_bench.check.listing import as_listed
from cib_bench.check.neighbours import cases_near, neighbours_of
from cib_bench.check.resuming import Begun, base_of, find_begun, source_files
from cib_bench.check.run import conclude, continue_check, start_check
from cib_bench.check.verdict import retry_advice
from cib_bench.config.load import LoadedConfig, load_config
from cib_bench.formats.canonical import json_document
from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import InputError, SetupError
from cib_bench.formats.files import write_file
from cib_bench.formats.gate import Gate
from cib_bench.formats.limits import DESCRIPTION_CHARS
from cib_bench.formats.money import Cost
from cib_bench.formats.outcome import SUCCESSES, OutcomeRow, WatchOutcome
from cib_bench.formats.reader import read_document
from cib_bench.project.copies import InstalledSkill
from cib_bench.project.library import CheckCase, known_names
from cib_bench.project.own_files import OwnFiles
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.naming import output_folder
from cib_bench.runner.options import Progress, RunOptions, options_in
from cib_bench.runner.resume import as_recorded
from cib_bench.runner.run import Run
from cib_bench.runner.schedule import StopRule
from cib_bench.runner.spending import Spending
from cib_bench.skills.folders import PAGE
from cib_bench.skills.rewriting import with_description
from cib_bench.skills.words import stems
from cib_bench.system.secrets import MASK
from cib_bench.trials.report import Report
from cib_bench.trials.trial import read_trials

_IMPROVEMENTS, _TRAINING, _RESULT = "improvements", "training", "improvement.json"
_SAME_WORDS = 0.6
_NO_SKILLS = "give a folder of skills, or a config with a `library` or a `skill`"
_INSTRUCTIONS = f"""
A coding agent decides whether to open a skill from its name and description alone. The skill below was not opened for
the requests in `missed`, which call for it, and was opened for those in `false_fires`, which do not.

Write a better description. Name the kinds of need that the skill serves, in the words that users say, and do not list
or quote these requests: it will be tested on others. Keep what is right in the present one. Claim nothing that the body
does not do, and take no request from a neighbour; say where the border with one lies, if that helps. Write one
paragraph of plain text, with no angle brackets, of at most {DESCRIPTION_CHARS:,} characters.

Answer with one JSON object and nothing else: {{"description": "..."}}.
"""


class _Rewritten(Struct):
    description: str


def improve(path: Path, name: str | None, flags: Mapping[str, Any], progress: Progress, *, write: bool) -> Improvement:
    begun = find_begun(path, flags, _IMPROVEMENTS, part=_TRAINING, skill=name)
    changed = begun.changed_files() if begun else []
    if begun and (caveat := begun.caveat(changed)):
        progress.warn(caveat)
    found = (begun and _finished(begun, name, flags)) or _propose(path, name, begun, flags, progress)
    found, folder = msgspec.structs.replace(found, changed=changed), Path(found.folder)
    write_file(folder / ".gitignore", b"*\n")
    write_file(folder / _RESULT, json_document(found))
    if write and found.proposal and not found.proposal.harms:
        proposal = found.proposal
        copies = write_description(path, Path(proposal.path), proposal.old, proposal.new, kept_in=folder / _RESULT)
        found = msgspec.structs.replace(found, written=True, copies=list(map(str, copies)))
        write_file(folder / _RESULT, json_document(found))
    return found


def _propose(
    path: Path, name: str | None, begun: Begun | None, flags: Mapping[str, Any], progress: Progress
) -> Improvement:
    if begun:
        return _Improver.resumed(begun, flags, progress).propose(name)
    loaded = load_config(path)
    if not (loaded.config.instruction.library or loaded.config.instruction.skill):
        raise InputError(_NO_SKILLS, str(path))
    options = check_options(loaded, flags)
    with output_folder(options, _IMPROVEMENTS, loaded.config.name) as folder:
        return _Improver.afresh(path, loaded, replace(options, output_dir=folder), progress, name).propose(name)


def _library_of_today(begun: Begun) -> tuple[CheckDesign, set[str]]:
    """Return the design and the held-out cases for an improvement that an earlier cib-bench began, and did not freeze.

    Raise if its training cases or the descriptions have changed since.
    """
    loaded = load_config(begun.config)
    design, trained = check_design(loaded, lambda _: None), read_trials(begun.run.design)[0]
    if not design.own:
        raise InputError(_NO_SKILLS, str(begun.config))
    if changed := changed_from(trained, design.own):
        cause = f"an earlier cib-bench began it, so it needs these as they were: {', '.join(changed)}"
        raise InputError(cause, str(begun.run.folder.path.parent))
    held = held_out(design.own.questions.cases, loaded.config.execution.seed)
    return design, held.difference(trial.case_id for trial in trained)


def _finished(begun: Begun, name: str | None, flags: Mapping[str, Any]) -> Improvement | None:
    """The stored result, if there is one, with the paths of today. Accepting it needs no agent."""
    folder = begun.run.folder.path.parent
    if not (folder / _RESULT).exists() or not begun.has_model_of(flags):
        return None
    found = read_document(folder / _RESULT, Improvement)
    if proposal := found.proposal:
        if begun.sources:
            stored = read_document(_library_file(begun.run.folder), FrozenLibrary)
            sources = {skill.name: (begun.base / skill.source).resolve() for skill in stored.skills}
        else:
            own = check_design(load_config(begun.config), lambda _: None).own
            sources = {skill.name: skill.source for skill in (own.skills if own else ())}
        if proposal.skill not in sources or name not in (None, proposal.skill):
            return None
        proposal = msgspec.structs.replace(proposal, path=str(sources[proposal.skill] / PAGE))
    return msgspec.structs.replace(found, folder=str(folder), proposal=proposal, written=False)


class _Improver:
    def __init__(
        self,
        design: CheckDesign,
        held: set[str],
        options: RunOptions,
        progress: Progress,
        start_training: Callable[[CheckDesign, RunOptions, Spending], Run],
    ) -> None:
        self._design, self._options, self._progress, self._start_training = design, options, progress, start_training
        self._spending = Spending(options.max_cost_usd, design.gate.max_tokens)
        self.folder = Path(cast(Path, options.output_dir))
        self.own = cast(OwnFiles, design.own)
        run = {trial.case_id for trial in design.trials}
        self._cases = {case.name: case for case in self.own.questions.cases if case.name in run}
        self.held_out = held
        self.reports: list[Report] = []
        self._undescribed: set[str] = set()
        """The skills that failed in training with only their names sent."""

    @classmethod
    def afresh(
        cls, path: Path, loaded: LoadedConfig, options: RunOptions, progress: Progress, skill: str | None
    ) -> Self:
        design = as_listed(check_design(loaded, progress.warn), options)
        design = only_cases(design, {trial.case_id for trial in design.trials if not trial.question.fault})
        if not design.trials:
            raise InputError("no case can be run, and `cib check` says why", str(path))
        held = held_out(cast(OwnFiles, design.own).questions.cases, loaded.config.execution.seed)

        def extra_files(folder: RunFolder) -> dict[Path, bytes]:
            library = json_document(frozen_library(design, held, base_of(path)))
            names = {name for trial in design.trials for name in trial.attachment_names()}  # Held-out cases' too.
            workspaces = {folder.workspaces / name: design.file.attachment(name) for name in names}
            sources = source_files(folder, path, loaded, design.own, skill=skill)
            return {**sources, **workspaces, _library_file(folder): library}

        def start(training: CheckDesign, options: RunOptions, spending: Spending) -> Run:
            return start_check(training, options, progress, extra_files, spending)

        return cls(design, held, options, progress, start)

    @classmethod
    def resumed(cls, begun: Begun, flags: Mapping[str, Any], progress: Progress) -> Self:
        folder = begun.run.folder
        gate = msgspec.structs.replace(cast(Gate, begun.run.record.gate), max_tokens=begun.limits().max_tokens)
        if begun.sources:
            stored = read_document(_library_file(folder), FrozenLibrary)
            design, held = design_of(stored, gate, folder.workspaces, begun.base), set(stored.held_out)
        else:
            design, held = _library_of_today(begun)

        def start(_: CheckDesign, options: RunOptions, spending: Spending) -> Run:
            return continue_check(begun.run, gate, options, progress, spending)

        options = replace(begun.options(flags), output_dir=folder.path.parent)
        return cls(design, held, options, progress, start)

    def propose(self, name: str | None) -> Improvement:
        skills = self.candidates(name)
        training = set(self._cases) - self.held_out
        if name and self.own.library:
            training &= self._cases_near(name)
        rows = self.train(training)
        failures = {skill.name: self.failures_of(skill.name, rows) for skill in skills}
        worst = most_failed(failures, self._undescribed)
        proposal = None
        if skill := next((each for each in skills if each.name == worst), None):
            # Raise before the rewrite is paid for if the page cannot be rewritten.
            with_description(skill.page, "A trial run.", str(skill.source / PAGE))
            proposal = self.compare(skill, self.rewrite(skill, *failures[skill.name]), rows)
        return Improvement(
            folder=str(self.folder),
            training_cases=len(training),
            proposal=proposal,
            written=False,
            scripted=self._options.scripted,
            cost=Cost.of(row.cost_usd for report in self.reports for row in report.rows),
        )

    def candidates(self, name: str | None) -> list[InstalledSkill]:
        own = self.own
        skills = (
            [skill for skill in own.skills if skill.name in own.questions.judged] if own.library else own.skills[:1]
        )
        names = [skill.name for skill in skills]
        chosen = known_names([name], names, "--skill", self._design.file.path) if name else ()
        return [skill for skill in skills if not chosen or skill.name in chosen]

    def train(self, names: Collection[str]) -> list[WatchOutcome]:
        """Run the named cases as a check, whose control trial keeps a broken set-up from being blamed on a skill."""
        self._progress.note(f"Running the training cases; {len(self.held_out):,} others are held out")
        run = self._start_training(only_cases(self._design, names, in_full=True), self._in(_TRAINING), self._spending)
        self._options = as_recorded(self._options, run.record)
        asked = Invocation.of(run).from_here(run.folder.path, options_in(self._options))
        report = cast(Report, explained(conclude(run, self._progress), asked).report)
        if report.decision and report.decision.verdict == "invalid" and not report.counts.skipped:
            raise SetupError(report.decision.headline, "Put that right first. `cib doctor` examines the set-up.")
        offers = (offer for trial in failed_trials(run, report) for offer in trial.offers)
        self._undescribed = {offer.name for offer in offers if offer.sent == "name_only"}
        # The request for a rewrite is made of these results, so they must not change when the command is resumed.
        retried = run.open_to_retry()
        return self._rows(report, [row for row in report.rows if row.id in retried], "training trials")

    def failures_of(self, name: str, rows: Sequence[WatchOutcome]) -> tuple[list[CheckCase], list[CheckCase]]:
        """The cases that the skill missed, and those in which it fired wrongly."""
        wrong = [row for row in rows if row.judged and row.outcome not in SUCCESSES]
        if self.own.library:
            missed = [row for row in wrong if name in row.expected and name not in row.fired]
            fired = [row for row in wrong if name in row.unwanted]
        else:
            missed, fired = ([row for row in wrong if row.expect == expect] for expect in ("use", "avoid"))
        first, second = (
            [self._cases[each] for each in sorted({row.case_id for row in kind})] for kind in (missed, fired)
        )
        return first, second

    def rewrite(self, skill: InstalledSkill, missed: list[CheckCase], false_fires: list[CheckCase]) -> str:
        self._progress.note(f"Asking for a new description of {skill.name}")
        facts = {
            "task": "rewrite the description",
            "skill": described(skill, with_body=True),
            "neighbours": [described(each) for each in self._neighbours(skill, self._rows_so_far())],
            "missed": ["\n\n".join(case.turns) for case in missed],
            "false_fires": ["\n\n".join(case.turns) for case in false_fires],
        }
        answers = answers_of(self._start("rewrite", requests_design({skill.name: request(_INSTRUCTIONS, facts)})))
        self.reports.append(answers.report)
        if answers.faults:
            raise SetupError(f"the model gave no description: {answers.faults[skill.name]}", "Try again with --resume.")
        description = " ".join(read_answer(answers.texts[skill.name], _Rewritten).description.split())
        if (
            not 0 < len(description) <= DESCRIPTION_CHARS
            or not description.isprintable()
            or set(description) & set("<>")
        ):
            cause = f"is empty, is over {DESCRIPTION_CHARS:,} characters, or is not plain text without angle brackets"
            raise InputError(f"the model's description {cause}; run the command again for another")
        if MASK in description:
            raise InputError("the model's description holds a masked secret; run the command again for another")
        return description

    def compare(self, skill: InstalledSkill, description: str, training: Sequence[WatchOutcome]) -> Proposal:
        """Run the old description and the new. Both are run afresh, since the training results chose the skill."""
        name, rivals = skill.name, {each.name for each in self._neighbours(skill, training)}
        near = self._cases_near(name, description) if self.own.library else set(self._cases)
        near |= {case.name for case in self._cases.values() if not rivals.isdisjoint(case.expected)}
        theirs = {each for each in near if self.own.library and self._is_anothers(self._cases[each], name)}
        ours = (near - theirs) & self.held_out
        # A wider description may also fire in a training case that calls for no skill.
        guarded = theirs | {each for each in near - ours if not self._cases[each].expected}
        design = self._design
        if stored := self._stored_design("old"):  # The two sides must differ in the description alone.
            design = design._replace(file=stored._replace(checksum=None), trials=read_trials(stored, archives=True)[0])
            ours, guarded = (each.intersection(trial.case_id for trial in design.trials) for each in (ours, guarded))
        rewritten = redescribed(design, skill, description)
        old, new = (self._run(*each, ours | guarded) for each in (("old", design), ("new", rewritten)))

        # A case with a trial that cannot be judged has no pair. A new false fire in it is still a loss.
        unpaired = ours.intersection(row.case_id for row in (*old, *new) if not row.judged)
        ours, guarded = ours - unpaired, guarded | unpaired
        effect, before, after = gain(old, new, ours), sample_of(old, ours), sample_of(new, ours)
        fired_before = {case.name for case in self.failures_of(name, old)[1]}
        lost: dict[str, list[str]] = {}
        for case in self.failures_of(name, new)[1]:
            if case.name in guarded - fired_before:
                lost.setdefault(case.expected[0] if case.expected else name, []).append(case.name)
        return Proposal(
            skill=name,
            path=str(skill.source / PAGE),
            old=skill.description,
            new=description,
            training_failures=sum(map(len, self.failures_of(name, training))),
            held_out=HeldOut(
                cases=len(ours),
                trials=after.trials.total(),
                old_right=before.successes.total(),
                new_right=after.successes.total(),
                difference=effect.value,
                low=effect.low,
                high=effect.high,
            ),
            other_cases=len(guarded),
            lost=lost,
            overlaps=self._overlaps(skill, self._rows_so_far()),
        )

    def _cases_near(self, name: str, description: str = "") -> set[str]:
        """Return the cases near the skill, but for other skills' negatives, in which it may fire or not."""
        near = (case for each in cases_near(name, self.own, description) if (case := self._cases.get(each)))
        return {case.name for case in near if case.expected or case.avoided is None or name in case.avoided}

    def _run(self, label: str, design: CheckDesign, names: Collection[str]) -> list[WatchOutcome]:
        if not names:
            return []
        self._progress.note(f"Running the held-out cases and the neighbours' with the {label} description")
        run = self._start(label, only_cases(design, names).file, stop=self._spending)
        report = cast(Report, run.score())
        return self._rows(report, harness_faults(run, report), f"trials with the {label} description")

    def _start(self, part: str, design: DesignFile, stop: StopRule | None = None) -> Run:
        """Run one part in a folder of its own. A part that was begun goes on with its stored design."""
        design = self._stored_design(part) or design
        return Run.start(design, self._in(part), self._progress, stop=stop, spending=self._spending)

    def _stored_design(self, part: str) -> DesignFile | None:
        is_begun = self._options.resume and RunFolder(self.folder / part).record.exists()
        return Run.open(self.folder / part).design if is_begun else None

    def _neighbours(self, skill: InstalledSkill, rows: Sequence[WatchOutcome]) -> list[InstalledSkill]:
        """Return the skills with like words, and those that the agent did confuse it with."""
        confused = {name for row in rows if skill.name in row.expected for name in row.unwanted}
        confused |= {name for row in rows if skill.name in row.unwanted for name in row.expected}
        confused |= {each.name for each in neighbours_of(skill.name, self.own)}
        return [each for each in self.own.skills if each.name in confused]

    def _overlaps(self, skill: InstalledSkill, rows: Sequence[WatchOutcome]) -> list[str]:
        """Return the neighbours that both take its cases and lose cases to it, or have much the same words."""
        took = {(thief, victim) for row in rows for thief in row.unwanted for victim in row.expected}
        words = set(stems(skill.description))

        def overlaps(other: InstalledSkill) -> bool:
            theirs = set(stems(other.description))
            mutual = {(skill.name, other.name), (other.name, skill.name)} <= took
            return mutual or len(words & theirs) > _SAME_WORDS * len(words | theirs)

        return [other.name for other in self._neighbours(skill, rows) if overlaps(other)]

    @staticmethod
    def _is_anothers(case: CheckCase, name: str) -> bool:
        return bool(case.expected) and name not in case.expected

    def _rows(self, report: Report, failed: Sequence[OutcomeRow], trials: str) -> list[WatchOutcome]:
        """The rows of a run, which is refused if any trial `failed` or was skipped."""
        if skipped := report.counts.skipped:
            raise SetupError(f"the token cap stopped {skipped:,} of the {trials}", "Raise max_tokens, and --resume.")
        if failed:
            cause = f"the harness failed in {len(failed):,} of the {trials} ({failed[0].reason})"
            raise SetupError(cause, retry_advice(failed))
        self.reports.append(report)
        return cast(list[WatchOutcome], report.rows)

    def _rows_so_far(self) -> list[WatchOutcome]:
        return [cast(WatchOutcome, row) for report in self.reports for row in report.rows]

    def _in(self, part: str) -> RunOptions:
        return replace(self._options, output_dir=self.folder / part)


def most_failed(failures: Mapping[str, Sequence[Sequence[CheckCase]]], undescribed: Collection[str]) -> str | None:
    """Return the skill to rewrite, given each one's misses and false fires. None if none failed.

    A victim goes before its thief, since a vague description is the usual cause of a theft.
    """
    failing = [name for name in failures if any(failures[name])]
    failing.sort(key=lambda name: [-len(kind) for kind in failures[name]])
    described_ones = [name for name in failing if name not in undescribed]
    if failing and not described_ones:
        cause = f"the agent has no room for the description of {failing[0]}, and lists it by name alone"
        raise InputError(f"{cause}, so no rewrite can help. Install fewer skills, or shorten their descriptions")
    return next(iter(described_ones), None)


def _library_file(training: RunFolder) -> Path:
    return training.protected / "library.json"
