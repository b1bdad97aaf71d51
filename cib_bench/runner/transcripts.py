"""A file for every attempt at a trial, made before the model is called. These files are the run's memory.

Whenever a run is killed, a file without a transcript marks an attempt that was under way, and a transcript
without an evidence row is a finished attempt that need not be paid for again.
"""

import gzip
import os
import zlib
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from threading import Lock

from cib_bench.formats.canonical import json_line, sha256
from cib_bench.formats.errors import DiskFullError, InputError
from cib_bench.formats.fields import is_name
from cib_bench.formats.files import read_file, write_file
from cib_bench.formats.reader import RecordDecoder
from cib_bench.formats.transcript import Transcript

# Room for a usual transcript. A disk without it refuses the attempt before the call, and not the result after it.
_RESERVED = bytes(128 * 1024)


class Transcripts:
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

    def give_up(self, trial_id: str, attempt: int) -> None:
        """Keep the mark of an attempt that left no transcript, and free its room."""
        os.truncate(self.path(trial_id, attempt), 0)

    def store(self, trial_id: str, attempt: int, transcript: Transcript) -> str:
        content = json_line(transcript)
        packed = _pack(content)
        try:
            write_file(self.path(trial_id, attempt), packed)
        except DiskFullError:
            with self._last_room:
                self.give_up(trial_id, attempt)
                write_file(self.path(trial_id, attempt), packed)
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


def _pack(content: bytes) -> bytes:
    """Agents repeat their long instructions further apart than gzip looks back. Some Pythons are built without xz."""
    if not find_spec("_lzma"):
        return gzip.compress(content, mtime=0)
    import lzma

    return lzma.compress(content, preset=0)


def _unpack(packed: bytes) -> bytes:
    """Empty if it is damaged, or has anything added to it."""
    if packed.startswith(b"\x1f\x8b"):
        with suppress(OSError, EOFError, zlib.error):
            return gzip.decompress(packed)
        return b""
    import lzma

    decoder = lzma.LZMADecompressor()
    with suppress(lzma.LZMAError):
        content = decoder.decompress(packed)
        return content if decoder.eof and not decoder.unused_data else b""
    return b""
