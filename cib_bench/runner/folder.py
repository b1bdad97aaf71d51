"""A run's folder. Each trial is made durable in it as the trial ends."""

import gzip
import os
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from threading import Lock

from cib_bench.formats.canonical import json_document, json_line, sha256
from cib_bench.formats.design import WORKSPACES, DesignFile
from cib_bench.formats.errors import DiskFullError, InputError
from cib_bench.formats.evidence import EvidenceRow, Transcript, Usage, UsageSoFar
from cib_bench.formats.fields import is_name
from cib_bench.formats.files import append_file, locked, read_file, write_fault, write_file
from cib_bench.formats.reader import RecordDecoder, read_document, read_lines
from cib_bench.formats.run_record import RunRecord

# Room for a usual transcript. A disk without it refuses the attempt before the call, and not the result after it.
_RESERVED = bytes(128 * 1024)

# What a run may leave if it is killed, or fails its preflight, before it has begun.
_BEFORE_A_RUN = {".gitignore", "protected", "design.jsonl", "evidence.jsonl", "check-result.json", "report", WORKSPACES}


class Transcripts:
    """A file for every attempt at a trial, made before the model is called. These files are the run's memory.

    Whenever a run is killed, a file without a transcript marks an attempt that was under way, and a transcript
    without an evidence row is a finished attempt that need not be paid for again.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._last_room = Lock()

    def path(self, trial_id: str, attempt: int) -> Path:
        name = trial_id if is_name(trial_id) else sha256(trial_id.encode())
        return self.folder / f"{name}.{attempt}.transcript"

    def count(self, trial_id: str) -> int:
        count = 0
        while self.path(trial_id, count + 1).exists():
            count += 1
        return count

    def reserve(self, trial_id: str, attempt: int) -> None:
        write_file(self.path(trial_id, attempt), _RESERVED)

    def note_usage(self, trial_id: str, attempt: int, usage: Usage) -> None:
        """Keep what an attempt has used so far, until its transcript is stored. A full disk does not end it."""
        with suppress(DiskFullError):
            write_file(self._usage_path(trial_id, attempt), json_line(UsageSoFar(format="cib-usage/1", usage=usage)))

    def usage(self, trial_id: str, attempt: int) -> Usage | None:
        """Return what was last noted of an attempt that left no transcript."""
        path = self._usage_path(trial_id, attempt)
        return read_document(path, UsageSoFar).usage if path.exists() else None

    def _usage_path(self, trial_id: str, attempt: int) -> Path:
        return self.path(trial_id, attempt).with_suffix(".usage")

    def give_up(self, trial_id: str, attempt: int) -> None:
        """Keep the mark of an attempt that left no transcript, and free its room."""
        os.truncate(self.path(trial_id, attempt), 0)

    def store(self, trial_id: str, attempt: int, transcript: Transcript) -> str:
        content = json_line(transcript)
        packed = gzip.compress(content, compresslevel=6, mtime=0)
        try:
            write_file(self.path(trial_id, attempt), packed)
        except DiskFullError:
            with self._last_room:
                self.give_up(trial_id, attempt)
                write_file(self.path(trial_id, attempt), packed)
        self._usage_path(trial_id, attempt).unlink(missing_ok=True)
        return sha256(content)

    def load(self, trial_id: str, attempt: int, digest: str | None = None) -> tuple[Transcript, str] | None:
        """The transcript and its digest, which must be `digest` if that is given. None if it never had one."""
        path = self.path(trial_id, attempt)
        packed = read_file(path)
        if not digest and not packed.strip(b"\0"):
            return None
        content = _unpack(packed)
        if not content or (digest and sha256(content) != digest):
            raise InputError("the transcript was edited or damaged", str(path))
        return RecordDecoder(Transcript, str(path))(content), sha256(content)


def _unpack(packed: bytes) -> bytes:
    """Return the content, or nothing if it is damaged or has anything added to it. Earlier releases wrote xz."""
    if not packed.startswith(b"\xfd7zXZ"):
        with suppress(OSError, EOFError, zlib.error):
            return gzip.decompress(packed)
        return b""
    import lzma  # Some Pythons are built without it.

    decoder = lzma.LZMADecompressor()
    with suppress(lzma.LZMAError):
        content = decoder.decompress(packed)
        return content if decoder.eof and not decoder.unused_data else b""
    return b""


class RunFolder:
    def __init__(self, path: Path, elsewhere: Path | None = None) -> None:
        """`elsewhere` is where results go, if the run's own folder is to be left as it is."""
        self.path, self.elsewhere = path, elsewhere
        self.record = path / "run.json"
        self.design = path / "design.jsonl"
        self.workspaces = path / WORKSPACES
        self.evidence = path / "evidence.jsonl"
        self.outcomes = (elsewhere or path) / "outcomes.jsonl"
        self.check_result = (elsewhere or path) / "check-result.json"
        self.evaluation_result = (elsewhere or path) / "eval-result.json"
        self.report = elsewhere or path / "report"

        self.protected = path / "protected"
        self.key = self.protected / "key"
        self.config = self.protected / "config.yaml"
        self.project = self.protected / "project"
        """The path of the project whose tools the tasks use, and on a second line the way there from this folder."""
        self.failures = self.protected / "failures.html"
        self.evaluation = self.protected / "evaluation.json"
        """The plan of a run that `cib eval` began."""
        self.sources = self.protected / "sources.json"
        """The command and the user's files that a check began from."""
        self.control_design = self.protected / "control.jsonl"
        self.transcripts = Transcripts(self.protected / "transcripts")
        self.baseline = self.protected / "baseline"
        """A check's copy of the earlier check that it is judged against."""
        self.repeats = self.protected / "repeats"
        """Holds a run for each round of repeats, of the cases that did worse than in the baseline."""
        self.seal_list = self.protected / "seals"
        """The digest of `run.json` and of each evidence row as it was written, one on each line."""

    @property
    def control(self) -> "RunFolder":
        """A check's control trial, which is a run of its own."""
        return RunFolder(self.protected / "control")

    def is_free(self) -> bool:
        """Whether it holds nothing, or only the result of a check or an evaluation that never began."""
        if not self.path.is_dir():
            return not self.path.exists()
        names = {path.relative_to(self.path).as_posix() for path in islice(self.path.rglob("*"), 5)}
        of_a_check = {".gitignore", self.check_result.name, "report", "report/junit.xml"}
        return names in (set(), of_a_check, {".gitignore", self.evaluation_result.name})

    @staticmethod
    @contextmanager
    def claim(path: Path, *, resume: bool) -> Iterator["RunFolder"]:
        """Hold a new or empty folder, or with `resume` one of ours. If no run begins in it, it is left as it was."""
        folder, existed = RunFolder(path), path.exists()
        with ExitStack() as stack:
            try:
                path.mkdir(parents=True, exist_ok=True)
                stack.enter_context(locked(path))
            except BlockingIOError:
                raise InputError("another run is using this folder", str(path)) from None
            except OSError as error:
                raise write_fault(error, path, "created") from None
            if folder.is_free():
                folder.forget_results()
                stack.callback(folder._release_unless_begun, existed)
            elif not folder._is_ours():
                raise InputError("already exists and is not an empty folder; choose another --output-dir", str(path))
            elif not resume:
                raise InputError("already exists; choose another --output-dir, or finish it with --resume", str(path))
            folder.protected.mkdir(mode=0o700, exist_ok=True)
            write_file(path / ".gitignore", b"*\n")
            yield folder

    def _is_ours(self) -> bool:
        if self.record.exists():
            return True
        names = {path.name for path in self.path.iterdir() if path.suffix != ".part"}
        return names <= _BEFORE_A_RUN and not names.isdisjoint({"protected", "check-result.json"})

    def _release_unless_begun(self, existed: bool) -> None:
        if not self.record.exists():
            for path in self.path.iterdir():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            if not existed:
                self.path.rmdir()

    def begin(self, record: RunRecord, key: bytes, design: bytes, write_extra_files: Callable[[], None]) -> None:
        """Write a new run's files. `run.json` is written last: a folder that has it has all the rest."""
        if self.transcripts.folder.exists() and not record.parent:
            raise InputError(f"it holds trials, but has lost its {self.record.name}", str(self.path))
        write_file(self.key, f"{key.hex()}\n".encode())
        self.key.chmod(0o600)
        write_file(self.design, design)
        write_file(self.evidence, b"")
        write_file(self.seal_list, f"{sha256(json_document(record))}\n".encode())
        write_extra_files()
        write_file(self.record, json_document(record))

    def seal(self, rows: Iterable[EvidenceRow]) -> None:
        append_file(self.seal_list, "".join(f"{sha256(json_line(row).strip())}\n" for row in rows).encode())

    def append(self, row: EvidenceRow) -> None:
        """Callers take turns. The seal goes first, so that no row is ever without one."""
        self.seal([row])
        append_file(self.evidence, json_line(row))

    def mend(self) -> None:
        """Remove what a kill leaves half written. A row that is lost so is made again from its transcript."""
        for path in (self.evidence, self.seal_list):
            content = read_file(path)
            if not content.endswith(b"\n"):
                write_file(path, content[: content.rfind(b"\n") + 1])
        for draft in self.path.rglob(".*.part"):
            draft.unlink()

    def forget_results(self) -> None:
        """Delete the results of a run that is opened again, which would otherwise pass for its new ones."""
        shutil.rmtree(self.report, ignore_errors=True)
        for path in (self.outcomes, self.check_result, self.evaluation_result, self.failures):
            path.unlink(missing_ok=True)

    def read_record(self) -> RunRecord:
        if not self.record.exists():
            raise InputError(f"not a run's folder: it has no {self.record.name}", str(self.path))
        return read_document(self.record, RunRecord)

    def read_sealed_record(self) -> RunRecord:
        record = self.read_record()
        if sha256(read_file(self.record)) not in self._seals():
            raise InputError("it was edited after the run began", str(self.record))
        return record

    def project_note(self, project: Path) -> bytes:
        return os.fsencode(f"{project.resolve()}\n{os.path.relpath(project.resolve(), self.path.resolve())}")

    def read_project(self) -> Path | None:
        """Return the project that the run began with, or where it lies if the two were moved together."""
        if not self.project.exists():
            return None
        places = [(self.path / line).resolve() for line in os.fsdecode(read_file(self.project)).split("\n")]
        return next((place for place in places if place.is_dir()), places[0])

    def design_file(self, record: RunRecord) -> DesignFile:
        return DesignFile(self.design, record.split, record.design_sha256, suite=record.suite)

    def read_key(self, record: RunRecord) -> bytes:
        with suppress(ValueError):
            if sha256(key := bytes.fromhex(read_file(self.key).decode())) == record.key_sha256:
                return key
        raise InputError("not the key that the run committed to", str(self.key))

    def evidence_rows(self) -> Iterator[EvidenceRow]:
        """The `sealed_rows`, without their line numbers."""
        return (row for _, row in self.sealed_rows())

    def sealed_rows(self) -> Iterator[tuple[int, EvidenceRow]]:
        """The evidence with its line numbers, refused if a row is not as it was written, or is there twice."""
        name, seals, ids = str(self.evidence), self._seals(), set()
        decode = RecordDecoder(EvidenceRow, name)
        for number, line in read_lines(self.evidence):
            row = decode(line, number)
            if sha256(line) not in seals or row.id in ids:
                raise InputError("the row was edited or added after its trial ended", name, number, row.id)
            ids.add(row.id)
            yield number, row

    def _seals(self) -> set[str]:
        return set(read_file(self.seal_list).decode(errors="replace").split())
