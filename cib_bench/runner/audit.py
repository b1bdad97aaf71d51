"""Rebuilds a run's evidence from its protected transcripts, and refuses a folder in which anything was edited."""

from collections.abc import Callable

from msgspec.structs import asdict, replace

from cib_bench.agents.readings import READER_VERSION, follows
from cib_bench.formats import limits
from cib_bench.formats.canonical import sha256
from cib_bench.formats.errors import InputError, Problem
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.files import read_file
from cib_bench.runner.assignments import load_assignments
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.journal import Journal


def rebuild_evidence(folder: RunFolder, warn: Callable[[str], None] = lambda _: None) -> list[EvidenceRow]:
    """The rows as today's log readers give them. `warn` hears of each ending that an earlier reader named wrongly."""
    record = folder.read_sealed_record()
    if record.reader_version > READER_VERSION:
        raise InputError(f"it was made by a later cib-bench ({record.cib_version}); upgrade", str(folder.record))
    if record.gate and sha256(read_file(folder.config)) != record.gate.config_sha256:
        raise InputError("it was edited after the run began", str(folder.config))
    trials, _ = load_assignments(folder.design_file(record))
    journal = Journal(folder, record, folder.read_key(record))

    def rebuild(row: EvidenceRow) -> EvidenceRow:
        for number, attempt in enumerate(row.attempts, 1):
            if attempt.transcript_sha256:
                journal.reread(trials[row.id], number, attempt.transcript_sha256)
        if not row.transcript_sha256:
            return row
        seen = journal.reread(trials[row.id], len(row.attempts) + 1, row.transcript_sha256).seen
        rebuilt = replace(row, **asdict(seen))
        if not follows(row, rebuilt, record.reader_version):
            raise InputError("the row does not follow from its transcript")
        if row.ending != rebuilt.ending:
            warn(f"trial {row.id} is now read as {rebuilt.ending}; {folder.evidence.name} still says {row.ending}")
        return rebuilt

    rows, problems = [], []
    for number, row in folder.sealed_rows():
        try:
            rows.append(rebuild(row))
        except InputError as error:
            problems.append(Problem(str(error), str(folder.evidence), number, row.id))
    if problems:
        raise InputError.of(problems[: limits.PROBLEMS])
    return rows
