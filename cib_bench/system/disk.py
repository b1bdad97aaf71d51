"""Notices that the temporary folder's disk was full, even if only for a moment.

An agent goes on when it cannot write its records, and so does a probe that cannot write its receipt. Such a trial would
be misread. The disk may have room again by the time that it ends, not least because another trial gave up.
"""

import errno
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from cib_bench.formats.files import DISK_FULL

_LEAST_FREE_BYTES = 1024 * 1024
_LEAST_FREE_FILES = 16


class DiskWatch:
    """All the trials in one folder share it, so what any of them notices holds for the others."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._full_at = -math.inf

    def is_full(self) -> bool:
        room = os.statvfs(self._folder)
        is_tight = room.f_blocks and room.f_bavail * room.f_frsize < _LEAST_FREE_BYTES
        has_no_inodes = room.f_files and room.f_favail < _LEAST_FREE_FILES
        if full := bool(is_tight or has_no_inodes or not self._takes_a_write()):
            self._full_at = time.monotonic()
        return full

    def was_full_since(self, start: float) -> bool:
        return self.is_full() or self._full_at >= start

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno in DISK_FULL:
                self._full_at = time.monotonic()
            raise

    def _takes_a_write(self) -> bool:
        """Whether one more byte fits. A user's quota shows in no count of free space."""
        try:
            (self._folder / "room").write_bytes(b"\0")
            (self._folder / "room").unlink(missing_ok=True)
        except OSError as error:
            return error.errno not in DISK_FULL
        return True


@cache
def disk_watch(folder: Path) -> DiskWatch:
    return DiskWatch(folder)


def says_disk_is_full(log: str) -> bool:
    """Whether a program's own log tells of a write that failed for want of room."""
    return any(f"(os error {code})" in log or f"{errno.errorcode[code]}: " in log for code in DISK_FULL)
