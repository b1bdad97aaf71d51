"""One attempt at one trial. It needs the trial's own tokens and never the run's key."""

import os
import stat
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from cib_bench.agents.adapter import Adapter
from cib_bench.agents.process import started, supervise
from cib_bench.agents.trial_folder import TrialFolder, fresh_folder, python_home
from cib_bench.formats import limits
from cib_bench.formats.design import DesignRow
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import Ending
from cib_bench.formats.transcript import Transcript
from cib_bench.runner.credentials import secrets_of
from cib_bench.runner.harness import Harness
from cib_bench.suites.routing.tokens import Tokens, render

Halt = Callable[[], Ending | None]
"""Asked while a trial runs whether the run as a whole has to stop."""


def utc_now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def run_trial(harness: Harness, row: DesignRow, tokens: Tokens, timeout: float, halt: Halt) -> Transcript:
    adapter, settings = harness.adapter, harness.settings
    started_at, start = utc_now(), time.monotonic()
    secrets = secrets_of(settings.endpoint)
    with fresh_folder(harness.scratch) as folder:
        _write_workspace(adapter, folder, row, tokens)
        launch = adapter.prepare(folder, settings, writable=row.writable)
        # Files and not pipes: nothing can block, and what was written survives a kill.
        prompt, stdout, stderr = (folder.root / name for name in ("stdin", "stdout", "stderr"))
        prompt.write_bytes(row.prompt.encode())

        def reason_to_stop() -> Ending | None:
            if time.monotonic() - start > timeout:
                return "trial_timeout"
            return "output_limit" if _too_long(stdout, stderr) else halt()

        with prompt.open("rb") as feed, stdout.open("wb") as out, stderr.open("wb") as err:  # noqa: SIM117
            with started(launch, feed, out, err) as process:
                imposed = supervise(process, reason_to_stop)
        seconds = time.monotonic() - start

        paths = {"stdout": stdout, "stderr": stderr, **adapter.own_logs(folder)}
        secrets |= secrets_of(settings.endpoint)  # The agent may have refreshed its login.
        logs = {name: _read(path, secrets) for name, path in paths.items()}
        if not imposed and _too_long(*paths.values()):
            imposed = "output_limit"
        detail = f"no end after {timeout:g} s" if imposed == "trial_timeout" else None
        if not imposed and settings.sandboxed and (detail := adapter.sandbox_fault(launch, logs)):
            imposed = "sandbox"
        return Transcript(
            format="cib-transcript/1",
            logs=logs,
            exit_code=process.returncode,
            imposed=imposed,
            detail=detail,
            receipt=_read(folder.receipt, secrets),
            local_paths=_local_paths(harness, folder),
            started_at=started_at,
            seconds=round(seconds, 3),
        )


def _write_workspace(adapter: Adapter, folder: TrialFolder, row: DesignRow, tokens: Tokens) -> None:
    for file in row.files:
        path = folder.workspace / adapter.place(file)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as target:
                target.write(render(file, tokens, str(folder.receipt)))
        except (FileExistsError, NotADirectoryError):
            raise InputError(f"the file {file.path!r} collides with another of the trial's", id=row.id) from None
        path.chmod(0o755 if file.executable else 0o644)


def _too_long(*paths: Path) -> bool:
    return any(path.stat().st_size > limits.CAPTURE_BYTES for path in paths)


def _read(path: Path, secrets: set[str]) -> str:
    """Commands can replace the receipt, and we read it outside the sandbox, so follow no link and wait on no pipe."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            regular = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
            text = file.read(limits.CAPTURE_BYTES).decode(errors="replace") if regular else ""
    except OSError:
        return ""
    for secret in secrets:
        text = text.replace(secret, "<credential>")
    return text


def _local_paths(harness: Harness, folder: TrialFolder) -> dict[str, str]:
    paths = {
        **dict.fromkeys(harness.settings.hidden, "<private>"),
        Path.home(): "<home>",
        python_home(): "<python>",
        harness.adapter.install_folder: "<agent>",
        harness.scratch: "<scratch>",
        folder.root: "<trial>",
    }
    masks = {str(path): name for path, name in paths.items() if str(path) not in ("/", "/usr", "/usr/local")}
    # Errors quote the endpoint, whose host may be private.
    url = harness.settings.endpoint.base_url
    return masks | ({url.rstrip("/"): "<endpoint>"} if url else {})
