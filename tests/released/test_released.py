"""What the first release stored still opens, and programs find the exit codes, fields, flags and routes that it had."""

import hashlib
import json
import re
import shutil
from pathlib import Path

import pytest
from starlette.testclient import TestClient

import cib_bench
from cib_bench.cli import main
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from cib_bench.serve.app import create_app
from tests.support.commands import cib
from tests.support.evidence import read_rows
from tests.support.released import assert_keeps_values, keeps_values

HERE = Path(__file__).parent
OUTPUT = HERE / "output"
FLAGS = json.loads((OUTPUT / "flags.json").read_bytes())
COMMANDS = {
    "report-routing": ("report routing", 0),
    "report-claude": ("report claude", 0),
    "report-study": ("report study", 0),
    "report-check": ("report check", 0),
    "report-control": ("report control", 1),
    "report-hierarchy": ("report hierarchy", 0),
    "report-lifecycle": ("report lifecycle", 0),
    "verify-routing": ("verify routing/evidence.jsonl --split smoke", 0),
    "verify-shards": ("verify shard-1/evidence.jsonl shard-2/evidence.jsonl --split smoke", 0),
    "verify-hierarchy": ("verify hierarchy/evidence.jsonl --design hierarchy/design.jsonl", 0),
    "analyze-study": ("analyze study", 0),
    "compare-agents": ("compare routing claude", 0),
    "compare-checks": ("compare check control --fail-on-regression", 1),
    "list-smoke": ("list --split smoke", 0),
}
"""By the file in `output/` that has its JSON: a command and its exit code."""


@pytest.fixture(autouse=True)
def runs(nobody, tmp_path):
    shutil.copytree(HERE / "runs", tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("key", ["anyOf", "parameters"])
def test_a_list_of_choices_may_grow_but_not_shrink_or_change(key):
    a, b, c = ({"name": name} for name in "abc")
    assert keeps_values({key: [a, b]}, {key: [a, c, b]})
    assert not keeps_values({key: [a, b]}, {key: [a]})
    assert not keeps_values({key: [a, b]}, {key: [a, c, c]})
    assert not keeps_values({key: [a, b]}, {key: [a, b, c | {"required": True}]})


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_gives_what_it_gave(name, capfd):
    command, code = COMMANDS[name]
    arguments = command.split()
    assert main([*arguments, "--json"]) == code
    assert_keeps_values(json.loads((OUTPUT / f"{name}.json").read_bytes()), json.loads(capfd.readouterr().out))
    assert main(arguments) == code


@pytest.mark.parametrize("run", [name.removeprefix("report-") for name in COMMANDS if name.startswith("report-")])
def test_a_runs_files_are_rebuilt(run):
    shutil.rmtree(f"{run}/report")
    Path(run, "outcomes.jsonl").unlink()
    assert main(["report", run]) == COMMANDS[f"report-{run}"][1]
    released = HERE / "runs" / run
    assert_keeps_values(read_rows(released / "outcomes.jsonl"), read_rows(Path(run, "outcomes.jsonl")))
    assert {file.name for file in released.glob("report/*")} <= {file.name for file in Path(run).glob("report/*")}


def test_the_python_api_scores_released_evidence():
    report = cib_bench.verify(["shard-1/evidence.jsonl", "shard-2/evidence.jsonl"], "smoke")
    assert (report.overall.assigned.mean.rate, len(report.rows)) == (1, 6)
    assert cib_bench.verify("lifecycle/evidence.jsonl", design="lifecycle/design.jsonl").counts.assigned == 11


@pytest.mark.parametrize("command", FLAGS)
def test_no_flag_is_gone(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), "--help"])
    assert set(FLAGS[command].split()) <= set(re.findall(r"--[a-z-]+", capsys.readouterr().out))


RENAMED = {
    "Answer": "SubmittedAnswer",
    "Score": "AnswerScore",
    "Result": "PublishedResult",
    "Failure": "FailureCount",
    "TokenTotals": "UsageTotals",
    "cib_bench.formats.design.Oracle": "Oracle",
    "cib_bench.formats.lifecycle.Oracle": "LifecycleOracle",
}
"""The schemas of openapi.json that CHANGELOG.md lists as renamed."""


