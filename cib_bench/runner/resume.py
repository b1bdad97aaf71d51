"""Opens a stored run again: refuses one that was edited or is not the same, and says which rows stand."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import UNSET
from msgspec.structs import asdict, replace

from cib_bench.agents import BACKENDS
from cib_bench.agents.model_names import same_model
from cib_bench.agents.reader import READER_VERSION
from cib_bench.formats import limits
from cib_bench.formats.canonical import json_lines, sha256
from cib_bench.formats.errors import InputError, Problem
from cib_bench.formats.evidence import Agent, EvidenceRow
from cib_bench.formats.files import read_file, write_file
from cib_bench.formats.gate import Gate
from cib_bench.formats.run_record import RunRecord
from cib_bench.formats.workspace import split_place
from cib_bench.runner.agent_setup import EFFORT_UNSET
from cib_bench.runner.defaults import backend_of
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.journal import Journal
from cib_bench.runner.kinds import load_assignments
from cib_bench.runner.options import RunOptions, sampling_in
from cib_bench.suites.interface import Assignment
from cib_bench.trials.trial import Trial, archived


def latest_run(parent: Path, prefix: str, design_sha256: str, options: RunOptions) -> Path | None:
    """The run that the same command last began in its default place.

    An unfinished run of another design is returned too, so that a changed design is refused and not begun afresh.
    """
    ranked = []
    for folder in map(RunFolder, parent.glob(f"{prefix}-[0-9]*")):
        with suppress(InputError):
            record = folder.read_record()
            same_design = record.design_sha256 == design_sha256
            if record.shard == options.shard and not record.parent and (same_design or not folder.outcomes.exists()):
                is_like = (*likeness(record, options), record.agent.backend == backend_of(options))
                ranked.append((same_design, *is_like, folder.record.stat().st_mtime, folder.path))
    return max(ranked)[-1] if ranked else None


def likeness(record: RunRecord, options: RunOptions) -> tuple[bool, bool]:
    """Whether the run has the model, and the backend, that the options ask for."""
    agent, scripted = record.agent, "mock" if options.provider == "mock" else options.scripted
    same_name = scripted == "mock" or same_model(options.model or agent.model, agent.model)
    is_same = agent.scripted == scripted and same_name and sampling_in(agent) == sampling_in(options)
    return is_same, options.backend in (None, agent.backend)


def as_recorded(options: RunOptions, record: RunRecord) -> RunOptions:
    """The options with the run's own backend, model and effort wherever they name none.

    Defaults follow the user's settings and the agent's version, which may have changed since the run began.
    """
    agent = record.agent
    if agent.backend not in BACKENDS or options.backend not in (None, agent.backend):
        return options
    effort = options.reasoning_effort or recorded_effort(agent)
    return dataclasses.replace(
        options, backend=agent.backend, model=options.model or agent.model, reasoning_effort=effort
    )


def recorded_effort(agent: Agent) -> str | None:
    """Return the option that gives the run's own effort again, whatever the user has set since."""
    return agent.reasoning_effort or (EFFORT_UNSET if agent.backend in BACKENDS else None)


def record_to_resume(
    folder: RunFolder, now: RunRecord, trials: Mapping[str, Assignment], *, same_key: bool
) -> RunRecord:
    """The record that the folder's run began with, if `now` describes the same run."""
    began, cause = folder.read_sealed_record(), None
    if not now.split and began.design_sha256 != now.design_sha256 and (files := changed_files(folder, began, trials)):
        cause = f"the design has changed in {', '.join(files[:5])}"
    else:
        require_same(folder, began, now)
    if not cause and began.parent != now.parent:
        cause = f"the parent was {began.parent!r}, and is now {now.parent!r}"
    if not cause and same_key and began.key_sha256 != now.key_sha256:
        cause = "the key has changed"
    if cause:
        raise InputError(f"this is not the same run: {cause}", str(folder.path))
    return began


def require_same(folder: RunFolder, began: RunRecord, now: RunRecord) -> None:
    """Raise if what is measured has changed. Jobs, retries, timeouts, caps and why cases were chosen may change."""

    # An earlier cib-bench recorded an alias, such as `sonnet`, where this one records the model's full name.
    if began.agent.model.partition("[")[0].isalpha() and same_model(began.agent.model, now.agent.model):
        now = replace(now, agent=replace(now.agent, model=began.agent.model))

    def identity(record: RunRecord) -> dict[str, object]:
        agent = {f"agent's {name.replace('_', ' ')}": value for name, value in asdict(record.agent).items()}
        return {"design": record.design_sha256, **agent, "shard": record.shard, "check": _measured(record.gate)}

    for (name, before), after in zip(identity(began).items(), identity(now).values(), strict=True):
        if before != after:
            change = "has changed" if name == "check" else f"was {_spelled(before)}, and is now {_spelled(after)}"
            fix = "; give --agent-bin that version to go on" if name == "agent's version" else ""
            raise InputError(f"this is not the same run: the {name} {change}{fix}", str(folder.path))


