"""A run, from a frozen design to its report: begin or resume it, give every trial a row, score it, and write it up."""

import re
import secrets
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import msgspec

from cib_bench.agents.reader import READER_VERSION
from cib_bench.formats.canonical import json_document_pieces, json_lines, sha256
from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import CibError, InputError
from cib_bench.formats.evidence import EvidenceRow, shard_of
from cib_bench.formats.files import read_file, write_file
from cib_bench.formats.gate import Gate
from cib_bench.formats.money import Cost
from cib_bench.formats.reader import Source, in_memory, read_records
from cib_bench.formats.run_record import RunRecord, utc_now
from cib_bench.formats.text import decode_text, read_bytes
from cib_bench.formats.version import __version__
from cib_bench.report.html import render_html
from cib_bench.report.markdown import render_markdown
from cib_bench.report.parts import cost_in_words
from cib_bench.report.view import Facts, Text, View
from cib_bench.report.wording import plural
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.journal import Journal
from cib_bench.runner.kinds import load_assignments, trial_kind
from cib_bench.runner.naming import name_run
from cib_bench.runner.options import Progress, RunOptions, optional_path
from cib_bench.runner.resume import (
    as_recorded,
    kept_rows,
    rebuild_evidence,
    record_to_resume,
    recorded_effort,
    require_same,
    standing_rows,
)
from cib_bench.runner.schedule import Schedule, StopRule
from cib_bench.runner.spending import Spending, price_for, require_price
from cib_bench.suites import get_suite
from cib_bench.suites.interface import Assignment, SuiteReport
from cib_bench.trials.trial import Trial
from cib_bench.verify.submission import score_submission

_KEY_FILE_BYTES = 4096
_SHORTEST_KEY = 32
_UNFINISHED = "the run is not finished; repeat its command with --resume"


class Conclusion(NamedTuple):
    """How a run or a check came out."""

    folder: Path | None
    """None if nothing could be written."""
    report: SuiteReport | None
    """None for a shard, and for a check that left nothing to score."""
    view: View
    """For the console. It may show local paths and prompts."""
    summary: object
    """For `--json`."""
    exit_code: int
    error: CibError | KeyboardInterrupt | None = None
    """What kept a check from a verdict. Its message may be private, so no file holds it."""
    judged: "tuple[tuple[Run, SuiteReport], ...]" = ()
    """Of a check with a verdict: any control trial's run and then its own, each with its report."""


class _Outcome(msgspec.Struct):
    id: str
    outcome: str


