"""A run's id and folder, where the user names none."""

import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import count
from pathlib import Path

from cib_bench.formats.canonical import sha256
from cib_bench.formats.design import DesignFile
from cib_bench.formats.files import write_fault
from cib_bench.formats.run_record import stamped
from cib_bench.runner.options import RunOptions, optional_path
from cib_bench.runner.resume import latest_run
from cib_bench.suites import get_suite


def new_run_id(prefix: str) -> str:
    return f"{stamped(prefix)}-{secrets.token_hex(4)}"


@contextmanager
def new_folder(parent: Path, name: str) -> Iterator[Path]:
    """Make a folder that no other command has, numbered if `name` is taken. It is removed again if it stays empty."""
    path = parent / name
    try:
        parent.mkdir(parents=True, exist_ok=True)
        for number in count(2):
            with suppress(FileExistsError):
                path.mkdir()
                break
            path = parent / f"{name}-{number}"
    except OSError as error:
        raise write_fault(error, path, "created") from None
    try:
        yield path
    finally:
        with suppress(OSError):
            path.rmdir()


def output_folder(options: RunOptions, kind: str, name: str) -> AbstractContextManager[Path]:
    """The folder that the options give, or else a new one under `results/kind`."""
    given = optional_path(options.output_dir)
    return nullcontext(given) if given else new_folder(Path("results", kind), stamped(name))


def name_run(design: DesignFile, digest: str, options: RunOptions, key: bytes) -> tuple[str, Path]:
    """The run's id and its folder. Shards share a key, so they arrive at one id without being told it."""
    prefix = (design.split or "run").partition("@")[0]
    prefix = get_suite(design.suite).qualified(prefix, "-")
    run_id = options.run_id or (f"{prefix}-key-{sha256(key)[:12]}" if options.key_file else None)
    path = optional_path(options.output_dir)
    if options.resume and not path and not run_id:
        path = latest_run(Path("results"), prefix, digest, options)
    run_id = run_id or new_run_id(prefix)
    part = "" if options.shard == "1/1" else f"-shard-{options.shard.replace('/', '-of-')}"
    return run_id, path or Path("results", run_id + part)
