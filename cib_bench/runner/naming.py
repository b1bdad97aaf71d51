"""A run's id and folder, where the user names none."""

import secrets
from pathlib import Path

from cib_bench.formats.canonical import sha256
from cib_bench.formats.design import DesignFile
from cib_bench.formats.run_record import stamped
from cib_bench.report.wording import natural
from cib_bench.runner.options import RunOptions, optional_path
from cib_bench.runner.resume import latest_run
from cib_bench.suites import get_suite


def new_run_id(prefix: str) -> str:
    return f"{stamped(prefix)}-{secrets.token_hex(2)}"


def default_folder(kind: str, name: str, resume: bool = False) -> Path:
    """A new one under `results/`, or with `resume` the latest of that name."""
    parent = Path("results", kind)
    if resume and (begun := sorted(parent.glob(f"{name}-[0-9]*"), key=lambda path: natural(path.name))):
        return begun[-1]
    path = first = parent / stamped(name)
    number = 1
    while path.exists():  # Two within one second.
        number += 1
        path = first.with_name(f"{first.name}-{number}")
    return path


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
