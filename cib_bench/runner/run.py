"""Executes a design: claim a folder, begin or resume the run in it, and give every trial an evidence row."""

import re
import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

from cib_bench.agents.readings import READER_VERSION
from cib_bench.formats.canonical import sha256
from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import shard_of
from cib_bench.formats.gate import Gate
from cib_bench.formats.run_record import RunRecord, stamped, utc_now
from cib_bench.formats.text import decode_text, read_bytes
from cib_bench.formats.version import __version__
from cib_bench.runner.assignments import Assignment, ChatTrial, check_prompts, load_assignments
from cib_bench.runner.chat import open_chat
from cib_bench.runner.executor import Executor, open_executor
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.journal import Journal
from cib_bench.runner.options import Progress, RunOptions, optional_path
from cib_bench.runner.resume import changed_files, kept_rows, latest_run, require_same
from cib_bench.runner.schedule import Schedule, StopRule

_KEY_FILE_BYTES = 4096
_SHORTEST_KEY = 32


class Extras(NamedTuple):
    """What a check or a recovery adds to a run."""

    gate: Gate | None = None
    stop: StopRule | None = None
    parent: tuple[RunFolder, RunRecord] | None = None
    write_extra_files: Callable[[Journal], None] = lambda _: None
    """Writes whatever else the new folder must hold before the run counts as begun."""


def new_run_id(prefix: str) -> str:
    return f"{stamped(prefix)}-{secrets.token_hex(2)}"


def execute(design: DesignFile, options: RunOptions, progress: Progress, extras: Extras | None = None) -> RunFolder:
    """Run every trial that has no row yet, and return the folder."""
    design, extras = design.held(), extras or Extras()
    trials, digest = _trials(design, options.shard)
    check_prompts(options.backend, trials.values())
    key_file = optional_path(options.key_file)
    given_key = extras.parent[0].read_key(extras.parent[1]) if extras.parent else key_file and _read_key(key_file)
    key = given_key or secrets.token_bytes(32)
    run_id, path = _name(design, digest, options, key)
    private = [path, *filter(None, [key_file, extras.parent and extras.parent[0].path])]
    machines: AbstractContextManager[Executor[Any]] = (
        open_executor(options, *private, warn=progress.warn)
        if design.suite == "routing"
        else open_chat(options, design)
    )

    with (
        machines as executor,
        RunFolder.claim(path, resume=options.resume) as folder,
    ):
        record = RunRecord(
            format="cib-run/1",
            run_id=run_id,
            shard=options.shard,
            execution=secrets.token_hex(8),
            parent=extras.parent[1].run_id if extras.parent else None,
            created_at=utc_now(),
            cib_version=__version__,
            reader_version=READER_VERSION,
            suite=design.suite,
            split=design.split,
            design_sha256=digest,
            trial_count=len(trials),
            key_sha256=sha256(key),
            agent=executor.agent,
            jobs=options.jobs,
            retries=options.retries,
            timeouts=options.timeouts(len(trials)),
            cloud_config=executor.cloud_config,
            gate=extras.gate,
            warnings=tuple(executor.everyday_warnings()) if extras.gate and _has_skills(trials) else (),
        )
        if resuming := folder.record.exists():
            began = folder.read_sealed_record()
            if extras.gate and began.design_sha256 != digest and (files := changed_files(folder, trials)):
                raise InputError(
                    f"this is not the same run: the design has changed in {', '.join(files[:5])}", str(path)
                )
            require_same(folder, began, record)
            if given_key and began.key_sha256 != record.key_sha256:
                raise InputError("this is not the same run: the key has changed", str(path))
            record, key = began, folder.read_key(began)
        if extras.parent:
            require_same(extras.parent[0], extras.parent[1], record, but_for_parent=True)

        if design.suite == "routing":
            progress.note(f"Checking {record.agent.name} {record.agent.version} with no model call")
        for warning in [*executor.preflight(list(trials.values()), options.jobs), *record.warnings]:
            progress.warn(warning)
        journal = Journal(folder, record, key)
        if not resuming:
            if design.path.is_file() and not design.path.stat().st_mode & 0o077:
                path.chmod(0o700)  # The folder gets a copy of the design, which its owner keeps private.
            folder.begin(record, key, design.content or b"", lambda: extras.write_extra_files(journal))

        for row in kept_rows(journal, trials) if resuming else (row for _, row in folder.sealed_rows()):
            del trials[row.id]
            if extras.stop:
                extras.stop.record(row)
        if not record.agent.scripted:
            progress.note(f"Reaching the model through {executor.route}")
        schedule = Schedule(executor, journal, options, progress, extras.stop)
        progress.begin(record, len(trials), options.jobs)
        try:
            schedule.run(list(trials.values()))
        except BaseException:
            progress.end()
            progress.note(f"Finished trials are safe in {path}. To go on, repeat the command with --resume.")
            raise
        progress.end()
        if cause := schedule.breaker.cause:
            progress.note(f"Stopped: {cause}. Put that right, then repeat the command with --resume.")
    return folder


def _trials(design: DesignFile, shard: str) -> tuple[dict[str, Assignment], str]:
    """The shard's trials by id, in their frozen order, and the whole design's digest."""
    trials, digest = load_assignments(design)
    ours = {trial.id: trial for trial in trials.values() if shard_of(trial.order, shard) == shard}
    if not ours:
        raise InputError(f"shard {shard} has no trial; use fewer shards", str(design.path))
    return ours, digest


def _has_skills(trials: dict[str, Assignment]) -> bool:
    return any(not isinstance(trial, ChatTrial) and trial.placement.startswith("skill") for trial in trials.values())


def _name(design: DesignFile, digest: str, options: RunOptions, key: bytes) -> tuple[str, Path]:
    """The run's id and its folder. Shards share a key, so they arrive at one id without being told it."""
    prefix = (design.split or "run").partition("@")[0]
    prefix = prefix if design.suite == "routing" else f"{design.suite}-{prefix}"
    run_id = options.run_id or (f"{prefix}-key-{sha256(key)[:12]}" if options.key_file else None)
    path = optional_path(options.output_dir)
    if options.resume and not path and not run_id:
        path = latest_run(Path("results"), prefix, digest, options)
    run_id = run_id or new_run_id(prefix)
    part = "" if options.shard == "1/1" else f"-shard-{options.shard.replace('/', '-of-')}"
    return run_id, path or Path("results", run_id + part)


def _read_key(path: Path) -> bytes:
    """Hex digits are the key itself. Any other secret is hashed, so that evidence does not reveal its text."""
    secret = decode_text(read_bytes(path, _KEY_FILE_BYTES), str(path)).strip()
    if len(secret) < _SHORTEST_KEY:
        raise InputError(
            f"a key needs at least {_SHORTEST_KEY} characters; make one with `openssl rand -hex 32`", str(path)
        )
    return bytes.fromhex(secret if re.fullmatch("[0-9a-fA-F]{64}", secret) else sha256(secret.encode()))
