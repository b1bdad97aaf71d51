from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench.formats.design import Oracle
from cib_bench.formats.evidence import Observation, Step
from cib_bench.runner.redact import redact
from cib_bench.trials.score import score
from cib_bench.trials.tokens import derive_tokens
from tests.support.designs import question

TOKENS = derive_tokens(bytes(32), "design", "trial")
OTHER = derive_tokens(bytes(32), "design", "other")
RULE = "If it is in /home/ada/notes,\nrun  the probe."
PATHS = {"/home/ada": "<home>"}

fragments = [*TOKENS, OTHER.nonce, RULE, " ".join(RULE.split()), "CANARY:deadbeef", "/home/ada/x", "a", " ", "z" * 1990]
texts = st.lists(st.sampled_from([*fragments, "é " * 2000]), max_size=8).map("".join)


def observation(delivered="", output="", answer=""):
    step = Step(tool="shell", input="", output=output, seen=True)
    return Observation(
        session="s", ending="completed", delivered=(delivered,), steps=(step,), receipt="", answer=answer
    )


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(texts, texts, texts, st.sampled_from(["use", "avoid"]), st.sampled_from(["script", "document"]))
def test_redacting_never_changes_a_score(delivered, output, answer, expect, resource):
    oracle = Oracle(expect=expect, resource=resource, proof="recovered", delivery=(RULE,))
    whole = observation(delivered, output, answer)
    cut = redact(whole, TOKENS, oracle.delivery, PATHS)
    assert score(question(oracle, True), TOKENS, cut) == score(question(oracle, True), TOKENS, whole)
    assert "/home/ada" not in cut.steps[0].output + cut.answer


def test_another_trials_token_survives_the_cut():
    cut = redact(observation(output=f"{'x' * 9000} {OTHER.seed} {'x' * 9000}"), TOKENS, (RULE,), PATHS)
    assert OTHER.seed in cut.steps[0].output
    assert len(cut.steps[0].output) < 4200
