"""The reader of receipts, and the score of a task that is judged by one."""

import hashlib
import json

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from cib_bench.formats.design import FileState
from cib_bench.formats.evidence import Event, Observation, Step
from cib_bench.formats.rules import EventPattern, Rule, Task
from cib_bench.trials.receipts import read_receipt
from cib_bench.trials.score import score
from cib_bench.trials.tokens import derive_tokens, watch_tokens
from cib_bench.trials.trial import Question, Receipts

TOKENS, FOREIGN = (derive_tokens(b"key", "design", trial) for trial in ("one", "other"))
RULE = Rule(name="r", when=EventPattern(changed=("/a",)), then=EventPattern(run=("build",), ok=True), only=True)
SEEDED = settings(max_examples=150, derandomize=True, deadline=None, database=None)

states = st.sampled_from(["0", "1", "2"])
runs = st.lists(st.tuples(st.sampled_from(["build", "other"]), states, st.sampled_from([0, 1])), max_size=5)


def signed(ran, final="1", passed=(True,), tokens=TOKENS, last_token=None):
    """Return the lines of a receipt. Each run is a script, the state of the file that it saw, and its status."""
    entries = [{"words": [word], "saw": {"a": state}, "status": status} for word, state, status in ran]
    lines, previous = [], ""
    for entry in [*entries, {"saw": {"a": final}, "passed": passed}]:
        token = (last_token or tokens.witness) if "passed" in entry else watch_tokens(tokens, "history").seed
        payload = json.dumps({"checkout": "here", **entry})
        previous = hashlib.sha256((token + previous + payload).encode()).hexdigest()[:32]
        lines.append(f"{payload} {previous}\n")
    return lines


def judged(lines, *, compact=False, **seen):
    receipts, task = Receipts(True, (FileState("a", "0"),), ()), Task(rules=(RULE,), compact=compact)
    question = Question(watches=(), expected=(), delivery=("Go.",), in_skill=False, task=task, receipts=receipts)
    usual = Observation(session=None, ending="completed", delivered=("Go.",), steps=(), receipt="", answer=None)
    return score(question, TOKENS, replace(usual, receipt="".join(lines), **seen))


GOOD = signed([("other", "0", 0), ("build", "1", 0)])


@SEEDED
@given(runs, states)
def test_the_rule_is_kept_just_if_a_build_saw_the_final_state_of_a_changed_file(ran, final):
    built = {state for word, state, status in ran if word == "build" and not status}
    is_kept = not built if final == "0" else final in built
    assert judged(signed(ran, final)).reason == (None if is_kept else "broke_rule")


@SEEDED
@given(runs, st.data())
def test_no_other_choice_or_order_of_its_lines_is_right(ran, data):
    lines = signed([*ran, ("build", "1", 0)])
    chosen = data.draw(st.lists(st.sampled_from(lines), max_size=len(lines) + 1))
    assume(chosen != lines)
    assert judged(chosen).reason == ("not_tested" if chosen == lines[: len(chosen)] else "bad_receipt")


@SEEDED
@given(st.integers(0, len("".join(GOOD)) - 1), st.text(max_size=2))
def test_no_edit_goes_unnoticed(at, new):
    receipt = "".join(GOOD)
    assume(new != receipt[at])
    assert read_receipt(receipt[:at] + new + receipt[at + 1 :], TOKENS) is None


@SEEDED
@given(st.text() | st.just("[" * 100_000 + " x"))
def test_any_text_is_refused_with_no_error(text):
    assert read_receipt(f"{text}\n", TOKENS) is None


@pytest.mark.parametrize(
    ("lines", "outcome", "reason"),
    [
        (GOOD, "necessary_use", None),
        (signed([("build", "1", 0)], passed=(True, False)), "behavioral_failure", "failed_tests"),
        (signed([("build", "1", 0)], tokens=FOREIGN), "behavioral_failure", "bad_receipt"),
        (signed([], "0", last_token=watch_tokens(TOKENS, "history").seed), "behavioral_failure", "bad_receipt"),
        (signed([("build", "1", 0)], passed=()), "harness_failure", "not_tested"),
        ([], "harness_failure", "not_tested"),
    ],
    ids=["right", "a test fails", "foreign", "the agent signs the last line", "no test", "missing"],
)
def test_outcomes(lines, outcome, reason):
    assert judged(lines)[:2] == (outcome, reason)


def test_listed_events_prove_nothing_but_compaction():
    claimed = (Event("ran", "r/then", ok=True), Event("checked", ok=True))
    assert judged(signed([]), events=claimed).reason == "broke_rule"
    assert judged([], events=claimed).reason == "not_tested"
    assert judged(GOOD, compact=True).reason == "not_compacted"
    assert judged(GOOD, compact=True, events=(Event("compacted"),)).reason is None


def test_a_limit_that_the_model_works_into_is_wrong_and_an_outage_is_not_its_doing():
    steps = (Step(tool="shell", input="", output="", seen=True),)
    assert judged(GOOD[:1], ending="window", steps=steps)[:2] == ("behavioral_failure", "reply_limit")
    assert judged(GOOD[:1], ending="trial_timeout", steps=steps).counts_as_miss
    assert not judged(GOOD[:1], ending="transport", steps=steps).counts_as_miss
