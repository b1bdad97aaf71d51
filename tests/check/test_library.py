"""A library from a user's point of view: scanning it, the Python calls, earlier turns, resuming and shards."""

import json
from pathlib import Path

import pytest

import cib_bench
from cib_bench.cli import main
from cib_bench.models.conversation import HttpError
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from tests.support.evidence import read_rows
from tests.support.libraries import page, write, write_small_library


@pytest.fixture
def machine(options):
    write_small_library()
    return {"agent_bin": options.agent_bin, "no_sandbox": options.no_sandbox}


@pytest.mark.parametrize("manifest", [".claude-plugin/plugin.json", ".codex-plugin/plugin.json"])
def test_a_scan_says_what_is_cut_and_dropped_under_a_plugins_prefix(machine, manifest):
    write(
        {
            f"library/{manifest}": {"name": "kit"},
            "library/skills/long/SKILL.md": page("long", "word " * 300),
            "library/skills/marked/SKILL.md": "\ufeff" + page("marked"),
        }
    )
    found = cib_bench.scan("library", backends=["direct-codex"], **machine)
    (agent,) = found.agents
    assert {skill.name: skill.sent for skill in agent.skills if skill.sent != "whole"} == {
        "long": "cut",
        "marked": "dropped",
    }
    assert (found.trials, len(found.skills), "skill-creator" in agent.rivals) == (4, 5, True)
    assert [name for name in agent.rivals if name.startswith("kit")] == []
    assert not Path("results").exists()


def test_a_skill_is_told_from_the_bundled_one_of_its_name(machine):
    write({"library/skill-creator/SKILL.md": page("skill-creator", "Forge widgets.")})
    (agent,) = cib_bench.scan("library", backends=["direct-codex"], **machine).agents
    assert [each.description for each in agent.skills if each.name == "skill-creator"] == ["Forge widgets."]


def test_positive_cases_alone_can_pass_and_an_earlier_turn_is_sent_but_not_judged(machine):
    case = {"prompt": "Plot the sales chart.", "history": ["Polish my email."], "expected": "charts"}
    write({"library/evals/cases.json": [case]})
    result = cib_bench.check("library", scripted="keyword", **machine)
    assert result, result
    assert result.decision.avoided_unnecessary_use.rate is None
    (row,) = read_rows(result.folder / "evidence.jsonl")
    assert [(step["turn"], "prose" in step["input"]) for step in row["steps"]] == [(1, True), (2, False)]


def test_resuming_repeats_only_what_an_outage_took(machine):
    def policy(conversation):
        return HttpError(400) if down and "chart" in conversation.prompt else POLICIES["keyword"](conversation)

    down = True
    with serve(policy) as url:
        flags = {"base_url": url, "output_dir": "run", **machine}
        assert cib_bench.check("library", **flags).decision.harness_failures.count == 1
        down = False
        result = cib_bench.check("library", resume=True, **flags)
    assert (result.decision.required_use.count, sorted(row.attempts for row in result.report.rows)) == (3, [1, 1, 1, 2])


def test_shards_have_one_verdict_together_and_none_alone(machine, agent_flags, capfd):
    Path("key").write_text("ab" * 32, encoding="utf-8")
    for number in (1, 2):
        flags = ["--shard", f"{number}/2", "--key-file", "key", "--output-dir", f"s{number}", *agent_flags]
        assert main(["check", "library", "--scripted", "keyword", *flags]) == 0
    assert "no verdict by itself" in capfd.readouterr().out
    assert not Path("s1/check-result.json").exists()
    assert main(["report", "s1"]) == 2
    assert main(["check", "library", "--baseline", "s1"]) == 2
    assert "run the baseline without --shard" in capfd.readouterr().err
    assert main(["report", "s1", "s2"]) == 1
    assert "prose stole 1 trial from notes" in capfd.readouterr().out
    assert json.loads(Path("s1/check-result.json").read_bytes())["required_use"]["n"] == 4
    assert "Give a summary of the new version." in Path("s1/protected/failures.html").read_text("utf-8")
