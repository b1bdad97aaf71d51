"""Runs trials in their frozen order, several at a time, with retries and pacing, until each has an evidence row."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from threading import Condition, Event, Lock
from typing import Any, Protocol

from msgspec.structs import replace

from cib_bench.agents.endings import PASSING_FAULTS, is_plan_limit
from cib_bench.agents.model_names import same_model
from cib_bench.formats.errors import PlanLimitError, SetupError
from cib_bench.formats.evidence import Ending, EvidenceRow, Observation, Timeouts, Usage
from cib_bench.runner.executor import Executor
from cib_bench.runner.journal import AttemptResult, Journal, nothing_seen
from cib_bench.runner.options import Progress, RunOptions
from cib_bench.runner.spending import Spending
from cib_bench.suites.interface import Assignment
from cib_bench.trials.trial import Trial

_POLL_SECONDS = 0.05
_FAULTS_AT_FIRST = 3
_FAULTS_LATER = 6

_WORTH_A_RETRY = {*PASSING_FAULTS, "interrupted"}
"""An attempt is `interrupted`, while the run goes on, when its worker is lost."""

OUTAGE_PAUSES = (2, 10, 50)
"""Seconds before each retry, for an endpoint that is known to exist. The default three outlast a minute's outage."""

_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 60


class Throttle:
    """Admits attempts in the frozen order. A rate limit halves how many run at once, and successes add one back."""

    def __init__(self, jobs: int) -> None:
        self._most = jobs
        self._allowed = float(jobs)
        self._running = 0
        self._waiting: set[int] = set()
        self._not_before = self._lowered_at = time.monotonic()
        self._changed = Condition()

    @contextmanager
    def turn(self, place: int, not_before: float, give_up: Callable[[], object]) -> Iterator[None]:
        """Wait for a turn, or until `give_up` says that there is no point."""
        with self._changed:
            while time.monotonic() < not_before and not give_up():
                self._changed.wait(_POLL_SECONDS)
            self._waiting.add(place)
            while not self._is_turn_of(place) and not give_up():
                self._changed.wait(_POLL_SECONDS)
            self._waiting.remove(place)
            self._running += 1
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def slow_down(self, pause: float, began: float) -> int | None:
        """Returns the new concurrency, if it fell. Attempts that `began` at the old one do not lower it again."""
        with self._changed:
            now, before = time.monotonic(), int(self._allowed)
            self._not_before = max(self._not_before, now + pause)
            if began >= self._lowered_at:
                self._allowed, self._lowered_at = max(1, before // 2), now
            return int(self._allowed) if int(self._allowed) < before else None

    def speed_up(self) -> None:
        with self._changed:
            self._allowed = min(self._most, self._allowed + 1 / (2 * self._allowed))

    def _is_turn_of(self, place: int) -> bool:
        free = self._running < int(self._allowed) and time.monotonic() >= self._not_before
        return free and place == min(self._waiting)


class CircuitBreaker:
    """Stops a run whose trials keep failing through no fault of the model. Callers take turns."""

    def __init__(self) -> None:
        self._in_a_row = 0
        self.has_worked = False
        self.cause: str | None = None

    def record(self, seen: Observation) -> None:
        if not seen.blameless:
            self._in_a_row, self.has_worked = 0, True
            return
        self._in_a_row += 1
        # An endpoint that has worked gets more of a chance, but a key that is refused stays refused.
        refused = seen.ending in ("auth", "no_credit")
        if self._in_a_row >= (_FAULTS_LATER if self.has_worked and not refused else _FAULTS_AT_FIRST):
            last = f"{seen.ending}: {seen.detail}" if seen.detail else seen.ending
            when = "" if seen.acted else " before the model acted"
            self.cause = self.cause or f"{self._in_a_row} trials in a row failed{when} ({last})"


class StopRule(Protocol):
    """Sees each trial as it ends, and can have those that have not begun skipped."""

    @property
    def reason_to_skip(self) -> str | None: ...

    def record(self, row: EvidenceRow) -> None: ...


class Schedule:
    def __init__(
        self,
        executor: Executor[Any],
        journal: Journal,
        options: RunOptions,
        timeouts: Timeouts,
        progress: Progress,
        stop: StopRule | None,
        spending: Spending,
    ) -> None:
        self._executor = executor
        self._journal = journal
        self._options = options
        self._progress = progress
        self._stop = stop
        self._spending = spending
        self._left_open = False
        self._plan_limit: PlanLimitError | None = None
        self._timeouts = timeouts  # Not those on record, since a resumed run may be given more time.
        self._deadline = time.monotonic() + self._timeouts.study_seconds
        self._throttle = Throttle(options.jobs)
        self._interrupted = Event()
        self._recording = Lock()
        self._other_names: set[str] = set()
        self.breaker = CircuitBreaker()

    def run(self, trials: Sequence[Assignment]) -> None:
        if self._executor.model_note:
            self._progress.note(self._executor.model_note)
        for trial in trials:  # What an attempt spent counts towards the cap, even while its trial has no row.
            if history := self._journal.history(trial):
                self._spending.record(self._journal.row(trial, history, self._timeouts))
        with ThreadPoolExecutor(self._options.jobs) as pool:
            try:
                for done in as_completed([pool.submit(self._trial, *each) for each in enumerate(trials)]):
                    done.result()
            finally:
                self._interrupted.set()
                pool.shutdown(cancel_futures=True)
        if self._left_open and (reason := self._reason_to_stop()):
            raise reason

    def _reason_to_stop(self) -> SetupError | None:
        """Return why no further trial is begun. The rest get no row, so the run has no result until it is resumed."""
        return self._plan_limit or self._spending.reason_to_stop()

    def _halt(self) -> Ending | None:
        """What ends even the trials that are under way."""
        if self._interrupted.is_set():
            return "interrupted"
        return "study_timeout" if time.monotonic() > self._deadline else None

    def _no_call(self) -> AttemptResult | None:
        """What stands for a trial that is not to be begun."""
        if ending := self._halt():
            return nothing_seen(ending)
        if self._stop and self._stop.reason_to_skip:
            return nothing_seen("skipped", self._stop.reason_to_skip)
        return nothing_seen("aborted") if self.breaker.cause else None

    def _trial(self, place: int, trial: Assignment) -> None:
        """Run one trial and record it, in a worker, so that an interruption of the main thread cannot lose it."""
        try:
            history = self._journal.history(trial)
            if isinstance(trial, Trial) and trial.question.fault:
                history = [nothing_seen("skipped")]
            elif not history or self._journal.may_repeat(trial, history[-1].seen):
                if self._reason_to_stop() and not self._no_call():
                    self._left_open = True  # For --resume.
                    return
                history += self._attempts(place, trial, history)
            if not history or (self._is_cut_off(history[-1]) and self._journal.may_repeat(trial, history[-1].seen)):
                self._left_open = True
                return
            row = self._journal.row(trial, history, self._timeouts)
            with self._recording:
                self._journal.folder.append(row)
                self._spending.record(row)
                if row.ending not in ("skipped", "aborted", "study_timeout"):
                    self.breaker.record(row)
                if self._stop:
                    self._stop.record(row)
                self._warn_of_other_names(history[-1])
                self._progress.trial_ended(row)
        except BaseException:
            self._interrupted.set()  # At once, or this thread would begin another paid trial.
            raise

    def _is_cut_off(self, last: AttemptResult) -> bool:
        """Whether the run stopped before the trial had all its tries."""
        is_capped = self._spending.reason_to_stop() and last.seen.ending in _WORTH_A_RETRY
        return bool(self._interrupted.is_set() or self._plan_limit or is_capped)

    def _warn_of_other_names(self, result: AttemptResult) -> None:
        """Warn once of each other model's name. Servers rename models freely, so only the user can judge it."""
        if result.seen.ending == "wrong_model":
            return
        asked = self._journal.record.agent.model
        for name in result.served_models:
            if name and name not in self._other_names and not same_model(asked, name):
                self._other_names.add(name)
                self._progress.warn(f"the server answered as {name[:200]!r}, and the results are credited to {asked}")

    def _attempts(self, place: int, trial: Assignment, earlier: Sequence[AttemptResult]) -> list[AttemptResult]:
        made: list[AttemptResult] = []
        not_before = 0.0
        for retry in range(self._options.retries + 1):
            with self._throttle.turn(place, not_before, lambda: self._reason_to_stop() or self._no_call()):
                instead = self._no_call()
                if self._plan_limit or (self._reason_to_stop() and not instead):
                    break
                if instead:
                    return made if made and not self._halt() else [*made, instead]
                began = time.monotonic()
                made.append(result := self._attempt(trial, [*earlier, *made]))
                if is_plan_limit(result.seen):
                    cause = f"your plan has no usage left for now: {result.seen.detail}"
                    self._plan_limit = PlanLimitError(cause, "Once it has reset, repeat the command with --resume.")
                    break
                pause = min(_FIRST_PAUSE_SECONDS * 2**retry, _LONGEST_PAUSE_SECONDS)
                self._adjust_pace(result, pause, began)
            if result.seen.ending not in _WORTH_A_RETRY or not self._journal.may_repeat(trial, result.seen):
                break
            if self._is_an_outage(made):
                pause = max(pause, OUTAGE_PAUSES[min(retry, len(OUTAGE_PAUSES) - 1)])
            not_before = time.monotonic() + pause
        return made

    def _attempt(self, trial: Assignment, earlier: Sequence[AttemptResult]) -> AttemptResult:
        """Make one attempt. What it spends counts towards the cap at once."""
        number = len(earlier) + 1

        def meter(usage: Usage) -> bool:
            self._journal.transcripts.note_usage(trial.id, number, usage)
            so_far = AttemptResult(replace(nothing_seen("interrupted").seen, usage=usage))
            with self._recording:
                self._spending.record(self._journal.row(trial, [*earlier, so_far], self._timeouts))
            return self._spending.is_over

        self._journal.transcripts.reserve(trial.id, number)
        tokens = self._journal.tokens(trial)
        transcript = self._executor.attempt(trial, tokens, self._timeouts.trial_seconds, self._halt, meter)
        return self._journal.end_attempt(trial, number, transcript)

    def _is_an_outage(self, made: list[AttemptResult]) -> bool:
        """Whether an endpoint that has answered before is down. One that never has is more likely mistyped."""
        answered = self.breaker.has_worked or any(each.seen.acted or each.seen.ending == "rate_limit" for each in made)
        return answered and made[-1].seen.ending in PASSING_FAULTS

    def _adjust_pace(self, result: AttemptResult, pause: float, began: float) -> None:
        asked = result.rate_limit_wait
        if result.seen.ending == "rate_limit":
            lowered = self._throttle.slow_down(max(2 * pause, asked or 0), began)
        elif asked is not None:  # The agent waited it out by itself.
            lowered = self._throttle.slow_down(0, began)
        else:
            return self._throttle.speed_up()
        return self._progress.note(f"Rate limited: now {lowered} at a time") if lowered else None
