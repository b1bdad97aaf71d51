import threading
import time

import pytest

from cib_bench.runner.journal import nothing_seen
from cib_bench.runner.schedule import CircuitBreaker, Throttle


def admitted(throttle, place):
    """Whether a turn comes without waiting."""
    asked = []
    with throttle.turn(place, 0, lambda: asked.append(True) or True):
        return not asked


def test_one_burst_of_rate_limits_halves_the_concurrency_once_and_successes_restore_it():
    throttle = Throttle(8)
    began = time.monotonic()
    assert [throttle.slow_down(0, began), throttle.slow_down(0, began)] == [4, None]
    assert [throttle.slow_down(0, time.monotonic()) for _ in range(3)] == [2, 1, None]
    with throttle.turn(0, 0, threading.Event().is_set):
        assert not admitted(throttle, 1)
        for _ in range(5):
            throttle.speed_up()
        assert admitted(throttle, 1)


def test_a_pause_holds_back_every_trial():
    throttle = Throttle(8)
    throttle.slow_down(60, time.monotonic())
    assert not admitted(throttle, 0)


@pytest.mark.parametrize(
    ("endings", "stops"),
    [
        (["transport"] * 2, False),
        (["transport"] * 3, True),
        (["completed", *["transport"] * 5, "completed", "transport"], False),
        (["completed", *["transport"] * 6], True),
        (["completed", *["auth"] * 3], True),
    ],
)
def test_the_breaker_stops_an_outage_and_not_a_hiccup(endings, stops):
    breaker = CircuitBreaker()
    for ending in endings:
        breaker.record(nothing_seen(ending).seen)
    assert bool(breaker.cause) == stops
