"""The suite, the design and the kind of a file are told from the file."""

import io
import json
import shutil
from pathlib import Path

import pytest

from cib_bench import InputError, verify
from cib_bench.cli import main
from cib_bench.formats.canonical import sha256
from cib_bench.release.store import find_split
from cib_bench.serve.service import Service, ServiceError
from tests.support.designs import ROOT
from tests.support.evidence import perfect_evidence, read_rows, write_evidence
from tests.support.tasks import as_lines, evidence

RUNS = ROOT / "tests/released/runs"


def blank_predictions(suite, split):
    return [{"id": task["id"], "response": None} for task in read_rows(find_split(split, suite).path)]


def stream(rows):
    return io.BytesIO(as_lines(rows))


@pytest.mark.parametrize("suite", ["hierarchy", "lifecycle"])
@pytest.mark.parametrize("split", ["core", "challenge"])
def test_the_suite_of_predictions_is_told_even_from_a_stream(suite, split):
    report = verify(stream(blank_predictions(suite, split)[::-1]), split)
    assert (report.suite, report.split) == (suite, split)


@pytest.mark.parametrize("suite", ["routing", "skills", "hierarchy", "lifecycle"])
def test_the_suite_of_evidence_is_told(suite):
    design = find_split("core", suite)
    rows = evidence(tasks := read_rows(design.path), [""] * len(tasks))
    for row in rows:
        row |= {"suite": suite, "run": row["run"] | {"design_sha256": design.checksum}}
    assert verify(stream(rows), "core").suite == suite


@pytest.mark.parametrize(
    ("change", "split", "suite", "cause"),
    [
        ({}, "core", "lifecycle", "unknown id: the design has no such trial"),
        ({}, "core", "skills", "only a single-turn suite can score"),
        ({}, "challenge", None, "in the hierarchy split 'core', and in no split named 'challenge'"),
        ({"id": "mine"}, "core", None, "no published split has this task; .* give --design"),
        ({"id": 7}, "core", None, r"got `int` - at `\$.id`"),
    ],
)
def test_predictions_for_something_else(change, split, suite, cause):
    with pytest.raises(InputError, match=f"line 1.*{cause}"):
        verify(stream([blank_predictions("hierarchy", "core")[0] | change]), split, suite=suite)


def test_an_answer_under_another_key_gets_the_single_turn_suites_advice():
    with pytest.raises(InputError, match="neither `response` nor"):
        verify(stream([{"id": blank_predictions("lifecycle", "core")[0]["id"], "output": "[]"}]), "core")


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        *((RUNS / run / "outcomes.jsonl", "an outcomes file") for run in ("routing", "lifecycle")),
        *((RUNS / run / "design.jsonl", "a design") for run in ("routing", "hierarchy", "lifecycle")),
        *((RUNS / run / "report/report.json", "a report") for run in ("routing", "hierarchy")),
        (ROOT / "data/skills/smoke.jsonl", "a design"),
        (RUNS / "check/report/report.md", "a report"),
        (RUNS / "check/report/report.html", "a web page"),
        (RUNS / "check/check-result.json", "a check's result"),
        (RUNS / "check/run.json", "the record of a run"),
        (ROOT / "cib.example.yaml", "a check's config"),
    ],
)
@pytest.mark.parametrize("suite", [None, "skills", "lifecycle"])
def test_another_kind_of_file_is_named(path, kind, suite):
    with pytest.raises(InputError, match=f"{path.name}: this is {kind}"):
        verify(path, "core", suite=suite)


def test_the_server_names_it_too():
    with pytest.raises(ServiceError, match="this is a report"):
        Service().verify_submission(RUNS / "routing/report/report.json")


def test_a_folder_needs_no_split():
    assert (
        verify(RUNS / "routing")
        == verify(RUNS / "routing/evidence.jsonl", "smoke")
        == verify(RUNS / "routing", "smoke")
    )
    assert verify([RUNS / "shard-1", RUNS / "shard-2"]).run.split == "smoke"
    assert verify(RUNS / "lifecycle").counts.assigned == 11
    with pytest.raises(InputError, match="of the routing suite, not of 'skills'"):
        verify(RUNS / "routing", suite="skills")
    with pytest.raises(InputError, match="not a run's folder"):
        verify(RUNS)


def test_a_folder_cannot_pass_its_own_tasks_off_as_a_split():
    record = shutil.copytree(RUNS / "lifecycle", Path("run")) / "run.json"
    record.write_text(json.dumps(json.loads(record.read_bytes()) | {"split": "core"}), encoding="utf-8")
    assert verify("run").split is None


@pytest.mark.parametrize("name", ["evidence.jsonl", "design.jsonl", "run.json"])
def test_the_report_cannot_overwrite_a_file_of_the_folder(name):
    shutil.copytree(RUNS / "routing", "run")
    assert main(["verify", "run", "--output", f"run/{name}"]) == 2
    assert Path("run", name).read_bytes() == (RUNS / "routing" / name).read_bytes()


def test_a_score_against_a_replaced_split_says_so(capsys):
    smoke = find_split("smoke")
    old = f"smoke@{smoke.checksum[:12]}"
    files = {"data/routing/smoke.jsonl": b"{}\n", f"data/archive/routing/{old}.jsonl": smoke.path.read_bytes()}
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True)
        Path(name).write_bytes(content)
    sums = {name: {"rows": None, "bytes": len(content), "sha256": sha256(content)} for name, content in files.items()}
    Path("checksums.json").write_bytes(as_lines([{"format": "cib-release/1", "version": "2.0.0", "files": sums}]))
    command = ["verify", str(write_evidence(Path("evidence.jsonl"), perfect_evidence())), "--split", "smoke"]

    assert main(command) == 0
    assert "REPLACED" not in capsys.readouterr().out
    for arguments in (command, ["verify", str(RUNS / "routing")]):
        assert main([*arguments, "--release", "."]) == 0
        assert f"REPLACED SPLIT: This was scored against {old}" in capsys.readouterr().out
    assert main([*command, "--release", ".", "--json"]) == 0
    out, err = capsys.readouterr()
    assert (json.loads(out)["run"]["split"], old in err) == (old, True)
