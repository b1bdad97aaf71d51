"""What the first release stored still opens, and what it printed is still printed. New keys and lines may be added."""

import hashlib
import json
import os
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

HERE = Path(__file__).parent
OUTPUT = HERE / "output"
COMMANDS = json.loads((HERE / "commands.json").read_bytes())
REWORDED = {"Earlier tries are not counted.": "Tokens include earlier tries, and times do not."}
"""Released sentences that were wrong, each with what replaced it."""


@pytest.fixture(autouse=True)
def runs(nobody, tmp_path):
    shutil.copytree(HERE / "runs", tmp_path, dirs_exist_ok=True)


def assert_keeps_lines(released, today):
    for old, new in REWORDED.items():
        released = released.replace(old, new)
    remaining = iter(today.splitlines())
    for line in released.splitlines():
        assert line in remaining, f"lost or moved: {line!r}\n{today}"


def assert_keeps_values(released, today, place="$"):
    if isinstance(released, dict):
        for key, value in released.items():
            assert key in today, f"{place}.{key} is gone"
            assert_keeps_values(value, today[key], f"{place}.{key}")
    elif isinstance(released, list) and place.endswith((".enum", ".required")):
        assert set(released) <= set(today), place
    elif isinstance(released, list) and place.endswith((".anyOf", ".parameters")):
        for member in released:
            assert any(keeps_values(member, each) for each in today), f"{place} has lost {member}"
        added = [each for each in today if each.get("required") is True and each not in released]
        assert not added, f"{place} now requires {added}"
    elif isinstance(released, list):
        assert len(released) == len(today), place
        for index, pair in enumerate(zip(released, today, strict=True)):
            assert_keeps_values(*pair, f"{place}[{index}]")
    elif not place.endswith((".description", ".summary")):
        assert today == (pytest.approx(released) if isinstance(released, float) else released), place


def keeps_values(released, today):
    try:
        assert_keeps_values(released, today)
    except AssertionError:
        return False
    return True


@pytest.mark.parametrize("key", ["anyOf", "parameters"])
def test_a_list_of_choices_may_grow_but_not_shrink_or_change(key):
    a, b, c = ({"name": name} for name in "abc")
    assert keeps_values({key: [a, b]}, {key: [a, c, b]})
    assert not keeps_values({key: [a, b]}, {key: [a]})
    assert not keeps_values({key: [a, b]}, {key: [a, c, c]})
    assert not keeps_values({key: [a, b]}, {key: [a, b, c | {"required": True}]})


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_gives_what_it_gave(name, capfd):
    arguments, code = COMMANDS[name]["arguments"].split(), COMMANDS[name]["exit"]
    assert main(arguments) == code
    assert_keeps_lines((OUTPUT / f"{name}.txt").read_text("utf-8"), capfd.readouterr().out)
    assert main([*arguments, "--json"]) == code
    assert_keeps_values(json.loads((OUTPUT / f"{name}.json").read_bytes()), json.loads(capfd.readouterr().out))


@pytest.mark.parametrize("run", [name.removeprefix("report-") for name in COMMANDS if name.startswith("report-")])
def test_a_runs_files_are_rebuilt(run):
    shutil.rmtree(f"{run}/report")
    Path(run, "outcomes.jsonl").unlink()
    assert main(["report", run]) == COMMANDS[f"report-{run}"]["exit"]
    released = HERE / "runs" / run
    assert Path(run, "outcomes.jsonl").read_bytes() == (released / "outcomes.jsonl").read_bytes()
    for file in (*released.glob("report/*.md"), *released.glob("report/*.xml")):
        assert_keeps_lines(file.read_text("utf-8"), Path(run, "report", file.name).read_text("utf-8"))


def test_the_python_api_scores_released_evidence():
    report = cib_bench.verify(["shard-1/evidence.jsonl", "shard-2/evidence.jsonl"], "smoke")
    assert (report.overall.assigned.mean.rate, len(report.rows)) == (1, 6)
    assert cib_bench.verify("lifecycle/evidence.jsonl", design="lifecycle/design.jsonl").counts.assigned == 11


@pytest.mark.parametrize("page", sorted((OUTPUT / "help").iterdir()), ids=lambda page: page.stem)
def test_no_flag_is_gone(page, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--help"] if page.stem == "cib" else [page.stem, "--help"])
    flags = re.compile(r"(?<![\w-])--[a-z-]*[a-z]\b")
    assert set(flags.findall(page.read_text("utf-8"))) <= set(flags.findall(capsys.readouterr().out))


def test_no_route_or_schema_name_is_gone():
    today = TestClient(create_app(), base_url="http://localhost").get("/openapi.json").json()
    released = json.loads((OUTPUT / "openapi.json").read_bytes())
    assert_keeps_values({part: released[part] for part in ("paths", "components")}, today)


def test_the_module_runs_as_a_program():
    assert cib("verify", "routing/evidence.jsonl", "--split", "smoke").returncode == 0


CORRECTED = {
    "empty": None,
    "mistaken": None,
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
    out, err = capfd.readouterr()
    rows = {row["id"]: row for row in json.loads(out)["rows"]}
    assert {name: row["reason"] for name, row in rows.items()} == {name: CORRECTED[name] for name in rows}
    assert [name for name, row in rows.items() if row.get("counts_as_miss")] == ["timeout"]
    assert "trial empty is now read as completed; evidence.jsonl still says transport" in err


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
def test_an_edit_to_a_released_run_is_caught_even_with_a_new_seal(run, line, change, capsys):
    evidence = Path(run, "evidence.jsonl")
    lines = evidence.read_bytes().splitlines()
    lines[line] = json.dumps(json.loads(lines[line]) | change).encode()
    evidence.write_bytes(b"\n".join([*lines, b""]))
    with Path(run, "protected/seals").open("a", encoding="utf-8") as seals:
        seals.write(f"{hashlib.sha256(lines[line]).hexdigest()}\n")
    assert main(["report", run]) == 2
    assert "does not follow from its transcript" in capsys.readouterr().err


def test_a_released_run_that_was_interrupted_is_finished_by_todays_code(agent_flags):
    if "--no-sandbox" in agent_flags or os.environ.get("CIB_TEST_CODEX"):
        pytest.skip("a run is resumed only with the agent and the sandbox that it began with")
    with serve(POLICIES["logic"]) as url:
        command = ["run", "--split", "smoke", "--model", "scripted", "--output-dir", "interrupted", "--resume"]
        assert main([*command, "--base-url", url, *agent_flags]) == 0
    report = cib_bench.verify("interrupted/evidence.jsonl", "smoke")
    assert (report.integrity.behavioral_successes, report.counts.repeated) == (6, 1)
    assert main(["report", "interrupted"]) == 0
