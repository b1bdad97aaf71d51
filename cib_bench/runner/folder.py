"""A run's folder. Each trial is made durable in it as the trial ends."""

import gzip
import shutil
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cib_bench.formats.canonical import json_document, json_line, sha256
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.files import append_file, write_file
from cib_bench.formats.reader import RecordDecoder, read_document
from cib_bench.formats.run_record import RunRecord
from cib_bench.formats.transcript import Transcript


@dataclass(frozen=True)
class RunFolder:
    path: Path
    elsewhere: Path | None = None
    """Where results go, if the run's own folder is to be left as it is."""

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
        return (self.elsewhere or self.path) / "outcomes.jsonl"

    @property
    def report(self) -> Path:
        return self.elsewhere or self.path / "report"

    @property
    def check_result(self) -> Path:
        return (self.elsewhere or self.path) / "check-result.json"

    @property
    def protected(self) -> Path:
        return self.path / "protected"

    @property
    def key(self) -> Path:
        return self.protected / "key"

    @property
    def config(self) -> Path:
        return self.protected / "config.yaml"

    @property
    def failures(self) -> Path:
        return self.protected / "failures.html"

    @property
    def control(self) -> "RunFolder":
        """A check's control trial, which is a run of its own."""
        return RunFolder(self.protected / "control")

    @property
    def seal_list(self) -> Path:
        """The digest of `run.json` and of each evidence row as it was written, one on each line."""
        return self.protected / "seals"

    def transcript(self, digest: str) -> Path:
        return self.protected / "transcripts" / f"{digest}.json.gz"

    def is_free(self) -> bool:
        return not self.path.exists() or (self.path.is_dir() and not any(self.path.iterdir()))

    @classmethod
    def claim(cls, path: Path) -> Self:
        """Take a new or empty folder. Making `protected` is what claims it, so two runs cannot both succeed."""
        folder = cls(path)
        try:
            path.mkdir(parents=True, exist_ok=True)
            if not folder.is_free():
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

    def begin(self, record: RunRecord, key: bytes, design: bytes, config: bytes | None) -> None:
        write_file(self.key, f"{key.hex()}\n".encode())
        self.key.chmod(0o600)
        write_file(self.design, design)
        write_file(self.evidence, b"")
        if config is not None:
            write_file(self.config, config)
        write_file(self.seal_list, f"{sha256(json_document(record))}\n".encode())
        write_file(self.record, json_document(record))

    def store_transcript(self, transcript: Transcript) -> str:
        content = json_line(transcript)
        digest = sha256(content)
        write_file(self.transcript(digest), gzip.compress(content, compresslevel=6, mtime=0))
        return digest

    def append(self, row: EvidenceRow) -> None:
        """Callers take turns. The seal goes first, so that no row is ever without one."""
        line = json_line(row)
        append_file(self.seal_list, f"{sha256(line.strip())}\n".encode())
        append_file(self.evidence, line)

    def read(self, path: Path) -> bytes:
        try:
            return path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", str(path)) from None

    def read_record(self) -> RunRecord:
        if not self.record.exists():
            raise InputError(f"not a run's folder: it has no {self.record.name}", str(self.path))
        return read_document(self.record, RunRecord)

    def read_key(self, record: RunRecord) -> bytes:
        with suppress(ValueError):
            if sha256(key := bytes.fromhex(self.read(self.key).decode())) == record.key_sha256:
                return key
        raise InputError("not the key that the run committed to", str(self.key))

    def seals(self) -> set[str]:
        return set(self.read(self.seal_list).decode(errors="replace").split())

    def read_transcript(self, digest: str) -> Transcript:
        path = self.transcript(digest)
        try:
            content = gzip.decompress(self.read(path))
        except (OSError, EOFError, zlib.error):
            content = b""
        if sha256(content) != digest:
            raise InputError("the transcript was edited or damaged", str(path))
        return RecordDecoder(Transcript, str(path))(content)
