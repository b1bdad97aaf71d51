"""An evaluation's finished trials, read whole from their transcripts, and the further runs that it needs."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from cib_bench.agents import adapter_type
from cib_bench.authoring.evaluation.record import case_files_of
from cib_bench.formats.canonical import json_lines, sha256
from cib_bench.formats.design import CHECK_SUITE, CheckRow, DesignFile
from cib_bench.formats.evidence import MODELS_ENDINGS, EvidenceRow, Observation, Transcript
from cib_bench.formats.outcome import OutcomeRow
from cib_bench.formats.workspace import Watch
from cib_bench.runner.observing import SkillList
from cib_bench.runner.options import Progress
from cib_bench.runner.run import Run
from cib_bench.trials.events import TextFinder, find_events, passages_of
from cib_bench.trials.pages import Pages, PageText
from cib_bench.trials.report import Report
from cib_bench.trials.trial import Trial, read_trials


class Finished(NamedTuple):
    """One trial that has its evidence."""

    trial: Trial
    outcome: OutcomeRow
    evidence: EvidenceRow
    run: Run

    @property
    def is_cut(self) -> bool:
        """Whether a limit ended it with the model at work. To drop such a trial would hide a loss."""
        ending = self.evidence.ending
        return self.outcome.delivered and (
            ending == "window" or (ending in MODELS_ENDINGS and not self.evidence.blameless)
        )

    @property
    def can_be_graded(self) -> bool:
        return self.is_cut or (
            self.evidence.ending == "completed" and self.outcome.reason in (None, "broke_rule", "search_limit")
        )

    def transcript(self) -> Transcript:
        row = self.evidence
        stored = self.run.folder.transcripts.load(row.id, len(row.attempts) + 1, row.transcript_sha256)
        assert stored is not None
        return stored[0]

    def whole(self, transcript: Transcript) -> Observation:
        """Evidence cuts long texts."""
        return adapter_type(self.evidence.agent.backend).reader.read(transcript).seen

    def lacks_description(self, skill: str, seen: Observation) -> bool:
        """Whether the agent listed the skill by its name alone."""
        listing = adapter_type(self.evidence.agent.backend).listed_skills(seen.delivered)
        listed = SkillList(listing).find(next((w for w in self.trial.workspace.watches if w.name == skill), None))
        return listed is not None and not listed.description

    def has_event(self, kind: str, name: str) -> bool:
        return any((event.kind, event.name) == (kind, name) for event in self.evidence.events or ())


def finished_trials(run: Run, progress: Progress) -> Iterator[Finished]:
    """A run that was only opened is rebuilt from its transcripts, which catches edits."""
    report = run.score(from_transcripts=not run.options, warn=progress.warn)
    assert isinstance(report, Report)
    trials = {trial.id: trial for trial in read_trials(run.design, archives=True)[0]}
    outcomes = {row.id: row for row in report.rows}
    return (Finished(trials[row.id], outcomes[row.id], row, run) for _, row in run.folder.sealed_rows())


def read_answers(answers: Mapping[str, str], trial: Trial, seen: Observation) -> bool:
    """Whether the model was shown a case file, by the rule for any document."""
    watches = {name: Watch(name=name, kind="document", paths=(name,)) for name in answers}
    pages = _pages(tuple(answers.items()), tuple(case_files_of(trial).items()))
    passages = [each for each in passages_of(trial.question, seen) or () if each.step]
    return any(
        each.kind == "opened" for each in find_events(passages, lambda: TextFinder(watches, pages, lambda _: ()))
    )


@lru_cache(maxsize=1)
def _pages(answers: tuple[tuple[str, str], ...], own: tuple[tuple[str, bytes], ...]) -> Pages:
    """A case file may spell out the case's `own` files, and a read of one of those is no read of it."""
    texts: list[tuple[str | None, str, str]] = [(name, name, text) for name, text in answers]
    texts += [(None, path, content.decode(errors="replace")) for path, content in own]
    return Pages(page for watch, path, text in texts for page in PageText.forms(watch, path, "", text))


class FurtherRuns:
    """The runs in one folder of an evaluation's. A row that any of them has is not run again."""

    def __init__(self, run: Run, name: str, progress: Progress) -> None:
        self._run, self._folder, self._progress = run, run.folder.protected / name, progress
        self.finished: dict[str, Finished] = {}

    def ensure(self, rows: Sequence[CheckRow], attachments: Mapping[str, bytes] | Path, note: str) -> None:
        """Give each of the rows a place in `finished`. `note` says why they are run."""

        def missing() -> list[CheckRow]:
            return [row for row in rows if row.id not in self.finished]

        for record in sorted(self._folder.glob("*/run.json")) if missing() else ():
            stored = Run.open(record.parent)
            if not {row.id for row in missing()}.isdisjoint(row.id for row in stored.design.load_as(CheckRow)[0]):
                is_done = not (self._run.options and stored.has_trials_left(skipped=True))
                design = stored.design.held()._replace(attachments=stored.folder.workspaces)
                self._take(record.parent, design, is_done=is_done)
        if missing():
            if self._run.options:
                self._progress.note(note)
            content = json_lines(missing())
            design = DesignFile(self._folder, content=content, suite=CHECK_SUITE, attachments=attachments)
            self._take(self._folder / sha256(content)[:12], design, is_done=False)

    def _take(self, path: Path, design: DesignFile, *, is_done: bool) -> None:
        run = self._run
        further = (Run.open(run.folder.path) if is_done else run).beside(path, design, self._progress, run.spending)
        for each in finished_trials(further, self._progress):
            self.finished[each.trial.id] = each
            if run.spending:
                run.spending.record(each.evidence)
