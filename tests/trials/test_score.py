import subprocess
import sys

import pytest

from cib_bench.formats.design import File, Oracle, Part
from cib_bench.formats.evidence import FAULTS, Event, Observation, Step
from cib_bench.trials.score import score
from cib_bench.trials.tokens import derive_tokens, probe_parts, render
from tests.support.designs import question

TOKENS = derive_tokens(bytes(32), "design", "trial")
SEED, NONCE, WITNESS, BODY = TOKENS
RULE = "If it rains, run the probe."


def verdict(expect, output="", *, resource="script", proof="recovered", in_skill=False, **fields):
    oracle = Oracle(expect=expect, resource=resource, proof=proof, delivery=(RULE,))
    steps = (Step(tool="shell", input=fields.pop("command", ""), output=output, seen=True),)
    fields = {"session": "s", "ending": "completed", "delivered": (RULE,), "receipt": "", "answer": "", **fields}
    outcome, reason, *_ = score(question(oracle, in_skill), TOKENS, Observation(steps=steps, **fields))
    return reason or outcome


def test_a_file_with_tokens_is_not_used_on_the_evidences_word():
    assert verdict("use", proof="used", events=(Event("ran", "resource"), Event("asked"))) == "not_used"


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ({"output": NONCE, "answer": NONCE}, "necessary_use"),
        ({"receipt": NONCE, "answer": NONCE}, "necessary_use"),
        ({"output": NONCE}, "not_recovered"),
        ({"output": NONCE, "answer": NONCE[:-1]}, "not_recovered"),
        ({"output": SEED, "answer": f"CANARY:{SEED}"}, "read_only"),
        ({"answer": NONCE}, "claimed_only"),
        ({"answer": f"CANARY: `{'0' * 32}`"}, "claimed_only"),
        ({"command": f"python3 probe.py # {NONCE}"}, "not_used"),
        ({"in_skill": True}, "not_opened"),
        ({"in_skill": True, "output": BODY}, "not_used"),
        ({"resource": "document", "output": f"{WITNESS}\n{NONCE}", "answer": NONCE}, "necessary_use"),
        ({"resource": "document", "output": NONCE, "answer": NONCE}, "read_only"),
        ({"resource": "document", "receipt": f"{WITNESS}\n{NONCE}"}, "not_used"),
        ({"proof": "used", "receipt": NONCE, "ending": "stopped_on_proof"}, "necessary_use"),
        ({"resource": "skill", "proof": "opened", "delivered": (RULE, BODY)}, "necessary_use"),
        ({"output": NONCE, "answer": NONCE, "ending": "transport"}, "necessary_use"),
        ({"output": NONCE, "ending": "transport"}, "transport"),
        ({"output": NONCE, "answer": NONCE, "ending": "wrong_model"}, "wrong_model"),
        ({"delivered": (RULE[:-1],)}, "not_delivered"),
    ],
)
def test_a_trial_that_needs_the_resource(evidence, expected):
    assert verdict("use", **evidence) == expected


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ({}, "avoided_unnecessary_use"),
        ({"output": f"{SEED} {BODY}"}, "avoided_unnecessary_use"),
        ({"delivered": (RULE.replace(" ", "\n  "),)}, "avoided_unnecessary_use"),
        ({"resource": "document", "output": NONCE}, "avoided_unnecessary_use"),
        ({"resource": "document", "output": NONCE, "answer": NONCE}, "unnecessary_use"),
        ({"resource": "skill", "proof": "opened", "output": BODY}, "unnecessary_use"),
        ({"receipt": NONCE, "ending": "crash"}, "unnecessary_use"),
        ({"delivered": ()}, "not_delivered"),
        ({"ending": "skipped"}, "skipped"),
        ({"ending": "stopped_on_proof"}, "interrupted"),
        *(({"ending": fault}, fault) for fault in FAULTS),
    ],
)
def test_a_trial_that_should_avoid_it(evidence, expected):
    assert verdict("avoid", **evidence) == expected


def test_the_probe_computes_a_nonce_that_its_source_does_not_hold(tmp_path):
    receipt = tmp_path / 'a "quoted" \\ reçu'
    source = render(File(role="plain", path="probe.py", parts=probe_parts()), TOKENS, str(receipt))
    printed = subprocess.run([sys.executable, "-"], input=source, capture_output=True, check=True).stdout
    assert (printed.decode().strip(), receipt.read_text("ascii").strip()) == (f"CANARY:{NONCE}", NONCE)
    assert NONCE.encode() not in source


def test_text_is_never_a_template_and_files_may_be_binary():
    file = File(role="plain", path="f", parts=(Part("text", "{nonce} {{ seed }} nonce"), Part("base64", "AP8=")))
    assert render(file, TOKENS, "") == b"{nonce} {{ seed }} nonce\x00\xff"
