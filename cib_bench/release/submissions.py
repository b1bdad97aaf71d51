"""Submitted evidence in a release: kept whole as a source, and published as sanitized outcome rows."""

import gzip
import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self, cast, get_args

from msgspec import UNSET
from msgspec.structs import asdict

from cib_bench.formats.canonical import sha256
from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.outcome import Provenance
from cib_bench.formats.reader import Source, clean_bytes, conforming_lines, in_memory, read_records, source_name
from cib_bench.formats.report import RunSummary
from cib_bench.release.card import record_of
from cib_bench.release.store import OUTCOMES, SOURCES
from cib_bench.runner.folder import RunFolder
from cib_bench.suites import get_suite
from cib_bench.suites.interface import SuiteReport
from cib_bench.verify.decoders import EvidenceDecoder
from cib_bench.verify.opening import open_submission
from cib_bench.verify.submission import score_submission

EVIDENCE = f"{SOURCES}/evidence"
"""Holds `<provenance>/<digest>.jsonl.gz`."""


class SourceFile(NamedTuple):
    """A file that is given to a build, read once."""

    name: str
    content: bytes
    """Its lines as UTF-8 with LF endings, however the file was saved."""
    path: Path

    @classmethod
    def read(cls, path: Path) -> Self:
        """A run's folder stands for its evidence. Nothing else in the folder is read."""
        if path.is_dir():
            folder = RunFolder(path)
            if not folder.evidence.is_file():
                raise InputError(f"not a run's folder: it has no {folder.evidence.name}", os.fspath(path))
            path = folder.evidence
        return cls(source_name(path), clean_bytes(path), path)

    @property
    def first_line(self) -> bytes:
        return self.content.partition(b"\n")[0]

    def first_row(self) -> EvidenceRow:
        if not self.content:
            raise InputError("there is no evidence in it", self.name)
        if open_submission(self.again()).heading.is_prediction:
            raise InputError("bare predictions name no model, so they are no result; give a run's evidence", self.name)
        return EvidenceDecoder(self.name)(self.first_line, 1)

    def again(self) -> Source:
        """Return the source to read again: a file itself, so that errors give its lines, or a copy of a pipe."""
        return self.path if self.path.is_file() else in_memory(self.content, self.name)


@dataclass(frozen=True)
class Submission:
    """One verified run."""

    name: str
    """The files that it came from."""
    content: bytes
    provenance: Provenance
    report: SuiteReport

    def evidence(self) -> Iterator[EvidenceRow]:
        return read_records(in_memory(self.content, self.name), EvidenceRow)

    @property
    def run(self) -> RunSummary:
        assert self.report.run is not None  # Bare predictions name no model, and are not taken.
        return self.report.run

    @property
    def suite(self) -> str:
        return self.report.suite

    @cached_property
    def days(self) -> set[date | None]:
        """The days, in UTC, on which its trials began. It holds only None if the evidence gives none."""
        return {day for row in self.evidence() if (day := _day(row.started_at))} or {None}

    @cached_property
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
                **{name: value for name, value in asdict(row).items() if value is not UNSET},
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


def by_run(files: Iterable[SourceFile]) -> list[list[SourceFile]]:
    """The files of each run. Shards of one run go together, in the same order however they were given."""
    runs: dict[object, dict[bytes, SourceFile]] = {}
    for file in files:
        run = file.first_row().run
        runs.setdefault(file.content if run.shard == "1/1" else (run.id, run.key), {})[file.content] = file
    return [sorted(shards.values(), key=lambda file: file.first_row().run.shard) for shards in runs.values()]


def read_submission(
    files: Sequence[SourceFile], designs: Mapping[str, DesignFile], provenance: Provenance
) -> Submission:
    """Verify one run against whichever of `designs`, by digest, it is for. Scripted evidence is always marked so."""
    name, first = ", ".join(file.name for file in files), files[0].first_row()
    if first.run.design_sha256 not in designs:
        raise InputError(f"its design, {first.run.design_sha256}, is no split of this release", name, id=first.id)
    report = score_submission([file.again() for file in files], designs[first.run.design_sha256])
    if not report.integrity.passed:
        raise InputError(f"{report.integrity.why_void}, so it is not a result", name)
    content = conforming_lines(b"".join(file.content for file in files), EvidenceRow)
    return Submission(name, content, provenance if first.agent.scripted is None else "scripted", report)


def read_kept(root: Path, source_path: str, designs: Mapping[str, DesignFile]) -> Submission:
    """Verify evidence that a release holds."""
    return read_submission([SourceFile.read(root / source_path)], designs, _provenance_of(source_path))


def _day(started_at: str | None) -> date | None:
    try:
        moment = datetime.fromisoformat(started_at or "")
        return (moment.astimezone(UTC) if moment.tzinfo else moment).date()
    except (ValueError, OverflowError):
        return None


def _provenance_of(source_path: str) -> Provenance:
    folder = source_path.removeprefix(f"{EVIDENCE}/").partition("/")[0]
    if folder not in get_args(Provenance):
        raise InputError(f"evidence belongs in one of the folders {', '.join(get_args(Provenance))}", source_path)
    return cast(Provenance, folder)
