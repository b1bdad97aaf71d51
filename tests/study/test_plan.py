import json
import shlex
from collections import Counter
from pathlib import Path

import pytest

from cib_bench.cli import main
from cib_bench.formats.design import DesignFile
from cib_bench.stats.intervals import detectable_difference
from tests.support.commands import cib
from tests.support.designs import ROOT

FAMILIES = ROOT / "examples/families.yaml"
TINY = ["--case", "literal_flag", "--placement", "prompt_start", "--arm", "iff"]
DESIGN = Path("plan/design.jsonl")


@pytest.fixture
def plan(capsys):
    def plan(*flags):
        assert main(["plan", "--json", *map(str, flags)]) == 0
        output = capsys.readouterr()
        return json.loads(output.out) | {"stderr": output.err}

    return plan


@pytest.fixture
def refusal(capsys):
    def refusal(*arguments):
        assert main([*map(str, arguments)]) == 2
        return capsys.readouterr().err

    return refusal


def rows_of(planned):
    rows, digest = DesignFile(Path(planned["design"])).load()
    assert (len(rows), digest) == (planned["trial_count"], planned["design_sha256"])
    return rows


def test_the_default_plan_crosses_everything_and_says_what_it_can_detect(plan):
    planned = plan("--run-id", "all", "--replicates", 2)
    assert planned["design"] == "results/plans/all/design.jsonl"
    cells = Counter((row.case_id, row.placement, row.arm, row.condition_true) for row in rows_of(planned))
    assert (len(cells), set(cells.values())) == (12 * 6 * 3 * 2, {2})
    found = planned["detectable_difference"]
    assert (found["per_placement"], found["pooled"]) == (detectable_difference(12, 2), detectable_difference(12, 12))


def test_a_plan_too_small_to_detect_anything_says_so(capsys):
    assert main(["plan", "--case", "literal_flag", "--run-id", "one"]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("36 trials")
    assert "too small to detect" in printed
    assert "cib run --design results/plans/one/design.jsonl" in printed


def test_the_same_choices_give_the_same_bytes_however_they_are_given(plan):
    one = plan("--case", "literal_flag", "negative_state", "--placement", "skill_body", "prompt_end")
    again = ["--case", "negative_state", "--case", "literal_flag", "negative_state"]
    again += ["--placement", "prompt_end", "--placement", "skill_body"]
    assert Path(plan(*again, "--model", "other")["design"]).read_bytes() == Path(one["design"]).read_bytes()
    assert plan(*again, "--seed", 1)["design_sha256"] != one["design_sha256"]


def test_a_layer_filters_and_says_what_it_drops(plan):
    assert {row.layer for row in rows_of(plan("--layer", "realistic"))} == {"realistic"}
    planned = plan("--layer", "realistic", "--case", "literal_flag", "realistic_docx")
    assert planned["cases"] == ["realistic_docx"]
    assert "leaves out literal_flag" in planned["stderr"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--case", "literal_flg"], "did you mean literal_flag?"),
        (["--placement", "skill-body"], "did you mean skill_body?"),
        (["--case", "literal_flag", "--layer", "realistic"], "no --case is in the layer"),
        (["--replicates", 0], "at least 1"),
        (["--replicates", 10**6], "432,000,000 trials"),
        (["--seed", 2**64], "64 bits"),
        (["--run-id", "../up"], "--run-id takes"),
        (["--families", "absent.yaml"], "absent.yaml: cannot be read"),
    ],
)
def test_a_bad_flag_writes_nothing(refusal, flags, words):
    assert words in refusal("plan", *flags)
    assert not Path("results").exists()


@pytest.mark.parametrize("change", [["--seed", 1], ["--model", "other"], ["--run-id", "other"]])
def test_only_the_same_plan_may_go_in_a_folder_again(plan, refusal, change):
    first = plan(*TINY, "--output-dir", "plan")
    files = {path: path.read_bytes() for path in Path("plan").iterdir()}
    assert plan(*TINY, "--output-dir", "plan") == first
    assert "holds another" in refusal("plan", *TINY, "--output-dir", "plan", *change)
    assert {path: path.read_bytes() for path in Path("plan").iterdir()} == files


