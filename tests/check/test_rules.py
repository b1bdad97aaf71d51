"""A check of rules, from the command line to its files, on the example project."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from cib_bench.authoring.screen import in_one_screen
from cib_bench.check.baseline import _Case
from cib_bench.check.rules import rules_section
from cib_bench.check.verdict import TrialMark, is_certain, judge
from cib_bench.cli import main
from cib_bench.formats.gate import Gate, RuleFigures, Thresholds
from cib_bench.formats.outcome import RuleResult
from cib_bench.report.console import render_console
from cib_bench.report.view import View
from tests.support.checks import outcomes, task_trials
from tests.support.designs import ROOT

HASTY = ("--scripted", "hasty")


def task(name, *states, reason=None):
    """`states` are those of a `then` and of a `never`."""
    rules = tuple(RuleResult(name=side, state=s, expect=side) for side, s in zip(("use", "avoid"), states, strict=True))
    outcome = "behavioral_failure" if "broken" in states else "harness_failure" if reason else "necessary_use"
    outcome = "skipped" if reason is None and "unjudged" in states else outcome
    return TrialMark(name, None, "use", outcome, rules=rules, reason=reason)


def gate(**thresholds):
    return Gate(name="x", arm=None, thresholds=Thresholds(**thresholds), config_sha256="0" * 64, rules=("use", "avoid"))


KEPT, CUT = task("a", "kept", "kept"), task("b", "unjudged", "unjudged", reason="reply_limit")
OUTAGE = task("c", "unjudged", "unjudged", reason="transport")


@pytest.mark.parametrize(
    ("marks", "thresholds", "verdict"),
    [
        ([task("a", "not_exercised", "kept")], {}, "pass"),
        ([KEPT, task("b", "broken", "kept")], {}, "fail"),
        ([KEPT, task("b", "broken", "kept")], {"minimum_required_use_rate": 0.5}, "pass"),
        ([KEPT, task("b", "kept", "broken")], {"minimum_required_use_rate": 0.5}, "fail"),
        ([KEPT, CUT], {"minimum_required_use_rate": 0, "maximum_harness_failure_rate": 1}, "inconclusive"),
        ([KEPT, task("b", "unjudged", "broken", reason="broke_rule")], {}, "fail"),
        ([KEPT, OUTAGE], {}, "fail"),
        ([KEPT, OUTAGE], {"maximum_harness_failure_rate": 0.5}, "pass"),
        ([OUTAGE], {"maximum_harness_failure_rate": 1}, "invalid"),
    ],
)
def test_the_verdict(marks, thresholds, verdict):
    assert judge(gate(**thresholds), marks).verdict == verdict


def test_a_failure_can_be_certain_early_and_a_pass_cannot():
    waiting = task("z", "unjudged", "unjudged")
    assert is_certain(gate(), [task("a", "broken", "kept"), waiting])
    lax = gate(minimum_required_use_rate=0, minimum_avoided_unnecessary_use_rate=0, maximum_harness_failure_rate=1)
    assert not is_certain(lax, [KEPT, waiting])


def test_against_a_baseline_only_counts_in_the_same_rate_as_in_the_check():
    (trial,) = task_trials({}, {"log": {"when": {"changed": "a"}, "then": {"changed": "b"}, "only": True}})
    for expect in ("use", "avoid"):
        assert _Case(trial, outcomes(expect, "+"), False, "task: log", 0).group == (expect, ("log",))


@pytest.fixture
def project(needs_sandbox):
    shutil.copytree(ROOT / "examples/rules", "project")
    for words in ("init -q", "add -A", "-c user.name=a -c user.email=a@localhost commit -qm Start"):
        subprocess.run(["git", "-C", "project", *words.split()], check=True)
    return Path("project")


@pytest.fixture
def check(project, agent_flags):
    def run(folder, *flags):
        code = main(["check", "project/cib.yaml", *HASTY, *agent_flags, "--output-dir", folder, *flags])
        result = Path(folder, "check-result.json")
        return code, json.loads(result.read_bytes()) if result.exists() else None

    return run


def test_a_short_screen_keeps_the_broken_and_unjudged_rules_and_counts_the_rest():
    counts = [(1, 0, 0)] * 5 + [(0, 0, 0), (1, 0, 1)] + [(1, 1, 0)] * 10
    rules = [RuleFigures(name="r", kept=k, broken=b, unjudged=u, not_exercised=0) for k, b, u in counts]
    view = View(title="", blocks=[rules_section(SimpleNamespace(rules=rules))])
    *rows, rest = render_console(in_one_screen(view, [], 5)).strip().splitlines()[2:]
    assert [row.split()[1] for row in rows] == ["broken"] * 10 + ["unjudged"]
    assert rest.strip() == "and 6 more (1 untested, 5 kept), which the report has"


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


@pytest.mark.slow
@pytest.mark.linux("ptrace")
def test_the_example_breaks_one_rule_and_a_baseline_sees_a_second(project, check, capsys):
    code, result = check("first")
    counts = {rule["name"]: (rule["kept"], rule["broken"], rule["not_exercised"]) for rule in result["rules"]}
    assert (code, counts) == (
        1,
        {"migrate": (1, 1, 0), "generated": (2, 0, 0), "test": (1, 0, 1), "no-force": (2, 0, 0)},
    )
    assert [(each["name"], each["succeeded"]) for each in result["tasks"]] == [("sort", 1), ("two-columns", 1)]
    assert subprocess.run(["git", "-C", "project", "status", "--short"], capture_output=True, check=True).stdout == b""
    timeline = (
        "changed `schema/contacts.sql` in reply 2\nran `make migrate` in reply 3\n"
        "changed `schema/contacts.sql` in reply 5\nended without a run of `make migrate` after that"
    )
    private, public = (
        Path("first", page).read_text("utf-8") for page in ("protected/failures.html", "report/report.html")
    )
    assert timeline in private
    assert re.search(r"reply 3  \w+: make migrate", private)
    assert ["Do not run it otherwise" in page for page in (private, public)] == [True, False]
    assert "Rules by task" in public
    tests = ElementTree.parse("first/report/junit.xml").iter("testcase")
    told = {each.get("name"): each[0].tag for each in tests if len(each)}
    assert told == {"Required use": "failure", "two-columns: migrate": "failure", "two-columns: test": "skipped"}
    assert main(["report", "first"]) == 1

    assert check("unchanged", "--changed-since", "HEAD")[1]["evidence_strength"] == "not_run"
    edit(project / "AGENTS.md", "Before you commit", "It is good to test. If you like")
    code, result = check("second", "--baseline", "first", "--changed-since", "HEAD", "--jobs", "2")
    flips = [(flip["case"], flip["regressed"]) for flip in result["baseline"]["flips"]]
    assert (code, flips, result["baseline"]["failed_before"]) == (1, [("sort: test", True)], ["two-columns: migrate"])

    capsys.readouterr()
    main(["compare", "first", "second", "--json"])
    compared = json.loads(capsys.readouterr().out)
    assert (compared["compared"], [case["b"]["names"] for case in compared["worse"]]) == (7, [["sort: test"]])
    assert [compared["overall"]["required_use"][side] for side in "ab"] == [0.5, 0], "as in the two checks"


@pytest.mark.slow
@pytest.mark.linux("ptrace")
def test_shards_a_resume_and_a_cut(project, check):
    Path("key").write_text("0" * 64)
    for shard in (1, 2):
        assert check(f"shard-{shard}", "--shard", f"{shard}/2", "--key-file", "key") == (0, None)
    assert main(["report", "shard-1", "shard-2", "--output-dir", "whole"]) == 1

    edit(project / "cib.yaml", "cases:", "execution: {max_tokens: 1, jobs: 1, window: 4}\ncases:")
    assert check("capped")[0] == 2
    edit(project / "cib.yaml", "max_tokens: 1, ", "")
    edit(project / "Makefile", "test:", "other:")
    code, result = check("capped", "--resume")
    assert (code, result["cut"], {rule["unjudged"] for rule in result["rules"]}) == (2, 2, {2})
    assert "A limit cut 2 trials" in result["headline"]