def same_gate(first: Gate | None, second: Gate | None) -> bool:
    return _measured(first) == _measured(second)


def _measured(gate: Gate | None) -> Gate | None:
    return gate and replace(gate, config_sha256="", stop_early=False, max_tokens=None, selection=())


def _spelled(value: object) -> str:
    return "not set" if value is UNSET else repr(value)


def changed_files(folder: RunFolder, began: RunRecord, trials: Mapping[str, Assignment]) -> list[str]:
    """Return the workspace files in which a design differs from the one that the run began with."""
    before = _contents(load_assignments(folder.design_file(began))[0].values())
    return sorted({path for path, _ in before ^ _contents(trials.values())})


def _contents(trials: Iterable[Assignment]) -> set[tuple[str, str]]:
    """Return the path and the digest of each file in the trials' archives."""
    archives = {trial.archive for trial in trials if isinstance(trial, Trial)}
    return {(split_place(path)[1], sha256(content)) for archive in archives for path, content, _ in archived(archive)}


def standing_rows(journal: Journal, trials: Mapping[str, Assignment], rows: list[EvidenceRow]) -> list[EvidenceRow]:
    """The rows that get no other try. A timeout gets one only where a silent endpoint made the whole run void."""
    void = journal.is_void(trials, rows)
    return [
        row
        for row in rows
        if not journal.may_repeat(trials[row.id], row) or (row.ending == "trial_timeout" and not void)
    ]


def kept_rows(journal: Journal, trials: Mapping[str, Assignment]) -> list[EvidenceRow]:
    """Take out of a run's evidence the rows whose trials are to be tried again, and return the rest."""
    journal.folder.mend()
    rows = list(journal.folder.evidence_rows())
    kept = standing_rows(journal, trials, rows)
    if len(kept) < len(rows):
        journal.folder.forget_results()
        journal.folder.seal(kept)
        write_file(journal.folder.evidence, json_lines(kept))
    return kept


def rebuild_evidence(folder: RunFolder, warn: Callable[[str], None] = lambda _: None) -> list[EvidenceRow]:
    """Return the rows as today's log readers give them. `warn` is told once if that changes any ending.

    What an older reader wrote cannot be told from an edit. Neither does harm, since today's reading replaces it.
    """
    record = folder.read_sealed_record()
    if record.reader_version > READER_VERSION:
        raise InputError(f"it was made by a later cib-bench ({record.cib_version}); upgrade", str(folder.record))
    if record.gate and sha256(read_file(folder.config)) != record.gate.config_sha256:
        raise InputError("it was edited after the run began", str(folder.config))
    trials, _ = load_assignments(folder.design_file(record))
    journal = Journal(folder, record, folder.read_key(record))
    corrected: list[str] = []

    def rebuild(row: EvidenceRow) -> EvidenceRow:
        for number, attempt in enumerate(row.attempts, 1):
            if attempt.transcript_sha256:
                journal.reread(trials[row.id], number, attempt.transcript_sha256)
        if not row.transcript_sha256:
            return row
        seen = journal.reread(trials[row.id], len(row.attempts) + 1, row.transcript_sha256).seen
        rebuilt = replace(row, **asdict(seen))
        if record.reader_version == READER_VERSION and rebuilt != row:
            raise InputError("the row does not follow from its transcript")
        if row.ending != rebuilt.ending:
            corrected.append(f"{row.id}, from {row.ending} to {rebuilt.ending}")
        return rebuilt

    rows, problems = [], []
    for number, row in folder.sealed_rows():
        try:
            rows.append(rebuild(row))
        except InputError as error:
            problems.append(Problem(str(error), str(folder.evidence), number, row.id))
    if problems:
        raise InputError.of(problems[: limits.PROBLEMS])
    if corrected:
        warn(
            f"cib-bench {record.cib_version} made this run, so its transcripts were read again. That changed the "
            f"ending of {len(corrected)} of {len(rows)} trials, such as {corrected[0]}. The stored rows are unchanged"
        )
    return rows
