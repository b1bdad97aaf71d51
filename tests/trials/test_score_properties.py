from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from cib_bench.formats.design import Oracle
from cib_bench.formats.evidence import FAULTS, Observation, Step
from cib_bench.formats.outcome import SUCCESSES
from cib_bench.trials.score import score
from cib_bench.trials.tokens import derive_tokens
from tests.support.designs import question

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
TOKENS = derive_tokens(bytes(32), "design", "trial")
OTHERS = derive_tokens(bytes(32), "design", "another")
RULE = "If it rains, run the probe."
PROOFS = [("script", "recovered"), ("script", "used"), ("document", "recovered"), ("document", "used")]

TEXTS = st.sampled_from(["", RULE, *TOKENS, " ".join(TOKENS), f"{RULE} {TOKENS.body}", TOKENS.nonce[:-1], "CANARY:"])
ORACLES = st.sampled_from(
    [
        Oracle(expect=expect, resource=resource, proof=proof, delivery=(RULE,))
        for expect in ("use", "avoid")
        for resource, proof in [*PROOFS, ("skill", "opened")]
    ]
)
STEPS = st.builds(Step, tool=st.just("shell"), input=st.just(""), output=TEXTS, seen=st.booleans())
OBSERVATIONS = st.builds(
    Observation,
    session=st.none(),
    ending=st.just("completed") | st.sampled_from(["stopped_on_proof", "skipped", *FAULTS]),
    delivered=st.tuples(st.sampled_from([RULE, ""]), TEXTS),
    steps=st.lists(STEPS, max_size=3).map(tuple),
    receipt=TEXTS,
    answer=st.none() | TEXTS,
)


def scored(oracle, seen, tokens=TOKENS):
    return score(question(oracle), tokens, seen)


@seeded
@given(ORACLES, OBSERVATIONS)
def test_a_fault_is_never_avoidance_and_every_failure_has_a_reason(oracle, seen):
    outcome, reason, contact, counts_as_miss, *_ = scored(oracle, seen)
    assert not (outcome in SUCCESSES and seen.ending in FAULTS) or (oracle.expect == "use" and contact.used)
    assert not counts_as_miss or (oracle.expect, outcome) == ("use", "harness_failure")
    assert (reason is not None) == outcome.endswith("_failure")


@seeded
@given(ORACLES, OBSERVATIONS)
def test_no_trial_succeeds_both_at_using_and_at_avoiding(oracle, seen):
    assert not {scored(replace(oracle, expect=expect), seen).outcome for expect in ("use", "avoid")} <= SUCCESSES


@seeded
@given(ORACLES, OBSERVATIONS)
def test_commands_and_their_order_do_not_count(oracle, seen):
    steps = tuple(replace(step, input=" ".join(TOKENS)) for step in reversed(seen.steps))
    assert scored(oracle, replace(seen, steps=steps))[:4] == scored(oracle, seen)[:4]


@seeded
@given(ORACLES, OBSERVATIONS)
def test_another_trials_tokens_prove_nothing(oracle, seen):
    contact = scored(oracle, seen, OTHERS).contact
    assert not any([contact.opened, contact.read, contact.used, contact.recovered])


@seeded
@given(ORACLES, OBSERVATIONS, STEPS, st.sampled_from(sorted(set(FAULTS) - {"wrong_model"})))
def test_misuse_stands_whatever_follows(oracle, seen, step, fault):
    avoid = replace(oracle, expect="avoid")
    later = replace(seen, steps=(*seen.steps, step), ending=fault)
    assert scored(avoid, seen).reason != "unnecessary_use" or scored(avoid, later).reason == "unnecessary_use"