class Parent(NamedTuple):
    """The run that a recovery carries on."""

    run: "Run"
    standing: list[EvidenceRow]


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    record: RunRecord
    options: RunOptions | None = None
    """Those that its trials were just run with. None for a run that was only opened."""
    spending: Spending | None = None
    other_shards: tuple["Run", ...] = ()

    @classmethod
    def open(cls, path: Path, results_to: Path | None = None) -> Self:
        """Open a stored run. With `results_to`, the run's own folder is left as it is."""
        folder = RunFolder(path, results_to)
        return cls(folder, folder.read_record())

    def with_shards(self, paths: Sequence[Path]) -> Self:
        """The whole run, of which this is one shard. The verifier makes sure that they belong together."""

        def check_of(run: Run) -> Gate | None:
            """Return its gate without the cap, or the selection, which also names stray files such as a log."""
            return run.record.gate and msgspec.structs.replace(run.record.gate, selection=(), max_tokens=None)

        others = tuple(map(Run.open, paths))
        if other := next((each for each in others if check_of(each) != check_of(self)), None):
            raise InputError(f"its check is not that of {self.folder.path}", str(other.folder.path))
        return replace(self, other_shards=others)

    @property
    def shards(self) -> tuple["Run", ...]:
        return self, *self.other_shards

    @classmethod
    def start(
        cls,
        design: DesignFile,
        options: RunOptions,
        progress: Progress,
        *,
        gate: Gate | None = None,
        extra_files: Callable[[RunFolder], Mapping[Path, bytes]] = lambda _: {},
        differences: Sequence[str] = (),
        stop: StopRule | None = None,
        parent: Parent | None = None,
        spending: Spending | None = None,
    ) -> Self:
        """Run every trial that has no row yet.

        `extra_files` are written before a new run counts as begun. Runs that share a cap share their `spending`.
        """
        spending = spending or Spending(options.max_cost_usd, gate.max_tokens if gate else None)
        design, kind = design.held(), trial_kind(design.suite)
        assigned, digest = load_assignments(design)
        trials = _in_shard(assigned.values(), options.shard, design)
        key_file = optional_path(options.key_file)
        given_key = parent.run.key() if parent else key_file and _read_key(key_file)
        key = given_key or secrets.token_bytes(32)
        run_id, path = name_run(design, digest, options, key)
        if options.resume and RunFolder(path).record.exists():
            options = as_recorded(options, RunFolder(path).read_record())
        options = replace(
            options, project=options.project or (parent.run.folder if parent else RunFolder(path)).read_project()
        )
        private = [path, *filter(None, [key_file, parent and parent.run.folder.path])]
        with (
            kind.open(options, design, trials.values(), private, progress.warn) as executor,
            RunFolder.claim(path, resume=options.resume) as folder,
        ):
            checks_a_skill = gate and any(trial.question.in_skill for trial in cast(Iterable[Trial], trials.values()))
            price, price_source = price_for(options, executor.agent.model)
            timeouts = options.timeouts(sum(map(_timed_turns, trials.values())))
            record = RunRecord(
                format="cib-run/1",
                run_id=run_id,
                shard=options.shard,
                execution=secrets.token_hex(8),
                parent=parent.run.record.run_id if parent else None,
                created_at=utc_now(),
                cib_version=__version__,
                reader_version=READER_VERSION,
                suite=design.suite,
                split=design.split,
                design_sha256=digest,
                trial_count=len(trials),
                key_sha256=sha256(key),
                agent=executor.agent,
                jobs=options.jobs,
                retries=options.retries,
                timeouts=timeouts,
                cloud_config=executor.cloud_config,
                price=price,
                price_source=price_source,
                gate=gate,
                warnings=tuple(executor.everyday_warnings()) if checks_a_skill else (),
                differences=parent.run.record.differences if parent else tuple(differences),
            )
            if resuming := folder.record.exists():
                record = record_to_resume(folder, record, trials, same_key=bool(given_key))
                key = folder.read_key(record)
                if options.price and options.price != record.price:
                    progress.warn("the price that was given is not used: a run keeps the price that it began with")
            require_price(options, record.agent, record.price)
            if parent:
                require_same(parent.run.folder, parent.run.record, record)
            if kind.has_preflight:
                progress.note(f"Checking {record.agent.name} {record.agent.version} with no model call")
            for warning in [*executor.preflight(list(trials.values()), options.jobs), *record.warnings]:
                progress.warn(warning)
            journal = Journal(folder, record, key)
            if not resuming:
                if design.path.is_file() and not design.path.stat().st_mode & 0o077:
                    path.chmod(0o700)  # The folder gets a copy of the design, which its owner keeps private.
                files = {**_attachments(design, assigned.values(), folder), **extra_files(folder)}
                files |= {folder.project: folder.project_note(options.project)} if options.project else {}
                folder.begin(record, key, design.content or b"", lambda: _fill(journal, files, parent))
            for row in kept_rows(journal, trials) if resuming else folder.evidence_rows():
                del trials[row.id]
                spending.record(row)
                if stop:
                    stop.record(row)
            if not record.agent.scripted:
                progress.note(f"Reaching the model through {executor.route}")
            progress.begin(record, len(trials), options.jobs)
            schedule = Schedule(executor, journal, options, timeouts, progress, stop, spending)
            _run_all(schedule, list(trials.values()), path, progress)
        return cls(folder, record, as_recorded(options, record), spending)

    def beside(self, path: Path, design: DesignFile, progress: Progress, stop: StopRule | None = None) -> "Run":
        """A further run that this one needs, with its options and cap. If this one was only opened, so is that."""
        if not self.options:
            further = Run.open(path) if RunFolder(path).record.exists() else None
            if not further or sum(1 for _ in further.folder.sealed_rows()) < further.record.trial_count:
                raise InputError(_UNFINISHED, str(self.folder.path))
            return further
        options = replace(self.options, output_dir=path, resume=True, key_file=None, shard="1/1")
        return Run.start(design, options, progress, stop=stop, spending=self.spending)

    def cost_facts(self, cost: Cost) -> Facts:
        """Return the console's line on cost. An unknown cost is told only as the trials end, when that can help."""
        agent, source = self.record.agent, self.record.price_source
        no_price = f"no price is known for {agent.model}; --price gives one"
        if get_suite(self.record.suite).kind == "chat":  # Its own view has the cost.
            is_told = source or (cost.usd is None and self.options and not agent.scripted)
            return Facts([("Price", source or no_price)] if is_told else [])
        if cost.usd is not None:
            return Facts([("Cost", cost_in_words(cost, agent.scripted) + (f" ({source})" if source else ""))])
        why = "the endpoint reports no usage" if source else no_price
        return Facts([("Cost", f"unknown: {why}")] if self.options and not agent.scripted else [])

    @property
    def design(self) -> DesignFile:
        return self.folder.design_file(self.record)

    def key(self) -> bytes:
        return self.folder.read_key(self.record)

    def score(self, *, from_transcripts: bool = False, warn: Callable[[str], None] = lambda _: None) -> SuiteReport:
        """Score the run from its evidence, as anyone else would, or from its transcripts, which catches edits."""

        def evidence(folder: RunFolder) -> Source:
            if not from_transcripts:
                return folder.evidence
            return in_memory(json_lines(rebuild_evidence(folder, warn)), str(folder.evidence))

        return score_submission([evidence(shard.folder) for shard in self.shards], self.design)

    def write(self, report: SuiteReport, view: View) -> None:
        """Write the outcomes, and the report as JSON, Markdown and HTML."""
        write_file(self.folder.outcomes, json_lines(report.rows))
        write_file(self.folder.report / "report.json", json_document_pieces(report))
        write_file(self.folder.report / "report.md", render_markdown(view).encode())
        write_file(self.folder.report / "report.html", render_html(view).encode())

    def conclude(self, progress: Progress) -> Conclusion:
        """Score and write a run that has no gate. One that was only opened is rebuilt from its transcripts."""
        if self.options and self.record.shard != "1/1":
            return self._conclude_shard()
        report = self.score(from_transcripts=not self.options, warn=progress.warn)
        if not self.options and (changed := self._scored_otherwise(report)):
            progress.warn(f"{plural(changed, 'trial')} had another outcome when it was stored; see CHANGELOG.md")
        view = get_suite(self.record.suite).view(report)
        self.write(report, view)
        files = Facts([("Evidence", str(self.folder.evidence)), ("Report", str(self.folder.report / "report.html"))])
        view = view.plus(self.cost_facts(report.cost), files)
        return Conclusion(self.folder.path, report, view, report, 0 if report.integrity.passed else 2)

    def _scored_otherwise(self, report: SuiteReport) -> int:
        """Count the trials whose stored outcome is not today's, as after a correction of the scorer."""
        now = {row.id: _Outcome(row.id, row.outcome) for row in report.rows}
        with suppress(InputError):  # The file is only ever written again, so it may be damaged or gone.
            return sum(now.get(row.id, row) != row for row in read_records(self.folder.outcomes, _Outcome))
        return 0

    def recover(
        self, flags: Mapping[str, Any], progress: Progress, stop: StopRule | None = None, gate: Gate | None = None
    ) -> "Run | None":
        """Repeat this run's harness failures in a new, linked run, if it has any.

        `flags` beat its own options. `gate` is its own, with today's limits.
        """
        record, rows = self.record, rebuild_evidence(self.folder)
        if len(rows) < record.trial_count:
            raise InputError(_UNFINISHED, str(self.folder.path))
        options = RunOptions(**{**self._options_to_recover(), **flags})
        options = replace(options, shard=record.shard, key_file=self.folder.key)
        standing = self._standing(rows)
        failures = len({row.id for row in rows if row.ending != "skipped"}.difference(row.id for row in standing))
        for further in (self.folder.control, *map(RunFolder, self.folder.repeats.glob("*"))):
            failures += sum(row.blameless for row in further.evidence_rows()) if further.record.exists() else 0
        # A shard is always carried over, since it verifies only with the other shards' recoveries.
        if not failures and record.shard == "1/1":
            return None
        parent = Parent(self, standing)
        return Run.start(self.design, options, progress, gate=gate or record.gate, stop=stop, parent=parent)

    def open_to_retry(self) -> set[str]:
        """The ids of the trials that `--resume` would run again."""
        rows = list(self.folder.evidence_rows())
        return {row.id for row in rows}.difference(row.id for row in self._standing(rows))

    def has_trials_left(self, *, skipped: bool) -> bool:
        """Whether `--resume` would run any trial. Those that were skipped count only with `skipped`."""
        if not read_file(self.folder.evidence).endswith(b"\n"):  # It has no row, or a kill tore the last.
            return True
        rows = list(self.folder.evidence_rows())
        again = self.open_to_retry().difference(row.id for row in rows if row.ending == "skipped" and not skipped)
        return len(rows) < self.record.trial_count or bool(again)

    def _options_to_recover(self) -> dict[str, Any]:
        record, given, place = self.record, self.folder.path, self.folder.path.resolve()
        return {
            "run_id": f"{record.run_id[:118]}-recovered",
            "output_dir": (given if given.name == place.name else place).with_name(f"{place.name}-recovered"),
            **trial_kind(record.suite).options_for(record.agent),
            "model": record.agent.model,
            "reasoning_effort": recorded_effort(record.agent),
            "jobs": record.jobs,
            "retries": record.retries,
            "price": record.price,
            "trial_timeout_seconds": record.timeouts.trial_seconds,
        }

    def _conclude_shard(self) -> Conclusion:
        record, rows = self.record, self.folder.evidence_rows()
        # A small shard may hold only cases that fail unrun or meet a limit, and those are a part of the verdict.
        if self._journal().is_void(load_assignments(self.design)[0], rows) and self.has_trials_left(skipped=False):
            cause = "the shard timed out, was stopped or completed no trial; use --resume"
            raise InputError(cause, str(self.folder.path))
        if not self.folder.outcomes.exists():  # A check that was stopped left an `invalid` result, now untrue.
            self.folder.forget_results()
        scripted = f" (scripted: {record.agent.scripted})" if record.agent.scripted else ""
        said = [
            f"Shard {record.shard} of the run {record.run_id} is done{scripted}.",
            "It has no verdict by itself: give the folders of all the shards to `cib report`."
            if record.gate
            else "It is scored with the others: give the folders of all the shards to `cib verify`.",
        ]
        view = View([Text(said), Facts([("Evidence", str(self.folder.evidence))])])
        return Conclusion(self.folder.path, None, view, record, 0)

    def _standing(self, rows: list[EvidenceRow]) -> list[EvidenceRow]:
        return standing_rows(self._journal(), load_assignments(self.design)[0], rows)

    def _journal(self) -> Journal:
        return Journal(self.folder, self.record, self.key())


