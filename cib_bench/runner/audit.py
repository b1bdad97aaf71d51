"""Rebuilds a run's evidence from its protected transcripts, and refuses a folder in which anything was edited."""

from msgspec.structs import asdict, replace

from cib_bench.agents import adapter_type
from cib_bench.formats import limits
from cib_bench.formats.canonical import json_lines, sha256
from cib_bench.formats.design_file import DesignFile
from cib_bench.formats.errors import InputError, Problem
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.reader import RecordDecoder, read_lines
from cib_bench.formats.version import __version__
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.redact import observe
from cib_bench.suites.routing.tokens import derive_tokens


def rebuild_evidence(folder: RunFolder) -> bytes:
    record, seals = folder.read_record(), folder.seals()
    if sha256(folder.read(folder.record)) not in seals:
        raise InputError("it was edited after the run began", str(folder.record))
    if record.gate and sha256(folder.read(folder.config)) != record.gate.config_sha256:
        raise InputError("it was edited after the run began", str(folder.config))
    design = {row.id: row for row in DesignFile(folder.design, checksum=record.design_sha256).load()[0]}
    key, adapter = folder.read_key(record), adapter_type(record.agent.backend)

    def rebuild(row: EvidenceRow) -> EvidenceRow:
        for digest in filter(None, (attempt.transcript_sha256 for attempt in row.attempts)):
            folder.read_transcript(digest)
        if not row.transcript_sha256:
            return row
        tokens = derive_tokens(key, record.design_sha256, row.id)
        seen = observe(adapter, folder.read_transcript(row.transcript_sha256), design[row.id], tokens)
        rebuilt = replace(row, **asdict(seen))
        # Another version may read a transcript better, and its reading then stands.
        if rebuilt != row and record.cib_version == __version__:
            raise InputError("the row does not follow from its transcript")
        return rebuilt

    name = str(folder.evidence)
    decode = RecordDecoder(EvidenceRow, name)
    rows, problems = [], []
    for number, line in read_lines(folder.evidence):
        row = decode(line, number)
        try:
            if sha256(line) not in seals:
                raise InputError("the row was edited after its trial ended")
            rows.append(rebuild(row))
        except InputError as error:
            problems.append(Problem(str(error), name, number, row.id))
    if problems:
        raise InputError.of(problems[: limits.PROBLEMS])
    return json_lines(rows)
