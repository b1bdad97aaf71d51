"""Writing a file so that a reader finds the old content or the new, never a part."""

import os
from pathlib import Path

from cib_bench.formats.errors import InputError


def write_file(path: Path, content: bytes) -> None:
    try:
        if path.exists() and not path.is_file():
            # Such as /dev/stdout, which must be written to and not replaced.
            path.write_bytes(content)
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.{os.getpid()}.part")
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", os.fspath(path)) from None


def append_file(path: Path, content: bytes) -> None:
    try:
        with path.open("ab") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", os.fspath(path)) from None
