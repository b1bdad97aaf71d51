"""`cib check` and `cib report`, through the real Codex binary."""

import gzip
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from cib_bench.cli import main
from cib_bench.models.conversation import HttpError, script
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from tests.support.checks import write_config
from tests.support.commands import cib
from tests.support.evidence import read_rows

CONDITION = 'the user asks to change a database schema: "DDL" # {{ or }} it\'s ${like}'
NEAR_MISS = "Change nothing; describe the database schema of 注文.\n<script>alert(1)</script> \x1b[2J {{ 7*7 }} # x: y"
LABEL = "<b>near|miss</b> & ]]>"


@pytest.fixture(scope="module")
def failed(tmp_path_factory, agent_flags):
    """One failed check: its process, its folder, and what the model was sent."""
    folder, requests = tmp_path_factory.mktemp("failed"), []
    config = write_config(
        folder / "cib.yaml",
        instruction={"condition": CONDITION},
        cases={"required": ["Add a column."], "unnecessary": [{"prompt": NEAR_MISS, "label": LABEL}]},
        execution={"model": "from-config", "reasoning_effort": "low", "jobs": 2},
    )
    with serve(lambda seen: requests.append(seen) or POLICIES["always"](seen)) as url:
        done = cib("check", config, "--base-url", url, "--model", "from-flag", *agent_flags, cwd=folder)
    (run,) = folder.glob("results/checks/migrations-*")
    return done, run, requests


@pytest.fixture
def run(failed):
    return Path(shutil.copytree(failed[1], "run"))


def result_of(run):
    return json.loads((Path(run) / "check-result.json").read_bytes())


def test_a_check_that_passes(agent_flags):
    write_config(Path("cib.yaml"), instruction={"condition": "it changes a database schema", "placement": "prompt_end"})
    done = cib("check", "--scripted", "keyword", "--output-dir", "run", *agent_flags)
    result = result_of("run")
    assert (done.returncode, result["verdict"], result["evidence_strength"]) == (0, "pass", "smoke_only")
    assert "Running 6 trials" in done.stderr
    for label in ("PASS", "SCRIPTED", "Required use:", "Avoided unnecessary use:", "Harness failures:", "Evidence:"):
        assert f"\n{label}" in f"\n{done.stdout}"
    assert Path(done.stdout.partition("Report:")[2].split()[0]) == Path("run", result["report_html"])


def test_a_failed_check_says_which_case_and_what_the_agent_did(failed):
    done, run, _ = failed
    result = result_of(run)
    assert (done.returncode, result["verdict"], result["schema_version"]) == (1, "fail", "cib-check-result/1")
    assert result["avoided_unnecessary_use"].items() >= {"rate": 0.0, "threshold": 1.0, "passed": False}.items()
    assert json.loads((run / result["report_json"]).read_bytes())["decision"]["verdict"] == "fail"
    for shown in (done.stdout, (run / "protected/failures.html").read_text("utf-8")):
        for text in ("near|miss", "注文", "probe.py", "CANARY:", "used the resource when it should not have"):
            assert text in shown
        assert "\x1b" not in shown


def test_users_text_reaches_the_model_unchanged(failed):
    assert {request.prompt for request in failed[2]} == {"Add a column.", NEAR_MISS}
    assert all(CONDITION in request.skills[0].description for request in failed[2])


def test_public_files_name_cases_only_by_label_and_keep_text_as_text(failed):
    run = failed[1]
    for path in (run / "check-result.json", run / "run.json", run / "outcomes.jsonl", *run.glob("report/*")):
        for private in ("注文", "Add a column", "DDL", "CANARY", str(run.parent)):
            assert private not in path.read_text("utf-8"), path
    for page in ("report/report.html", "protected/failures.html"):
        assert "<b>near" not in (run / page).read_text("utf-8")
        assert "<script>" not in (run / page).read_text("utf-8")
    assert LABEL in [case.get("name") for case in ElementTree.parse(run / "report/junit.xml").iter("testcase")]


