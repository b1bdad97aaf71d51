"""A run is listed once, whatever is edited in a copy of it."""

import gzip
import hashlib
from pathlib import Path

import pytest

from cib_bench.cli import main
from tests.support.chat import endpoint, reply
from tests.support.designs import split_rows
from tests.support.evidence import as_text, write_evidence
from tests.support.releases import HERE, page_rows, run_rows, snapshot, submission
from tests.support.tasks import hierarchy_task

REAL = {"scripted": None, "model": "m"}


def write(rows, name="copy"):
    return write_evidence(Path(f"{name}.jsonl"), rows)


def renamed(rows, **run):
    return [row | {"run": row["run"] | {"id": "new", "execution": "new"} | run} for row in rows]


def failed(row, ending):
    return row | {"ending": ending, "steps": [], "answer": None, "session": None}


def refusal(rebuild, *arguments):
    before = snapshot()
    code, message = rebuild(*arguments)
    assert (code, snapshot()) == (2, before)
    return message


def test_the_same_evidence_again_changes_nothing(rebuild):
    rebuild("--source", submission())
    once = snapshot()
    Path("again.jsonl").write_bytes(as_text(run_rows()[::-1]).encode("utf-16"))
    assert (rebuild("--source", "again.jsonl")[0], snapshot()) == (0, once)


@pytest.mark.parametrize("ids", [{"id": "run-1"}, {}, {"parent": "run-1"}], ids=["same", "new", "as a recovery"])
def test_a_listed_run_cannot_return_with_its_failures_blanked(rebuild, ids):
    rows = run_rows(**REAL)
    spoiled = [row if row["steps"] else row | {"ending": "crash", "answer": "Let me see."} for row in rows]
    assert rebuild("--source", write(spoiled, "listed"))[0] == 0
    assert "already here with other results" in refusal(rebuild, "--source", write(renamed(rows, **ids)))


@pytest.mark.parametrize("ids", [{}, {"parent": "run-1"}])
def test_a_scripted_run_cannot_return_under_a_models_name(rebuild, ids):
    rebuild("--source", submission())
    assert "share a key and a session" in refusal(rebuild, "--source", write(renamed(run_rows(**REAL), **ids)))


@pytest.mark.parametrize("kept", ["a key", "an execution", "a session"])
def test_any_one_thing_in_common_is_enough_even_in_one_command(rebuild, kept):
    first, second = run_rows("first"), run_rows("second")
    if kept == "a key":
        second = [row | {"session": None} for row in renamed(first)]
    elif kept == "an execution":
        second = renamed(second, execution="execution-first")
    else:
        second[-1]["session"] = first[0]["session"]
    message = refusal(rebuild, "--source", write(first, "first"), "--source", write(second))
    assert "copy.jsonl: this run is already here with other results, names or provenance, as first.jsonl" in message
    assert f"share {kept}." in message


def test_a_copy_that_is_put_among_the_sources_by_hand_is_refused(rebuild):
    rebuild("--source", submission())
    content = as_text(renamed(run_rows())).encode()
    name = f"{hashlib.sha256(content).hexdigest()[:16]}.jsonl.gz"
    (HERE / "data/sources/evidence/scripted" / name).write_bytes(gzip.compress(content))
    assert "share a key" in refusal(rebuild, "--check")


def test_a_recovery_takes_its_parents_place_in_either_order(rebuild):
    rows = run_rows(**REAL)
    parent = write([failed(rows[0], "transport"), *rows[1:]], "parent")
    recovery = write(renamed(rows, parent="run-1"))
    rebuild("--source", parent)
    assert page_rows()[0]["harness failures"] == "1"
    assert "already here" in refusal(rebuild, "--source", recovery, "--provenance", "maintainer_run")
    assert rebuild("--source", recovery) == (0, "")
    assert [(row["runs"], row["harness failures"]) for row in page_rows()] == [("1", "0")]
    assert len([*HERE.glob("data/sources/evidence/*/*"), *HERE.glob("data/outcomes/*/*")]) == 2
    recovered = snapshot()
    assert (rebuild("--source", parent), snapshot()) == ((0, ""), recovered)


@pytest.mark.parametrize("ending", ["trial_timeout", "refused"])
def test_a_recovery_gives_the_model_no_second_chance(rebuild, ending):
    rows = run_rows(**REAL)
    rebuild("--source", write([failed(rows[0], ending), *rows[1:]], "parent"))
    assert "already here" in refusal(rebuild, "--source", write(renamed(rows, parent="run-1")))


def test_the_folder_that_cib_recover_writes_replaces_its_parent(rebuild):
    tasks = write([hierarchy_task(name) for name in "abc"], "tasks")
    with endpoint(lambda n: (400, "", {}) if n == 1 else reply("blue")) as (url, _):
        assert main(["run", "--design", str(tasks), "--model", "m", "--base-url", url, "--output-dir", "run"]) == 0
        assert main(["recover", "run", "--base-url", url]) == 0
    assert rebuild("--diamond", tasks, "--source", "run")[0] == 0
    assert page_rows()[0]["score"][:5] == "66.7%"
    assert rebuild("--source", "run-recovered") == (0, "")
    assert [(row["score"][:4], row["runs"], row["repeated"]) for row in page_rows()] == [("100%", "1", "1")]


def test_shards_are_joined_in_any_order(rebuild):
    rows, orders = run_rows(), {row.id: row.order for row in split_rows("smoke")}
    shards = [
        write(renamed([row for row in rows if orders[row["id"]] % 2 == n], shard=f"{n + 1}/2", execution=f"e{n}"), n)
        for n in (0, 1)
    ]
    assert "missing ids" in refusal(rebuild, "--source", shards[0])
    assert rebuild("--source", shards[1], "--source", shards[0]) == (0, "")
    (kept,) = HERE.glob("data/sources/evidence/*/*")
    assert gzip.decompress(kept.read_bytes()) == shards[0].read_bytes() + shards[1].read_bytes()


def test_a_folder_that_is_no_run_is_named(rebuild):
    assert "release: not a run's folder: it has no evidence.jsonl" in refusal(rebuild, "--source", HERE)
