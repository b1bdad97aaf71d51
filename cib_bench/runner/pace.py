"""How hard a run presses on its endpoint, and when it stops pressing."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Condition

from cib_bench.formats.evidence import Observation
from cib_bench.runner.journal import is_blameless

_POLL_SECONDS = 0.05
_FAULTS_AT_FIRST = 3
_FAULTS_LATER = 6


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
        if not is_blameless(seen):
            self._in_a_row, self.has_worked = 0, True
            return
        self._in_a_row += 1
        # An endpoint that has worked gets more of a chance, but a key that is refused stays refused.
        refused = seen.ending in ("auth", "no_credit")
        if self._in_a_row >= (_FAULTS_LATER if self.has_worked and not refused else _FAULTS_AT_FIRST):
            last = f"{seen.ending}: {seen.detail}" if seen.detail else seen.ending
            when = "" if seen.acted else " before the model acted"
            self.cause = self.cause or f"{self._in_a_row} trials in a row failed{when} ({last})"