def _attachments(design: DesignFile, trials: Iterable[Assignment], folder: RunFolder) -> dict[Path, bytes]:
    """Return the files that the trials name. A shard keeps all, since its copy of the design must open whole."""
    names = {name for trial in trials if isinstance(trial, Trial) for name in trial.attachment_names()}
    return {folder.workspaces / name: design.attachment(name) for name in names}


def _fill(journal: Journal, extra_files: Mapping[Path, bytes], parent: Parent | None) -> None:
    """Give a new run's folder its extra files, and all that it takes over from its parent."""
    new = journal.folder
    for path, content in extra_files.items():
        write_file(path, content)
    if not parent:
        return
    old = parent.run.folder
    # The repeats of a case get no second chance either.
    for kept in (old.transcripts.folder, old.baseline, old.repeats):
        if kept.exists():
            shutil.copytree(kept, new.path / kept.relative_to(old.path), dirs_exist_ok=True)
    for source in (old.config, old.sources, old.control_design):
        if source.exists():
            write_file(new.path / source.relative_to(old.path), source.read_bytes())
    if old.control.record.exists():  # The control trial gets no second chance either.
        shutil.copytree(old.control.path, new.control.path, dirs_exist_ok=True)
    carried = [msgspec.structs.replace(row, run=journal.run) for row in parent.standing]
    new.seal(carried)
    write_file(new.evidence, json_lines(carried))


