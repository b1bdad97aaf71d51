"""A trial's clock. It stands still while the agent waits for an endpoint that failed, and says when to give up."""

import time

from cib_bench.agents.endings import PASSING_FAULTS, Failure

PATIENCE_SECONDS = 60.0
"""How long the agent tries a failing endpoint, once the model has acted and there is work to lose."""

_SHORT_PATIENCE_SECONDS = 1.0


def longest_trial(timeout: float) -> float:
    """The time that a trial can take in all, with its waits."""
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
