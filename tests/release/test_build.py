"""Most tests start from a small release that has only the smoke split."""

import gzip
import hashlib
import json
import os
import shutil
from pathlib import Path

import jsonschema
import msgspec
import pytest
from msgspec.structs import replace

from cib_bench import InputError, load_split, verify
from cib_bench.release.scan import scan_release
from cib_bench.release.store import Release
from cib_bench.release.submissions import Submission
from tests.support.commands import root_script
from tests.support.designs import ROOT, split_rows, write_design
from tests.support.evidence import KEY, read_rows, write_evidence
from tests.support.releases import HERE, run_rows, set_splits, snapshot, submission


def reword_smoke(monkeypatch):
    rows = [msgspec.structs.replace(row, prompt=f"{row.prompt}\nThanks.") for row in split_rows("smoke")]
    set_splits(monkeypatch, {"smoke": lambda: rows})


@pytest.mark.slow
def test_a_windows_checkout_under_another_locale_zone_and_hash_seed_rebuilds_the_committed_bytes(tmp_path):
    clone = tmp_path / "clone"
    for name in ("cib_bench", "data"):
        shutil.copytree(ROOT / name, clone / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("README.md", "build_release.py", "checksums.json"):
        shutil.copy(ROOT / name, clone)
    for path in clone.rglob("*"):
        if path.is_file() and path.suffix != ".gz":
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    odd = {"PYTHONHASHSEED": "77", "TZ": "Asia/Kathmandu", "LC_ALL": "POSIX", "PYTHONUTF8": "0"}
    done = root_script(clone / "build_release.py", "--output-dir", HERE, env=os.environ | odd)
    assert done.returncode == 0, done.stderr
    built = snapshot()
    assert Path("data/routing/core.jsonl") in built
    assert [path for path, content in built.items() if (ROOT / path).read_bytes() != content] == []


def test_checksums_give_rows_bytes_and_digest(rebuild):
    content = (HERE / "data/routing/smoke.jsonl").read_bytes()
    recorded = json.loads((HERE / "checksums.json").read_bytes())["files"]["data/routing/smoke.jsonl"]
    assert recorded == {"rows": 6, "bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}


def test_check_names_each_difference_and_writes_nothing(rebuild):
    clean = snapshot()
    assert rebuild("--check") == (0, "")
    smoke = HERE / "data/routing/smoke.jsonl"
    smoke.write_bytes(smoke.read_bytes() + b"{}\n")
    (HERE / "schemas/design.schema.json").unlink()
    (HERE / "data/routing/mine.jsonl").touch()
    damaged = snapshot()
    code, message = rebuild("--check")
    assert (code, snapshot()) == (2, damaged)
    for line in ("smoke.jsonl: it differs from line 7", "design.schema.json: it is missing", "mine.jsonl: it is no"):
        assert line in message
    rebuild()
    assert snapshot() == clean | {Path("data/routing/mine.jsonl"): b""}


def test_a_source_is_kept_and_its_rows_are_published(rebuild):
    evidence = submission(scripted=None, model="some-model", misses=1)
    assert rebuild("--source", evidence)[0] == 0
    (kept,) = HERE.glob("data/sources/evidence/self_reported/*")
    (published,) = HERE.glob("data/outcomes/smoke/*")
    rows = read_rows(published)
    assert gzip.decompress(kept.read_bytes()) == evidence.read_bytes()
    assert {row["evidence_sha256"] for row in rows} == {hashlib.sha256(evidence.read_bytes()).hexdigest()}
    assert [row["outcome"] for row in rows] == [row.outcome for row in verify(kept, "smoke").rows]
    jsonschema.validate(rows[0], json.loads((HERE / "schemas/published-outcome.schema.json").read_bytes()))

    added = snapshot()
    evidence.unlink()
    published.unlink()
    assert (rebuild()[0], snapshot()) == (0, added)


def test_scripted_evidence_cannot_be_given_another_provenance(rebuild):
    rebuild("--source", submission(), "--provenance", "maintainer_run")
    assert {row["provenance"] for path in HERE.glob("data/outcomes/*/*") for row in read_rows(path)} == {"scripted"}


def test_one_bad_source_leaves_the_release_as_it_was(rebuild):
    before = snapshot()
    short = write_evidence(Path("short.jsonl"), run_rows("short")[:-1])
    code, message = rebuild("--source", submission(), "--source", short)
    assert (code, snapshot()) == (2, before)
    assert "short.jsonl: missing ids" in message


def test_a_failure_while_writing_leaves_the_release_as_it_was(rebuild):
    shutil.rmtree(HERE / "docs")
    (HERE / "docs").touch()
    before = snapshot()
    code, message = rebuild("--source", submission())
    assert (code, snapshot()) == (2, before)
    assert "nothing was written" in message


@pytest.mark.parametrize(
    ("planted", "kind"),
    [
        ("CANARY:1234", "a nonce"),
        ("0123456789abcdef" * 2, "a nonce"),
        (KEY.hex(), "a nonce or a key"),
        ("sk-" + "dummy" * 5, "a credential"),
        ("01a2abbb-6a55-7362-a613-554f8a063700", "a session id"),
        (f"session-{split_rows('smoke')[0].id}-run-1", "a session id"),
        ('{"type":"thread.started"}', "a transcript"),
        ("/home/someone/model.gguf", "a local path"),
        (r"C:\Users\someone\model.gguf", "a local path"),
    ],
)
def test_the_scan_refuses_what_is_planted(rebuild, planted, kind):
    before = snapshot()
    code, message = rebuild("--source", submission(model=planted))
    assert (code, snapshot()) == (2, before)
    assert kind in message
    assert planted not in message


@pytest.mark.parametrize("model", ["openai/gpt-oss-120b", "qwen3:8b", "ft:gpt-5.6-sol:team::A1b2C3d4"])
def test_the_scan_lets_ordinary_model_names_pass(rebuild, model):
    assert rebuild("--source", submission(model=model)) == (0, "")


def test_the_scan_refuses_a_field_that_is_not_allow_listed(rebuild):
    rebuild("--source", submission())
    (published,) = HERE.glob("data/outcomes/smoke/*")
    manifest, old = HERE / "checksums.json", hashlib.sha256(published.read_bytes()).hexdigest()
    write_evidence(published, [row | {"answer": "Done."} for row in read_rows(published)])
    manifest.write_text(
        manifest.read_text("utf-8").replace(old, hashlib.sha256(published.read_bytes()).hexdigest()), "utf-8"
    )
    with pytest.raises(InputError, match="unknown field `answer`"):
        scan_release(Release.open(HERE))


def test_a_split_does_not_change_under_an_unchanged_version(rebuild, monkeypatch):
    before = snapshot()
    reword_smoke(monkeypatch)
    code, message = rebuild()
    assert (code, snapshot()) == (2, before)
    assert "data/routing/smoke.jsonl: the split would change under the unchanged version 1.0.0" in message
    assert "before the current version" in rebuild("--version", "0.9.0")[1]


@pytest.mark.parametrize("permission", [["--version", "1.1.0"], ["--force"]])
def test_old_evidence_verifies_after_its_split_is_replaced(rebuild, monkeypatch, permission):
    rebuild("--source", old := submission())
    reword_smoke(monkeypatch)
    assert (rebuild(*permission), rebuild("--check")) == ((0, ""), (0, ""))
    report = verify(old, "smoke", release=HERE)
    assert (report.run.split, report.overall.assigned.mean.rate) == (f"smoke@{report.run.design_sha256[:12]}", 1.0)
    new = submission("run-2", design=Release.open(HERE).design("smoke"))
    assert verify(new, "smoke", release=HERE).run.split == "smoke"
    assert "(a replaced version)" in (HERE / "docs/results.md").read_text("utf-8")


def test_an_unbalanced_split_is_refused(rebuild, monkeypatch):
    uneven = split_rows("smoke")[1:]
    assert "hard.jsonl: not balanced: " in rebuild("--diamond", write_design(Path("hard.jsonl"), uneven))[1]
    set_splits(monkeypatch, {"smoke": lambda: uneven})
    assert "smoke: not balanced at prompt_start in the arm" in rebuild("--force")[1]


def test_a_split_that_repeats_an_id_is_refused(rebuild, monkeypatch):
    set_splits(monkeypatch, {"smoke": lambda: split_rows("smoke") * 2})
    assert "repeats this id" in rebuild("--force")[1]


def test_outcomes_that_a_corrected_scorer_changes_need_a_version_and_are_archived(rebuild, monkeypatch):
    rebuild("--source", submission())
    (published,) = HERE.glob("data/outcomes/smoke/*")
    before, outcomes = published.read_bytes(), Submission.outcomes
    monkeypatch.setattr(Submission, "outcomes", lambda self: [replace(row, read=True) for row in outcomes(self)])
    assert "would change under the unchanged version" in rebuild()[1]
    assert (rebuild("--version", "1.1.0"), rebuild("--check")) == ((0, ""), (0, ""))
    (archived,) = HERE.glob("data/archive/outcomes/smoke/*")
    assert archived.read_bytes() == before != published.read_bytes()
    assert load_split("smoke", "outcomes", release=HERE)["read"] == [True] * 6


def test_in_a_clone_the_default_release_is_the_clones(rebuild, monkeypatch):
    installed = Release.open().root
    monkeypatch.chdir(HERE / "data")
    assert Release.open().root == installed, "a download is no clone"
    Path("../cib_bench").mkdir()
    for name in ("build_release.py", "cib_bench/__init__.py"):
        Path("..", name).touch()
    assert Release.open().manifest.version == "1.0.0"
