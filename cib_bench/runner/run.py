"""Executes a design: preflight, then every trial in its frozen order, several at a time."""

import secrets
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from threading import Event, Lock
from typing import NamedTuple, Protocol

from msgspec.structs import asdict

from cib_bench.formats.canonical import sha256
from cib_bench.formats.design import DesignRow
from cib_bench.formats.design_file import DesignFile
from cib_bench.formats.evidence import Ending, EvidenceRow, Observation, Run
from cib_bench.formats.gate import Gate
from cib_bench.formats.run_record import RunRecord
from cib_bench.formats.version import __version__
from cib_bench.runner.credentials import describe
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.harness import Harness, open_harness
from cib_bench.runner.options import RunOptions, optional_path
from cib_bench.runner.preflight import preflight
from cib_bench.runner.progress import Progress
from cib_bench.runner.redact import observe
from cib_bench.runner.trial import run_trial, utc_now
from cib_bench.suites.routing.resources import check_runnable
from cib_bench.suites.routing.tokens import derive_tokens


class Brake(Protocol):
    """Sees each trial as it ends, and can have those that have not begun skipped."""

    reason_to_skip: str | None

    def record(self, row: EvidenceRow) -> None: ...


class CheckSetup(NamedTuple):
    """What a check adds to a run."""

    gate: Gate
    config: bytes
    brake: Brake


def new_run_id(prefix: str) -> str:
    return f"{prefix}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(2)}"


def execute(design: DesignFile, options: RunOptions, progress: Progress, check: CheckSetup | None = None) -> RunFolder:
    """Run every trial, and return the folder, whose evidence has a row for each."""
    design = design.held()
    rows, digest = design.load()
    for row in rows:
        check_runnable(row, str(design.path))
    rows.sort(key=lambda row: row.order)
    run_id = options.run_id or new_run_id((design.split or "run").partition("@")[0])
    path = optional_path(options.output_dir) or Path("results", run_id)

    with open_harness(options, path) as harness:
        with ExitStack() as unless_ready:
            folder = RunFolder.claim(path)
            unless_ready.callback(folder.release)
            progress.note(f"Checking {harness.agent.name} {harness.agent.version} with no model call")
            for warning in preflight(harness, rows, options.jobs):
                progress.warn(warning)
            unless_ready.pop_all()

        key = secrets.token_bytes(32)
        record = RunRecord(
            format="cib-run/1",
            run_id=run_id,
            execution=secrets.token_hex(8),
            created_at=utc_now(),
            cib_version=__version__,
            suite="routing",
            split=design.split,
            design_sha256=digest,
            trial_count=len(rows),
            key_sha256=sha256(key),
            agent=harness.agent,
            jobs=options.jobs,
            timeouts=options.timeouts(len(rows)),
            cloud_config=harness.settings.cloud_config.record if harness.settings.cloud_config else None,
            gate=check.gate if check else None,
        )
        folder.begin(record, key, design.content or b"", check.config if check else None)
        if not options.scripted:
            progress.note(f"Reaching the model through {describe(harness.settings.endpoint)}")
        progress.begin(record)
        try:
            _Schedule(harness, folder, record, key, progress, check.brake if check else None).run(rows)
        finally:
            progress.end()
    return folder


class _Schedule:
    def __init__(
        self,
        harness: Harness,
        folder: RunFolder,
        record: RunRecord,
        key: bytes,
        progress: Progress,
        brake: Brake | None,
    ) -> None:
        self._harness = harness
        self._folder = folder
        self._record = record
        self._key = key
        self._progress = progress
        self._brake = brake
        self._run = Run(
            id=record.run_id,
            design_sha256=record.design_sha256,
            key=key.hex(),
            key_sha256=record.key_sha256,
            execution=record.execution,
        )
        self._deadline = time.monotonic() + record.timeouts.study_seconds
        self._interrupted = Event()
        self._turn = Lock()

    def run(self, rows: list[DesignRow]) -> None:
        with ThreadPoolExecutor(self._record.jobs) as pool:
            try:
                for trial in as_completed([pool.submit(self._trial, row) for row in rows]):
                    trial.result()
            finally:
                self._interrupted.set()
                pool.shutdown(cancel_futures=True)

    def _halt(self) -> Ending | None:
        if self._interrupted.is_set():
            return "interrupted"
        return "study_timeout" if time.monotonic() > self._deadline else None

    def _trial(self, row: DesignRow) -> None:
        """A worker records its own trial, so an interruption of the main thread cannot lose a finished one."""
        transcript = digest = None
        skip = self._brake.reason_to_skip if self._brake else None
        if ending := "skipped" if skip else self._halt():
            seen = Observation(
                session=None, ending=ending, detail=skip, delivered=(), steps=(), receipt="", answer=None
            )
        else:
            tokens = derive_tokens(self._key, self._record.design_sha256, row.id)
            transcript = run_trial(self._harness, row, tokens, self._record.timeouts.trial_seconds, self._halt)
            digest = self._folder.store_transcript(transcript)
            seen = observe(self._harness.adapter, transcript, row, tokens)
        if seen.ending == "interrupted":
            return
        evidence = EvidenceRow(
            **asdict(seen),
            format="cib-evidence/1",
            id=row.id,
            suite=row.suite,
            run=self._run,
            agent=self._record.agent,
            timeouts=self._record.timeouts,
            started_at=transcript.started_at if transcript else None,
            seconds=transcript.seconds if transcript else None,
            transcript_sha256=digest,
        )
        with self._turn:
            self._folder.append(evidence)
            if self._brake:
                self._brake.record(evidence)
            self._progress.trial_ended(evidence)
