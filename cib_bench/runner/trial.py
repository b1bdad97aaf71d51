"""One attempt at one trial. It needs the trial's own tokens and never the run's key."""

import os
import shlex
import stat
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from msgspec import UNSET
from msgspec.structs import replace

from cib_bench.agents.adapter import Evaluator
from cib_bench.agents.endings import ENDED_EARLY, PASSING_FAULTS, Failure, Retry
from cib_bench.formats import limits
from cib_bench.formats.errors import DiskFullError
from cib_bench.formats.evidence import Ending, Transcript, TurnLogs, Usage
from cib_bench.formats.run_record import utc_now
from cib_bench.runner.agent_setup import AgentSetup, secrets_of
from cib_bench.runner.desk import ReadyDesk, set_up
from cib_bench.runner.final_commands import run_final_commands
from cib_bench.runner.observing import recorder_for, with_events
from cib_bench.runner.tools import toolchain_of
from cib_bench.sandbox.recorder import Recorder
from cib_bench.sandbox.toolchain import Toolchain
from cib_bench.system.disk import disk_watch, says_disk_is_full
from cib_bench.system.folders import TrialFolder, fresh_folder, python_home, remove_tree
from cib_bench.system.process import started, supervise
from cib_bench.trials.receipts import hidden_tests_command
from cib_bench.trials.score import early_ending
from cib_bench.trials.tokens import Tokens
from cib_bench.trials.trial import Trial

PATIENCE_SECONDS = 60.0
"""How long the agent tries a failing endpoint, once the model has acted and there is work to lose."""

_SHORT_PATIENCE_SECONDS = 1.0
_REQUESTS_PAST_THE_CAP = 3
"""A trial that is about to end may do so, since one that is cut off has to be paid for again."""

Halt = Callable[[], Ending | None]
"""Asked while a trial runs whether the run as a whole has to stop."""

Meter = Callable[[Usage], bool]
"""Told what the attempt has used so far, whenever that grows. Returns whether the cost cap is spent."""

_DISK_WAS_FULL = Failure("interrupted", "the temporary folder's disk was full, so records may have been lost")
_MAY_HIDE_A_DEAD_SANDBOX = (None, "trial_timeout", *ENDED_EARLY)


def longest_trial(timeout: float) -> float:
    """The time that one turn of a trial can take in all, with its waits."""
    return 2 * (timeout + PATIENCE_SECONDS)


class TrialClock:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._start = time.monotonic()
        self._earlier_waits = 0.0
        self._waiting_since = 0.0
        self._waiting_on: Failure | None = None
        self._patience = 0.0
        self._given_up = False

    def seconds(self) -> float:
        return time.monotonic() - self._start

    def restarted(self) -> "TrialClock":
        return TrialClock(self._timeout)

    def request_failed(self, failure: Failure, *, model_acted: bool) -> None:
        """Before the model has acted, the runner's own retries do as well, and they also pace the other trials."""
        if not self._waiting_on:
            self._waiting_since = self.seconds()
        self._waiting_on = failure
        self._patience = (
            PATIENCE_SECONDS if model_acted and failure.fault in PASSING_FAULTS else _SHORT_PATIENCE_SECONDS
        )
        self._given_up = failure.fault == "refused" or self._this_wait() >= self._patience

    def went_on(self) -> None:
        self._earlier_waits += self._this_wait()
        self._waiting_on, self._given_up = None, False

    def failure(self) -> Failure | None:
        """Why the trial has to end now. Time that ran out during an outage is the outage's fault."""
        if self._waiting_on:
            waited_too_long = self._earlier_waits + self._this_wait() > self._timeout + 2 * self._patience
            return self._waiting_on if self._given_up or waited_too_long else None
        if self.seconds() - self._earlier_waits > self._timeout:
            return Failure("trial_timeout", f"no end after {self._timeout:g} s")
        return None

    def _this_wait(self) -> float:
        return self.seconds() - self._waiting_since if self._waiting_on else 0


