import hashlib
import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from cib_bench import InputError, run
from cib_bench.agents.codex.cloud_config import FILE_NAME, read_cloud_config
from cib_bench.models.conversation import Answer
from cib_bench.models.scripted.server import serve
from tests.support.designs import split_rows, write_design

SEED = Path("seed.json")


def write_seed(seconds_left):
    expires = (datetime.now(UTC) + timedelta(seconds=seconds_left)).strftime("%Y-%m-%dT%H:%M:%S.123456789Z")
    payload = {"version": 1, "cached_at": "2026-01-01T00:00:00Z", "expires_at": expires, "account_id": "private-id"}
    SEED.write_text(json.dumps({"signature": "private-signature", "signed_payload": payload}), encoding="utf-8")
    return SEED.read_bytes()


def test_the_seed_is_read_once_given_to_every_trial_and_not_recorded(options, tmp_path, monkeypatch):
    content, found = write_seed(3600), []
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    def policy(_):
        SEED.unlink(missing_ok=True)
        (copy,) = tmp_path.glob(f"*/*/agent/{FILE_NAME}")
        found.append((copy.read_bytes(), copy.stat().st_mode & 0o777))
        return Answer("Done.")

    design = write_design(Path("design.jsonl"), split_rows("smoke")[:2])
    with serve(policy) as url:
        machine = {"agent_bin": options.agent_bin, "no_sandbox": options.no_sandbox}
        folder, _ = run(design=design, base_url=url, jobs=1, cloud_config_seed=SEED, **machine)
    assert found == [(content, 0o600)] * 2
    recorded = json.loads((folder / "run.json").read_bytes())["cloud_config"]
    assert (recorded["sha256"], recorded["version"]) == (hashlib.sha256(content).hexdigest(), 1)
    assert not [path for path in folder.rglob("*") if path.is_file() and b"private-" in path.read_bytes()]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: write_seed(100), "must stay valid for 300 s"),
        (lambda: write_seed(-100), "expired at"),
        (lambda: SEED.write_bytes(b'{"signature": "x"}'), "missing required field `signed_payload`"),
        (lambda: SEED.write_bytes(b" " * (10 * 2**20 + 1)), "larger than 10 MiB"),
        (lambda: os.mkfifo(SEED), "regular file"),
        (lambda: None, "No such file"),
    ],
)
def test_a_seed_that_will_not_do_is_refused(make, message):
    make()
    with pytest.raises(InputError, match=message):
        read_cloud_config(SEED, 300)
