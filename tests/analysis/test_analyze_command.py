import gzip
import json
import shutil
from pathlib import Path

import pytest

from cib_bench.cli import main
from cib_bench.formats.canonical import json_lines
from cib_bench.formats.design import DesignFile
from cib_bench.release.store import find_split
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.run import Run
from tests.support.commands import cib
from tests.support.designs import ROOT
from tests.support.evidence import as_text, perfect_evidence, read_rows, write_evidence

PUBLISHED = min((ROOT / "data" / "outcomes" / "core").iterdir())


@pytest.fixture
def folder():
    """A finished run of `smoke`."""
    run = RunFolder(Path("run"))
    run.path.mkdir()
    shutil.copy(find_split("smoke").path, run.design)
    first = read_rows(write_evidence(run.evidence, perfect_evidence()))[0]
    record = {"format": "cib-run/1", "run_id": "run-1", "execution": "first", "created_at": "", "cib_version": "0"}
    record |= {"suite": "routing", "split": "smoke", "trial_count": 6, "agent": first["agent"], "jobs": 1}
    record |= {key: first["run"][key] for key in ("design_sha256", "key_sha256")}
    write_evidence(run.record, [record | {"timeouts": {"trial_seconds": 1, "study_seconds": 6}}])
    run.outcomes.write_bytes(json_lines(Run.open(run.path).score().rows))
    return run


@pytest.fixture
def analyzed(capsys):
    def run(*arguments, code=0):
        assert main(["analyze", *map(str, arguments), "--json"]) == code
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def refusal(capsys):
    def run(*arguments):
        assert main(["analyze", *map(str, arguments)]) == 2
        out, error = capsys.readouterr()
        assert not out
        assert "Traceback" not in error
        return error

    return run


def files(path=Path()):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


def test_a_folder_is_rescored_and_gains_only_its_analysis(folder, analyzed):
    write_evidence(folder.outcomes, [row | {"outcome": "behavioral_failure"} for row in read_rows(folder.outcomes)])
    before = files()
    assert {cell["rate"] for cell in analyzed(folder.path)["cells"]} == {1}
    assert len(written := files(folder.path / "analysis")) == 6
    analyzed(folder.path)
    assert files() == before | written


def test_incomplete_evidence_gets_no_analysis(folder, refusal):
    write_evidence(folder.evidence, read_rows(folder.evidence)[1:])
    assert "missing ids" in refusal(folder.path)
    assert not (folder.path / "analysis").exists()


def test_a_folder_its_evidence_and_its_outcomes_give_one_analysis(folder, analyzed):
    expected = analyzed(folder.path, "--output-dir", "elsewhere")
    assert expected["origin"]["measured"] == "scripted"
    windows = as_text(read_rows(folder.evidence)).replace("\n", "\r\n").encode("utf-8-sig")
    Path("saved.gz").write_bytes(gzip.compress(windows))
    before = files()
    for arguments in (["saved.gz"], [folder.evidence, "--split", "smoke"], [folder.outcomes]):
        assert analyzed(*arguments) == expected
    assert files() == before
    assert json.loads(Path("elsewhere/analysis.json").read_bytes()) == expected


def test_evidence_comes_through_a_pipe():
    done = cib("analyze", "-", stdin=as_text(perfect_evidence()).encode())
    assert done.returncode == 0
    assert done.stdout.startswith("SCRIPTED MODEL")


def test_evidence_of_an_own_design_needs_that_design(analyzed, refusal):
    own = write_evidence(Path("own.jsonl"), read_rows(find_split("smoke").path)[:4])
    write_evidence(Path("evidence.jsonl"), perfect_evidence(DesignFile(own)))
    assert "give --design" in refusal("evidence.jsonl")
    assert "evidence for another design" in refusal("evidence.jsonl", "--split", "smoke")
    expected = analyzed("evidence.jsonl", "--design", own)
    own.rename("design.jsonl")
    assert analyzed("evidence.jsonl") == expected


def test_outcomes_that_no_run_vouches_for_are_of_an_unknown_model(folder, analyzed):
    shutil.copy(folder.outcomes, "copy.jsonl")
    write_evidence(folder.outcomes, [row | {"seconds": 1} for row in read_rows(folder.outcomes)])
    for path in ("copy.jsonl", folder.outcomes):
        origin = analyzed(path)["origin"]
        assert (origin["measured"], origin["rescored"], origin["model"]) == ("unknown", False, None)


def test_a_run_that_timed_out_exits_2(folder, analyzed):
    rows = read_rows(folder.outcomes)
    rows[0] |= {"outcome": "harness_failure", "reason": "study_timeout"}
    assert not analyzed(write_evidence(Path("late.jsonl"), rows), code=2)["integrity"]["passed"]


def test_published_submissions_are_never_pooled(analyzed, refusal):
    rows = read_rows(PUBLISHED)
    other = [row | {"evidence_sha256": "f" * 64, "model": "other"} for row in rows]
    both = write_evidence(Path("both.jsonl"), rows + other)
    assert "ffffffffffffffff (other, core)" in refusal(both)
    assert "no submission starts with 'xyz'" in refusal(both, "--submission", "xyz")
    assert analyzed(both, "--submission", PUBLISHED.stem) == analyzed(PUBLISHED)
    assert "line 433" in refusal(write_evidence(both, rows + rows))
    assert "differ in `model`" in refusal(write_evidence(both, [*rows[1:], rows[0] | {"model": "other"}]))


def test_a_part_of_a_published_file_says_so(capsys):
    assert main(["analyze", str(write_evidence(Path("part.jsonl"), read_rows(PUBLISHED)[:100]))]) == 0
    assert "The file has 100 of 432 trials." in capsys.readouterr().out


def test_the_wrong_input_is_named(folder, refusal):
    Path("empty").touch()
    assert "it is empty" in refusal("empty")
    assert "cannot be read" in refusal("absent")
    assert "neither evidence nor outcomes" in refusal(folder.design)
    assert "name one file in it" in refusal(PUBLISHED.parent)
    assert "are for an evidence file" in refusal(folder.path, "--split", "core")
    assert "cannot be written" in refusal(folder.path, "--output-dir", "empty")