def run_trial(
    agent_setup: AgentSetup, row: Trial, tokens: Tokens, timeout: float, halt: Halt, meter: Meter = lambda _: False
) -> Transcript:
    disk = disk_watch(agent_setup.scratch)
    if disk.is_full():
        raise DiskFullError(f"the disk of {agent_setup.scratch.parent} is full", "Free some space, or set TMPDIR.")
    with fresh_folder(agent_setup.scratch) as folder, disk.noting_errors():
        attempt = _RunningTrial(agent_setup, folder, row, tokens, timeout, meter)
        desk = set_up(agent_setup, folder, row, tokens)
        attempt.recorder = recorder_for(row.question, desk)
        if isinstance(agent_setup.adapter, Evaluator):
            agent_setup.adapter.seal_test(folder, row, tokens.nonce, longest_trial(timeout))

        command = desk
        for prompt in row.turns[:-1]:
            transcript = _run_turn(agent_setup, folder, attempt, command, prompt, halt)
            seen = attempt.reader.read_turn(transcript).seen
            if seen.ending != "completed" or not seen.session:
                return transcript
            attempt.begin_next_turn(transcript)
            if attempt.in_last_turn and row.question.task and row.question.task.compact:
                launch, typed = agent_setup.adapter.compaction(desk.launch, seen.session)
                transcript = _run_agent(agent_setup, folder, attempt, desk._replace(launch=launch), typed, halt)
                if transcript.imposed or transcript.exit_code or not attempt.reader.progress().is_compacted:
                    return transcript
            command = desk._replace(launch=agent_setup.adapter.next_turn(desk.launch, seen.session))
        transcript = _run_turn(agent_setup, folder, attempt, command, row.turns[-1], halt)
        return _with_final_commands(agent_setup, attempt, desk, row, tokens, transcript, timeout, halt)


def _with_final_commands(
    agent_setup: AgentSetup,
    attempt: "_RunningTrial",
    desk: ReadyDesk,
    row: Trial,
    tokens: Tokens,
    transcript: Transcript,
    timeout: float,
    halt: Halt,
) -> Transcript:
    commands = row.question.task.final_commands if row.question.task else []
    if receipts := row.question.receipts:
        commands = [shlex.join(hidden_tests_command(receipts, tokens, str(desk.folder.receipt)))]
    if not commands or attempt.reader.read_turn(transcript).seen.ending != "completed":
        return transcript
    results = run_final_commands(agent_setup, desk, commands, timeout, halt)
    transcript = replace(transcript, imposed=halt() if len(results) < len(commands) else None)
    if receipts:
        printed = "".join(result.output for result in results.values() if result.exit_code == 0)
        return replace(transcript, receipt=transcript.receipt + printed)
    return replace(transcript, final_commands=results)


def _run_turn(
    agent_setup: AgentSetup, folder: TrialFolder, attempt: "_RunningTrial", desk: ReadyDesk, prompt: str, halt: Halt
) -> Transcript:
    """Send one prompt, and return the transcript of the trial so far."""
    return _run_agent(agent_setup, folder, attempt, desk, agent_setup.adapter.as_typed(prompt, folder), halt)


def _run_agent(
    agent_setup: AgentSetup, folder: TrialFolder, attempt: "_RunningTrial", desk: ReadyDesk, text: str, halt: Halt
) -> Transcript:
    """Run the agent once with `text` on its stdin. What it prints is added to the logs of the current turn."""
    # Files and not pipes: nothing can block, and what was written survives a kill.
    typed = folder.root / "stdin"
    typed.write_bytes(text.encode())
    with (
        typed.open("rb") as feed,
        attempt.stdout.open("ab") as out,
        attempt.stderr.open("ab") as err,
        (attempt.recorder.recording if attempt.recorder else nullcontext)(desk.with_files(desk.launch)) as launch,
        started(launch, feed, out, err) as process,
    ):
        stopped = supervise(process, lambda: attempt.reason_to_stop() or attempt.out_of_time() or halt())

    # Asked again, so that the ending does not depend on whether the agent exited between two looks.
    # A shutdown may signal the agent before us, and its death is then no crash.
    stopped = attempt.reason_to_stop() or stopped or (halt() if process.returncode else None)
    transcript = attempt.transcript(process.returncode)
    if says_disk_is_full(transcript.logs["stderr"]):
        stopped = _DISK_WAS_FULL
    imposed, detail = stopped if isinstance(stopped, Failure) else (stopped, None)
    if agent_setup.settings.sandboxed and imposed in _MAY_HIDE_A_DEAD_SANDBOX:
        reading = attempt.reader.read_turn(transcript)
        fault = reading.sandbox_fault
        if not fault and reading.sandbox_in_doubt:
            fault = agent_setup.adapter.probe_sandbox(desk.launch)
        if fault:
            imposed, detail = "sandbox", fault
    return replace(transcript, imposed=imposed, detail=detail)


