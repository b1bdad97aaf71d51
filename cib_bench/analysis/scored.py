"""The scored trials of one run, from its folder, its evidence or its outcomes. Nothing here writes."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple, cast

from msgspec import Struct

from cib_bench.analysis.designs import own_design, published_design
from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.gate import Gate
from cib_bench.formats.outcome import (
    ConductOutcome,
    OutcomeRow,
    PublishedConductOutcome,
    PublishedOutcome,
    PublishedWatchOutcome,
    WatchOutcome,
)
from cib_bench.formats.reader import RecordDecoder, Source, clean_bytes, in_memory, raw_text, read_lines, source_name
from cib_bench.release.store import Release
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.run import Run
from cib_bench.suites import SUITES, get_suite, recognized
from cib_bench.suites.interface import SuiteReport
from cib_bench.trials.report import Report, timed_out
from cib_bench.verify.decoders import NULL, Keys
from cib_bench.verify.opening import OpenedFile, open_submission
from cib_bench.verify.submission import score_submission

_OUTCOME_RECORDS: dict[tuple[bool, str], type[OutcomeRow]] = {
    (False, ""): OutcomeRow,
    (False, "fired"): WatchOutcome,
    (False, "kept"): ConductOutcome,
    (True, ""): PublishedOutcome,
    (True, "fired"): PublishedWatchOutcome,
    (True, "kept"): PublishedConductOutcome,
}
"""By whether a row is published, and by the key that only its kind has."""


class Origin(Struct, frozen=True, kw_only=True):
    """Where the trials come from. What the input does not say is null."""

    measured: Literal["real_model", "scripted", "unknown"]
    rescored: bool
    """False for an outcomes file, whose scores are taken as written."""
    model: str | None = None
    agent: str | None = None
    scripted: str | None = None
    sandboxed: bool | None = None
    split: str | None = None
    run_id: str | None = None
    design_sha256: str | None = None
    design_trials: int | None = None
    evidence_sha256: str | None = None
    provenance: str | None = None


class ScoredRun(NamedTuple):
    """The scored trials of one run."""

    origin: Origin
    rows: list[OutcomeRow]
    study_timed_out: bool


class Rescored(NamedTuple):
    """A verified submission of any suite, with what it was scored against."""

    source: str
    report: SuiteReport
    design: DesignFile
    gate: Gate | None


def rescore(path: Path, design: DesignFile | None = None, *, release: str | None = None) -> Rescored:
    """A run's folder, evidence or predictions. A file's design is `design`, or else it is looked for."""
    if not path.is_dir():
        return _rescore_file(open_submission(os.fspath(path)), path, design, release)
    if not RunFolder(path).record.exists() and (files := sorted(path.glob("*.jsonl*"))):
        raise InputError(f"not a run's folder; name one file in it, such as {files[0].name}", str(path))
    run = Run.open(path)
    return Rescored(str(path), run.score(), run.design, run.record.gate)


def _rescore_file(file: OpenedFile, path: Path, design: DesignFile | None, release: str | None) -> Rescored:
    if not file.first_line:
        raise InputError("it is empty", file.name)
    design = design or own_design(file, Release.open(release))
    if not file.heading.is_prediction:
        first = RecordDecoder(EvidenceRow, file.name)(file.first_line, file.first_number)
        design = design.version(first.run.design_sha256)
    design = design if design.path.is_file() else design.held()
    report = score_submission([file], design)
    return Rescored(file.name, report, design, _gate_beside(RunFolder(path.parent), report))


def open_scored(
    path: Path, design: DesignFile | None = None, *, release: str | None = None, submission: str | None = None
) -> ScoredRun:
    """A folder or evidence is rescored. `design` is for evidence, and `submission` for published outcomes."""
    if path.is_dir():
        _refuse(path, "a run's folder", design, submission)
        return _trials(rescore(path))

    name, opened = source_name(os.fspath(path)), _reopener(path)
    number, first = next(read_lines(opened()), (0, b""))
    row = Keys.of(first)
    _require_arms(raw_text(row.suite), name)
    if design and (design.content is not None or design.path.is_file()):
        _require_arms(recognized(design).suite, name)
    if row.is_evidence:
        _refuse(path, "evidence", None, submission)
        return _trials(_rescore_file(open_submission(opened()), path, design, release))
    if row.format_name == "cib-outcome":
        _refuse(path, "an outcomes file", design, None)
        return _outcomes(opened(), path, release, submission)
    cause = "neither evidence nor outcomes, which have one JSON row on each line" if first else "it is empty"
    raise InputError(f"{cause}; give a run's folder, an evidence file or an outcomes file", name, number)


def _require_arms(suite: str | None, name: str) -> None:
    """Raise if the suite's reports have no arms and directions, which are what is analysed."""
    if suite in SUITES and not issubclass(get_suite(suite).report_record, Report):
        cause = f"only runs of an agent can be analysed, and this is of the {suite} suite"
        raise InputError(f"{cause}; `cib verify` and `cib compare` take it", name)