def test_own_families_and_wordings_reach_the_design(plan):
    planned = plan("--families", FAMILIES, "--placement", "skill_description", "--replicates", 2)
    assert (planned["cases"], planned["stderr"]) == (["dependency_upgrade", "leaked_secret"], "")
    assert planned["arms"] == ["if", "iff", "if_else_not", "whenever", "when_never"]
    seen = {(row.oracle.expect, *row.oracle.delivery) for row in rows_of(planned)}
    rule = "Whenever the user wants to upgrade a dependency to a newer version, use this skill."
    assert ("use", rule, "How do I move this project from React 17 to React 18?") in seen
    assert ("avoid", rule, "How do I move this component from one React file to another?") in seen


def test_own_families_mix_with_the_built_in_ones(plan):
    flags = ["--families", FAMILIES, "--placement", "prompt_end", "--arm", "iff", "whenever"]
    assert len(plan(*flags, "--layer", "all")["cases"]) == 14
    planned = plan(*flags, "--case", "leaked_secret", "literal_flag")
    assert (planned["cases"], planned["arms"]) == (["literal_flag", "leaked_secret"], ["iff", "whenever"])
    assert "only 1 of the 2 pairs of situations in leaked_secret" in planned["stderr"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("", "neither families nor wordings"),
        ("wordings:\n- name: a\n  template: If {condition}, act.", "line 4: wordings.template: must hold {action}"),
        ("wordings:\n- name: a\n  template: {action} if {condition}", "line 4: not valid YAML"),
        ("wordings:\n- name: iff\n  template: '{condition}{action}'", "line 3: wordings.name: iff is built in"),
        ("wordings:\n- &w {name: a, template: '{condition}{action}'}\n- *w", "a is also the name on line 3"),
        ("families:\n- {name: a, condition: b, situations: [{when_true: c}]}", "when_false: the key is missing"),
        ("families:\n- {name: a, condition: b, situations: [{when_true: c, when_false: c}]}", "same text is when_true"),
    ],
)
def test_a_fault_in_the_families_file_is_placed(refusal, body, words):
    Path("own.yaml").write_text(f"schema_version: cib-families/1\n{body}", encoding="utf-8")
    assert words in refusal("plan", "--families", "own.yaml")


def test_a_design_that_no_longer_matches_its_plan_is_refused(plan):
    plan(*TINY, "--output-dir", "plan")
    DESIGN.write_bytes(DESIGN.read_bytes().replace(b"audit mode", b"other mode"))
    done = cib("run", "--design", DESIGN, "--scripted", "logic")
    assert done.returncode == 2
    assert "has changed since it was planned" in done.stderr


def test_run_executes_a_plan_unchanged_and_a_flag_beats_the_plan(plan, agent_flags):
    planned = plan(*TINY, "--output-dir", "plan", "--run-id", "mine", "--model", "chosen", "--reasoning-effort", "low")
    frozen = DESIGN.read_bytes()
    DESIGN.write_bytes(frozen.replace(b"\n", b"\r\n"))
    done = cib(*shlex.split(planned["command"])[1:], "--reasoning-effort", "high", "--scripted", "logic", *agent_flags)
    assert done.returncode == 0, done.stderr
    assert "--reasoning-effort high replaces the plan's low" in done.stderr
    agent = json.loads(Path("results/mine/run.json").read_bytes())["agent"]
    assert (agent["model"], agent["reasoning_effort"]) == ("chosen", "high")
    assert Path("results/mine/design.jsonl").read_bytes() == frozen


def test_study_runs_the_design_that_plan_freezes(plan, agent_flags):
    flags = ["--families", FAMILIES, "--case", "literal_flag", "--placement", "root_agents", "--arm", "whenever"]
    done = cib("study", *flags, "--run-id", "mine", "--timeout", 120, "--scripted", "logic", "--json", *agent_flags)
    assert done.returncode == 0, done.stderr
    assert "--timeout is deprecated; use --trial-timeout-seconds" in done.stderr
    assert json.loads(done.stdout)["integrity"]["behavioral_successes"] == 2
    run, kept = (json.loads(Path("results/mine", name).read_bytes()) for name in ("run.json", "plan.json"))
    assert run["timeouts"]["trial_seconds"] == 120
    assert run["design_sha256"] == kept["design_sha256"] == plan(*flags)["design_sha256"]
