"""Submitted evidence in a release: kept whole as a source, and published as sanitized outcome rows."""

import gzip
import io
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import cast, get_args

from msgspec.structs import asdict

from cib_bench.formats.canonical import sha256
from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.outcome import Provenance
from cib_bench.formats.reader import RecordDecoder, clean_bytes, in_memory, source_name
from cib_bench.formats.report import Estimate, RunSummary
from cib_bench.release.card import record_of
from cib_bench.release.store import OUTCOMES, SOURCES
from cib_bench.suites import get_suite
from cib_bench.suites.interface import SuiteReport
from cib_bench.verify.submission import score_submission

EVIDENCE = f"{SOURCES}/evidence"
"""Holds `<provenance>/<digest>.jsonl.gz`."""


@dataclass(frozen=True)
class Submission:
    name: str
    """The file that it came from."""
    content: bytes
    """Its lines as UTF-8 with LF endings, however the file was saved."""
    provenance: Provenance
    report: SuiteReport

    @property
    def run(self) -> RunSummary:
        assert self.report.run is not None  # Bare predictions name no model, and are not taken.
        return self.report.run

    @property
    def suite(self) -> str:
        return self.report.suite

    @property
    def suite_kind(self) -> str:
        return get_suite(self.suite).kind

    @property
    def scores(self) -> dict[str, Estimate]:
        return get_suite(self.suite).scores(self.report)

    @property
    def score(self) -> Estimate:
        """The one that ranks."""
        return next(iter(self.scores.values()))

    @property
    def digest(self) -> str:
        return sha256(self.content)

    @property
    def source_path(self) -> str:
        return f"{EVIDENCE}/{self.provenance}/{self.digest[:16]}.jsonl.gz"

    @property
    def outcomes_path(self) -> str:
        return f"data/{OUTCOMES}/{get_suite(self.suite).qualified(self.split, '_')}/{self.digest[:16]}.jsonl"

    @property
    def split(self) -> str:
        return (self.run.split or "").partition("@")[0]

    def compressed(self) -> bytes:
        buffer = io.BytesIO()
        # Unlike `gzip.compress`, this writes the same header on every system and Python.
        with gzip.GzipFile(fileobj=buffer, mode="wb", mtime=0) as file:
            file.write(self.content)
        return buffer.getvalue()

    def outcomes(self) -> list[object]:
        run, digest, record = self.run, self.digest, record_of(self.outcomes_path)
        return [
            record(
                **asdict(row),
                split=self.split,
                design_sha256=run.design_sha256,
                evidence_sha256=digest,
                provenance=self.provenance,
                agent=run.agent,
                agent_version=run.agent_version,
                backend=run.backend,
                model=run.model,
                reasoning_effort=run.reasoning_effort,
                scripted=run.scripted,
                sandboxed=run.sandboxed,
            )
            for row in self.report.rows
        ]

    def same_run(self, other: "Submission") -> bool:
        mine, theirs = self.run, other.run
        return (mine.run_id, mine.key_sha256) == (theirs.run_id, theirs.key_sha256)


def read_submission(source: Path, designs: Mapping[str, DesignFile], provenance: Provenance) -> Submission:
    """Verify evidence against whichever of `designs`, by digest, it is for. Scripted evidence is always marked so."""
    name = source_name(source)
    content = clean_bytes(source)
    if not content:
        raise InputError("there is no evidence in it", name)
    first = RecordDecoder(EvidenceRow, name)(content.partition(b"\n")[0], 1)
    if first.run.design_sha256 not in designs:
        raise InputError(f"its design, {first.run.design_sha256}, is no split of this release", name, id=first.id)
    # A file is read again, so that errors give its own line numbers. A pipe cannot be.
    again = source if source.is_file() else in_memory(content, name)
    report = score_submission([again], designs[first.run.design_sha256])
    if not report.integrity.passed:
        raise InputError(f"{report.integrity.why_void}, so it is not a result", name)
    return Submission(name, content, "scripted" if first.agent.scripted else provenance, report)


def provenance_of(source_path: str) -> Provenance:
    folder = source_path.removeprefix(f"{EVIDENCE}/").partition("/")[0]
    if folder not in get_args(Provenance):
        raise InputError(f"evidence belongs in one of the folders {', '.join(get_args(Provenance))}", source_path)
    return cast(Provenance, folder)