def _gate_beside(folder: RunFolder, report: SuiteReport) -> Gate | None:
    """Return the gate of the run that the evidence lies in, if it is that run's. Evidence itself names none."""
    if not report.run or not folder.record.is_file():
        return None
    record = folder.read_record()
    return record.gate if record.key_sha256 == report.run.key_sha256 else None


def _refuse(path: Path, what: str, design: DesignFile | None, submission: str | None) -> None:
    if design is not None:
        raise InputError(f"--split and --design are for an evidence file, and this is {what}", str(path))
    if submission is not None:
        raise InputError(f"--submission is for published outcomes, and this is {what}", str(path))


def _reopener(path: Path) -> Callable[[], Source]:
    """Return what opens the source again: a file itself, so that errors give its lines, or a copy of a pipe."""
    source = os.fspath(path)
    if path.is_file() and source != "-":
        return lambda: source
    content = clean_bytes(source)
    return lambda: in_memory(content, source_name(source))


def _trials(rescored: Rescored) -> ScoredRun:
    _require_arms(rescored.report.suite, rescored.source)
    report = cast(Report, rescored.report)
    run = report.run
    origin = Origin(
        measured="real_model" if run.scripted is None else "scripted",
        rescored=True,
        model=run.model,
        agent=run.agent,
        scripted=run.scripted,
        sandboxed=run.sandboxed,
        split=run.split,
        run_id=run.run_id,
        design_sha256=run.design_sha256,
        design_trials=run.trial_count,
    )
    return ScoredRun(origin, report.rows, report.integrity.study_timed_out)


def _outcomes(source: Source, path: Path, release: str | None, wanted: str | None) -> ScoredRun:
    name = source_name(source)
    decoders = {kind: RecordDecoder(record, name) for kind, record in _OUTCOME_RECORDS.items()}
    submissions: dict[str, dict[str, OutcomeRow]] = {}
    for number, line in read_lines(source):
        keys = Keys.of(line)
        own_key = next((key for key in ("fired", "kept") if getattr(keys, key) != NULL), "")
        row = decoders[keys.evidence_sha256 != NULL, own_key](line, number)
        known = submissions.setdefault(getattr(row, "evidence_sha256", ""), {})
        if row.id in known:
            raise InputError("repeated id: an earlier row has it, and runs are never pooled", name, number, row.id)
        known[row.id] = row

    chosen = [rows for digest, rows in submissions.items() if digest.startswith(wanted or "")]
    if len(chosen) != 1:
        listed = ", ".join(_describe(digest, rows) for digest, rows in submissions.items())
        if chosen:
            raise InputError(f"submissions are never pooled; choose one with --submission: {listed}", name)
        raise InputError(f"no submission starts with {wanted!r}; it has {listed}", name)
    rows = list(chosen[0].values())
    origin = Origin(measured="unknown", rescored=False)
    if isinstance(rows[0], PublishedOutcome):
        origin = _published_origin(rows, name, release)
    elif run := _run_beside(RunFolder(path.parent), rows):
        return run._replace(rows=rows)
    return ScoredRun(origin, rows, timed_out(rows))


def _describe(digest: str, rows: dict[str, OutcomeRow]) -> str:
    first = next(iter(rows.values()))
    return (
        f"{digest[:16]} ({first.model}, {first.split})" if isinstance(first, PublishedOutcome) else "unpublished rows"
    )


def _published_origin(rows: list[OutcomeRow], name: str, release: str | None) -> Origin:
    first = rows[0]
    assert isinstance(first, PublishedOutcome)
    for field in PublishedOutcome.__struct_fields__[len(OutcomeRow.__struct_fields__) :]:
        if len({getattr(row, field) for row in rows}) > 1:
            raise InputError(f"mixed runs: the rows of one submission differ in `{field}`", name)
    if first.provenance == "scripted" and first.scripted is None:
        raise InputError("`provenance` is scripted, but `scripted` names no policy", name)
    design = published_design(first.design_sha256, Release.open(release))
    return Origin(
        measured="real_model" if first.scripted is None else "scripted",
        rescored=False,
        model=first.model,
        agent=first.agent,
        scripted=first.scripted,
        sandboxed=first.sandboxed,
        split=first.split,
        design_sha256=first.design_sha256,
        design_trials=len(design.load_as(design.agent_record())[0]) if design else None,
        evidence_sha256=first.evidence_sha256,
        provenance=first.provenance,
    )


def _run_beside(folder: RunFolder, rows: list[OutcomeRow]) -> ScoredRun | None:
    """Return the run that the outcomes lie in, if they are really its own. Outcomes themselves name no model."""
    try:
        run = _trials(rescore(folder.path))
    except InputError:
        return None
    return run if set(rows) <= set(run.rows) else None
