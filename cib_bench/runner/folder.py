"""A run's folder. Each trial is made durable in it as the trial ends."""

import gzip
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cib_bench.formats.canonical import json_document, json_line, sha256
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.files import write_file
from cib_bench.formats.run_record import RunRecord
from cib_bench.formats.transcript import Transcript


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def record(self) -> Path:
        return self.path / "run.json"

    @property
    def design(self) -> Path:
        return self.path / "design.jsonl"

    @property
    def evidence(self) -> Path:
        return self.path / "evidence.jsonl"

    @property
    def outcomes(self) -> Path:
        return self.path / "outcomes.jsonl"

    @property
    def report(self) -> Path:
        return self.path / "report"

    @property
    def protected(self) -> Path:
        return self.path / "protected"

    @property
    def key(self) -> Path:
        return self.protected / "key"

    def transcript(self, digest: str) -> Path:
        return self.protected / "transcripts" / f"{digest}.json.gz"

    @classmethod
    def claim(cls, path: Path) -> Self:
        """Take a new or empty folder. Making `protected` is what claims it, so two runs cannot both succeed."""
        folder = cls(path)
        try:
            path.mkdir(parents=True, exist_ok=True)
            if any(path.iterdir()):
                raise FileExistsError
            folder.protected.mkdir(mode=0o700)
        except FileExistsError:
            raise InputError(
                "already exists and is not an empty folder; choose another --output-dir", str(path)
            ) from None
        except OSError as error:
            raise InputError(f"cannot be created: {error.strerror}", str(path)) from None
        write_file(path / ".gitignore", b"*\n")
        return folder

    def release(self) -> None:
        """Undo `claim`, for a run that never began, so that the same command can be tried again."""
        shutil.rmtree(self.protected)
        (self.path / ".gitignore").unlink()

    def begin(self, record: RunRecord, key: bytes, design: bytes) -> None:
        write_file(self.key, f"{key.hex()}\n".encode())
        self.key.chmod(0o600)
        write_file(self.design, design)
        write_file(self.evidence, b"")
        write_file(self.record, json_document(record))

    def store_transcript(self, transcript: Transcript) -> str:
        content = json_line(transcript)
        digest = sha256(content)
        write_file(self.transcript(digest), gzip.compress(content, compresslevel=6, mtime=0))
        return digest

    def append(self, row: EvidenceRow) -> None:
        """Callers take turns."""
        try:
            with self.evidence.open("ab") as file:
                file.write(json_line(row))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}", str(self.evidence)) from None