class _RunningTrial:
    """What a trial has written so far."""

    def __init__(
        self,
        agent_setup: AgentSetup,
        folder: TrialFolder,
        row: Trial,
        tokens: Tokens,
        timeout: float,
        meter: Meter,
    ) -> None:
        self._agent_setup, self._folder, self._trial, self._tokens = agent_setup, folder, row, tokens
        self._started_at, self._clock = utc_now(), TrialClock(timeout)
        self._secrets = secrets_of(agent_setup.settings.endpoint)
        self._disk, self._began = disk_watch(agent_setup.scratch), time.monotonic()
        self._local_paths = _local_paths(agent_setup, folder, toolchain_of(agent_setup, row))
        self._meter = meter
        self._usage: Usage | None = None
        self._is_cap_spent = False
        self._past_the_cap: set[tuple[int, int]] = set()
        """Each turn and number of replies that the trial has reached since."""
        self._sizes: list[int] = []
        self._early: Ending | None = None
        self._retry: Retry | None = None
        self.stdout, self.stderr = folder.root / "stdout", folder.root / "stderr"
        self.reader = agent_setup.adapter.reader(len(row.turns))
        self.recorder: Recorder | None = None
        self._turns = TurnLogs(planned=len(row.turns), earlier=())
        self._earlier_seconds = 0.0
        self._earlier_bytes: dict[Path, int] = {}
        self._fed_bytes: dict[Path, int] = {}

    @property
    def in_last_turn(self) -> bool:
        return len(self._turns.earlier) + 1 == self._turns.planned

    def begin_next_turn(self, so_far: Transcript) -> None:
        """Set aside what the turn that ended wrote, and start the clock again."""
        self._turns = replace(self._turns, earlier=(*self._turns.earlier, so_far.logs))
        self.stdout.unlink()
        self.stderr.unlink()
        self._earlier_bytes = {path: _size(path) for path in self._agent_setup.adapter.own_logs(self._folder).values()}
        self._earlier_seconds, self._clock = so_far.seconds, self._clock.restarted()
        self._fed_bytes, self._sizes, self._retry = dict(self._earlier_bytes), [], None
        self.reader = self.reader.next_turn(so_far)
        if self.in_last_turn and not self._trial.question.receipts:
            _remove_receipt(self._folder)

    def out_of_time(self) -> Failure | None:
        return self._clock.failure()

    def reason_to_stop(self) -> Ending | Failure | None:
        """Read what is new, and return the ending that it calls for."""
        if self._disk.was_full_since(self._began):
            return _DISK_WAS_FULL
        logs = self._logs()
        sizes = [_size(path) for path in (*logs.values(), self._folder.receipt, self._folder.trace)]
        if max(sizes) > limits.CAPTURE_BYTES or (self.recorder and self.recorder.is_full):
            return "output_limit"
        sizes.append(self.recorder.starts if self.recorder else 0)
        if sizes != self._sizes:
            self._sizes = sizes
            self._feed_new_lines(logs)
            if self._trial.question.task:
                self._follow_task()
            else:
                self._judge(self._with_logs({}, exit_code=None))
            if self._is_cap_spent and not self._early:
                self._keep_to_the_cap()
        return self._early

    def _feed_new_lines(self, logs: dict[str, Path]) -> None:
        self._secrets |= secrets_of(self._agent_setup.settings.endpoint)  # The agent may have refreshed its login.
        for name, path in logs.items():
            start = self._fed_bytes.get(path, 0)
            new = _read_bytes(path, start)
            lines = new[: new.rfind(b"\n") + 1]
            self._fed_bytes[path] = start + len(lines)
            self.reader.feed(name, self._masked(lines))

    def _follow_task(self) -> None:
        """A task is judged only when it has ended, so this keeps to its limit of replies and reads no step."""
        progress, window = self.reader.progress(), self._trial.question.window
        self._note_retry(progress.retry, model_acted=progress.acted)
        self._note_usage(progress.usage)
        if window and progress.replies >= window.size:
            self._early = "window"

    def _judge(self, so_far: Transcript) -> None:
        reading = self.reader.reading(so_far)
        self._note_retry(reading.retry, model_acted=reading.seen.acted)
        self._note_usage(reading.seen.usage)
        if self.in_last_turn and not self._early:
            seen = with_events(self._agent_setup.adapter, so_far, reading, self._trial)
            self._early = early_ending(self._trial.question, self._tokens, seen)

    def _note_usage(self, usage: Usage | None) -> None:
        if usage and usage != self._usage:
            self._usage = usage
            self._is_cap_spent = self._meter(usage)

    def _keep_to_the_cap(self) -> None:
        """End the trial a few requests after the cap, between two replies, unless the model has just answered."""
        place = len(self._turns.earlier), self.reader.progress().replies
        if place not in self._past_the_cap and len(self._past_the_cap) > _REQUESTS_PAST_THE_CAP:
            so_far = replace(self._with_logs({}, exit_code=None), imposed="interrupted")
            self._early = None if self.reader.reading(so_far).seen.answer else "interrupted"
        self._past_the_cap.add(place)

    def _note_retry(self, retry: Retry | None, *, model_acted: bool) -> None:
        if retry is None:
            self._clock.went_on()
        elif retry != self._retry:  # Other output may follow a failure, and is not another one.
            self._clock.request_failed(retry.failure, model_acted=model_acted)
        self._retry = retry

    def transcript(self, exit_code: int) -> Transcript:
        """Return the transcript of a turn that has ended, with its logs as the agent left them."""
        self._secrets |= secrets_of(self._agent_setup.settings.endpoint)
        logs = {name: _read_bytes(path, self._earlier_bytes.get(path, 0)) for name, path in self._logs().items()}
        return self._with_logs({name: self._masked(content) for name, content in logs.items()}, exit_code)

    def _with_logs(self, logs: dict[str, str], exit_code: int | None) -> Transcript:
        return Transcript(
            format="cib-transcript/1",
            logs=logs,
            exit_code=exit_code,
            receipt=self._masked(_read_bytes(self._folder.receipt)),
            trace=self._masked(_read_bytes(self._folder.trace)) or UNSET,
            activity=self.recorder.activity() if self.recorder else UNSET,
            local_paths=self._local_paths,
            started_at=self._started_at,
            seconds=round(self._earlier_seconds + self._clock.seconds(), 3),
            turns=self._turns if self._turns.planned > 1 else UNSET,
        )

    def _masked(self, content: bytes) -> str:
        text = content.decode(errors="replace")
        for secret in self._secrets:
            text = text.replace(secret, "<credential>")
        return text

    def _logs(self) -> dict[str, Path]:
        return {"stdout": self.stdout, "stderr": self.stderr, **self._agent_setup.adapter.own_logs(self._folder)}