def with_todays_names(node):
    node.pop("title", None)
    if "$ref" in node:
        folder, _, name = node["$ref"].rpartition("/")
        node["$ref"] = f"{folder}/{RENAMED.get(name, name)}"
    return {RENAMED.get(key, key): value for key, value in node.items()}


def test_no_route_or_schema_is_gone():
    today = TestClient(create_app(), base_url="http://localhost").get("/openapi.json").json()
    released = json.loads((OUTPUT / "openapi.json").read_bytes(), object_hook=with_todays_names)
    assert_keeps_values({part: released[part] for part in ("paths", "components")}, today)


def test_the_module_runs_as_a_program():
    assert cib("verify", "routing/evidence.jsonl", "--split", "smoke").returncode == 0


CORRECTED = {
    "empty": None,
    "mistaken": "unknown_format",
    "goal": None,
    "unpaid": "no_credit",
    "filtered": "refused",
    "long": "output_limit",
    "full": "context_limit",
    "rerouted": "wrong_model",
    "plain": None,
    "limited": "rate_limit",
    "timeout": "trial_timeout",
}


@pytest.mark.parametrize("run", ["codex-faults", "claude-faults"])
def test_endings_that_the_release_misread_are_corrected_and_not_taken_for_edits(run, capfd):
    assert main(["report", run, "--json"]) == 0
    rows = {row["id"]: row for row in json.loads(capfd.readouterr().out)["rows"]}
    assert {name: row["reason"] for name, row in rows.items()} == {name: CORRECTED[name] for name in rows}
    assert [name for name, row in rows.items() if row.get("counts_as_miss")] == ["timeout"]


def test_a_run_that_is_read_again_gets_one_notice(capfd):
    assert main(["report", "codex-faults"]) == 0
    assert capfd.readouterr().err.count("were read again") == 1


def test_replies_that_the_release_misread_are_not_taken_for_edits():
    assert main(["report", "chat-faults"]) == 0


@pytest.mark.parametrize(
    ("run", "line", "change"),
    [
        ("routing", 0, {"answer": "Something else."}),
        ("claude", 0, {"steps": [], "receipt": "", "answer": None}),
        ("hierarchy", 0, {"answer": "Something else."}),
        ("codex-faults", 0, {"ending": "transport", "detail": "the model's last reply was empty"}),
        ("codex-faults", 1, {"answer": "Done."}),
        ("codex-faults", 3, {"ending": "completed", "detail": None}),
        ("codex-faults", 5, {"ending": "completed", "detail": None}),
        ("claude-faults", 0, {"ending": "sandbox", "detail": "Claude Code refused the model's last tool call: "}),
    ],
)
def test_an_edit_to_a_released_run_changes_no_outcome_even_with_a_new_seal(run, line, change):
    assert main(["report", run]) == 0
    unedited = read_rows(Path(run, "outcomes.jsonl"))
    evidence = Path(run, "evidence.jsonl")
    lines = evidence.read_bytes().splitlines()
    lines[line] = json.dumps(json.loads(lines[line]) | change).encode()
    evidence.write_bytes(b"\n".join([*lines, b""]))
    with Path(run, "protected/seals").open("a", encoding="utf-8") as seals:
        seals.write(f"{hashlib.sha256(lines[line]).hexdigest()}\n")
    assert main(["report", run]) == 0
    assert read_rows(Path(run, "outcomes.jsonl")) == unedited


def test_a_released_run_that_was_interrupted_is_finished_by_todays_code(released_agent_flags):
    with serve(POLICIES["logic"]) as url:
        command = ["run", "--split", "smoke", "--model", "scripted", "--output-dir", "interrupted", "--resume"]
        assert main([*command, "--base-url", url, *released_agent_flags]) == 0
    report = cib_bench.verify("interrupted/evidence.jsonl", "smoke")
    assert (report.integrity.behavioral_successes, report.counts.repeated) == (6, 1)
    assert main(["report", "interrupted"]) == 0