def _run_all(schedule: Schedule, trials: list[Assignment], path: Path, progress: Progress) -> None:
    try:
        schedule.run(trials)
    except BaseException:
        progress.end()
        progress.note(f"Finished trials are safe in {path}. To go on, repeat the command with --resume.")
        raise
    progress.end()
    if cause := schedule.breaker.cause:
        progress.note(f"Stopped: {cause}. Put that right, then repeat the command with --resume.")


def _in_shard(trials: Iterable[Assignment], shard: str, design: DesignFile) -> dict[str, Assignment]:
    ours = {trial.id: trial for trial in trials if shard_of(trial.order, shard) == shard}
    if not ours:
        raise InputError(f"shard {shard} has no trial; use fewer shards", str(design.path))
    return ours


def _read_key(path: Path) -> bytes:
    """Read a key file. Hex digits are the key itself. Any other secret is hashed, so that evidence hides its text."""
    secret = decode_text(read_bytes(path, _KEY_FILE_BYTES), str(path)).strip()
    if len(secret) < _SHORTEST_KEY:
        raise InputError(
            f"a key needs at least {_SHORTEST_KEY} characters; make one with `openssl rand -hex 32`", str(path)
        )
    return bytes.fromhex(secret if re.fullmatch("[0-9a-fA-F]{64}", secret) else sha256(secret.encode()))


def _timed_turns(trial: Assignment) -> int:
    """Count the time limits that a trial gets. Each turn of a task is real work, and has one to itself."""
    return len(trial.turns) if isinstance(trial, Trial) and trial.question.task else 1
