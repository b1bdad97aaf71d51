"""Each test breaks one thing in valid evidence."""

import hashlib
import shutil
from pathlib import Path

import pytest

from cib_bench import InputError, verify
from cib_bench.formats import limits
from cib_bench.formats.design import DesignFile
from cib_bench.release.store import find_split
from cib_bench.verify.submission import score_submission
from tests.support.evidence import as_text, perfect_evidence, write_evidence

FILE = Path("evidence.jsonl")


@pytest.fixture
def rows():
    return perfect_evidence()


def refusal(rows):
    with pytest.raises(InputError) as caught:
        verify(write_evidence(FILE, rows), "smoke")
    return caught.value.problems[0]


def assert_refused(rows, line, cause):
    problem = refusal(rows)
    assert (problem.file, problem.line, problem.id) == (str(FILE), line, rows[line - 1]["id"])
    assert cause in problem.cause


def test_valid_evidence_is_scored(rows):
    assert verify(write_evidence(FILE, rows), "smoke").integrity.behavioral_successes == 6


@pytest.mark.parametrize("edit", [(b'"avoid"', b'"use"'), (b"{", b"[")], ids=["still-valid", "unreadable"])
def test_a_design_that_fails_its_checksum(rows, edit):
    smoke = find_split("smoke")
    Path("smoke.jsonl").write_bytes(smoke.path.read_bytes().replace(*edit, 1))
    with pytest.raises(InputError, match=f"fails its checksum: expected {smoke.checksum}, found"):
        score_submission([write_evidence(FILE, rows)], DesignFile(Path("smoke.jsonl"), "smoke", smoke.checksum))


def test_evidence_for_another_design_is_told_once(rows):
    with pytest.raises(InputError, match=r"line 1, id \S+: evidence for another design") as caught:
        verify(write_evidence(FILE, rows), "core")
    assert len(caught.value.problems) == 1
    assert str(caught.value).endswith("this is a run of the split 'smoke', not of 'core'")


def test_a_shard_that_was_left_out_is_named(rows):
    for order, row in enumerate(rows):
        row["run"] |= {"shard": f"{order % 3 + 1}/3"}
    assert "; no row is of shard 2/3, so give" in refusal(rows[::3] + rows[2::3]).cause
    assert "shard" not in refusal(rows[1:]).cause


def test_an_unknown_id(rows):
    rows[2]["id"] = "stranger"
    assert_refused(rows, 3, "unknown id")


def test_a_repeated_id(rows):
    assert_refused([*rows, rows[0]], 7, "repeated id")


def test_a_missing_id(rows):
    assert refusal(rows[:-1]).cause == f"missing ids: 1 of 6 trials have no row: {rows[-1]['id']}"


def test_no_rows():
    assert refusal([]).cause == "there is no evidence in it"


@pytest.mark.parametrize(
    ("record", "change"),
    [
        ("run", {"id": "run-2"}),
        ("run", {"key": "00" * 32, "key_sha256": hashlib.sha256(bytes(32)).hexdigest()}),
        ("run", {"parent": "run-0"}),
        ("run", {"shard": "2/2"}),
        ("agent", {"model": "better"}),
        ("agent", {"scripted": None}),
        ("agent", {"sandboxed": False}),
    ],
)
def test_mixed_runs(rows, record, change):
    rows[3][record] |= change
    assert_refused(rows, 4, "mixed runs")


def test_a_key_other_than_the_one_committed_to(rows):
    for row in rows:
        row["run"]["key"] = "00" * 32
    assert_refused(rows, 1, "not the one that the run committed to")


def test_two_executions_of_one_shard(rows):
    rows[4]["run"]["execution"] = "second"
    assert_refused(rows, 5, "two executions of shard 1/1")


def test_shards_in_separate_files_verify_together(rows):
    for index, row in enumerate(rows):
        row["run"] |= {"shard": f"{index % 2 + 1}/2", "execution": f"machine-{index % 2}"}
    files = [write_evidence(Path(f"{start}.jsonl"), rows[start::2]) for start in (0, 1)]
    assert verify(files, "smoke").integrity.behavioral_successes == 6


def test_a_reused_session(rows):
    rows[5]["session"] = rows[1]["session"]
    assert_refused(rows, 6, f"reused session: trial {rows[1]['id']}")


@pytest.mark.parametrize("field", ["answer", "receipt"])
def test_another_trials_token(rows, field):
    owner = next(row for row in rows[1:] if row["steps"])
    rows[0][field] = f"abc{owner['answer'].removeprefix('CANARY:')}"
    assert_refused(rows, 1, f"holds the nonce of trial {owner['id']}")


def test_a_skipped_trial_in_a_published_split(rows):
    rows[1]["ending"] = "skipped"
    assert_refused(rows, 2, "cannot be skipped")
    own = shutil.copy(find_split("smoke").path, "own.jsonl")
    assert verify(FILE, design=own).rows[1].outcome == "skipped"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"steps": "none"}, "`$.steps`"),
        ({"ending": "fine"}, "`$.ending`"),
        ({"format": "cib-evidence/9"}, "a newer cib-bench may read it"),
        ({"format": "cib-outcome/1"}, "expected the format 'cib-evidence/1', found 'cib-outcome/1'"),
    ],
)
def test_a_malformed_row(rows, change, cause):
    rows[1] |= change
    assert_refused(rows, 2, cause)


def test_a_torn_last_line(rows):
    FILE.write_text(as_text(rows)[:-40], encoding="utf-8")
    with pytest.raises(InputError, match="line 6: not a whole JSON object"):
        verify(FILE, "smoke")


def test_every_faulty_line_is_listed(rows):
    rows[1]["id"], rows[3]["id"] = "stranger", "another"
    del rows[4]["receipt"]
    with pytest.raises(InputError) as caught:
        verify(write_evidence(FILE, rows), "smoke")
    assert [problem.line for problem in caught.value.problems] == [2, 4, 5]


def test_a_score_written_into_the_evidence_is_ignored(rows):
    used = next(row for row in rows if row["steps"])
    used |= {"steps": [], "outcome": "necessary_use"}
    scored = {row.id: row.reason for row in verify(write_evidence(FILE, rows), "smoke").rows}
    assert scored[used["id"]] == "claimed_only"


def test_a_trial_in_the_wrong_shard(rows):
    for row in rows:
        row["run"]["shard"] = "1/3"
    assert_refused(rows, 2, "belongs to shard 2/3, not 1/3")


@pytest.mark.parametrize("kept", [1, 7, 1000])
def test_another_trials_token_is_found_among_more_hashes_than_are_kept(rows, monkeypatch, kept):
    monkeypatch.setattr(limits, "STRAY_TOKENS", kept)
    hashes = " ".join(f"{number:032x}" for number in range(20))
    rows[0]["receipt"] = hashes
    assert verify(write_evidence(FILE, rows), "smoke").integrity.behavioral_successes == 6
    owner = next(row for row in rows[1:] if row["steps"])
    rows[0]["receipt"] = f"{hashes} {owner['answer']} {hashes}"
    assert_refused(rows, 1, f"holds the nonce of trial {owner['id']}")


def test_long_sessions_are_told_apart_by_their_whole_text(rows):
    rows[1]["session"], rows[2]["session"] = "s" * 500 + "1", "s" * 500 + "2"
    rows[5]["session"] = rows[1]["session"]
    assert_refused(rows, 6, f"reused session: trial {rows[1]['id']}")