def test_a_flag_beats_the_config(failed):
    agent = read_rows(failed[1] / "evidence.jsonl")[0]["agent"]
    assert (agent["model"], agent["reasoning_effort"]) == ("from-flag", "low")


def test_an_outage_is_invalid(agent_flags):
    config = write_config(Path("cib.yaml"), thresholds={"maximum_harness_failure_rate": 1})
    with serve(script(HttpError(400, "no such model"))) as url:
        done = cib("check", config, "--base-url", url, "--output-dir", "run", *agent_flags)
    assert (done.returncode, result_of("run")["verdict"], result_of("run")["required_use"]["rate"]) == (
        2,
        "invalid",
        None,
    )
    assert "no such model" in done.stdout


@pytest.mark.parametrize(("sections", "threshold"), [({}, 1.0), ({"tresholds": {}}, None)], ids=["login", "config"])
def test_a_check_that_cannot_start_still_writes_its_result(sections, threshold, capsys):
    assert main(["check", str(write_config(Path("cib.yaml"), **sections)), "--output-dir", "run"]) == 2
    result = result_of("run")
    assert (result["verdict"], result["required_use"]["threshold"], result["report_html"]) == (
        "invalid",
        threshold,
        None,
    )
    assert ElementTree.parse("run/report/junit.xml").find("testsuite").get("errors") == "1"
    assert capsys.readouterr().out.startswith("INVALID")
    assert main(["check", "cib.yaml", "--output-dir", "run"]) == 2
    assert "already exists" not in capsys.readouterr().err


def test_another_runs_result_is_not_overwritten(run):
    before = result_of(run)
    assert main(["check", str(write_config(Path("cib.yaml"))), "--output-dir", str(run)]) == 2
    assert result_of(run) == before


def test_report_rebuilds_the_same_files_again_and_again(run):
    made = [run / "check-result.json", run / "outcomes.jsonl", run / "protected/failures.html", *run.glob("report/*")]
    before = [path.read_bytes() for path in made]
    for path in made:
        path.unlink()
    assert [main(["report", str(run)]), main(["report", str(run)])] == [1, 1]
    assert [path.read_bytes() for path in made] == before
    assert main(["report", str(run), "--output-dir", "copy"]) == 1
    assert Path("copy", result_of("copy")["report_html"]).read_bytes() == (run / "report/report.html").read_bytes()


def edit(path, old, new):
    content = path.read_bytes()
    assert old in content
    path.write_bytes(content.replace(old, new, 1))


def edit_transcript(run):
    path = next(run.glob("protected/transcripts/*"))
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()).replace(b"Done", b"Gone")))


def drop_row(run):
    path = run / "evidence.jsonl"
    path.write_bytes(path.read_bytes().partition(b"\n")[2])


@pytest.mark.parametrize(
    ("tamper", "message"),
    [
        (edit_transcript, "the transcript was edited"),
        (lambda run: next(run.glob("protected/transcripts/*")).unlink(), "No such file"),
        (lambda run: edit(run / "evidence.jsonl", b"Done", b"Gone"), "the row was edited or added"),
        (drop_row, "missing ids"),
        (lambda run: edit(run / "design.jsonl", b'"avoid"', b'"use"'), "fails its checksum"),
        (lambda run: (run / "design.jsonl").unlink(), "design.jsonl: cannot be read"),
        (lambda run: edit(run / "run.json", b'use_rate": 1.0', b'use_rate": 0.0'), "run.json: it was edited"),
        (lambda run: edit(run / "protected/config.yaml", b"low", b"high"), "config.yaml: it was edited"),
        (lambda run: edit(run / "check-result.json", b'"threshold": 1.0', b'"threshold": 0.0'), "its thresholds"),
        (lambda run: (run / "protected/key").write_bytes(b"00" * 32), "not the key"),
        (lambda run: (run / "run.json").unlink(), "not a run's folder"),
    ],
)
def test_report_catches_what_was_edited_or_lost(run, tamper, message, capsys):
    tamper(run)
    assert main(["report", str(run)]) == 2
    assert message in capsys.readouterr().err