def _remove_receipt(folder: TrialFolder) -> None:
    """Remove the receipt, or the link or folder that a command has put in its place."""
    if folder.receipt.is_dir() and not folder.receipt.is_symlink():
        remove_tree(folder.receipt)
    else:
        folder.receipt.unlink(missing_ok=True)


def _size(path: Path) -> int:
    try:
        return path.lstat().st_size
    except OSError:
        return 0


def _read_bytes(path: Path, start: int = 0) -> bytes:
    """Read a regular file from `start`. Commands can replace the receipt, so follow no link and wait on no pipe."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode) or status.st_size <= start:
                return b""
            file.seek(start)
            return file.read(min(status.st_size - start, limits.CAPTURE_BYTES))
    except OSError:
        return b""


def _local_paths(agent_setup: AgentSetup, folder: TrialFolder, tools: Toolchain | None) -> dict[str, str]:
    of_tools = dict.fromkeys((*tools.installations, *tools.links) if tools else (), "<tool>")
    of_tools |= dict.fromkeys(tools.alias if tools else (), f"<trial>/{folder.workspace.name}")
    paths = {
        # A path such as /app says nothing private, and is a part of many others.
        **{path: name for path, name in of_tools.items() if len(path.parts) > 2},
        **dict.fromkeys(agent_setup.settings.hidden, "<private>"),
        Path.home(): "<home>",
        python_home(): "<python>",
        agent_setup.adapter.install_folder: "<agent>",
        agent_setup.scratch: "<scratch>",
        folder.root: "<trial>",
    }
    masks = {str(path): name for path, name in paths.items() if str(path) not in ("/", "/usr", "/usr/local")}
    # Errors quote the endpoint, whose host may be private.
    url = agent_setup.settings.endpoint.base_url
    return masks | ({url.rstrip("/"): "<endpoint>"} if url else {})
