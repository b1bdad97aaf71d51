"""Durable writes, after which a reader finds the old content or the new, never a part."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cib_bench.formats.errors import CibError, DiskFullError, InputError

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


def write_fault(error: OSError, path: Path, verb: str = "written") -> CibError:
    """A full disk is the machine's fault. Any other failure is taken for a fault of the path that was given."""
    cause = f"cannot be {verb}: {error.strerror}"
    if error.errno in DISK_FULL:
        return DiskFullError(f"{path}: {cause}", "Free some space on that disk, or write to another.")
    return InputError(cause, os.fspath(path))


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", os.fspath(path)) from None


def write_file(path: Path, content: bytes | Iterable[bytes]) -> None:
    pieces = [content] if isinstance(content, bytes) else content
    try:
        if path.exists() and not path.is_file():
            # Such as /dev/stdout, which must be written to and not replaced.
            with path.open("wb") as file:
                file.writelines(pieces)
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.{os.getpid()}.part")
        try:
            with draft.open("wb") as file:
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise write_fault(error, path) from None


def write_new_file(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Whole or not at all, and never over another."""
    if os.path.lexists(path):
        raise InputError("already exists, and is never overwritten", os.fspath(path))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
        try:
            with file:
                file.write(content)
        except BaseException:
            path.unlink()
            raise
    except OSError as error:
        raise write_fault(error, path) from None


def append_file(path: Path, content: bytes) -> None:
    """On a full disk the part that fitted is taken back, so that nothing is ever appended to half a line."""
    try:
        with path.open("ab", buffering=0) as file:
            end, rest = file.tell(), memoryview(content)
            try:
                while rest:
                    rest = rest[file.write(rest) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(end)
                raise
    except OSError as error:
        raise write_fault(error, path) from None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder, or raise `BlockingIOError`. The system lets go of it when the process ends, in whatever way."""
    import fcntl  # Windows has none, and never needs it: it only verifies.

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
