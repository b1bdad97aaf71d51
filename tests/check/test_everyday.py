"""A check of a part of a library, a check that drafts its cases, and what they print."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cib_bench
from cib_bench.check.design import check_options
from cib_bench.check.planning import plan_check
from cib_bench.check.scope import Scope
from cib_bench.cli import main
from cib_bench.config.load import load_config
from cib_bench.formats.errors import InputError
from cib_bench.models.conversation import Answer
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from cib_bench.report.alike import grouped, in_few_lines
from tests.support.libraries import page, write, write_small_library

NEGATIVE = {"library/charts/evals/triggers.csv": "prompt,should_trigger\nWhat is the time?,false\n"}


def planned(**scope):
    write_small_library()
    write(NEGATIVE)
    loaded = Scope(**scope).applied(load_config(Path("library")))
    return plan_check(loaded, Scope(**scope), check_options(loaded, {}), lambda _: None).design


@pytest.mark.parametrize(
    ("scope", "names"),
    [
        ({"skills": ("charts",)}, ["charts-1", "not-charts-1"]),
        ({"skills": ("prose", "notes")}, ["notes-1", "notes-2", "prose-1"]),
        ({"cases": ("notes-2", "MY  email")}, ["notes-2", "prose-1"]),
        ({"skills": ("notes",), "cases": ("the",), "repetitions": 2}, ["notes-1", "notes-1", "notes-2", "notes-2"]),
    ],
)
def test_flags_choose_the_cases_and_the_gate_says_so(scope, names):
    design = planned(**scope)
    assert sorted(trial.case_id for trial in design.trials) == names
    assert f"chose {len(set(names))} of 5 cases" in design.gate.selection[-1]


def test_a_window_is_every_trials():
    assert {trial.question.window.size for trial in planned(window=3).trials} == {3}


@pytest.mark.parametrize(
    ("scope", "cause"),
    [
        ({"skills": ("chart",)}, "did you mean .?charts"),
        ({"cases": ("notes-7",)}, "no case is named"),
        ({"cases": (" ",)}, "no case is named"),
        ({"repetitions": 0}, "1 or more"),
        ({"cases": ("notes-1",), "since": "HEAD"}, "chooses the cases itself"),
    ],
)
def test_a_choice_of_nothing_is_refused(scope, cause):
    with pytest.raises(InputError, match=cause):
        planned(**scope)


@pytest.mark.parametrize(("policy", "verdict"), [("keyword", "pass"), ("never", "invalid")])
@pytest.mark.slow
def test_avoidance_alone_passes_only_if_the_control_shows_that_a_skill_can_fire(options, policy, verdict):
    write_small_library()
    write(NEGATIVE)
    flags = {"agent_bin": options.agent_bin, "no_sandbox": options.no_sandbox, "scripted": policy}
    assert cib_bench.check("library", case="not-charts-1", **flags).decision.verdict == verdict


@pytest.mark.slow
def test_a_large_library_fits_one_screen_and_each_failure_can_be_rerun(agent_flags, capfd):
    for n in range(120):
        cases = {"evals.json": {"evals": [{"prompt": "Draw.", "expected_output": "A drawing."}]}}
        if n < 24:
            cases = {"triggers.csv": f"prompt,should_trigger\nDo widget{n + n % 2} work number {n},true\n"}
        write({f"big/tool{n}/evals/{name}": text for name, text in cases.items()})
        write({f"big/tool{n}/SKILL.md": page(f"tool{n}", f"For widget{n} work. {'And much else besides. ' * 12}")})
    assert main(["check", "big", "--scripted", "keyword", "--output-dir", "run", *agent_flags]) == 1
    out, err = capfd.readouterr()
    assert (out + err).count("\n") <= 60
    assert "warning: tool" in err
    private = Path("run/protected/failures.html").read_text("utf-8")
    assert all(f"tool{n}/evals/evals.json" in private for n in range(24, 120))
    assert private.count("cib check big --case") == 12
    assert "evals.json" not in Path("run/check-result.json").read_text("utf-8")

    rerun = next(shlex.split(line)[2:] for line in out.splitlines() if line.startswith("  rerun"))
    assert main([*rerun, "--json"]) == 1
    result = json.loads(capfd.readouterr().out)
    assert (result["required_use"]["n"], sum("evals.json" in each for each in result["all_warnings"])) == (1, 96)


@pytest.mark.slow
def test_the_command_that_is_offered_drafts_cases_and_checks_them_under_one_cap(agent_flags, capfd):
    write_small_library()
    shutil.rmtree("library/evals")
    asked = []

    def policy(conversation):
        asked.append(conversation.prompt)
        if '"task":' not in conversation.prompt:
            return POLICIES["keyword"](conversation)
        return Answer(json.dumps({"should_trigger": ["Plot a pie chart."], "near_misses": ["Who sang it?"]}))

    with serve(policy) as url:
        flags = ["--skill", "charts", "--base-url", url, *agent_flags]
        assert main(["check", "library", *flags]) == 2
        *_, command, price = capfd.readouterr().err.splitlines()
        assert (asked, "the check runs 12 trials, for $" in price) == ([], True)
        command = shlex.split(command)[2:]

        assert main([*command, "--max-cost-usd", "0.0000001"]) == 2
        assert (len(asked), "The cases are kept" in capfd.readouterr().err) == (1, True)
        assert main(command) == 0
    assert "Model-written cases: 2 of 2." in capfd.readouterr().out
    assert sum('"task":' in prompt for prompt in asked) == 1


def test_a_draft_that_the_check_would_not_read_is_refused_unpaid(capfd):
    write_small_library()
    write({"cib.yaml": "schema_version: cib-check/2\nname: x\ninstruction: {library: [library]}\n"})
    assert main(["check", "--draft", "--base-url", "http://127.0.0.1:9"]) == 2
    assert "--draft needs a folder of skills" in capfd.readouterr().err


def test_warnings_of_one_cause_are_told_once():
    cut = [f"Codex cuts the description of the skill s-{n}: too many compete, so {n} are sent" for n in range(9)]
    links = [f"skills/{name}/SKILL.md: this link leads to nothing, so it gives no skill" for name in "ab"]
    assert in_few_lines([cut[0], *links, *cut], 4, "see the page") == [
        f"{cut[0]} (and 8 more like it)",
        f"{links[0]} (and 1 more like it)",
        "there are 11 in all; see the page",
    ]
    assert in_few_lines(links, 4, "see the page") == links


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text("ab /1:")), st.integers(2, 5))
def test_grouping_loses_no_warning_and_keeps_to_its_lines(messages, most):
    assert sorted(each for group in grouped(messages) for each in group) == sorted(set(messages))
    assert len(in_few_lines(messages, most, "")) <= most
