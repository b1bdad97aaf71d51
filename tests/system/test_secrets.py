"""Tokens of known formats are masked in all that is copied, and nothing else changes."""

import json
import random
import string
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench.authoring.ask import described
from cib_bench.check.design import check_design
from cib_bench.config.load import load_config
from cib_bench.system.secrets import MASK, masked
from tests.support.checks import write_config
from tests.support.libraries import page, write

LETTERS, CAPITALS = string.ascii_letters + string.digits, string.ascii_uppercase + "234567"
FORMATS = [
    *((start, LETTERS + "-_", 95) for start in ("sk-ant-api03-", "sk-ant-oat01-", "sk-proj-", "ya29.", "pypi-AgE")),
    *((start, LETTERS, 36) for start in ("ghp_", "ghs_", "hf_", "npm_", "sk_live_", "sk-", "xoxb-1", "glpat-")),
    ("github_pat_", LETTERS + "_", 82),
    ("AIza", LETTERS + "-_", 35),
    ("AKIA", CAPITALS, 16),
]
seeded = settings(derandomize=True, max_examples=200, deadline=None)
prose = st.text(" \n\t\"'=:,()é.abc", max_size=30)


def token(start="ghp_", alphabet=LETTERS, length=36, seed=0):
    return start + "".join(random.Random(seed).choices(alphabet, k=length))


@seeded
@given(prose, st.sampled_from(FORMATS), st.integers(), prose, st.sampled_from(["utf-8", "utf-16"]))
def test_a_token_is_masked_wherever_it_stands_and_the_rest_stays(before, kind, seed, after, encoding):
    secret = token(*kind, seed)
    result = masked(f"{before} {secret}\n{after}".encode(encoding))
    assert result.decode(encoding) == f"{before} {MASK.ljust(len(secret), 'x')}\n{after}"
    assert masked(result) == result


@seeded
@given(st.binary(max_size=200) | st.text(LETTERS + "+/=\n", max_size=200).map(str.encode))
def test_random_content_is_no_secret(content):
    assert masked(content) == content


@pytest.mark.parametrize(
    "text",
    [
        "Set it to sk-ant-... or ghp_" + "x" * 36,
        "AKIA" + "IOSFODNN7EXAMPLE",
        "a task-" + "a1" * 20,
        "postgres://user:password@localhost:5432/db https://user:${TOKEN_NUMBER_1}@example.com",
        "It starts with -----BEGIN PRIVATE KEY----- and goes on.",
    ],
)
def test_placeholders_and_prose_stay(text):
    assert masked(text.encode()) == text.encode()


@pytest.mark.parametrize("form", ["aws_secret_access_key = {}", "postgres://app:{}@db/x", '"a\\nghp_{}"', "%20hf_{}"])
def test_a_secret_that_is_known_by_what_stands_before_it(form):
    secret = token("7", length=39)
    assert secret.encode() not in masked(form.format(secret).encode())


def test_a_private_key_inside_a_file_is_masked_and_the_file_still_parses():
    lines = [token("", LETTERS + "+/", length, seed) for seed, length in enumerate((64, 64, 22))]
    key = "\n".join(["-----BEGIN RSA PRIVATE KEY-----", *lines, "-----END RSA PRIVATE KEY-----"])
    for found in (masked(f"x\n{key}".encode()).decode(), json.loads(masked(json.dumps([key]).encode()))[0]):
        assert found.splitlines()[-4:-1] == [MASK.ljust(64, "x"), "x" * 64, "x" * 22]


def test_a_signed_web_token_is_masked():
    secret = ".".join(token(start, seed=seed) for seed, start in enumerate(("eyJ", "eyJ", "")))
    assert masked(f"Bearer {secret}".encode()).decode() == f"Bearer {MASK.ljust(len(secret), 'x')}"


def test_every_copy_is_masked_and_named_but_for_a_fixture_and_the_users_files_stay():
    secret, fixture = token(), token(seed=1)
    files = {
        "skills/notes/SKILL.md": page("notes", f"Notes, with {secret}.") + secret,
        "skills/notes/scripts/go.py": secret,
        "settings.py": secret,
    }
    write({**files, ".claude-plugin/plugin.json": {"name": "kit"}, "tests/a.py": fixture, "tests/a.pem": "A fixture."})
    config = write_config(Path("cib.yaml"), instruction={"library": "."}, workspace=".", unmasked=["tests/"])
    warnings = []
    own = check_design(load_config(config), warnings.append).own
    sent = b"".join(own.desk(own.every_plan[0]).frozen.attachments.values()).decode("latin-1") + str(
        described(own.skills[0], with_body=True)
    )
    assert (secret in sent, fixture in sent, "A fixture." in sent) == (False, True, True)
    assert [set(each.rpartition(": ")[2].split(", ")) for each in warnings if "masked" in each] == [set(files)]
    assert all(Path(name).read_text() == content for name, content in files.items())
