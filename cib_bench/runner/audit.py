"""Rebuilds a run's evidence from its protected transcripts, and refuses a folder in which anything was edited."""

from msgspec.structs import asdict, replace

from cib_bench.formats import limits
from cib_bench.formats.canonical import sha256
from cib_bench.formats.errors import InputError, Problem
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.files import read_file
from cib_bench.formats.version import __version__
from cib_bench.runner.assignments import load_assignments
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.journal import Journal


def rebuild_evidence(folder: RunFolder) -> list[EvidenceRow]:
    record = folder.read_sealed_record()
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
        # Another version may read a transcript better, and its reading then stands.
        if rebuilt != row and record.cib_version == __version__:
            raise InputError("the row does not follow from its transcript")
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
